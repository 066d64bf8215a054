"""show, stats, sql, why, diff and replay."""

import csv
import json
import math
from collections import Counter
from pathlib import Path

import pytest
from networks import AWKWARD, awkward_document, random_document, random_training, worked_example

from flavornet import Log, Scenario, limits, load
from flavornet.dribble.encoding import to_lines
from flavornet.dribble.reading import DECODER
from flavornet.dribble.records import Checkpoint, Message
from flavornet.training import checkpoints


@pytest.fixture
def records():
    load("water-well").run(log="run.jsonl")
    return [json.loads(line) for line in Path("run.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("--node water", lambda r: "word.water" in (r.get("node"), r.get("from"), r.get("to"))),
        ("--pass 2,4 --kind error", lambda r: r.get("pass") in (2, 4) and r.get("kind") == "error"),
        ("--pass last --phase test --time 2:10", lambda r: r.get("phase") == "test" and 2 <= r.get("t", 0) <= 10),
        ("--example 1 --kind fire,update", lambda r: r.get("example") == 1 and r["event"] in ("fire", "update")),
        ("", lambda r: True),
    ],
)
def test_show_filters(records, cli_json, words, wanted):
    assert cli_json("dribble", "show", "run.jsonl", *words.split()) == list(filter(wanted, records)) != []


def test_filters_that_name_nothing_are_refused(records, refused):
    assert 'did you mean "word.water"' in refused("dribble", "show", "run.jsonl", "--node", "word.watr")
    assert "its last is 9" in refused("dribble", "why", "run.jsonl", "--pass", 10)
    assert 'did you mean "eat well"' in refused("dribble", "why", "run.jsonl", "--example", "eat wel")


def test_follow_prints_what_show_does(cli):
    followed = cli("run", "water-well", "--follow", "--log", "run.jsonl").stdout
    assert cli("dribble", "show", "run.jsonl").stdout in followed


def test_stats_count_what_is_there(records, cli_json):
    stats = cli_json("dribble", "stats", "run.jsonl")
    assert stats["records"] == Counter(r["event"] for r in records)
    received = Counter(r["kind"] for r in records if r.get("to") == "word.well" and "kind" in r)
    assert received.items() <= stats["nodes"]["word.well"].items()
    assert stats["passes"] == [r for r in records if r["event"] == "pass.end"]


def test_sql_and_its_exports(records, cli, cli_json, refused):
    query = "SELECT sum(added) AS total FROM heard WHERE sender = 'word.water'"
    total = sum(part["added"] for r in records for part in r.get("heard", ()) if part["from"] == "word.water")
    assert cli("dribble", "sql", "run.jsonl", "--out", "all.parquet").returncode == 0
    for source in ("run.jsonl", "all.parquet"):
        assert cli_json("dribble", "sql", source, query) == [{"total": pytest.approx(total)}]
    assert "left alone" in refused("dribble", "sql", "run.jsonl", "--out", "all.parquet")
    assert "nothing" in refused("dribble", "sql", "run.jsonl", "FROM nothing")
    assert cli_json("dribble", "sql", "run.jsonl", "SELECT 1.5 AS x")[0]["x"] == 1.5


def test_why_shows_how_much_of_water_was_left():
    Scenario(**worked_example({"water": 0, "well": 1})).run(log="run.jsonl")
    added = 2 * math.sin(1) * 2**-0.5
    assert f"net {added:+.4g} from water = weight 2 × 0.8415 sent × 70.71% left after 1" in Log("run.jsonl").why()


@pytest.mark.parametrize("seed", range(25))
def test_the_parts_add_up_on_random_networks(seed):
    Scenario(**random_document(seed, noise=True, train=random_training(seed))).run(log="run.jsonl")
    log = Log("run.jsonl")
    found = log.causes(steps=10**6)
    for step in found.steps.values():
        fire, carried = step.record, sum(part.value for part in step.parts if part.what == "carried")
        assert sum(part.value for part in step.parts) - carried == pytest.approx(fire.net, abs=1e-12)
        assert fire.connection_bias * fire.activation + fire.home + carried == pytest.approx(fire.output, abs=1e-12)
        for part in (part for part in step.parts if part.cause):
            assert part.value == pytest.approx(part.weight * (part.sent - part.home) * part.kept, abs=1e-12)
            assert part.cause in found.steps
    if found.steps:
        output = next(iter(found.steps.values())).record.output
        assert sum(share.value for share in found.shares) + found.rest == pytest.approx(output, abs=1e-9)


@pytest.mark.parametrize("batch", [1, 4])
def test_the_errors_behind_an_update_give_its_gradient(batch):
    load("xor").set({"train.batch": batch, "train.max_passes": 3}).run(log="run.jsonl")
    log = Log("run.jsonl")
    for update in log.select(kind="update"):
        steps = log.causes(update.id).steps
        assert sum(e.value * e.activation for e in steps[update.id].parts) / batch == pytest.approx(update.gradient)
        assert sum(part.what == "target" for step in steps.values() for part in step.parts) == batch


def test_of_a_diverged_run_why_explains_the_first_value_that_was_not_finite():
    load("xor").set({"nodes.out.flavor": "linear", "train.rate": 50}).run(log="run.jsonl")
    log = Log("run.jsonl")
    first = log.sql("SELECT min(id) AS id FROM records WHERE NOT isfinite(coalesce(new, output))")[0]["id"]
    assert next(iter(log.causes().steps)) == first


def test_diff_finds_where_two_runs_part(cli, cli_json):
    for name, rate in (("a", 1), ("b", 1), ("c", 0.9)):
        load("xor").set({"train.rate": rate}).run(log=f"{name}.jsonl")
    assert cli_json("dribble", "diff", "a.jsonl", "b.jsonl")["same"]
    found = cli_json("dribble", "diff", "a.jsonl", "c.jsonl", status=1)
    assert [change["field"] for change in (*found["settings"], *found["fields"])] == ["train.rate", "new"]
    assert found["a"]["id"] == next(Log("a.jsonl").select(kind="update")).id
    assert "the target was 1" in cli("dribble", "diff", "a.jsonl", "c.jsonl").stdout


def test_diff_finds_where_two_examples_part(cli_json):
    load("water-well").set({"test": [{"text": "eat well water"}, {"text": "eat well eat"}]}).run(log="run.jsonl")
    found = cli_json(
        "dribble", "diff", "run.jsonl", "--example", "eat well water", "--example", "eat well eat", status=1
    )
    assert (found["a"]["t"], found["a"]["to"], found["b"]["to"]) == (2, "word.water", "word.eat")


def test_replay_names_the_first_record_that_differs(records, cli_json):
    assert cli_json("dribble", "replay", "run.jsonl")["confirmed"] == len(records)
    at = next(k for k, r in enumerate(records) if r["event"] == "fire" and r["pass"] == 4)
    records[at]["net"] = math.nextafter(records[at]["net"], 9)
    Path("forged.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    found = cli_json("dribble", "replay", "forged.jsonl", status=1)
    assert (found["confirmed"], [change["field"] for change in found["fields"]]) == (at, ["net"])


def test_replay_needs_the_same_data_and_model(cli, refused):
    Path("d.csv").write_text("a,b,y\n1,0,1\n")
    scenario = load("xor").set({"examples": {"file": "d.csv", "inputs": ["a", "b"], "target": ["y"]}})
    scenario.set({"train.max_passes": 2}).run(save="model")
    scenario.run(resume="model", log="run.jsonl")
    assert cli("dribble", "replay", "run.jsonl").returncode == 0
    scenario.run(save="model")
    assert "model has changed" in refused("dribble", "replay", "run.jsonl")
    Path("d.csv").write_text("a,b,y\n1,1,1\n")
    assert "d.csv has changed" in refused("dribble", "replay", "run.jsonl")


def test_awkward_names_stay_text(cli, cli_json):
    Scenario(**awkward_document()).run(log="run.jsonl")
    Path("forged.jsonl").write_text(Path("run.jsonl").read_text().replace("[red]", "\\u001b[red]"))
    for command in (["show"], ["stats"], ["why", "--all"], ["sql", "FROM messages"]):
        printed = cli("dribble", command[0], "forged.jsonl", *command[1:]).stdout
        assert all(name in printed for name in AWKWARD[:3])
        assert "\x1b" not in printed
    assert len(cli_json("dribble", "show", "run.jsonl", "--node", "'; --", "--kind", "fire")) == 9
    Log("run.jsonl").export("nodes.csv", 'SELECT DISTINCT node AS "=name", -1 AS n FROM firings')
    with open("nodes.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert sorted(rows) == sorted([["'=name", "n"], *([f"'{n}" if n[0] == "=" else n, "-1"] for n in AWKWARD)])


@pytest.mark.parametrize(
    ("version", "change", "same"), [("0.0", 1e-13, True), ("0.0", 1e-3, False), (None, 1e-13, False)]
)
def test_replay_allows_for_another_versions_rounding(version, change, same, monkeypatch):
    scenario = load("water-well").set({"train.tolerance": None, "train.max_passes": 3})
    with monkeypatch.context() as patch:
        patch.setattr(limits, "LOG_BYTES", 50_000)
        lines = scenario.run(engine="compiled", log="run.jsonl").log.read_bytes().splitlines(keepends=True)
        first, *rest = DECODER.decode_lines(b"".join(lines))
        at = next(k for k, record in enumerate(rest) if isinstance(record, Checkpoint) and record.state)
        state = checkpoints.unpacked(rest[at].state, 0)
        state.parameters[0, 0] += change
        rest[at].state, first.version = checkpoints.packed(state), version or first.version
        Path("other.jsonl").write_bytes(to_lines([first, *rest]))
        assert Log("other.jsonl").replay().same == same


def test_half_lives_that_are_not_finite_are_spelled_out():
    def announced(half_life, value=0.0):
        return Message("train", 1, 0, 0.0, 1, "announce", 'a"half_life":null', "*", value, None, half_life=half_life)

    for records in ([announced(math.inf), announced(math.inf, -math.inf)], [announced(math.inf), announced(math.nan)]):
        written = [json.loads(line) for line in to_lines(records).splitlines()]
        assert [(each["from"], str(each["value"]), each["half_life"]) for each in written] == [
            (record.sender, str(record.value), str(record.half_life)) for record in records
        ]
