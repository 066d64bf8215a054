"""When a single run's examples are shared between threads. That goes by the clock, since it changes no bit."""

import time
from collections.abc import Callable

from flavornet.engines.compiled import turns
from flavornet.engines.compiled.spreading import LANES
from flavornet.network.job import BEGUN, SUMMARIES, Job
from flavornet.network.state import PASSES, PHASE, POSITION, RUNNING, STATUS, TRAIN

SPREAD_SECONDS = 0.1  # of work left in a pass, for the kernels of `spreading` to repay their compiling
FEW = 16  # examples; so short a pass is never shared

# The two ways to use threads. Each is given a number of examples, and gives how many it presented.
Spread = Callable[[int], int]
InTurns = Callable[[int, float], int]  # is also told the seconds that each takes on one thread


class Stopwatch:
    """How long an example has lately taken on one thread."""

    def __init__(self) -> None:
        self.examples = self.seconds = 0.0
        self.each = 0.0  # until a millisecond has been timed

    def add(self, examples: int, seconds: float) -> None:
        kept = 0.5 if self.each else 1.0
        self.examples, self.seconds = kept * self.examples + examples, kept * self.seconds + seconds
        self.each = self.seconds / self.examples if self.each or self.seconds > 1e-3 else 0.0


class Sharing:
    def __init__(self, job: Job, step: Callable[[int, int], int]) -> None:
        self._job, self._step = job, step
        self._watches = {False: Stopwatch(), True: Stopwatch()}  # by whether the examples are in training

    def advance(self, budget: int, spread: Spread, in_turns: InTurns) -> None:
        job = self._job
        while budget and job.state[STATUS] == RUNNING and job.cursor[SUMMARIES] < job.history_size:
            training = bool(job.state[PHASE] == TRAIN)
            # Only examples that meet the same parameters can be shared.
            shareable = job.examples > FEW and (not training or job.batch >= turns.LEAST_BATCH)
            done = self._on_threads(budget, training, spread, in_turns) if shareable else 0
            budget -= done or self._on_one_thread(budget, training, shareable)

    def _on_threads(self, budget: int, training: bool, spread: Spread, in_turns: InTurns) -> int:
        """Perhaps none. One thread begins and ends each pass."""
        job, each = self._job, self._watches[training].each
        left = job.examples - int(job.state[POSITION])
        count = min(budget, left) - 1
        if not (job.cursor[BEGUN] and count):
            return 0
        spreads = not training and count > 2 * LANES and left * each >= SPREAD_SECONDS
        return (spread(count) if spreads else 0) or in_turns(count, each)

    def _on_one_thread(self, budget: int, training: bool, shareable: bool) -> int:
        """As far as the next point from which threads may pay."""
        job, watch, position = self._job, self._watches[training], int(self._job.state[POSITION])
        if shareable and not 0 < watch.each * job.examples < turns.LEAST_IN_ALL:
            wanted = budget if watch.each else 4 + 3 * int(watch.examples)  # more each time, until they are timed
            count = min(budget, job.examples - position, wanted if job.cursor[BEGUN] else 1)
        elif training:
            count = min(budget, max((job.max_passes - int(job.state[PASSES])) * job.examples - position, 1))
        else:
            count = budget
        began = time.perf_counter()
        self._step(count, count)
        if count > 1:  # one alone may have had a shuffle before it
            watch.add(count, time.perf_counter() - began)
        return count
