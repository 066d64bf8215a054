"""Tests along the way: at the end of each stage, and under `test.every` within stages too."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from flavornet.engines.driving import Machinery, Trainer
from flavornet.network import scores, stages
from flavornet.network.arrays import Flags, Floats
from flavornet.network.examples import Examples
from flavornet.network.setup import Setup
from flavornet.network.state import DIVERGED, PASSES, PHASE, POSITION, RUNNING, STATUS, TEST, TRAIN, TrainingState
from flavornet.training import many
from flavornet.training.answers import Answers

WAITING_VALUES = 1_000_000  # of parameters and answers; up to so many wait, to be tested side by side
MOST_TAG_VALUES = 100  # a tag with more names single examples, and gets no curves


class Point(NamedTuple):
    stage: int
    pass_: int  # of the whole run
    stage_pass: int


def has_curves(setup: Setup) -> bool:
    return setup.test is not None and not setup.folds and bool(setup.stages or setup.test_every)


class Snapshots:
    """Follows one run's steps, and hands its parameters at each point to `test`, as the runs of one state.

    A point comes a second time if early stopping then returns to an earlier pass.
    """

    def __init__(self, setup: Setup, state: TrainingState, test: Callable[[list[Point], TrainingState], None]) -> None:
        assert setup.test is not None
        self._every, self._state, self._test = setup.test_every, state, test
        self._most = max(WAITING_VALUES // (state.rows.size + setup.test.target_rows.size), 1)
        self._waiting: dict[Point, Floats] = {}
        self._stage = len(stages.endings(state))
        self._latest: Point | None = None
        self.note()

    @property
    def _now(self) -> Point:
        passes = int(self._state.rows[0, PASSES])
        return Point(self._stage, passes, passes - stages.passes_before(self._state, self._stage))

    def limited(self, run: Trainer, budget: int) -> int:
        """So that the step ends at the next point at the latest."""
        if not self._every:
            return budget
        now = self._now
        only_a_check = now.stage_pass % self._every == 0 and run.row[PHASE] != TRAIN
        ahead = 1 if only_a_check else self._every - now.stage_pass % self._every
        return min(budget, run.examples_until(now.pass_ + ahead))

    def note(self) -> None:
        """Call after each step."""
        row = self._state.rows[0]
        if len(stages.endings(self._state)) > self._stage:
            self._keep()
            self._stage += 1
        between_passes = row[STATUS] == RUNNING and row[PHASE] == TRAIN and not row[POSITION]
        if between_passes and self._every and self._now.stage_pass % self._every == 0 and self._now != self._latest:
            self._keep()

    def end(self) -> Point:
        """Test all that waits, with the run's final parameters unless it diverged. Gives the point where it ended."""
        if self._state.rows[0, STATUS] != DIVERGED:
            self._keep()
        self._hand_over()
        return self._now

    def _keep(self) -> None:
        self._latest = self._now
        self._waiting[self._latest] = self._state.parameters[0].copy()
        if len(self._waiting) >= self._most:
            self._hand_over()

    def _hand_over(self) -> None:
        if waiting := self._waiting:
            self._waiting, seeds = {}, self._state.seeds.repeat(len(waiting))
            self._test(list(waiting), TrainingState.holding(np.array(list(waiting.values())), seeds, TEST))


def tested(machinery: Machinery, setup: Setup, runs: TrainingState, pause: Callable[[], None]) -> Answers:
    """The answers of some runs to the setup's test, under its conditions."""
    assert setup.test is not None
    scoring = runs.scoring(TEST)
    setup.conditions.impose(setup.network, scoring, setup.test)
    return many.score(machinery, setup, setup.test, scoring, pause)


class Curves:
    """The test's figures at each point of one run: of all its examples, and of those with each value of each tag."""

    def __init__(self, setup: Setup, machinery: Machinery, state: TrainingState) -> None:
        self._setup, self._machinery = setup, machinery
        self._rows: dict[Point, list[dict[str, Any]]] = {}
        self.snapshots = Snapshots(setup, state, self._test)

    def _test(self, points: Sequence[Point], runs: TrainingState) -> None:
        setup, answers = self._setup, tested(self._machinery, self._setup, runs, lambda: None)
        assert setup.test is not None
        self._rows |= {point: [] for point in points}
        for tag, value, chosen in _groups(setup.test):
            examples, own = answers.to(setup.test, chosen)
            figures = _means(examples, own.readings, setup.settings.loss) | own.figures(examples)
            for run, point in enumerate(points):
                stage = {"stage": setup.stages[point.stage].name} if setup.stages else {}
                place = {"pass": point.pass_, "stage_pass": point.stage_pass, "tag": tag, "value": value}
                self._rows[point].append(stage | place | {name: float(of[run]) for name, of in figures.items()})

    @property
    def table(self) -> dict[str, list[Any]]:
        rows = [row for point in sorted(self._rows) for row in self._rows[point]]
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: [row.get(name, np.nan) for row in rows] for name in names}


def _groups(examples: Examples) -> Iterator[tuple[str | None, str | None, Flags]]:
    yield None, None, np.ones(len(examples), dtype=bool)
    for tag, column in examples.tags.items():
        if len(values := [value for value in dict.fromkeys(column) if value is not None]) <= MOST_TAG_VALUES:
            yield from ((tag, value, np.array(column, dtype=object) == value) for value in values)


def _means(examples: Examples, readings: Floats, loss: str) -> dict[str, Floats]:
    """Over the examples with a target, as a sweep's columns of these names have them for each."""
    targets, starts = examples.label_targets, examples.reading_offsets[:-1]
    if not (count := np.logical_or.reduceat(~np.isnan(targets).all(axis=-1), starts).sum()):
        return {}
    errors = np.maximum.reduceat(scores.worst_errors(readings, targets), starts, axis=-1)
    return {"error": errors.sum(axis=-1) / count, "loss": scores.losses(readings, targets, loss).sum(axis=-1) / count}
