"""What a sweep is to run. Every point of its grid is checked before any run starts."""

import hashlib
import itertools
import json
import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from flavornet import limits
from flavornet import scenario as scenarios
from flavornet.engines.driving import Machinery
from flavornet.errors import FlavornetError, LimitError, ScenarioError
from flavornet.experiments.sweeps.columns import Columns
from flavornet.experiments.sweeps.observed import Observations, observations
from flavornet.flavors import registry
from flavornet.flavors.mixtures import Mixture
from flavornet.models.model import Model
from flavornet.network.setup import Setup
from flavornet.scenario import Scenario
from flavornet.scenario.overrides import typed_form
from flavornet.scenario.unused import Unused, noisy, unused
from flavornet.schema.yamltree import Place
from flavornet.training.curves import has_curves
from flavornet.training.trainers import engine_trains_alone
from flavornet.version import __version__

Point = Mapping[str, str]  # a value for each of some keys, as it would be typed
Grid = Mapping[str, Sequence[str]]
HOLDING_OUT = ("test.split", "test.folds", "test.by")


class Chance(NamedTuple):
    """Where the seed makes a difference."""

    training: bool
    test: bool


@frozen(eq=False)
class Design:
    """Runs come by training point and then by seed. Each is tested at every test point."""

    scenario: Scenario
    seeds: int
    grid: Grid
    trainings: Sequence[Point]
    tests: Sequence[Point]
    engine: str
    model: Model | None
    columns: Columns
    chance: Mapping[tuple[str, ...], Chance]  # by the values of all keys
    flavors: Mapping[str, type]  # those whose Python other machines need; the scenario holds the graphs of all
    files: Mapping[str, str]
    notices: Sequence[str]
    unused: Sequence[Unused]  # the settings that make no difference at any point
    observations: Observations | None
    trains: bool  # whether any run learns
    targeted: bool  # whether any example has a target
    values: int  # the most that one run holds, in its state and its answers
    in_step: bool  # whether every training point's runs can go side by side
    fingerprint: str
    version: str = __version__

    @property
    def runs(self) -> int:
        return self.seeds * len(self.trainings)

    def model_at(self, scenario: Scenario) -> Model:
        assert self.model is not None
        return _changed(self.model, scenario, self.grid)


def _changed(model: Model, scenario: Scenario, varied: Container[str]) -> Model:
    """With the values that are set or varied in place of those that it has learned."""
    places = [place for place, key in scenario.origin.changed.items() if key in varied]
    return model.taking(scenario, [*model.newly_set(scenario), *places])


def points(grid: Grid) -> list[Point]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def _holds_out(setup: Setup) -> bool:
    return bool(setup.folds or setup.validation is not None or (setup.held_out is not None and len(setup.held_out)))


def seed_shapes(setup: Setup) -> bool:
    """Whether another seed gives other links or another split, and so needs a setup of its own."""
    return _holds_out(setup) or setup.network.wired_at_random


def resolved(scenario: Scenario, model: Model | None) -> Setup:
    return scenarios.resolve(scenario, fitted=model.fitted if model else None)


def _shapes_training(key: str) -> bool:
    return key.startswith(("train", "stages")) or key in (*HOLDING_OUT, "test.every")


def _grid(scenario: Scenario, vary: Mapping[str, Iterable[object]], with_model: bool) -> Grid:
    """The scenario's own study, less what has been set since, with these keys added or replaced."""
    own = (scenario.study and scenario.study.vary) or {}
    own = {key: values for key, values in own.items() if not (with_model and _shapes_training(key))}
    grid = {key: values for key, values in own.items() if key not in scenario.origin.changed.values()} | dict(vary)
    typed = {}
    for key, values in grid.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise FlavornetError(f"--vary {key}: give a list of values")
        texts = typed[key] = [typed_form(value) for value in itertools.islice(values, limits.SWEEP_POINTS + 1)]
        if not texts or len(set(texts)) < len(texts):
            raise FlavornetError(f"--vary {key}: give one or more values, each once")
        if key.partition(".")[0] in ("seed", "engine", "study"):
            raise FlavornetError(f"--vary {key}: this cannot be varied; a sweep has --seeds and --engine")
        if with_model and _shapes_training(key):
            raise FlavornetError(f"--vary {key}: a saved model is not trained again, so this would change nothing")
    return typed


def _chance(setup: Setup, trains: bool) -> Chance:
    network, conditions = setup.network, setup.conditions
    presented = any(own.max_passes and (own.shuffle or own.dropout) for own in (part.settings for part in setup.parts))
    training = trains and (bool(network.draws) or presented or noisy(network) or seed_shapes(setup))
    noise = conditions.noise is not None and bool(np.nansum(conditions.noise))
    lesioned = any(0 < lesion.share < 1 for lesion in conditions.lesions)
    return Chance(training, training or noise or lesioned or noisy(network))


def _setup_at(scenario: Scenario, point: Point, model: Model | None) -> tuple[Scenario, Setup]:
    try:
        changed = scenarios.override(scenario, point)
        setup = resolved(changed, model)
    except ScenarioError as error:
        message = str(error)
        for key in point:
            message = message.replace(f"--set {key}:", f"--vary {key}:")
        raise ScenarioError(message) from None
    if model:
        model.state_for(setup)  # refuses another network
        typed = any(place[0] in ("nodes", "links") for place in changed.origin.changed)
        if typed and _changed(model, changed, point).overrules(setup):
            raise FlavornetError(
                "the model has learned values that this scenario starts elsewhere, which would change nothing; "
                "to replace them, set their own key, as in --set links.0.weight=0"
            )
        if setup.folds:
            raise FlavornetError("a saved model has learned from every fold; give it a test with --set test.file=PATH")
    return changed, setup


def design(
    scenario: Scenario,
    seeds: int | None,
    vary: Mapping[str, Iterable[object]],
    per_example: bool | None,
    engine: str | None,
    model: Model | None,
) -> Design:
    study = scenario.study or scenarios.Study()
    seeds = study.seeds if seeds is None else seeds
    grid = _grid(scenario, vary, model is not None)
    count = math.prod(map(len, grid.values()))
    if not isinstance(seeds, int | np.integer) or seeds < 1:
        raise FlavornetError(f"a sweep needs a number of seeds, at least 1, and not {seeds}")
    seeds = int(seeds)
    if count > limits.SWEEP_POINTS:
        raise LimitError(f"the grid passes the limit of {limits.SWEEP_POINTS:,} points")
    if seeds * count > limits.SWEEP_RUNS:
        raise LimitError(f"{seeds * count:,} runs pass the limit of {limits.SWEEP_RUNS:,} in one sweep")
    if model and model.seed != scenario.seed:
        scenario = scenarios.override(scenario, {"seed": model.seed})

    columns = Columns(tuple(grid), study.per_example if per_example is None else per_example)
    chance, files, notices, flavors = {}, dict[str, str](), list[str](), dict[str, type]()
    mixtures: dict[str, object] = {}
    values, in_step, folds, needs_simpy = 1, True, False, False
    holds_out, idle_at = False, list[dict[Place, Unused]]()
    trains = targeted = False
    for point in points(grid):
        changed, setup = _setup_at(scenario, point, model)
        setup.refuse_too_many_answers("a sweep")
        chance[tuple(point.values())] = _chance(setup, model is None)
        columns = columns.with_those_of(evolve(setup, stages=(), test_every=0) if model else setup)
        if columns.per_example and _holds_out(setup) and not model:  # another seed may train on other labels
            whole = scenarios.resolve(scenarios.override(changed, {"test": None}))
            columns = evolve(columns, outputs=columns.with_those_of(whole).outputs)
        files |= setup.files
        notices += setup.notices
        if setup.seen is not None and setup.seen.any():
            notices.append("some test examples also occur in training; the test_unseen columns are of the others")
        mixtures |= setup.document["mixtures"]
        names = (name for group in setup.network.groups if group.mixture.needs_python for name in group.mixture.flavors)
        flavors |= {name: registry.USERS[name] for name in names if name in registry.USERS}
        answers = setup.examples.target_rows.size + (setup.test.target_rows.size if setup.test else 0)
        if has_curves(setup) and not model:
            answers *= len(setup.parts) + (setup.test_every and setup.settings.max_passes // setup.test_every)
            in_step = False
        values = max(values, 8 * len(setup.network.centre) + answers)
        in_step &= engine_trains_alone(setup) and not seed_shapes(setup)
        needs_simpy |= setup.network.needs_simpy
        folds, holds_out = folds or bool(setup.folds), holds_out or _holds_out(setup)
        here = {each.place: each for each in unused(changed, setup, model.fitted if model else None)}
        idle_at.append(here)
        trains |= model is None and setup.settings.max_passes > 0
        targeted |= any(each and each.targeted.any() for each in (setup.examples, setup.test))

    engine = Machinery(engine or ("simpy" if needs_simpy else "compiled")).name
    observed = observations(scenario, evolve(columns, per_example=True))
    if observed and not {observed.y, *observed.names} <= {*columns.names, "converged"}:
        if per_example is None:  # they are compared by tag, or with a value of single examples
            return design(scenario, seeds, vary, True, engine, model)
        observed = None
    idle = [each for place, each in idle_at[0].items() if all(place in here for here in idle_at)]
    late = {key: texts for key, texts in grid.items() if key.startswith("test.") and not _shapes_training(key)}
    if folds or "test" in grid or (holds_out and not model and {"test.file", "test.examples"} & set(late)):
        late = {}
    early = {key: texts for key, texts in grid.items() if key not in late}
    scenario = scenario.replacing(mixtures={request: Mixture.of(data) for request, data in mixtures.items()})
    document = scenarios.to_document(scenario) | {"description": None, "study": None}
    hashes = list(files.values())  # without their paths, so that a sweep goes on in a folder that has moved
    digest = hashlib.sha256(json.dumps([__version__, document, grid, seeds, columns.names, engine, hashes]).encode())
    digest.update(model.state.rows.tobytes() if model else b"")
    return Design(
        scenario=scenario,
        seeds=seeds,
        grid=grid,
        trainings=points(early),
        tests=points(late),
        engine=engine,
        model=model,
        columns=columns,
        chance=chance,
        flavors=flavors,
        files=files,
        notices=list(dict.fromkeys(notices)),
        unused=idle,
        observations=observed,
        trains=trains,
        targeted=targeted,
        values=values,
        in_step=in_step and engine == "compiled",
        fingerprint=digest.hexdigest(),
    )
