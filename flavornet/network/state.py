"""All that training changes, as one row of numbers for each run. Both engines and saved models use it."""

from collections.abc import Sequence

import numpy as np
from attrs import define, field, frozen

from flavornet.network.arrays import Floats, Integers, Words, aligned
from flavornet.network.network import Network

# A row is these counters, then four vectors: parameters, gradients, and the two that the rule remembers.
(
    STATUS,
    PHASE,
    PASSES,  # training passes made
    CLEAN,  # whether the last of them found every error below the tolerance
    POSITION,  # examples presented in this pass
    PENDING,  # examples whose gradients wait for the end of the batch
    WORST,  # this pass's largest error
    LOSS,  # the sum of this pass's losses
    FIRST_DECAY,  # Adam's 0.9^updates
    SECOND_DECAY,
    FAULT,  # the index of the first parameter, or node, that stopped being finite; −1 for none
    LEARNING,  # 1 while the run's gradients are being added, for rules that need no error to make one
) = range(12)
COUNTERS = 16  # a multiple of 8 keeps the vectors on cache lines

STATUSES = ("interrupted", "converged", "max_passes", "done", "diverged")
RUNNING, CONVERGED, MAX_PASSES, DONE, DIVERGED = range(5)
PHASES = ("train", "check", "test", "validation")
TRAIN, CHECK, TEST, VALIDATION = range(4)


@frozen(eq=False)
class Epochs:
    """The parameters within each example of a test whose lesions come and go."""

    starts: Integers  # [example, epoch], in ticks
    parameters: Floats  # [run, epoch, parameter]


@define(eq=False)
class TrainingState:
    seeds: Words
    rows: Floats
    extra: dict[str, Floats] = field(factory=dict)  # what a trainer keeps beside the engine's own
    epochs: Epochs | None = None

    @classmethod
    def holding(cls, parameters: Floats, seeds: Sequence[int] | Integers | Words, phase: int) -> "TrainingState":
        """Runs about to begin a pass with these parameters, a row each."""
        width = COUNTERS + 4 * parameters.shape[1]
        state = cls(np.array(seeds, dtype=np.uint64), aligned(len(seeds) * width).reshape(-1, width))
        state.parameters[:] = parameters
        state.rows[:, [PHASE, FIRST_DECAY, SECOND_DECAY, FAULT]] = phase, 1, 1, -1
        return state

    @classmethod
    def start(cls, network: Network, seeds: Sequence[int] | Integers, max_passes: int) -> "TrainingState":
        return cls.holding(network.initial(seeds), seeds, TRAIN if max_passes else CHECK)

    @property
    def size(self) -> int:
        """The length of the parameter vector."""
        return int(self.rows.shape[1] - COUNTERS) // 4

    @property
    def parameters(self) -> Floats:
        return self.rows[:, COUNTERS : COUNTERS + self.size]

    @property
    def passes(self) -> Integers:
        """The passes that count: the one that confirms convergence does not."""
        confirming = (self.rows[:, STATUS] == CONVERGED) & (self.rows[:, CLEAN] > 0)
        passes: Integers = self.rows[:, PASSES].astype(np.int64) - confirming
        return passes

    @property
    def statuses(self) -> list[str]:
        return [STATUSES[status] for status in self.rows[:, STATUS].astype(np.int64).tolist()]

    def may_learn(self, max_passes: int) -> bool:
        """A check that fails leads to more training."""
        phases = self.rows[:, PHASE]
        return bool((phases == TRAIN).any() or (max_passes and (phases == CHECK).any()))

    def copy(self) -> "TrainingState":
        extra = {name: array.copy() for name, array in self.extra.items()}
        return TrainingState(self.seeds, self.rows.copy(), extra, self.epochs)

    def part(self, runs: slice) -> "TrainingState":
        """Some of the runs. Training those changes these."""
        epochs = self.epochs and Epochs(self.epochs.starts, self.epochs.parameters[runs])
        return TrainingState(self.seeds[runs], self.rows[runs], epochs=epochs)

    def scoring(self, phase: int) -> "TrainingState":
        """A copy that makes one pass and learns nothing."""
        state = TrainingState.holding(self.parameters, self.seeds, phase)
        state.rows[:, PASSES] = self.rows[:, PASSES]
        return state

    def reopen(self, max_passes: int) -> None:
        """Make stopped runs go on from where they are."""
        for row in self.rows:
            row[STATUS] = RUNNING
            if row[PHASE] != TRAIN or (row[POSITION] == 0 and row[PASSES] >= max_passes):
                # A check is begun again, since the answers that it had collected are gone.
                row[POSITION] = 0
                row[PHASE] = CHECK if row[CLEAN] or row[PASSES] >= max_passes else TRAIN
