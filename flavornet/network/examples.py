"""Examples as columns: timed stimuli, and the readings that are compared with targets."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from flavornet import limits
from flavornet.network.arrays import Flags, Floats, Integers, owners_of, ranges, selection
from flavornet.network.lazy_matrix import LazyMatrix
from flavornet.network.time import NEVER

UNSEEN = -2


def wanted(targets: Floats) -> Integers:
    """The output that each named target asks for; UNSEEN if its label has no node."""
    asked = targets > 0
    return np.where(asked.any(axis=-1), np.where(asked, targets, 0.0).argmax(axis=-1), UNSEEN)


@frozen
class GapScale:
    """Gaps span many orders of magnitude, so an output stands for one by its standardised logarithm."""

    floor: float  # added first, since a gap may be 0
    centre: float
    spread: float

    def level(self, gaps: Floats) -> Floats:
        return (np.log(gaps + self.floor) - self.centre) / self.spread

    def gap(self, levels: Floats) -> Floats:
        logarithms = np.minimum(levels * self.spread + self.centre, np.log(limits.TIME_SPAN))
        gaps: Floats = np.maximum(np.exp(logarithms) - self.floor, 0.0)
        return gaps


@frozen(eq=False)
class Baseline:
    """What a simple rule, fitted on the training data, answers in place of the network."""

    of_labels: str  # the rule's name in a report
    of_numbers: str
    answers: LazyMatrix


@frozen(eq=False, slots=False, repr=False)
class Examples:
    """Times are ticks from each example's first event.

    A reading is a look at the output nodes. An example has one for each event with a target, and a last
    one, at time NEVER, for its answer. A target of NaN is "don't care".
    """

    offsets: Integers  # example -> its stimuli, sorted by time, port, duration and node
    times: Integers
    nodes: Integers
    values: Floats
    ports: Integers  # 0 for the net input
    durations: Integers  # how long each stimulus is held; 0 for an instant
    reading_offsets: Integers  # example -> its readings
    reading_times: Integers
    target_rows: LazyMatrix
    named: Flags  # the readings whose target was given as a name
    ends: Integers  # NEVER where the example runs until the network is quiet
    titles: Sequence[str]
    tags: Mapping[str, Sequence[str | None]] = field(factory=dict)
    legal: Flags | None = None  # [reading, output]: the symbols that may come next; none set where not given
    weights: Floats | None = None  # of each reading's loss
    next_gap: GapScale | None = None  # if given, the last output is the time to the next event
    baseline: Baseline | None = None
    repeats: int = 1  # how many in a row are copies of one example
    origins: Sequence[Decimal] | None = None  # each first event's time as it was written, unless all are 0
    reading_tags: Mapping[str, NDArray[np.object_]] = field(factory=dict)  # such as the event that each follows
    run_offsets: Integers | None = None  # run -> its examples, where these are the sets of several runs

    @classmethod
    def stacked(cls, sets: Sequence["Examples"]) -> "Examples":
        """With only what an engine needs."""

        def joined(name: str) -> Any:
            return np.concatenate([getattr(each, name) for each in sets])

        def starts(name: str) -> Integers:
            return np.cumsum(np.concatenate([[0], *(np.diff(getattr(each, name)) for each in sets)]))

        columns = "times", "nodes", "values", "ports", "durations", "reading_times", "named", "ends"
        return cls(
            **{name: joined(name) for name in columns},
            offsets=starts("offsets"),
            reading_offsets=starts("reading_offsets"),
            target_rows=LazyMatrix.holding(joined("targets")),
            titles=[title for each in sets for title in each.titles],
            weights=None if sets[0].weights is None else joined("weights"),
            next_gap=sets[0].next_gap,
            run_offsets=np.cumsum([0, *map(len, sets)]),
        )

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def answer_rows(self) -> Integers:
        """The reading that is each example's answer."""
        return self.reading_offsets[1:] - 1

    @cached_property
    def targets(self) -> Floats:
        """[reading, output]. Where a long stream must get by, `target_rows` and the next two take its place."""
        return self.target_rows[:]

    @cached_property
    def targeted(self) -> Flags:
        """The readings that have a target for any output."""
        return self.target_rows.of_each(lambda targets: ~np.isnan(targets).all(axis=1))

    @cached_property
    def labels(self) -> Integers:
        """For each reading that is `named`, the output that it asks for, or UNSEEN."""
        named = self.target_rows.take(selection(self.named))
        return named.of_each(lambda targets: wanted(self.only_labels(targets)).astype(np.int32))

    @property
    def label_outputs(self) -> int:
        """How many outputs there are besides the time to the next event."""
        return self.target_rows.width - (self.next_gap is not None)

    def only_labels(self, targets: Floats) -> Floats:
        """The targets among which a label is chosen, in which the time to the next event takes no part."""
        if self.next_gap is None:
            return targets
        return np.where(np.arange(self.target_rows.width) < self.label_outputs, targets, np.nan)

    @cached_property
    def label_targets(self) -> Floats:
        return self.only_labels(self.targets)

    @cached_property
    def owners(self) -> Integers:
        """The example that each stimulus belongs to."""
        return owners_of(self.offsets)

    @cached_property
    def last_events(self) -> Integers:
        """When each example's last stimulus is over, or its last target comes."""
        last = np.maximum.reduceat(
            np.where(self.reading_times < NEVER, self.reading_times, 0), self.reading_offsets[:-1]
        )
        np.maximum.at(last, self.owners, self.times + self.durations)
        return last

    def windows(self, size: int, targets_only: bool = True) -> tuple[Integers, Integers]:
        """Stretches of so many targets, or whole examples for 0: where each example's begin, and their readings.

        Unless `targets_only`, readings without a target count too.
        """
        if not size:
            return np.arange(len(self) + 1), self.reading_offsets
        counting = np.flatnonzero(self.targeted) if targets_only else np.arange(len(self.named))
        first = np.searchsorted(counting, self.reading_offsets)
        counts = np.maximum(-(-np.diff(first) // size), 1)
        window_offsets = np.concatenate(([0], np.cumsum(counts)))
        within = ranges(np.zeros_like(counts), counts)
        starts, later = np.repeat(self.reading_offsets[:-1], counts), within > 0
        starts[later] = counting[(np.repeat(first[:-1], counts) + size * within)[later]]
        return window_offsets, np.append(starts, len(self.named))

    def repeated(self, times: int) -> "Examples":
        """Each example so many times in a row."""
        return evolve(self.subset(np.repeat(np.arange(len(self)), times)), repeats=times)

    def subset(self, chosen: Integers) -> "Examples":
        stimulus_counts, reading_counts = np.diff(self.offsets)[chosen], np.diff(self.reading_offsets)[chosen]
        stimuli = ranges(self.offsets[chosen], stimulus_counts)
        readings = ranges(self.reading_offsets[chosen], reading_counts)
        return Examples(
            offsets=np.concatenate(([0], np.cumsum(stimulus_counts))),
            times=self.times[stimuli],
            nodes=self.nodes[stimuli],
            values=self.values[stimuli],
            ports=self.ports[stimuli],
            durations=self.durations[stimuli],
            reading_offsets=np.concatenate(([0], np.cumsum(reading_counts))),
            reading_times=self.reading_times[readings],
            target_rows=self.target_rows.take(readings),
            named=self.named[readings],
            ends=self.ends[chosen],
            titles=[self.titles[example] for example in chosen.tolist()],
            tags={tag: [column[example] for example in chosen.tolist()] for tag, column in self.tags.items()},
            legal=None if self.legal is None else self.legal[readings],
            origins=self.origins and [self.origins[example] for example in chosen.tolist()],
            weights=None if self.weights is None else self.weights[readings],
            next_gap=self.next_gap,
            baseline=self.baseline and evolve(self.baseline, answers=self.baseline.answers.take(readings)),
            reading_tags={tag: column[readings] for tag, column in self.reading_tags.items()},
        )
