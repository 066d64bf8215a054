"""One piece of a sweep's work: some seeds at one training point, made into rows of CSV."""

import csv
import io
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from flavornet import scenario as scenarios
from flavornet.engines.driving import Machinery
from flavornet.errors import FlavornetError
from flavornet.experiments.sweeps import along
from flavornet.experiments.sweeps.columns import Cells, test_figures, text
from flavornet.experiments.sweeps.design import Design, Point, resolved, seed_shapes
from flavornet.flavors import registry
from flavornet.network import stages
from flavornet.network.arrays import Integers
from flavornet.network.setup import Setup
from flavornet.network.state import CHECK, DIVERGED, STATUS, STATUSES, TEST, TrainingState
from flavornet.scenario import Scenario
from flavornet.training import many, own_splits
from flavornet.training.answers import Answers
from flavornet.training.curves import has_curves
from flavornet.training.own_splits import Trained
from flavornet.training.run import Options, Run
from flavornet.version import __version__

Pause = Callable[[], None]  # called often; it may raise to abandon the block
Setups = tuple[Scenario, Setup, list[Setup]]  # for training, and for each test point

_RECENT: dict[tuple[str, int], Setups] = {}
REMEMBERED = 3
HELD_VALUES = 1_000_000  # stimuli, targets and parameters, of the seeds whose splits are trained on together


class Block(NamedTuple):
    point: int
    first: int
    seeds: int


class Finished(NamedTuple):
    rows: bytes
    seconds: float


def csv_bytes(rows: Any) -> bytes:
    csv.writer(sink := io.StringIO(), lineterminator="\n").writerows(rows)
    return sink.getvalue().encode()


def _setups(design: Design, scenario: Scenario) -> Setups:
    setup = resolved(scenario, design.model)
    tests = [
        evolve(scenarios.resolve(scenarios.override(scenario, point), fitted=setup.fitted), network=setup.network)
        if point
        else setup
        for point in design.tests
    ]
    if any(design.files.get(path) != digest for test in tests for path, digest in test.files.items()):
        raise FlavornetError("a data file is not the same as when the sweep began")
    return scenario, setup, tests


def _at_point(design: Design, point: int) -> Setups:
    if (setups := _RECENT.get(key := (design.fingerprint, point))) is None:
        setups = _RECENT[key] = _setups(design, scenarios.override(design.scenario, design.trainings[point]))
        for old in list(_RECENT)[:-REMEMBERED]:
            _RECENT.pop(old, None)
    return setups


def compile_for(design: Design, seeds: int) -> None:
    """For the main thread, since Ctrl-C cannot stop another while it compiles."""
    for setup in _at_point(design, 0)[1].parts:
        state = TrainingState.start(setup.network, range(seeds), setup.settings.max_passes)
        Machinery(design.engine).engine(setup.network, setup.examples, setup.settings, state).advance(0)


def run_block(design: Design, block: Block, pause: Pause = lambda: None) -> Finished:
    if design.version != __version__:
        raise FlavornetError(f"a worker has flavornet {__version__}, and this is {design.version}; make them equal")
    registry.USERS.update(design.flavors)
    began, point, setups = time.perf_counter(), design.trainings[block.point], _at_point(design, block.point)
    seeds = np.arange(block.first, block.first + block.seeds)
    if design.model is None and seed_shapes(setups[1]):
        parts = []
        for some in np.array_split(seeds, -(-len(seeds) // _held_at_once(setups[1]))):
            own = [_setups(design, scenarios.override(setups[0], {"seed": seed})) for seed in some.tolist()]
            trained = own_splits.train([each[1] for each in own], pause) if design.engine == "compiled" else ()
            for k, (each, done) in enumerate(itertools.zip_longest(own, trained)):
                parts.append(_rows(design, point, each, some[k : k + 1], pause, done))
    elif design.model is None and (has_curves(setups[1]) or setups[1].stages):
        parts = [_rows(design, point, setups, seeds[k : k + 1], pause) for k in range(len(seeds))]
    else:
        parts = [_rows(design, point, setups, seeds, pause)]
    return Finished(b"".join(parts), time.perf_counter() - began)


def _held_at_once(setup: Setup) -> int:
    """How many setups like this one."""
    return max(
        HELD_VALUES // (len(setup.examples.times) + setup.examples.target_rows.size + len(setup.network.centre)), 1
    )


def _rows(
    design: Design, point: Point, setups: Setups, seeds: Integers, pause: Pause, done: Trained | None = None
) -> bytes:
    """By seed, then by test point, then by the point of a curve, then by example."""
    tables, names = [], design.columns.names
    for test_point, cells in zip(design.tests, _cells(design, setups, seeds, pause, done), strict=True):
        shape = (len(cells["seed"]), len(cells["example"]) if "example" in cells else 1)
        fixed = {key: text(value) for key, value in {**point, **test_point}.items()}
        columns = [
            np.broadcast_to(cells[name], shape).ravel().tolist() if name in cells else itertools.repeat(fixed.get(name))
            for name in names
        ]
        tables.append((zip(*columns, strict=False), shape[0] * shape[1] // len(seeds)))
    if len(tables) == 1:
        return csv_bytes(tables[0][0])
    return csv_bytes(row for _ in seeds for rows, each in tables for row in itertools.islice(rows, each))


def _cells(design: Design, setups: Setups, seeds: Integers, pause: Pause, done: Trained | None) -> Iterator[Cells]:
    """`done` is the outcome of training, if that has been had already."""
    (scenario, setup, tests), machinery = setups, Machinery(design.engine)
    if design.model is None and has_curves(setup):
        yield from along.cells(design.columns, machinery, setup, tests, int(seeds[0]), pause)
        return
    state, learned, folded = (*done, None) if done else _trained(design, scenario, setup, seeds, pause)
    trained = setup.examples if design.model else stages.current(setup, state).examples
    failed = state.rows[:, STATUS] == DIVERGED
    for test in tests:
        statuses, examples, answered = state.rows[:, STATUS].astype(np.int64), trained, learned
        figures = learned.figures(examples)
        if test.test:
            examples = test.test
            if folded is None:
                scoring = state.scoring(TEST)
                scoring.parameters[failed] = 0.0  # so that no run's faults reach the plan that all share
                test.conditions.impose(setup.network, scoring, examples)
                answered = many.score(machinery, setup, examples, scoring, pause).without(failed)
                statuses[scoring.rows[:, STATUS] == DIVERGED] = DIVERGED
            else:
                answered = folded
            figures |= test_figures(test, answered)
        per_run: Cells = {"seed": seeds, "status": np.array(STATUSES, dtype=object)[statuses], "passes": state.passes}
        per_run |= {name: state.passes for name in design.columns.points if name != "stage"}
        cells = {name: values[:, None] for name, values in (per_run | figures).items()}
        if design.columns.per_example:
            cells |= design.columns.of_examples(examples, answered, setup.network.labels, setup.settings.loss)
        yield cells


def _trained(
    design: Design, scenario: Scenario, setup: Setup, seeds: Sequence[int] | Integers, pause: Pause
) -> tuple[TrainingState, Answers, Answers | None]:
    """The state, the answers to the training examples, and those to the test if it is over folds."""
    machinery = Machinery(design.engine)
    if design.model:
        state = TrainingState(np.array(seeds, dtype=np.uint64), np.repeat(design.model.state.rows, len(seeds), axis=0))
        state.parameters[:] = design.model_at(scenario).state_for(setup).parameters
        check = TrainingState(design.model.state.seeds, state.rows[:1]).scoring(CHECK)
        answers = many.score(machinery, setup, setup.examples, check, pause)
        return state, answers.of_runs(np.zeros(len(seeds), dtype=np.int64)), None
    if setup.folds and setup.test:
        result = Run(scenario, setup, Options(design.engine, progress=lambda *_: pause(), warn=lambda _: None))()
        assert result.scores is not None
        if result.fault:
            result.model.state.rows[0, STATUS] = DIVERGED
        tested = Answers.scored(result.test) if result.test else Answers.missing(setup, setup.test)
        return result.model.state, Answers.scored(result.scores), tested
    state = TrainingState.start(setup.network, seeds, setup.settings.max_passes)
    return state, many.train(machinery, setup, state, pause), None
