"""From a scenario as written to the network, examples and settings of a run."""

from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
from attrs import evolve

from flavornet import limits
from flavornet.data import files
from flavornet.data.layout import DataFile
from flavornet.errors import LimitError
from flavornet.network import firing_counts, paging
from flavornet.network.arrays import Integers
from flavornet.network.lazy_matrix import refuse_too_many
from flavornet.network.network import Network
from flavornet.network.setup import Recorded, Setup
from flavornet.scenario import defaults, learning, mixing, staging
from flavornet.scenario.conditions import build_conditions
from flavornet.scenario.datasets import Datasets
from flavornet.scenario.links import linked, with_random_weights
from flavornet.scenario.names import Directory
from flavornet.scenario.nodes import unlinked
from flavornet.scenario.prediction_inputs import Fitted
from flavornet.scenario.spec.scenario import Scenario
from flavornet.schema.problems import Invalid, Problems
from flavornet.schema.sections import plain
from flavornet.schema.validators import span_ticks


def resolve(scenario: Scenario, *, fitted: Fitted | None = None, fold: int | None = None) -> Setup:
    """All that a run needs. A saved model brings what it has `fitted`; `fold` is the one to test on."""
    setup: Setup | None = None if scenario.needs_data or fold is not None else scenario.memo.get("setup")
    if setup is None or _flavors_have_changed(scenario, setup.network):
        setup = build_setup(scenario, fitted, fold, Problems(scenario.origin))
    sets = [(own.examples, own) for own in setup.parts] + [(own.validation, own) for own in setup.parts]
    for examples, own in (*sets, (setup.test, setup)):
        if examples is not None:
            firing_counts.refuse_runaways(setup.network, examples, own.settings)
            if not paging.can_condense(examples, own.settings):
                refuse_too_many(len(examples.named), examples.target_rows.width)
    return setup


def _flavors_have_changed(scenario: Scenario, network: Network) -> bool:
    mixed = mixing.mixtures(scenario, Problems(scenario.origin))
    return any(mixed[group.name] != group.mixture for group in network.groups)


def build_setup(scenario: Scenario, fitted: Fitted | None, fold: int | None, problems: Problems) -> Setup:
    """Reports every mistake of reference, together with those that `problems` already holds."""
    setup = (_staged if scenario.stages else _single)(scenario, fitted, fold, problems)
    if fold is None:
        scenario.memo["setup"] = setup
    return setup


def _staged(scenario: Scenario, fitted: Fitted | None, fold: int | None, problems: Problems) -> Setup:
    problems.report()
    staging.check(scenario, problems)
    scenario = staging.with_files(scenario, problems)
    separate = staging.separate(scenario)

    def stages(fitted: Fitted | None) -> list[Setup]:
        return [_single(own, fitted, fold, staging.StageProblems(scenario, k)) for k, own in enumerate(separate)]

    # Written examples are best blamed within their stage, but data files need the names that all of them hold.
    listed = [] if isinstance(separate[0].examples, DataFile) else stages(fitted)
    whole = _single(staging.together(separate), fitted, fold, staging.StageProblems(scenario, 0))
    return staging.joined(scenario, whole, listed or stages(whole.fitted))


def _single(scenario: Scenario, fitted: Fitted | None, fold: int | None, problems: Problems) -> Setup:
    datasets = Datasets(scenario, fitted, fold, problems)
    scenario = datasets.scenario
    network, entry = _network(scenario, datasets.fitted, problems)
    settings = learning.settings(scenario, problems)
    conditions = build_conditions(scenario, network, entry, problems)
    recorded = _recorded(scenario, network, problems)
    if not len(network.inputs) or not len(network.outputs) or (scenario.needs_data and problems):
        problems.report()
    examples = datasets.own(network, datasets.parts.training, "training")
    if examples and datasets.scale_outputs(examples):
        scenario = datasets.scenario
        network, _ = _network(scenario, datasets.fitted, problems)
    if scenario.examples is None and not problems:
        problems.add((), 'a scenario needs "examples" to run')
    test, validation = datasets.tested(network), datasets.own(network, datasets.parts.validation, "validation")
    if examples and settings.max_passes and settings.rule != "hebb" and not examples.targeted.any():
        problems.add(("train",), 'no example has a target to learn from; add one, or leave "train" out')
    problems.report()
    assert examples is not None
    seen = datasets.seen
    if test and scenario.test and (repeats := scenario.test.repeats) > 1:
        if test.target_rows.size * repeats > limits.TARGET_VALUES:
            raise LimitError(f"{repeats:,} repeats of the test pass the limit of {limits.TARGET_VALUES:,} values")
        test, seen = test.repeated(repeats), None if seen is None else np.repeat(seen, repeats)
    document = plain(scenario)
    document["mixtures"] = mixing.as_data(scenario, {group.name: group.mixture for group in network.groups})
    for place, paths in datasets.paths.items():  # so that a log or a model finds them from anywhere
        reduce(getitem, place, document)["file"] = paths
    if scenario.study and scenario.study.observed and (names := scenario.study.observed.file):
        document["study"]["observed"]["file"] = _observed_paths(scenario, names)
    return Setup(
        network=network,
        examples=examples,
        settings=settings,
        seed=scenario.seed,
        test=test,
        conditions=conditions,
        validation=validation,
        patience=(scenario.train and scenario.train.patience) or 0,
        document=document,
        fitted=datasets.fitted,
        files=datasets.hashes,
        notices=list(dict.fromkeys(datasets.notices)),
        folds=scenario.test.folds or 0 if scenario.test and fold is None else 0,
        held_out=np.flatnonzero(datasets.parts.test),
        seen=seen,
        record=recorded,
        test_every=(scenario.test and scenario.test.every) or 0,
    )


def _recorded(scenario: Scenario, network: Network, problems: Problems) -> Recorded | None:
    if not (record := scenario.record):
        return None
    nodes: Integers | None = np.arange(len(network.names))
    if record.nodes:
        nodes = Directory(network).nodes(record.nodes, ("record", "nodes"), problems)
    with problems.at("record", "every"):
        return None if nodes is None else Recorded(nodes, span_ticks(record.every, "every") if record.every else 0)
    return None


def _observed_paths(scenario: Scenario, names: tuple[str, ...]) -> list[str]:
    try:
        return list(map(str, files.find(DataFile(file=names), scenario.origin, ("study", "observed"))))
    except Invalid:  # a run does not need them, and a sweep will say that they are missing
        return [str((scenario.origin.folder / Path(name).name).resolve()) for name in names]


def build_network(scenario: Scenario, fitted: Fitted | None = None) -> Network:
    """The network alone, for which no data file is read."""
    return network_with_entries(scenario, fitted)[0]


def network_with_entries(scenario: Scenario, fitted: Fitted | None = None) -> tuple[Network, Integers]:
    """With the entry of `links` that made each link."""
    if scenario.stages:
        networks, entries = zip(*(network_with_entries(own, fitted) for own in staging.separate(scenario)), strict=True)
        return staging.one_network(networks), entries[0]
    problems, fitted = Problems(scenario.origin), fitted or {}
    network, entry = _network(defaults.completed(scenario, fitted), fitted, problems)
    problems.report()
    return network, entry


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
