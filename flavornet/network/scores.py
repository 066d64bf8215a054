"""How well answers meet their targets. The functions take readings as [..., reading, output]."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import evolve, frozen

from flavornet.network.arrays import Flags, Floats, Integers, in_blocks, ranges, selection
from flavornet.network.examples import Examples, wanted
from flavornet.network.lazy_matrix import LazyMatrix
from flavornet.network.time import TICKS


def candidates(readings: Floats, targets: Floats) -> Floats:
    """With −inf for the outputs that take no part in their reading's target."""
    apart = np.isnan(targets)
    return np.where(apart & ~apart.all(axis=-1, keepdims=True), -np.inf, readings)


@in_blocks
def choices(readings: Floats, targets: Floats) -> Integers:
    """The highest candidate of each reading; −1 if one is NaN."""
    among = candidates(readings, targets)
    return np.where(np.isnan(among).any(axis=-1), -1, among.argmax(axis=-1))


def decisions(readings: Floats, examples: Examples, responses: Floats | None = None) -> Integers:
    """The choice at each reading. Under `respond` an example's answer is its response, and −1 if there was none."""
    chosen = choices(readings, examples.label_targets)
    if responses is not None:
        chosen[..., examples.answer_rows] = responses[..., 0]
    return chosen


def response_times(responses: Floats) -> Floats:
    """NaN where there was no response."""
    return np.where(responses[..., 0] >= 0, responses[..., 1], np.nan)


def label_counts(training: Examples) -> list[int]:
    """How often each output is the named target."""
    labels = training.labels
    return list(np.bincount(labels[labels >= 0], minlength=training.target_rows.width).tolist())


@in_blocks
def worst_errors(readings: Floats, targets: Floats) -> Floats:
    """The largest error of each reading."""
    errors: Floats = np.where(np.isnan(targets), 0.0, np.abs(targets - readings)).max(axis=-1)
    return errors


@in_blocks
def losses(readings: Floats, targets: Floats, loss: str) -> Floats:
    """Of each reading. Under softmax, readings are probabilities already."""
    with np.errstate(all="ignore"):
        terms = -targets * np.log(readings) if loss == "softmax" else 0.5 * (targets - readings) ** 2
    total: Floats = np.where(np.isnan(targets) | ((targets == 0) & (loss == "softmax")), 0.0, terms).sum(axis=-1)
    return total


def of_labels(answers: Floats, labels: Integers) -> Floats:
    """Each reading's answer at the output that it asks for; 0 where its label has no node."""
    return np.where(labels >= 0, answers[np.arange(len(labels)), np.maximum(labels, 0)], 0.0)


def figures(readings: Floats, examples: Examples, responses: Floats | None = None) -> dict[str, Floats]:
    """`max_error`, and where they apply `accuracy`, the share of `legal` choices, and the figures of responses."""
    largest = worst_errors(readings, examples.targets).max(axis=-1)
    found = _figures(examples, decisions(readings, examples, responses), largest, responses)
    diverged = np.isnan(readings).all(axis=(-2, -1))
    return {name: np.where(diverged, np.nan, values) for name, values in found.items()}


def _figures(examples: Examples, decided: Integers, largest: Floats, responses: Floats | None) -> dict[str, Floats]:
    found = {"max_error": largest}
    if examples.named.any():
        found["accuracy"] = (decided[..., examples.named] == examples.labels).mean(axis=-1)
    if examples.legal is not None and len(rows := np.flatnonzero(examples.legal.any(axis=-1))):
        chosen = decided[..., rows]
        found["legal"] = (examples.legal[rows, chosen] & (chosen >= 0)).mean(axis=-1)
    if responses is not None:
        times = response_times(responses)
        count = (~np.isnan(times)).sum(axis=-1)
        found["responded"] = count / len(examples)
        found["mean_response_time"] = np.nansum(times, axis=-1) / np.where(count, count, np.nan)
    return found


@frozen(eq=False)
class Condensed:
    """All that the scores of a stream of labels need, where its answers are too many to hold."""

    examples: Examples
    choices: Integers  # by reading
    of_labels: Floats
    largest_errors: Floats  # by example
    squares: Floats  # of all its answers, summed
    last: Floats  # [example, output]

    @classmethod
    def blank(cls, examples: Examples) -> "Condensed":
        readings, count = len(examples.named), len(examples)
        by_example = np.zeros(count), np.zeros(count), np.zeros((count, examples.target_rows.width))
        return cls(examples, np.zeros(readings, dtype=np.int32), np.zeros(readings), *by_example)

    def add(self, example: int, rows: slice, readings: Floats, targets: Floats) -> None:
        """An example's readings come in order."""
        if rows.start == self.examples.reading_offsets[example]:
            self.largest_errors[example] = self.squares[example] = 0.0
        self.choices[rows], self.of_labels[rows] = choices(readings, targets), of_labels(readings, wanted(targets))
        self.largest_errors[example] = np.max(worst_errors(readings, targets), initial=self.largest_errors[example])
        self.squares[example] += squares(readings)
        self.last[example] = readings[-1]

    def lose(self) -> None:
        """A run that diverged has no answers."""
        self.choices[:], self.of_labels[:], self.largest_errors[:], self.last[:] = -1, np.nan, np.nan, np.nan


def squares(readings: Floats) -> float:
    """One number that stands for some answers."""
    with np.errstate(over="ignore"):
        return float(np.square(readings).sum())


@frozen(eq=False, slots=False, repr=False)
class Scores:
    """A set of examples with what the network answered."""

    examples: Examples
    _readings: Floats | Callable[[], Floats]  # or, beside `condensed`, how they are made again
    outputs: tuple[str, ...]  # their labels
    responses: Floats | None = None  # under `respond`: [example, 2], the output that responded or −1, and the time
    condensed: Condensed | None = None

    @cached_property
    def readings(self) -> Floats:
        """[reading, output]"""
        return self._readings() if callable(self._readings) else self._readings

    def __repr__(self) -> str:
        shown = ", ".join(f"{name} {value:.4g}" for name, value in self.figures.items())
        return f"<Scores of {len(self.examples):,} examples: {shown}>"

    @cached_property
    def answers(self) -> Floats:
        """[example, output]"""
        return self.in_units(self.condensed.last if self.condensed else self.readings[self.examples.answer_rows])

    def in_units(self, levels: Floats) -> Floats:
        """With the time to the next event as a time, and not as the level that stands for it."""
        scale = self.examples.next_gap
        return levels if scale is None else np.column_stack((levels[:, :-1], scale.gap(levels[:, -1])))

    @cached_property
    def labels(self) -> list[str | None]:
        """Each answer's highest output, or under `respond` the one that responded."""
        labels = self.examples.label_outputs
        chosen = choices(self.answers[:, :labels], self.examples.target_rows[self.examples.answer_rows][:, :labels])
        if self.responses is not None:
            chosen = self.decisions[self.examples.answer_rows]
        return [self.outputs[choice] if choice >= 0 else None for choice in chosen.tolist()]

    @cached_property
    def decisions(self) -> Integers:
        return self.condensed.choices if self.condensed else decisions(self.readings, self.examples, self.responses)

    @cached_property
    def right(self) -> Flags:
        """For each named target, whether it was the decision."""
        right: Flags = self.decisions[self.examples.named] == self.examples.labels
        return right

    @property
    def of_labels(self) -> Floats:
        """For each named target, the answer at the output that it asks for."""
        named = selection(self.examples.named)
        return (
            self.condensed.of_labels[named] if self.condensed else of_labels(self.readings[named], self.examples.labels)
        )

    def largest_error(self, example: int) -> float:
        """But for the time to the next event."""
        if self.condensed:
            return float(self.condensed.largest_errors[example])
        rows = slice(*self.examples.reading_offsets[example : example + 2])
        return float(worst_errors(self.readings[rows], self.examples.label_targets[rows]).max())

    @cached_property
    def response_times(self) -> list[float | None]:
        """Of each example, from its first event; None where there was no response."""
        if self.responses is None:
            return [None] * len(self.examples)
        return [time if output >= 0 else None for output, time in self.responses.tolist()]

    def listed_responses(self) -> list[dict[str, Any] | None]:
        """As `--json` has them."""
        pairs = zip(self.labels, self.response_times, strict=True)
        return [None if time is None else {"label": label, "time": time} for label, time in pairs]

    @cached_property
    def figures(self) -> dict[str, float]:
        if self.condensed:
            found = _figures(self.examples, self.decisions, self.condensed.largest_errors.max(), None)
            found = dict.fromkeys(found, found["max_error"]) if np.isnan(found["max_error"]) else found
        else:
            found = figures(self.readings, self.examples, self.responses)
        return {name: float(value) for name, value in found.items()}

    @property
    def max_error(self) -> float:
        return self.figures["max_error"]

    @property
    def accuracy(self) -> float | None:
        """The share of named targets that were the highest output, or under `respond` the response."""
        return self.figures.get("accuracy")

    def events(self, loss: str) -> list[list[dict[str, Any]]]:
        """For each example, the answers and the loss at each event that has a target."""
        examples = self.examples
        own = losses(self.readings, examples.label_targets, loss)
        columns = examples.reading_times / TICKS, self.in_units(self.readings), own
        rows = [{"t": t, "answers": row, "loss": e} for t, row, e in zip(*(c.tolist() for c in columns), strict=True)]
        return [rows[first : last - 1] for first, last in pairwise(examples.reading_offsets.tolist())]

    def confusions(self) -> Counter[tuple[str, str]]:
        """How often each label was wanted and another given."""
        given = self.decisions[self.examples.named]
        wrong, names = ~self.right & (given >= 0), (*self.outputs, "an unseen label", "")
        pairs = Counter(zip(self.examples.labels[wrong].data, given[wrong].data, strict=True))
        return Counter({(names[label], self.outputs[taken]): count for (label, taken), count in pairs.items()})

    def guesses(self, counts: Sequence[int]) -> Iterator[tuple[Floats, Floats]]:
        """The baseline's probabilities for the named targets, and those targets, a block at a time.

        Unless the examples bring their own, they follow the `counts` of the training labels that take part.
        """
        examples, named = self.examples, selection(self.examples.named)
        own = examples.baseline.answers.take(named) if examples.baseline else None
        for rows, block in examples.target_rows.take(named).in_blocks():
            targets = examples.only_labels(block)
            if own:
                yield own[rows], targets
            else:
                odds = np.where(np.isnan(targets), 0.0, np.array(counts) + 0.5)
                yield odds / odds.sum(axis=1, keepdims=True), targets


class Pool:
    """Gathers the answers of several folds, whose networks may each lack some outputs."""

    def __init__(self, examples: Examples, outputs: tuple[str, ...]) -> None:
        if examples.baseline:  # which was fitted on all folds, and will be replaced by each fold's own
            self._guesses = examples.baseline.answers[:].copy()
            examples = evolve(examples, baseline=evolve(examples.baseline, answers=LazyMatrix.holding(self._guesses)))
        self.scores = Scores(examples, np.full(examples.targets.shape, np.nan), outputs)

    def add(self, numbers: Integers, fold: Scores) -> None:
        examples = self.scores.examples
        rows = ranges(examples.reading_offsets[numbers], np.diff(examples.reading_offsets)[numbers])
        self.scores.readings[rows] = self._pooled(fold.readings, fold)
        if fold.responses is not None:
            self._add_responses(numbers, fold)
        if examples.baseline and fold.examples.baseline:
            self._guesses[rows] = self._pooled(fold.examples.baseline.answers[:], fold)

    def _add_responses(self, numbers: Integers, fold: Scores) -> None:
        if self.scores.responses is None:
            self.scores = evolve(self.scores, responses=np.full((len(self.scores.examples), 2), -1.0))
        assert self.scores.responses is not None and fold.responses is not None
        columns = {label: column for column, label in enumerate(self.scores.outputs)}
        self.scores.responses[numbers, 0] = [columns.get(label or "", -1) for label in fold.labels]
        self.scores.responses[numbers, 1] = fold.responses[:, 1]

    def _pooled(self, answers: Floats, fold: Scores) -> Floats:
        columns = {label: column for column, label in enumerate(self.scores.outputs)}
        shared = [k for k, label in enumerate(fold.outputs) if label in columns]
        # An output that a fold lacks must not be its highest.
        lowest = np.minimum(np.nextafter(answers[:, : fold.examples.label_outputs].min(axis=1), -np.inf), 0.0)
        pooled = np.repeat(lowest[:, None], len(columns), axis=1)
        pooled[:, [columns[fold.outputs[k]] for k in shared]] = fold.in_units(answers)[:, shared]
        if scale := self.scores.examples.next_gap:
            pooled[:, -1] = scale.level(pooled[:, -1])
        return pooled
