"""Choosing an engine, and driving it in steps short enough for progress, Ctrl-C and saving."""

import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from attrs import frozen

from flavornet import interrupts
from flavornet.dribble.writing import Dribble
from flavornet.engines import Engine
from flavornet.engines.messages.engine import MessageEngine
from flavornet.errors import FlavornetError, listing, suggestion
from flavornet.flavors.daemons import Daemon
from flavornet.network import paging
from flavornet.network.arrays import Floats
from flavornet.network.examples import Examples
from flavornet.network.job import SUMMARIES, SUMMARY
from flavornet.network.network import Network
from flavornet.network.paging import Pager
from flavornet.network.rules import Settings
from flavornet.network.scores import Condensed
from flavornet.network.state import FAULT, PASSES, POSITION, RUNNING, STATUS, TrainingState

ENGINES = ("simpy", "compiled")
STEP_SECONDS = 0.05


@frozen
class Machinery:
    """An engine by name, and who watches it."""

    name: str = "simpy"
    dribble: Dribble | None = None  # takes every message
    daemons: Sequence[Daemon] = ()
    condensing: bool = False  # whether a long stream's answers may be let go once they are scored

    def __attrs_post_init__(self) -> None:
        if self.name not in ENGINES:
            raise FlavornetError(f'there is no engine "{self.name}"; {suggestion(self.name, ENGINES)}')
        if self.name == "compiled" and self.daemons:
            raise FlavornetError(
                f"the compiled engine passes no messages, so it cannot call {listing(self.daemons)}; "
                "use the simpy engine for daemons"
            )

    def engine(self, network: Network, examples: Examples, settings: Settings, state: TrainingState) -> Engine:
        arguments, pause = (network, examples, settings, state), interrupts.deliver
        pager = (
            Pager(*arguments, self.condensing) if len(state.rows) == 1 and paging.suits(examples, settings) else None
        )
        if self.name == "simpy":
            return MessageEngine(*arguments, self.dribble, self.daemons, pause, pager)
        from flavornet.engines.compiled.engine import CompiledEngine
        from flavornet.engines.compiled.streams import StreamEngine

        return StreamEngine(*arguments, pause, pager) if pager else CompiledEngine(*arguments, pause)


def budgets() -> Iterator[int]:
    """Numbers of examples, each suited to the time that the one before took."""
    budget = 1
    while True:
        began = time.perf_counter()
        yield budget
        spent = time.perf_counter() - began
        # A step can also end early with its pass, so no budget grows without bound.
        budget = min(max(int(budget * min(STEP_SECONDS / (spent + 1e-9), 8)), 1), 1 << 22)


class Trainer:
    """Takes a run forward, or on the compiled engine many. This one leaves all to the engine's own pass loop."""

    def __init__(self, engine: Engine, state: TrainingState) -> None:
        self.engine, self.state, self.row = engine, state, state.rows[0]
        self._budgets = budgets()

    @property
    def running(self) -> bool:
        statuses = self.state.rows[:, STATUS]
        return bool(statuses[0] == RUNNING or (statuses == RUNNING).any())

    @property
    def passes(self) -> int:
        return int(self.row[PASSES])

    def examples_until(self, passes: int) -> int:
        """At least so many examples are still to come before that many passes are made."""
        return (passes - self.passes) * self.engine.job.examples - int(self.row[POSITION])

    def step(self, budget: int) -> Floats:
        """Present up to so many examples. Gives a row for each pass that ended: phase, pass, loss, error.

        The next step writes over them.
        """
        job = self.engine.job
        # Levels are no part of the state, so an example that is abandoned between its windows must be begun again.
        before = self.state.rows.copy() if job.windowed else None
        try:
            self.engine.advance(budget)
        except BaseException:
            if before is not None:
                self.state.rows[:] = before
            raise
        ended, job.cursor[SUMMARIES] = job.cursor[SUMMARIES], 0
        return np.asarray(job.history[: ended * SUMMARY]).reshape(-1, SUMMARY)

    def finish(self, pause: Callable[[], None] = lambda: None) -> Floats:
        """Run to the end, and give the last pass's row."""
        summaries = np.empty((0, SUMMARY))
        while self.running:
            with interrupts.held():
                summaries = self.step(next(self._budgets))
            pause()
        return summaries[-1:]

    def restart(self, state: TrainingState) -> None:
        """From a state that differs only in what is learned. Only a compiled engine holds no copies of parameters."""
        job = self.engine.job
        self.state.rows[:], job.seats[:], job.cursor[:] = state.rows, -1, 0

    @property
    def all_readings(self) -> Floats:
        """[run, reading, output], from the last pass that learned nothing; NaN for a run that diverged."""
        job, pager = self.engine.job, self.engine.pager
        readings = np.array(pager.answers if pager else job.answers).reshape(len(self.state.rows), -1, job.outputs)
        readings[self.state.rows[:, FAULT] >= 0] = np.nan
        return readings

    @property
    def condensed(self) -> Condensed | None:
        """What is kept in place of the readings, if they were let go."""
        return self.engine.pager.condensed if self.engine.pager else None

    @property
    def all_responses(self) -> Floats | None:
        """[run, example, 2]: the number of the output that responded, or −1, and the time. None without `respond`."""
        job = self.engine.job
        return np.array(job.responses).reshape(len(self.state.rows), -1, 2) if job.responds else None

    @property
    def readings(self) -> Floats:
        first: Floats = self.all_readings[0]
        return first


def scorer(
    machinery: Machinery, network: Network, examples: Examples, settings: Settings, state: TrainingState
) -> Trainer:
    return Trainer(machinery.engine(network, examples, settings, state), state)
