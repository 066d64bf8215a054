"""Lanes and threads change no bit."""

import os

import numpy as np
import pytest

from flavornet import Scenario
from flavornet.engines.compiled import sharing, spreading, turns
from flavornet.engines.driving import Machinery, scorer
from flavornet.experiments.sweeps import blocks
from flavornet.experiments.sweeps.design import design
from flavornet.network.state import TEST, TrainingState
from flavornet.scenario import resolve
from flavornet.training import own_splits


def table(rows, hidden, **keys):
    inputs = np.random.default_rng(0).normal(size=(rows, 3))
    return Scenario(
        nodes={"x": {"size": 3}, "hidden": {"size": hidden, "noise": 0.1}, "y": {"names": ["no", "yes"]}},
        links=[{"from": "x", "to": "hidden"}, {"from": "hidden", "to": "y"}],
        inputs="x",
        outputs="y",
        examples=[{"input": row, "target": "yes" if row.sum() > 0 else "no"} for row in inputs],
        **keys,
    )


def race():
    node = {"names": ["a", "b"], "flavor": "accumulating", "every": 1, "noise": 0.3}
    examples = [{"input": [drift, 0.1], "for": span, "target": "a"} for drift, span in ((0.2, 40), (0.3, 9))]
    keys = {"respond": {"level": 2}, "test": {"repeats": 300}}
    return Scenario(nodes={"sum": node}, inputs="sum", outputs="sum", examples=examples, **keys)


@pytest.mark.parametrize(
    ("scenario", "lanes"),
    [
        (table(700, 4, test={}, train={"loss": "softmax"}), spreading.LANES),
        (table(700, 9, test={}), 1),
        (race(), spreading.LANES),
    ],
    ids=["narrow", "wide", "trials"],
)
def test_a_spread_pass_gives_the_bits_of_a_plain_one(scenario, lanes, monkeypatch):
    setup, used, prepare = resolve(scenario), [], spreading.prepare
    monkeypatch.setattr(spreading, "prepare", lambda *given, **more: used.append(given[3]) or prepare(*given, **more))

    def tested(seconds):
        monkeypatch.setattr(sharing, "SPREAD_SECONDS", seconds)
        state = TrainingState.start(setup.network, [3], 0).scoring(TEST)
        run = scorer(Machinery("compiled"), setup.network, setup.test, setup.settings, state)
        for budget in (1, 20, 10**6):
            summary = run.step(budget)
        return summary, run.readings, run.all_responses, state.rows

    plain = tested(np.inf)
    assert not used
    np.testing.assert_equal(tested(0), plain)
    assert set(used) == {lanes}


def test_runs_that_shuffle_go_side_by_side_and_match_their_own_runs():
    scenario = table(30, 4, train={"shuffle": True, "max_passes": 3, "batch": 4, "dropout": 0.1, "loss": "softmax"})
    setup = resolve(scenario)
    state = TrainingState.start(setup.network, range(40), 3)
    assert (
        len(Machinery("compiled").engine(setup.network, setup.examples, setup.settings, state).job.seats)
        == spreading.LANES
    )
    errors = scenario.sweep(70).table["max_error"]
    assert [errors[seed] for seed in (0, 33, 69)] == [
        scenario.run(seed=seed, engine="compiled").max_error for seed in (0, 33, 69)
    ]


def test_folds_give_the_same_on_any_number_of_threads(monkeypatch):
    scenario, answers = table(40, 4, test={"folds": 5}, train={"max_passes": 3, "loss": "softmax"}), []
    for threads in (1, 3):
        monkeypatch.setattr("flavornet.training.run.free_cores", lambda threads=threads: threads)
        answers.append(scenario.run(engine="compiled").test.readings)
    assert np.isfinite(answers[0]).all()
    np.testing.assert_equal(*answers)


@pytest.mark.parametrize("layers", [1, 2])
def test_recurrent_gradients_that_are_added_together_are_those_of_simpy_and_of_lanes(layers):
    names = [f"memory{k}" for k in range(layers)]
    nodes = {name: {"size": 21, "flavor": "tanh", "half_life": 2} for name in names}
    links = [{"from": a, "to": b} for a, b in zip(["word", *names], [*names, "out"], strict=True)]
    scenario = Scenario(
        nodes=nodes | {"word": {"names": ["a", "b"]}, "out": {}},
        links=links + [{"from": name, "to": name, "passive": True} for name in names],
        inputs="word",
        outputs="out",
        examples=[{"text": "a b b a b a a b b a b", "target": [0.5]}, {"text": "b a a", "target": [0]}],
        train={"learn": ["weight"], "rate": 0.1, "max_passes": 2, "tolerance": None},
    )
    simpy, alone = (scenario.run(engine=engine, seed=0) for engine in ("simpy", "compiled"))
    np.testing.assert_allclose(alone.model.parameters, simpy.model.parameters, rtol=1e-9, atol=1e-12)
    assert scenario.sweep(32, jobs=1).table["max_error"][0] == alone.max_error


def from_file(folder, hidden, train, blanks=0.0):
    random = np.random.default_rng(0)
    rows = [
        ",".join([*("" if random.random() < blanks else f"{x:.3f}" for x in row), "pq"[int(row[0] * row[1] > 0)]])
        for row in random.normal(size=(60, 3))
    ]
    (folder / "rows.csv").write_text("\n".join(["a,b,c,y", *rows]))
    return Scenario(
        nodes={"x": {"names": "from-data"}, "hidden": hidden, "y": {"names": "from-data", "flavor": "linear"}},
        links=[{"from": "x", "to": "hidden"}, {"from": "hidden", "to": "y"}],
        inputs="x",
        outputs="y",
        examples={"file": str(folder / "rows.csv"), "inputs": ["a", "b", "c"], "target": "y"},
        train={"rate": 0.2, "learn": ["weight", "offset"], "max_passes": 30} | train,
        test={"split": 0.2},
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("hidden", "train", "blanks"),
    [
        ({"size": 4}, {"validation": 0.2, "patience": 2, "rule": "adam", "batch": 7, "shuffle": True}, 0),
        ({"size": 9, "noise": 0.1}, {"validation": 0.2, "patience": 1, "dropout": 0.1, "tolerance": 1.1}, 0),
        ({"size": 4}, {"validation": 0.2, "patience": 3, "batch": 4, "shuffle": True}, 0.2),
        ({"size": 4, "flavor": "linear"}, {"rate": 0.3}, 0),
    ],
    ids=["batches", "chance", "unlike examples", "some diverge"],
)
def test_seeds_with_splits_of_their_own_go_together_and_match_their_own_runs(
    hidden, train, blanks, tmp_path, monkeypatch
):
    scenario, together, in_rounds = from_file(tmp_path, hidden, train, blanks), [], own_splits._in_rounds
    monkeypatch.setattr(own_splits, "_in_rounds", lambda *given: together.append(given[0]) or in_rounds(*given))
    planned = design(scenario, 20, {}, False, "compiled", None)
    found = blocks.run_block(planned, blocks.Block(0, 0, 20)).rows
    assert len(together[0]) > 15
    assert len({len(setup.examples) for setup in together[0]}) > 1
    assert len({row.split(b",", 1)[1][:14] for row in found.splitlines()}) > 3  # they end in several ways
    assert (b"diverged" in found) == (hidden.get("flavor") == "linear")
    monkeypatch.setattr(own_splits, "FEWEST", 100)
    assert found == blocks.run_block(planned, blocks.Block(0, 0, 20)).rows


@pytest.fixture
def turns_taken(monkeypatch):
    """Threads take turns wherever they can, whether or not it pays. Gives how many examples each try presented."""
    taken, present = [], turns.present
    monkeypatch.setattr(turns, "LEAST_IN_ALL", 0.0)
    monkeypatch.setattr(turns, "repays", lambda *_: True)
    monkeypatch.setattr(turns, "present", lambda *given: taken.append(present(*given[:-1], 1.0)) or taken[-1])
    return taken


def trained_alone(scenario, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(turns, "repays", lambda *_: False)
        return scenario.run(engine="compiled")


@pytest.mark.skipif(not hasattr(os, "sched_yield"), reason="threads take no turns here")
class TestTurns:
    def test_a_batch_on_threads_gives_the_bits_of_one_thread(self, turns_taken, monkeypatch):
        train = {"rule": "adam", "batch": 6, "shuffle": True, "dropout": 0.1, "loss": "softmax", "max_passes": 3}
        links = [{"from": a, "to": b} for a, b in (("x", "hidden"), ("hidden", "more"), ("more", "y"))]
        scenario = table(100, 9, train=train | {"learn": ["weight", "offset"]}, test={})
        scenario = scenario.set(nodes=dict(scenario.nodes, more={"size": 12}), links=links)
        alone, shared = trained_alone(scenario, monkeypatch), scenario.run(engine="compiled")
        assert sum(turns_taken) > 450
        np.testing.assert_equal(shared.model.state.rows, alone.model.state.rows)
        np.testing.assert_equal(shared.history.curve(), alone.history.curve())
        np.testing.assert_equal(shared.test.readings, alone.test.readings)

    def test_a_fault_is_found_where_one_thread_finds_it(self, turns_taken, monkeypatch):
        scenario = table(100, 9, train={"batch": 5, "shuffle": True, "rate": 1e9, "max_passes": 3})
        scenario = scenario.set({"nodes.hidden.flavor": "linear", "nodes.y.flavor": "linear"})
        alone, shared = trained_alone(scenario, monkeypatch), scenario.run(engine="compiled")
        assert 0 in turns_taken
        assert (shared.status, shared.fault) == ("diverged", alone.fault)
        np.testing.assert_equal(shared.model.parameters, alone.model.parameters)

    def test_threads_that_are_late_are_stopped_and_rested(self, monkeypatch):
        scenario = table(2000, 30, train={"batch": 8, "max_passes": 2})
        alone, present, tries = trained_alone(scenario, monkeypatch), turns.present, []
        turns._patience.cache_clear()
        monkeypatch.setattr(turns, "free_cores", lambda: 2)
        monkeypatch.setattr(turns, "LEAST_EACH", 0.0)
        monkeypatch.setattr(turns, "LEAST_IN_ALL", 0.0)
        monkeypatch.setattr(turns, "present", lambda *given: tries.append(given[0]) or present(*given[:-1], 0.0))
        shared = scenario.run(engine="compiled")
        assert turns._patience(tries[0], True).rest > 0
        np.testing.assert_equal(shared.model.state.rows, alone.model.state.rows)
