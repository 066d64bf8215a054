"""From rows of stimuli and readings, in any order, to examples."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from flavornet import limits
from flavornet.errors import LimitError
from flavornet.network.arrays import Flags, Floats, Integers, Selection, offsets, rising, run_starts, zeros
from flavornet.network.examples import Baseline, Examples, GapScale
from flavornet.network.lazy_matrix import LazyMatrix
from flavornet.network.network import Network
from flavornet.network.time import NEVER
from flavornet.network.timing import timed


@frozen(eq=False)
class Stimuli:
    """Rows in any order."""

    examples: Integers
    times: Integers
    nodes: Integers
    values: Floats
    ports: Integers | None = None
    durations: Integers | None = None


@frozen(eq=False)
class Readings:
    """Rows in any order. Each example must have exactly one at time NEVER, for its answer."""

    examples: Integers
    times: Integers
    targets: LazyMatrix
    named: Flags
    legal: Flags | None = None
    weights: Floats | None = None
    next_gap: GapScale | None = None
    baseline: Baseline | None = None
    tags: Mapping[str, NDArray[np.object_]] = field(factory=dict)


def assemble(
    network: Network,
    stimuli: Stimuli,
    readings: Readings,
    titles: Sequence[str],
    tags: Mapping[str, Sequence[str | None]] | None = None,
    until: Integers | None = None,
) -> Examples:
    """Sort the rows, add stimuli that coincide, and work out when each example ends.

    `until` is NEVER for the examples that set no end of their own.
    """
    count = len(titles)
    manner = [column for column in (stimuli.ports, stimuli.durations) if column is not None]
    place = stimuli.examples, stimuli.times, *manner, stimuli.nodes
    kept: Selection = slice(None)  # a long stream is mostly in order, and is then spared a copy
    values = stimuli.values
    if not rising(*place):
        # Sorting by value too makes a sum independent of the order in which its terms were written.
        order = np.lexsort((stimuli.values, *reversed(place)))
        first = run_starts(*(column[order] for column in place))
        values, kept = np.add.reduceat(stimuli.values[order], first), order[first]
    owners, times, nodes = stimuli.examples[kept], stimuli.times[kept], stimuli.nodes[kept]
    ports, durations = (
        zeros(len(times)) if column is None else column[kept] for column in (stimuli.ports, stimuli.durations)
    )

    starts = np.searchsorted(owners, np.arange(count + 1))
    events = np.diff(starts)
    if events.max(initial=0) > limits.EVENTS:  # some of those stimuli may come together
        events = np.bincount(owners[run_starts(owners, times)], minlength=count)
    if events.max(initial=0) > limits.EVENTS:
        raise LimitError(
            f'the example "{titles[int(events.argmax())]}" has {events.max():,} events; the limit is {limits.EVENTS:,}'
        )

    rows = slice(None) if rising(readings.examples, readings.times) else np.lexsort((readings.times, readings.examples))
    examples = Examples(
        offsets=starts,
        times=times,
        nodes=nodes,
        values=values,
        ports=ports,
        durations=durations,
        reading_offsets=offsets(readings.examples, count),
        reading_times=readings.times[rows],
        target_rows=readings.targets.take(rows),
        named=readings.named[rows],
        ends=np.full(count, NEVER) if until is None else until,
        titles=titles,
        tags=tags or {},
        legal=None if readings.legal is None else readings.legal[rows],
        weights=None if readings.weights is None else readings.weights[rows],
        next_gap=readings.next_gap,
        baseline=readings.baseline and evolve(readings.baseline, answers=readings.baseline.answers.take(rows)),
        reading_tags={tag: column[rows] for tag, column in readings.tags.items()},
    )
    return timed(network, examples)
