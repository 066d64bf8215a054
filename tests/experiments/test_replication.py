import csv
import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from flavornet import load
from flavornet.experiments.replication import SOURCES, replicate, verdicts
from flavornet.experiments.replication.trials import gate
from flavornet.scenario import bundled

R, C, D, N, MET = *verdicts.VERDICTS, verdicts.MET
# None stands for a verdict that rests on a clock, or lies so near a boundary that the last bit could move it.
EXPECTED = {
    "xor": [R, R],
    "xor-by-hand": [R, R],
    "any-start": [R],
    "resting-biases": [D, N],
    "symmetry-breaking": [R, N],
    "precision": [C, C],
    "negation": [C],
    "parity": [R, R, R],
    "parity-omissions": [N, C, D, None],
    "and": [R, D, R],
    "bounded": [R, MET],
    "palindromes": [R, MET, MET],
    "hidden-nodes": [D, D, N],
    "like-with-like": [N, None, N],
    "cost": [R, None],
    "context-four": [D, R, R, R, R],
    "decay": [R, R],
    "side-remarks": [R, N, N, None],
    "perceptron": [R, R, R, R],
    "layered-perceptrons": [R, R, R],
    "marquardt": [MET, MET],
    "long-context": [MET, MET],
}


@pytest.mark.parametrize("claim", sorted(SOURCES.keys() - {"xor-table", "context-two"}))
def test_verdicts(claim):
    (findings,) = replicate([claim])
    assert [wanted and found.verdict for found, wanted in zip(findings, EXPECTED[claim], strict=True)] == EXPECTED[
        claim
    ]


def test_two_nodes_learn_context_from_most_starts():
    """Rounding decides whether that is 95% of them, and so which verdict it gets."""
    ((found,),) = replicate(["context-two"])
    assert 920 <= int(found.measured.split()[0]) <= 970


def test_nineteen_rows_of_the_table_come_out_exactly(cli_json):
    rows = cli_json("replicate", "xor-table", "precision", "--out", "out")["claims"]
    assert Counter(row["verdict"] for row in rows[:28]) == {R: 19, C: 6, N: 3}
    with open("out/replication.csv", encoding="utf-8") as file:
        assert [row["measured"] for row in csv.DictReader(file)] == [str(row["measured"]) for row in rows]
    assert Path("out/precision.png").exists()


def test_the_rules_can_give_every_verdict():
    assert [verdicts.of_figure(30, measured) for measured in (30, 40, 41, np.inf)] == [R, C, N, N]
    assert [verdicts.share("", "", np.arange(100) < count).verdict for count in (95, 94, 79, 4)] == [R, C, D, N]
    assert [verdicts.spread("", figure, np.arange(1.0, 101)).verdict for figure in (50, 45, 10, 2)] == [R, C, D, N]


@pytest.mark.parametrize(
    ("name", "control"),
    [
        ("context-two", {"nodes.in.half_life": 0, "nodes.out.half_life": 0}),
        ("context-four", {"nodes.in.half_life": 0, "nodes.out.half_life": 0}),
        ("and-threshold", {"nodes.out.threshold": None}),
        ("and-resting", {"train.learn": ["connection_bias"]}),
        ("perceptron-nand", {"train.learn": ["weight"]}),
        ("palindrome", {"nodes.class.flavor": "linear"}),
        ("parity-hidden", {"nodes.hidden.flavor": "linear", "nodes.even.flavor": "linear"}),
        ("xor-logistic", {"nodes.hidden.flavor": "linear"}),
    ],
)
def test_a_scenario_converges_and_its_control_does_not(name, control):
    assert name != "context-four" or load(name).run(engine="simpy").status == "converged"  # most starts are chaotic
    assert [load(name).set(changes).run(engine="compiled").status for changes in ({}, control)] == [
        "converged",
        "max_passes",
    ]


@pytest.mark.parametrize("name", ["long-context", "temporal-order"])
def test_long_context_needs_long_half_lives(name):
    assert load(name).set({"nodes.memory.half_life": 1}).run().test.accuracy < 0.6


@pytest.mark.parametrize("name", sorted(bundled().keys() - {"homographs", "practice", "whale-codas"}))
def test_a_bundled_scenario_ends_as_it_says(name):
    failing = name in ("perceptron-xor", "palindrome-paper")
    engine = "simpy" if name == "spiking" else "compiled"
    assert (load(name).run(engine=engine).status in ("converged", "done")) != failing


@pytest.mark.parametrize("learn", [["weight"], ["weight", "offset"]])
def test_a_perceptron_has_a_proof_exactly_where_it_fails(learn):
    for table in itertools.product((0, 1), repeat=4):
        scenario = load("perceptron-nand").set({**gate(table), "train.learn": learn, "train.rate": 0.25})
        assert ("cannot all hold" in " ".join(scenario.check())) == (scenario.run().status == "max_passes")


def test_the_proof_for_xor_is_the_lessons(cli):
    done = cli("run", "perceptron-xor")
    assert done.returncode == 1
    for said in ("not linearly separable", "w(a) − 1 > 0", "w(b) − 1 > 0", "w(a) + w(b) − 1 ≤ 0"):
        assert said in done.stdout
