"""Each stimulus's share in an answer, worked out from the firings behind it.

A firing's net input is a sum, so it divides exactly. What the output function makes of the change from
the baseline is divided in the same proportions (the rescale rule of DeepLIFT). What no stimulus
accounts for, such as offsets, homes and noise, is the rest. The shares and the rest add up to the answer.
"""

import heapq
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from flavornet.dribble.outline import Outline
from flavornet.dribble.records import ExampleEnd, Fire, Message, Record
from flavornet.errors import FlavornetError

Lookup = Callable[[int], Record]
Kind = TypeVar("Kind", bound=Record)
AT_REST = "(at rest)"  # the name of what no stimulus accounts for


class Share(NamedTuple):
    node: str
    t: float
    value: float


def ranked(end: ExampleEnd) -> list[int]:
    """The outputs that take part in an answer, highest first."""
    taking_part = [k for k, target in enumerate(end.targets[: len(end.answers)]) if target is not None]
    return sorted(taking_part or range(len(end.answers)), key=lambda output: -end.answers[output])


def cause(lookup: Lookup, effect: int, number: int | None, kind: type[Kind]) -> Kind:
    """The earlier record that another one names."""
    if number is None or number >= effect or not isinstance(found := lookup(number), kind):
        raise FlavornetError(f"the log is damaged: record {effect} names a cause that cannot be one")
    return found


def source(lookup: Lookup, firing: Fire, message: int) -> Fire:
    """The firing that sent a message which this one heard."""
    return cause(lookup, message, cause(lookup, firing.id, message, Message).cause, Fire)


def shares(lookup: Lookup, outline: Outline, outputs: Mapping[int, float]) -> tuple[list[Share], float]:
    """Of a weighted sum of some firings' outputs, given as a weight for each id. In order of time."""
    weights, found, rest = dict(outputs), [], 0.0
    firings = {number: cause(lookup, number + 1, number, Fire) for number in outputs}
    rest += sum(weight * firings[number].home for number, weight in outputs.items())
    waiting = sorted(-number for number in outputs)

    def add(earlier: Fire, weight: float) -> None:
        if earlier.id not in firings:
            firings[earlier.id] = earlier
            heapq.heappush(waiting, -earlier.id)
        weights[earlier.id] = weights.get(earlier.id, 0.0) + weight

    while waiting:  # latest first, so that each firing's weight is complete when its turn comes
        firing = firings.pop(-heapq.heappop(waiting))
        weight, change = weights.pop(firing.id), firing.net - firing.baseline
        if firing.previous is not None:
            previous = cause(lookup, firing.id, firing.previous, Fire)
            if previous.output != firing.home:
                add(previous, weight * (firing.resting - firing.home) / (previous.output - firing.home))
        quiet = outline.node(firing.node).activation(firing.baseline) if change else firing.activation
        through = weight * firing.connection_bias * (firing.activation - quiet) / (change or 1.0)
        rest += weight * firing.connection_bias * quiet + through * firing.noise
        if firing.stimulus:
            found.append(Share(firing.node, firing.t, through * firing.stimulus))
        for heard in firing.heard:
            add(source(lookup, firing, heard.message), through * heard.weight * heard.kept)
    return found[::-1], rest
