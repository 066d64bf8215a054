"""Damaged scenarios, tables, models and logs: only flavornet's own errors may come out."""

import copy
import json
import random
import warnings
import zipfile
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from flavornet import FlavornetError, Log, Model, load
from flavornet.report import findings
from flavornet.scenario import bundled, from_document, resolve, to_document

ROUNDS = 150
PIECES = [
    b"{",
    b"]",
    b'"',
    b",",
    b": ",
    b"\n",
    b"\t",
    b"-",
    b"*a",
    b"&a ",
    b"null",
    b"1e999",
    b"\xff",
    b"\0",
    b"9" * 30,
]
VALUES = [None, True, -1, 0, 3, 0.5, 1e300, "", "x", "inf", "nan", [], [[]], [None], {}, {"x": 1}, 2**70]


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 3])):
        at = rng.randrange(len(content))
        content = content[:at] + rng.choice([b"", rng.choice(PIECES)]) + content[at + rng.choice([0, 1, 1, 9]) :]
    return content


def altered(document, rng):
    """With one value, somewhere, replaced or removed."""
    document = holder = copy.deepcopy(document)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.8):
            break
        holder = holder[key]
    if rng.random() < 0.15:
        del holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return document


def refusals(attempt, rounds=ROUNDS):
    count = 0
    for seed in range(rounds):
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                attempt(random.Random(seed))
        except FlavornetError:
            count += 1
    return count


@pytest.mark.parametrize("name", ["water-well", "forgetting", "context-four"])
def test_scenarios(name):
    text = b"\n".join(line for line in bundled()[name].read_bytes().split(b"\n") if not line.startswith(b"#"))
    document = to_document(load(name))

    def as_text(rng):
        Path("s.yaml").write_bytes(damaged(text, rng))
        load("s.yaml").check()

    assert 0 < refusals(as_text) < ROUNDS
    assert 0 < refusals(lambda rng: resolve(from_document(altered(document, rng)))) < ROUNDS


def test_tables():
    table = b"".join((bundled()["reber"].parent / "data/reber.tsv").read_bytes().splitlines(keepends=True)[:30])

    def attempt(rng):
        Path(name := f"{rng.random()}.tsv").write_bytes(damaged(table, rng))
        load("reber").set({"examples.file": name}).describe()

    assert 0 < refusals(attempt, 80) < 80


def test_models():
    load("water-well").run(save="good")
    with np.load("good") as archive:
        arrays = dict(archive)
    header = json.loads(arrays["flavornet_model"].tobytes())

    def attempt(rng):
        if rng.random() < 0.2:
            Path("bad").write_bytes(damaged(Path("good").read_bytes(), rng))
        else:
            text = np.frombuffer(json.dumps(altered(header, rng)).encode(), np.uint8)
            with open("bad", "wb") as file:
                np.savez(file, **arrays | {"flavornet_model": text})
        Model.load("bad").predict("eat well")

    assert 0 < refusals(attempt, 400) < 400


def test_a_model_is_never_unpickled():
    np.save(payload := BytesIO(), np.array([Path("never")], dtype=object), allow_pickle=True)
    with zipfile.ZipFile("bad", "w") as archive:
        archive.writestr("flavornet_model.npy", payload.getvalue())
    with pytest.raises(FlavornetError, match="no flavornet model") as error:
        Model.load("bad")
    assert "allow_pickle" in str(error.value.__cause__)


def test_logs():
    load("water-well").set({"train.max_passes": 1, "test": None}).run(log="good.jsonl")
    good, lines = Log("good.jsonl"), Path("good.jsonl").read_bytes().splitlines(keepends=True)

    def attempt(rng):
        at = rng.choice([0, rng.randrange(len(lines)), rng.randrange(len(lines) - 18, len(lines))])
        line = (
            damaged(lines[at], rng) if rng.random() < 0.3 else json.dumps(altered(json.loads(lines[at]), rng)).encode()
        )
        Path("bad.jsonl").write_bytes(b"".join([*lines[:at], line.rstrip(b"\n") + b"\n", *lines[at + 1 :]]))
        log = Log("bad.jsonl")
        for question in (
            lambda: list(log.show(passes="last")),
            lambda: log.why(),
            lambda: log.why(kind="update"),
            lambda: list(findings.difference_lines(log.diff(good), (log.outline, good.outline))),
            lambda: rng.random() < 0.2 and list(findings.stats_lines(log.stats())),
            lambda: rng.random() < 0.03 and log.view("page.html"),
        ):
            with suppress(FlavornetError):
                question()
        log.replay()

    assert 0 < refusals(attempt, 300) < 300
