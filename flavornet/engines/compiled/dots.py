"""Sums of products, in one order at any width of vectors: eight interleaved partial sums, and the odd terms."""

from collections.abc import Sequence

from flavornet.engines.compiled import maths
from flavornet.engines.compiled.builder import KernelBuilder, Numbers, Part
from flavornet.engines.compiled.emit import Value, Variable, gathered

PARTIAL_SUMS = 8
DISTANCES = 4, 1, 2  # between the partial sums that are paired, in turn; vectors shuffle most cheaply in this order
TOGETHER = 4  # sums in one loop, since each step of a sum waits for the last


def dot(kernel: KernelBuilder, count: int, a: Numbers, b: Numbers) -> Value:
    if count < PARTIAL_SUMS:
        terms = [a[Part(at)] * b[Part(at)] for at in range(count)]
        return sum(terms[1:], terms[0])
    if kernel.lanes == 1:
        (whole,) = _partial_sums(kernel, count, a, [(b, Part(0, PARTIAL_SUMS))])
        sums = {k: whole.lane(k) for k in range(PARTIAL_SUMS)}
    else:
        sums = dict(enumerate(_partial_sums(kernel, count, a, [(b, Part(k)) for k in range(PARTIAL_SUMS)])))
    for distance in DISTANCES:
        sums = {k: sums[k] + sums[k + distance] for k in sums if not k & distance}
    for at in range(count - count % PARTIAL_SUMS, count):
        sums[0] = maths.fma(a[Part(at)], b[Part(at)], sums[0])
    return sums[0]


def dots(kernel: KernelBuilder, count: int, a: Numbers, rows: Sequence[Numbers]) -> Value:
    """`dot` with each of eight rows, as one vector. Each addition pairs the partial sums of two rows at once."""
    sums = dict(enumerate(_partial_sums(kernel, count, a, [(row, Part(0, PARTIAL_SUMS)) for row in rows])))
    for distance in DISTANCES:
        # The places that a row's pairing frees are taken by the other row's.
        lower = [k + PARTIAL_SUMS - distance if k & distance else k for k in range(PARTIAL_SUMS)]
        upper = [k + distance for k in lower]
        pairs = {k: (sums[k], sums[k + distance]) for k in sums if not k & distance}
        sums = {k: x.picked(y, lower) + x.picked(y, upper) for k, (x, y) in pairs.items()}
    for at in range(count - count % PARTIAL_SUMS, count):
        sums[0] = maths.fma(a[Part(at)], gathered([row[Part(at)] for row in rows]), sums[0])
    return sums[0]


def _partial_sums(kernel: KernelBuilder, count: int, a: Numbers, starts: list[tuple[Numbers, Part]]) -> list[Value]:
    """Of every eighth product of `a` with a row, from some part on."""
    found = []
    for first in range(0, len(starts), TOGETHER):
        sums = [(row, part, Variable(a[part] * row[part])) for row, part in starts[first : first + TOGETHER]]
        for at in kernel.loop(PARTIAL_SUMS, count - count % PARTIAL_SUMS, PARTIAL_SUMS, unroll=4):
            for row, part, total in sums:
                total.set(maths.fma(a.after(at)[part], row.after(at)[part], total.get()))
        found += [total.get() for _, _, total in sums]
    return found
