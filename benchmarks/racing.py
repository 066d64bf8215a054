"""Timing the product and its peers in turns, and checking that they reach the same numbers."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

HERE = Path(__file__).parent.absolute()
ROUNDS = 5
# Full-width vectors, and loops compiled whole: each makes JAX faster here.
XLA_FLAGS = (
    "--xla_cpu_prefer_vector_width=512 --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
)
FLAVORNET = (sys.executable, "-m", "flavornet")


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


@cache
def peer_python(script: str = "") -> Path:
    """The peers live apart from the product, since Brian2 needs an older NumPy, and PsyNeuLink pins much else."""
    kind = "psyneulink" if script.startswith("psyneulink") else "common"
    folder = Path(os.environ.get("FLAVORNET_PEERS", HERE / ".peers"), kind)
    if not (folder / "installed").exists():
        print(f"Installing peers in {folder} …", flush=True)
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "-r", HERE / f"peers/requirements-{kind}.txt"], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def process(*command: object) -> Usage:
    """A whole process. It is started from a small one, since a child's peak memory begins at its parent's."""
    script = (
        "import resource, subprocess, sys, time; began = time.perf_counter(); subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, kilobytes = map(float, done.stderr.split()[-2:])
    return Usage(seconds, kilobytes / 1000, done.stdout)


def in_turns(*commands: Sequence[object], rounds: int = ROUNDS) -> list[Usage]:
    """The median run of each."""
    turns = [[process(*command) for command in commands] for _ in range(rounds)]
    return [sorted(own)[rounds // 2] for own in zip(*turns, strict=True)]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def agree(ours: Any, theirs: Any, tolerance: float | np.ndarray = 1e-6) -> None:
    if not np.allclose(ours, theirs, rtol=tolerance, atol=1e-6):
        raise AssertionError(f"flavornet reached {ours}, and its peer {theirs}")


def ratio(what: str, value: float, floor: float, detail: str) -> str:
    return f"{what}: {value:.2f}× ({'reaches' if value >= floor else 'MISSES'} {floor:g}×)\n    {detail}"


def race(
    what: str,
    floor: float,
    units: tuple[int, str],
    work: Callable[[], Any],
    peers: Mapping[str, Mapping[str, Any]],
    tolerance: float | np.ndarray = 1e-6,
) -> Iterator[str]:
    """Against the best of some peers, each a script with its job. The first run of each compiles, and is set apart."""
    seconds: dict[str, list[float]] = {name: [] for name in ("flavornet", *peers)}
    first, running, environment = {}, {}, os.environ | {"XLA_FLAGS": XLA_FLAGS}
    with ExitStack() as stack:
        for turn in range(ROUNDS + 1):
            spent, ours = timed(work)
            shutil.rmtree("logs", ignore_errors=True)
            first.setdefault("flavornet", spent)
            seconds["flavornet"].append(spent)
            for name, job in peers.items():
                if turn > 1 and seconds[name][1] > 2 * min(seconds[other][1] for other in peers):
                    continue  # it is far from the best, and one round shows that
                if turn:
                    print(file=running[name].stdin, flush=True)
                else:
                    np.savez(f"{name}.npz", **job)
                    command = [peer_python(name), HERE / f"peers/{name.split()[0]}.py", f"{name}.npz"]
                    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
                    running[name] = stack.enter_context(subprocess.Popen(command, text=True, env=environment, **pipes))
                reply = json.loads(running[name].stdout.readline())
                agree(ours, reply["numbers"], tolerance)
                first.setdefault(name, reply["wall"])
                seconds[name].append(reply["seconds"])
    usual = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    rates = (f"{n} {units[0] / s:,.0f} (first run +{max(first[n] - s, 0):.1f} s)" for n, s in usual.items())
    best = min(usual[name] for name in peers)
    yield ratio(what, best / usual["flavornet"], floor, f"{units[1]} a second: {', '.join(rates)}")
