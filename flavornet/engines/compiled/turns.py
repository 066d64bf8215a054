"""The examples of a batch, or of a short pass that learns nothing, on several threads.

Parameters do not change between such examples, so several can go forward at once, each in buffers of its own. They then
take turns at the rest, in their order. Every sum is taken as one thread would take it, and the bits are the same.
"""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from flavornet.engines.compiled import native
from flavornet.engines.compiled.emit import INTEGER, Flow, Operand, Value, value
from flavornet.engines.compiled.kernel import AFTER_FORWARD, WHOLE
from flavornet.engines.compiled.prefetching import LINE
from flavornet.engines.compiled.shape import Shape
from flavornet.network.job import BEGUN, Job
from flavornet.network.state import FAULT, PHASE, POSITION, TRAIN
from flavornet.threads import free_cores

LEAST_BATCH = 4
LEAST_EACH, LEAST_IN_ALL = 2e-6, 2e-3  # seconds of work, to repay the passing of a turn and the start of threads
MOST_BYTES = 128 << 20  # of buffers and of the state, which is copied
SPINS = 2000  # before a waiting thread offers its core to others
AT_ONCE = 4  # examples, and so the most threads
# Signals, each in a cache line: the position whose turn it is, whether to give up, and what each set of buffers holds.
TURN, STOP, HELD = range(3)


class Share(NamedTuple):
    """The positions that one thread takes forward and that it finishes: those with these remainders, or −1 for none."""

    divisor: int
    forward: int
    finishing: int


class _Patience:
    """Threads can be slower than one, as on a busy machine. After each such try they rest twice as long."""

    def __init__(self) -> None:
        self.rest, self.until = 0.0, 0.0

    def note(self, gained: bool) -> None:
        self.rest = 0.0 if gained else min(max(2 * self.rest, 0.05), 30.0)
        self.until = time.monotonic() + self.rest


@lru_cache(maxsize=64)
def _patience(shape: Shape, training: bool) -> _Patience:
    return _Patience()


def repays(shape: Shape, training: bool, count: int, seconds_each: float) -> bool:
    """`seconds_each` is what an example takes on one thread."""
    enough = seconds_each > LEAST_EACH and count * seconds_each > LEAST_IN_ALL
    possible = enough and hasattr(os, "sched_yield") and free_cores() > 1
    return possible and time.monotonic() >= _patience(shape, training).until


def _shares(training: bool) -> list[Share]:
    if training:  # going back takes as long as going forward, and the gradients are best kept in one core's cache
        return [Share(1, forward=0, finishing=-1), Share(1, forward=-1, finishing=0)]
    threads = min(free_cores(), AT_ONCE)
    return [Share(threads, forward=k, finishing=k) for k in range(threads)]


def present(shape: Shape, job: Job, kernels: Sequence[native.Bound], count: int, seconds_each: float) -> int:
    """Up to so many examples, which must not end the pass. Gives how many were presented.

    The `AT_ONCE` kernels share the job but for their buffers. If a value stops being finite the run is left as it was,
    and can find the first fault for itself.
    """
    first, shared = int(job.state[POSITION]), (job.state, job.cursor, job.seats)
    before, signals = [buffer.copy() for buffer in shared], np.full((HELD + AT_ONCE, LINE), -1, dtype=np.int64)
    signals[TURN], signals[STOP], training = first, 0, bool(job.state[PHASE] == TRAIN)
    bounds = signals.ctypes.data, first, first + count, job.batch if training else job.examples
    arguments, shares = tuple(kernel.arguments for kernel in kernels), _shares(training)
    work = native.bind(_work, kernels[0].address, arguments, *bounds, numbers=len(Share._fields))
    with ThreadPoolExecutor(len(shares)) as pool:
        try:
            running = [pool.submit(work, *share) for share in shares]
            _patience(shape, training).note(gained=not wait(running, count * seconds_each).not_done)
        finally:
            signals[STOP] = 1
    kernels[0](0, 0, WHOLE)  # which adds any gradients that still wait
    if job.state[FAULT] < 0:
        return int(job.state[POSITION]) - first
    for buffer, old in zip(shared, before, strict=True):
        buffer[:] = old
    job.cursor[BEGUN] = 0  # so that the order is drawn again
    return 0


def _work(
    builder: ir.IRBuilder,
    address: Value,
    arguments: tuple[tuple[Value, ...], ...],
    signals: Value,
    first: Value,
    stop: Value,
    batch: Value,
    *numbers: Operand,
) -> Operand:
    """What one thread does. It calls the kernel that lies at an address, with each set of arguments in turn."""
    flow, share = Flow(builder), Share(*numbers)
    offer_core = ir.Function(builder.module, ir.FunctionType(ir.IntType(32), []), "sched_yield")

    def place(signal: Operand) -> ir.Value:
        return builder.inttoptr((signals + 8 * LINE * signal).ir, INTEGER.as_pointer())

    def read(signal: Operand) -> Value:
        return Value(builder, builder.load_atomic(place(signal), "acquire", 8))

    def wait_for(signal: Operand, least: Value) -> None:
        for spins in flow.loop(0, 1 << 62, going=lambda: (read(signal) < least) & (read(STOP) == 0)):
            for _ in flow.when(spins > SPINS):
                builder.call(offer_core, [])
        for _ in flow.when(read(STOP) != 0):
            builder.ret(INTEGER(0))

    def call_kernel(buffers: Value, part: Operand) -> None:
        for own in flow.cases(buffers, range(AT_ONCE)):
            given = [value(builder, each).ir for each in (*arguments[own], 1, 1, part)]
            signature = ir.FunctionType(INTEGER, [each.type for each in given])
            builder.call(builder.inttoptr(address.ir, signature.as_pointer()), given)

    for position in flow.loop(first, stop):
        buffers = position % AT_ONCE
        for _ in flow.when(position % share.divisor == share.forward):
            wait_for(TURN, position - position % batch)  # for the update of the batch before
            wait_for(TURN, position - AT_ONCE + 1)  # and for the buffers to be free
            call_kernel(buffers, position)
            builder.store_atomic(position.ir, place(HELD + buffers), "release", 8)
        for _ in flow.when(position % share.divisor == share.finishing):
            wait_for(HELD + buffers, position)
            wait_for(TURN, position)
            call_kernel(buffers, AFTER_FORWARD)
            builder.store_atomic((position + 1).ir, place(TURN), "release", 8)
    return 0
