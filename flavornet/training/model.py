"""A trained network, with what is needed to ask it about new input and to train it further."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import simpy
from attrs import frozen

from flavornet import scenario as scenarios
from flavornet.engines.messages.mixins import Daemon
from flavornet.errors import FlavornetError
from flavornet.model.arrays import Floats
from flavornet.model.examples import Examples
from flavornet.model.network import Network
from flavornet.model.rules import Settings
from flavornet.model.setup import Setup
from flavornet.model.state import COUNTERS, TEST, TRAIN, TrainingState
from flavornet.scenario import Scenario
from flavornet.training import saving
from flavornet.training.driving import Machinery, scorer
from flavornet.training.live import LiveNetwork
from flavornet.training.scores import Scores


@frozen
class Prediction:
    label: str | None
    answers: dict[str, float]


@frozen(eq=False, repr=False)
class Model:
    scenario: Scenario
    document: Mapping[str, Any]  # the scenario as JSON data, with the full paths of its data files
    network: Network
    settings: Settings
    fitted: Mapping[str, Any]
    state: TrainingState
    count: int  # of the examples that it was trained on
    path: Path | None = None  # the file that it was loaded from

    def __repr__(self) -> str:
        return f"<Model of {self.scenario.name} after {self.state.passes[0]:,} passes>"

    @property
    def parameters(self) -> Floats:
        parameters: Floats = self.state.parameters[0]
        return parameters

    @property
    def seed(self) -> int:
        return int(self.state.seeds[0])

    def score(self, examples: Examples, machinery: Machinery) -> Scores:
        run = scorer(machinery, self.network, examples, self.settings, self.state.scoring(TEST))
        run.finish()
        return Scores(examples, run.readings, self.network.labels)

    def predict(self, item: Any) -> Prediction:
        """The answer to a text, or to an example written as in a scenario."""
        examples, _ = scenarios.ask(self.scenario, self.network, self.fitted, [item])
        scores = self.score(examples, Machinery())
        return Prediction(scores.labels[0], dict(zip(self.network.labels, scores.answers[0].tolist(), strict=True)))

    def start(self, env: simpy.Environment, *daemons: Daemon) -> LiveNetwork:
        return LiveNetwork(env, self.network, self.parameters, self.seed, self.settings.loss, *daemons)

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {
            "name": self.scenario.name,
            "scenario": self.document,
            "settings": attrs.asdict(self.settings),
            "fitted": self.fitted,
            "count": self.count,
            "fingerprint": self.network.fingerprint,
        }
        saving.write(Path(path), header, self.state)

    @classmethod
    def load(cls, path: str | os.PathLike[str], kind: type[Scenario] = Scenario) -> "Model":
        header, state = saving.read(path := Path(path))
        try:
            scenario = scenarios.from_document(header["scenario"], kind, scenarios.Origin(header["name"]))
            network = scenarios.build_network(scenario, header["fitted"])
            shapes = state.seeds.shape, state.rows.shape
            if (
                shapes != ((1,), (1, COUNTERS + 4 * len(network.centre)))
                or network.fingerprint != header["fingerprint"]
            ):
                raise FlavornetError("its parameters do not fit its network")
            settings = Settings(**header["settings"])
            return cls(scenario, header["scenario"], network, settings, header["fitted"], state, header["count"], path)
        except (KeyError, TypeError) as error:
            raise FlavornetError(f"{path} is damaged: its header is incomplete") from error
        except FlavornetError as error:
            raise FlavornetError(f"cannot open the model {path}: {error}") from error

    def state_for(self, setup: Setup) -> TrainingState:
        """The state from which a setup goes on training. Values that it gives differently are taken from it."""
        if setup.network.fingerprint != self.network.fingerprint:
            raise FlavornetError(
                f"the model {self.path or self.scenario.name} has other nodes, links or delays than this "
                "scenario, so it cannot go on from there"
            )
        state = self.state.copy()
        given, was_given = (network.initial([self.seed])[0] for network in (setup.network, self.network))
        state.parameters[0] = np.where(given == was_given, self.parameters, given)
        same_rule = (setup.settings.rule, setup.settings.batch) == (self.settings.rule, self.settings.batch)
        if not (
            same_rule
            and len(setup.examples) == self.count
            and np.array_equal(given, was_given)
            and np.array_equal(setup.network.learned, self.network.learned)
        ):
            state = state.scoring(TRAIN)  # the rule's memory no longer applies
        state.reopen(setup.settings.max_passes)
        return state
