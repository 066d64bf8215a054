"""A run's state as a log keeps it, and how often it is kept."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from flavornet import interrupts
from flavornet.dribble.records import Array
from flavornet.engines.driving import Trainer, budgets
from flavornet.network import scores
from flavornet.network.examples import Examples
from flavornet.network.state import PASSES, PHASE, POSITION, TRAIN, TrainingState
from flavornet.training.estimate import Workload

ROWS = "rows"  # beside the names in a state's `extra`
GAP = {"simpy": 40_000, "compiled": 40_000_000}  # records that each engine gets through in a fraction of a second
FEWEST, MOST = 4, 2000  # checkpoints that a run may have
BLOCKS = 200

Progress = tuple[int, int]  # training passes made, and examples presented in the next


def packed(state: TrainingState) -> dict[str, Array]:
    import zstandard

    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    arrays = {ROWS: state.rows, **dict(sorted(state.extra.items()))}
    return {name: Array(list(array.shape), compress(array.astype("<f8").tobytes())) for name, array in arrays.items()}


def unpacked(arrays: Mapping[str, Array], seed: int) -> TrainingState:
    """Raises ValueError if they are damaged."""
    import zstandard

    try:
        extra = {
            name: np.frombuffer(zstandard.decompress(array.data), "<f8").astype(np.float64).reshape(array.shape)
            for name, array in arrays.items()
        }
        return TrainingState(np.array([seed], dtype=np.uint64), extra.pop(ROWS), extra)
    except (zstandard.ZstdError, KeyError) as error:
        raise ValueError from error


def progress(state: TrainingState) -> Progress:
    row = state.rows[0]
    return int(row[PASSES]), int(row[POSITION]) if row[PHASE] == TRAIN else 0


def examples_before(run: Trainer, goal: Progress) -> int:
    """A budget with which a step ends at that point at the latest."""
    passes, position = progress(run.state)
    return (goal[0] - passes) * run.engine.job.examples + goal[1] - position


def take_to(run: Trainer, goal: Progress) -> float:
    """Gives the loss of the last pass that ended on the way."""
    steps, loss = budgets(), math.nan
    while run.running and progress(run.state) < goal:
        with interrupts.held():
            summaries = run.step(min(next(steps), examples_before(run, goal)))
        loss = summaries[-1, 2] if len(summaries) else loss
    return loss


def settle(run: Trainer) -> None:
    """Make any validation and check that are due before the next training example."""
    run.step(0)
    while run.running and run.row[PHASE] != TRAIN:
        run.step(run.examples_until(run.passes + 1))


def blocks(examples: int, count: int) -> list[range]:
    return [range(*ends) for ends in pairwise(examples * k // count for k in range(count + 1))]


def squares(run: Trainer, examples: Examples, blocks: list[range]) -> list[float]:
    """One number that stands for the answers to each block of examples."""
    if run.condensed:
        return [float(run.condensed.squares[block.start : block.stop].sum()) for block in blocks]
    readings, starts = run.readings, examples.reading_offsets
    return [scores.squares(readings[starts[block.start] : starts[block.stop]]) for block in blocks]


class Schedule:
    """Checkpoints are a fraction of a second apart while they fit in their room, and further in a longer run.

    Most runs stop long before `max_passes`, so the gaps grow with the work done so far.
    """

    def __init__(self, work: Workload, engine: str, state: TrainingState, room: int) -> None:
        self._examples = work.examples["train"]
        self._fewest = min(len(part.examples) for part in work.setup.parts)
        self._total = work.passes * self._examples
        self._least = max(GAP[engine] * self._examples / (work.of_passes(1, scored=False) if work.passes else 1), 1)
        # Parameters and the rule's memories do not compress, and base 64 adds a third.
        size = 200 + 11 * (state.size + 2 * int(np.count_nonzero(work.setup.network.learned)))
        self._count = min(max(room // size, FEWEST), MOST) / 2
        self._growth = math.log(self._total / self._least + math.e) / self._count
        self._done = 0
        self.bytes = int(size * min(self._total / self._least + 1, 2 * self._count))  # at most

    def after(self, now: Progress) -> Progress:
        gap = int(max(self._least, min(self._total / self._count, self._done * self._growth)))
        self._done += gap
        passes, position = divmod(now[1] + gap, self._examples)
        # It is not known which stage that pass will belong to.
        return (now[0] + passes, position) if position < self._fewest else (now[0] + passes + 1, 0)
