"""Time and memory as logs, sweeps and data grow, each command in a process of its own."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from racing import FLAVORNET, HERE, in_turns, process, ratio

QUERY = "SELECT receiver, count(*) AS n FROM messages WHERE kind = 'activation' AND value > 0 GROUP BY ALL ORDER BY 1"
BY_HAND = """
import duckdb, json
columns = "{kind: 'VARCHAR', \\"to\\": 'VARCHAR', value: 'DOUBLE'}"
print(json.dumps(duckdb.sql(f'''SELECT "to", count(*) FROM read_ndjson('large.jsonl', columns = {columns})
    WHERE kind = 'activation' AND value > 0 GROUP BY ALL ORDER BY 1''').fetchall()))
"""


def _run_layers(messages: int, *options: str) -> tuple[object, ...]:
    """One example, with as many inputs as give so many messages."""
    inputs = np.random.default_rng(0).uniform(-1, 1, (messages // 910, 10)).round(3).tolist()
    rows = [["sequence", "at", "target", *range(10)], *([0, 100 * k, 0, *row] for k, row in enumerate(inputs))]
    Path(f"{messages}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    data = {
        "file": f"{messages}.csv",
        "sequence": "sequence",
        "at": "at",
        "inputs": list(range(10)),
        "target": "target",
    }
    return (*FLAVORNET, "run", HERE / "layers.yaml", "--set", f"examples={json.dumps(data)}", *options)


def flat_memory() -> Iterator[str]:
    """The same inputs are presented again and again, so that only the log grows."""
    again = {power: f"train={{learn: [], max_passes: {10 ** (power - 5) - 1}}}" for power in (5, 6, 7)}
    runs = {
        power: process(*_run_layers(10**5, "--log", "/dev/null", "--log-passes", "all", "--set", train))
        for power, train in again.items()
    }
    yield "Logged messages, whole process: " + "; ".join(
        f"10^{power} in {run.seconds:.1f} s and {run.megabytes:.0f} MB" for power, run in runs.items()
    )


def million_seeds() -> Iterator[str]:
    start = ("--set", "nodes.a.connection_bias={uniform: [-pi, pi]}")
    process(*FLAVORNET, "sweep", "xor", "--seeds", 100, *start)  # compiles
    runs = {
        n: process(*FLAVORNET, "sweep", "xor", "--seeds", n, *start, "--out", f"{n}.parquet") for n in (10**5, 10**6)
    }
    yield "Sweep of xor: " + "; ".join(
        f"{n:,} seeds in {r.seconds:.1f} s and {r.megabytes:.0f} MB" for n, r in runs.items()
    )


def log_queries() -> Iterator[str]:
    process(*_run_layers(3_000_000, "--log", "large.jsonl", "--log-passes", "all"))
    size, dribble = Path("large.jsonl").stat().st_size / 1e9, (*FLAVORNET, "dribble")
    export = process(*dribble, "sql", "large.jsonl", "--out", "large.parquet")
    commands = [(*dribble, "sql", source, QUERY, "--json") for source in ("large.jsonl", "large.parquet")]
    ours, again, theirs = in_turns(*commands, (sys.executable, "-c", BY_HAND))
    for run in (ours, again):
        assert [list(row.values()) for row in json.loads(run.output)] == json.loads(theirs.output)
    detail = f"{size:.2f} GB, whole process: flavornet {ours.seconds:.2f} s, DuckDB by hand {theirs.seconds:.2f} s"
    yield ratio("Log queries", theirs.seconds / ours.seconds, 0.8, detail)
    detail = f"{again.seconds:.2f} s, after an export of {export.seconds:.1f} s and {export.megabytes:.0f} MB"
    yield f"… repeated, from Parquet: {theirs.seconds / again.seconds:.1f}×\n    {detail}"
    others = {
        "sql": commands[0],
        "show --node": (*dribble, "show", "large.jsonl", "--node", "layer9.3", "--kind", "fire"),
        "stats": (*dribble, "stats", "large.jsonl"),
        "why": (*dribble, "why", "large.jsonl"),
        "diff": (*dribble, "diff", "large.jsonl", "large.jsonl"),
        "replay": (*dribble, "replay", "large.jsonl"),
        "view": (*FLAVORNET, "view", "large.jsonl"),
        "plot": (*FLAVORNET, "plot", "large.jsonl", "--out", "large.png"),
    }
    for name, command in others.items():
        run = process(*command)
        yield f"    {name}: {run.seconds:.1f} s and {run.megabytes:.0f} MB"


def many_rows() -> Iterator[str]:
    seconds = {}
    for count in (100, 20_000, 200_000):  # the first compiles
        words = np.random.default_rng(0).integers(2000, size=(count, 8)).tolist()
        lines = (f"{' '.join(f'w{word}' for word in row)},c{row[-2] % 2}\n" for row in words)
        Path("rows.csv").write_text("tokens,label\n" + "".join(lines))
        data = "examples={file: rows.csv, text: tokens, target: label}"
        seconds[count] = process(*FLAVORNET, "run", HERE / "well.yaml", "--set", data, "--set", "test=null", "--no-log")
    yield "Sentences read and trained on: " + "; ".join(
        f"{count:,} in {run.seconds:.1f} s and {run.megabytes:.0f} MB" for count, run in list(seconds.items())[1:]
    )


def long_stream() -> Iterator[str]:
    runs = {}
    for count, kinds in ((100_000, 29), (100_000, 29), (1_000_000, 29), (1_000_000, 300)):  # the first compiles
        words = np.random.default_rng(0).integers(kinds, size=count).tolist()
        Path("stream.tsv").write_text("word\n" + "".join(f"w{word}\n" for word in words))
        changes = ("--set", f"examples.file={Path('stream.tsv').absolute()}", "--set", "test=null")
        runs[f"{count:,} of {kinds} kinds"] = process(*FLAVORNET, "run", "elman-sentences", *changes, "--no-log")
    yield "One stream of words: " + "; ".join(
        f"{what} in {run.seconds:.1f} s and {run.megabytes:.0f} MB" for what, run in runs.items()
    )
