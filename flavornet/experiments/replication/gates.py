"""What the paper says of negation, parity, AND, bounded nodes and palindromes."""

import random
from collections.abc import Iterator

import numpy as np

from flavornet.experiments.replication import trials
from flavornet.experiments.replication.trials import LOOSE
from flavornet.experiments.replication.verdicts import Finding, fact, figure, goal, percentile, share, tally

SUBSETS = 30  # random choices of the patterns to leave out, for each number of them


def negation() -> Iterator[Finding]:
    yield figure("passes to 1e-15", 21, trials.passes_once("negation"))


def parity() -> Iterator[Finding]:
    for tolerance, published in ((0.1, 3), (0.01, 39), (0.001, 928)):
        yield figure(f"passes to {tolerance}", published, trials.passes_once("parity", {"train.tolerance": tolerance}))


def omissions() -> Iterator[Finding]:
    patterns, draw = trials.changed("parity").examples, random.Random(0).random
    assert isinstance(patterns, tuple)
    medians, right = [trials.passes_once("parity")], []
    for count in range(1, 7):
        passes = []
        for _ in range(SUBSETS):
            left_out = sorted(range(len(patterns)), key=lambda _: draw())[:count]
            kept = [pattern for k, pattern in enumerate(patterns) if k not in left_out]
            sets = {"examples": kept, "test": [patterns[k] for k in left_out]}
            result = trials.once("parity", sets, engine="compiled")
            passes.append(trials.passes_of(result))
            right.append(result.status == "converged" and result.test is not None and result.test.max_error < 0.5)
        medians.append(percentile(np.array(passes), 50))
    slope = round(float(np.polyfit(range(7), medians, 1)[0]), 1)
    note = f"medians of {SUBSETS} random choices, to 0.01: {' '.join(f'{median:.0f}' for median in medians)}"
    yield figure("more passes for each pattern left out", 6, slope, note)
    found = share("up to six left out: unseen answers right", "they are", np.array(right))
    found.measured = f"{sum(right)} of {len(right)} choices"
    yield found

    runs = trials.table("parity-middle", per_example=True)
    errors, converged = runs["error"].reshape(trials.STARTS, -1), (runs["status"] == "converged")[::8]
    reverse, correct = (converged & side.all(axis=1) for side in (errors > 0.5, errors < 0.5))
    note = f"{correct.sum()} all right; {(~reverse & ~correct).sum()} mixed or unconverged"
    yield share("middle eight left out: unseen answers reversed", "they are", reverse, note)

    runs = trials.table("parity-alternate", {"nodes.bit.connection_bias": {"uniform": ["-pi", "pi"]}})
    test = trials.once("parity-alternate", engine="compiled").test
    note = f"the last bit is never trained; from π the error is {test.max_error if test else np.nan:.3f}"
    within = (runs["status"] == "converged") & (runs["test_max_error"] < 0.1)
    yield share("every other one left out: unseen errors below 0.1", "they are", within, note)


def conjunction() -> Iterator[Finding]:
    plain = trials.passes("xor", LOOSE, trials.any_start("xor"), trials.gate((0, 0, 0, 1)))
    yield share("fails with xor's resting biases and no threshold", "it needs a threshold", np.isinf(plain))
    cut = trials.passes("and-threshold", trials.any_start("and-threshold"))
    note = f"from the scenario's own start it converges after {trials.passes_once('and-threshold')}"
    yield share("learned with a threshold", "it is", np.isfinite(cut), note)
    resting = trials.passes("and-resting", trials.any_start("and-resting"))
    slow, quick = percentile(resting, 50), percentile(trials.passes("xor", LOOSE, trials.any_start("xor")), 50)
    measured = f"median {slow:.0f} passes against {quick:.0f}"
    yield fact("with learned resting biases, against xor", "slower", measured, slow > quick, tally(resting))


def bounded() -> Iterator[Finding]:
    plain, divided, squeezed = (bool((np.diff(column) > 0).all()) for column in trials.once("bounded").answers.T)
    words = {True: "monotonic", False: "turns back"}
    note = f"a plain node {words[plain]}"
    yield fact("dividing by the senders' connection biases", "monotonic", words[divided], divided, note)
    yield goal("bounded: true", "", words[squeezed], squeezed, "goal: monotonic, whatever the weights")


def palindromes() -> Iterator[Finding]:
    yield share("the paper's network fails", "it does", np.isinf(trials.passes("palindrome-paper")))
    for name, what in (("palindrome", "no hidden node, under a softmax"), ("palindrome-hidden", "hidden sine nodes")):
        passes = trials.passes(name)
        yield goal(what, "unsolved", tally(passes), np.isfinite(passes).mean() >= 0.9, "goal: all 64 right for 90%")
