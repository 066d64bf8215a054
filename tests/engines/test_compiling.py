"""The compiled engine's own mathematics, and its cache, in real processes."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import flavornet
from flavornet import Scenario

SCRIPT = """
import json, sys, flavornet
from flavornet.engines.compiled import cache
made, make = [], cache._object_code
cache._object_code = lambda text: made.append(text) or make(text)
scenario = flavornet.Scenario(nodes={"a": {"flavor": "linear"}}, inputs="a", outputs="a", examples=[{"input": [3]}])
answer = scenario.run(engine="compiled").answers[0, 0]
print(json.dumps([answer, len(made), "numba" in sys.modules]))
"""


def answer_and_compilations(**environment):
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_second_process_compiles_nothing_until_a_formula_is_edited():
    shutil.copytree(Path(flavornet.__file__).parent, "flavornet")  # the same sources, so the same cache
    answer_and_compilations()
    assert answer_and_compilations() == [3, 0, False]
    formulas = Path("flavornet/network/decay.py")
    formulas.write_text(formulas.read_text().replace("kept == 1.0, output,", "kept == 1.0, output + 1.0,"))
    answer, *_ = answer_and_compilations()
    assert answer == 4


def test_it_runs_where_nothing_can_be_written():
    assert answer_and_compilations(FLAVORNET_CACHE=f"{os.devnull}/cache", PYTHONDONTWRITEBYTECODE="1") == [3, 1, False]


@pytest.mark.parametrize(
    ("flavor", "truth"), [("sine", np.sin), ("tanh", np.tanh), ("logistic", lambda x: 0.5 + 0.5 * np.tanh(x / 2))]
)
def test_the_polynomials_match_the_c_library(flavor, truth):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(40, 45)) * 10.0 ** random.uniform(-3, 12, size=(40, 1))
    examples = [{"input": row} for row in inputs]
    scenario = Scenario(nodes={"a": {"size": 45, "flavor": flavor}}, inputs="a", outputs="a", examples=examples)
    np.testing.assert_allclose(scenario.run(engine="compiled").answers, truth(inputs), rtol=0, atol=4e-16)


def test_a_sine_has_the_same_bits_alone_and_in_a_vector():
    """Alone, it takes a branch for each near quadrant."""
    near_turns = np.arange(-12, 13)[:, None] * np.pi / 4 + [0, 1e-9, -1e-15]
    angles = np.append(near_turns, np.random.default_rng(0).uniform(-9, 9, 405))

    def sines(size):
        examples = [{"input": row} for row in angles.reshape(-1, size)]
        scenario = Scenario(nodes={"a": {"size": size}}, inputs="a", outputs="a", examples=examples)
        return scenario.run(engine="compiled").answers.ravel()

    np.testing.assert_array_equal(sines(1), sines(16))
    np.testing.assert_allclose(sines(1), np.sin(angles), rtol=4e-16, atol=0)


def test_leaving_out_zeros_changes_no_sign():
    class Bearing(flavornet.Flavor):
        def activate(self, net):
            return math.atan2(net, -1)

    nodes = {"a": {"flavor": "linear", "connection_bias": -1}, "b": {"flavor": "bearing"}}
    scenario = Scenario(
        nodes=nodes, links=[{"from": "a", "to": "b"}], inputs="a", outputs=["a", "b"], examples=[{"input": [0]}]
    )
    for engine in ("simpy", "compiled"):
        assert repr(scenario.run(engine=engine).answers.tolist()) == repr([[0.0, math.pi]])
