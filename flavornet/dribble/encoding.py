"""JSON in which non-finite numbers stay recognisable. msgspec alone would write them as null."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec

_ENCODER = msgspec.json.Encoder()


def spelled(data: Any) -> Any:
    """Plain data, with "inf", "-inf" and "nan" for those numbers."""
    if isinstance(data, float):
        return data if math.isfinite(data) else str(data)
    if isinstance(data, dict):
        return {key: spelled(value) for key, value in data.items()}
    return [spelled(value) for value in data] if isinstance(data, list | tuple) else data


def to_json(data: object) -> bytes:
    return _ENCODER.encode(spelled(msgspec.to_builtins(data)))


def _may_have_lost_a_number(text: bytes) -> bool:
    return not all(before.endswith(b'"cause":') for before in text.split(b"null")[:-1])


def to_lines(records: Sequence[object]) -> bytes:
    text = _ENCODER.encode_lines(records)
    if not _may_have_lost_a_number(text):
        return text
    pairs = zip(records, text.split(b"\n"), strict=False)
    return b"".join((to_json(record) if _may_have_lost_a_number(line) else line) + b"\n" for record, line in pairs)
