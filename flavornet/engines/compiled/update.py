"""The kernel's update: apply the rule to each stretch of learned parameters that may have a gradient."""

from flavornet.engines.compiled.builder import ONE, KernelBuilder, Part
from flavornet.engines.compiled.emit import Operand, Value, Variable
from flavornet.engines.compiled.maths import where
from flavornet.network import rules
from flavornet.network.rules import Constraint, Pace


def update(kernel: KernelBuilder, batch: tuple[Operand, Operand], window: Operand, share: Value, pace: Pace) -> None:
    shape, job, starts = kernel.shape, kernel.job, kernel.tables.cohorts.first_span

    def update_spans(cohort: Operand) -> None:
        spans = kernel.tables.spans
        for span in kernel.along(starts[cohort], starts[cohort + 1]):
            for kind in kernel.cases(spans.constraint[span], shape.span_constraints):
                _apply(kernel, spans.start[span], spans.length[span], shape.constraints[kind], share, pace)

    def update_those_called_for(window: Operand) -> None:
        # A span may come twice. Under a sparse rule the second time changes nothing.
        windows = kernel.tape.windows
        for row in kernel.along(windows.first_row[kernel.window(window)], windows.last_row[kernel.window(window)]):
            for _ in kernel.when(kernel.rows.cohort[row] < kernel.work.cohort_count):
                update_spans(kernel.rows.cohort[row])

    for start, length in shape.shared:
        _pool(kernel, start, length)
    if shape.called_spans and shape.settings.batch == 1:
        update_those_called_for(window)
    elif shape.called_spans:
        for position in kernel.loop(*batch):
            update_those_called_for(job.order[position * (kernel.lanes if job.apart else 1)])
    if shape.span_constraints and not shape.spans:
        update_spans(kernel.work.cohort_count)
    for start, length, kind in shape.spans:
        _apply(kernel, start, length, shape.constraints[kind], share, pace)


def _pool(kernel: KernelBuilder, start: int, length: int) -> None:
    """Give each copy of a shared parameter the sum of their gradients."""
    gradients, total = kernel.vectors(start, 1), Variable(kernel.vector(0.0, ONE))
    for copy in kernel.loop(0, length):
        total.set(total.get() + gradients[Part(copy)])
    for copy in kernel.loop(0, length):
        gradients[Part(copy)] = total.get()


def _apply(
    kernel: KernelBuilder, start: Operand, length: Operand, constraint: Constraint, share: Value, pace: Pace
) -> None:
    rule, one_run = kernel.shape.settings.step, kernel.lanes == 1
    values, gradients, *memories = (kernel.vectors(start, which) for which in range(4))

    def if_moving(new: Value, old: Value) -> Operand:
        # Without the addition LLVM would make this a masked store, which AMD's processors are very slow at.
        return new if one_run else where(share > 0.0, new, old + 0.0)

    # Few enough to have been stored one by one are best loaded so.
    few = isinstance(length, int) and length < 8 and one_run
    for part in map(Part, range(length)) if few else kernel.each(length, 8):
        old = values[part]
        gradient = gradients[part] if one_run and kernel.shape.settings.batch == 1 else gradients[part] * share
        gradients[part] = 0.0
        before = [memory[part] for memory in memories]
        change, *after = kernel.run(rule, kernel.run(rules.learned_gradient, gradient, old, constraint), *before, pace)
        for which in range(rules.REMEMBERED[rule]):
            memories[which][part] = if_moving(after[which], before[which])
        new = values[part] = if_moving(kernel.run(rules.moved, old, change, constraint, pace.shrinkage), old)
        if constraint == rules.FREE or constraint.decays:
            kernel.watch(new)
        else:  # such as a half-life, which may be inf from the start
            kernel.note_fault(kernel.run(rules.became_non_finite, old, new), start + part.at)
    for _ in kernel.when_non_finite():
        for part in map(Part, kernel.loop(0, length)):
            kernel.note_fault(kernel.run(rules.became_non_finite, 0.0, values[part]), start + part.at)
