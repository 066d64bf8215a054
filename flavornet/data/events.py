"""Tables of events, and of the gaps between them, as timed stimuli. A plain row is an example of one event."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np
from attrs import evolve

from flavornet import limits
from flavornet.data import cells, times
from flavornet.data.layout import NEXT, DataFile, Heard, flat
from flavornet.data.sequences import Events, Sequences
from flavornet.data.table import Table, given
from flavornet.errors import LimitError, counted, listing
from flavornet.network.arrays import Codes, Floats, Integers, ranges, run_starts, selection, zeros
from flavornet.network.time import TICKS, ticks
from flavornet.schema.problems import quoted
from flavornet.schema.validators import span_ticks

EVENT, START = "event", "start"  # the inputs of events that the data does not name
TITLE_EVENTS = 12
Name = TypeVar("Name")


def gap_input(event: str, data: DataFile) -> str:
    return f"gap before {event or EVENT}" if data.hear_gaps == "own" else "gap before"


def spaced(steps: Integers, gap: Decimal) -> Integers:
    ticks(gap * int(steps.max(initial=0)))
    return steps * span_ticks(gap, "gap")


def picked(names: Sequence[Name], rows: Integers | slice) -> Sequence[Name]:
    if isinstance(rows, slice):
        return names if rows == slice(0, len(names)) else names[rows]
    return [names[row] for row in rows.data]


def coded(names: Iterable[Name]) -> tuple[list[Name], Integers]:
    """The distinct names, and the place of each name among them."""
    codes: defaultdict[Name, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(codes.__getitem__, names), dtype=np.int64)
    return list(codes), numbers


class Channel(NamedTuple):
    """At most one stimulus for each event. It is missing where its name is empty or its value NaN."""

    names: Sequence[str]
    values: Floats
    kind: str = "category"  # or "measured", or "gap"

    def take(self, rows: Integers | slice) -> "Channel":
        return Channel(picked(self.names, rows), self.values[rows], self.kind)


class Stimuli:
    """Gathers what some events make heard."""

    def __init__(self, events: Events) -> None:
        self.events = events
        self.codes: defaultdict[str, int] = defaultdict(count().__next__)
        self.kinds: defaultdict[str, set[str]] = defaultdict(set)
        self.parts: list[tuple[Any, ...]] = []

    def add(self, channel: Channel, heard: Integers | slice, owners: Codes, prefix: str = "", delay: int = 0) -> None:
        """The events `heard` go to the examples `owners`."""
        names, numbers = coded(channel.names)
        self.kinds[channel.kind] |= {f"{prefix}{name}" for name in names if name}
        known = np.array([self.codes[f"{prefix}{name}"] if name else -1 for name in names], dtype=np.int32)
        codes, moments, values = known[numbers[heard]], self.events.times[heard], channel.values[heard]
        present = selection((codes >= 0) & ~np.isnan(values))
        columns = owners, moments + delay if delay else moments, codes, values
        self.parts.append(tuple(column[present] for column in columns))

    def add_all(self, channel: Channel) -> None:
        self.add(channel, slice(None), self.events.owners)

    def add_gaps(self, data: DataFile) -> None:
        if data.hear_gaps:
            gaps = np.roll(self.events.waits, 1)  # which puts a last event's NaN before each first one
            self.add_all(Channel([gap_input(name, data) for name in self.events.names], gaps, "gap"))

    def sequences(self, table: Table, data: DataFile, titles: list[str]) -> Sequences:
        owners, moments, codes, values = (
            self.parts[0] if len(self.parts) == 1 else map(np.concatenate, zip(*self.parts, strict=True))
        )
        example_of = zeros(len(table))
        if len(titles) > 1:
            example_of = np.empty(len(table), dtype=np.int64)
            example_of[self.events.rows] = self.events.owners
        return Sequences(
            table=table,
            example_of=example_of,
            titles=titles,
            names=list(self.codes),
            owners=owners,
            times=moments,
            codes=codes,
            values=values,
            measured=frozenset(self.kinds["measured"]),
            gaps=frozenset(self.kinds["gap"]),
            events=self.events if data.along_the_way else None,
        )


def in_order(owners: Integers, moments: Integers, rows: Codes, names: list[str]) -> Events:
    """Events that are sorted already."""
    last = np.append(owners[1:] != owners[:-1], True)[: len(owners)]
    return Events(owners=owners, times=moments, rows=rows, names=names, last=last)


def _timed(table: Table, owners: Integers, moments: list[Decimal], rows: Sequence[int]) -> tuple[Integers, Integers]:
    """The order of some events, and their ticks from the first of each sequence. Those of one time keep their order."""
    order = np.array(sorted(range(len(moments)), key=moments.__getitem__), dtype=np.int64)
    order = order[np.argsort(owners[order], kind="stable")]
    first = [moments[event] for event in order[run_starts(owners[order])].data]

    def span(event: int) -> Decimal:
        return moments[event] - first[int(owners[event])]

    try:
        return order, np.fromiter(map(ticks, map(span, order.data)), dtype=np.int64, count=len(order))
    except LimitError as error:
        raise LimitError(f"{table.place(rows[max(order.data, key=span)])}: {error}") from None


def _counted(table: Table, owners: Integers, gap: Decimal) -> tuple[Integers, Integers]:
    """As `_timed`, for rows that come a `gap` apart."""
    order = np.argsort(owners, kind="stable")
    steps = ranges(np.zeros(owners.max() + 1, dtype=np.int64), np.bincount(owners))
    try:
        if ticks(gap) != gap * TICKS:  # each time is rounded by itself, so that they do not drift
            return order, np.array([ticks(step * gap) for step in range(steps.max() + 1)])[steps]
        return order, spaced(steps, gap)
    except LimitError as error:
        raise LimitError(f"{table.place(order[steps.argmax()])}: {error}") from None


def _timeline(data: DataFile, owners: Integers, timed: Integers, rows: Codes, names: list[str]) -> Events:
    """From events that are sorted already."""
    if data.gap is not None:
        steps = np.cumsum((np.diff(timed, prepend=0) != 0) | data.ordered)
        timed = spaced(steps - steps[np.searchsorted(owners, owners)], data.gap)
    events = in_order(owners, timed, rows, names)
    least = 2 if data.feedback else 1  # feedback takes the tick after its row
    if not data.ordered or ((np.diff(timed) >= least) | events.last[:-1]).all():
        return events
    return evolve(events, times=_apart(owners, timed, least), spans=events.waits)


def _apart(owners: Integers, moments: Integers, least: int) -> Integers:
    """With at least so many ticks between events, which is too little to matter but for their order."""
    moved, together = moments.tolist(), (owners[1:] == owners[:-1]).tolist()
    for event in range(1, len(moved)):
        if together[event - 1]:
            moved[event] = max(moved[event], moved[event - 1] + least)
    return np.array(moved)


def _channels(table: Table, data: DataFile, heard: Heard | None) -> list[Channel]:
    """For each row. A category is the input column=value, and a combination a=1&b=2."""
    channels = []
    for entry in heard or ():
        if isinstance(entry, str) and entry in data.numeric_inputs:
            numbers = cells.numbers(table, entry, padded=True)
            channels.append(Channel([data.input_of(entry)] * len(table), numbers, "measured"))
            continue
        columns = flat(entry)
        rows = list(zip(*(table.cells(column, blank=True) for column in columns), strict=True))
        names = {row: "&".join(map("{}={}".format, columns, row)) if all(row) else "" for row in set(rows)}
        channels.append(Channel([names[row] for row in rows], np.ones(len(table))))
    return channels


def event_names(table: Table, data: DataFile, default: str) -> list[str]:
    if not data.input:
        return [default] * len(table)
    rows = zip(*(table.cells(column, blank=True) for column in flat(data.input)), strict=True)
    return list(map(cache(lambda row: " ".join(row) if all(row) else ""), rows))


def _note_missing(table: Table, channels: dict[str, Channel]) -> None:
    absent = {
        column: rows
        for column, channel in channels.items()
        if len(rows := np.flatnonzero(np.isnan(channel.values) | ~given(channel.names)))
    }
    if absent:
        where = listing((f"{len(rows):,} in {quoted(column)}" for column, rows in absent.items()), 5)
        missing = counted(sum(map(len, absent.values())), "missing input")
        table.note(min(int(rows[0]) for rows in absent.values()), f"no stimulus for {missing}: {where}")


def _titled(heard: Heard | None, channels: list[Channel]) -> dict[str, Channel]:
    return {", ".join(flat(entry)): channel for entry, channel in zip(heard or (), channels, strict=True)}


def from_rows(table: Table, data: DataFile) -> Sequences:
    """A row is an example."""
    rows, inputs = np.arange(len(table)), _channels(table, data, data.inputs)
    _note_missing(table, _titled(data.inputs, inputs))
    stimuli = Stimuli(in_order(rows, np.zeros_like(rows), rows, [EVENT] * len(rows)))
    for channel in inputs:
        stimuli.add_all(channel)
    shown = (table.cells(column, blank=True) for column in flat(data.inputs)[:TITLE_EVENTS])
    return stimuli.sequences(table, data, [" ".join(cell or "-" for cell in row) for row in zip(*shown, strict=True)])


def _natural(key: tuple[str, ...]) -> list[object]:
    return [(len(part), part) if k % 2 else (0, part) for k, part in enumerate(re.split("([0-9]+)", "\0".join(key)))]


def sequence_numbers(table: Table, data: DataFile) -> tuple[Integers, list[str]]:
    """Each row's sequence, and each sequence's title."""
    keys, owners = coded(zip(*map(table.cells, data.sequence_columns), strict=True))
    if len(run_starts(owners)) > len(keys):  # mixed rows have no order of their own
        order = sorted(range(len(keys)), key=lambda sequence: _natural(keys[sequence]))
        keys, owners = [keys[sequence] for sequence in order], np.argsort(order)[owners]
    return owners if len(keys) > 1 else zeros(len(owners)), [" ".join(key) for key in keys]


def from_events(table: Table, data: DataFile, gap: Decimal) -> Sequences:
    """A row is an event. Without a column of times, one comes every `gap`."""
    owners, titles = sequence_numbers(table, data)
    if data.sequence and all(table.lines) and len(set(zip(owners.data, table.files, strict=True))) > len(titles):
        table.notices.append(
            "rows in different files share a sequence and were joined; "
            f"if each file counts anew, write sequence: [filename, {', '.join(data.sequence)}]"
        )
    moments = times.times(table, data, owners.data) if data.at else None
    inputs, feedback = _channels(table, data, data.inputs), _channels(table, data, data.feedback)
    titled = _titled(data.inputs, inputs) | _titled(data.feedback, feedback)
    taken = set(map(data.input_of, data.numeric_inputs))  # which only an event that training never saw can be called
    names = event_names(table, data, EVENT)
    names = [f"{name} (event)" if name in taken else name for name in names] if taken else names
    if data.input or not inputs:
        strengths = (
            cells.numbers(table, data.value, True) if data.value in table.columns else np.broadcast_to(1.0, len(table))
        )
        inputs.insert(0, Channel(names, strengths, "measured" if data.value else "category"))
        titled[", ".join(flat(data.input, data.value))] = inputs[0]
    elif data.target == NEXT:
        names = list(inputs[0].names)
    _note_missing(table, titled)
    if moments is None:
        order, timed = _counted(table, owners, gap if data.gap is None else data.gap)
    else:
        order, timed = _timed(table, owners, moments, range(len(table)))
    rows = selection(order)
    ordered = list(picked(names, rows)) if isinstance(rows, np.ndarray) else names
    if data.input and not data.inputs:
        _note_repeats(table, order, owners[rows], timed, ordered)
    del moments
    events = sequenced = _timeline(data, owners[rows], timed, order.astype(np.int32), ordered)
    if data.legal in table.columns:
        legal = table.cells(data.legal or "", blank=True)
        events.legal = picked(legal, rows)
    groups: list[str] = []
    if data.same:
        events, groups, titles = _by_subject(table, data, events, titles)
    stimuli = Stimuli(events)
    for channel in inputs:
        stimuli.add_all(channel.take(rows))
    stimuli.add_gaps(data)
    if feedback:
        _add_feedback(stimuli, [channel.take(rows) for channel in feedback], sequenced.owners, table, data)
    return evolve(stimuli.sequences(table, data, titles), groups=groups)


def _note_repeats(table: Table, rows: Integers, owners: Integers, timed: Integers, names: list[str]) -> None:
    """Of events that are sorted."""
    tied = np.flatnonzero((timed[1:] == timed[:-1]) & (owners[1:] == owners[:-1]))
    events = {rows[k]: (owners[k], timed[k], names[k]) for k in np.union1d(tied, tied + 1).tolist()}
    counts = Counter(events.values())
    if repeats := len(events) - len(counts):
        first = min(row for row, event in events.items() if counts[event] > 1)
        table.note(first, f"the same event comes again at the same time in {counted(repeats, 'row')}; each is heard")


def _by_subject(table: Table, data: DataFile, events: Events, titles: list[str]) -> tuple[Events, list[str], list[str]]:
    """What counts as the same depends on the row in question, so the rows that agree are an example of their own."""
    columns = [table.cells(column, blank=True) for column in data.same or ()]
    pairs = zip(events.owners.tolist(), events.rows.tolist(), strict=True)
    keys = [(titles[owner], *(column[row] for column in columns)) for owner, row in pairs]
    distinct, owners = coded(keys)
    return (
        evolve(events, owners=owners),
        [key[0] for key in distinct],
        [" ".join([key[0], *map("{}={}".format, data.same or (), key[1:])]) for key in distinct],
    )


def _add_feedback(stimuli: Stimuli, channels: list[Channel], sequences: Integers, table: Table, data: DataFile) -> None:
    """An example hears the feedback of its whole sequence, up to its own last answer."""
    events = stimuli.events
    last = np.zeros(events.owners.max() + 1, dtype=np.int64)
    np.maximum.at(last, events.owners, np.arange(len(events.owners)))
    first = run_starts(sequences)[sequences[last]]
    counts = last - first + (not data.along_the_way)
    if (total := int(counts.sum()) * len(channels)) > limits.FEEDBACK:
        raise LimitError(
            f"{table.files[0]}: {total:,} stimuli of feedback pass the limit of {limits.FEEDBACK:,}; "
            "use shorter sequences, or fewer columns in same"
        )
    heard, owners = ranges(first, counts), np.repeat(np.arange(len(last)), counts)
    for channel in channels:
        stimuli.add(channel, heard, owners, delay=1)
    for column in data.same or ():
        own = table.cells(column, blank=True)
        subjects, known = coded(own)[1][events.rows], given(own)[events.rows]
        same = known[heard] & (subjects[heard] == subjects[last[owners]])
        for channel in channels:
            stimuli.add(channel, heard[same], owners[same], prefix=f"same {column}: ", delay=1)


def from_gaps(table: Table, data: DataFile) -> Sequences:
    """A first event, and one at the end of each gap. Zeros and empty cells after the last gap are padding."""
    gaps = data.gaps or ()
    own = data.ends not in (None, "same")
    first = event_names(table, data, START if own else EVENT)
    _note_missing(table, {", ".join(flat(data.input)): Channel(first, np.ones(len(table)))})
    if isinstance(data.ends, tuple):
        if len(data.ends) != len(gaps):
            table.refuse([(0, f"ends has {counted(len(data.ends), 'column')} for {counted(len(gaps), 'gap')}")])
        ends = [table.cells(column, blank=True) for column in data.ends]
    else:
        ends = [[column] * len(table) if own else first for column in gaps]
    owners, moments, names, titles, faults = [], [], [], [], []
    for row, spans in enumerate(zip(*(cells.decimals(table, column, padded=True) for column in gaps), strict=True)):
        used = max((k + 1 for k, span in enumerate(spans) if span and span.is_finite()), default=0)
        moments.append(Decimal(0))
        for k, span in enumerate(spans[:used]):
            if span.is_nan():
                faults.append((row, f"the gap {quoted(gaps[k])} is empty, yet a later gap is not"))
            elif span < 0:
                faults.append((row, f"the gap {quoted(gaps[k])} is negative"))
            elif own and not ends[k][row]:
                faults.append((row, f"the gap {quoted(gaps[k])} ends in no input"))
            moments.append(moments[-1] + span)
        owners += [row] * (used + 1)
        names += [first[row], *(column[row] for column in ends[:used])]
        titles.append(" ".join(f"{span:g}" for span in spans[: min(used, TITLE_EVENTS)]) or "one event")
    table.refuse(faults)
    rows = np.array(owners)
    _, timed = _timed(table, rows, moments, owners)  # no gap is negative, so they are in order
    stimuli = Stimuli(_timeline(data, rows, timed, rows, names))
    stimuli.add_all(Channel(stimuli.events.names, np.ones(len(owners))))
    stimuli.add_gaps(data)
    return stimuli.sequences(table, data, titles)
