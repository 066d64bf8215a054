"""The trainer that a setup calls for, and early stopping and stages around it."""

from typing import Any

import numpy as np

from flavornet.engines.driving import Machinery, Trainer, scorer
from flavornet.network import stages
from flavornet.network.arrays import Floats
from flavornet.network.setup import Setup
from flavornet.network.state import (
    CHECK,
    CLEAN,
    DIVERGED,
    DONE,
    PHASE,
    POSITION,
    STATUS,
    TRAIN,
    VALIDATION,
    TrainingState,
)
from flavornet.training.marquardt import Marquardt

# A run's standing: the pass last validated, the best pass, and its loss.
VALIDATED, BEST, LEAST_LOSS = range(3)


def out_of_patience(standing: Floats, passes: Any, setup: Setup) -> Any:
    """This and the next take one run's standing, or a row for each of many."""
    return passes - standing[..., BEST] >= setup.patience


def note_losses(standing: Floats, passes: Any, losses: Any, setup: Setup) -> tuple[Any, Any]:
    """Gives whether the run has improved, and whether its training is over."""
    improved, standing[..., VALIDATED] = losses < standing[..., LEAST_LOSS], passes
    standing[..., BEST] = np.where(improved, passes, standing[..., BEST])
    standing[..., LEAST_LOSS] = np.where(improved, losses, standing[..., LEAST_LOSS])
    return improved, out_of_patience(standing, passes, setup) | (passes >= setup.settings.max_passes)


class EarlyStopping(Trainer):
    """Scores the validation examples after each pass, and ends with the parameters that did best on them."""

    def __init__(self, inner: Trainer, setup: Setup, machinery: Machinery) -> None:
        super().__init__(inner.engine, inner.state)
        self.inner, self.setup, self.machinery = inner, setup, machinery
        self.learned = np.flatnonzero(setup.network.learned)
        self._scorer: Trainer | None = None
        begun = float(stages.passes_before(self.state, len(stages.endings(self.state))))
        self.standing = self.state.extra.setdefault("standing", np.array([begun, begun, np.inf]))
        if self.standing[VALIDATED] == self.passes and self._out_of_patience and not self.row[POSITION]:
            self.row[PHASE] = CHECK  # a run that had stopped early does not go on when it is resumed

    def step(self, budget: int) -> Floats:
        if self.standing[VALIDATED] < self.passes:
            return self._validate()
        checking = self.row[PHASE] == CHECK
        summaries = self.inner.step(min(budget, self.examples_until(self.passes + 1)))
        if checking and self.row[PHASE] == TRAIN and self._out_of_patience:
            self.row[STATUS], self.row[PHASE] = DONE, CHECK
        return summaries

    @property
    def _out_of_patience(self) -> bool:
        return bool(out_of_patience(self.standing, self.passes, self.setup))

    def _validate(self) -> Floats:
        setup, extra = self.setup, self.state.extra
        assert setup.validation is not None
        scoring = self.state.scoring(VALIDATION)
        if self._scorer and self.machinery.name == "compiled":  # making one takes longer than a small pass
            self._scorer.restart(scoring)
        else:
            self._scorer = scorer(self.machinery, setup.network, setup.validation, setup.settings, scoring)
        summary = self._scorer.finish()
        improved, over = note_losses(self.standing, self.passes, summary[0, 2], setup)
        if improved:
            extra["best"] = self.state.parameters[0, self.learned]
        if over and "best" in extra:
            self.engine.assign(self.learned, extra["best"], np.zeros(len(self.learned)))
            self.row[PHASE], self.row[CLEAN] = CHECK, 0
        return summary


class Staged(Trainer):
    """Begins the next stage in the step that ends one, so that a run is only ever over after its last."""

    def __init__(self, setup: Setup, state: TrainingState, machinery: Machinery) -> None:
        self.setup, self.machinery = setup, machinery
        self.inner = trainer(stages.current(setup, state), state, machinery)
        super().__init__(self.inner.engine, state)

    def step(self, budget: int) -> Floats:
        summaries = self.inner.step(budget)
        if not self.running and self.row[STATUS] != DIVERGED and stages.has_next(self.setup, self.state):
            stages.begin_next(self.state)
            self.inner = trainer(stages.current(self.setup, self.state), self.state, self.machinery)
            self.engine = self.inner.engine
        return summaries


def engine_trains_alone(setup: Setup) -> bool:
    """Whether the engine's own pass loop is all of training, so that many runs can go side by side."""
    return setup.settings.rule != "levenberg-marquardt" and setup.validation is None and not setup.stages


def trainer(setup: Setup, state: TrainingState, machinery: Machinery) -> Trainer:
    if setup.stages:
        return Staged(setup, state, machinery)
    engine = machinery.engine(setup.network, setup.examples, setup.settings, state)
    if setup.settings.rule == "levenberg-marquardt":
        plain: Trainer = Marquardt(engine, state, setup.network, setup.settings)
    else:
        plain = Trainer(engine, state)
    return plain if setup.validation is None else EarlyStopping(plain, setup, machinery)
