"""What a run leaves."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from flavornet.errors import FlavornetError
from flavornet.models.model import Model
from flavornet.network import stages
from flavornet.network.arrays import Floats
from flavornet.network.comparison import Comparison, compare
from flavornet.network.description import describe_links, describe_nodes
from flavornet.network.job import SUMMARY
from flavornet.network.scores import Scores
from flavornet.network.setup import Setup
from flavornet.network.state import PHASES, TRAIN
from flavornet.report.text import printable
from flavornet.scenario import defaults
from flavornet.training.answers import Answers
from flavornet.training.recording import Recording, record
from flavornet.training.representations import Means, after_each_input, at_the_end, labels_by
from flavornet.training.trainers import BEST, LEAST_LOSS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEPT_PASSES = 10_000


class History:
    """The learning curve, thinned evenly as it grows so that memory stays flat."""

    def __init__(self) -> None:
        self._parts: list[Floats] = [np.empty((0, SUMMARY))]
        self._rows, self._stride = 0, 1

    def add(self, summaries: Floats) -> None:
        self._parts.append(summaries.copy() if self._stride == 1 else self._thinned(summaries))
        self._rows += len(summaries)
        if self._rows > KEPT_PASSES:
            rows = np.concatenate(self._parts)
            while len(rows) > KEPT_PASSES:
                self._stride *= 2
                rows = self._thinned(rows)
            self._parts, self._rows = [rows], 0

    def _thinned(self, rows: Floats) -> Floats:
        if len(rows) and rows[-1, 1] - rows[0, 1] == len(rows) - 1:  # a row for each pass
            return rows[(1 - int(rows[0, 1])) % self._stride :: self._stride].copy()
        thinned: Floats = rows[np.flatnonzero(rows[:, 1].astype(np.int64) & (self._stride - 1) == 1)]
        return thinned

    def curve(self, phase: str = PHASES[TRAIN]) -> Floats:
        """Rows of pass, loss and largest error."""
        rows = np.concatenate(self._parts)
        curve: Floats = rows[rows[:, 0] == PHASES.index(phase), 1:]
        return curve


@frozen(eq=False, repr=False, slots=False)
class Result:
    status: str
    passes: int
    max_error: float
    scores: Scores | None  # of the training examples under the final parameters; None if interrupted
    test: Scores | None
    model: Model
    setup: Setup
    history: History
    log: Path | None
    saved: Path | None
    seconds: float
    fault: str | None = None  # what stopped being finite, and when
    curves: dict[str, list[Any]] | None = None  # the tests along the way, as the columns of a table

    def __repr__(self) -> str:
        return f"<Result: {self.status} after {self.passes:,} passes, largest error {self.max_error:.3g}>"

    def __str__(self) -> str:
        from flavornet.training.summary import summary

        return "\n".join(map(printable, summary(self)))

    def _repr_html_(self) -> str:
        from flavornet.report.notebook import as_html

        return as_html(str(self).split("\n"), self.plot(kind="learning") if len(self.history.curve()) else None)

    def plot(self, out: str | os.PathLike[str] | None = None, **options: object) -> "Figure":
        """The scenario's own `plot`, or a figure that suits the run. `options` are the keys of `plot`."""
        from flavornet.report import figures
        from flavornet.training import pictures

        figure = pictures.draw(self, pictures.asked(self.model.scenario, options))
        return figures.save(figure, out) if out else figure

    @property
    def measured(self) -> Scores:
        """The test, or without one the examples after training."""
        if self.fault or not (scores := self.test if self.setup.test else self.scores):
            raise FlavornetError(f"there is nothing to measure, since {self.fault or 'the run was interrupted'}")
        return scores

    @cached_property
    def recording(self) -> Recording:
        """Of the examples that are `measured`, made when it is first asked for."""
        return record(self.setup, self.measured.examples, self.model.state, self.model.scenario.engine or "simpy")

    @property
    def levels(self) -> dict[str, NDArray[Any]]:
        """The columns of the table that `record` asks for; without that key, of every node's firings."""
        return self.recording.table

    def mean_states(self, *by: str) -> Means:
        """The recorded levels after each "input", or at the end of the examples that share some tags or a title."""
        if by == ("input",) and "input" not in self.measured.examples.tags:
            return after_each_input(self.recording)
        return at_the_end(self.recording, labels_by(self.measured, by or ["title"]))

    @property
    def answers(self) -> Floats:
        return self.scores.answers if self.scores else np.empty((0, len(self.model.network.outputs)))

    @property
    def stages(self) -> list[dict[str, Any]]:
        """The name, passes and status of each stage that was begun."""
        pairs = zip(self.setup.stages, stages.so_far(self.model.state), strict=False)
        return [{"name": stage.name, "passes": ending.passes, "status": ending.status} for stage, ending in pairs]

    @property
    def seen(self) -> int | None:
        """How many test examples also occur in training. None where that is not looked for."""
        return None if self.setup.seen is None else int(self.setup.seen.sum())

    @property
    def unseen(self) -> Scores | None:
        """The scores of the other test examples, if there are any."""
        if self.test is None or self.setup.seen is None or self.setup.seen.all():
            return None
        examples, answers = Answers.scored(self.test).to(self.test.examples, ~self.setup.seen)
        return answers.scores(examples, self.test.outputs)

    @property
    def chosen(self) -> dict[str, Any]:
        """The settings that were chosen for the data, as they would stand in the scenario."""
        return defaults.in_use(self.model.scenario, self.setup.fitted)

    @property
    def best(self) -> tuple[int, float] | None:
        """The pass that early stopping returned to, and its loss on the validation examples."""
        extra = self.model.state.extra
        learned = stages.current(self.setup, self.model.state).network.learned
        if "best" not in extra or not np.array_equal(extra["best"], self.model.parameters[learned]):
            return None
        return int(extra["standing"][BEST]), float(extra["standing"][LEAST_LOSS])

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        return describe_nodes(self.model.network, self.model.parameters)

    @property
    def links(self) -> list[dict[str, Any]] | None:
        return describe_links(self.model.network, self.model.parameters)

    def compared(self, scores: Scores) -> Comparison:
        """Such as those of `test`, each beside its baseline's."""
        return compare(scores, self.model.label_counts, self.setup.settings.loss)

    def _figures(self, scores: Scores) -> dict[str, Any]:
        return scores.figures | self.compared(scores).to_dict()

    def to_dict(self) -> dict[str, Any]:
        """What `run --json` prints."""
        data: dict[str, Any] = {"status": self.status, "passes": self.passes, "max_error": self.max_error}
        data["log"] = str(self.log) if self.log else None
        data["outputs"], data["answers"] = list(self.model.network.labels), self.answers.tolist()
        if self.scores and self.scores.accuracy is not None:
            data["accuracy"] = self.scores.accuracy
        if self.test:
            data["test"] = {"answers": self.test.answers.tolist()} | self._figures(self.test)
            if self.seen is not None:
                others = self.unseen
                data["test"] |= {"seen": self.seen, "unseen": self._figures(others) if others else None}
        if self.chosen:
            data["chosen"] = self.chosen
        for figures, scores in ((data, self.scores), (data.get("test"), self.test)):
            if scores and figures and len(scores.examples.named) > len(scores.examples):
                figures["events"] = scores.events(self.setup.settings.loss)
            if scores and figures and scores.responses is not None:
                figures["responses"] = scores.listed_responses()
                figures |= {name: scores.figures[name] for name in ("responded", "mean_response_time")}
        if self.stages:
            data["stages"] = self.stages
        if self.curves:
            data["curves"] = self.curves
        if self.best:
            data["best_pass"], data["validation_loss"] = self.best
        if self.fault:
            data["fault"] = self.fault
        data["nodes"] = self.nodes
        if (links := self.links) is not None:
            data["links"] = links
        return data


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the log is closed and the model saved. `result` holds the run so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result
