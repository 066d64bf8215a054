"""From a scenario as written to the network, examples and settings of a run."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from attrs import evolve

from flavornet.errors import ScenarioError, listing, suggestion
from flavornet.model import census
from flavornet.model.arrays import Integers
from flavornet.model.examples import Examples
from flavornet.model.flavors import FLAVORS
from flavornet.model.network import Network
from flavornet.model.setup import Setup
from flavornet.scenario import learning
from flavornet.scenario.conditions import build_conditions
from flavornet.scenario.examples import Collector
from flavornet.scenario.links import linked, with_random_weights
from flavornet.scenario.names import Directory
from flavornet.scenario.nodes import unlinked
from flavornet.scenario.problems import Origin, Problems, quoted
from flavornet.scenario.records import plain
from flavornet.scenario.spec import EXAMPLES, Scenario

Fitted = Mapping[str, Any]  # JSON data taken from a training set; `fitted["names"][group]` names a group's nodes


def resolve(scenario: Scenario, *, fitted: Fitted | None = None, fold: int | None = None) -> Setup:
    """All that a run needs. `fitted` and `fold` matter only to scenarios with data files."""
    setup: Setup | None = None if scenario.needs_data else scenario.memo.get("setup")
    if setup is None or any(FLAVORS.get(group.flavor.name) != group.flavor for group in setup.network.groups):
        setup = build_setup(scenario, fitted or {}, Problems(scenario.origin))
    for examples in (setup.examples, setup.test, setup.validation):
        if examples is not None:
            census.refuse_runaways(setup.network, examples, scenario.max_firings)
    return setup


def build_setup(scenario: Scenario, fitted: Fitted, problems: Problems) -> Setup:
    """Reports every mistake of reference, together with those that `problems` already holds."""
    network, entry = _network(scenario, fitted, problems)
    settings = learning.settings(scenario, problems)
    conditions = build_conditions(scenario, network, entry, problems)
    if not len(network.inputs) or not len(network.outputs):
        problems.report()

    examples = test = None
    if scenario.examples is not None:
        examples = Collector(network, problems).collect(scenario.examples, scenario.gap, ("examples",))
    elif not problems:
        problems.add((), 'a scenario needs "examples" to run')
    if scenario.test and (tested := scenario.test.examples or scenario.examples):
        gap = scenario.gap if scenario.test.gap is None else scenario.test.gap
        place = ("test", "examples") if scenario.test.examples else ("examples",)
        test = Collector(network, problems).collect(tested, gap, place)
    if examples and settings.max_passes and np.isnan(examples.targets).all():
        problems.add(("train",), 'no example has a target to learn from; add one, or leave "train" out')
    problems.report()
    assert examples is not None

    setup = Setup(network, examples, settings, scenario.seed, test, conditions, document=plain(scenario), fitted=fitted)
    scenario.memo["setup"] = setup
    return setup


def build_network(scenario: Scenario, fitted: Fitted | None = None) -> Network:
    """The network alone, for which no data file is read."""
    problems = Problems(scenario.origin)
    network, _ = _network(scenario, fitted or {}, problems)
    problems.report()
    return network


def build_examples(
    scenario: Scenario, network: Network, fitted: Fitted | None, items: Iterable[object]
) -> tuple[Examples, list[str]]:
    """Examples to predict, each a text or an example, and notices about the words that were left out."""
    problems, unknown = Problems(Origin()), list[str]()
    listed = [{"text": item} if isinstance(item, str) else item for item in items]
    parsed = EXAMPLES.take(listed, ("examples",), problems)
    collector = Collector(network, problems, unknown)
    try:
        examples = collector.collect(parsed or (), scenario.gap, ("examples",))
        problems.report()
    except ScenarioError as error:
        raise ScenarioError("\n".join([str(error), *_left_out(unknown, collector.inputs)])) from None
    assert examples is not None
    census.refuse_runaways(network, examples, scenario.max_firings)
    return examples, _left_out(unknown, collector.inputs)


def _left_out(unknown: list[str], inputs: Directory) -> list[str]:
    words = list(dict.fromkeys(unknown))
    if len(words) > 3:
        return [f"{len(words):,} unknown words were left out: {listing(map(quoted, words))}"]
    return [f"the unknown word {quoted(word)} was left out; {suggestion(word, list(inputs.near))}" for word in words]


def _network(scenario: Scenario, fitted: Fitted, problems: Problems) -> tuple[Network, Integers]:
    """The network, fit to run only if nothing was wrong, and the entry of `links` that made each link."""
    if scenario.nodes == {}:
        problems.add(("nodes",), "nodes must not be empty")
    if not scenario.nodes or any(_size_unknown(scenario, name, problems) for name in scenario.nodes):
        problems.report()
    network = unlinked(scenario, fitted, problems)
    directory = Directory(network)
    inputs = directory.nodes(scenario.inputs or (), ("inputs",), problems)
    outputs = directory.nodes(scenario.outputs or (), ("outputs",), problems)
    if inputs is not None and outputs is not None:
        network = evolve(network, inputs=inputs, outputs=outputs)
    network, entry = linked(network, scenario, problems)
    if len(network.outputs) and not problems.under("links") and not problems.under("train"):
        network = with_random_weights(learning.fit_to_rule(network, scenario, entry, problems), scenario, entry)
    return network, entry


def _size_unknown(scenario: Scenario, name: str, problems: Problems) -> bool:
    """Whether a mistake hides which nodes an entry holds, so that references to it cannot be judged."""
    if not problems.under("nodes", name):
        return False
    misspelt = any(
        isinstance(place, tuple) and place[:2] == ("nodes", name) and message.endswith(('"size"?', '"names"?'))
        for place, message in problems.found
    )
    return misspelt or not scenario.nodes[name] or any(problems.under("nodes", name, key) for key in ("size", "names"))
