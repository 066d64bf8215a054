"""A table's targets matched to a network's outputs, with their weights and their baseline's answers."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flavornet.data import baselines, times
from flavornet.data.events import EVENT, coded, picked
from flavornet.data.layout import END, NEXT, TIME, DataFile
from flavornet.data.places import UNKNOWN, places
from flavornet.data.questions import questions
from flavornet.data.sequences import Sequences, renumbered
from flavornet.data.table import given
from flavornet.errors import counted, suggestion
from flavornet.network.arrays import Codes, Flags, Floats, Integers, selection
from flavornet.network.assembling import Readings
from flavornet.network.examples import Baseline, GapScale
from flavornet.network.lazy_matrix import LazyMatrix
from flavornet.network.network import Network
from flavornet.network.time import NEVER
from flavornet.schema.problems import quoted


def _target_rows(patterns: Floats, columns: list[int], pattern: Codes, labels: Integers, numbers: Floats) -> Floats:
    """Each reading's pattern, with 1 for its label and with its numbers in their columns."""
    targets, named = patterns[pattern], np.flatnonzero(labels != UNKNOWN)
    targets[named, labels[named]] = 1.0
    targets[:, columns] = numbers
    return targets


class Targets:
    """`role` is that of an Encoder."""

    def __init__(
        self, found: Sequences, data: DataFile, network: Network, fitted: Mapping[str, Any], role: str
    ) -> None:
        self.found, self.data, self.fitted, self.role = found, data, fitted, role
        self.table, self.labels = found.table, network.labels
        self.output = cache(places(network)[1].word if data.text else places(network)[1])
        self.notices: list[str] = []
        self.asked = questions(found, data, finished=role != "new")
        self.measured = isinstance(data.target, tuple)
        if len(self.labels) == 1 and data.target_columns and not any(self.output(x) == 0 for x in {*self.asked.labels}):
            self.measured, self.asked = True, questions(found, data, measured=True, finished=role != "new")
        self.picked: Integers | slice = slice(0)  # the questions that get a reading
        self.ends = 0  # the readings that follow those
        self.next_gap = self._next_gap() if data.with_time else None

    def _next_gap(self) -> GapScale:
        if self.output(TIME) != len(self.labels) - 1 or "gaps" not in self.fitted:
            cause = f"with_time needs a last output that is called {quoted(TIME)} and was trained with it"
            self.table.refuse([(0, f"{cause}; names: from-data makes one")])
        return GapScale(*self.fitted["gaps"])

    def readings(self, chosen: Flags) -> Readings:
        """One for each question that has a target, or on new data for each; and one for each example's end."""
        asked = self.asked
        own = chosen[asked.owners]
        self._note_missing(own & asked.missing)
        rows = selection(own & (asked.targeted | (self.role == "new") | (asked.times == NEVER)))
        owners, moments = renumbered(asked.owners[rows], chosen), asked.times[rows]
        if self.role == "new":  # where the last answer has no target, it is the example's own
            last = np.zeros(chosen.sum(), dtype=np.int64)
            np.maximum.at(last, owners, moments)
            moments = np.where((moments == last[owners]) & ~asked.targeted[rows], NEVER, moments)
        ends = np.setdiff1d(np.arange(chosen.sum()), owners[moments == NEVER])
        self.picked, self.ends = rows, len(ends)

        patterns, pattern = self._own_senses() if self.data.senses == "own" else self._all_labels()
        outputs, named = self._labels(patterns, pattern)
        numbers = self._padded(self._levels(asked.numbers[rows]), np.nan)
        columns = self._padded(pattern, 0), self._padded(outputs, UNKNOWN), numbers
        return Readings(
            examples=self._padded(owners, ends),
            times=self._padded(moments, NEVER),
            targets=LazyMatrix(partial(_target_rows, patterns, self._columns()), columns, len(self.labels)),
            named=self._padded(named, False),
            legal=self._legal(len(named)),
            weights=self._weights(outputs),
            next_gap=self.next_gap,
            baseline=self._baseline(),
            tags=self._tags(),
        )

    def _padded(self, column: NDArray[Any], filler: Any) -> NDArray[Any]:
        """With entries for the readings at the examples' ends, which answer no question."""
        return np.concatenate((column, np.full((self.ends, *column.shape[1:]), filler, dtype=column.dtype)))

    def _of_picked(self, column: Sequence[str]) -> Sequence[str]:
        return picked(column, self.picked)

    def _note_missing(self, missing: Flags) -> None:
        if missing.any() and self.role != "new":
            place = self.table.place(self.asked.rows[missing].min())
            many = counted(int(missing.sum()), "missing target")
            self.notices.append(f"{place}: no score for {many} in the {self.role} data")

    def _labels(self, patterns: Floats, pattern: Codes) -> tuple[Codes, Flags]:
        """The output that each question asks for, and whether it names one at all."""
        labels, codes = coded(self._of_picked(self.asked.labels))
        outputs = np.array([self.output(label) if label else UNKNOWN for label in labels], dtype=np.int32)[codes]
        named = given(labels)[codes]
        strange = np.flatnonzero(named & ((outputs == UNKNOWN) | np.isnan(patterns)[pattern, outputs]))
        outputs[strange] = UNKNOWN
        if not (self.data.target == NEXT and self.role == "training" and self.data.min_count):
            rows = self.asked.rows[self.picked][strange]
            self._note_strange([(row, labels[code]) for row, code in zip(rows, codes[strange], strict=True)])
        return outputs, named

    def _all_labels(self) -> tuple[Floats, Codes]:
        """Rows with 0 for the outputs that take part and NaN for the others, and which of those each question has."""
        patterns = np.full((2, len(self.labels)), np.nan)
        patterns[1, : len(self.labels) - bool(self.next_gap)] = 0.0
        return patterns, given(self._of_picked(self.asked.labels)).astype(np.int8)

    def _note_strange(self, strange: list[tuple[int, str]]) -> None:
        if self.role == "training":
            self.table.refuse(
                (row, f"the label {quoted(label)} is no output; {suggestion(label, self.labels)}")
                for row, label in strange
            )
        elif strange:
            row, label = strange[0]
            more = f", as do {counted(len(strange) - 1, 'more row')}" * (len(strange) > 1)
            self.notices.append(
                f"{self.table.place(row)}: the label {quoted(label)} was never seen in training, "
                f"so it counts as wrong{more}"
            )

    def _own_senses(self) -> tuple[Floats, Codes]:
        """As `_all_labels`. A word that was never in question may have any sense."""
        senses, (words, codes) = self.fitted.get("senses", {}), coded(self._of_picked(self.found.words))
        patterns = np.full((1 + len(words), len(self.labels)), np.nan)
        for pattern, word in zip(patterns[1:], words, strict=True):
            pattern[list(map(self.output, senses.get(word, ()))) or slice(None)] = 0.0
        if len(new := np.flatnonzero(np.array([not senses.get(word) for word in words], dtype=bool)[codes])):
            place, word = self.table.place(self.asked.rows[self.picked][new[0]]), quoted(words[codes[new[0]]])
            many = f" ({counted(len(new), 'such row')})" * (len(new) > 1)
            self.notices.append(f"{place}: no sense of {word} was seen in training, so the answer means little{many}")
        return patterns, 1 + codes

    def _columns(self) -> list[int]:
        """The outputs that the targets' numbers go to: by name, or else in order."""
        if self.next_gap:
            return [len(self.labels) - 1]
        columns = list(map(self.output, self.data.target_columns)) if self.asked.numbers.shape[1] else []
        if UNKNOWN in columns and len(columns) != len(self.labels):
            cause = f"target has {counted(len(columns), 'column')} for {counted(len(self.labels), 'output node')}"
            self.table.refuse([(0, cause)])
        return list(range(len(columns))) if UNKNOWN in columns else columns

    def _levels(self, numbers: Floats) -> Floats:
        return self.next_gap.level(numbers) if self.next_gap else numbers

    def _legal(self, count: int) -> Flags | None:
        if not (events := self.found.events) or not events.legal:
            return None
        legal = np.zeros((count + self.ends, len(self.labels)), dtype=bool)
        sets = {cell: [self.output(name) for name in cell.split("|") if name] for cell in set(events.legal)}
        for reading, (cell, following) in enumerate(
            zip(*map(self._of_picked, (events.legal, events.following)), strict=True)
        ):
            if following != END:
                legal[reading, [output for output in sets[cell] if output != UNKNOWN]] = True
        return legal

    def _weights(self, outputs: Codes) -> Floats | None:
        """They shape learning and early stopping. A test counts every target once."""
        by_class = self.data.class_weights
        if self.role not in ("training", "validation") or (self.asked.weights is None and not by_class):
            return None
        weights, labelled = np.ones(len(outputs) + self.ends), np.flatnonzero(outputs != UNKNOWN)
        if self.asked.weights is not None:
            weights[: len(outputs)] = self.asked.weights[self.picked]
        factors = np.ones(len(self.labels))
        if isinstance(by_class, str):
            totals = np.bincount(outputs[labelled], weights[labelled], len(self.labels))
            np.divide(totals.sum(), totals * np.count_nonzero(totals), out=factors, where=totals > 0)
        else:
            for label, factor in (by_class or {}).items():
                if self.output(label) == UNKNOWN:
                    cause = f"class_weights has {quoted(label)}, which is no label; {suggestion(label, self.labels)}"
                    self.table.refuse([(0, cause)])
                factors[self.output(label)] = factor
        weights[labelled] *= factors[outputs[labelled]]
        return weights

    def _baseline(self) -> Baseline | None:
        fitted, columns = self.fitted.get("baseline", {}), self._columns()
        counted_labels = "counts" in fitted and not self.measured
        timed = bool(columns) and len(fitted.get("medians", {}).get("", ())) == len(columns)
        events, codes = coded(self._of_picked(self.asked.events))
        if not events or not (counted_labels or timed):
            return None
        labels = len(self.labels) - bool(self.next_gap)
        odds = baselines.Odds.of(fitted, events, self.output, labels) if counted_labels else None
        medians = self._levels(baselines.medians(fitted, events)) if timed else np.zeros((len(events), 0))
        guesses = baselines.Guesses(len(self.labels), odds, columns if timed else [], medians)
        answers = LazyMatrix(guesses.answers, (self._padded(codes.astype(np.int32), -1),), len(self.labels))
        if self.data.target == NEXT:
            return Baseline("a first-order Markov table", "the median gap after each event", answers)
        each = " for each event" * bool(set(events) - {"", EVENT})
        return Baseline(f"the commonest label{each}", f"the median{each}", answers)

    def _tags(self) -> dict[str, Any]:
        """What a table of predictions says of each event."""
        if self.role != "new" or not self.found.events:
            return {}
        asked, titles = self.asked, self.found.groups or self.found.titles
        sequences = coded(self.found.groups)[1][asked.owners] if self.found.groups else asked.owners
        order = np.arange(len(sequences))
        tags: dict[str, Any] = {
            "order": order,
            "sequence": np.array(titles, dtype=object)[asked.owners],
            "step": order - np.searchsorted(sequences, sequences) + 1,
        }
        if self.data.at:
            tags["at"] = np.array(times.written(self.table, self.data), dtype=object)[asked.rows]
        tags |= {"event": asked.events, "target": asked.labels}
        return {
            tag: np.append(np.array(column, dtype=object)[self.picked], [None] * self.ends)
            for tag, column in tags.items()
        }
