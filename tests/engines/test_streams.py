"""A long stream is presented a page at a time. Pages of a few events must give what one whole example does."""

import tracemalloc

import numpy as np
import pytest

import flavornet
from flavornet.cli import main
from flavornet.engines.driving import Machinery
from flavornet.errors import LimitError
from flavornet.network import paging
from flavornet.network.state import TrainingState
from flavornet.training.run import Run
from flavornet.training.trainers import trainer

ENGINES = ("simpy", "compiled")
RECURRENT = {"from": "hidden", "to": "hidden", "weight": {"normal": [0, 0.3]}}
# What is still under way where a page ends: levels, state, outputs in flight, ticks, and stimuli that are held.
NETWORKS = {
    "context": ({"half_life": "inf", "carry": 0}, RECURRENT | {"passive": True}, {}),
    "delays": ({"half_life": 2}, {"from": "word", "to": "hidden", "delay": 7.5}, {}),
    "state": ({"flavor": "integrating", "half_life": 1}, RECURRENT | {"passive": True, "delay": 3}, {}),
    "clock": ({"half_life": 3, "every": 0.7, "noise": 0.1}, RECURRENT | {"passive": True}, {"for": 9}),
}


def in_pages(monkeypatch, stimuli=5, held=10**9):
    monkeypatch.setattr(paging, "STIMULI", stimuli)
    monkeypatch.setattr(paging, "HELD_ANSWERS", held)


def written(kind):
    hidden, link, manner = NETWORKS[kind]
    random = np.random.default_rng(1)

    def events():
        times = random.integers(0, 3, 40).cumsum().tolist()  # some coincide
        asked = [{"target": random.random(2).tolist()} if random.random() < 0.7 else {} for _ in times]
        return [
            {"at": t, "input": f"word.{random.integers(3)}"} | manner | own for t, own in zip(times, asked, strict=True)
        ]

    return flavornet.Scenario(
        nodes={
            "word": {"size": 3, "flavor": "linear", "half_life": 1},
            "hidden": {"size": 9, "flavor": "tanh"} | hidden,
            "out": {"size": 2, "flavor": "linear", "half_life": 5},
        },
        links=[{"from": "word", "to": "hidden"}, link, {"from": "hidden", "to": "out"}],
        inputs=["word"],
        outputs=["out"],
        examples=[{"events": events(), "weight": weight} for weight in (1, 0.5, 2)],
        train={"rule": "adam", "rate": 0.01, "learn": ["weight", "half_life"], "window": 3, "max_passes": 2}
        | {"shuffle": True, "dropout": 0.1},
        test={"examples": [{"events": events()}]},
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", NETWORKS)
def test_pages_change_nothing(kind, engine, monkeypatch):
    whole = written(kind).run(engine=engine)
    in_pages(monkeypatch)
    paged = written(kind).run(engine=engine)
    assert paging.suits(paged.setup.examples, paged.setup.settings)
    assert not np.array_equal(whole.model.parameters, whole.model.network.initial([0])[0])
    np.testing.assert_array_equal(paged.model.parameters, whole.model.parameters)
    np.testing.assert_array_equal(paged.scores.readings, whole.scores.readings)
    np.testing.assert_array_equal(paged.test.readings, whole.test.readings)
    np.testing.assert_array_equal(paged.history.curve(), whole.history.curve())


def words(tmp_path, count, kinds=6, **changes):
    said = np.random.default_rng(0).integers(kinds, size=count) // np.resize([1, 2], count)
    path = tmp_path / f"{count}.tsv"
    path.write_text("word\n" + "".join(f"w{word}\n" for word in said.tolist()))
    return flavornet.load("elman-sentences").set({"examples.file": str(path), "nodes.hidden.size": 4}, **changes)


@pytest.mark.parametrize("engine", ENGINES)
def test_answers_that_are_let_go_leave_the_same_scores_and_can_be_made_again(engine, tmp_path, monkeypatch):
    scenario = words(tmp_path, 200).set({"train.validation": 0.2, "train.max_passes": 3, "test.split": 0.2})
    whole = scenario.run(engine=engine)
    in_pages(monkeypatch, held=10)
    paged = scenario.run(engine=engine)
    assert paged.scores.condensed and paged.test.condensed
    expected, found = whole.to_dict(), paged.to_dict()
    assert expected["test"].pop("auc") and expected["test"].pop("baseline_auc")
    assert found.pop("validation_loss") == pytest.approx(expected.pop("validation_loss"), rel=1e-12)
    assert found == expected
    assert str(paged).splitlines()[:11] == str(whole).splitlines()[:11]
    assert paged.test.confusions() == whole.test.confusions()
    np.testing.assert_array_equal(paged.levels["level"], whole.levels["level"])


def test_a_paged_stream_is_logged_explained_and_predicted(tmp_path, monkeypatch):
    scenario = words(tmp_path, 60)
    whole = scenario.run(log=tmp_path / "whole.jsonl")
    in_pages(monkeypatch, held=10)
    paged = scenario.run(log=tmp_path / "paged.jsonl")
    ends = [list(flavornet.Log(result.log).select(kind="answer")) for result in (whole, paged)]
    assert len(ends[0]) == 3
    for one, other in zip(*ends, strict=True):
        assert [(each.t, each.answers) for each in one.readings] == [(each.t, each.answers) for each in other.readings]
    assert flavornet.Log(paged.log).replay().same
    predicted = paged.model.predict_files(tmp_path / "60.tsv")
    np.testing.assert_array_equal(predicted.scores.readings[54:59], whole.test.readings[:5])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_stream_that_diverges_has_no_scores(engine, tmp_path, monkeypatch):
    changes = {"nodes.hidden.flavor": "linear", "links.context.weight": 1e30}
    whole = words(tmp_path, 200).set(changes).run(engine=engine)
    in_pages(monkeypatch, held=10)
    paged = words(tmp_path, 200).set(changes).run(engine=engine)
    assert (paged.status, paged.fault) == ("diverged", whole.fault)
    assert np.isnan([paged.max_error, paged.scores.accuracy]).all()


def test_training_takes_no_more_memory_on_a_longer_stream(tmp_path, monkeypatch):
    in_pages(monkeypatch, stimuli=500, held=10)

    def peak(count):
        setup = words(tmp_path, count, kinds=50, test=None).prepare().setup
        run = trainer(setup, TrainingState.start(setup.network, [0], 1), Machinery("compiled", condensing=True))
        tracemalloc.start()
        run.finish()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1000)  # which compiles
    assert peak(40_000) < 1.1 * peak(4000)


def test_only_a_run_on_a_stream_of_labels_may_pass_the_limit_on_answers(tmp_path, monkeypatch, capsys):
    in_pages(monkeypatch, stimuli=50, held=10)
    monkeypatch.setattr(flavornet.limits, "TARGET_VALUES", 2000)
    monkeypatch.setattr("flavornet.network.arrays.BLOCK", 1000)
    result = words(tmp_path, 1000).run()
    assert 0 < result.scores.accuracy < 1
    with pytest.raises(LimitError, match="901 answers of 6 outputs"):
        _ = result.scores.readings
    with pytest.raises(LimitError, match="901 answers of 6 outputs"):
        words(tmp_path, 1000).set({"train.window": None}).prepare()
    with pytest.raises(LimitError, match="a sweep needs them all"):
        words(tmp_path, 1000).sweep(2)
    monkeypatch.setattr(Run, "__call__", lambda _: pytest.fail("it was trained"))
    assert main(["run", "elman-sentences", "--set", f"examples.file={tmp_path / '1000.tsv'}", "--json"]) == 2
    assert "--json needs them all" in capsys.readouterr().err


@pytest.mark.parametrize("engine", ENGINES)
def test_the_stretch_before_a_test_is_not_one_window(engine, tmp_path, monkeypatch):
    in_pages(monkeypatch, stimuli=150)
    assert words(tmp_path, 400, max_firings=500).run(engine=engine).test.accuracy > 0


def test_rows_that_are_a_third_apart_do_not_drift(tmp_path):
    times = words(tmp_path, 301, gap="1/3", test=None).prepare().setup.examples.times
    assert (times[1], times[-1]) == (333_333_333, 100_000_000_000)
