"""The gradients of a projection's weights: for each firing, the product of its senders' levels and its errors."""

from flavornet.engines.compiled import maths
from flavornet.engines.compiled.builder import MANY_NEIGHBOURS, KernelBuilder, Numbers, Part, Source
from flavornet.engines.compiled.emit import INTEGER, Operand, Variable, value
from flavornet.engines.compiled.shape import BACKLOG, ProjectionKind, stride

SENDERS_TOGETHER = 4


def add(kernel: KernelBuilder, source: Source, levels: Numbers) -> None:
    kind, errors = source.kind, kernel.sums[source.kind.port]
    for parts in kernel.each_together(kind.receivers, MANY_NEIGHBOURS):
        own = [errors[part] * kernel.job.rate if kind.at_once else errors[part] for part in parts]
        for sender in kernel.loop(0, kind.senders):
            changed, level = kernel.weights(source, sender, 0 if kind.at_once else 1), levels[Part(sender)]
            for part, error in zip(parts, own, strict=True):
                changed[part] = maths.multiply_add(error, level, changed[part], kind.receivers)


class Backlog:
    """The levels and errors of some firings, whose products are added together, as one product of matrices.

    That spares most trips to memory. The firings may be those of one example or of a batch, and keep their order.
    """

    def __init__(self, kernel: KernelBuilder, kind: ProjectionKind, room: Numbers) -> None:
        self.kernel, self.kind, self.room = kernel, kind, room
        self.count, self.link = (Variable(value(kernel.builder, 0, INTEGER)) for _ in range(2))

    def _levels(self, firing: Operand) -> Numbers:
        return self.room.after(firing * self.kind.backlog_room)

    def _errors(self, firing: Operand) -> Numbers:
        return self._levels(firing).after(stride(self.kind.senders))

    def take(self, source: Source) -> None:
        kernel, another_projection = self.kernel, self.link.get() != source.link
        for _ in kernel.when(another_projection | (self.count.get() == BACKLOG), likely=False):
            self.clear()
            self.link.set(source.link)
        kernel.displacements(source, self._levels(self.count.get()))
        for part in kernel.each(self.kind.receivers):
            self._errors(self.count.get())[part] = kernel.sums[self.kind.port][part]
        self.count.set(self.count.get() + 1)

    def clear(self) -> None:
        """Add all that waits."""
        kernel = self.kernel
        for _ in kernel.when(self.count.get() > 0):
            for parts in kernel.each_together(self.kind.receivers, MANY_NEIGHBOURS // SENDERS_TOGETHER):
                for senders in kernel.blocks(self.kind.senders, SENDERS_TOGETHER):
                    self._add_block(senders, parts)
        self.count.set(0)

    def _add_block(self, senders: list[Operand], parts: list[Part]) -> None:
        """So few gradients stay in registers from the first firing to the last."""
        kernel, source = self.kernel, Source(kind=self.kind, link=self.link.get(), sender=0, slot=0, elapsed=0.0)
        block = [
            (sender, part, Variable(kernel.weights(source, sender, 1)[part])) for sender in senders for part in parts
        ]
        for firing in kernel.loop(0, self.count.get()):
            errors, levels = self._errors(firing), self._levels(firing)
            for sender, part, total in block:
                total.set(maths.multiply_add(errors[part], levels[Part(sender)], total.get(), self.kind.receivers))
        for sender, part, total in block:
            kernel.weights(source, sender, 1)[part] = total.get()


def backlogs(kernel: KernelBuilder) -> dict[ProjectionKind, Backlog]:
    """They lie in scratch space, after the spare stretch."""
    made, room = {}, kernel.spare.after(kernel.shape.widest)
    for kind in kernel.shape.backlogged if kernel.lanes == 1 else ():
        made[kind], room = Backlog(kernel, kind, room), room.after(BACKLOG * kind.backlog_room)
    return made
