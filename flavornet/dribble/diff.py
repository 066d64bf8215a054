"""Where two runs, or two examples, part ways."""

import math
from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import Any

import msgspec
from attrs import evolve
from msgspec import Struct

from flavornet.dribble.reading import Reader
from flavornet.dribble.records import ExampleEnd, Record
from flavornet.dribble.selection import Selection, last_episode, select
from flavornet.dribble.why import Explanation, explain_record
from flavornet.errors import FlavornetError

CLOCK = ("started", "seconds")
BOOKKEEPING = (*CLOCK, "counts", "id", "cause", "about", "previous", "firings", "message")
PLACE = ("phase", "pass", "example", "title")
CAUSES = 6


class Change(Struct):
    field: str
    a: Any
    b: Any


class Difference(Struct):
    """`a` and `b` are the first records that differ, one being None if its side had ended."""

    same: bool
    agreed: int  # records before them
    settings: list[Change]
    a: Record | None = None
    b: Record | None = None
    fields: list[Change] = []
    causes: list[Explanation | None] = []
    answers: list[ExampleEnd | None] = []


def changes(a: Any, b: Any, ignored: Collection[str], tolerance: float = 0.0, path: str = "") -> Iterator[Change]:
    """Between two records, or two pieces of plain data."""
    if isinstance(a, Struct) and isinstance(b, Struct):
        if type(a) is not type(b):
            yield Change("event", a.__struct_config__.tag, b.__struct_config__.tag)
            return
        for name, field in zip(a.__struct_fields__, a.__struct_encode_fields__, strict=True):
            if field not in ignored:
                yield from changes(getattr(a, name), getattr(b, name), ignored, tolerance, f"{path}{field}.")
    elif isinstance(a, dict) and isinstance(b, dict):
        for key in {**a, **b}:
            yield from changes(a.get(key), b.get(key), ignored, tolerance, f"{path}{key}.")
    elif isinstance(a, list) and isinstance(b, list):
        for key, pair in enumerate(zip_longest(a, b)):
            yield from changes(*pair, ignored, tolerance, f"{path}{key}.")
    elif a != b and not (isinstance(a, float) and isinstance(b, float) and _close(a, b, tolerance)):
        yield Change(path[:-1], msgspec.to_builtins(a), msgspec.to_builtins(b))


def _close(a: float, b: float, tolerance: float) -> bool:
    return abs(a - b) <= tolerance or (math.isnan(a) and math.isnan(b))


def diff(a: Reader, b: Reader, selection: Selection, tolerance: float = 0.0) -> Difference:
    """Two examples in the selection are compared with each other, the first in `a` and the second in `b`."""
    first, second = (log.start.scenario | {"engine": log.start.engine, "seed": log.start.seed} for log in (a, b))
    settings = list(changes(first, second, ()))
    examples = selection.example
    if len(examples) == 1 and examples[0].replace(",", "", 1).isdecimal():
        examples = tuple(examples[0].split(","))
    agreed, answers, ignored = 0, [], {*BOOKKEEPING}
    if len(examples) == 2:
        phase = selection.phase
        if not phase and all(map(str.isdecimal, examples)):  # numbers count in the scenario's own examples
            phase = ("train", "check") if a.start.asked is None else ("test",)
        pairs = [
            (log, last_episode(log, evolve(selection, phase=phase, example=(example,))))
            for log, example in zip((a, b), examples, strict=True)
        ]
        sides = [
            select(log, evolve(selection, passes=(e.pass_,), phase=(e.phase,), example=(str(e.example),)))
            for log, e in pairs
        ]
        answers, ignored = [episode.end for _, episode in pairs], {*ignored, *PLACE}
    elif a is b:
        raise FlavornetError("give two logs, or two examples of one, as in --example 0 --example 1")
    elif selection == Selection():
        shared, agreed = _shared_lines(a, b)
        sides = [log.records(log.body + shared) for log in (a, b)]
    else:
        sides = [select(log, selection) for log in (a, b)]
    for left, right in zip_longest(*sides):
        if left != right and (fields := list(changes(left, right, ignored, tolerance))):
            causes = [explain_record(log, r, CAUSES) if r else None for log, r in ((a, left), (b, right))]
            return Difference(False, agreed, settings, left, right, fields if left and right else [], causes, answers)
        agreed += 1
    return Difference(True, agreed, settings, answers=answers)


def _shared_lines(a: Reader, b: Reader) -> tuple[int, int]:
    """The bytes and the records of the chunks that are the same in both, which need no decoding."""
    shared = count = 0
    for _, chunk in a.chunks():
        if not chunk.endswith(b"\n") or chunk != b.read(b.body + shared, b.body + shared + len(chunk)):
            break
        shared, count = shared + len(chunk), count + chunk.count(b"\n")
    return shared, count
