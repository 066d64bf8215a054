"""The kernel's backward part: from the errors of the readings to gradients, latest row first.

An error about a firing concerns its distance from home. Homes get their gradients from readings, from baselines, and
from flavors whose firing does not move with its home.
"""

from collections.abc import Callable, Mapping

from flavornet.engines.compiled import maths, weight_gradients
from flavornet.engines.compiled.builder import (
    ONE,
    Firing,
    KernelBuilder,
    Numbers,
    Part,
    Source,
)
from flavornet.engines.compiled.dots import PARTIAL_SUMS, dot, dots
from flavornet.engines.compiled.emit import Operand, Value
from flavornet.engines.compiled.forward import reads
from flavornet.engines.compiled.shape import KEPT, OUTPUT_ERROR, ProjectionKind
from flavornet.engines.compiled.tape import NONE
from flavornet.engines.compiled.weight_gradients import Backlog
from flavornet.flavors.firing import NET
from flavornet.flavors.steps import DISTANCE, ERROR
from flavornet.formulas.expressions import ZERO
from flavornet.network.decay import displacement_errors
from flavornet.network.network import HALF_LIFE, OFFSET, RESTING_BIAS
from flavornet.network.state import LEARNING
from flavornet.network.time import TICKS

Backlogs = Mapping[ProjectionKind, Backlog]


def backward(kernel: KernelBuilder, window: Operand, backlogs: Backlogs, again: bool) -> None:
    """`again` says that it may be run again after one forward step, and so must leave no errors behind."""
    shape, windows, window = kernel.shape, kernel.tape.windows, kernel.window(window)
    if not shape.learns:
        return
    if kernel.in_registers and shape.settings.batch == 1 and not again:
        for start, length, _ in shape.spans:  # the gradients are 0 already, but this lets LLVM know
            for index in range(length):
                kernel.vectors(start, 1)[Part(index)] = -0.0
    learned = {name for kind in shape.cohorts for name in kind.learns}
    errors, outputs = Numbers(kernel.job.errors, 0, kernel.lanes), kernel.tables.outputs
    for read in reads(kernel, window) if shape.settings.rule != "hebb" else ():
        if "resting_bias" in learned:
            kernel.parameter(RESTING_BIAS, read.node, 1)[ONE] += errors[read.item]
        for _ in kernel.when((read.row != NONE) & (outputs.error_at[read.output] != NONE)):
            slot = kernel.rows.slot[read.row] + outputs.place[read.output]
            faded = _Faded(read.node, slot, outputs.error_at[read.output], read.elapsed, "half_life" in learned)
            faded.take(kernel, errors[read.item], kernel.kept(read.elapsed, read.node, ONE), ONE)
    for row in kernel.along(windows.last_row[window] - 1, windows.first_row[window] - 1, -1):
        for kind in kernel.kinds_of(row):
            if kind < len(shape.cohorts) and shape.cohorts[kind].wants_errors:
                _step_back(kernel, kernel.firing(row, kind), again, backlogs)


class _Faded:
    """The outputs of some nodes, as they were used a while after their firing."""

    def __init__(
        self, node: Operand, slot: Operand, error_at: Operand, elapsed: Operand, learns_half_life: bool
    ) -> None:
        self.node, self.slot, self.error_at, self.elapsed = node, slot, error_at, elapsed
        self.learns_half_life = learns_half_life

    def take(self, kernel: KernelBuilder, error: Operand, kept: Value, part: Part) -> None:
        """Pass the error of what was used on to the firing, and to the half-life."""
        outputs = kernel.space.after(self.slot)
        home, half_life = (kernel.parameter(row, self.node)[part] for row in (RESTING_BIAS, HALF_LIFE))
        of_output, of_half_life = kernel.run(
            displacement_errors, error, outputs[part], home, kept, self.elapsed, half_life
        )
        outputs.after(self.error_at)[part] += of_output
        for _ in kernel.when(self.learns_half_life and self.elapsed != 0.0):
            kernel.parameter(HALF_LIFE, self.node, 1)[part] += of_half_life


def _step_back(kernel: KernelBuilder, firing: Firing, again: bool, backlogs: Backlogs) -> None:
    kind, mixture, (_, gradients) = firing.kind, firing.kind.steps.mixture, firing.kind.gradient
    for part in kernel.each(kind.size):

        def given(name: str, part: Part = part) -> Value:
            return (kernel.plane(firing, name) if name in kind.planes else kernel.named(firing, name))[part]

        found = maths.evaluate(kernel.builder, gradients, given)
        for name in kind.steps.errors if again else ():
            kernel.plane(firing, name)[part] = -0.0
        for port, name in enumerate((NET, *mixture.ports)):
            # Hebb's rule needs no error, so the runs that are not learning must be left out here.
            learning = kernel.state[Part(LEARNING)] if kind.rule == "hebb" else None
            kernel.sums[port][part] = found[name] if learning is None else maths.where(learning > 0.0, found[name], 0.0)
        if "offset" in kind.learns:
            kernel.parameter(OFFSET, firing.first, 1)[part] += found[NET]
        for name in kind.learns:
            if gradients[name] is not ZERO:
                kernel.named(firing, name, 1)[part] += found[name]
        for _ in kernel.when(firing.previous != NONE):
            slot = kernel.rows.slot[firing.previous]
            for name in mixture.state:
                kernel.plane(firing, ERROR + name, slot)[part] += found[name]
            if kind.steps.memory and gradients[DISTANCE] is not ZERO:
                elapsed = (firing.tick - kernel.rows.tick[firing.previous]) / float(TICKS)
                faded = _Faded(firing.first, slot, kind.planes[OUTPUT_ERROR], elapsed, "half_life" in kind.learns)
                faded.take(kernel, found[DISTANCE], kernel.plane(firing, KEPT)[part], part)
    for source in kernel.sources(firing):
        _to_senders(kernel, source, backlogs.get(source.kind))
    for source in kernel.silent_sources(firing):
        _to_homes(kernel, source)


def _sender_errors(kernel: KernelBuilder, source: Source, take: Callable[[Part, Value], None]) -> None:
    kind, errors = source.kind, kernel.sums[source.kind.port]
    by_eights = kernel.lanes == 1 and kind.receivers >= PARTIAL_SUMS
    whole = kind.senders - kind.senders % PARTIAL_SUMS if by_eights else 0
    for first in kernel.loop(0, whole, PARTIAL_SUMS):
        rows = [kernel.weights(source, first + k) for k in range(PARTIAL_SUMS)]
        take(Part(first, PARTIAL_SUMS), dots(kernel, kind.receivers, errors, rows))
    for sender in kernel.loop(whole, kind.senders):
        take(Part(sender), dot(kernel, kind.receivers, errors, kernel.weights(source, sender)))


def _to_senders(kernel: KernelBuilder, source: Source, backlog: Backlog | None) -> None:
    kind, levels = source.kind, kernel.spare
    if backlog:
        backlog.take(source)
    elif kind.learned:
        kernel.displacements(source, levels)
        weight_gradients.add(kernel, source, levels)
    if kind.error_at:  # each sender's error takes the place of its level, which has been used by now
        _sender_errors(kernel, source, levels.__setitem__)
    faded = _Faded(source.sender, source.slot, kind.error_at, source.elapsed, kind.memory and kind.learns_half_life)
    for part in kernel.each(kind.senders) if kind.error_at else ():
        faded.take(kernel, levels[part], kernel.kept_of(source, part), part)


def _to_homes(kernel: KernelBuilder, source: Source) -> None:
    def take(sender: Part, error: Value) -> None:
        kernel.parameter(RESTING_BIAS, source.sender, 1)[sender] += error

    if source.kind.learned:
        weight_gradients.add(kernel, source, kernel.parameter(RESTING_BIAS, source.sender))
    if source.kind.learns_home:
        _sender_errors(kernel, source, take)
