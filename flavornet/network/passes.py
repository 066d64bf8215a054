"""The pass loop: order, batches, skipping and stopping, over an engine's forward, backward and update.

It runs as Python for the SimPy engine and is compiled into each kernel. `lanes` is a vector of zeros as
wide as the number of runs that go side by side; in Python that is 0.0.
"""

import math
from typing import Protocol

from flavornet.network import randomness
from flavornet.network.job import BEGUN, NEXT_RUN, SUMMARIES, SUMMARY, WINDOWS_DONE, Job
from flavornet.network.losses import huber, larger, softmax, squared
from flavornet.network.primitives import Buffer, anywhere, formula, load, store, where, width
from flavornet.network.rules import ADAM_FIRST, ADAM_SECOND, Pace
from flavornet.network.state import (
    CHECK,
    CLEAN,
    CONVERGED,
    COUNTERS,
    DIVERGED,
    DONE,
    FAULT,
    FIRST_DECAY,
    LEARNING,
    LOSS,
    MAX_PASSES,
    PASSES,
    PENDING,
    PHASE,
    POSITION,
    RUNNING,
    SECOND_DECAY,
    STATUS,
    TRAIN,
    WORST,
)


class Steps(Protocol):
    """What an engine does for the pass loop."""

    def forward(self, job: Job, example: int, window: int) -> None:
        """Present a window of an example, and fill `job.readings`."""

    def backward(self, job: Job, window: int) -> None:
        """Add the gradients that `job.errors` give."""

    def update(self, job: Job, batch: tuple[int, int], window: int, share: float, pace: Pace) -> None:
        """`batch` is the range of positions whose gradients have been added."""

    def finish(self, job: Job, example: int, window: int, loss: float, worst: float, over: bool) -> None:
        """A window is done with, and perhaps its example is `over`."""


@formula
def advance(engine: Steps, job: Job, lanes: float, budget: int, windows: int) -> int:
    """Present up to `budget` examples, in up to so many windows. Gives the number that are still to be presented.

    It stops for good when all runs have ended or the history is full.
    """
    n, state = width(lanes), job.state
    position = int(state[POSITION * n])
    first = position - position % job.batch
    while budget > 0 and windows > 0:
        if not job.cursor[BEGUN] and not _begin_pass(job, n, position):
            budget = 0
            break
        example = window = _next_example(job, position, n)
        over = True
        if job.windowed:
            window = job.window_offsets[example] + job.cursor[WINDOWS_DONE]
            over = window + 1 == job.window_offsets[example + 1]
        loss, worst, healthy = _present(engine, job, example, window, lanes)
        if job.batch == 1 or position + 1 - first == job.batch or position + 1 == job.examples:
            _update(engine, job, (first, position + 1), window, lanes)
            first = position + 1 if over else position
        alive = anywhere(healthy & (load(state, FAULT * n, lanes) < 0.0))
        engine.finish(job, example, window, loss, worst, over or not alive)
        windows -= 1
        if job.windowed:
            job.cursor[WINDOWS_DONE] = job.cursor[WINDOWS_DONE] + 1 if alive and not over else 0
        if over or not alive:
            position, budget = position + 1, budget - 1
        if position == job.examples or not alive:
            position = first = 0
            _end_pass(job, n)
            if job.history_size and job.cursor[SUMMARIES] == job.history_size:
                budget = 0
        store(state, POSITION * n, lanes + position)
    for lane in range(n):
        if job.seats[lane] >= 0:
            _unseat(job, lane, n)
    return budget


def upcoming(job: Job) -> int | None:
    """The example that a single run presents next, if any. This begins its pass."""
    position = int(job.state[POSITION])
    return _next_example(job, position, 1) if job.cursor[BEGUN] or _begin_pass(job, 1, position) else None


@formula
def first_example(job: Job, lane: int) -> int:
    """Of the run in a lane."""
    first: int = job.run_offsets[max(job.seats[lane], 0)] if job.stacked else 0
    return first


@formula
def _next_example(job: Job, position: int, n: int) -> int:
    """The first lane's, whose timing all share."""
    if not job.apart:
        example: int = job.order[position] if job.shuffle else position
        return example
    for lane in range(n):
        example = job.presented[lane] = job.order[position * n + lane]
        first = job.reading_offsets[example] * job.outputs
        for item in range(_size(job, example)):
            job.wanted[item * n + lane] = job.targets[first + item]
    return int(job.presented[0])


@formula
def _present(engine: Steps, job: Job, example: int, window: int, lanes: float) -> tuple[float, float, bool]:
    """Forward, and backward for the runs that learn. Gives the loss, the largest error, and which runs are sound."""
    n, state = width(lanes), job.state
    earlier_fault = load(state, FAULT * n, lanes)
    engine.forward(job, example, window)
    loss, worst = score(job, window, lanes)
    phase = load(state, PHASE * n, lanes)
    training = phase == TRAIN
    if job.stacked:
        busy = load(state, POSITION * n, lanes) < load(job.counts, 0, lanes)
        loss, worst, training = where(busy, loss, 0.0), where(busy, worst, 0.0), training & busy
        store(state, FAULT * n, where(busy, load(state, FAULT * n, lanes), earlier_fault))
    healthy = (load(state, STATUS * n, lanes) == RUNNING) & (load(state, FAULT * n, lanes) < 0.0)
    learning = healthy & training & (worst >= job.skip_below)
    store(state, LEARNING * n, where(learning, 1.0, lanes))
    if anywhere(learning):
        if n > 1:
            for item in range(_size(job, window)):
                store(job.errors, item * n, where(learning, load(job.errors, item * n, lanes), 0.0))
        engine.backward(job, window)
        store(state, PENDING * n, load(state, PENDING * n, lanes) + where(learning, 1.0, 0.0))
    store(state, LEARNING * n, lanes)
    store(state, LOSS * n, loss if job.keeps_losses else load(state, LOSS * n, lanes) + loss)
    if job.keeps_answers and anywhere(healthy & (phase != TRAIN)):
        _keep_answers(job, example, window, n)
    store(state, WORST * n, larger(load(state, WORST * n, lanes), worst))
    return loss, worst, healthy


@formula
def _update(engine: Steps, job: Job, batch: tuple[int, int], window: int, lanes: float) -> None:
    at = PENDING * width(lanes)
    pending = load(job.state, at, lanes)
    if anywhere(pending > 0.0):
        share = pending if job.batch == 1 else where(pending > 0.0, 1.0 / larger(pending, 1.0), 0.0)
        engine.update(job, batch, window, share, _pace(job, pending > 0.0, lanes))
        store(job.state, at, lanes)


@formula
def differentiate(engine: Steps, job: Job, jacobian: Buffer, learned: Buffer, count: int) -> int:
    """Make one pass of one run, and write the derivative of each targeted reading by each learned parameter."""
    gradients = COUNTERS + (job.row_size - COUNTERS) // 4
    job.seats[0] = 0
    job.state[LOSS] = job.state[WORST] = 0.0
    for example in range(job.examples):
        engine.forward(job, example, example)
        loss, worst = score(job, example, 0.0)
        job.state[LOSS] += loss
        job.state[WORST] = larger(job.state[WORST], worst)
        first, size = job.reading_offsets[example] * job.outputs, _size(job, example)
        for item in range(size):
            job.answers[first + item] = job.readings[item]
            job.errors[item] = 0.0
        for item in range(job.reading_offsets[example + 1] * job.outputs - first):
            if not math.isnan(job.targets[first + item]):
                job.errors[item] = 1.0
                engine.backward(job, example)
                job.errors[item] = 0.0
                for column in range(count):
                    jacobian[(first + item) * count + column] = job.state[gradients + learned[column]]
                    job.state[gradients + learned[column]] = 0.0
        engine.finish(job, example, example, loss, worst, True)
    return 0


@formula
def score(job: Job, window: int, lanes: float) -> tuple[float, float]:
    total = worst = lanes
    first = job.reading_offsets[window]
    targets, spread = (job.wanted, lanes) if job.apart else (job.targets, 0.0)
    for reading in range(_readings(job, window)):
        row = reading * job.outputs
        target = row if job.apart else first * job.outputs + row
        if job.softmax:
            loss, error = softmax(job.readings, job.errors, row, targets, target, job.labels, lanes, spread)
        else:
            loss, error = squared(job.readings, job.errors, row, targets, target, job.labels, lanes, spread)
        for output in range(job.labels, job.outputs):
            more, miss = huber(job.readings, job.errors, row + output, targets, target + output, lanes, spread)
            loss, error = loss + more, larger(error, miss)
        if job.weighted:
            weight = job.weights[first + reading]
            loss, error = loss * weight, error if weight else lanes
            for output in range(job.outputs):
                at = (row + output) * width(lanes)
                store(job.errors, at, load(job.errors, at, lanes) * weight)
        total, worst = total + loss, larger(worst, error)
    return total, worst


@formula
def occasion(job: Job, lane: int, n: int, example: int) -> randomness.Word:
    """The key of one presentation's noise and dropout. Outside training it is the same after any pass."""
    phase = int(job.state[PHASE * n + lane])
    turn = 4 * int(job.state[PASSES * n + lane]) if phase == TRAIN else phase
    return randomness.mix(randomness.mix(job.seeds[max(job.seats[lane], 0)], turn), example)


@formula
def _readings(job: Job, window: int) -> int:
    if job.readings_each:
        return job.readings_each
    count: int = job.reading_offsets[window + 1] - job.reading_offsets[window]
    return count


@formula
def _size(job: Job, window: int) -> int:
    return _readings(job, window) * job.outputs


@formula
def _pace(job: Job, moving: bool, lanes: float) -> Pace:
    first = second = lanes
    if job.adam:
        n = width(lanes)
        first = load(job.state, FIRST_DECAY * n, lanes) * where(moving, ADAM_FIRST, 1.0)
        second = load(job.state, SECOND_DECAY * n, lanes) * where(moving, ADAM_SECOND, 1.0)
        store(job.state, FIRST_DECAY * n, first)
        store(job.state, SECOND_DECAY * n, second)
    return Pace(job.rate, job.momentum, job.shrinkage, 1.0 / (1.0 - first), 1.0 / (1.0 - second))


@formula
def _keep_answers(job: Job, example: int, window: int, n: int) -> None:
    for lane in range(n):
        if job.seats[lane] >= 0 and job.state[PHASE * n + lane] != TRAIN:
            own = job.presented[lane] if job.apart else example
            first = job.seats[lane] * job.answers_size + job.reading_offsets[own if job.apart else window] * job.outputs
            for item in range(_size(job, window)):
                job.answers[first + item] = job.readings[item * n + lane] + 0.0  # never −0
            for item in range(2 if job.responds else 0):
                job.responses[job.seats[lane] * job.responses_size + own * 2 + item] = job.response[item * n + lane]
            if job.keeps_losses:
                job.losses[own] = job.state[LOSS * n + lane]


@formula
def _begin_pass(job: Job, n: int, position: int) -> bool:
    """Give free lanes to waiting runs, and put the examples in order. False if there is nothing to do."""
    state, busy = job.state, False
    for lane in range(n):
        while job.seats[lane] < 0 and job.cursor[NEXT_RUN] < job.run_count:
            run = job.cursor[NEXT_RUN]
            job.cursor[NEXT_RUN] += 1
            if (state[STATUS] if job.in_place else job.runs[run * job.row_size + STATUS]) == RUNNING:
                job.seats[lane] = run
                for item in range(0 if job.in_place else job.row_used):
                    state[item * n + lane] = job.runs[run * job.row_size + item]
        busy = busy or job.seats[lane] >= 0
        if position == 0 and (job.seats[lane] >= 0 or not job.in_place):  # an ended run keeps its last figures
            state[WORST * n + lane] = state[LOSS * n + lane] = 0.0
    if not busy:
        return False
    for lane in range(n if job.shuffle or job.stacked else 0):  # with several lanes, they are apart
        first, count = first_example(job, lane), job.examples
        if job.stacked:
            count = job.counts[lane] = job.run_offsets[max(job.seats[lane], 0) + 1] - first
        for place in range(job.examples):
            job.order[place * n + lane] = first + min(place, count - 1)
        if job.shuffle and state[PHASE * n + lane] == TRAIN:
            randomness.shuffle(job.order, count, occasion(job, lane, n, count), lane, n)
    job.cursor[BEGUN] = 1
    return True


@formula
def _end_pass(job: Job, n: int) -> None:
    """The stopping rule. A clean pass, or the last one allowed, is followed by a check that learns nothing."""
    state = job.state
    job.cursor[BEGUN] = 0
    for lane in range(n):
        if job.seats[lane] < 0:
            continue
        phase, clean = state[PHASE * n + lane], state[WORST * n + lane] < job.tolerance
        if phase == TRAIN:
            state[PASSES * n + lane] += 1.0
        spent = state[PASSES * n + lane] >= job.max_passes
        status = RUNNING
        if state[FAULT * n + lane] >= 0.0:
            status = DIVERGED
            state[WORST * n + lane] = state[LOSS * n + lane] = math.nan
        elif phase == TRAIN:
            state[CLEAN * n + lane] = 1.0 if clean else 0.0
            state[PHASE * n + lane] = float(CHECK if clean or spent else TRAIN)
        elif phase != CHECK or job.tolerance == 0.0:
            status = DONE
        elif clean:
            status = CONVERGED
        elif spent:
            status = MAX_PASSES
        else:
            state[PHASE * n + lane] = float(TRAIN)
        if job.history_size:  # only ever with one run
            at = job.cursor[SUMMARIES] * SUMMARY
            job.history[at], job.history[at + 1] = phase, state[PASSES * n]
            job.history[at + 2], job.history[at + 3] = state[LOSS * n], state[WORST * n]
            job.cursor[SUMMARIES] += 1
        if status != RUNNING or job.stacked:
            state[STATUS * n + lane] = float(status)
            state[POSITION * n + lane] = 0.0
            _unseat(job, lane, n)
            job.seats[lane] = -1
            if job.stacked:
                state[STATUS * n + lane] = float(DONE)


@formula
def _unseat(job: Job, lane: int, n: int) -> None:
    first = job.seats[lane] * job.row_size
    for item in range(0 if job.in_place else job.row_used):
        job.runs[first + item] = job.state[item * n + lane]
