"""Users' flavors and daemons, and a network inside a user's own simulation."""

import math
from pathlib import Path

import numpy as np
import pytest
import simpy
from networks import worked_example

import flavornet
from flavornet import FlavornetError, Scenario, after, before, load


@flavornet.flavor(derivative=lambda x: math.cos(x) - x * math.sin(x))
def growing_cosine(x):
    return x * math.cos(x)


def test_a_users_flavor_learns_by_its_derivative(engine):
    examples, train = [{"input": [2], "target": [1]}], {"learn": ["offset"], "rate": 1, "max_passes": 1}
    scenario = Scenario(
        nodes={"a": {"flavor": "growing_cosine"}}, inputs="a", outputs="a", examples=examples, train=train
    )
    expected = (1 - 2 * math.cos(2)) * (math.cos(2) - 2 * math.sin(2))
    assert scenario.run(engine=engine).nodes["a"]["offset"] == pytest.approx(expected, abs=1e-14)


def test_the_command_line_takes_flavors_from_a_plugin_only(cli_json, refused):
    Path("p.py").write_text(
        "import flavornet\nflavornet.flavor(derivative=lambda x: 2.0, name='twice')(lambda x: 2 * x)"
    )
    command = "run", "decay", "--no-log", "--set", "nodes.reader.flavor=twice"
    assert "--plugin" in refused(*command)
    assert cli_json(*command, "--plugin", "p.py")["answers"][0] == [2.5]


def test_daemons_see_a_node_before_and_after_and_change_nothing():
    seen = []

    def watch(node, message):
        seen.append((node.name, node.last is not None))
        message.value = 99

    scenario = Scenario(**worked_example({"well": 0}))
    result = scenario.run(daemons=[before("activation", watch), after("activation", watch, node="sense")])
    assert seen == [("sense", False), ("sense", True)]
    assert result.answers.tolist() == scenario.run().answers.tolist()
    with pytest.raises(FlavornetError, match=r"watch \(after error\)"):
        scenario.run(engine="compiled", daemons=[after("error", watch)])


def test_a_live_network_answers_as_a_prediction_does():
    model, env = load("water-well").run().model, simpy.Environment(initial_time=0.7)
    net, heard = model.start(env), []

    def speaker():
        for word in ("eat", "well"):
            net.send(word)
            yield net.settled()
            heard.append(net.answers())
            yield env.timeout(1)

    env.run(env.process(speaker()))
    np.testing.assert_allclose(list(heard[-1].values()), list(model.predict("eat well").answers.values()), atol=1e-15)
    fired = net.node("word.eat")
    assert net.level("word.eat") == pytest.approx(fired.last.output / 2)
    assert "sine node with memory" in fired.describe()
    assert "error" in fired.which_operations()
