"""From a file and the columns that a user points at, to the keys that say how to read it."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from attrs import define, evolve, field

from flavornet.data import cells, files, sentences, shapes, times
from flavornet.data.headers import folded
from flavornet.data.layout import FILENAME, NEXT, SECONDS, DataFile, flat
from flavornet.data.questions import questions
from flavornet.data.spelling import NO_NAME
from flavornet.data.table import Table, read_table
from flavornet.errors import ScenarioError, counted, listing
from flavornet.scenario.recipe import Description
from flavornet.schema.problems import Origin, Problems, quoted
from flavornet.schema.sections import Section

FEW_CLASSES = 20  # whole numbers up to so many are labels
FEW_COLUMNS = 12  # are listed by name
MANY_NAMES = 100  # beyond so many, a word or category must occur twice to get a node
UNITS = ("days", "hours", "minutes", "seconds", "milliseconds", "microseconds")


@define
class Survey:
    examples: dict[str, Any]  # the keys under `examples`, but for `file`
    remarks: dict[str, str] = field(factory=dict)  # why, for the keys that the user did not give
    time_unit: str | None = None
    understood: list[str] = field(factory=list)  # for the user to check

    def choose(self, key: str, value: object, why: str) -> None:
        if key not in self.examples:
            self.examples[key], self.remarks[key] = value, why

    @property
    def data(self) -> DataFile:
        problems = Problems(Origin())
        data: DataFile = Section(DataFile).take(self.examples, (), problems)
        problems.report()
        return evolve(data, time_unit=data.time_unit or self.time_unit)

    def load(self, paths: Sequence[Path]) -> files.Loaded:
        if fault := self.data.fault():
            raise ScenarioError(f"the data {fault}")
        return files.load(paths, self.data, Decimal(1), ())


def survey(paths: Sequence[Path], given: Mapping[str, object]) -> tuple[Survey, Description]:
    """`given` are keys of `examples`. All that is added to them is written out, where a user can change it."""
    found = Survey(dict(given))
    data = found.data
    if data.target is None and data.shape == "sequence":
        found.choose("target", NEXT, "after each event, the next one")
        data = found.data
    wanted = flat(*map(tuple, shapes.columns(data)))
    table = read_table(paths, data, [*wanted, *["*"] * (data.shape is None)]).excluding(data)
    if data.target is None:
        columns = listing(name for name in table.columns if name != FILENAME)
        raise ScenarioError(f"say what to predict with --target: {NEXT}, or a column such as {columns}")
    if data.shape is None:
        _refuse_a_log(table, data)
        _choose_inputs(found, table, wanted)
    if isinstance(data.target, str) and data.target != NEXT:
        _choose_target(found, table, data.target)
    if data.text and data.target != NEXT and all(map(sentences.MARKED.search, table.cells(data.text, blank=True))):
        found.choose("window", 10, "the words on each side of the one in brackets")
    if data.at:
        _choose_clock(found, table)
    if data.at or data.gaps:
        found.choose("hear_gaps", "own", "each event also comes with the logarithm of the gap before it")
    if data.target == NEXT and not data.text:
        if len(found.load(paths).found) > 1:
            found.choose("with_end", True, "also predict that a sequence ends")
        if data.at or data.gaps:
            found.choose("with_time", True, "and the time to the next event")
    loaded = found.load(paths)
    if found.time_unit and not data.time_unit and (unit := _handy_unit(Description.of(loaded))) != found.time_unit:
        found.time_unit = unit
        loaded = found.load(paths)
    if loaded.found.measured:
        found.choose("scale", "standard", "numbers are brought to mean 0 and deviation 1")
    if len(loaded.found.names) > MANY_NAMES and len(loaded.found.codes) > 2 * len(loaded.found.names):
        found.choose("min_count", 2, "what occurs only once gets no node")
    if loaded.data.per:
        found.choose("per", loaded.data.per, "each row has a target of its own")
    description = Description.of(loaded)
    found.understood = list(_understood(found, loaded, description, table.header))
    return found, description


def _understood(found: Survey, loaded: files.Loaded, description: Description, header: Sequence[str]) -> Iterator[str]:
    data, sequences = loaded.data, loaded.found
    if description.kind == "events":
        unit = f", in {found.time_unit}" if found.time_unit else ""
        held = f"{counted(description.sequences, 'sequence')} of {description.length:.3g} events on average{unit}"
    else:
        held = counted(len(sequences), "row")
    labels = set(questions(sequences, data).labels) - {""}
    answers = counted(len(labels), "label") if isinstance(data.target, str) else "numbers"
    heard = counted(len(sequences.names) - len(sequences.gaps), "input")
    yield f"{held}; {heard}; {counted(description.targets, 'target')}, with {answers}."
    used = set(map(folded, flat(*map(tuple, shapes.columns(data)))))
    if unused := [name.strip() for name in header if name.strip() and folded(name) not in used]:
        repair = "; --input names each event, and --inputs adds attributes" * (data.shape == "sequence")
        yield f"Columns that are not used: {listing(unused)}{repair}."


def _refuse_a_log(table: Table, data: DataFile) -> None:
    """As a table, a log would lose its order, and put rows of one case on both sides of the test."""
    columns = {name: table.cells(name, blank=True) for name in table.columns if name not in data.target_columns}
    stamped = [name for name, own in columns.items() if times.are_timestamps(own)]
    labels = list(zip(*(table.cells(column, blank=True) for column in data.target_columns), strict=True))
    for name, own in columns.items():
        repeats = name not in stamped and 3 * len(set(labels)) < len(set(own)) <= len(own) / 2
        if not repeats or (labels and len(set(zip(own, labels, strict=True))) > len(set(own))):
            continue
        if clocks := stamped or [other for other in columns if _rises_within(own, columns[other])]:
            others = [other for other in columns if other != name and other not in clocks]
            event = f" --input {shlex.quote(others[0])}" if others else ""
            raise ScenarioError(
                f"{table.files[0]} looks like a log of events; if so, name its columns, as in "
                f"--sequence {shlex.quote(name)} --at {shlex.quote(clocks[0])}{event}. "
                "If each row stands alone, name its --inputs."
            )


def _rises_within(cases: Sequence[str], column: Sequence[str]) -> bool:
    """Whether a column holds numbers that go up within each case, as its times would."""
    latest: dict[str, float] = {}
    rises = 0
    for case, cell in zip(cases, column, strict=True):
        try:
            number = float(cell)
        except ValueError:
            return False
        if number < latest.get(case, number):
            return False
        rises += number > latest.get(case, number)
        latest[case] = number
    return 2 * rises > len(cases)


def _present(table: Table, column: str) -> list[str]:
    return [cell for cell in table.cells(column, blank=True) if cell and cell not in NO_NAME]


def _choose_target(found: Survey, table: Table, column: str) -> None:
    """Whole numbers are labels if they are few, or all about as common as each other."""
    counts = Counter(_present(table, column))
    if not counts or not cells.looks_numeric(table, column) or found.data.class_weights or found.data.verbatim:
        return
    even = min(counts.values()) >= max(5, counts.total() / len(counts) / 3)
    whole = all(number.is_integer() for number in cells.numbers(table, column, True).tolist() if not math.isnan(number))
    few = len(counts) <= min(FEW_CLASSES, max(counts.total() / 2, 2))
    if whole and (few or even) and not cells.unit(table, column):
        found.remarks["target"] = f"labels; to predict it as a number, write [{column}]"
    else:
        found.examples["target"], found.remarks["target"] = [column], "a number; without brackets, labels"


def _choose_inputs(found: Survey, table: Table, taken: Sequence[str]) -> None:
    """All other columns, but those that cannot help with a new row."""
    others = [name for name in table.columns if folded(name) not in map(folded, taken) and name != FILENAME]
    targets = [table.cells(column, blank=True) for column in found.data.target_columns]
    useless = {name: why for name in others if (why := _uselessness(table, name, targets))}
    left_out = "; ".join(f"{quoted(name)} {why}" for name, why in useless.items())
    if len(useless) == len(others):
        raise ScenarioError(f"no column can be an input{': ' * bool(useless)}{left_out}; give --inputs or --text")
    if useless:
        found.choose("inputs", [name for name in others if name not in useless], f"left out: {left_out}")
    else:
        found.choose("inputs", others if len(others) <= FEW_COLUMNS else "*", "all other columns")


def _uselessness(table: Table, column: str, targets: Sequence[list[str]]) -> str | None:
    own, present = table.cells(column, blank=True), _present(table, column)
    distinct = set(present)
    if len(set(own)) == 1:
        return "never changes"
    if cells.looks_numeric(table, column):
        try:
            cells.numbers(table, column, padded=True)
        except ScenarioError:
            return "is not all plain numbers"
        numbers = sorted(map(int, distinct)) if all(cell.isdecimal() and len(cell) < 19 for cell in distinct) else []
        if len(numbers) == len(own) > FEW_CLASSES and numbers[-1] - numbers[0] < 2 * len(own):
            return "numbers the rows"
    elif len(distinct) > max(len(present) / 2, FEW_CLASSES):
        return "rarely repeats"
    for target in targets if len(own) > FEW_CLASSES else ():
        meanings = defaultdict(set)
        for cell, label in zip(own, target, strict=True):
            meanings[cell].add(label)
        paired = len(meanings) == len(set(target)) <= len(own) / 2 and all(len(m) == 1 for m in meanings.values())
        if paired or own == target:
            return "is the target under another name"
    return None


def _choose_clock(found: Survey, table: Table) -> None:
    """Plain numbers need no unit. For all else minutes will do, until the gaps are known."""
    data = found.data
    if data.epoch == "none":
        return
    if not (data.epoch or data.time_format) and times.are_numbers(table, data):
        if not (date := times.date_key(cells.decimals(table, data.time_columns[0]))):
            return
        found.choose(*date, "these numbers look like dates; if they are not, write epoch: none in its place")
    found.time_unit = "minutes"


def _handy_unit(in_minutes: Description) -> str:
    """The largest in which a typical time, between the short gaps and the long spans, is at least 1."""
    typical = math.sqrt(in_minutes.short_gap * in_minutes.long_span) * 60
    return next((unit for unit in UNITS if typical >= SECONDS[unit]), UNITS[-1])
