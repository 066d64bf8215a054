"""Binds a kernel and a tape to the state of one run or of many."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from flavornet.engines import Firings
from flavornet.engines.compiled import kernel, native, spreading, turns
from flavornet.engines.compiled.builder import Work
from flavornet.engines.compiled.native import Known
from flavornet.engines.compiled.plan import Plan, plan
from flavornet.engines.compiled.schedule import each_column
from flavornet.engines.compiled.shape import BACKLOG
from flavornet.engines.compiled.sharing import Sharing
from flavornet.engines.compiled.spreading import LANES
from flavornet.engines.compiled.tape import Zeros
from flavornet.network.arrays import Floats, Integers, aligned
from flavornet.network.examples import Examples
from flavornet.network.job import WINDOWS_DONE, Job, prepare
from flavornet.network.network import Network
from flavornet.network.paging import Pager
from flavornet.network.responses import NO_RESPONSE
from flavornet.network.rules import Settings
from flavornet.network.state import PHASE, POSITION, RUNNING, STATUS, TEST, TRAIN, TrainingState
from flavornet.network.time import TICKS

HISTORY = 1 << 15  # passes of a single run between two returns to Python
FEWEST_RUNS = 8  # for lanes to pay
MOST_BYTES = 8 << 20  # of a full set of lanes; past the processor's cache, one run at a time is as quick
TINY = 40  # nodes and links, up to which a network is kept in registers
WORK_A_CALL = 200_000_000  # parameters times targets in a long example; Ctrl-C waits for compiled code


class Stimuli(NamedTuple):
    offsets: Integers  # by example
    times: Integers
    values: Floats


class CompiledEngine:
    """`pause` is called now and then inside an example of many windows. If it raises, this engine is spent."""

    def __init__(
        self,
        network: Network,
        examples: Examples,
        settings: Settings,
        state: TrainingState,
        pause: Callable[[], None] = lambda: None,
        pager: Pager | None = None,
    ) -> None:
        self._network, self._examples, self._settings, self._state = network, examples, settings, state
        self._pause, self.pager = pause, pager
        self._stimuli = Stimuli(examples.offsets, examples.times, examples.values)
        self._plan = self._planned()
        runs, stacked = len(state.rows), examples.run_offsets is not None
        # Runs that shuffle or have examples of their own go side by side only if any example can go beside any other.
        apart = stacked or (settings.shuffle and self._plan.shape.learns)
        together = runs >= FEWEST_RUNS and self._fits_lanes and not (apart and (settings.window or self._kinds.any()))
        self._lanes = LANES if together else 1
        history, paged = HISTORY if runs == 1 else 0, pager.most_in_a_window if pager else 0
        apart = stacked or (apart and together)
        self.job = prepare(examples, settings, state, self._lanes, True, history, apart, paged)
        backlogged = self._plan.shape.backlogged
        self._backlogs = aligned(BACKLOG * sum(kind.backlog_room for kind in backlogged))
        self._waiting = np.zeros(2 * len(backlogged), dtype=np.int64)
        self._helpers: list[native.Bound] = []
        self._windows_a_call = max(WORK_A_CALL // (state.size * self._lanes * max(settings.window, 1)), 1)

    @property
    def _fits_lanes(self) -> bool:
        return not self._state.epochs and (self._state.rows.shape[1] + self._plan.slots) * LANES * 8 <= MOST_BYTES

    @cached_property
    def _kinds(self) -> Integers:
        examples, windows = self._examples, self._plan.tape.windows
        if examples.weights is not None:
            return np.arange(len(examples))
        return spreading.alike(examples, windows.first_row, windows.first_read)

    def _planned(self, observed: Integers | None = None) -> Plan:
        state, epochs = self._state, self._state.epochs
        return plan(
            self._network,
            self._examples,
            self._settings,
            epochs.parameters.reshape(-1, state.size) if epochs else state.parameters,
            learning=state.may_learn(self._settings.max_passes),
            epochs=epochs.starts.shape[1] if epochs else 0,
            observed=observed,
            paged=self.pager is not None,
        )

    def _arguments(self, job: Job, lanes: int) -> tuple[Work, Any]:
        """The work and the job, with what is written into the code marked as known."""
        shape, tape, tables, slots, *_ = self._plan
        stimuli, epochs, criterion = self._stimuli, self._state.epochs, self._settings.respond
        if shape.literal:
            tape = tape._replace(windows=each_column(tape.windows, lambda column: column[:1]))
            tape, tables = each_column((tape, tables), lambda column: Known(tuple(column.tolist())))
        else:
            zeros = {
                name: Known(Zeros()) for name in ("delay", "within") if not getattr(tables.projections, name).any()
            }
            tables = tables._replace(projections=tables.projections._replace(**zeros))
        cohort_count: Any = len(self._plan.tables.cohorts.every)
        cohort_count = Known(cohort_count) if shape.literal else cohort_count
        self._space = aligned(slots * lanes)
        work = Work(
            tape=tape,
            tables=tables,
            cohort_count=cohort_count,
            heard_count=len(self._plan.tape.heard.row),
            stimulus_offsets=stimuli.offsets,
            stimulus_times=np.ascontiguousarray(stimuli.times),
            stimulus_values=np.ascontiguousarray(stimuli.values),
            gathered=aligned(int(np.diff(stimuli.offsets).max()) * lanes if job.apart else 1),
            keys=self._network.keys,
            space=self._space,
            scratch=aligned(shape.scratch * lanes),
            backlogs=self._backlogs,
            waiting=self._waiting,
            occasions=np.zeros(lanes, dtype=np.int64),
            criterion=float(criterion.size) if criterion else 0.0,
            epoch_starts=epochs.starts if epochs else np.zeros(1, dtype=np.int64),
            epoch_parameters=np.ascontiguousarray(epochs.parameters) if epochs else np.zeros(1),
        )
        known: dict[str, Any] = {
            name: Known(getattr(job, name)) for name in ("row_size", "row_used", "outputs", "labels")
        }
        known["readings_each"] = Known(job.readings_each if job.readings_each <= 8 else 0)
        known["batch"] = Known(1) if shape.settings.batch == 1 else job.batch
        known["shuffle"] = job.shuffle and shape.learns
        return work, job._replace(**known)

    def _is_tiny(self, job: Job) -> bool:
        shape, network = self._plan.shape, self._network
        small = len(network.names) + len(network.sender) <= TINY and max(kind.size for kind in shape.cohorts) < 8
        return shape.literal and small and job.in_place and job.readings_each <= 8 and not shape.epochs

    def _kernel(self, job: Job, lanes: int, in_registers: bool = True) -> native.Bound:
        tiny, shape = in_registers and self._is_tiny(job), self._plan.shape
        return native.bind(kernel.advance, Known(shape), Known(lanes), tiny, *self._arguments(job, lanes), numbers=3)

    def _bind(self, job: Job, lanes: int, in_registers: bool = True) -> Callable[[int, int], int]:
        """The pass loop, to be given its budgets of examples and of windows."""
        bound = self._kernel(job, lanes, in_registers)
        return lambda budget, windows: bound(budget, windows, kernel.WHOLE)

    @cached_property
    def _step(self) -> Callable[[int, int], int]:
        return self._bind(self.job, self._lanes)

    @cached_property
    def _sharing(self) -> Sharing:
        return Sharing(self.job, self._step)

    def advance(self, budget: int) -> None:
        job, step = self.job, self._step
        if job.in_place and not (job.windowed or self._state.epochs):
            self._sharing.advance(budget, self._spread, self._in_turns)
            return
        while budget and (budget := step(budget, self._windows_a_call if job.windowed else budget)):
            self._pause()

    def _spread(self, count: int) -> int:
        narrow = self._fits_lanes and max(kind.size for kind in self._plan.shape.cohorts) < 8
        kinds = self._kinds if narrow else None  # wider cohorts fill the vectors by themselves
        return count * spreading.present(
            self.job, self._state, self._examples, self._settings, count, kinds, self._bind
        )

    def _in_turns(self, count: int, seconds_each: float) -> int:
        job, shape = self.job, self._plan.shape
        large = (turns.AT_ONCE * self._plan.slots + job.row_size) * 8 > turns.MOST_BYTES
        if large or not turns.repays(shape, bool(job.state[PHASE] == TRAIN), count, seconds_each) or self._is_tiny(job):
            return 0
        while len(self._helpers) < turns.AT_ONCE:
            buffers = {name: np.zeros_like(getattr(job, name)) for name in ("readings", "errors", "response")}
            self._helpers.append(self._kernel(job._replace(**buffers), 1))
        return turns.present(shape, job, self._helpers, count, seconds_each)

    def differentiate(self, jacobian: Floats, learned: Integers) -> None:
        native.bind(
            kernel.differentiate,
            Known(self._plan.shape),
            *self._arguments(self.job, 1),
            jacobian,
            learned,
            len(learned),
        )()

    def assign(self, indices: Integers, values: Floats, gradients: Floats) -> None:
        self._state.parameters[0, indices] = values

    def observe(self, nodes: Integers) -> list[Firings]:
        """The kernel is run a window at a time, and each window's rows are read from the workspace."""
        self._plan = shape, tape, tables, _, cohort_of, _ = self._planned(observed=nodes)
        step, job, row = self._bind(self.job, 1, in_registers=False), self.job, self._state.rows[0]
        cohorts = np.unique(cohort_of[nodes]).tolist()
        parts: dict[int, list[tuple[Integers, Integers, Floats]]] = {cohort: [] for cohort in cohorts}
        while row[STATUS] == RUNNING:
            example = int(row[POSITION])
            window = job.window_offsets[example] + job.cursor[WINDOWS_DONE]
            step(1, 1)
            self._pause()
            rows = np.arange(tape.windows.first_row[window], tape.windows.last_row[window])
            if job.responds and row[PHASE] == TEST and job.response[0] != NO_RESPONSE:
                rows = rows[tape.rows.tick[rows] / TICKS <= job.response[1]]
            for cohort in np.intersect1d(tape.rows.cohort[rows], cohorts).tolist():
                own, kind = rows[tape.rows.cohort[rows] == cohort], shape.cohorts[tables.cohorts.kind[cohort]]
                planes = np.array([0, *(kind.planes[name] for name in kind.steps.mixture.state)])
                values = self._space[tape.rows.slot[own, None, None] + planes[:, None] + np.arange(kind.size)]
                parts[cohort].append((np.full(len(own), example), tape.rows.tick[own], values + 0.0))  # never −0
        joined = {
            cohort: [np.concatenate(column) for column in zip(*own, strict=True)] for cohort, own in parts.items()
        }

        def firings(node: int) -> Firings:
            cohort, variables = cohort_of[node], 1 + len(self._network.group(node).mixture.state)
            none = np.zeros(0, dtype=np.int64)
            examples, ticks, values = joined[cohort] or (
                none,
                none,
                np.zeros((0, variables, tables.cohorts.size[cohort])),
            )
            own = values[:, :, node - tables.cohorts.first[cohort]]
            return Firings(
                examples=examples, ticks=ticks, outputs=own[:, 0], sent=np.ones(len(own), dtype=bool), state=own[:, 1:]
            )

        return [firings(node) for node in nodes.tolist()]
