"""Settings that are valid, and yet make no difference to a run."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from flavornet.data.layout import DataFile
from flavornet.flavors.firing import DRAW
from flavornet.network import randomness
from flavornet.network.arrays import Flags, Integers, Words, blocks, run_starts
from flavornet.network.examples import Examples
from flavornet.network.graph import depths
from flavornet.network.network import HALF_LIFE, NOISE, RESTING_BIAS, Network
from flavornet.network.setup import Setup
from flavornet.network.time import NEVER, TICKS
from flavornet.scenario import staging
from flavornet.scenario.spec.scenario import Scenario
from flavornet.scenario.spec.training import Train
from flavornet.schema.problems import quoted
from flavornet.schema.sections import keys, written
from flavornet.schema.yamltree import Place

MOST_LAGS = 200  # a network with more different path delays is taken to meet every target


class Unused(NamedTuple):
    place: Place
    reason: str

    @property
    def key(self) -> str:
        return ".".join(map(str, self.place))

    def __str__(self) -> str:
        return f"{self.key} is unused: {self.reason}"

    def set_by(self, scenario: Scenario) -> str | None:
        """The key of the override that gave this setting, if one did."""
        return next((key for at, key in scenario.origin.changed.items() if self.place[: len(at)] == at), None)


def unused(scenario: Scenario, setup: Setup, fitted: Mapping[str, Any] | None = None) -> list[Unused]:
    """`fitted` is that of the model that the run goes on from."""
    found = [*_of_flavors(setup), *_of_network(scenario, setup), *_of_training(scenario, setup)]
    return [*found, *_of_examples(scenario, setup, fitted or {}), *_of_targets(scenario, setup)]


def noisy(network: Network) -> bool:
    """Whether a firing can come out differently when it is repeated."""
    draws = (name for group in network.groups for name in group.mixture.inputs if name.startswith(DRAW))
    own_chance = any(name != f"{DRAW}0" for name in draws) or any(
        group.mixture.messages for group in network.groups if group.mixture.sends
    )
    return own_chance or bool(network.centre[network.span(NOISE)].any())


def _of_flavors(setup: Setup) -> Iterator[Unused]:
    for group in setup.network.groups:
        mixture = group.mixture
        cause = "an earlier flavor's method replaces its own; list it first"
        if "activate" not in mixture.reads:
            cause = "fire never calls self.activate"
        for name in mixture.idle:
            yield Unused(("nodes", group.name, "flavor"), f"{name} makes no difference, since {cause}")


def _of_network(scenario: Scenario, setup: Setup) -> Iterator[Unused]:
    network, noise = setup.network, setup.conditions.noise
    test_noise = noise is not None and bool(np.nansum(noise))
    if scenario.test and scenario.test.repeats > 1 and not (test_noise or noisy(network)):
        yield Unused(("test", "repeats"), "nothing in the test is noisy, so every repeat is the same")
    # A stored scenario, which has no label, may have been given its waves by a migration.
    written = scenario.origin.label or ("waves",) in scenario.origin.changed
    wakes = network.wakes
    if (
        scenario.waves
        and written
        and depths(len(network.names), network.sender[wakes], network.receiver[wakes]).min() >= 0
    ):
        yield Unused(("waves",), "there is no loop for a wave to go round")


def _of_training(scenario: Scenario, setup: Setup) -> Iterator[Unused]:
    if setup.test_every and not setup.settings.max_passes:
        yield Unused(("test", "every"), "nothing is trained, so there are no passes to test between")
    if scenario.stages:
        yield from _of_stages(scenario, setup)
        return
    if (train := scenario.train) is None:
        return
    rule = setup.settings.rule
    if train.momentum and rule not in ("sgd", "paper"):
        yield Unused(("train", "momentum"), f"only the rules sgd and paper take it, and this is {rule}")
    if train.shuffle and rule == "levenberg-marquardt":
        yield Unused(("train", "shuffle"), f"{rule} takes all examples at once")
    if train.patience and setup.validation is None:
        yield Unused(("train", "patience"), "there is no train.validation to wait for")


def _of_stages(scenario: Scenario, setup: Setup) -> Iterator[Unused]:
    """A key of `train` is unused only if no stage has a use for it."""
    idle = [list(_of_training(*pair)) for pair in zip(staging.separate(scenario), setup.parts, strict=True)]
    for number, (stage, own) in enumerate(zip(scenario.stages, idle, strict=True)):
        for each in own:
            if each.place[-1] in (stage.train or ()):
                yield Unused(("stages", number, *each.place), each.reason)
            elif number == 0 and all(each.place in (other.place for other in others) for others in idle):
                yield each
    for name in written(scenario.train) if scenario.train else ():
        given = getattr(scenario.train, name) != keys(Train)[name].default
        if given and all(name in (stage.train or ()) for stage in scenario.stages):
            yield Unused(("train", name), "every stage has its own")


def _of_examples(scenario: Scenario, setup: Setup, fitted: Mapping[str, Any]) -> Iterator[Unused]:
    test, examples = scenario.test, scenario.examples
    if test and test.by and (test.file or test.examples) and setup.validation is None:
        yield Unused(("test", "by"), "the test has examples of its own, so none are held out")
    if isinstance(examples, DataFile):
        for key in ("scale", "min_count") if "layout" in fitted else ():
            if getattr(examples, key) not in (None, fitted["layout"].get(key, "none" if key == "scale" else 1)):
                yield Unused(("examples", key), "a saved model keeps the inputs and the scaling that it began with")
    elif examples and test and test.gap is not None and not scenario.needs_data:
        tested = test.examples if isinstance(test.examples, tuple) else examples
        if not any(example.text and example.gap is None for example in tested):
            yield Unused(("test", "gap"), "no test example is a text without a gap of its own")


def _of_targets(scenario: Scenario, setup: Setup) -> Iterator[Unused]:
    sets: dict[Place, Examples | None] = {("examples",): setup.examples}
    if scenario.test and (scenario.test.examples or scenario.test.file):
        sets["test", "examples" if scenario.test.examples else "file"] = setup.test
    for place, examples in sets.items():
        if examples is not None and (found := _first_unmet_target(setup.network, examples, setup.seed)):
            yield Unused((*place, "target"), found)


def _first_unmet_target(network: Network, examples: Examples, seed: int) -> str | None:
    """A timed target that meets its output at rest, whatever the weights."""
    timed = examples.reading_times < NEVER
    if not timed.any() or not len(examples.times):
        return None
    if network.needs_simpy or not network.wakes.all() or network.every.any() or examples.durations.any():
        return None
    if (lags := _lags(network, examples, int(examples.reading_times.max(initial=0, where=timed)))) is None:
        return None
    outputs = network.outputs
    remembers = network.initial([seed])[0][network.span(HALF_LIFE)][outputs] > 0
    began = np.full(len(examples), NEVER)
    np.minimum.at(began, examples.owners, examples.times)
    stimulated = np.concatenate([_moments(examples.owners[b], examples.times[b]) for b in blocks(len(examples.times))])
    stimulated.sort()
    for rows, targets in examples.target_rows.in_blocks():
        times = examples.reading_times[rows]
        owners = np.searchsorted(examples.reading_offsets, np.arange(rows.start, rows.stop), side="right") - 1
        unmet = ~np.isnan(targets) & timed[rows, None] & ~network.learned[network.span(RESTING_BIAS)][outputs]
        for group in set(network.group_of[outputs].tolist()):
            fires_then: Flags = np.zeros(len(times), dtype=bool)
            for lag in lags[group]:
                sought = _moments(owners, times - lag)
                fires_then |= stimulated[np.searchsorted(stimulated, sought) % len(stimulated)] == sought
            has_fired = times - began[owners] >= min(lags[group], default=NEVER)
            own = network.group_of[outputs] == group
            unmet[:, own] &= ~np.where(remembers[own], has_fired[:, None], fires_then[:, None])
        for reading, output in np.argwhere(unmet)[:1]:
            repair = "move the target to a time at which it fires" + ", or give it a half_life" * (
                not remembers[output]
            )
            return (
                f"{quoted(network.labels[output])} has a target at t={times[reading] / TICKS:g} in "
                f"{quoted(examples.titles[owners[reading]])}, which no firing meets; {repair}"
            )
    return None


def _moments(owners: Integers, times: Integers) -> Words:
    moments: Words = randomness.mix(owners.astype(np.uint64), times.astype(np.uint64))
    return moments


def _lags(network: Network, examples: Examples, longest: int) -> list[set[int]] | None:
    """For each group, how long after a stimulus its nodes can fire."""
    columns = network.group_of[network.sender], network.group_of[network.receiver], network.delay
    onward: list[list[tuple[int, int]]] = [[] for _ in network.groups]
    for sender, receiver, delay in set(
        zip(*(column[run_starts(*columns)].tolist() for column in columns), strict=True)
    ):
        onward[sender].append((receiver, delay))
    lags: list[set[int]] = [set() for _ in network.groups]
    waiting = [(group, 0) for group in np.unique(network.group_of[examples.nodes]).tolist()]
    while waiting:
        group, lag = waiting.pop()
        if lag <= longest and lag not in lags[group]:
            lags[group].add(lag)
            if len(lags[group]) > MOST_LAGS:
                return None
            waiting += [(receiver, lag + delay) for receiver, delay in onward[group]]
    return lags
