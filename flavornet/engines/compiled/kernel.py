"""A kernel: the pass loop and all that it calls, as one machine-code function for one shape of network."""

from llvmlite import ir

from flavornet.engines.compiled.backward import backward
from flavornet.engines.compiled.builder import ONE, KernelBuilder, Work
from flavornet.engines.compiled.emit import INTEGER, Memory, Operand, Registers, Value
from flavornet.engines.compiled.forward import forward
from flavornet.engines.compiled.maths import where
from flavornet.engines.compiled.shape import Shape
from flavornet.engines.compiled.update import update
from flavornet.engines.compiled.weight_gradients import backlogs
from flavornet.network import passes
from flavornet.network.job import Job
from flavornet.network.rules import Pace

# The part of its work that a call does, unless it takes only the example at some position forward. See `turns`.
WHOLE, AFTER_FORWARD = -1, -2


class _Steps:
    """What the pass loop calls as it is translated. Each of these emits its code in place."""

    def __init__(self, kernel: KernelBuilder, part: Operand = WHOLE, differentiating: bool = False) -> None:
        self.kernel, self.part, self.differentiating = kernel, part, differentiating
        self.backlogs = backlogs(kernel)

    def forward(self, job: Job, example: Operand, window: Operand) -> None:
        kernel, ahead = self.kernel, self.part >= 0
        if isinstance(ahead, Value):
            position = where(ahead, self.part, 0)
            example = window = where(ahead, job.order[position] if job.shuffle else position, example)
        for _ in kernel.when(self.part != AFTER_FORWARD):
            forward(kernel, example, window)
        for _ in kernel.when(ahead):
            kernel.builder.ret(INTEGER(0))

    def backward(self, job: Job, window: Operand) -> None:
        backward(self.kernel, window, self.backlogs, again=self.differentiating)
        if self.differentiating:
            self.clear_backlogs()

    def clear_backlogs(self) -> None:
        for backlog in self.backlogs.values():
            backlog.clear()

    def update(self, job: Job, batch: tuple[Operand, Operand], window: Operand, share: Operand, pace: Pace) -> None:
        if self.kernel.shape.learns:
            self.clear_backlogs()
            update(self.kernel, batch, window, share, pace)

    def finish(self, *unused: Operand) -> None:
        """Each example has a tape of its own, so there is nothing to reset."""


def advance(
    builder: ir.IRBuilder,
    shape: Shape,
    lanes: int,
    tiny: bool,
    work: Work,
    job: Job,
    budget: Operand,
    windows: Operand,
    part: Operand,
) -> Operand:
    """A `tiny` network is kept in registers from the first example to the last."""
    if tiny:
        job = job._replace(state=Registers(job.state), readings=Registers(job.readings), errors=Registers(job.errors))
        work = work._replace(space=Registers(work.space), scratch=Registers(work.scratch))
    kernel = KernelBuilder(builder, shape, lanes, work, job, in_registers=tiny)
    steps = _Steps(kernel, part if job.in_place and not (tiny or job.windowed) else WHOLE)
    remaining = kernel.run(passes.advance, steps, job, kernel.vector(0.0, ONE), budget, windows)
    for _ in kernel.when(shape.settings.batch > 1 and steps.part == WHOLE):  # the call may end within a batch
        steps.clear_backlogs()
    if tiny:
        job.state.write_back()
    return remaining


def differentiate(
    builder: ir.IRBuilder, shape: Shape, work: Work, job: Job, jacobian: Memory, learned: Memory, count: Operand
) -> Operand:
    kernel = KernelBuilder(builder, shape, 1, work, job, in_registers=False)
    return kernel.run(passes.differentiate, _Steps(kernel, differentiating=True), job, jacobian, learned, count)
