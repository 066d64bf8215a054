"""The simple rules that a network has to beat: each label's frequency, and the median, after each kind of event.

Under `target: next` the frequencies are a first-order Markov table.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from flavornet.data.events import coded
from flavornet.data.questions import Questions
from flavornet.data.spelling import meaning
from flavornet.network.arrays import Flags, Floats, Integers, offsets, ranges

SMOOTHINGS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0, 1e6)
Counts = Mapping[str, Mapping[str, int]]


def fit(asked: Questions, chosen: Flags) -> dict[str, Any]:
    """JSON data. Labels of whole examples need none, since a model counts its labels."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    own = chosen[asked.owners]
    for (event, label), count in Counter(compress(zip(asked.events, asked.labels, strict=True), own)).items():
        if event and label:
            counts[event][label] = count
    fitted: dict[str, Any] = {}
    if counts:
        fitted["counts"] = {event: dict(sorted(counts[event].items())) for event in sorted(counts)}
        fitted["smoothing"] = max(SMOOTHINGS, key=_left_out_likelihood(counts))
    if asked.numbers.shape[1]:
        numbers, (events, codes) = asked.numbers[own], coded(list(compress(asked.events, own)))
        overall = _medians(numbers, [0.0] * numbers.shape[1])
        parts = np.split(numbers[np.argsort(codes, kind="stable")], offsets(codes, len(events))[1:-1])
        fitted["medians"] = {event: _medians(own, overall) for event, own in sorted(zip(events, parts, strict=False))}
        fitted["medians"][""] = overall
    return fitted


def _medians(numbers: Floats, otherwise: Sequence[float]) -> list[float]:
    known = (column[~np.isnan(column)] for column in numbers.T)
    return [float(np.median(own)) if len(own) else other for own, other in zip(known, otherwise, strict=True)]


def _left_out_likelihood(counts: Counts) -> Callable[[float], float]:
    """How well each label is foretold by all the others, for a weight of the overall frequencies."""
    totals = Counter[str]()
    for own in counts.values():
        totals.update(own)
    pairs = [
        (n, size, totals[label]) for own in counts.values() for size in [sum(own.values())] for label, n in own.items()
    ]
    seen, of_event, of_label = np.array(pairs).T
    overall = of_label / totals.total()
    return lambda weight: float(seen @ np.log((seen - 1 + weight * overall) / (of_event - 1 + weight)))


def _entries(table: Mapping[str, Any], events: Sequence[str]) -> list[Any]:
    """The table's entry for each event, or None."""
    alike = {meaning(event): entry for event, entry in table.items()}
    return [table.get(event, alike.get(meaning(event))) for event in events]


class Odds(NamedTuple):
    """Of each label after each of some events. Most pairs of a large vocabulary never occur, and take no room."""

    prior: Floats
    starts: Integers  # event -> its pairs
    places: Integers
    counts: Floats

    @classmethod
    def of(cls, fitted: Mapping[str, Any], events: Sequence[str], output: Callable[[str], int], outputs: int) -> "Odds":
        """`output` gives a label's place, or −1."""

        def pairs(entries: Iterable[Mapping[str, int] | None]) -> tuple[Integers, Integers, Floats]:
            found = [(k, output(label), n) for k, own in enumerate(entries) for label, n in (own or {}).items()]
            event, place, count = np.array(found, dtype=np.int64).reshape(-1, 3).T
            known = (place >= 0) & (place < outputs)
            return event[known], place[known], count[known].astype(np.float64)

        overall = np.bincount(*pairs(fitted["counts"].values())[1:], outputs) + 0.5
        event, places, counts = pairs(_entries(fitted["counts"], events))
        return cls(fitted["smoothing"] * overall / overall.sum(), offsets(event, len(events)), places, counts)

    def probabilities(self, events: Integers) -> Floats:
        sizes, odds = self.starts[events + 1] - self.starts[events], np.tile(self.prior, (len(events), 1))
        pairs = ranges(self.starts[events], sizes)
        np.add.at(odds, (np.repeat(np.arange(len(events)), sizes), self.places[pairs]), self.counts[pairs])
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities


def medians(fitted: Mapping[str, Any], events: Sequence[str]) -> Floats:
    """[event, column]"""
    return np.array([own or fitted["medians"][""] for own in _entries(fitted["medians"], events)])


class Guesses(NamedTuple):
    """A baseline's answers after each of some events."""

    outputs: int
    odds: Odds | None
    columns: list[int]  # the outputs that the medians go to
    medians: Floats

    def answers(self, events: Integers) -> Floats:
        """[reading, output]; NaN where the event is −1."""
        distinct, which = np.unique(events, return_inverse=True)
        answers, known = np.full((len(distinct), self.outputs), np.nan), np.flatnonzero(distinct >= 0)
        if self.odds:
            answers[known, : len(self.odds.prior)] = self.odds.probabilities(distinct[known])
        answers[known[:, None], np.array(self.columns, dtype=np.int64)] = self.medians[distinct[known]]
        return answers[which]
