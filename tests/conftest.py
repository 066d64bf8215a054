import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from flavornet.cli import main

ROOT = Path(__file__).parent.parent

# Child processes must test this tree too, whatever is installed.
os.environ["PYTHONPATH"] = str(ROOT)
os.environ.setdefault("FLAVORNET_CACHE", str(ROOT / ".pytest_cache" / "compiled"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["simpy", "compiled"])
def engine(request):
    return request.param


@pytest.fixture
def cli(capfd):
    """Runs a command in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        sys.stdout.flush()
        return subprocess.CompletedProcess(words, status, *capfd.readouterr())

    return run


@pytest.fixture
def cli_json(cli):
    def run(*words, status=0):
        done = cli(*words, "--json")
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def refused(cli):
    """Runs a command that must end as bad input, and gives its message."""

    def run(*words):
        done = cli(*words)
        assert done.returncode == 2, done.stdout + done.stderr
        return done.stderr

    return run
