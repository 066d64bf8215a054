"""New input for a trained network: text as it is typed, examples, rows or files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from flavornet.data import files, shapes
from flavornet.data.cells import NUMBER
from flavornet.data.encoding import Encoder, scaled
from flavornet.data.frames import as_text
from flavornet.data.headers import folded
from flavornet.data.layout import NEXT, READING, DataFile
from flavornet.data.places import places
from flavornet.data.sequences import Sequences
from flavornet.data.spelling import needs_verbatim
from flavornet.data.table import Table
from flavornet.errors import ScenarioError, counted, listing, suggestion
from flavornet.network import firing_counts
from flavornet.network.examples import Examples
from flavornet.network.network import Network
from flavornet.network.rules import Settings
from flavornet.scenario.examples import Collector, title
from flavornet.scenario.spec.examples import EXAMPLES, Example
from flavornet.scenario.spec.scenario import Scenario
from flavornet.schema.problems import Origin, Problems, quoted
from flavornet.schema.sections import Section, keys, written

Fitted = Mapping[str, Any]  # JSON data taken from a training set
Asked = tuple[Examples, list[str], dict[str, str]]  # with notices about what was left out, and the files' hashes
EVENT = re.compile(rf"(?:^|(?<=\d)\s+)([^@]+)@({NUMBER.pattern})(?!\S)")
CLOCK_TIME = re.compile(r".@[0-9]+[-:/][0-9]")
SEPARATOR = re.compile(r"\s*[,;\t]\s*")


def layout_of(fitted: Fitted) -> DataFile | None:
    """How the training file was read, if there was one."""
    if "layout" not in fitted:
        return None
    problems = Problems(Origin())
    layout: DataFile = Section(DataFile).take(fitted["layout"], ("layout",), problems)
    problems.report()
    if "baseline" not in fitted:  # a model of format 1, which took numbers and names just as they were written
        names = fitted.get("names", {}).values()
        epoch = "none" if layout.at else None
        return evolve(layout, epoch=epoch, verbatim=any(map(needs_verbatim, names)) or None)
    return layout


def declares_twins(scenario: Scenario) -> bool:
    """Whether the scenario spells out names that only a verbatim reading of its data can reach."""
    return any(needs_verbatim(_declared(scenario, groups)) for groups in (scenario.inputs, scenario.outputs))


def declared_inputs(scenario: Scenario) -> frozenset[str]:
    """Names that the scenario spells out, which the tokeniser must leave as they are."""
    return _declared(scenario, scenario.inputs)


def _declared(scenario: Scenario, groups: Sequence[str] | None) -> frozenset[str]:
    entries = ((name, scenario.nodes[name].names) for name in groups or () if name in scenario.nodes)
    return frozenset(
        own for name, names in entries for own in (names if isinstance(names, tuple) else [name] * (not names))
    )


def ask(scenario: Scenario, network: Network, fitted: Fitted, items: Iterable[object]) -> Asked:
    """Each item is a text, a list of values, a map from columns to cells, or an example."""
    layout, items = layout_of(fitted), list(items)
    if layout and (found := tabulated(items, scenario, layout, fitted)):
        return *_encoded(found, layout, scenario, network, fitted), {}
    problems, unknown = Problems(Origin()), list[str]()
    parsed = EXAMPLES.take([as_example(item, network) for item in items], ("examples",), problems)
    if layout and layout.shape == "sequence" and not layout.input and any(e and e.text for e in parsed or ()):
        raise ScenarioError("this model takes events with values; give them as a data file")
    if layout and not problems and (loaded := as_events(parsed, scenario, layout)):
        return *_encoded(loaded.found, loaded.data, scenario, network, fitted), {}
    notices: list[str] = []
    try:
        examples = Collector(network, problems, unknown).collect(parsed or (), scenario.gap, ("examples",))
        notices = _left_out(unknown, network)
        problems.report()
    except ScenarioError as error:
        lines = [
            re.sub(r"^examples\.([0-9]+)[.\w]*: ", lambda at: f"item {int(at[1]) + 1}: " * (len(items) > 1), line)
            for line in str(error).split("\n")
        ]
        raise ScenarioError("\n".join([*lines, *notices])) from None
    assert examples is not None
    _refuse_runaways(scenario, network, examples)
    return scaled(examples, network, fitted), notices, {}


def ask_files(
    scenario: Scenario, network: Network, fitted: Fitted, names: Sequence[str], reading: Mapping[str, object] = {}
) -> Asked:
    """Files with the training file's columns. A model that had none takes a column `text`, or one for each input.

    `reading` has keys such as `epoch` and `sheet`, for files that are written otherwise than the training file.
    """
    problems = Problems(Origin())
    for name in reading:
        if name not in READING:
            problems.add((), f"{quoted(name)} does not say how a file is written; {suggestion(name, READING)}")
    problems.report()
    changes = written(Section(DataFile).take(reading, (), problems))
    with problems.at("data"):
        paths = files.find(DataFile(file=tuple(names)), Origin(folder=Path.cwd()), ("data",))
    problems.report()
    layout = layout_of(fitted)
    if layout is None:
        sets = scenario.examples, *(stage.examples for stage in scenario.stages)
        listed = [example for examples in sets if isinstance(examples, tuple) for example in examples]
        timed = any(example.input is None for example in listed)
        columns = tuple(places(network)[0].short)
        layout = DataFile(text="text", target="target") if timed else DataFile(inputs=columns, target="target")
        layout = evolve(layout, verbatim=declares_twins(scenario))
    layout, words = evolve(layout, **changes), fitted.get("senses", ())
    loaded = files.load(
        paths, layout, scenario.gap, declared_inputs(scenario), words=words, settled=True, labelled=False
    )
    return *_encoded(loaded.found, layout, scenario, network, fitted), loaded.hashes


def _encoded(
    found: Sequences, layout: DataFile, scenario: Scenario, network: Network, fitted: Fitted
) -> tuple[Examples, list[str]]:
    encoder = Encoder(found, layout, network, fitted, "new")
    examples = encoder.examples(np.ones(len(found), dtype=bool))
    _refuse_runaways(scenario, network, examples)
    return examples, [*found.notices, *encoder.notices]


def as_example(item: object, network: Network) -> object:
    """Besides words, a text may be a value for each input, or events such as "water@0 well@2.5"."""
    if isinstance(item, list | tuple | np.ndarray):
        return {"input": item}
    if not isinstance(item, str):
        return item
    known, words = places(network)[0].exact, SEPARATOR.sub(" ", item.strip("[] ")).split()
    if words and all(map(NUMBER.fullmatch, words)):
        numbered = any(name.isdecimal() for name in places(network)[0].short)
        if not all(word in known for word in words) or (numbered and len(words) == len(network.inputs)):
            return {"input": words}
    if not (events := _events(item)):
        if clock := next((word for word in words if word not in known and CLOCK_TIME.search(word)), None):
            raise ScenarioError(
                f"{quoted(clock)}: a typed event's time is a number in the scenario's unit, as in a@2.5"
            )
        return {"text": item}
    inputs = [valued if name not in known and (valued := _valued(name)) else name for name, _ in events]
    return {"events": [{"at": at, "input": given} for given, (_, at) in zip(inputs, events, strict=True)], "name": item}


def _events(text: str) -> list[tuple[str, str]]:
    """From "water@0 wind speed@2.5"; none if the text is not all of that form."""
    events = EVENT.findall(text)
    return events if not EVENT.sub("", text).strip() else []


def _valued(name: str) -> dict[str, str] | None:
    name, _, value = name.rpartition("=")
    return {name: value} if name and NUMBER.fullmatch(value) else None


def _left_out(unknown: list[str], network: Network) -> list[str]:
    words, known = list(dict.fromkeys(unknown)), places(network)[0].short
    if len(words) > 3:
        return [f"{len(words):,} unknown words were left out: {listing(map(quoted, words))}"]
    return [f"the unknown word {quoted(word)} was left out; {suggestion(word, known)}" for word in words]


def tabulated(items: Sequence[object], scenario: Scenario, layout: DataFile, fitted: Fitted) -> Sequences | None:
    """The items as rows of the training file's shape, if all can be that."""
    rows = [row for item in items if (row := _row(item, layout)) is not None]
    if not rows or len(rows) < len(items):
        return None
    columns = {name: [row.get(name, "") for row in rows] for name in dict.fromkeys(k for row in rows for k in row)}
    labels = [quoted(item) if isinstance(item, str) else f"item {k + 1}" for k, item in enumerate(items)]
    table = Table(columns, labels, [0] * len(rows))
    return shapes.sequences(table, layout, scenario.gap, declared_inputs(scenario), fitted.get("senses", ()))


def as_events(examples: Sequence[Example], scenario: Scenario, layout: DataFile) -> files.Loaded | None:
    """Written-out examples as a table of events, for a model that needs what only a table gives, such as gaps."""
    if not (layout.hear_gaps or layout.with_time or layout.with_end or layout.per == "row"):
        return None
    rows, places = [], []
    for number, example in enumerate(examples):
        events = [(event.at, event.input, event.target) for event in example.events or ()]
        gap = scenario.gap if example.gap is None else example.gap
        events += [(step * gap, word, None) for step, word in enumerate((example.text or "").split())]
        for at, given, target in events or [(Decimal(0), example.input, None)]:
            if not isinstance(given, str) or (layout.shape == "sequence" and layout.inputs and not layout.input):
                raise ScenarioError("this model takes named events, such as a@0 b@2.5; give values as a data file")
            label = target if layout.per == "row" else example.target
            rows.append((str(number), str(at), given, label if isinstance(label, str) else ""))
            places.append(f"item {number + 1}")
    columns = dict(zip(("sequence", "at", "event", "label"), map(list, zip(*rows, strict=True)), strict=True))
    typed = DataFile(
        sequence=("sequence",),
        at="at",
        input="event",
        target=layout.target if layout.target == NEXT else "label",
        per=layout.per,
        gap=layout.gap,
        hear_gaps=layout.hear_gaps,
        with_end=layout.with_end,
        with_time=layout.with_time,
        verbatim=True,
    )
    if not isinstance(layout.target, str):
        typed = evolve(typed, target=layout.target)
    found = shapes.sequences(Table(columns, places, [0] * len(rows)), typed, scenario.gap, (), ())
    return files.Loaded(typed, evolve(found, titles=list(map(title, examples))), {})


def _row(item: object, layout: DataFile) -> dict[str, str] | None:
    columns = shapes.columns(layout)[0]
    if isinstance(item, Example):
        item = {key: value for key in keys(Example) if (value := getattr(item, key)) is not None}
    if layout.shape == "sequence" or (isinstance(item, str) and _events(item)):
        return None
    if isinstance(item, Mapping):
        given = {folded(str(name)): cell for name, cell in item.items()}
        if all(folded(name) in given for name in columns[: 1 if layout.gaps else None]):
            return {name: as_text(given.get(folded(name))) for name in columns}
        if not (layout.text and "text" in item and set(item) <= {"text", "target", "name", "tags"}):
            if set(item) & {"input", "text", "events"}:
                return None
            raise ScenarioError(f"a row needs the columns {listing(columns)}")
        labelled = isinstance(layout.target, str) and isinstance(item.get("target"), str)
        return {layout.text: str(item["text"])} | ({str(layout.target): item["target"]} if labelled else {})
    if layout.text:
        return {layout.text: " ".join(map(str, item)) if isinstance(item, list | tuple) else str(item)}
    if isinstance(item, str):
        item = SEPARATOR.split(item.strip()) if SEPARATOR.search(item) or len(columns) == 1 else item.split()
    cells = list(map(str, item)) if isinstance(item, Iterable) else [str(item)]
    if len(cells) > len(columns) or (len(cells) < len(columns) and not layout.gaps):
        wanted = f"{listing(columns, 20)}, in order and with commas between"
        raise ScenarioError(f"{counted(len(cells), 'value')} given; this model takes {wanted}")
    return dict(zip(columns, cells + [""] * (len(columns) - len(cells)), strict=True))


def _refuse_runaways(scenario: Scenario, network: Network, examples: Examples) -> None:
    window = (scenario.train and scenario.train.window) or 0
    firing_counts.refuse_runaways(network, examples, Settings(max_firings=scenario.max_firings, window=window))
