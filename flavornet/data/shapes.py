"""The four shapes of table: which columns each needs, what its first file settles, and its sequences."""

from collections import defaultdict
from collections.abc import Container, Sequence
from decimal import Decimal
from typing import Any

from attrs import evolve

from flavornet.data import cells, events, sentences, spelling, times
from flavornet.data.headers import matching
from flavornet.data.layout import FILENAME, DataFile, flat
from flavornet.data.sequences import Sequences
from flavornet.data.table import Table
from flavornet.errors import counted
from flavornet.schema.problems import quoted

# A target that changes within fewer than this share of the sequences has more likely been mistyped.
RARELY = 0.05


def columns(data: DataFile) -> tuple[list[str], list[str]]:
    """Those that the stimuli are made from, and those that say something about them."""
    ends = data.ends if isinstance(data.ends, tuple) else None
    heard = flat(data.text, data.sequence_columns, data.at, data.input, data.value, data.inputs, data.gaps, ends)
    about = flat(data.position, data.start, data.end, data.target_columns, data.weight, data.legal, data.tags)
    return list(dict.fromkeys(heard + flat(data.feedback, data.same))), about + list(data.exclude or ())


def settle(data: DataFile, table: Table, taken: Sequence[str]) -> DataFile:
    """With all that this table decides spelled out, so that later files are read in the same way."""
    spelled: dict[str, Any] = {}
    for key in ("inputs", "feedback", "gaps", "ends"):
        if isinstance(entries := getattr(data, key), tuple):
            unclaimed = [column for column in table.columns if column not in flat(*spelled.values())]
            found = (matching(e, unclaimed, taken) if isinstance(e, str) and "*" in e else [e] for e in entries)
            spelled[key] = tuple(dict.fromkeys(entry for some in found for entry in some))
    data = evolve(data, **spelled)
    single = [entry for entry in (*(data.inputs or ()), *(data.feedback or ())) if isinstance(entry, str)]
    named = (*(data.categories or ()), data.target)
    categories = tuple(column for column in single if column in named or not cells.looks_numeric(table, column))
    data = evolve(data, categories=categories or data.categories)
    data = evolve(data, units=_units(table, data) | dict(data.units or {}) or None)
    _unify(table, data)
    if data.shape == "sequence" and data.also_events is None:
        names = set(events.event_names(table, data, events.EVENT)) if data.input or not data.inputs else set()
        data = evolve(data, also_events=tuple(column for column in data.numeric_inputs if column in names) or None)
    if data.at and data.day_first is None:
        data = evolve(data, day_first=times.day_first(table, data))
    if data.shape == "sequence" and not data.per and _answers_each_row(table, data):
        data = evolve(data, per="row")
    return data


def _measured(table: Table, data: DataFile) -> list[str]:
    wanted = flat(data.numeric_inputs, data.value, data.target if isinstance(data.target, tuple) else None)
    return [column for column in wanted if column in table.columns]


def _units(table: Table, data: DataFile) -> dict[str, str]:
    units = {column: unit for column in _measured(table, data) if (unit := cells.unit(table, column))}
    for column, unit in units.items():
        if column not in (data.units or ()):
            repair = f"; if they are names, write categories: [{column}]" * (column in data.numeric_inputs)
            table.note(0, f"{quoted(column)} is read as numbers in {quoted(unit)}{repair}")
    target = data.target
    if isinstance(target, str) and target in table.columns and not data.verbatim:
        labels = set(table.cells(target, blank=True)) - spelling.NO_NAME - {""}
        if labels and all(cells.split_unit(label)[1] for label in labels):
            table.note(0, f"each amount in {quoted(target)} is a class; for numbers, write target: [{target}]")
    return units


def _unify(table: Table, data: DataFile) -> None:
    """A sequence's name is left alone: one may really be called NA."""
    for column in data.target if isinstance(data.target, tuple) else ():
        if column in table.columns:  # so that a sequence may give its target in one row, and NA in the others
            own = table.cells(column, blank=True)
            table.columns[column] = ["" if cell.lower() in cells.MISSING else cell for cell in own]
    if data.verbatim:
        return
    symbols = flat(data.input, data.ends if isinstance(data.ends, tuple) else None)
    labels = data.target_columns if isinstance(data.target, str) else ()
    categories = [column for column in flat(data.inputs, data.feedback, data.same) if column not in data.numeric_inputs]
    for column in dict.fromkeys([*symbols, *labels, *categories]):
        if column in table.columns and column not in (*data.sequence_columns, FILENAME):
            spelling.unify(table, column, letters=column in symbols)


def _answers_each_row(table: Table, data: DataFile) -> bool:
    """Whether the target belongs to each row, as it must if it is feedback or changes within sequences."""
    if data.same or any(column in flat(data.feedback) for column in data.target_columns):
        return True
    owners = events.sequence_numbers(table, data)[0].tolist() if data.target_columns else []
    for column in data.target_columns:
        given: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for row, (owner, cell) in enumerate(zip(owners, table.cells(column, blank=True), strict=True)):
            if cell:
                given[owner][row] = cell
        changing = [own for own in given.values() if len(set(own.values())) > 1]
        if not changing:
            continue
        (start, first), *later = changing[0].items()
        row = next(row for row, cell in later if cell != first)
        if len(changing) < RARELY * sum(len(own) > 1 for own in given.values()):
            cause = (
                f"{quoted(column)} is {quoted(changing[0][row])} here and {quoted(first)} at {table.place(start)}, "
                f"and changes in only {counted(len(changing), 'sequence')}; mend that, or if each row has a target "
                "of its own write per: row"
            )
            table.refuse([(row, cause)])
        table.note(row, f"{quoted(column)} changes within sequences, so each row is answered (per: row)")
        return True
    return False


def sequences(table: Table, data: DataFile, gap: Decimal, names: Container[str], words: Container[str]) -> Sequences:
    """`names` are input nodes that a scenario spells out, and `words` have been words in question."""
    _unify(table, data)
    for column in _measured(table, data):
        if (unit := cells.unit(table, column)) not in ("", expected := (data.units or {}).get(column, "")):
            before = f"were in {quoted(expected)}" if expected else "had no unit"
            table.refuse([(0, f"the numbers of {quoted(column)} are in {quoted(unit)}, and in training {before}")])
    if data.text:
        return sentences.sequences(table, data, gap if data.gap is None else data.gap, names, words)
    if data.gaps:
        return events.from_gaps(table, data)
    return events.from_events(table, data, gap) if data.shape == "sequence" else events.from_rows(table, data)
