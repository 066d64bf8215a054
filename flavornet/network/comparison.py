"""The scores that analysts use, each beside that of a simple baseline. Every target counts once."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from flavornet.network.arrays import Flags, Floats, Integers, selection
from flavornet.network.scores import Scores, choices, of_labels

LEAST_PROBABILITY = 1e-15  # so that one label that was never seen does not make the log loss infinite


@frozen
class Pair:
    model: float
    baseline: float | None


@frozen(kw_only=True)
class Comparison:
    of_labels: str  # what the baselines are
    of_numbers: str
    accuracy: Pair | None
    log_loss: Pair | None  # in nats, and only under softmax, whose answers are probabilities
    auc: Pair | None  # the mean over labels, each against all others
    recall: dict[str, Pair]
    errors: dict[str, Pair]  # each output's mean absolute error

    def to_dict(self) -> dict[str, object]:
        """As `--json` has them. `baseline` alone is the baseline's accuracy."""
        mae = None
        if errors := list(self.errors.values()):
            baselines = [pair.baseline for pair in errors if pair.baseline is not None]
            mae = Pair(float(np.mean([e.model for e in errors])), float(np.mean(baselines)) if baselines else None)
        data: dict[str, object] = {}
        for name, pair in {"accuracy": self.accuracy, "log_loss": self.log_loss, "auc": self.auc, "mae": mae}.items():
            if pair:
                data[name] = pair.model
            if pair and pair.baseline is not None:
                data["baseline" if name == "accuracy" else f"baseline_{name}"] = pair.baseline
        for name, pairs in {"recall": self.recall, "mae_by_output": self.errors if len(errors) > 1 else {}}.items():
            if pairs:
                data[name] = {label: pair.model for label, pair in pairs.items()}
                data[f"baseline_{name}"] = {label: pair.baseline for label, pair in pairs.items()}
        return data


def log_loss(probabilities: Floats) -> float:
    """Given those of the right labels."""
    return float(-np.log(np.clip(probabilities, LEAST_PROBABILITY, 1.0)).mean()) + 0.0


def auc(answers: Floats, labels: Integers, taking_part: Flags) -> float | None:
    """The chance that a label's output is higher where that label is right than where it is wrong."""
    areas = []
    for label in np.unique(labels[labels >= 0]).tolist():
        own = answers[:, label].round(12)  # answers that differ by rounding alone are tied
        right, wrong = np.sort(own[labels == label]), own[(labels != label) & taking_part[:, label]]
        if len(wrong):
            not_above = np.searchsorted(right, wrong, "left") + np.searchsorted(right, wrong, "right")
            areas.append(1 - not_above.mean() / (2 * len(right)))
    return float(np.mean(areas)) if areas else None


def compare(scores: Scores, counts: Sequence[int], loss: str) -> Comparison:
    """`counts` are the training labels', for examples that bring no baseline of their own."""
    examples, rule = scores.examples, scores.examples.baseline
    accuracy = losses = areas = None
    recall = {}
    if examples.named.any():
        labels, (guessed_right, guessed_odds) = examples.labels, _guessed(scores, counts)
        right, known = (scores.right, guessed_right), labels >= 0
        accuracy, totals = Pair(*(float(own.mean()) for own in right)), np.bincount(labels[known])
        hits = [np.bincount(labels[own & known], minlength=len(totals)) for own in right]
        for label in np.flatnonzero(totals).tolist():
            recall[scores.outputs[label]] = Pair(*(float(own[label] / totals[label]) for own in hits))
        if loss == "softmax":
            losses = Pair(log_loss(scores.of_labels), log_loss(guessed_odds))
        if not scores.condensed:  # it needs every answer
            guesses, targets = map(np.concatenate, zip(*scores.guesses(counts), strict=True))
            both = scores.readings[selection(examples.named)], guesses
            area, of_baseline = (auc(answers, labels, ~np.isnan(targets)) for answers in both)
            areas = None if area is None else Pair(area, of_baseline)
    return Comparison(
        of_labels=rule.of_labels if rule else "the commonest label",
        of_numbers=rule.of_numbers if rule else "the median",
        accuracy=accuracy,
        log_loss=losses,
        auc=areas,
        recall=recall,
        errors=_absolute_errors(scores),
    )


def _guessed(scores: Scores, counts: Sequence[int]) -> tuple[Flags, Floats]:
    """For each named target: whether the baseline chose it, and the probability that it gave to it."""
    labels, first = scores.examples.labels, 0
    right, odds = np.empty(len(labels), dtype=bool), np.empty(len(labels))
    for guesses, targets in scores.guesses(counts):
        rows = slice(first, first := first + len(guesses))
        right[rows], odds[rows] = choices(guesses, targets) == labels[rows], of_labels(guesses, labels[rows])
    return right, odds


def _absolute_errors(scores: Scores) -> dict[str, Pair]:
    if scores.condensed:  # whose targets are all labels
        return {}
    examples, errors = scores.examples, {}
    numbers = ~np.isnan(examples.targets)
    numbers[examples.named, : examples.label_outputs] = False
    if not numbers.any():
        return {}
    targets = scores.in_units(examples.targets)
    answers = scores.in_units(scores.readings)
    guesses = scores.in_units(examples.baseline.answers[:]) if examples.baseline else None
    for output in np.flatnonzero(numbers.any(axis=0)).tolist():
        own = numbers[:, output], output
        missed = None if guesses is None else float(np.abs(guesses[own] - targets[own]).mean())
        errors[scores.outputs[output]] = Pair(float(np.abs(answers[own] - targets[own]).mean()), missed)
    return errors
