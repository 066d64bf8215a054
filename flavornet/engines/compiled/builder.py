"""What every part of a kernel needs: the tables, the parameters, the workspace, and loops over nodes.

Numbers lie as [item, lane]. With many lanes a vector is one node in every run. With one lane it is
several neighbouring nodes. Every sum is taken in the same order either way, so the bits are the same.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from llvmlite import ir

from flavornet.engines.compiled import maths
from flavornet.engines.compiled.cache import numbers_in_a_register
from flavornet.engines.compiled.emit import (
    FLOAT,
    INTEGER,
    Flow,
    Memory,
    Operand,
    Value,
    Variable,
    call,
    value,
)
from flavornet.engines.compiled.plan import SHORT_TAPE
from flavornet.engines.compiled.shape import KEPT, NEUTRAL, OUTPUT, CohortKind, ProjectionKind, Shape
from flavornet.engines.compiled.tape import Tables, Tape
from flavornet.engines.compiled.translate import translated
from flavornet.network.decay import decay, displacement
from flavornet.network.job import Job
from flavornet.network.network import HALF_LIFE, RESTING_BIAS, ROWS
from flavornet.network.primitives import Buffer
from flavornet.network.state import COUNTERS, FAULT
from flavornet.network.time import TICKS

# Nodes in a vector, with one lane. Wide enough for the processor to overlap its work, and not so wide as to spill.
NEIGHBOURS = 4 * numbers_in_a_register()  # where there is much to work out for each node
MANY_NEIGHBOURS = 8 * numbers_in_a_register()  # and where there is little


class Work(NamedTuple):
    """A kernel's arguments, beside the job."""

    tape: Tape
    tables: Tables
    cohort_count: int
    heard_count: int
    stimulus_offsets: Buffer  # by example
    stimulus_times: Buffer
    stimulus_values: Buffer
    gathered: Buffer  # where lanes are apart, the present examples' values as [stimulus, lane]
    keys: Buffer  # by node
    space: Buffer  # the workspace: the values of each row
    scratch: Buffer
    backlogs: Buffer  # see weight_gradients
    waiting: Buffer
    occasions: Buffer  # by lane
    criterion: float
    epoch_starts: Buffer
    epoch_parameters: Buffer


class Part(NamedTuple):
    """The nodes that one vector holds."""

    at: Operand
    nodes: int = 1


ONE = Part(0)


class Numbers:
    """A stretch of a buffer, indexed by node."""

    def __init__(self, memory: Memory, start: Operand, lanes: int) -> None:
        self.memory, self.start, self.lanes = memory, start, lanes

    def __getitem__(self, part: Part) -> Value:
        return self.memory.load((self.start + part.at) * self.lanes, part.nodes * self.lanes)

    def __setitem__(self, part: Part, number: Operand) -> None:
        self.memory.store((self.start + part.at) * self.lanes, number, part.nodes * self.lanes)

    def after(self, items: Operand) -> "Numbers":
        return Numbers(self.memory, self.start + items, self.lanes)


class Constant(Numbers):
    """Stands in for numbers that are known to be all the same."""

    def __init__(self, like: Numbers, number: float) -> None:
        super().__init__(like.memory, like.start, like.lanes)
        self.number = number

    def __getitem__(self, part: Part) -> Value:
        return value(self.memory.builder, self.number).spread(part.nodes * self.lanes)


class Firing(NamedTuple):
    """A row of the tape."""

    kind: CohortKind
    row: Operand
    cohort: Operand
    first: Operand  # node
    slot: Operand
    tick: Operand
    previous: Operand


class Source(NamedTuple):
    """A projection as one firing hears it."""

    kind: ProjectionKind
    sender: Operand
    link: Operand
    slot: Operand
    elapsed: Operand
    kept: Numbers | None = None  # the shares that are left, where the firing has worked them out for itself


class KernelBuilder(Flow):
    def __init__(
        self, builder: ir.IRBuilder, shape: Shape, lanes: int, work: Work, job: Job, in_registers: bool
    ) -> None:
        super().__init__(builder, unroll=SHORT_TAPE if in_registers else 1)
        self.shape, self.lanes, self.work, self.job, self.in_registers = shape, lanes, work, job, in_registers
        self.tape, self.tables, self.rows = work.tape, work.tables, work.tape.rows
        self.state, self.space = Numbers(job.state, 0, lanes), Numbers(work.space, 0, lanes)
        # Scratch space has a stretch for each port's sum, and one more.
        *self.sums, self.spare = (Numbers(work.scratch, k * shape.widest, lanes) for k in range(shape.sums + 1))
        self.values = self.state.after(COUNTERS)
        self.ended: Variable | None = None  # the runs whose example a response has ended
        self._watched: dict[int, Variable] = {}

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Emit a call of one of the functions that both engines share."""
        return translated(self.builder, function, *arguments, unroll=max(self.unroll, 4))

    # Loops

    def along(self, start: Operand, stop: Operand, step: int = 1) -> Iterator[Operand]:
        """A loop over a table."""
        return self.loop(start, stop, step, unroll=2 * SHORT_TAPE if self.shape.literal else 1)

    def each(self, count: Operand, neighbours: int = 0) -> Iterator[Part]:
        step = (neighbours or NEIGHBOURS) if self.lanes == 1 and not self.in_registers else 1
        whole = count // step * step if step > 1 else count
        yield from (Part(at, step) for at in self.loop(0, whole, step))
        if step > 1 and isinstance(count, Value):
            yield from map(Part, self.loop(whole, count))
        elif step > 1:  # whole registers first, since LLVM takes an odd vector apart
            cuts = sorted({whole, max(whole, count - count % 8), max(whole, count - count % 4), count})
            yield from (Part(start, stop - start) for start, stop in pairwise(cuts))

    def each_together(self, count: int, neighbours: int) -> Iterator[list[Part]]:
        """For sums, each of whose steps waits for the last: a narrow part alone would take as long as a wide one."""
        if self.lanes > 1:
            yield from ([*map(Part, nodes)] for nodes in self.blocks(count, max(neighbours // self.lanes, 1)))
            return
        leftovers = []
        for part in self.each(count, neighbours):
            if part.nodes < neighbours and not self.in_registers:
                leftovers.append(part)
            else:
                yield [part]
        yield from [leftovers] * bool(leftovers)

    def blocks(self, count: int, size: int) -> Iterator[list[Operand]]:
        """The numbers below `count`, so many at a time."""
        whole = count - count % size
        yield from ([first + k for k in range(size)] for first in self.loop(0, whole, size))
        yield from [list(range(whole, count))] * (whole < count)

    def vector(self, number: Operand, part: Part) -> Value:
        return value(self.builder, number, FLOAT).spread(part.nodes * self.lanes)

    # The tape

    def window(self, window: Operand) -> Operand:
        return 0 if self.shape.literal else window

    def firing(self, row: Operand, kind: int) -> Firing:
        rows, cohort = self.rows, self.rows.cohort[row]
        return Firing(
            kind=self.shape.cohorts[kind],
            row=row,
            cohort=cohort,
            first=self.tables.cohorts.first[cohort],
            slot=rows.slot[row],
            tick=rows.tick[row],
            previous=rows.previous[row],
        )

    def kinds_of(self, row: Operand) -> Iterator[int]:
        """A branch for each kind of cohort, and one more for a look at the outputs."""
        kinds = range(len(self.shape.cohorts) + (self.shape.settings.respond is not None))
        return self.cases(self.tables.cohorts.kind[self.rows.cohort[row]], kinds)

    def sources(self, firing: Firing) -> Iterator[Source]:
        rows, heard, links, kinds = self.rows, self.tape.heard, self.tables.projections, firing.kind.hears
        for entry in self.along(rows.first_heard[firing.row], rows.first_heard[firing.row + 1]) if kinds else ():
            projection, source = heard.projection[entry], heard.row[entry]
            for kind in self.cases(links.kind[projection], kinds):
                recurrent = self.shape.projections[kind].recurrent
                yield Source(
                    kind=self.shape.projections[kind],
                    kept=self.plane(firing, KEPT).after(links.within[projection]) if recurrent else None,
                    sender=links.sender[projection],
                    link=links.link[projection],
                    slot=rows.slot[source] + links.within[projection],
                    elapsed=(firing.tick - links.delay[projection] - rows.tick[source]) / float(TICKS),
                )

    def silent_sources(self, firing: Firing) -> Iterator[Source]:
        """The projections that make up a cohort's baselines."""
        starts, links, kinds = self.tables.cohorts.first_homed, self.tables.projections, firing.kind.homed
        for entry in self.along(starts[firing.cohort], starts[firing.cohort + 1]) if kinds else ():
            projection = self.tables.homed[entry]
            for kind in self.cases(links.kind[projection], kinds):
                sender, link = links.sender[projection], links.link[projection]
                yield Source(kind=self.shape.projections[kind], sender=sender, link=link, slot=0, elapsed=0.0)

    # Parameters and values

    def at_time(self, example: Operand, tick: Operand) -> None:
        """Where lesions come and go, read the parameters of this time from now on."""
        if epochs := self.shape.epochs:
            epoch: Operand = self.job.seats[0] * epochs
            for later in range(1, epochs):
                epoch = epoch + maths.where(self.work.epoch_starts[example * epochs + later] <= tick, 1, 0)
            self.values = Numbers(self.work.epoch_parameters, epoch * self.shape.parameters, 1)

    def vectors(self, index: Operand, which: int) -> Numbers:
        """From some parameter on: 0 for their values, 1 for their gradients, 2 and 3 for what the rule remembers."""
        return self.state.after(COUNTERS + which * self.shape.parameters + index) if which else self.values.after(index)

    def parameter(self, row: int, node: Operand, which: int = 0) -> Numbers:
        return self.vectors(row * self.shape.nodes + node, which)

    def named(self, firing: Firing, name: str, which: int = 0) -> Numbers:
        if name in firing.kind.idle and not which:
            return Constant(self.values, NEUTRAL[name])
        if name in ROWS:
            return self.parameter(ROWS[name], firing.first, which)
        cohorts, own = self.tables.cohorts, [each for each in firing.kind.steps.mixture.parameters if each not in ROWS]
        return self.vectors(cohorts.own[firing.cohort] + own.index(name) * cohorts.group_size[firing.cohort], which)

    def weights(self, source: Source, sender: Operand, which: int = 0) -> Numbers:
        if source.kind.unit:
            return Constant(self.values, 1.0)
        return self.vectors(self.shape.first_weight + source.link + sender * source.kind.receivers, which)

    def plane(self, firing: Firing, name: str = OUTPUT, slot: Operand | None = None) -> Numbers:
        """One kind of value of a firing, or of another firing of its cohort."""
        return self.space.after((firing.slot if slot is None else slot) + firing.kind.planes[name])

    def kept(self, elapsed: Operand, node: Operand, part: Part, fading: bool = True) -> Value:
        kept = Variable(self.vector(1.0, part))
        for _ in self.when(fading and elapsed != 0.0):
            kept.set(self.run(decay, elapsed, self.parameter(HALF_LIFE, node)[part]))
        return kept.get()

    def kept_of(self, source: Source, part: Part) -> Value:
        return source.kept[part] if source.kept else self.kept(source.elapsed, source.sender, part, source.kind.memory)

    def displacements(self, source: Source, into: Numbers) -> None:
        """How far some senders are from home."""
        for part in self.each(source.kind.senders):
            home = self.parameter(RESTING_BIAS, source.sender)[part] if source.kind.homed else 0.0
            kept = self.kept_of(source, part)
            into[part] = self.run(displacement, self.space.after(source.slot)[part], home, kept)

    # Values that are not finite

    def watch(self, each: Value) -> None:
        """A sum stays finite only while its terms do."""
        if each.width not in self._watched:
            self._watched[each.width] = Variable(each.made(each.ir.type(None)), early=True)
        total = self._watched[each.width]
        total.set(total.get() + each)

    def when_non_finite(self) -> Iterator[None]:
        """A branch for when a watched value may not be finite. A test of each would slow the loop that made them."""
        found: Operand = False
        for total in self._watched.values():
            found = maths.anywhere(total.get() * 0.0 != 0.0) | found
            total.set(0.0)
        self._watched.clear()
        return self.when(found, likely=False)

    def note_fault(self, non_finite: Value, first: Operand) -> None:
        """Keep the first index at which each run stopped being finite."""
        for _ in self.when(maths.anywhere(non_finite), likely=False):
            fault = self.state[Part(FAULT)]
            if self.lanes == 1:
                first = first + call("llvm.cttz.i64", INTEGER, non_finite.packed(), value(self.builder, False))
            fresh = fault < 0.0 if self.lanes == 1 else (fault < 0.0) & non_finite
            if self.ended:
                fresh = fresh & (self.ended.get() ^ True)
            self.state[Part(FAULT)] = maths.where(fresh, value(self.builder, first, FLOAT), fault)
