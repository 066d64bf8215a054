"""A scenario as it is written. Each key stands here once, with its kind, its default and its meaning."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Self

import numpy as np
from attrs import field, frozen

from flavornet import limits
from flavornet.model.flavors import BUILT_IN
from flavornet.model.losses import LOSSES
from flavornet.model.network import LEARNABLE
from flavornet.model.rules import RULES
from flavornet.scenario.data.layout import TIME_UNIT, DataFile
from flavornet.scenario.kinds import (
    NAME,
    NAMES,
    Choice,
    Either,
    Flag,
    Kind,
    ListOf,
    MapOf,
    Maybe,
    Number,
    Schema,
    Text,
    Time,
    Whole,
    is_list,
)
from flavornet.scenario.problems import Invalid, Origin, Problems
from flavornet.scenario.records import Record, key, keys
from flavornet.scenario.values import Value, Values
from flavornet.scenario.yamltree import Place

FROM_DATA = "from-data"
TEST_SOURCES = ("examples", "file", "split", "folds")

Names = tuple[str, ...]
Input = str | tuple[float, ...] | Mapping[str, float]
Target = str | tuple[float | None, ...]

MOMENT = Time(signed=True)
SHARE = Number(least=0, most=1)
DEVIATION = Number(least=0)
LEARN = ListOf(Choice(LEARNABLE), empty=True, bare=True)
INPUT = Either("an input", NAME, ListOf(Number()), MapOf(Number()))
TARGET = Either("an output's name or a list of numbers", NAME, ListOf(Maybe(Number())))


class FlavorName(Text):
    """Any name, since users add their own; editors are offered the built-in ones."""

    def schema(self) -> Schema:
        return {"type": "string", "examples": list(BUILT_IN)}


@frozen(kw_only=True)
class Node:
    """One node, or with `size` or `names` a group."""

    flavor: str | None = key(FlavorName("a name"), "The output function: sine unless given.")
    size: int | None = key(Whole(1), "Makes a group of this many nodes, numbered from 0.")
    names: Names | str | None = key(
        Either(f"a list of names, or {FROM_DATA}", Choice([FROM_DATA]), ListOf(NAME)),
        "Makes a group with a node for each name.",
    )
    connection_bias: Value = key(Values(Number()), "Multiplies the output function.", 1.0)
    resting_bias: Value = key(Values(Number()), "Home: the level when nothing has happened.", 0.0)
    offset: Value = key(Values(Number()), "Added to the net input.", 0.0)
    half_life: Value = key(
        Values(Number(least=0, infinite=True)), "How fast the level returns home: 0 at once, inf never.", 0.0
    )
    carry: Value = key(Values(SHARE), "The share of the remembered level that a firing builds on.", 1.0)
    threshold: Value = key(
        Values(Number(infinite=True, none=-math.inf)), "Below this net input a firing adds nothing.", -math.inf
    )
    noise: Value = key(Values(DEVIATION), "The standard deviation of noise on the net input.", 0.0)
    bounded: bool = key(Flag(), "Squash the net input into ±π/2, where a sine only rises.", False)
    learn: Names | None = key(LEARN, "Replaces train.learn for these nodes.")

    def conflict(self) -> str | None:
        return 'has both "size" and "names"; keep one' if self.size and self.names else None


@frozen
class Sparse:
    random: float = key(SHARE, "The chance that a pair is linked.", required=True)


@frozen
class Link:
    from_: Names = key(NAMES, "The sending nodes or groups.", required=True)
    to: Names = key(NAMES, "The receiving nodes or groups.", required=True)
    weight: Value | None = key(Values(Number(), matrix=True), "1 unless given, or random if it is learned.")
    delay: Value = key(Values(Time(), matrix=True), "The time that a message takes.", Decimal(0))
    pattern: str | Sparse = key(
        Either("all, one_to_one or {random: share}", Choice(["all", "one_to_one"]), mapped=Record(Sparse)),
        "Which senders are linked to which receivers.",
        "all",
    )
    learn: Names | None = key(LEARN, "Replaces train.learn for these links.")
    name: str | None = key(NAME, "What --set, --vary and lesions call this entry.")


@frozen
class Event:
    at: Decimal = key(MOMENT, "The time of the event.", required=True)
    input: Input | None = key(INPUT, "A node's name, a value for each input, or a map of names to values.")
    target: Target | None = key(TARGET, "What the outputs' levels should be at this time.")

    def conflict(self) -> str | None:
        return 'needs "input", "target" or both' if self.input is None and self.target is None else None


class EventRecord(Record):
    """Generated sequences hold events by the million. A time with a name goes the short way."""

    def parse(self, value: Any, place: Place, problems: Problems) -> Any:
        if type(value) is dict and len(value) == 2 and "at" in value and isinstance(value.get("input"), str):
            try:
                return Event(MOMENT.parse(value["at"], place, problems), NAME.parse(value["input"], place, problems))
            except Invalid:
                pass  # the long way says where
        return super().parse(value, place, problems)


@frozen(kw_only=True)
class Example:
    input: Input | None = key(INPUT, "One event, at time 0.")
    text: str | None = key(Text(), "Names of nodes, stimulated one every gap.")
    events: tuple[Event, ...] | None = key(ListOf(EventRecord(Event)), "Timed events, in any order.")
    target: Target | None = key(TARGET, "The right answer: an output's name, a value for each, or next.")
    legal: tuple[Names, ...] | None = key(ListOf(NAMES), "With target: next, what may follow each event.")
    gap: Decimal | None = key(Time(), "The time between this text's words.")
    until: Decimal | None = key(MOMENT, "When the example ends.")
    name: str | None = key(NAME, "What reports call this example.")
    tags: Mapping[str, str] | None = key(MapOf(Text()), "Labels, such as a condition, for result tables.")

    def conflict(self) -> str | None:
        if (self.input is None) + (self.text is None) + (self.events is None) != 2:
            return 'needs exactly one of "input", "text" and "events"'
        if self.gap is not None and self.text is None:
            return 'has a "gap" but no "text" for it to space'
        return 'has "legal" without "target: next"' if self.legal and self.target != "next" else None


class CheckedExamples(tuple[Example, ...]):
    """Examples that need no second look when another part of their scenario is changed."""


class ExampleList(ListOf):
    def parse(self, value: Any, place: Place, problems: Problems) -> CheckedExamples:
        if isinstance(value, CheckedExamples):
            return value
        return CheckedExamples(super().parse(value, place, problems))


class FileRecord(Record):
    def parse(self, value: Any, place: Place, problems: Problems) -> Any:
        before, data = len(problems), super().parse(value, place, problems)
        if not data.file and len(problems) == before:
            raise Invalid('needs "file", the path of the data; examples that are written out go in a list')
        return data


EXAMPLES = Either("a list of examples, or {file: …}", listed=ExampleList(Record(Example)), mapped=FileRecord(DataFile))


@frozen(kw_only=True)
class Train:
    rule: str = key(Choice(list(RULES)), "How gradients become changes.", "sgd")
    learn: Names | None = key(LEARN, "What changes: connection_bias and weight unless given.")
    rate: float = key(Number(least=0), "The learning rate.", 0.1)
    momentum: float = key(Number(least=0), "The share of the previous step that is added.", 0.0)
    tolerance: float | None = key(Number(above=0), "Stop when every error is below this.")
    max_passes: int = key(Whole(), "The most passes through the examples.", 1000)
    loss: str = key(Choice(LOSSES), "Squared error, or cross-entropy over a softmax.", "squared")
    batch: int = key(Whole(1), "How many examples' gradients are averaged for an update.", 1)
    shuffle: bool = key(Flag(), "Present the examples in a new order on each pass.", False)
    dropout: float = key(Number(least=0, below=1), "The share of stimuli silenced in training.", 0.0)
    validation: float | None = key(
        Number(above=0, below=1), "Hold out this share, and stop when its loss stops falling."
    )
    patience: int = key(Whole(1), "How many passes without a better validation loss end training.", 5)


@frozen(kw_only=True)
class Lesion:
    nodes: Names | None = key(NAMES, "Silence these nodes.")
    from_: Names | None = key(NAMES, "Cut links from these nodes.")
    to: Names | None = key(NAMES, "Cut links to these nodes.")
    links: Names | None = key(NAMES, "Cut the links of the entries with these names.")
    share: float = key(SHARE, "The share of them, picked by the seed.", 1.0)

    def conflict(self) -> str | None:
        if bool(self.nodes) + bool(self.from_ or self.to) + bool(self.links) != 1:
            return 'needs exactly one of "nodes", "links", and "from" with "to"'
        return None


@frozen(kw_only=True)
class Test(DataFile):
    """With `file`, the columns that it does not name are those of the training file."""

    __test__ = False  # or pytest would collect it from any test module that imports it

    examples: tuple[Example, ...] | DataFile | None = key(EXAMPLES, "The training examples unless given.")
    split: float | None = key(Number(above=0, below=1), "Hold out this share of the examples, picked by the seed.")
    folds: int | None = key(Whole(2), "Cross-validate over this many folds.")
    by: str | None = key(NAME, "A column or tag whose examples stay together when some are held out.")
    noise: float | Mapping[str, float] | None = key(
        Either("a number, or a map of nodes to numbers", DEVIATION, mapped=MapOf(DEVIATION)),
        "Noise for the test alone, on all nodes or on those named.",
    )
    lesions: tuple[Lesion, ...] = key(ListOf(Record(Lesion), empty=True), "Damage for the test alone.", ())

    def conflict(self) -> str | None:
        if len(given := [name for name in TEST_SOURCES if getattr(self, name)]) > 1:
            return f'has both "{given[0]}" and "{given[1]}"; keep one'
        stray = [name for name in keys(DataFile) if name != "gap" and getattr(self, name) is not None]
        return f'has "{stray[0]}" but no "file" for it to describe' if stray and not self.file else None


class TestOrExamples(Kind):
    def parse(self, value: Any, place: Place, problems: Problems) -> Any:
        return Record(Test).parse({"examples": value} if is_list(value) else value, place, problems)

    def schema(self) -> Schema:
        return {"anyOf": [EXAMPLES.schema(), Record(Test).schema()]}


class Anything(Kind):
    """A value for another key, which that key will check."""

    def parse(self, value: Any, place: Place, problems: Problems) -> Any:
        if isinstance(value, Mapping):
            return {str(name): self.parse(item, place, problems) for name, item in value.items()}
        if is_list(value):
            return tuple(self.parse(item, place, problems) for item in value)
        return value.item() if isinstance(value, np.generic) else value

    def schema(self) -> Schema:
        return {}


@frozen(kw_only=True)
class Chart:
    x: str | None = key(NAME, "The varied key or tag along the horizontal axis.")
    y: str | None = key(NAME, "The column to average.")
    by: Names | None = key(NAMES, "The varied keys or tags that get a line each.")
    by_label: str | None = key(Text(), "The title of the key to the lines.")
    x_label: str | None = key(Text(), "The title of the horizontal axis.")
    y_label: str | None = key(Text(), "The title of the vertical axis.")


@frozen(kw_only=True)
class Study:
    seeds: int = key(Whole(1), "How many seeds, or simulated subjects.", 1)
    vary: Mapping[str, tuple[Any, ...]] | None = key(MapOf(ListOf(Anything())), "Values for each of some keys.")
    per_example: bool = key(Flag(), "A row for each run and example.", False)
    plot: Chart | None = key(Record(Chart), "The figure that --plot draws.")


class Memo(dict[str, Any]):
    """Work that has been done on a scenario. A copy or a pickle starts without it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()


@frozen(kw_only=True, repr=False)
class Scenario:
    """Plain dicts, lists, arrays and text may stand for any part. They are checked and converted at once."""

    description: str = key(Text(blank=True), "What the scenario shows.", "")
    seed: int = key(Whole(), "What every random value derives from.", 0)
    engine: str = key(Choice(["simpy", "compiled"]), "What runs the network.", "simpy")
    nodes: Mapping[str, Node] = key(MapOf(Record(Node)), "The nodes and groups, by name.", required=True)
    links: tuple[Link, ...] = key(ListOf(Record(Link), empty=True), "Who sends to whom.", ())
    inputs: Names = key(NAMES, "The nodes that a list of input values goes to.", required=True)
    outputs: Names = key(NAMES, "The nodes that give the answer.", required=True)
    gap: Decimal = key(Time(), "The time between the words of a text.", Decimal(1))
    time_unit: str | None = key(TIME_UNIT, "What one unit of time is, for data with timestamps.")
    examples: tuple[Example, ...] | DataFile | None = key(EXAMPLES, "What is run and learned from.")
    train: Train | None = key(Record(Train), "How to learn. Without it the examples are just run.")
    test: Test | None = key(TestOrExamples(), "What is scored and never learned from.")
    study: Study | None = key(Record(Study), "What `flavornet sweep` does unless it is told otherwise.")
    max_firings: int = key(Whole(1), "The most firings in one example.", limits.FIRINGS)
    origin: Origin = field(factory=Origin, eq=False)
    memo: Memo = field(factory=Memo, init=False, eq=False)

    def __attrs_post_init__(self) -> None:
        problems = Problems(self.origin)
        self._fill(self, problems)
        problems.report()

    @classmethod
    def parse(cls, document: object, problems: Problems) -> Self:
        """As much of a scenario as is right. What is wrong is noted, and left at its default or None."""
        scenario = object.__new__(cls)
        object.__setattr__(scenario, "origin", problems.origin)
        object.__setattr__(scenario, "memo", Memo())
        scenario._fill(document, problems)
        return scenario

    def _fill(self, document: object, problems: Problems) -> None:
        arguments = Record(Scenario).arguments(document, (), problems)
        for known in keys(Scenario).values():
            object.__setattr__(self, known.attribute, arguments.get(known.attribute, known.default))

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def needs_data(self) -> bool:
        """Whether it cannot be resolved without reading a data file."""
        tested = self.test and (self.test.file or isinstance(self.test.examples, DataFile))
        return isinstance(self.examples, DataFile) or bool(tested)

    @property
    def holds_out(self) -> bool:
        """Whether the seed picks some examples not to learn from."""
        return bool((self.test and (self.test.split or self.test.folds)) or (self.train and self.train.validation))

    def __repr__(self) -> str:
        return f"<Scenario {self.name}{': ' if self.description else ''}{self.description.strip()}>"
