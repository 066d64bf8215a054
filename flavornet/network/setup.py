"""A scenario once it is resolved: all that a run needs."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from flavornet.network.arrays import Flags, Integers
from flavornet.network.conditions import Conditions
from flavornet.network.examples import Examples
from flavornet.network.lazy_matrix import refuse_too_many
from flavornet.network.network import Network
from flavornet.network.rules import Settings


@frozen(eq=False)
class Recorded:
    nodes: Integers
    every: int = 0  # ticks; 0 for at each firing


@frozen(eq=False, repr=False)
class Setup:
    network: Network
    examples: Examples
    settings: Settings
    seed: int = 0
    test: Examples | None = None
    conditions: Conditions = field(factory=Conditions)  # of the test
    validation: Examples | None = None  # held out, to stop training early
    patience: int = 0  # passes without a better validation loss before training stops
    document: Mapping[str, Any] = field(factory=dict)  # the scenario as JSON data
    fitted: Mapping[str, Any] = field(factory=dict)  # JSON data taken from the training set: vocabulary, scaling
    files: Mapping[str, str] = field(factory=dict)  # the path and SHA-256 of each data file
    notices: Sequence[str] = ()  # for the user: rows excluded, unknown words
    folds: int = 0  # if any, each test example is answered by a run that held its fold out
    held_out: Integers | None = None  # the numbers of the scenario's examples that were held out as the test
    seen: Flags | None = None  # for each test example, whether it also occurs in training
    stages: Sequence["Stage"] = ()  # if any, they are trained in turn, and `examples` are those of all
    test_every: int = 0  # passes between tests along the way
    record: Recorded | None = None

    @property
    def parts(self) -> list["Setup"]:
        """Those of its stages, or else itself."""
        return [stage.setup for stage in self.stages] or [self]

    def refuse_too_many_answers(self, use: str) -> None:
        """Before training, for a use that holds them all. A plain run on a stream does not."""
        for examples in filter(None, (*(part.examples for part in self.parts), self.test)):
            refuse_too_many(len(examples.named), examples.target_rows.width, f", and {use} needs them all")


@frozen(eq=False)
class Stage:
    name: str
    setup: Setup
