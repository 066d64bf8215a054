"""What the paper says of its three-node network for exclusive or."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from flavornet.dribble.records import Record, Update
from flavornet.experiments.replication import trials
from flavornet.experiments.replication.trials import LOOSE
from flavornet.experiments.replication.verdicts import Finding, Picture, fact, figure, share, tally

ONES, PIS = "1 1 1", "pi pi pi"
# Rate, momentum, tolerance, starting connection biases, and the passes that the paper prints.
TABLE = (
    (2, 0.1, 0.1, ONES, 24), (1.5, 0.1, 0.1, ONES, 10), (1, 0.1, 0.1, ONES, 11), (1, 0.1, 0.1, "10 20 30", 12),
    (1, 0.1, 0.1, "0 0 0", 19), (1, 0.1, 0.1, PIS, 5), (1, 0.1, 0.1, "pi 2*pi 3*pi", 8), (0.7, 0.1, 0.1, ONES, 22),
    (0.7, 0.3, 0.1, ONES, 22), (0.7, 0.5, 0.1, ONES, 22), (0.7, 1, 0.1, ONES, 17), (0.7, 1, 0.01, ONES, 19),
    (0.7, 0.3, 0.01, ONES, 26), (0.7, 0.5, 0.01, ONES, 27), (1, 0, 0.01, ONES, 15), (1, 0.5, 0.01, ONES, 18),
    (1, 0.2, 0.01, ONES, 13), (1, 0.2, 0.01, PIS, 8), (1, 0.2, 1e-3, ONES, 17), (1, 0.2, 1e-3, PIS, 13),
    (1, 0.2, 1e-4, ONES, 20), (1, 0.2, 1e-4, PIS, 16), (1, 0.2, 1e-5, ONES, 24), (1, 0.2, 1e-5, PIS, 19),
    (1, 0.2, 1e-6, ONES, 28), (1, 0.2, 1e-6, PIS, 22), (1, 0.2, 1e-15, ONES, 60), (1, 0.2, 1e-15, PIS, 55),
)  # fmt: skip


def headline() -> Iterator[Finding]:
    result = trials.once("xor")
    yield figure("passes to 1e-15", 60, result.passes)
    biases = [node["connection_bias"] for node in result.nodes.values()]
    holds = np.allclose(np.abs(biases), [2.19562, 2.19562, 0.785398], rtol=0, atol=1e-5)
    measured = " ".join(f"{bias:.6f}" for bias in biases)
    yield fact("connection biases", "2.19562 2.19562 .785398", measured, holds, "the paper's copy has no minus signs")


def printed_table() -> Iterator[Finding]:
    single_precision = trials.every_node("xor", "resting_bias", 0.78539815)  # π/4 as the paper's machine held it
    for rate, momentum, tolerance, start, published in TABLE:
        biases = {f"nodes.{n}.connection_bias": bias for n, bias in zip(("a", "b", "out"), start.split(), strict=True)}
        settings = {"train.rate": rate, "train.momentum": momentum, "train.tolerance": tolerance}
        what = f"rate {rate}, momentum {momentum}, to {tolerance:g}, from {start.replace('*', '').replace('pi', 'π')}"
        yield figure(what, published, trials.passes_once("xor", single_precision, biases, settings))


def by_hand() -> Iterator[Finding]:
    for name, what in (("xor-by-hand", "opposite connection biases"), ("xor-without-rest", "no resting biases")):
        error = trials.once(name).max_error
        yield fact(what, "exact", f"error {error:.1g}", error < 1e-15)


def any_start() -> Iterator[Finding]:
    passes = trials.passes("xor", LOOSE, trials.any_start("xor"))
    yield share("converges from starts within ±π", "few local minima, if any", np.isfinite(passes), tally(passes))


def resting_biases() -> Iterator[Finding]:
    zero, half = (
        trials.passes("xor", LOOSE, trials.any_start("xor"), trials.every_node("xor", "resting_bias", bias))
        for bias in (0, "pi/2")
    )
    yield share("converges with resting biases of 0", "would do as well", np.isfinite(zero), tally(zero))
    yield share(
        "converges with π/2 in each node", "the value that it names", np.isfinite(half), "π/4 each gives its numbers"
    )


def symmetry_breaking() -> Iterator[Finding]:
    for what, batch in (("after each example", 1), ("after the whole set", 4)):
        passes = trials.passes_once("xor", LOOSE, {"train.batch": batch, "train.max_passes": 2000})
        measured = f"{passes} passes" if passes < math.inf else "fails in 2,000 passes"
        yield fact(f"from 1 1 1, learning {what}", "never a problem", measured, passes < math.inf)


def precision() -> Iterator[Finding]:
    first, last = (trials.passes_once("xor", {"train.tolerance": tolerance}) for tolerance in (0.1, 1e-15))
    yield figure("passes for each further digit", 5, round((last - first) / 14, 1))
    passes, _, errors = trials.once("xor", {"train.tolerance": None, "train.max_passes": 120}).history.curve().T
    floor = int(passes[np.argmax(errors <= errors[-20:].max())])
    found = figure("pass at which rounding stops it", 80, floor, f"at an error of {errors[-20:].max():.1g}")
    found.picture = Picture(
        "precision", "pass", "largest error", {"xor": (passes.tolist(), errors.tolist())}, log_y=True
    )
    yield found


def resting_derivative() -> Finding:
    sizes = {"resting_bias": 0.0, "connection_bias": 0.0}

    def add(records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, Update):
                sizes[record.parameter] += abs(record.gradient)

    trials.once("xor", {"train.learn": list(sizes), "train.rate": 0, "train.max_passes": 1}, listener=add)
    ratio = sizes["resting_bias"] / sizes["connection_bias"]
    note = "at the start of xor; negligible is taken as under a tenth"
    return fact(
        "the resting bias's derivative", "negligible", f"{ratio:.1f} × the connection bias's", ratio < 0.1, note
    )
