"""Goals beyond the paper: fewer passes, and far longer context."""

from collections.abc import Iterator

from flavornet.experiments.replication import trials
from flavornet.experiments.replication.verdicts import Finding, goal, percentile, tally

SEEDS = 10


def marquardt() -> Iterator[Finding]:
    for name, what, published, most in (("xor", "xor to 1e-15", 55, 15), ("parity", "parity to 0.001", 928, 30)):
        passes = trials.passes(f"{name}-marquardt")
        median = percentile(passes, 50)
        yield goal(f"{what}: median passes", published, median, median <= most, f"goal: {most}; {tally(passes)}")


def long_context() -> Iterator[Finding]:
    for name, what in (("long-context", 'a cue 100 words before "well"'), ("temporal-order", "two marks among 100")):
        accuracy = trials.table(name, starts=SEEDS)["test_accuracy"]
        control = trials.table(name, {"nodes.memory.half_life": 1}, starts=SEEDS)["test_accuracy"]
        good = int((accuracy >= 0.99).sum())
        note = f"goal: 9; lowest accuracy {accuracy.min():.3f}; with half-lives from 1 the mean is {control.mean():.2f}"
        yield goal(f"{what}: 99% on unseen", "length 3 at most", f"{good} of {SEEDS} seeds", good >= 9, note)
