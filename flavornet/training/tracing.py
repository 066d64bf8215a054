"""What a run's log gets besides an engine's own messages: ends of passes, checkpoints, and messages made on SimPy."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from flavornet import interrupts, limits
from flavornet.dribble.records import Checkpoint, PassEnd, Record
from flavornet.dribble.writing import BATCH, Bound, Dribble
from flavornet.engines.driving import Machinery, Trainer
from flavornet.network import stages
from flavornet.network.arrays import Floats
from flavornet.network.job import SUMMARY
from flavornet.network.setup import Setup
from flavornet.network.state import CHECK, FAULT, PASSES, PHASE, PHASES, POSITION, RUNNING, STATUS, TRAIN, TrainingState
from flavornet.training import checkpoints
from flavornet.training.allotting import allot
from flavornet.training.estimate import RECORD_BYTES, Workload, examples_of
from flavornet.training.shadow import Shadow, scorer_of
from flavornet.training.trainers import trainer

Passes = Sequence[int | str]
THINNED = 9  # once the ends of passes are thinned, 2⁹ are kept for each doubling of the run's length
COPIED_VALUES = 2e9  # the shadow copies the whole state for each example, which a huge network cannot afford for long


class _Full(Exception):
    pass


class Recorder:
    """Takes a run's steps for it. This one logs the ends of passes, and leaves messages to the engine."""

    def __init__(self, dribble: Dribble, work: Workload, engine: str, state: TrainingState) -> None:
        self.dribble, self.work, self.setup, self.engine, self.state = dribble, work, work.setup, engine, state

    def step(self, run: Trainer, budget: int) -> Floats:
        summaries = run.step(budget)
        self._log(_ends(summaries))
        return summaries

    def end_training(self, run: Trainer) -> None:
        pass

    def end_test(self, run: Trainer) -> None:
        pass

    def end(self) -> None:
        """The run is over, or was stopped."""

    def _setup_of(self, phase: str) -> Setup:
        return self.setup if phase == "test" else stages.current(self.setup, self.state)

    def _log(self, records: Sequence[PassEnd | Checkpoint]) -> None:
        for record in records:
            if isinstance(record, Checkpoint):
                self.dribble.store(record)
            else:
                self.dribble.records.append(record)
                if len(self.dribble.records) >= BATCH:
                    self.dribble.flush()
        self.dribble.flush()

    def _take(self, batch: Sequence[Record]) -> None:
        """Listens to a shadow."""
        self.dribble.records += batch
        self.dribble.flush()
        if self.dribble.full:
            raise _Full


def _ends(summaries: Floats) -> list[PassEnd]:
    return [PassEnd(PHASES[int(phase)], int(number), loss, worst) for phase, number, loss, worst in summaries.tolist()]


class _Checkpointing(Recorder):
    """Adds what is needed to make messages again, wherever they are left out."""

    def __init__(self, dribble: Dribble, work: Workload, engine: str, state: TrainingState) -> None:
        super().__init__(dribble, work, engine, state)
        self.allotment = allot(work, engine, state)
        self._due = self.allotment.schedule.after(checkpoints.progress(state))

    @property
    def _leaves_out(self) -> bool:
        return True

    def _limited(self, run: Trainer, budget: int) -> int:
        """Checkpoints fall where the counts put them, and not where a step happens to end."""
        return min(budget, checkpoints.examples_before(run, self._due)) if run.state is self.state else budget

    def _checkpoints(self, run: Trainer) -> list[Checkpoint]:
        if run.state is not self.state or (now := checkpoints.progress(self.state)) < self._due:
            return []
        self._due = self.allotment.schedule.after(now)
        return [self._checkpoint()] if run.running and self._leaves_out else []

    def _checkpoint(self) -> Checkpoint:
        passes, position = checkpoints.progress(self.state)
        presented = position or self.work.examples["train"]
        return Checkpoint(PHASES[TRAIN], passes + bool(position), presented, checkpoints.packed(self.state))

    def _log_answers(self, run: Trainer, with_state: bool) -> None:
        phase = PHASES[int(run.row[PHASE])]
        if self._leaves_out and run.row[FAULT] < 0 and (examples := examples_of(self._setup_of(phase), phase)):
            records = self.work.of_phases(phase)
            count = min(int(records / checkpoints.GAP[self.engine]) + 1, len(examples), checkpoints.BLOCKS)
            sums = checkpoints.squares(run, examples, checkpoints.blocks(len(examples), count))
            state = checkpoints.packed(self.state.scoring(CHECK)) if with_state else None
            self._log([Checkpoint(phase, run.passes, len(examples), state, sums)])

    def end_training(self, run: Trainer) -> None:
        self._log_answers(run, with_state=True)

    def end_test(self, run: Trainer) -> None:
        self._log_answers(run, with_state=False)

    def _log_stop(self) -> None:
        """Where training was stopped, a last checkpoint keeps all of it within reach."""
        training = self.state.rows[0, STATUS] == RUNNING and self.state.rows[0, PHASE] == TRAIN
        if self._leaves_out and training and checkpoints.progress(self.state) > self.work.start:
            self._log([self._checkpoint()])


class AllPasses(_Checkpointing):
    """Logs every message, or if it is `bounded` as many as fit. Those of a compiled run come from a shadow."""

    def __init__(self, dribble: Dribble, work: Workload, engine: str, state: TrainingState, bounded: bool) -> None:
        super().__init__(dribble, work, engine, state)
        self._shadows: dict[bool, Shadow] = {}
        self._skipped = np.empty((0, SUMMARY))  # the latest pass's ends, in case it is the last
        if bounded:
            room = self.allotment.messages
            if engine != "simpy":
                affordable = COPIED_VALUES / state.rows.size * work.of_example("train") * RECORD_BYTES
                room = min(room, max(int(affordable), limits.LOG_BYTES // 100))
            dribble.bound = Bound(room)

    @property
    def _leaves_out(self) -> bool:
        return self.dribble.full

    def step(self, run: Trainer, budget: int) -> Floats:
        if self.engine == "simpy" or self.dribble.full:
            summaries = run.step(self._limited(run, budget))
        else:
            summaries = self._shadowed_step(run)
        self.dribble.flush()
        self._log(_ends(self._thinned(summaries)))
        self._log(self._checkpoints(run))
        return summaries

    def _shadowed_step(self, run: Trainer) -> Floats:
        training = run.state is self.state
        if training not in self._shadows:
            make = partial(trainer, self.setup) if training else scorer_of(self.setup, "test")
            self._shadows[training] = Shadow(make, self.work.numbering, self._take)
        for budget in (
            (0, 1) if training and self._setup_of("validation").validation and not run.row[POSITION] else (1,)
        ):
            with suppress(_Full):
                self._shadows[training].trace(run.state, budget)
            if len(summaries := run.step(budget)):
                break
        return summaries

    def _thinned(self, summaries: Floats) -> Floats:
        """Ends of passes that would not fit are left out, more of them as the run goes on."""
        if not (self.dribble.full and len(summaries)):
            return summaries
        rows = np.concatenate((self._skipped, summaries))
        passes = rows[:, 1].astype(np.int64)
        made = passes - self.work.start[0]
        stride = 1 << np.maximum(np.frexp(made)[1].astype(np.int64) - 1 - THINNED, 0)
        noted = (rows[:, 0] == CHECK) | np.isnan(rows[:, 2]) | (rows[:, 0] == PHASES.index("test"))
        kept = (made <= self.allotment.passes) | (made % stride == 0) | np.isin(passes, passes[noted])
        self._skipped = rows[~kept & (passes == passes[-1])]
        thinned: Floats = rows[kept]
        return thinned

    def end(self) -> None:
        self._log_stop()
        if self.state.rows[0, PHASE] != TRAIN:
            self._log(_ends(self._skipped))


class ChosenPasses(_Checkpointing):
    """Keeps copies of the state, so that a pass can be traced once it is known to be wanted.

    The newest records are held back, since a pass's messages come before them.
    """

    def __init__(self, dribble: Dribble, work: Workload, engine: str, state: TrainingState, chosen: Passes) -> None:
        super().__init__(dribble, work, engine, state)
        self._last = "last" in chosen
        self._scored = self._last or not self.setup.settings.max_passes  # the final check and test go with the last
        self._earliest = _first_whole_pass(state)
        numbers = {self._earliest if choice == "first" else choice for choice in chosen}
        self._wanted = sorted(n for n in numbers if isinstance(n, int) and n >= self._earliest)
        self._traced = 0
        self._copies = [state.copy()]
        self._held: list[PassEnd | Checkpoint] = []
        self._testing = False

    def step(self, run: Trainer, budget: int) -> Floats:
        if run.state is not self.state:
            if not self._testing:
                self._testing = True
                self._trace_scoring("test", run.state.copy())
            return super().step(run, budget)
        summaries = run.step(self._limited(run, budget))
        self._held += [*_ends(summaries), *self._checkpoints(run)]
        while self._wanted and self._wanted[0] <= run.passes:
            self._trace(self._wanted.pop(0))
        if not (self._scored or self._wanted):
            self._release(run.passes + 2)
        elif len(summaries):
            self._release(run.passes)
            usable = [copy for copy in self._copies if _first_whole_pass(copy) <= run.passes]
            self._copies = [*self._copies[max(len(usable) - 1, 0) :], self.state.copy()]
        return summaries

    def end_training(self, run: Trainer) -> None:
        if self._last and run.passes >= max(self._earliest, self._traced + 1):
            self._trace(run.passes)
        if run.row[PHASE] == CHECK:
            self._release_first(len(self._held) - 1)
            self._trace_scoring("check", self.state.scoring(CHECK))
        self._release_first(len(self._held))
        super().end_training(run)

    def end(self) -> None:
        self._release_first(len(self._held))
        self._log_stop()

    def _release(self, before: int) -> None:
        count = len(self._held)
        while count and self._held[count - 1].pass_ >= before:
            count -= 1
        self._release_first(count)

    def _release_first(self, count: int) -> None:
        released, self._held = self._held[:count], self._held[count:]
        self._log(released)

    def _trace(self, number: int) -> None:
        self._release(number)
        copy = [copy for copy in self._copies if _first_whole_pass(copy) <= number][-1].copy()
        run = trainer(self.setup, copy, Machinery(self.engine))
        checkpoints.take_to(run, (number - 1, 0))
        checkpoints.settle(run)
        shadow = Shadow(partial(trainer, self.setup), self.work.numbering, self._take)
        while run.running and run.passes < number:
            with interrupts.held():
                shadow.trace(run.state)
                run.step(1)
        self._traced = number

    def _trace_scoring(self, phase: str, state: TrainingState) -> None:
        if self._scored:
            self.dribble.serial = self.work.numbering.before(phase, int(state.rows[0, PASSES]), 0)
            scorer_of(self._setup_of(phase), phase)(state, Machinery("simpy", self.dribble)).finish()


def _first_whole_pass(state: TrainingState) -> int:
    passes, position = checkpoints.progress(state)
    return passes + 1 + bool(position)
