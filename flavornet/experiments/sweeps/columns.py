"""The columns of a sweep's table, and those of them that describe single examples."""

from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from flavornet.dribble.spreadsheet import inert
from flavornet.network import scores
from flavornet.network.arrays import Floats
from flavornet.network.examples import Examples, wanted
from flavornet.network.setup import Setup
from flavornet.report.text import printable
from flavornet.training.answers import Answers
from flavornet.training.curves import has_curves

Cells = dict[str, NDArray[Any]]

OF_A_RUN = ("status", "passes", "max_error")
OF_ANSWERS = ("max_error", "accuracy", "legal", "responded", "mean_response_time")
FIGURES = (*OF_ANSWERS[1:], *(f"{part}_{name}" for part in ("test", "test_unseen") for name in OF_ANSWERS))
OF_AN_EXAMPLE = ("answer", "target", "correct", "target_output", "error", "loss")
OF_A_RESPONSE = ("response", "response_time")
TEXT = ("status", "title", "answer", "target", "response")
OF_A_POINT = ("stage", "pass", "stage_pass")  # of a run that is tested along the way
WHOLE = ("seed", "passes", "example", *OF_A_POINT[1:])
OUTPUT = "output."
RESERVED = {"seed", "converged", "example", "title", *OF_A_RUN, *FIGURES, *OF_AN_EXAMPLE, "response_time", *WHOLE}


def text(cell: str) -> str:
    """On one line, and no formula to a spreadsheet."""
    return inert(printable(cell))


def test_figures(setup: Setup, answers: Answers) -> dict[str, Floats]:
    """Those of the whole test, and those of its examples that do not occur in training."""
    assert setup.test is not None
    whole = others = answers.figures(setup.test)
    if setup.seen is not None and setup.seen.all():
        others = {name: values * np.nan for name, values in whole.items()}
    elif setup.seen is not None and setup.seen.any():
        examples, own = answers.to(setup.test, ~setup.seen)
        others = own.figures(examples)
    return {f"test_{name}": v for name, v in whole.items()} | {f"test_unseen_{name}": v for name, v in others.items()}


def _wanted(figure: str, setup: Setup) -> bool:
    return "unseen" not in figure or (setup.seen is not None and bool(setup.seen.any()))


@frozen
class Columns:
    keys: tuple[str, ...]
    per_example: bool
    figures: frozenset[str] = frozenset()
    tags: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    points: tuple[str, ...] = ()  # those of OF_A_POINT that apply

    def with_those_of(self, setup: Setup) -> "Columns":
        found = {name for part in setup.parts for name in Answers.missing(part, part.examples).figures(part.examples)}
        if setup.test:
            found |= {name for name in test_figures(setup, Answers.missing(setup, setup.test)) if _wanted(name, setup)}
        tags, outputs = (setup.test or setup.examples).tags, setup.network.labels
        points = OF_A_POINT[not setup.stages :] if has_curves(setup) else ()
        return evolve(
            self,
            points=max(self.points, points, key=len),
            figures=self.figures | found,
            tags=tuple(dict.fromkeys((*self.tags, *tags))),
            outputs=tuple(dict.fromkeys((*self.outputs, *outputs))),
        )

    def _of_tag(self, tag: str) -> str:
        taken = tag.lower() in RESERVED or tag in self.keys or tag.startswith(OUTPUT)
        taken |= tag in self.points or (tag == "response" and "responded" in self.figures)
        return f"tag.{tag}" if taken else tag

    @property
    def conditions(self) -> dict[str, str]:
        """The column of each varied key and tag, of the points of curves, and of an example's title."""
        return {key: key for key in (*self.keys, *self.points, "title")} | {tag: self._of_tag(tag) for tag in self.tags}

    @property
    def measures(self) -> list[str]:
        """The columns that can be averaged."""
        others = {"seed", "example", *TEXT, *self.conditions.values()}
        return [*(name for name in self.names if name not in others), "converged"]

    @property
    def names(self) -> list[str]:
        names = ["seed", *self.keys, *OF_A_RUN, *(name for name in FIGURES if name in self.figures), *self.points]
        if self.per_example:
            names += ["example", "title", *map(self._of_tag, self.tags), *OF_AN_EXAMPLE]
            names += OF_A_RESPONSE if "responded" in self.figures else ()
            names += [OUTPUT + label for label in self.outputs]
        return names

    def of_examples(self, examples: Examples, answers: Answers, labels: tuple[str, ...], loss: str) -> Cells:
        """Each is [example] or [run, example]. Several readings of one example are taken together."""
        starts, last, targets = examples.reading_offsets[:-1], examples.answer_rows, examples.label_targets
        readings, responses = answers.readings, answers.responses
        chosen, asked = scores.decisions(readings, examples, responses), wanted(targets)
        names = np.array([*map(text, labels), "(unseen)", ""], dtype=object)
        named = np.add.reduceat(examples.named * 1, starts)
        targeted = np.logical_or.reduceat(~np.isnan(targets).all(axis=-1), starts)
        own = np.take_along_axis(readings, np.maximum(asked, 0)[None, :, None], axis=-1)[..., 0] * (asked >= 0)

        def over_named(values: NDArray[Any]) -> NDArray[Any]:
            total = np.add.reduceat(np.where(examples.named, values, 0.0), starts, axis=-1)
            return _where(named > 0, total / np.maximum(named, 1))

        cells: Cells = {
            "example": np.arange(len(examples)),
            "title": np.array(list(map(text, examples.titles)), dtype=object),
            "answer": names[chosen[:, last]],
            "target": names[np.where(examples.named[last], asked[last], -1)],
            "correct": over_named(chosen == asked),
            "target_output": over_named(own),
            "error": _where(targeted, np.maximum.reduceat(scores.worst_errors(readings, targets), starts, axis=-1)),
            "loss": _where(targeted, np.add.reduceat(scores.losses(readings, targets, loss), starts, axis=-1)),
        }
        if responses is not None:
            cells |= {"response": cells["answer"], "response_time": _where(responses[..., 0] >= 0, responses[..., 1])}
        for tag, column in examples.tags.items():
            cells[self._of_tag(tag)] = np.array([text(cell or "") for cell in column], dtype=object)
        return cells | {OUTPUT + label: readings[:, last, output] for output, label in enumerate(labels)}


def _where(present: NDArray[np.bool_], values: Floats) -> NDArray[Any]:
    return values if present.all() else np.where(present, values.astype(object), "")
