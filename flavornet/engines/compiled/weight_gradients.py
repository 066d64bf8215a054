"""The gradients of a projection's weights: for each firing, the product of its senders' levels and its errors."""

from flavornet.engines.compiled import maths
from flavornet.engines.compiled.builder import MANY_NEIGHBOURS, KernelBuilder, Numbers, Part, Source
from flavornet.engines.compiled.emit import Operand, Variable
from flavornet.engines.compiled.shape import BACKLOG, ProjectionKind, stride

SENDERS_TOGETHER = 4
COUNT, LINK = range(2)  # of the firings that wait, and the first link of their projection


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

    def __init__(self, kernel: KernelBuilder, kind: ProjectionKind, room: Numbers, number: int) -> None:
        self.kernel, self.kind, self.room = kernel, kind, room
        self.waiting = kernel.work.waiting.after(2 * number)

    def _levels(self, firing: Operand) -> Numbers:
        return self.room.after(firing * self.kind.backlog_room)

    def _errors(self, firing: Operand) -> Numbers:
        return self._levels(firing).after(stride(self.kind.senders))

    def take(self, source: Source) -> None:
        kernel, another_projection = self.kernel, self.waiting[LINK] != source.link
        for _ in kernel.when(another_projection | (self.waiting[COUNT] == BACKLOG), likely=False):
            self.clear()
            self.waiting[LINK] = source.link
        kernel.displacements(source, self._levels(self.waiting[COUNT]))
        for part in kernel.each(self.kind.receivers):
            self._errors(self.waiting[COUNT])[part] = kernel.sums[self.kind.port][part]
        self.waiting[COUNT] += 1

    def clear(self) -> None:
        """Add all that waits."""
        kernel = self.kernel
        for _ in kernel.when(self.waiting[COUNT] > 0):
            for senders in kernel.blocks(self.kind.senders, SENDERS_TOGETHER):
                for parts in kernel.each_together(self.kind.receivers, MANY_NEIGHBOURS // SENDERS_TOGETHER):
                    self._add_block(senders, parts)
        self.waiting[COUNT] = 0

    def _add_block(self, senders: list[Operand], parts: list[Part]) -> None:
        """So few gradients stay in registers from the first firing to the last."""
        kernel, source = self.kernel, Source(kind=self.kind, link=self.waiting[LINK], sender=0, slot=0, elapsed=0.0)
        block = [
            (sender, part, Variable(kernel.weights(source, sender, 1)[part])) for sender in senders for part in parts
        ]
        for firing in kernel.loop(0, self.waiting[COUNT]):
            errors, levels = self._errors(firing), self._levels(firing)
            for sender, part, total in block:
                total.set(maths.multiply_add(errors[part], levels[Part(sender)], total.get(), self.kind.receivers))
        for sender, part, total in block:
            kernel.weights(source, sender, 1)[part] = total.get()


def backlogs(kernel: KernelBuilder) -> dict[ProjectionKind, Backlog]:
    made, room = {}, Numbers(kernel.work.backlogs, 0, 1)
    for number, kind in enumerate(kernel.shape.backlogged if kernel.lanes == 1 else ()):
        made[kind], room = Backlog(kernel, kind, room, number), room.after(BACKLOG * kind.backlog_room)
    return made
