"""The lab's actions, as the page sends them, against what `run`, `predict` and `why` give."""

import math
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from visitor import Visitor, answers, scene

from flavornet import FlavornetError, Log, Model, Scenario, load
from flavornet.lab import downloads
from flavornet.lab.replies import message
from flavornet.scenario import bundled


def staged():
    first = {"examples": [{"text": "water well", "target": "noun"}], "train": {"max_passes": 2}}
    examples = [{"text": text, "target": "adverb"} for text in ("eat well", "well", "eat")]
    second = {"name": "later", "examples": examples, "train": {"max_passes": 3, "batch": 2, "rule": "adam"}}
    return load("water-well").set(examples=None, stages=[first, second])


def table_scenario(**train):
    points = np.random.default_rng(0).uniform(0, 100, (30, 2)).round(1)
    Path("points.csv").write_text("x,y,side\n" + "".join(f"{x},{y},{'low' if x > y else 'high'}\n" for x, y in points))
    return Scenario(
        nodes={"in": {"names": ["x", "y"], "flavor": "linear"}, "side": {"names": "from-data"}},
        links=[{"from": "in", "to": "side"}],
        inputs="in",
        outputs="side",
        examples={"file": "points.csv", "inputs": ["x", "y"], "target": "side"},
        train={"max_passes": 3, **train},
    )


@pytest.mark.parametrize("name", [name for name in bundled() if not getattr(load(name).examples, "source", None)])
def test_each_bundled_example_reads_back_as_it_is_written_out(name):
    reads_back(Visitor(name))


@pytest.mark.parametrize("keys", [{"hear_gaps": "own"}, {"hear_gaps": "same", "with_time": True, "with_end": True}])
def test_so_does_an_event_log_whose_gaps_are_heard(keys):
    Path("log.csv").write_text("case,at,step\n1,0,open\n1,1,pass\n1,6,close\n2,0,open\n2,3,close\n")
    scenario = Scenario(
        nodes={"step": {"names": "from-data", "half_life": 3}, "next": {"names": "from-data"}},
        links=[{"from": "step", "to": "next"}],
        inputs="step",
        outputs="next",
        examples={"file": "log.csv", "sequence": "case", "at": "at", "input": "step", "target": "next", **keys},
        train={},
    )
    assert Visitor(scenario)("look")["trial"]["text"] == "open@0 pass@1 close@6"
    reads_back(Visitor(scenario))


def reads_back(lab):
    first = lab("look")
    for again in (first["trial"]["text"], first["trial"]["stimuli"]):
        highest = scene(first)["answer"]["outputs"][0]
        own = next(o for o in scene(lab("try", input=again))["answer"]["outputs"] if o["node"] == highest["node"])
        assert own.get("put_out", own["text"]) == highest.get("put_out", highest["text"])


def test_a_trial_is_a_prediction_and_its_shares_add_up():
    lab, model = Visitor("water-well"), load("water-well").run().model
    lab.play()
    view = lab("try", input=[{"node": "word.eat", "at": 0, "value": 1}, {"node": "word.well", "at": 2.5, "value": 1}])
    assert view["trial"]["text"] == "eat@0 well@2.5"
    assert answers(view) == {f"sense.{k}": value for k, value in model.predict("eat@0 well@2.5").answers.items()}
    for output in scene(view)["answer"]["outputs"]:
        assert sum(share["value"] for share in output["shares"]) == pytest.approx(output["value"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: load("water-well"),
        lambda: load("xor-marquardt"),
        lambda: load("perceptron-and"),
        lambda: load("parity").set({"train.batch": 3, "train.shuffle": True, "train.max_passes": 3}),
        lambda: table_scenario(validation=0.2, patience=1),
        lambda: staged(),
    ],
    ids=["sgd", "marquardt", "perceptron", "batches", "validation", "stages"],
)
def test_any_mixture_of_steps_ends_on_the_bits_of_a_run(make):
    result, lab, dice = make().run(), Visitor(make()), np.random.default_rng(1)
    view = lab("look")
    while view["training"]["running"]:
        way = dice.choice(["pass", "example", "message", "play"], p=[0.03, 0.27, 0.6, 0.1])
        if way == "play":
            lab("play")
            lab("advance", count=2, unit="example")
            view = lab("pause")
        else:
            view = lab("step", by=str(way))
    assert lab.parameters == result.model.parameters.tolist()
    losses = [end["loss"] for end in view["training"]["curve"] if end["phase"] == "train"]
    assert losses == result.history.curve()[:, 1].tolist()


def test_either_engine_trains_and_more_passes_go_on_where_it_ended(engine):
    scenario = load("xor").set({"train.max_passes": 10}, engine=engine)
    lab = Visitor(scenario)
    assert lab.play()["training"]["verb"] == "Train more"
    assert lab.play()["training"]["status"] == "Did not converge in 20 passes"
    assert lab.parameters == scenario.set({"train.max_passes": 20}).run().model.parameters.tolist()


def test_an_example_takes_effect_with_its_last_message_and_a_change_applies_in_its_midst():
    lab = Visitor("xor")
    before = lab.parameters
    for _ in range(12):
        view = lab("step", by="message")
    assert (scene(view)["events"][view["shown"] - 1]["kind"], lab.parameters) == ("update", before)
    view = lab.set_parameter("a", "connection_bias", "2")
    assert view["shown"] == 12
    assert scene(view)["events"][2]["value"] == pytest.approx(2 * math.sin(1) + math.pi / 4)


def test_playing_until_an_error_or_a_firing():
    lab, errors = Visitor("xor"), load("xor").run().history.curve()[:, 2]
    view = lab.play(error_below="1e-3")
    assert view["training"]["status"] == f"Pass {np.argmax(errors < 1e-3) + 1} of 1,000"
    view = Visitor("water-well").play(node_fires="eat")
    last = scene(view)["events"][view["shown"] - 1]
    assert (last["kind"], last["node"], view["pane"]["caption"]) == ("fire", "word.eat", "pass 1, example 1")
    assert "ended before" in Visitor("perceptron-xor").play(error_below="0.5")["training"]["news"]


def test_the_page_is_given_the_words_of_why():
    load("xor").run(log="run.jsonl")
    lab, told = Visitor("xor"), Log("run.jsonl").why(12)
    pane = lab("step", by="example")["pane"]["serial"]
    card, terms = lab("explain", pane=pane, id=12), []
    assert all(line in told for line in card["lines"])
    while card.get("terms"):
        (text, _, cause), *_ = card["terms"]
        terms.append(text)
        card = lab("explain", pane=pane, id=cause) if cause else {}
    assert len(terms) == 3 and "target" in terms[-1] and all(text in told for text in terms)


def test_a_change_keeps_what_was_learned_and_can_be_undone():
    lab = Visitor("water-well")
    start, trained = lab.parameters, answers(lab.play())
    learned = lab.parameters
    lab("pin", on=True)
    view = lab.set_parameter("word.water", "half_life", "0")
    assert sum(old != new for old, new in zip(learned, lab.parameters, strict=True)) == 1
    assert answers(view) == answers(lab("try", input="well")) != trained == answers(view, "pinned")
    assert lab("undo")["redo"] == "half_life of word.water = 0"
    assert lab.parameters == learned
    lab("undo")
    assert lab.parameters == start
    lab("redo")
    assert lab.parameters == learned


def test_a_learned_value_can_be_put_back_to_its_start_and_a_delay_keeps_the_weights():
    lab = Visitor("water-well")
    lab.play()
    weights = [field["value"] for field in lab("look")["inspector"]["weights"]]
    lab.set_parameter("sense.noun", "connection_bias", "1", whole_group=True)
    view = lab.set("0.5", type="delay", entry=0)
    assert {field["label"]: field["text"] for field in view["inspector"]["parameters"]}["connection_bias"] == "1"
    assert [field["value"] for field in view["inspector"]["weights"]] == weights
    assert scene(view)["events"][-1]["t"] == 1.5


def test_lesions_last_through_training_and_mend_exactly():
    lab = Visitor("water-well")
    start, link = lab.parameters, [0, "word.water", "sense.noun"]
    lab("cut", link=link, on=True)
    lab("silence", node="word.eat", on=True)
    lab("silence", node="word.eat", on=False)
    lab("cut", link=link, on=False)
    assert lab.parameters == start
    lab("cut", link=link, on=True)
    lab("silence", node="word.eat", on=True)
    lab("step", by="pass")
    view = lab("try", input="eat")
    assert set(answers(view).values()) == {0}
    assert {field["label"]: field["value"] for field in view["inspector"]["weights"]}["from word.water"] == 0


def test_a_new_seed_draws_all_but_what_was_touched():
    lab = Visitor("water-well")
    lab.set("pi/4", type="weight", link=[0, "word.eat", "sense.noun"])
    lab("reseed")
    drawn = Visitor(load("water-well").set(seed=2)).parameters
    assert [new for old, new in zip(drawn, lab.parameters, strict=True) if old != new] == [math.pi / 4]


@pytest.mark.parametrize(
    "touch",
    [
        lambda lab: lab.set_parameter("hidden.3", "half_life", "1.5"),
        lambda lab: lab.set_parameter("hidden.3", "flavor", "logistic"),
        lambda lab: lab.set("-2", type="weight", link=[1, "hidden.2", "hidden.0"]),
        lambda lab: lab.set("3", type="weight", link=[3, "in.y", "out.b"]),
        lambda lab: lab("cut", link=[1, "hidden.2", "hidden.0"], on=True),
        lambda lab: lab("cut", link=[3, "in.y", "out.b"], on=True),
        lambda lab: lab("silence", node="hidden.1", on=True),
        lambda lab: (lab.set("adam", type="setting", key="train.rule"), lab("reseed")),
    ],
)
def test_running_the_downloaded_scenario_gives_what_the_lab_gave(touch):
    scenario = Scenario(
        nodes={"in": {"names": ["x", "y"]}, "hidden": {"size": 4, "half_life": 1}, "out": {"names": ["b", "a"]}},
        links=[
            {"from": "in", "to": "hidden", "pattern": {"random": 0.8}},
            {"from": "hidden", "to": "hidden", "delay": 1, "name": "loop"},
            {"from": "hidden", "to": "out"},
            {"from": ["y", "x"], "to": "out", "pattern": "one_to_one", "learn": []},
        ],
        inputs="in",
        outputs="out",
        examples=[{"text": "x y", "target": "a"}, {"text": "y x", "target": "b"}],
        train={"max_passes": 4},
        test={"lesions": [{"links": "loop", "share": 0.5}]},
    )
    lab = Visitor(scenario)
    touch(lab)
    ours, theirs = answers(lab.play()), lab.scenario().run().answers[0]
    assert [ours["out.b"], ours["out.a"]] == pytest.approx(theirs, abs=1e-12)
    assert theirs != pytest.approx(scenario.run().answers[0], abs=1e-6)


def test_changes_lesions_and_more_passes_apply_to_the_present_stage():
    lab = Visitor(staged())
    lab("cut", link=[0, "word.well", "sense.noun"], on=True)
    for _ in range(2):
        view = lab("step", by="pass")
    assert view["training"]["status"] == "Pass 2 of 5, in stage later"
    assert lab.set("0.01", **view["settings"][1]["address"])["changes"][0] == "stages.1.train.rate = 0.01"
    lab.play()
    assert lab.play()["training"]["status"] == "Did not converge in 8 passes"
    assert lab.parameters == lab.scenario().run().model.parameters.tolist()
    assert "stage later" in lab("undo")["training"]["status"]
    assert "stage later" in lab.set_parameter("sense.noun", "offset", "1")["training"]["status"]


def test_links_from_a_table_can_be_changed_and_downloaded():
    Path("links.csv").write_text("from,to,weight,delay\nwater,noun,0.5,0\nwell,noun,1,0.5\nwell,adverb,-1,0\n")
    lab = Visitor(load("water-well").set(links=[{"table": "links.csv"}]))
    lab.set("2", type="weight", link=[0, "word.well", "sense.noun"])
    lab.play()
    assert lab.parameters == lab.scenario().run().model.parameters.tolist()


def test_a_downloaded_model_predicts_and_opens_without_its_data():
    lab = Visitor(table_scenario())
    lab.set_parameter("side.low", "offset", "0.5")
    lab.play()
    view = lab("try", input="70, 20")
    assert [stimulus["value"] for stimulus in view["trial"]["stimuli"]] == [70, 20]
    Path("kept.model").write_bytes(downloads.model_file(lab.session.bench))
    assert Model.load("kept.model").predict("70, 20").answers["low"] == answers(view)["side.low"]
    assert Visitor(Model.load("kept.model")).play()["training"]["status"] == "Trained for 6 passes"

    shutil.move("points.csv", "elsewhere.csv")
    again = Visitor(Model.load("kept.model"))
    assert answers(again("try", input="70, 20")) == answers(view)
    assert answers(again.set_parameter("side.low", "offset", "5"))["side.low"] > answers(view)["side.low"]
    assert answers(again("undo")) == answers(view)
    with pytest.raises(FlavornetError, match=r"without its examples.*points\.csv"):
        again("play")


def test_the_surface_is_the_answer_at_each_point(engine):
    lab = Visitor(load("xor-by-hand").set(engine=engine))
    model, surface = load("xor-by-hand").run().model, lab("survey", fine=False)
    for i, j in ((0, 0), (3, 17), (20, 5)):
        (answer,) = model.predict([surface["x"][i], surface["y"][j]]).answers.values()
        assert surface["z"][j][i] == pytest.approx(answer, abs=1e-14)  # the engines differ by rounding
    assert sorted(surface["points"]) == [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert Visitor("water-well")("survey", fine=False) is None
    assert max(point[0] for point in Visitor(table_scenario())("survey", fine=False)["points"]) > 90


@pytest.mark.parametrize(
    ("action", "arguments", "complaint"),
    [
        ("set", {"address": {"type": "setting", "key": "train.rate"}, "text": "-1"}, "rate must be at least 0"),
        ("set", {"address": {"type": "setting", "key": "seed"}, "text": "many"}, "seed"),
        ("set", {"address": {"type": "setting", "key": "examples.file"}, "text": "notes.txt"}, "cannot change"),
        ("set", {"address": {"type": "setting", "key": "nodes.word.size"}, "text": "9"}, "cannot change"),
        ("set", {"address": {"type": "delay", "entry": 7}, "text": "1"}, "cannot change"),
        ("set", {"address": {"type": "weight", "link": [0, "word.eat", "sense.noun"]}, "text": "nan"}, "number"),
        ("try", {"input": "  "}, "type words"),
        ("try", {"input": "watr"}, 'did you mean "water"'),
        ("try", {"input": {"among": "test", "number": -1}}, "no such example"),
        ("select", {"selection": {"node": "nuon"}}, 'did you mean "noun"'),
        ("cut", {"link": [0, "sense.noun", "word.eat"], "on": True}, "no such link"),
        ("play", {"error_below": "0"}, "above 0"),
    ]
    + [
        (
            "set",
            {"address": {"type": "parameter", "node": "word.eat", "name": name, "whole_group": all_}, "text": text},
            says,
        )
        for all_ in (False, True)
        for name, text, says in [
            ("half_life", "-1", "half_life must be at least 0"),
            ("offset", "__import__('os')", "number"),
            ("flavor", "sin", 'did you mean "sine"'),
            ("names", "[a]", "cannot change"),
        ]
    ],
)
def test_bad_input_is_named_and_changes_nothing(action, arguments, complaint):
    lab = Visitor("water-well")
    before = lab("look")
    with pytest.raises(FlavornetError) as caught:
        lab(action, **arguments)
    assert complaint in message(caught.value) and "--set" not in message(caught.value)
    assert lab("look") == before


def test_values_that_stop_being_finite_are_shown():
    lab = Visitor("xor")
    lab.set_parameter("a", "flavor", "linear")
    lab.set_parameter("a", "connection_bias", "1e308")
    assert scene(lab("try", input="10 0"))["answer"]["outputs"][0]["text"] == "nan"
    assert lab("survey", fine=False)["z"][0][-1] is None


@pytest.mark.parametrize("action", [{"action": "step", "by": "pass"}, {"action": "step", "by": "example"}])
def test_a_long_example_can_be_stopped_and_leaves_the_network_as_it_was(action):
    examples = [{"input": [1], "until": 3, "target": [1]}, {"input": [1], "until": 2_000_000, "target": [1]}]
    links = [{"from": "a", "to": "a", "delay": 1}]
    lab = Visitor(Scenario(nodes={"a": {}}, links=links, inputs="a", outputs="a", examples=examples, train={}))
    lab("step", by="example")
    before = lab.parameters
    threading.Timer(0.05, lab.session.brake.set).start()
    with pytest.raises(FlavornetError, match="Stopped"):
        lab(**action)
    lab.session.brake.clear()
    assert lab.parameters == before
    assert lab("look")["training"]["running"]


def test_a_stream_opens_on_its_beginning():
    scenario = load("water-well").set(examples=[{"text": "water eat well " * 100, "target": "noun"}])
    assert Visitor(scenario)("look")["trial"]["text"] == "water eat well"


def test_a_trial_that_is_too_long_keeps_its_firings_first(monkeypatch):
    def kinds(most):
        monkeypatch.setattr("flavornet.lab.pane.MOST_EVENTS", most)
        return [event["kind"] for event in scene(Visitor("priming")("look"))["events"]]

    assert kinds(200) == [kind for kind in kinds(10_000) if kind != "activation"]
    assert (len(kinds(20)), kinds(20)[-1]) == (20, "answer")


def test_a_long_trial_comes_as_a_sketch_with_the_same_answer():
    lab = Visitor("reber")
    sketch = lab("try", input="B T S S S X X T V V E")
    whole = lab("look")
    assert (sketch["pane"]["sketch"], whole["pane"]["sketch"]) == (True, False)
    assert scene(sketch)["answer"] == scene(whole)["answer"]
    assert 10 * len(scene(sketch)["events"]) < len(scene(whole)["events"])
    assert lab("look", has=[whole["pane"]["serial"]])["pane"]["content"] is None
