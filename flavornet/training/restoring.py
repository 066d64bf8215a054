"""The setup and the starting state of a logged run, from its first record and the files that it names."""

import json
from pathlib import Path
from typing import Any

from flavornet import scenario as scenarios
from flavornet.data import table
from flavornet.dribble.reading import Reader
from flavornet.errors import FlavornetError
from flavornet.models.model import Model
from flavornet.models.predicting import PredictionInputs
from flavornet.network.setup import Setup
from flavornet.scenario import Scenario, stored
from flavornet.version import __version__


class RestoreError(FlavornetError):
    """The cause alone; whoever catches it says what could not be done."""


def differs(log: Reader, what: str) -> RestoreError:
    cause = (
        f"it is from flavornet {log.start.version}, which computes differently from this {__version__}"
        if log.start.version != __version__
        else "it was edited, or made by a version, a plugin or a machine that computes differently"
    )
    return RestoreError(f"{what} now comes out otherwise than it recorded; {cause}")


def check_files(log: Reader) -> None:
    for name, digest in log.start.files.items():
        path = Path(stored.located(name, log.path))
        if not path.is_file():
            raise RestoreError(f"its data file {path} is gone")
        if table.digest(path) != digest:
            raise RestoreError(f"its data file {path} has changed since")


def model_of(log: Reader) -> Model | None:
    """The one that the run or the prediction began from."""
    if not (resumed := log.start.resumed):
        return None
    if not resumed.get("path"):
        raise RestoreError("it began from a model that was not in a file")
    try:
        model = Model.load(stored.located(resumed["path"], log.path))
    except FlavornetError as error:
        raise RestoreError(str(error)) from error
    if model.identity["state"] != resumed.get("state"):
        raise RestoreError(f"the model {model.path} has changed since")
    if places := json.loads(resumed.get("set", "[]")):  # learned values that were replaced with --set
        document = stored.opened(log.start.scenario, log.path, log.start.format)
        return model.taking(scenarios.from_document(document), list(map(tuple, places)))
    return model


def asked_of(log: Reader) -> PredictionInputs:
    """What a logged prediction was asked."""
    asked = PredictionInputs.of(log.start.asked or {})
    return asked._replace(files=[stored.located(name, log.path) for name in asked.files])


def setup_of(log: Reader, fitted: dict[str, Any] | None) -> tuple[Scenario, Setup]:
    """`fitted` is that of the model which the run went on from."""
    start = log.start
    try:
        document = stored.opened(start.scenario, log.path, start.format)
        scenario = scenarios.from_document(document, Scenario, scenarios.Origin(start.name))
        fitted = stored.opened_fitted({}, start.format) if fitted is None else fitted
        return scenario, scenarios.resolve(scenario, fitted=fitted)
    except FlavornetError as error:  # such as a flavor that needs its plugin
        raise RestoreError(str(error)) from error
