"""One run from start to end: train, check, test, log and save."""

import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import wait
from contextlib import closing, suppress
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, field, frozen
from msgspec.structs import replace
from structlog.typing import Processor

from flavornet import interrupts, limits
from flavornet.dribble.forwarding import Forwarder
from flavornet.dribble.records import Inherited, Record, RunEnd, chosen_passes
from flavornet.dribble.writing import Dribble, Listener, LogError, LogFile
from flavornet.engines.driving import STEP_SECONDS, Machinery, Trainer, budgets, scorer
from flavornet.flavors.daemons import Daemon
from flavornet.models.model import Model
from flavornet.models.opening import opening
from flavornet.network import stages
from flavornet.network.arrays import Floats
from flavornet.network.examples import Examples
from flavornet.network.scores import Pool, Scores
from flavornet.network.setup import Setup
from flavornet.network.state import (
    DIVERGED,
    FAULT,
    PHASE,
    POSITION,
    RUNNING,
    STATUS,
    TEST,
    TRAIN,
    TrainingState,
)
from flavornet.scenario import Scenario, resolve
from flavornet.threads import free_cores, stoppable_pool
from flavornet.training import checkpoints, estimate
from flavornet.training.answers import scores_of
from flavornet.training.autosave import Saver
from flavornet.training.choosing import Choice, engine_for
from flavornet.training.curves import Curves, has_curves
from flavornet.training.estimate import Workload
from flavornet.training.result import History, Interrupted, Result
from flavornet.training.tracing import AllPasses, ChosenPasses, Recorder
from flavornet.training.trainers import trainer

HUGE_LOG = 1e9

Progress = Callable[[float, int, float], None]  # passes made, passes allowed, the last one's largest error


def _listed(daemons: Daemon | Iterable[Daemon]) -> Sequence[Daemon]:
    return [daemons] if isinstance(daemons, Daemon) else list(daemons)


@frozen
class Options:
    """How a run is carried out and recorded."""

    engine: str | None = None  # the scenario's own, or else one that suits the work
    log: bool | str | os.PathLike[str] = False  # True for a new file under logs/
    log_passes: str | Iterable[int | str] | None = None  # whose messages are logged, or "all"; as many as fit if None
    save: str | os.PathLike[str] | None = None
    daemons: Sequence[Daemon] = field(default=(), converter=_listed)
    processors: Sequence[Processor] = ()  # of structlog, each called with a copy of each record
    listener: Listener | None = None  # is handed each batch of records as it is made
    witness: Listener | None = None  # is handed each batch that a log would keep
    progress: Progress | None = None
    warn: Callable[[str], None] = warnings.warn


class Run:
    def __init__(self, scenario: Scenario, setup: Setup, options: Options, resume: Model | None = None) -> None:
        self.setup, self.options, self.resume = setup, options, resume
        self.all_passes = options.log_passes in ("all", ["all"], ("all",))
        self.chosen = [] if options.log_passes is None or self.all_passes else chosen_passes(options.log_passes)
        model = Model.starting(scenario, setup, resume)
        self.state = model.state
        self.engine, self.engine_note = self._choose_engine(scenario)
        # The model keeps its engine, for its log and for a run that goes on from it.
        document = {**model.document, "engine": self.engine}
        self.model = evolve(model, scenario=scenario.replacing(engine=self.engine), document=document)
        self.history = History()
        self.dribble: Dribble | None = None
        self.recorder: Recorder | None = None
        self.watcher_error: Exception | None = None
        self.scores: Scores | None = None
        self.test: Scores | None = None
        self.curves: Curves | None = None
        self.fault: str | None = None
        self.saver = Saver(options.save, self.model, resume, options.warn) if options.save else None
        self.unsaved = False  # whether training has begun and its model is yet to be saved

    def _choose_engine(self, scenario: Scenario) -> Choice:
        options = self.options
        named = options.engine or scenario.engine
        if not named and options.daemons:
            named = "simpy"
        if not named and self.resume:
            named = self.resume.scenario.engine
        if not named and (options.listener or self.all_passes):
            named = "simpy"
        choice = engine_for(self.setup, named, self.state)
        Machinery(choice.name, None, options.daemons)  # refuses what cannot be
        return choice

    @interrupts.ending_in_order()
    def __call__(self) -> Result:
        began = time.perf_counter()
        stop: BaseException | None = None
        for notice in (*self.setup.notices, *filter(None, [self.engine_note])):
            self.options.warn(notice)
        if self.resume and self.resume.overrules(self.setup):
            self.options.warn("the scenario starts some learned parameters elsewhere; the model's own values are kept")
        try:
            try:
                self._open_log()
                self._train()
                self._save()
                self._test()
            except (KeyboardInterrupt, LogError, BrokenPipeError) as error:
                stop = error
            except Exception as error:
                if error is not self.watcher_error:
                    raise
                stop = error
            with interrupts.held():
                try:
                    self._save()
                finally:
                    result = self._result(stop is not None, time.perf_counter() - began)
                    if not isinstance(stop, LogError):
                        self._end_log(result)
        finally:
            if self.dribble:
                with suppress(LogError, BrokenPipeError):  # whatever is wrong has been raised already
                    self.dribble.close()
        if stop:
            raise Interrupted(result) if isinstance(stop, KeyboardInterrupt) else stop
        return result

    @property
    def _machinery(self) -> Machinery:
        """SimPy makes records as it goes, for as long as anyone wants them."""
        dribble, watched = self.dribble, self.options.listener or self.options.processors
        wanted = self.engine == "simpy" and not self.chosen and dribble and (watched or not dribble.full)
        return Machinery(self.engine, dribble if wanted else None, self.options.daemons, condensing=True)

    def _open_log(self) -> None:
        options, setup = self.options, self.setup
        watched = options.listener or options.processors or options.witness
        log = options.log or (options.log_passes is not None and not watched)
        if not (log or watched):
            return
        work, kept = Workload(setup, self.state), bool(log or options.witness)
        bounded = kept and options.log_passes is None
        dribble = Dribble(None, self._watcher(), options.witness)
        if self.chosen:
            recorder: Recorder = ChosenPasses(dribble, work, self.engine, self.state, self.chosen)
        elif kept or self.all_passes:
            recorder = AllPasses(dribble, work, self.engine, self.state, bounded)
        else:
            recorder = Recorder(dribble, work, self.engine, self.state)
        inherited = Inherited(checkpoints.packed(self.state), dict(setup.fitted)) if self.resume and kept else None
        numbering = work.numbering
        with interrupts.held():
            file = LogFile.asked(log, self.model.scenario.name)
            start = opening(
                self.model, self.engine, self.chosen or "all", setup.files, self.resume, log=file.path if file else None
            )
            limit = limits.LOG_BYTES if bounded else None
            self.dribble, self.recorder = dribble, recorder
            dribble.begin(file, replace(start, limit=limit, numbering=numbering, inherited=inherited))
        if file and not bounded:
            self._announce_size(work, file)

    def _watcher(self) -> Listener | None:
        """The listener and the processors. If one fails, the run stops as for Ctrl-C, and nothing is lost."""
        listeners = [self.options.listener] if self.options.listener else []
        listeners += [Forwarder(self.options.processors)] if self.options.processors else []

        def tell(batch: Sequence[Record]) -> None:
            try:
                for listener in () if self.watcher_error else listeners:
                    listener(batch)
            except Exception as error:
                self.watcher_error = error
                raise

        return tell if listeners else None

    def _announce_size(self, work: Workload, file: LogFile) -> None:
        traced = work.passes if self.all_passes else min(len(self.chosen), work.passes)
        records = work.of_passes(traced, scored=self.all_passes or "last" in self.chosen)
        compressed = file.path.suffix == ".zst"
        size = records * estimate.RECORD_BYTES + work.passes * estimate.PASS_END_BYTES
        if (size := size / estimate.COMPRESSION if compressed else size) > HUGE_LOG:
            self.options.warn(estimate.warning(size, file.free() or size, not work.may_stop_early, compressed))

    def _step(self, run: Trainer, budget: int) -> Floats:
        summaries = self.recorder.step(run, budget) if self.recorder else run.step(budget)
        if len(summaries):
            self.history.add(summaries)
        return summaries

    def _train(self) -> None:
        setup, options, row = self.setup, self.options, self.state.rows[0]
        run = trainer(setup, self.state, machinery := self._machinery)
        self.unsaved = True
        steps, worst = budgets(), np.nan
        self.curves = Curves(setup, Machinery(self.engine), self.state) if has_curves(setup) else None
        snapshots = self.curves.snapshots if self.curves else None
        while run.running:
            if machinery.dribble and row[PHASE] == TRAIN and not self._machinery.dribble:
                run = trainer(setup, self.state, machinery := self._machinery)  # the log is full
            with interrupts.held():
                summaries = self._step(run, snapshots.limited(run, next(steps)) if snapshots else next(steps))
                if self.saver:
                    self.saver.step(summaries)
            if snapshots:
                snapshots.note()
            if options.progress:
                worst = summaries[-1, 3] if len(summaries) else worst
                part = row[POSITION] / run.engine.job.examples if row[PHASE] == TRAIN else 0.0
                options.progress(run.passes + part, setup.settings.max_passes, worst)
        stage = stages.current(setup, self.state)
        self.scores = scores_of(run, stage, stage.examples, self.engine)
        if row[STATUS] == DIVERGED:
            self._note_fault(self.state, f"in pass {run.passes:,}" if row[PHASE] == TRAIN else "in the check")
        if self.recorder:
            self.recorder.end_training(run)

    def _test(self) -> None:
        setup = self.setup
        if self.curves:
            self.curves.snapshots.end()
        if setup.test is None or self.fault:
            return
        if setup.folds:
            self._cross_validate(setup.test)
            return
        scoring = self.state.scoring(TEST)
        setup.conditions.impose(setup.network, scoring, setup.test)
        run, steps = scorer(self._machinery, setup.network, setup.test, setup.settings, scoring), budgets()
        while run.running:
            with interrupts.held():
                self._step(run, next(steps))
        self.test = scores_of(run, setup, setup.test, self.engine)
        if scoring.rows[0, STATUS] == DIVERGED:
            self._note_fault(scoring, "in the test")
        if self.recorder:
            self.recorder.end_test(run)

    def _cross_validate(self, examples: Examples) -> None:
        pool = Pool(examples, self.setup.network.labels)
        with closing(self._folds()) as folds:
            for fold, (setup, result) in enumerate(folds, 1):
                for notice in setup.notices:
                    if "counts as wrong" in notice:
                        self.options.warn(f"fold {fold}: {notice}")
                if result.fault or result.test is None or setup.held_out is None:
                    self.fault = f"{result.fault} of fold {fold}"
                    return
                pool.add(setup.held_out, result.test)
        self.test = pool.scores

    def _folds(self) -> Generator[tuple[Setup, Result], None, None]:
        """Each is a run of its own, from the start and without a log. Compiled ones take a thread each."""
        scenario, count = self.model.scenario, self.setup.folds
        threads = free_cores() if self.engine == "compiled" else 1

        def run(fold: int, progress: Progress | None) -> tuple[Setup, Result]:
            setup = resolve(scenario, fold=fold)
            return setup, Run(scenario, evolve(setup, notices=()), Options(self.engine, progress=progress))()

        if threads == 1:
            yield from (run(fold, self.options.progress) for fold in range(count))
            return
        reached: dict[int, tuple[float, int, float]] = {}
        with stoppable_pool(threads) as (pool, pause):

            def note(fold: int, *progress: Any) -> None:
                reached[fold] = progress
                pause()

            pending = deque(pool.submit(run, fold, partial(note, fold)) for fold in range(count))
            for fold in range(count):
                while not wait([pending[0]], STEP_SECONDS).done:
                    if self.options.progress and fold in reached:
                        self.options.progress(*reached[fold])
                yield pending.popleft().result()

    def _note_fault(self, state: TrainingState, when: str) -> None:
        network = self.setup.network
        name = network.names[network.owner(int(state.rows[0, FAULT]))]
        self.fault = f'a value of the node "{name}" stopped being finite {when}'

    def _save(self) -> None:
        """Once, as soon as training is over: a test changes no model, and its folds may take long."""
        with interrupts.held():
            saver, self.unsaved = self.saver if self.unsaved else None, False
            if saver and self.state.rows[0, STATUS] == DIVERGED:
                saver.give_up()
            elif saver:
                saver.save(finished=self.state.rows[0, STATUS] != RUNNING)

    def _result(self, stopped: bool, seconds: float) -> Result:
        status = "interrupted" if stopped else "diverged" if self.fault else self.state.statuses[0]
        curve = self.history.curve()
        worst = self.scores.max_error if self.scores else float(curve[-1, 2]) if len(curve) else np.nan
        log = self.dribble.file.path if self.dribble and self.dribble.file else None
        return Result(
            status=status,
            passes=int(self.state.passes[0]),
            max_error=worst,
            scores=self.scores,
            test=self.test,
            model=self.model,
            setup=self.setup,
            history=self.history,
            log=log,
            saved=self.saver.saved if self.saver else None,
            seconds=seconds,
            fault=self.fault,
            curves=self.curves.table if self.curves else None,
        )

    def _end_log(self, result: Result) -> None:
        if self.dribble and self.recorder:
            self.recorder.end()
            counts, seconds = self.dribble.counts, round(result.seconds, 3)
            self.dribble.records.append(
                RunEnd(result.status, result.passes, result.max_error, counts, seconds, result.fault)
            )
            self.dribble.flush()
