"""Making the messages of any example again from a log's nearest checkpoint, and checking them against the log."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from flavornet import limits
from flavornet.dribble.reading import Found, Reader
from flavornet.dribble.records import Array, Checkpoint, Moment, PassEnd, Record
from flavornet.engines.driving import Machinery, Trainer
from flavornet.network import stages
from flavornet.network.arrays import Floats
from flavornet.network.examples import Examples
from flavornet.network.setup import Setup
from flavornet.network.state import CHECK, COUNTERS, LOSS, PASSES, PHASES, POSITION, TRAIN, TrainingState
from flavornet.training import checkpoints, restoring
from flavornet.training.checkpoints import Progress, progress
from flavornet.training.estimate import Workload, examples_of
from flavornet.training.restoring import RestoreError, differs
from flavornet.training.shadow import Shadow, scorer_of
from flavornet.training.trainers import trainer

RELATIVE, ABSOLUTE = 1e-8, 1e-12  # another machine or version may round differently


class Remaker:
    """A position counts the examples that a phase of a pass has presented. Raises RestoreError."""

    def __init__(self, log: Reader) -> None:
        self.log, start = log, log.start
        restoring.check_files(log)
        model = None if start.inherited else restoring.model_of(log)
        fitted = start.inherited.fitted if start.inherited else dict(model.fitted) if model else None
        self.scenario, setup = restoring.setup_of(log, fitted)
        self.setup = setup
        self._start = TrainingState.start(setup.network, [start.seed], setup.settings.max_passes)
        if start.inherited:
            self._start = self._unpacked(start.inherited.state)
        elif model:
            self._start = model.state_for(setup)
        self.work = Workload(setup, self._start)
        self.numbering = start.numbering or self.work.numbering
        if self.numbering.examples != self.work.examples:
            raise differs(self.log, "the number of its examples")
        self._quiet = Machinery(start.engine)
        self._stops = [found for found in log.checkpoints if found.record.phase == PHASES[TRAIN]]
        self._reached = [self._progress(found.record) for found in self._stops]
        self._marks = {(f.record.phase, f.record.pass_): f for f in log.checkpoints if f.record.answers is not None}
        self._run: Trainer | None = None
        self._stage_setups: dict[int, Setup] = {}
        self._confirmed: tuple[Progress, Progress] = (0, 0), (0, 0)
        self._confirmed_answers: set[tuple[str, int, int]] = set()

    def setup_of(self, phase: str, pass_: int) -> Setup:
        """A stage may end when it has converged, so only the run itself can say which a pass belongs to."""
        if not self.setup.stages or phase == "test":
            return self.setup
        if pass_ not in self._stage_setups:
            state = self._start
            if pass_ > self.work.start[0]:
                checkpoints.settle(run := self._at(max((pass_ - 1, 0), self.work.start)))
                state = run.state
            self._stage_setups[pass_] = stages.current(self.setup, state, pass_)
        return self._stage_setups[pass_]

    def whole_passes(self, pass_: int) -> bool:
        """Whether the rule takes that pass as one step."""
        return self.setup_of("train", pass_).settings.rule == "levenberg-marquardt"

    def examples(self, phase: str, pass_: int) -> Examples:
        examples = examples_of(self.setup_of(phase, pass_), phase)
        assert examples is not None
        return examples

    def example_sets(self, phase: str, passes: Sequence[int] | None) -> list[Examples]:
        """Those that a phase has in some passes, or in any."""
        every = [self.setup] if phase == "test" else self.setup.parts
        setups = every if passes is None else [self.setup_of(phase, pass_) for pass_ in passes]
        return [examples for setup in setups if (examples := examples_of(setup, phase))]

    def presented(self, phase: str, pass_: int) -> range:
        """The positions that the run got through, as far as the log can confirm."""
        count, end = len(self.examples(phase, pass_)), self.log.pass_end(phase, pass_)
        if phase != PHASES[TRAIN]:
            diverged = end and math.isnan(end.loss)
            return range(_steps_to_end(self._scorer(phase, pass_)) if diverged else count)
        begun = self.work.start
        first = 0 if pass_ > begun[0] + 1 else begun[1] if pass_ > begun[0] else count
        if end is None and pass_ >= self.log.last_pass:
            return range(first, max((f.record.presented for f in self._stops if f.record.pass_ == pass_), default=0))
        if end and math.isnan(end.loss) and not self.whole_passes(pass_):
            nearest = max(point for point in (begun, (pass_ - 1, 0), *self._reached) if point < (pass_, 0))
            run = trainer(self.setup, self._about_to_present(nearest).state.copy(), self._quiet)
            return range(first, nearest[1] + _steps_to_end(run))
        return range(first, count)

    def order(self, phase: str, pass_: int) -> Sequence[int]:
        """The example at each position."""
        setup = self.setup_of(phase, pass_)
        if phase != PHASES[TRAIN] or not setup.settings.shuffle or self.whole_passes(pass_):
            return range(len(self.examples(phase, pass_)))
        state = self._start.scoring(TRAIN)
        state.rows[0, PASSES] = pass_ - 1
        run = scorer_of(setup, phase)(state, self._quiet)
        run.step(1)  # the order goes by the seed and the pass alone, and is drawn as a pass begins
        order: list[int] = run.engine.job.order.tolist()
        return order

    def batches(self, pass_: int, positions: Sequence[int]) -> list[int]:
        """With the rest of each batch that ends at one of these, on whose errors its updates rest."""
        setup, presented = self.setup_of("train", pass_), self.presented("train", pass_)
        count = len(setup.examples)
        size = count if self.whole_passes(pass_) else min(setup.settings.batch, count)
        ends = (position for position in positions if (position + 1) % size == 0 or position + 1 == count)
        leading = (range(max(end - end % size, presented.start), end) for end in ends)
        return sorted(set(positions).union(*leading))

    def records(self, phase: str, pass_: int, positions: Sequence[int]) -> Iterator[Record]:
        """Of the examples at some rising positions, and then the end of the pass where that is known."""
        if positions and (count := self.work.of_example(phase)) > limits.REMADE_RECORDS:
            raise _too_long(count)
        if phase != PHASES[TRAIN]:
            return self._scored(phase, pass_, positions)
        return self._whole_pass(pass_, positions) if self.whole_passes(pass_) else self._trained(pass_, positions)

    def _trained(self, pass_: int, positions: Sequence[int]) -> Iterator[Record]:
        made, end = _Made(), self.log.pass_end(PHASES[TRAIN], pass_)
        count = len(self.examples("train", pass_))
        shadow = Shadow(partial(trainer, self.setup), self.numbering, made.take)
        for position in positions:
            run = self._about_to_present((pass_ - 1, position))
            self._confirm(run.state)
            shadow.trace(run.state)
            if not end and position + 1 == count:
                end = _pass_end(run.step(1))
            yield from made
            made.clear()
        yield from [end] if end else []

    def _whole_pass(self, pass_: int, positions: Sequence[int]) -> Iterator[Record]:
        """The trial step that a pass leads to is made as the next begins, and is logged with this one."""
        wanted, made, count = set(positions), _Made(), len(self.examples("train", pass_))

        def keep(batch: Sequence[Record]) -> None:
            made.take([r for r in batch if isinstance(r, Moment) and r.pass_ == pass_ and r.example in wanted])

        shadow = Shadow(partial(trainer, self.setup), self.numbering, keep)
        run = self._about_to_present((pass_ - 1, 0))
        self._confirm(run.state)
        shadow.trace(run.state)
        own_end = _pass_end(run.step(1))
        made.append(self.log.pass_end(PHASES[TRAIN], pass_) or own_end)
        if pass_ < self.log.last_pass and count - 1 in wanted:
            shadow.trace(self._about_to_present((pass_, 0)).state)
        yield from made

    def _scored(self, phase: str, pass_: int, positions: Sequence[int]) -> Iterator[Record]:
        made, state, end = _Made(), self.state_before(phase, pass_, 0), self.log.pass_end(phase, pass_)
        shadow = Shadow(scorer_of(self.setup_of(phase, pass_), phase), self.numbering, made.take)
        if end is None:
            end = _pass_end(self._scorer(phase, pass_).finish())
        for position in positions:
            self._confirm_answers(phase, pass_, position)
            state.rows[0, POSITION] = position
            shadow.trace(state)
            yield from made
            made.clear()
        yield end

    def state_before(self, phase: str, pass_: int, position: int) -> TrainingState:
        """A copy of the state from which an example was presented. It is not yet checked against the log."""
        if phase == PHASES[TRAIN]:
            return self._about_to_present((pass_ - 1, 0 if self.whole_passes(pass_) else position)).state.copy()
        if phase != "validation" and (final := self._marks.get((PHASES[CHECK], pass_))):
            state = self._state_in(final)
        else:
            state = self._at((pass_, 0)).state.copy()
            if phase != "validation" and self.setup.validation:
                trainer(self.setup, state, self._quiet).step(0)  # which may return to the best pass
        state = state.scoring(PHASES.index(phase))
        state.rows[0, POSITION] = position
        if phase == "test" and self.setup.test:
            self.setup.conditions.impose(self.setup.network, state, self.setup.test)
        return state

    def final_parameters(self) -> Floats:
        """As the log last gives them."""
        last = self.log.last_pass
        if self.log.pass_end(PHASES[CHECK], last):
            self._confirm_answers(PHASES[CHECK], last, 0)
            state = self.state_before(PHASES[CHECK], last, 0)
        else:
            state = self._at(max([self.work.start, *self._reached])).state
        parameters: Floats = state.parameters[0]
        return parameters

    def _scorer(self, phase: str, pass_: int, position: int = 0) -> Trainer:
        return scorer_of(self.setup_of(phase, pass_), phase)(self.state_before(phase, pass_, position), self._quiet)

    def _at(self, goal: Progress) -> Trainer:
        """The run at some point: from the nearest checkpoint, or from where it already is."""
        nearest = bisect_right(self._reached, goal)
        begin = self._reached[nearest - 1] if nearest else self.work.start
        if self._run is None or not begin <= progress(self._run.state) <= goal:
            state = self._state_in(self._stops[nearest - 1]) if nearest else self._start.copy()
            self._run = trainer(self.setup, state, self._quiet)
        checkpoints.take_to(self._run, goal)
        if progress(self._run.state) != goal:
            raise differs(self.log, f"the end of the run, after pass {self._run.passes:,},")
        return self._run

    def _about_to_present(self, goal: Progress) -> Trainer:
        checkpoints.settle(run := self._at(goal))
        if not run.running:
            raise differs(self.log, f"the end of the run, after pass {run.passes:,},")
        return run

    def _confirm(self, state: TrainingState) -> None:
        """Take a copy of the run on to the next thing that the log recorded, and compare the two."""
        now = progress(state)
        if self._confirmed[0] <= now < self._confirmed[1]:
            return
        later, end = bisect_right(self._reached, now), self.log.next_pass_end(PHASES[TRAIN], now[0] + 1)
        goals = [*self._reached[later : later + 1], *([(end.pass_, 0)] if end else [])]
        if not goals:
            raise RestoreError("it ends before anything that could confirm them")
        scout, goal = trainer(self.setup, state.copy(), self._quiet), min(goals)
        loss = checkpoints.take_to(scout, goal)
        if end and goal == (end.pass_, 0) and not (scout.passes == end.pass_ and close(loss, end.loss)):
            raise differs(self.log, f"the loss of pass {end.pass_:,}, {loss:.9g} and not {end.loss:.9g},")
        if goal in self._reached[later : later + 1]:
            logged = self._state_in(self._stops[later]).rows[0]
            parameters = slice(COUNTERS, COUNTERS + state.size)
            same_loss = not goal[1] or close(scout.row[LOSS], logged[LOSS])
            if not (same_loss and close(scout.row[parameters], logged[parameters])):
                raise differs(self.log, f"the state in pass {self._stops[later].record.pass_:,}")
        self._confirmed = now, goal

    def _confirm_answers(self, phase: str, pass_: int, position: int) -> None:
        """Those of the block that holds a position, or else the loss of the whole phase."""
        examples, mark = self.examples(phase, pass_), self._marks.get((phase, pass_))
        sums = mark.record.answers if mark else None
        blocks = checkpoints.blocks(len(examples), len(sums) if sums else 1)
        number = next(k for k, block in enumerate(blocks) if position in block)
        if (phase, pass_, number) in self._confirmed_answers:
            return
        if sums:
            run, block = self._scorer(phase, pass_, blocks[number].start), blocks[number]
            run.step(len(block))
            same = close(checkpoints.squares(run, examples, [block])[0], sums[number])
        elif end := self.log.pass_end(phase, pass_):
            same = close(self._scorer(phase, pass_).finish()[0, 2], end.loss)
        else:  # the ends of passes were thinned, so the parameters are confirmed by what they led to
            self._confirm(self._at((pass_, 0)).state)
            same = True
        if not same:
            raise differs(self.log, f"the {phase} after pass {pass_:,}")
        self._confirmed_answers.add((phase, pass_, number))

    def _progress(self, checkpoint: Checkpoint) -> Progress:
        whole = checkpoint.presented == self.work.examples["train"]
        return (checkpoint.pass_, 0) if whole else (checkpoint.pass_ - 1, checkpoint.presented)

    def _state_in(self, found: Found) -> TrainingState:
        (checkpoint,) = self.log.decode(self.log.read(found.start, found.stop), found.start)
        return self._unpacked(checkpoint.state)

    def _unpacked(self, arrays: dict[str, Array] | None) -> TrainingState:
        try:
            state = checkpoints.unpacked(arrays or {}, self.log.start.seed)
        except ValueError:
            raise RestoreError("one of its checkpoints is damaged") from None
        if state.rows.shape != self._start.rows.shape:
            raise differs(self.log, "the number of its parameters")
        return state


def close(made: float | Floats, logged: float | Floats) -> bool:
    return bool(np.allclose(made, logged, rtol=RELATIVE, atol=ABSOLUTE, equal_nan=True))


class _Made(list[Record]):
    """Listens to a shadow. An example is held in memory, and its count may have been only a lower bound."""

    def take(self, batch: Sequence[Record]) -> None:
        self.extend(batch)
        if len(self) > limits.REMADE_RECORDS:
            raise _too_long(len(self))


def _too_long(count: float) -> RestoreError:
    return RestoreError(
        f"an example of {count:,.0f} records or more passes the limit of {limits.REMADE_RECORDS:,}; "
        "ask about a shorter one, or store its pass with --log-passes"
    )


def _pass_end(summaries: Floats) -> PassEnd:
    phase, number, loss, worst = summaries[-1].tolist()
    return PassEnd(PHASES[int(phase)], int(number), loss, worst)


def _steps_to_end(run: Trainer) -> int:
    """How many examples are presented before the pass ends, which divergence makes it do early."""
    count = 1
    while not len(run.step(1)):
        count += 1
    return count
