"""JSON in which non-finite numbers stay recognisable. msgspec alone would write them as null."""

import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec
import numpy as np

from flavornet.dribble.records import Moment

_ENCODER = msgspec.json.Encoder(decimal_format="number")
NU = int.from_bytes(b"nu", "little")


def spelled(data: Any) -> Any:
    """Plain data, with "inf", "-inf" and "nan" for those numbers."""
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    if isinstance(data, dict):
        return {key: spelled(value) for key, value in data.items()}
    return [spelled(value) for value in data] if isinstance(data, list | tuple) else data


def to_json(data: object) -> bytes:
    return _ENCODER.encode(spelled(msgspec.to_builtins(data, builtin_types=(Decimal,))))


def _stray_nulls(text: bytes) -> list[int]:
    """Where a null is no `cause`, and so may be a lost number. Pairs of bytes are searched much faster than text."""
    pairs = (np.frombuffer(text, "<u2", (len(text) - odd) // 2, odd) for odd in (0, 1))
    found = (2 * at + odd for odd, own in enumerate(pairs) for at in np.flatnonzero(own == NU).tolist())
    return [at for at in found if text.startswith(b"null", at) and not text.endswith(b'"cause":', 0, at)]


def _can_only_lose_inf(record: object) -> bool:
    """Whether a half-life that comes out as null must have been inf."""
    return isinstance(record, Moment) and not math.isnan(getattr(record, "half_life", None) or 0.0)


def to_lines(records: Sequence[object]) -> bytes:
    text = _ENCODER.encode_lines(records)
    if not text or not (nulls := _stray_nulls(text)):
        return text
    if all(map(_can_only_lose_inf, records)):  # a half-life of inf is common, and is in each firing's record
        text = text.replace(b'"half_life":null', b'"half_life":"inf"')
        nulls = _stray_nulls(text)
    if not nulls:
        return text
    lines = text.split(b"\n")
    for number in set(np.searchsorted(np.cumsum([len(line) + 1 for line in lines]), nulls, "right").tolist()):
        lines[number] = to_json(records[number])
    return b"\n".join(lines)
