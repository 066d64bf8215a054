"""Runs that each have a split of their own, side by side on the compiled engine.

Their examples are stacked. All take one pass in a round, and between rounds all are validated.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from flavornet.engines.driving import Machinery, Trainer, budgets, scorer
from flavornet.network.arrays import Flags
from flavornet.network.cohorts import divide
from flavornet.network.examples import Examples
from flavornet.network.job import NEXT_RUN
from flavornet.network.setup import Setup
from flavornet.network.state import (
    CHECK,
    CLEAN,
    DONE,
    FAULT,
    LOSS,
    PASSES,
    PHASE,
    RUNNING,
    STATUS,
    TRAIN,
    VALIDATION,
    TrainingState,
)
from flavornet.training.answers import Answers
from flavornet.training.curves import has_curves
from flavornet.training.trainers import BEST, VALIDATED, note_losses, out_of_patience

Pause = Callable[[], None]
Trained = tuple[TrainingState, Answers]  # with the answers of its last check

FEWEST = 8  # runs, to repay the compiling of their kernels
COMPILED = Machinery("compiled")


def _likeness(setup: Setup) -> Hashable:
    """Equal for setups that can be stacked with no change in any bit; None for one that must go alone."""
    settings, network = setup.settings, setup.network
    if setup.stages or setup.folds or has_curves(setup) or network.wired_at_random:
        return None
    if settings.window or settings.respond or settings.rule == "levenberg-marquardt":
        return None
    sets = [examples for examples in (setup.examples, setup.validation) if examples]
    cohorts = ((each.weights is None, bytes(divide(network, each)[0].first)) for each in sets)
    return network.fingerprint, bytes(network.outputs), settings, setup.patience, *cohorts


def train(setups: Sequence[Setup], pause: Pause) -> list[Trained | None]:
    """Each from its own seed. None for those that are like too few others."""
    alike, trained = defaultdict(list), dict[int, Trained]()
    for number, setup in enumerate(setups):
        alike[_likeness(setup)].append(number)
    for likeness, numbers in alike.items():
        if likeness is not None and len(numbers) >= FEWEST:
            trained.update(zip(numbers, _in_rounds([setups[number] for number in numbers], pause), strict=True))
    return [trained.get(number) for number in range(len(setups))]


def _in_rounds(setups: Sequence[Setup], pause: Pause) -> list[Trained]:
    first, seeds = setups[0], [setup.seed for setup in setups]
    starts = np.concatenate([setup.network.initial([setup.seed]) for setup in setups])
    state = TrainingState.holding(starts, seeds, TRAIN if first.settings.max_passes else CHECK)
    examples, rows = Examples.stacked([setup.examples for setup in setups]), state.rows
    run = Trainer(COMPILED.engine(first.network, examples, first.settings, state), state)
    stopping = _EarlyStopping(setups, state, pause) if first.validation else None
    job, steps = run.engine.job, budgets()
    while run.running:
        checking, job.cursor[NEXT_RUN] = rows[:, PHASE] == CHECK, 0
        while job.cursor[NEXT_RUN] < len(rows) or job.seats.max() >= 0:
            run.step(next(steps))
            pause()
        if stopping:
            stopping.after_round(checking)
    ends = np.cumsum([len(setup.examples.named) for setup in setups])
    answers = np.split(job.answers.reshape(1, -1, job.outputs), ends[:-1], axis=1)
    parts = (state.part(slice(k, k + 1)) for k in range(len(setups)))
    return [
        (part, Answers(own, None).without(part.rows[:, FAULT] >= 0)) for part, own in zip(parts, answers, strict=True)
    ]


class _EarlyStopping:
    """As `trainers.EarlyStopping` does for one run."""

    def __init__(self, setups: Sequence[Setup], state: TrainingState, pause: Pause) -> None:
        self.setup, self.state, self.pause = setups[0], state, pause
        examples = Examples.stacked([setup.validation for setup in setups if setup.validation])
        self.scorer = scorer(COMPILED, self.setup.network, examples, self.setup.settings, state.scoring(VALIDATION))
        self.standing = np.tile([0.0, 0.0, np.inf], (len(setups), 1))
        self.best = state.parameters.copy()

    def after_round(self, checking: Flags) -> None:
        rows, setup, standing = self.state.rows, self.setup, self.standing
        passes, running = rows[:, PASSES], rows[:, STATUS] == RUNNING
        failed_last_check = running & checking & out_of_patience(standing, passes, setup)
        rows[failed_last_check, STATUS], rows[failed_last_check, PHASE] = DONE, CHECK
        due = running & (standing[:, VALIDATED] < passes)
        scoring = self.state.scoring(VALIDATION)
        scoring.rows[~due, STATUS] = DONE
        self.scorer.restart(scoring)
        self.scorer.finish(self.pause)
        improved, over = note_losses(standing, passes, np.where(due, self.scorer.state.rows[:, LOSS], np.nan), setup)
        self.best[improved] = self.state.parameters[improved]
        over &= due & (standing[:, BEST] > 0)
        self.state.parameters[over], rows[over, PHASE], rows[over, CLEAN] = self.best[over], CHECK, 0
