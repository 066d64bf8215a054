"""What a table holds, before any of it is matched to nodes: examples made of named, timed stimuli."""

from collections.abc import Sequence

import numpy as np
from attrs import define, evolve

from flavornet.data.layout import END
from flavornet.data.table import Table
from flavornet.errors import counted
from flavornet.network.arrays import Codes, Flags, Floats, Integers, owners_of, selection, zeros
from flavornet.network.time import TICKS
from flavornet.schema.problems import Invalid, quoted


def renumbered(owners: Codes, chosen: Flags) -> Integers:
    """Some examples' numbers among those that are chosen."""
    return zeros(len(owners)) if chosen.sum() == 1 else (np.cumsum(chosen) - 1)[owners]


@define(eq=False, kw_only=True)
class Events:
    """The moments at which an answer can be asked for, in their order within each sequence."""

    owners: Codes  # the example that each belongs to
    times: Integers
    rows: Codes
    names: list[str]
    last: Flags  # whether each ends its sequence
    spans: Floats | None = None  # the `waits`, where `times` were moved apart afterwards
    legal: Sequence[str] = ()  # what may follow

    @property
    def following(self) -> list[str]:
        """The next event's name, or END."""
        following = self.names[1:]
        following += [END] * bool(self.names)
        for event in np.flatnonzero(self.last).tolist():
            following[event] = END
        return following

    @property
    def waits(self) -> Floats:
        """The time to the next event; NaN for the last."""
        return np.where(self.last, np.nan, np.diff(self.times, append=0) / TICKS) if self.spans is None else self.spans


@define(eq=False, kw_only=True)
class Sequences:
    table: Table
    example_of: Codes  # each row's
    titles: list[str]
    names: list[str]
    owners: Integers  # this and the next three are the columns of the stimuli
    times: Integers
    codes: Integers  # into `names`
    values: Floats
    measured: frozenset[str] = frozenset()  # the names whose values are numbers that `scale` applies to
    gaps: frozenset[str] = frozenset()  # the names whose values are gaps
    events: Events | None = None  # where there are answers along the way
    words: Sequence[str] = ()  # each example's word in question
    groups: Sequence[str] = ()  # where examples hear each other's rows: the sequence that each is part of
    until: Integers | None = None  # where examples are stretches of one sequence: up to when each hears its stimuli

    def __len__(self) -> int:
        return len(self.titles)

    @property
    def notices(self) -> list[str]:
        return self.table.notices

    def heard(self, chosen: Flags) -> tuple[Integers | slice, Integers]:
        """The stimuli of some examples, and which of those examples each belongs to."""
        if self.until is None:
            rows = selection(chosen[self.owners])
            return rows, renumbered(self.owners[rows], chosen)
        heard = [np.flatnonzero(self.times <= until) for until in self.until[chosen].tolist()]
        return selection(heard[0] if len(heard) == 1 else np.concatenate(heard)), owners_of(
            np.cumsum([0, *map(len, heard)])
        )

    def column(self, name: str) -> tuple[list[str], list[int]]:
        """Each example's value, which any one of its rows may give, and that row."""
        found, rows, faults = [""] * len(self), [-1] * len(self), []
        for row, (example, cell) in enumerate(zip(self.example_of.tolist(), self.table.cells(name, True), strict=True)):
            if rows[example] < 0 or (cell and not found[example]):
                found[example], rows[example] = cell, row
            elif cell and cell != found[example]:
                other = f"{quoted(found[example])} at {self.table.place(rows[example])}"
                faults.append((row, f"{quoted(name)} is {quoted(cell)} here and {other}; a sequence has only one"))
        self.table.refuse(faults)
        return found, rows

    def divided(self, test: float, validation: float) -> tuple["Sequences", Flags, Flags]:
        """One sequence as up to three examples, with the flags of those for validation and for the test.

        Each hears the sequence from its start, and is asked only about its own stretch. The test's is the last.
        """
        events = self.events
        assert events is not None and len(self) == 1
        count = len(events.times)
        untested = count - max(round(test * count), 2) * bool(test)  # two, since the last event may have no target
        learned = untested - max(round(validation * untested), 2) * bool(validation)
        if learned < 2:
            raise Invalid(f"one sequence of {counted(count, 'event')} is too short to hold a part of it out")
        stops = np.unique([learned, untested, count])
        parts = np.repeat(np.arange(len(stops), dtype=np.int8), np.diff(stops, prepend=0))
        example_of = np.empty(len(self.example_of), dtype=np.int8)
        example_of[events.rows] = parts
        divided = evolve(
            self,
            example_of=example_of,
            titles=[f"{self.titles[0]}, to event {stop:,}" for stop in stops.tolist()],
            events=evolve(events, owners=parts),
            until=events.times[stops - 1],
        )
        return divided, (stops > learned) & (stops <= untested), stops > untested
