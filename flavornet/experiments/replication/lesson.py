"""What the lesson says of perceptrons."""

import itertools
import math
from collections.abc import Iterator

from flavornet.experiments.replication import trials
from flavornet.experiments.replication.verdicts import Finding, fact
from flavornet.training.separability import advice

GATES = list(itertools.product((0, 1), repeat=4))


def _learns(name: str, what: str) -> Finding:
    passes = trials.passes_once(name)
    return fact(what, "learned", f"converges after {passes}" if passes < math.inf else "fails", passes < math.inf)


def gates() -> Iterator[Finding]:
    yield _learns("perceptron-and", "AND")
    yield _learns("perceptron-or", "OR")
    result = trials.once("perceptron-xor")
    proved = any("not linearly separable" in line for line in advice(result.setup))
    measured = "not linearly separable" if proved else result.status
    yield fact("XOR", "never learned", measured, proved and result.status != "converged", "by a linear program")
    fixed, moving = _gates_learned("weight"), _gates_learned("weight", "offset")
    note = (
        f"with the lesson's fixed threshold {len(fixed)}, of which {sum(g[0] for g in fixed)} fire on 0 0, as NAND must"
    )
    holds = set(GATES) - moving == {(0, 1, 1, 0), (1, 0, 0, 1)}
    yield fact("gates learned, with the threshold", "all separable ones", f"{len(moving)} of {len(GATES)}", holds, note)


def _gates_learned(*learn: str) -> set[tuple[int, ...]]:
    settings = {"train.learn": learn, "train.rate": 0.25}
    return {table for table in GATES if trials.passes_once("perceptron-nand", trials.gate(table), settings) < math.inf}


def layers() -> Iterator[Finding]:
    for name, what in (("perceptron-xor-layers", "2-2-1"), ("perceptron-xor-direct", "2-1-1 with direct links")):
        error = trials.once(name).max_error
        yield fact(f"XOR wired {what}", "exact", f"error {error:g}", error == 0)
    yield _learns("perceptron-layer", "a layer of four outputs")
