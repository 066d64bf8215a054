"""What `run` tells a person: the answers, how training ended, what to try, and where things were put."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from attrs import evolve

from flavornet.errors import counted
from flavornet.flavors.registry import USERS
from flavornet.network import stages
from flavornet.network.examples import Examples, wanted
from flavornet.network.scores import Scores
from flavornet.network.setup import Setup
from flavornet.network.time import NEVER, TICKS
from flavornet.report import comparison
from flavornet.report.text import number, shortened, table
from flavornet.scenario import Scenario, defaults
from flavornet.scenario.overrides import typed_form
from flavornet.scenario.unused import unused
from flavornet.training.answers import Answers
from flavornet.training.result import Result
from flavornet.training.separability import advice

MOST_ROWS, SAMPLE_ROWS, MOST_OUTPUTS, CONFUSIONS = 20, 5, 6, 5


def _answers(heading: str, scores: Scores, tolerance: float | None) -> list[str]:
    examples, labels = scores.examples, scores.outputs
    shown = len(examples) if len(examples) <= MOST_ROWS else SAMPLE_ROWS
    # Where a data file is answered along the way, the outputs' last levels are no answer to anything.
    ends_unasked = bool(examples.baseline and not examples.targeted[examples.answer_rows].any())
    # Only in a test does a response end its example. Elsewhere the last levels are from long after it.
    ends_unasked |= scores.responses is not None and heading != "test" and bool(examples.named.any())
    few, classes, rows = len(labels) <= MOST_OUTPUTS and not ends_unasked, bool(examples.named.any()), []
    for example in range(shown):
        span = slice(*examples.reading_offsets[example : example + 2])
        named, error = examples.named[span], scores.largest_error(example)
        targeted = bool((named if examples.next_gap else examples.targeted[span]).any())  # a gap's error is told apart
        right = scores.right[np.count_nonzero(examples.named[: span.start]) :][: np.count_nonzero(named)]
        (targets,) = examples.only_labels(examples.target_rows[examples.answer_rows[[example]]])
        if named[-1]:
            target = (*labels, "(unseen)", "")[wanted(targets)]
        else:
            given = ("-" if np.isnan(value) else number(value) for value in targets.tolist())
            target = " ".join(given) if few and not np.isnan(targets).all() else ""
        if len(right) > 1:
            verdict = f"{right.sum():,} of {len(right):,} right"
        elif len(right) or (targeted and tolerance):
            verdict = "right" if (right[0] if len(right) else error < (tolerance or 0)) else "wrong"
        else:
            verdict = ""
        label = scores.labels[example]
        # To a fixed place, so that a column lines up and 1e-16 reads as the 0 that it stands for.
        values = [
            f"{round(value, 4) + 0.0: .4f}" if abs(value) < 1e6 else number(value)
            for value in scores.answers[example, : MOST_OUTPUTS * few]
        ]
        answer = label if (classes or not few) and (named[-1] or not (named.any() or ends_unasked)) else ""
        if scores.responses is not None:
            answer, targeted = label or "none", targeted and not named[-1]
        title, time = shortened(examples.titles[example], 50), scores.response_times[example]
        rows.append((title, *values, answer, time, target, error if targeted else None, verdict))
    answered = "answer" if scores.responses is None else "response"
    lines = table((heading, *(f" {label}" for label in labels if few), answered, "time", "target", "error", ""), rows)
    return lines if shown == len(examples) else [*lines, f"… and {len(examples) - shown:,} more; --json has all"]


def _conditions(heading: str, scores: Scores) -> list[str]:
    """A row for each example of a test with repeats."""
    examples, answers, rows = scores.examples, Answers.scored(scores), []
    count = len(examples) // examples.repeats
    shown = count if count <= MOST_ROWS else SAMPLE_ROWS
    for example in range(shown):
        copies, own = answers.to(examples, np.arange(len(examples)) // examples.repeats == example)
        found = own.scores(copies, scores.outputs).figures
        means = own.readings[0, copies.answer_rows].mean(axis=0).tolist() if len(scores.outputs) <= MOST_OUTPUTS else []
        measures = (found.get(name, np.nan) for name in ("accuracy", "responded", "mean_response_time"))
        rows.append((shortened(copies.titles[0], 50), *means, *(None if np.isnan(v) else v for v in measures)))
    outputs = (f"mean {label}" for label in scores.outputs[: len(means)])
    lines = table((f"{heading}, {examples.repeats:,} times", *outputs, "accuracy", "responded", "mean time"), rows)
    return lines if shown == count else [*lines, f"… and {count - shown:,} more; --json has all"]


def _figures(what: str, scores: Scores, result: Result) -> Iterator[str]:
    found = result.compared(scores)
    parts = [comparison.accuracy(found)] if found.accuracy else []
    if scores.responses is not None and found.accuracy:  # a guess that always responds is no rival
        parts, found = [f"accuracy {found.accuracy.model:.3f}"], evolve(found, log_loss=None, auc=None, recall={})
    if "legal" in scores.figures:
        parts.append(f"a legal next symbol {scores.figures['legal']:.2%} of the time")
    if not parts and scores.examples.targeted.any():
        parts.append(f"largest error {number(scores.max_error)}")
    if scores.responses is not None:
        parts.append(_responses(scores))
    if parts:
        yield f"{what}: {', '.join(parts)}."
    if scores is result.test:
        yield from comparison.label_lines(found)
        yield from confusions(scores)
    if scores is result.test or (scores is result.scores and not result.test):
        yield from comparison.error_lines(found, result.model.scenario.time_unit)
    if scores is result.test:
        yield from _repeats(scores, result)


def _responses(scores: Scores) -> str:
    count = sum(time is not None for time in scores.response_times)
    if not count:
        return "no response"
    mean = number(scores.figures["mean_response_time"])
    return f"a response to {count:,} of {len(scores.examples):,}, after a mean time of {mean}"


def _no_response(examples: Examples) -> str:
    end = np.where(examples.ends < NEVER, examples.ends, examples.last_events).max() / TICKS
    return (
        f"No output met the criterion, and the examples end by about t={end:g}; "
        'hold the stimulus with "for", give a later "until", or lower "respond".'
    )


def _repeats(test: Scores, result: Result) -> Iterator[str]:
    if not result.seen:
        return
    if (others := result.unseen) is None:
        yield "Every test example also occurs in training, so this says nothing about new data."
        return
    occur = "occurs" if result.seen == 1 else "occur"
    yield f"Of the {len(test.examples):,} test examples, {result.seen:,} also {occur} in training."
    yield from _figures(f"The other {len(others.examples):,}", others, result)


def chosen_lines(scenario: Scenario, setup: Setup) -> Iterator[str]:
    """The defaults that were chosen for the data, as a scenario would write them."""
    if not (chosen := defaults.in_use(scenario, setup.fitted)):
        return
    yield "Chosen for this data:"
    yield from (f"  {key}: {typed_form(chosen[key])}" for key in ("train", "examples") if key in chosen)
    for name in chosen.get("nodes", ()):
        yield f"  nodes.{name}: the targets' mean as resting_bias, and their deviation as connection_bias"


def confusions(scores: Scores) -> Iterator[str]:
    if "legal" not in scores.figures and (confused := scores.confusions()):
        worst = (f"{right} taken for {given} ({count:,})" for (right, given), count in confused.most_common(CONFUSIONS))
        yield f"Confusions: {'; '.join(worst)}{'; …' if len(confused) > CONFUSIONS else '.'}"


def _stage(result: Result) -> Setup:
    return stages.current(result.setup, result.model.state)


def _stages(result: Result) -> Iterator[str]:
    """With the test at the end of each, for all examples and for the values of the first tags."""
    curves = result.curves or {}
    figure = next((name for name in ("accuracy", "error", "mean_response_time") if name in curves), None)
    tests: dict[str, dict[str, float]] = {}
    if figure:
        for stage, tag, value, score in zip(*(curves[n] for n in ("stage", "tag", "value", figure)), strict=True):
            tests.setdefault(f"{tag} {value}" if tag else f"test {figure}", {})[stage] = score
    shown = dict(list(tests.items())[:MOST_OUTPUTS])
    rows = [(*stage.values(), *(own.get(stage["name"]) for own in shown.values())) for stage in result.stages]
    yield from (*table(("stage", "passes", "status", *shown), rows), "")


def _ending(result: Result) -> str:
    passes, error = counted(result.passes, "pass"), f"largest error {number(result.max_error)}"
    if result.stages:
        passes = f"{counted(result.stages[-1]['passes'], 'pass')} of the stage {result.stages[-1]['name']}"
    match result.status:
        case "converged":
            return f"Converged after {passes}: {error}."
        case "max_passes":
            return f"Did not converge in {passes}: {error}, and the tolerance is {_stage(result).settings.tolerance:g}."
        case "diverged":
            return f"Diverged: {result.fault}."
        case "interrupted":
            return f"Interrupted after {passes}."
    return f"Trained for {passes}." if result.passes else f"Ran {counted(len(result.setup.examples), 'example')}."


def _nothing_trained(result: Result) -> Iterator[str]:
    """For a model that had ended already when it was resumed."""
    if not result.passes or len(result.history.curve()) or result.status in ("interrupted", "diverged"):
        return
    if result.status == "converged":
        further = "lower train.tolerance, or set it to null"
    else:
        further = f"raise train.{'max_passes' if result.passes >= _stage(result).settings.max_passes else 'patience'}"
    yield f"The model had come that far already, so this run learned nothing; to go further, {further}."


def _remedies(result: Result) -> list[str]:
    """What to try after a run that failed."""
    found, settings = advice(_stage(result)), result.setup.parts[max(len(result.stages) - 1, 0)].settings
    found += (f"{each}." for each in unused(result.model.scenario, result.setup) if each.place[-1] == "target")
    losses = result.history.curve()[:, 1]
    earlier, latest = losses[len(losses) * 3 // 4 :][:1], losses[-max(len(losses) // 10, 1) :]
    train = f"stages.{len(result.stages) - 1}.train" if result.stages else "train"
    lower = f"--set {train}.rate={settings.rate / 3:.2g}"
    if result.status == "diverged":
        smaller = f"a lower rate ({lower}), or smaller inputs" if settings.max_passes else "smaller weights or inputs"
        remedies = [f"Try {smaller}."]
        if any(set(group.mixture.flavors) & USERS.keys() for group in result.setup.network.groups):
            remedies.append(
                "In your flavor, look for a division by 0 (dt can be 0), or a root or logarithm of 0 or less."
            )
        return remedies
    if found:
        return found
    if settings.rule == "perceptron" or len(losses) < 8 or latest.max() < 0.98 * earlier[0]:
        return [f"It may only need longer; try --set {train}.max_passes={settings.max_passes * 5}."]
    if np.ptp(latest) > 0.05 * latest.mean():
        return [f"The error jumps about from pass to pass; try a lower rate ({lower})."]
    return [f"The error has stopped falling; try another start, a lower rate ({lower}) or more nodes."]


def summary(result: Result) -> Iterator[str]:
    scenario, tolerance = result.model.scenario, result.setup.settings.tolerance
    yield from (f"{scenario.name}: {scenario.description}".strip(": \n"), "")
    sets = [(what, s) for what, s in (("example", result.scores), ("test", result.test)) if s and not result.fault]
    for what, scores in sets:
        yield from _conditions(what, scores) if scores.examples.repeats > 1 else _answers(what, scores, tolerance)
        yield ""
    if result.stages:
        yield from _stages(result)
    yield from chosen_lines(scenario, result.setup)
    yield _ending(result)
    yield from _nothing_trained(result)
    if (best := result.best) and (validation := _stage(result).validation):
        loss = number(best[1] / (int(validation.targeted.sum()) or 1))
        yield f"The model is that of pass {best[0]:,}, whose validation loss was lowest: {loss} for each target."
    for what, scores in sets:
        if what == "test" or not tolerance:
            tested = f"Test over {result.setup.folds} folds" if result.setup.folds else "Test"
            yield from _figures(tested if what == "test" else "Examples", scores, result)
    if sets and sets[-1][1].figures.get("responded") == 0:
        yield _no_response(sets[-1][1].examples)
    if result.status in ("max_passes", "diverged"):
        yield from _remedies(result)
    if result.saved:
        again = f"; go on with --resume {shlex.quote(str(result.saved))}" if result.status == "interrupted" else ""
        yield f"Model: {result.saved}{again}"
    if result.log:
        yield from log_lines(result.log)


def log_lines(log: str | Path) -> Iterator[str]:
    yield f"Log: {log}"
    yield f"Explain the last answer with: flavornet dribble why {shlex.quote(str(log))}"
