"""Scenario files: what is read, what is refused, and how it is said."""

import json
import resource
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from flavornet import ScenarioError, load
from flavornet.scenario import bundled, from_document, json_schema, to_document

XOR = bundled()["xor"].read_text()
SMALL = """\
nodes:
  a: {}
  b: {}
links:
  - {from: a, to: b}
inputs: [a]
outputs: [b]
examples:
  - {input: [1], target: [1]}
"""
THROUGH_TWINS = [{"from": "word", "to": "twin", "weight": 1}, {"from": "twin", "to": "sense", "weight": 1}]


def written(text, encoding="utf-8"):
    Path("s.yaml").write_bytes(text.encode(encoding))
    return "s.yaml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a: {}", "a: {half_lif: 1}", 's.yaml:2: unknown key "half_lif"; did you mean "half_life"?'),
        ("b: {}", "b: {}\n  a: {}", 's.yaml:4: the key "a" is written twice'),
        ("to: b", "to: c", "s.yaml:5: "),
        ("b: {}", "b: {flavor: step, threshold: 1}", "offset"),
        ("b: {}", "b: {flavor: sin}", 'did you mean "sine"'),
        ("to: b}", "to: b}\n  - {from: b, to: a}", "loop"),
        ("to: b}", "to: b}\n  - {from: a, to: b}", "delay"),
        ("to: b}", "to: b, delay: 1e-12}", "s.yaml:5: "),
        ("input: [1]", "input: [1, 0]", "s.yaml:9: input has 2 values for 1 input node"),
        ("input: [1]", "input: [0110]", "0110"),
        ("a: {}", "a: {offset: __import__('os').getpid()}", "s.yaml:2: "),
        ("a: {}", "a: !!python/object/apply:os.getpid []", "s.yaml:2: "),
        ("b: {}", "b: {flavor: step}\ntrain: {}", "rule: perceptron"),
        ("a: {}", "a: {", "s.yaml:"),
    ],
)
def test_a_mistake_gets_its_place_and_cause(refused, old, new, message):
    assert message in refused("run", written(SMALL.replace(old, new)))
    assert not Path("logs").exists()


def test_all_mistakes_come_at_once():
    with pytest.raises(ScenarioError) as error:
        load(written(SMALL.replace("a: {}", "a: {carry: 7}").replace("to: b", "to: c") + "trian: {}"))
    assert [line.split(":")[1] for line in str(error.value).split("\n")] == ["2", "5", "10"]


def test_words_that_yaml_would_convert_keep_their_meaning():
    text = "nodes: {on: {offset: 1e-15}, no: {offset: 3*pi/4}}\ninputs: on\noutputs: no\nexamples: [{input: on}]"
    offsets = {name: node["offset"] for name, node in load(written(text)).run().nodes.items()}
    assert offsets == {"on": 1e-15, "no": 2.356194490192345}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(XOR, "utf-8-sig"), (XOR, "utf-16"), (XOR.replace("\n", "\r\n"), "utf-8"), (f"---\n{XOR}\n\n", "utf-8")],
    ids=["mark", "utf-16", "crlf", "marker"],
)
def test_a_file_as_people_save_it(text, encoding):
    assert load(written(text, encoding)) == load("xor")


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"nodes.word.half_life": 0}, "no node has memory"),
        ({"nodes.word.half_life": 0.01}, "far below the usual gap"),
        ({"links.0.to": "sense.noun"}, "No input reaches sense.adverb"),
        ({"examples.0": {"input": {"water": 50}, "target": "noun"}}, "wrap around"),
        ({"nodes": {**load("water-well").nodes, "twin": {"size": 2}}, "links": THROUGH_TWINS}, "start identical"),
    ],
)
def test_check_names_the_likely_cause(changes, advice):
    scenario = load("water-well")
    assert scenario.check() == []
    assert advice in " ".join(scenario.set(changes).check())


LAUGHS = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else '1'] * 9)}]\n" for n in range(12))
TOO_MUCH = {
    "aliases": LAUGHS + SMALL,
    "nesting": f"{SMALL}description: {'[' * 100_000}",
    "size": SMALL + "#" * 21_000_000,
    "arithmetic": SMALL.replace("a: {}", f"a: {{offset: {'1+' * 50_000}1}}"),
    "nodes": SMALL.replace("a: {}", "a: {size: 1e12}"),
    "links": SMALL.replace("{}", "{size: 100000}"),
    "events": SMALL.replace("input: [1]", f"text: {'a ' * 2_100_000}"),
    "span": SMALL.replace("input: [1]", "text: a a, gap: 1e10"),
    "firings": SMALL.replace("to: b}", "to: b}\n  - {from: b, to: b, delay: 1e-9}").replace("input: [1]", "text: a a"),
}


@pytest.mark.parametrize("what", TOO_MUCH)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(what, monkeypatch):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    command = [sys.executable, "-m", "flavornet", "run", written(TOO_MUCH[what])]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 2
    assert "limit" in done.stderr or "max_firings" in done.stderr
    assert len(done.stderr) < 1000


def test_the_published_schema_is_current():
    assert json.loads((Path(__file__).parents[2] / "docs/scenario.schema.json").read_text()) == json_schema()


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_scenario_fits_the_schema_and_survives_a_round_trip(name):
    jsonschema.validate(yaml.safe_load(bundled()[name].read_text()), json_schema())
    document = to_document(load(name))
    assert to_document(from_document(json.loads(json.dumps(document)))) == document


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(XOR.replace("resting_bias", "rest")), json_schema())


def test_new_copies_a_scenario_with_its_data_and_overwrites_nothing(cli, cli_json, refused):
    assert cli("new", "mine/p", "--from", "palindrome").returncode == 0
    assert len(cli_json("check", "mine/p.yaml")["nodes"]) == 8
    assert "left alone" in refused("new", "mine/p")
    assert {entry["name"] for entry in cli_json("list")} >= {"xor", "parity", "water-well", "decay"}


def test_missing_public_data_says_where_to_get_it(refused):
    assert "github.com/google-research-datasets/WikipediaHomographData" in refused("run", "homographs")
