"""The kernel's forward part: fire each row of a window's tape, then read the outputs."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from flavornet.engines.compiled import maths
from flavornet.engines.compiled.builder import MANY_NEIGHBOURS, ONE, Firing, KernelBuilder, Numbers, Part, Source
from flavornet.engines.compiled.emit import FLOAT, Operand, Value, Variable, gathered, value
from flavornet.engines.compiled.maths import where
from flavornet.engines.compiled.prefetching import prefetch_after
from flavornet.engines.compiled.shape import KEPT, OUTPUT
from flavornet.engines.compiled.tape import NONE
from flavornet.flavors.firing import ARRIVED, DRAW, ELAPSED, LEVEL, NET, NOW
from flavornet.flavors.steps import DISTANCE
from flavornet.formulas.expressions import Expression, inputs_of
from flavornet.formulas.gradient import split
from flavornet.network import passes, randomness
from flavornet.network.decay import decay, displacement, level
from flavornet.network.network import HALF_LIFE, RESTING_BIAS
from flavornet.network.responses import NO_RESPONSE, response
from flavornet.network.state import PHASE, RUNNING, STATUS, TEST, TRAIN
from flavornet.network.time import TICKS


class Read(NamedTuple):
    """One output in one reading."""

    item: Part
    output: Operand
    node: Operand
    row: Operand
    elapsed: Operand
    tick: Operand
    last: Operand  # whether it is the window's last reading


def reads(kernel: KernelBuilder, window: Operand) -> Iterator[Read]:
    shape, outputs, tape = kernel.shape, kernel.tables.outputs, kernel.tape
    for reading in kernel.along(0, tape.windows.readings[window]):
        for output in kernel.along(0, shape.outputs):
            read = tape.windows.first_read[window] + reading * shape.reads + outputs.read[output]
            yield Read(
                item=Part(reading * shape.outputs + output),
                output=output,
                node=outputs.node[output],
                row=tape.reads.row[read],
                elapsed=tape.reads.gap[read] / float(TICKS),
                tick=tape.reads.tick[read],
                last=reading + 1 == tape.windows.readings[window],
            )


def forward(kernel: KernelBuilder, example: Operand, window: Operand) -> None:
    shape, windows, window = kernel.shape, kernel.tape.windows, kernel.window(window)
    graphs = (output for kind in shape.cohorts for output in kind.steps.with_surrogates.values())
    if shape.settings.dropout or any(name.startswith(DRAW) for name in inputs_of(graphs)):
        for lane in kernel.loop(0, kernel.lanes):
            own = kernel.job.presented[lane] if kernel.job.apart else example
            own = own - kernel.run(passes.first_example, kernel.job, lane)
            kernel.work.occasions[lane] = kernel.run(passes.occasion, kernel.job, lane, kernel.lanes, own)
    if kernel.job.apart and kernel.lanes > 1:
        _gather_stimuli(kernel, example)
    responder = _Responder(kernel) if shape.settings.respond else None
    bounds = windows.first_row[window], windows.last_row[window]
    for row in kernel.loop(*bounds, going=responder.waiting) if responder else kernel.along(*bounds):
        prefetch_after(kernel, row)
        kernel.at_time(example, kernel.rows.tick[row])
        for kind in kernel.kinds_of(row):
            if kind < len(shape.cohorts):
                _fire(kernel, kernel.firing(row, kind), example)
            elif responder:
                responder.look(row)
    kernel.ended = None
    readings = Numbers(kernel.job.readings, 0, kernel.lanes)
    for read in reads(kernel, window):
        kernel.at_time(example, read.tick)
        found = _level(kernel, read.output, read.row, read.elapsed)
        readings[read.item] = responder.as_it_ended(read, found) if responder else found


def _gather_stimuli(kernel: KernelBuilder, example: Operand) -> None:
    work, offsets = kernel.work, kernel.work.stimulus_offsets
    for lane in kernel.loop(0, kernel.lanes):
        first = offsets[kernel.job.presented[lane]]
        for stimulus in kernel.loop(0, offsets[example + 1] - offsets[example]):
            work.gathered[stimulus * kernel.lanes + lane] = work.stimulus_values[first + stimulus]


def _level(kernel: KernelBuilder, output: Operand, row: Operand, elapsed: Operand) -> Value:
    node, place = kernel.tables.outputs.node[output], kernel.tables.outputs.place[output]
    found = Variable(home := kernel.parameter(RESTING_BIAS, node)[ONE])
    for _ in kernel.when(row != NONE):
        sent = kernel.space.after(kernel.rows.slot[row] + place)[ONE]
        found.set(kernel.run(level, sent, home, kernel.kept(elapsed, node, ONE)))
    return found.get()


def _add_weighted(kernel: KernelBuilder, source: Source, levels: Numbers) -> None:
    sums = kernel.sums[source.kind.port]
    for parts in kernel.each_together(source.kind.receivers, MANY_NEIGHBOURS):
        totals = [Variable(sums[part]) for part in parts]
        for sender in kernel.loop(0, source.kind.senders):
            weights, heard = kernel.weights(source, sender), levels[Part(sender)]
            for part, total in zip(parts, totals, strict=True):
                total.set(maths.multiply_add(weights[part], heard, total.get(), source.kind.receivers))
        for part, total in zip(parts, totals, strict=True):
            sums[part] = total.get()


def _chance(kernel: KernelBuilder, firing: Firing, part: Part) -> tuple[Value, Value]:
    """The keys of this presentation and of these nodes."""
    return kernel.work.occasions.load(0, kernel.lanes), kernel.work.keys.load(firing.first + part.at, part.nodes)


def _add_stimuli(kernel: KernelBuilder, firing: Firing, example: Operand) -> None:
    work, stimuli, starts = kernel.work, kernel.tape.stimuli, kernel.rows.first_stimulus
    for entry in kernel.along(starts[firing.row], starts[firing.row + 1]):
        first = work.stimulus_offsets[example] + stimuli.offset[entry]
        for port in kernel.cases(stimuli.port[entry], range(1 + len(firing.kind.steps.mixture.ports))):
            for part in kernel.each(firing.kind.size):
                if kernel.job.apart and kernel.lanes > 1:
                    amount = Numbers(work.gathered, stimuli.offset[entry], kernel.lanes)[part]
                else:
                    amount = work.stimulus_values.load(first + part.at, part.nodes)
                if kernel.shape.settings.dropout:
                    share = where(kernel.state[Part(PHASE)] == TRAIN, kernel.job.dropout, 0.0)
                    keys = _chance(kernel, firing, part)
                    amount = kernel.run(randomness.thinned, amount, share, *keys, work.stimulus_times[first])
                kernel.sums[port][part] += amount


def _sum_inputs(kernel: KernelBuilder, firing: Firing, example: Operand) -> None:
    for part in kernel.each(firing.kind.size):
        kernel.sums[0][part] = kernel.named(firing, "offset")[part]
        for sums in kernel.sums[1 : 1 + len(firing.kind.steps.mixture.ports)]:
            sums[part] = 0.0
    for source in kernel.silent_sources(firing):
        _add_weighted(kernel, source, kernel.parameter(RESTING_BIAS, source.sender))
    _add_stimuli(kernel, firing, example)
    for source in kernel.sources(firing):
        kernel.displacements(source, kernel.spare)
        _add_weighted(kernel, source, kernel.spare)


def _fade(kernel: KernelBuilder, firing: Firing) -> None:
    """Work out the share that is left of each node's own last output."""
    rows, kept = kernel.rows, kernel.plane(firing, KEPT)
    for _ in kernel.when(firing.previous == NONE):
        for part in kernel.each(firing.kind.size):
            kept[part] = 0.0
    for _ in kernel.when(firing.previous != NONE):
        gap, as_before = firing.tick - rows.tick[firing.previous], False
        if not (kernel.shape.epochs or (kernel.job.windowed and "half_life" in firing.kind.learns)):
            earlier = rows.previous[firing.previous]
            gap_before = rows.tick[firing.previous] - rows.tick[where(earlier == NONE, firing.previous, earlier)]
            as_before = gap == gap_before  # as between the words of a text, or the ticks of a clock
        for _ in kernel.when(as_before):
            for part in kernel.each(firing.kind.size):
                kept[part] = kernel.plane(firing, KEPT, rows.slot[firing.previous])[part]
        for _ in kernel.when(as_before ^ True):
            half_lives = kernel.parameter(HALF_LIFE, firing.first)
            for part in kernel.each(firing.kind.size):
                kept[part] = kernel.run(decay, gap / float(TICKS), half_lives[part])


def _input(kernel: KernelBuilder, firing: Firing, part: Part, name: str) -> Operand:
    """One input of the forward step."""
    mixture, rows, first = firing.kind.steps.mixture, kernel.rows, firing.previous == NONE
    ports, previous = (NET, *mixture.ports), where(first, firing.row, firing.previous)
    if name in ports:
        return kernel.sums[ports.index(name)][part]
    if name == DISTANCE:
        if first is True:
            return 0.0
        # Before the first firing nothing is kept, so the shares' own zeros can stand in for the last outputs.
        before = kernel.space.after(where(first, firing.slot + firing.kind.planes[KEPT], rows.slot[previous]))
        home = kernel.named(firing, "resting_bias")
        return kernel.run(displacement, before[part], home[part], kernel.plane(firing, KEPT)[part])
    if name in mixture.state:
        return where(first, mixture.state[name], kernel.plane(firing, name, rows.slot[previous])[part])
    if name in (NOW, ELAPSED):
        return (firing.tick - where(first | (name == NOW), 0, rows.tick[previous])) / float(TICKS)
    if name.startswith(ARRIVED):
        return (rows.arrived[firing.row] >> ports.index(name.removeprefix(ARRIVED))) & 1
    if name.startswith(DRAW):
        return kernel.run(randomness.draw, *_chance(kernel, firing, part), firing.tick, int(name.removeprefix(DRAW)))
    return kernel.named(firing, name)[part]


def _steps(
    kernel: KernelBuilder, firing: Firing, outputs: Mapping[str, Expression]
) -> Iterator[tuple[Part, dict[str, Value]]]:
    """The forward step, for each part of a cohort."""
    kind = firing.kind
    varied = kind.hears or "offset" not in kind.idle or kernel.shape.settings.dropout or kernel.job.apart
    if varied or not (kernel.lanes > 1 or kernel.in_registers):
        for part in kernel.each(kind.size):
            yield part, maths.evaluate(kernel.builder, outputs, partial(_input, kernel, firing, part))
        return
    # Its net inputs are the same in every run. What follows from them alone is worked out once, for several nodes.
    common, rest = split(outputs, set(inputs_of(outputs.values())) - {NET}, ())
    for nodes in kernel.blocks(kind.size, 4):
        nets = gathered([kernel.sums[0][Part(node)].lane(0) for node in nodes])
        vectors = maths.evaluate(kernel.builder, common, {NET: nets}.__getitem__)
        for place, part in enumerate(map(Part, nodes)):
            own = {name: vector.lane(place) for name, vector in vectors.items()}
            own |= {name: _input(kernel, firing, part, name) for name in inputs_of(rest.values()) if name not in own}
            yield part, maths.evaluate(kernel.builder, rest, own.__getitem__)


def _fire(kernel: KernelBuilder, firing: Firing, example: Operand) -> None:
    kind, steps = firing.kind, firing.kind.steps
    if steps.memory:
        _fade(kernel, firing)
    _sum_inputs(kernel, firing, example)
    checked = {OUTPUT: kind.forward[LEVEL]} | {name: kind.forward[name] for name in steps.mixture.state}
    for part, found in _steps(kernel, firing, checked | kind.gradient[0]):
        for name, result in found.items():
            kernel.plane(firing, name)[part] = result
        for name in steps.errors if kind.wants_errors else ():
            kernel.plane(firing, name)[part] = -0.0  # adding to this zero is exact, so LLVM can leave the addition out
        kernel.watch(sum((found[name] for name in checked), kernel.sums[0][part]))
    for _ in kernel.when_non_finite():
        for part in map(Part, kernel.loop(0, kind.size)):
            values = [kernel.sums[0][part], *(kernel.plane(firing, name)[part] for name in checked)]
            kernel.note_fault(sum(each * 0.0 for each in values) != 0.0, firing.first + part.at)  # type: ignore[arg-type]


class _Responder:
    """Looks at the outputs after each instant. In a test, the loop over rows stops once every run has responded."""

    def __init__(self, kernel: KernelBuilder) -> None:
        self.kernel, lanes = kernel, kernel.lanes
        self.result = Numbers(kernel.job.response, 0, lanes)  # the output, and the time
        self.result[ONE], self.result[Part(1)] = NO_RESPONSE, 0.0
        self.levels = kernel.spare.after(kernel.shape.widest)
        self.answers = self.levels.after(kernel.shape.outputs)  # as they stood at the response
        self.ended = kernel.ended = Variable(kernel.state[Part(STATUS)] != RUNNING)

    def waiting(self) -> Value:
        return maths.anywhere(self.ended.get() ^ True)

    def look(self, row: Operand) -> None:
        kernel, tick, criterion = self.kernel, self.kernel.rows.tick[row], self.kernel.shape.settings.respond
        assert criterion

        def last_rows() -> Iterator[tuple[Operand, Operand]]:
            for output in kernel.loop(0, kernel.shape.outputs, unroll=4):
                yield output, kernel.tape.heard.row[kernel.rows.first_heard[row] + kernel.tables.outputs.read[output]]

        for output, last in last_rows():
            elapsed = (tick - kernel.rows.tick[where(last == NONE, row, last)]) / float(TICKS)
            self.levels[Part(output)] = _level(kernel, output, last, elapsed)
        levels, zeros = self.levels.memory.after(self.levels.start * kernel.lanes), kernel.vector(0.0, ONE)
        winner = kernel.run(response, levels, kernel.job.labels, kernel.work.criterion, criterion.lead, zeros)
        fresh = (self.result[ONE] == NO_RESPONSE) & (winner != NO_RESPONSE)
        for _ in kernel.when(maths.anywhere(fresh)):
            for part, new in ((ONE, winner), (Part(1), value(kernel.builder, tick, FLOAT) / float(TICKS))):
                self.result[part] = where(fresh, new, self.result[part])
            for output, last in last_rows():
                self.answers[Part(output)] = where(fresh, _level(kernel, output, last, 0.0), self.answers[Part(output)])
            self.ended.set(self.ended.get() | (fresh & (kernel.state[Part(PHASE)] == TEST)))

    def as_it_ended(self, read: Read, found: Value) -> Operand:
        """A reading after the end of its example gets the answer."""
        late = (read.tick / float(TICKS) > self.result[Part(1)]) | read.last
        return where(self.ended.get() & late, self.answers[Part(read.output)], found)
