import csv
import logging
from pathlib import Path

import numpy as np
import pytest
from networks import awkward_document
from scipy import stats

from flavornet import FlavornetError, Scenario, load
from flavornet.experiments.sweeps import blocks, running
from flavornet.experiments.sweeps.result import SweepInterrupted

RATES = {"train.rate": [0.1, 0.6]}


def same(first, second, **tolerance):
    assert list(first) == list(second)
    for name, column in first.items():
        if column.dtype.kind == "f" and tolerance:
            np.testing.assert_allclose(column, second[name], **tolerance)
        else:
            np.testing.assert_array_equal(column, second[name])


def test_a_row_is_the_run_alone_whatever_the_jobs():
    scenario = load("water-well")
    table = scenario.sweep(70, RATES, jobs=1).table
    same(table, scenario.sweep(70, RATES, jobs=3).table)
    for row in (0, 69, 103):
        alone = scenario.set({"train.rate": table["train.rate"][row]}).run(
            seed=int(table["seed"][row]), engine="compiled"
        )
        assert (alone.passes, alone.max_error) == (table["passes"][row], table["max_error"][row])
        assert alone.test.max_error == table["test_max_error"][row]


@pytest.mark.parametrize("name", ["forgetting", "priming", "reber"])
def test_both_engines_give_the_same_table(name):
    scenario = load(name).set({"train.max_passes": 1})
    if name == "reber":
        rows = (scenario.origin.folder / "data/reber.tsv").read_text().splitlines(keepends=True)
        Path("few.tsv").write_text("".join(rows[:120]))
        scenario = scenario.set({"examples.file": "few.tsv"})
    vary = {} if name == "reber" else {"test.gap": [1, 300]}
    same(*(scenario.sweep(2, vary, per_example=True, engine=e).table for e in ("simpy", "compiled")), atol=1e-10)


def test_failures_are_counted_in_the_share_and_the_quartiles():
    sweep = load("context-four").sweep(200, {"train.rate": [0.3, 1]})
    some, none = sweep.summary
    good = int((sweep.table["status"][:200] == "converged").sum())
    assert some.statuses["converged"] == good < 100
    assert some.converged.interval == pytest.approx(stats.binomtest(good, 200).proportion_ci(method="wilson"))
    assert some.passes[1] == np.inf
    assert sum(none.statuses.values()) == 200 > 0 < none.statuses["diverged"]


def test_identical_runs_get_no_statistics(cli):
    printed = cli("sweep", "xor", "--seeds", 5).stdout
    assert "Nothing in this scenario is random" in printed
    assert "%" not in printed


@pytest.mark.parametrize("out", ["runs.csv", "runs.parquet"])
def test_an_interrupted_sweep_goes_on_without_loss_or_repeat(out, monkeypatch):
    def stop(done, _):
        if done > 100:
            raise KeyboardInterrupt

    monkeypatch.setattr(running, "BLOCK_SECONDS", 0)
    scenario = load("water-well")
    with pytest.raises(SweepInterrupted) as stopped:
        scenario.sweep(150, RATES, out=out, progress=stop)
    resumed = scenario.sweep(150, RATES, out=out)
    assert 100 < resumed.resumed == stopped.value.done < 300
    same(resumed.table, scenario.sweep(150, RATES).table)
    with pytest.raises(FlavornetError, match="left alone"):
        scenario.sweep(151, RATES, out=out)


def test_a_table_that_was_cut_in_a_row_is_completed():
    load("water-well").sweep(20, out="runs.csv", per_example=True)
    whole = Path("runs.csv").read_bytes()
    for cut in (5, len(whole) // 2, len(whole) - 3):
        Path("runs.csv").write_bytes(whole[:cut])
        load("water-well").sweep(20, out="runs.csv", per_example=True)
        assert Path("runs.csv").read_bytes() == whole


def test_settings_of_the_test_alone_need_one_training(monkeypatch):
    trained, train = [], blocks.many.train
    monkeypatch.setattr(blocks.many, "train", lambda *given: trained.extend(given[2].seeds) or train(*given))
    table = load("water-well").sweep(3, {"test.gap": [1, 2], "test.noise": [0, 0.1]}).table
    assert (sorted(trained), len(table["seed"])) == ([0, 1, 2], 12)


def test_a_saved_model_is_tested_under_lesions_and_left_whole(cli):
    result = load("water-well").set({"test": [{"text": "water well", "target": "noun"}]}).run(save="model")
    saved, lesions = Path("model").read_bytes(), "test.lesions=[],[{nodes: word.water}],[{from: word, to: sense}]"
    assert cli("sweep", "--model", "model", "--vary", lesions, "--per-example", "--out", "t.csv").returncode == 0
    with open("t.csv") as file:
        outputs = [float(row["output.noun"]) for row in csv.DictReader(file)]
    assert outputs == pytest.approx([result.answers[0, 0], result.model.predict("well").answers["noun"], 0])
    assert Path("model").read_bytes() == saved


@pytest.mark.parametrize(
    ("vary", "message"),
    [("train.rat=1,2", '"rate"'), ("nodes.wrd.half_life=1", '"word"'), ("test.lesions=[],[{nodes: sens}]", '"sense"')],
)
def test_a_bad_point_is_refused_before_any_run(refused, vary, message):
    assert f"did you mean {message}" in refused("sweep", "water-well", "--vary", vary, "--out", "runs.csv")
    assert not Path("runs.csv").exists()


def test_the_table_holds_no_formula():
    sweep = Scenario(**awkward_document()).sweep(1, out="runs.csv", per_example=True)
    with open("runs.csv", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)
    assert sweep.table["=tag"][0] == "=1+1"


def test_a_figure_shows_means_over_seeds_with_their_intervals(cli):
    sweep = load("priming").sweep(6, {"test.gap": [50, 500], "test.lesions.0.share": [0]}, out="runs.parquet")
    table = sweep.table
    means = (
        table["target_output"][(table["prime"] == "related") & (table["test.gap"] == 50)].reshape(6, -1).mean(axis=1)
    )
    axes = sweep.plot(x="test.gap", y="target_output", by="prime").axes[0]
    band = axes.collections[0].get_paths()[0].vertices
    assert axes.lines[0].get_ydata()[0] == pytest.approx(means.mean())
    interval = stats.t.interval(0.95, 5, means.mean(), stats.sem(means))
    assert sorted(set(band[band[:, 0] == 50, 1])) == pytest.approx(interval)
    for words in ("--x test.gap --y loss --by prime", "--kind distribution", "--kind heatmap"):
        assert cli("plot", "runs.parquet", *words.split(), "--out", "figure.svg").returncode == 0


def test_a_cluster_that_loses_a_worker_gives_the_local_table(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(running, "BLOCK_SECONDS", 0)
    scenario, killed = load("water-well"), []
    local = scenario.sweep(600, RATES).table
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:

        def kill_one(done, _):
            if done > 300 and not killed:
                killed.append(done)
                cluster.workers[0].process.process._process.kill()

        same(local, scenario.sweep(600, RATES, scheduler=cluster.scheduler_address, progress=kill_one).table)
    assert killed[0] < 1000
