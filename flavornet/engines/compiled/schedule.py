"""Having the tape written: once for each distinct timing, in Python while the work is small, with room as needed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from llvmlite import ir

from flavornet import limits
from flavornet.engines.compiled import native
from flavornet.engines.compiled.heap import Heap
from flavornet.engines.compiled.scheduler import (
    CROWDED,
    EXAMPLES,
    HEARD,
    NO_ROOM,
    READS,
    ROWS,
    RUNAWAY,
    SLOTS,
    STAMP,
    STIMULI,
    Events,
    Scratch,
    Wiring,
    extend,
)
from flavornet.engines.compiled.tape import NONE, Heard, Reads, Rows, Stimuli, Tables, Tape, Windows
from flavornet.engines.compiled.translate import translated
from flavornet.errors import LimitError
from flavornet.network import randomness
from flavornet.network.arrays import Integers, Words, ranges
from flavornet.network.cohorts import Cohorts, Projections
from flavornet.network.examples import Examples
from flavornet.network.firing_counts import too_many_firings, too_many_in_flight
from flavornet.network.network import Network
from flavornet.network.rules import Settings

IN_PYTHON = 600  # rows; compiling the scheduler takes longer than writing so many

Table = TypeVar("Table", bound=tuple[Any, ...])


class Schedule(NamedTuple):
    tape: Tape
    slots: int  # of the workspace
    timings: int  # how many distinct ones the examples have


def each_column(table: Table, change: Callable[[Any], Any]) -> Table:
    """A table, or a tuple of tables, with every array changed."""
    parts = (
        each_column(part, change) if isinstance(part, tuple) else change(part) if isinstance(part, np.ndarray) else part
        for part in table
    )
    changed: Table = table._make(parts) if hasattr(table, "_make") else tuple(parts)  # type: ignore[assignment]
    return changed


def as_integers(table: Table) -> Table:
    """In the one form that compiled code takes."""
    return each_column(table, lambda column: np.ascontiguousarray(column, dtype=np.int64))


def _hashes(starts: Integers, *columns: Integers) -> Words:
    """Of each stretch of rows, in order."""
    counts = np.diff(starts)
    mixed = (np.arange(starts[-1]) - np.repeat(starts[:-1], counts)).astype(np.uint64)
    for number, column in enumerate(columns):
        mixed += column.astype(np.uint64) * np.uint64(randomness.key(str(number)) | 1)
    sums = np.concatenate((np.zeros(1, dtype=np.uint64), np.cumsum(randomness.mix(mixed, 0))))
    return np.diff(sums[starts])


def _events(examples: Examples, cohort_of: Integers, window: int) -> tuple[Events, Integers]:
    """With the example that stands for each."""
    stimulated, (window_offsets, reading_offsets) = cohort_of[examples.nodes], examples.windows(window)
    stimuli = _hashes(examples.offsets, examples.times, stimulated, examples.ports, examples.durations)
    readings = _hashes(examples.reading_offsets, examples.reading_times) + _hashes(
        window_offsets, np.diff(reading_offsets)
    )
    timings = randomness.mix(randomness.mix(stimuli, readings), examples.ends.astype(np.uint64))
    _, chosen, which = np.unique(timings, return_index=True, return_inverse=True)
    events = Events(
        chosen=np.sort(chosen),
        chosen_count=len(chosen),
        offsets=examples.offsets,
        times=examples.times,
        cohorts=stimulated,
        ports=examples.ports,
        durations=examples.durations,
        ends=examples.ends,
        window_offsets=window_offsets,
        reading_offsets=reading_offsets,
        reading_times=examples.reading_times,
    )
    return as_integers(events), chosen[which]


def wiring_of(
    network: Network, cohorts: Cohorts, projections: Projections, tables: Tables, settings: Settings
) -> Wiring:
    by_rank = np.argsort(network.depth[cohorts.first], kind="stable")
    clocked, read_cohorts = np.flatnonzero(cohorts.every), np.unique(cohorts.of_node[network.outputs])
    return Wiring(
        cohorts=tables.cohorts,
        projections=tables.projections,
        cohort_count=len(by_rank),
        turns=len(projections.link) + 1,
        rank=np.argsort(by_rank),
        by_rank=by_rank,
        by_source=projections.by_source,
        source_offsets=projections.source_offsets,
        clocked=clocked,
        clocked_count=len(clocked),
        read_cohorts=read_cohorts,
        read_count=len(read_cohorts),
        responds=int(settings.respond is not None),
        max_firings=settings.max_firings,
        most_in_flight=limits.IN_FLIGHT + len(network.sender) + len(network.names),
    )


def _blank(length: int) -> Integers:
    return np.empty(length, dtype=np.int64)


def _scratch(wiring: Wiring, events: Events, room: int) -> Scratch:
    cohorts, projections = wiring.cohort_count + 1, wiring.turns
    return Scratch(
        room=room,
        queue=Heap(size=_blank(1), tick=_blank(room + 1), order=_blank(room + 1), item=_blank(room + 1)),
        stamp=np.full(cohorts, NONE),
        last_row=_blank(cohorts),
        first_projection=_blank(cohorts),
        newest_projection=_blank(cohorts),
        first_stimulus=_blank(cohorts),
        last_stimulus=_blank(cohorts),
        free_slot=_blank(cohorts),
        listed=np.full(projections, NONE),
        next_projection=_blank(projections),
        delivered=_blank(projections),
        next_stimulus=np.zeros(int(np.diff(events.offsets).max()), dtype=np.int64),
        last_use=_blank(room),
        moved=_blank(room),
        next_row=_blank(room),
        expiring=_blank(len(events.reading_offsets)),
    )


def _resized(tape: Tape, cursor: Integers, rows: int, heard: int, stimuli: int) -> Tape:
    def resized(table: Table, used: int, length: int) -> Table:
        def column(old: Integers) -> Integers:
            new = _blank(length)
            new[:used] = old[:used]
            return new

        return each_column(table, column)

    return tape._replace(
        rows=resized(tape.rows, min(cursor[ROWS] + 1, len(tape.rows.tick)), rows),
        heard=resized(tape.heard, cursor[HEARD], heard),
        stimuli=resized(tape.stimuli, cursor[STIMULI], stimuli),
    )


def _extend(builder: ir.IRBuilder, *arguments: Any) -> Any:
    return translated(builder, extend, *arguments)


def new_cursor() -> Integers:
    return np.zeros(STAMP + 1, dtype=np.int64)


def _readings(events: Events) -> int:
    return int(np.diff(events.reading_offsets[events.window_offsets])[events.chosen].sum())


def blank_tape(wiring: Wiring, events: Events | None = None) -> Tape:
    """With room for its reads and windows, whose numbers are known beforehand."""
    reads, windows = (_readings(events) * wiring.read_count, len(events.reading_offsets) - 1) if events else (0, 0)
    return Tape(
        rows=Rows._make(_blank(0) for _ in Rows._fields),
        heard=Heard._make(_blank(0) for _ in Heard._fields),
        stimuli=Stimuli._make(_blank(0) for _ in Stimuli._fields),
        reads=Reads._make(_blank(reads) for _ in Reads._fields),
        windows=Windows._make(_blank(windows) for _ in Windows._fields),
    )


class Writer(NamedTuple):
    """Runs the scheduler, and puts what stands in its way into words."""

    network: Network
    cohort_of: Integers
    wiring: Wiring
    titles: Sequence[str]

    def schedule(self, examples: Examples, window: int) -> Schedule:
        events, stand_ins = _events(examples, self.cohort_of, window)
        tape, slots, _ = self.write(events, blank_tape(self.wiring, events), new_cursor())
        shared = ranges(events.window_offsets[stand_ins], np.diff(events.window_offsets))
        windows = each_column(tape.windows, lambda column: column[shared])
        return Schedule(tape._replace(windows=windows), slots, events.chosen_count)

    def write(
        self,
        events: Events,
        tape: Tape,
        cursor: Integers,
        carried: int = 0,
        restore: Callable[[Scratch, int], None] | None = None,
    ) -> tuple[Tape, int, Scratch]:
        """With the slots that it needs. A page has `carried` so many things over, which `restore` lists again."""
        wiring, work = self.wiring, int(np.diff(events.offsets)[events.chosen].sum()) + carried
        small = _readings(events) * wiring.read_count + work < 4 * IN_PYTHON and not carried
        room = IN_PYTHON if small else 4 * work + 4 * IN_PYTHON
        while cursor[EXAMPLES] < events.chosen_count:
            room = min(room, limits.TAPE_ROWS)
            tape, scratch = _resized(tape, cursor, room, 2 * room, 2 * room), _scratch(wiring, events, room)
            if restore:
                restore(scratch, int(cursor[STAMP]) + 1)
            outcome = _write(room <= IN_PYTHON, wiring, events, tape, scratch, cursor)
            if outcome in (RUNAWAY, CROWDED) or (outcome == NO_ROOM and room == limits.TAPE_ROWS):
                raise self._refusal(outcome, events, tape, cursor)
            room *= 4
        tape.rows.cohort[cursor[ROWS]] = tape.rows.slot[cursor[ROWS]] = tape.rows.tick[cursor[ROWS]] = 0
        tape.rows.previous[cursor[ROWS]] = tape.rows.arrived[cursor[ROWS]] = 0
        written = tape._replace(
            rows=each_column(tape.rows, lambda column: column[: cursor[ROWS] + 1]),
            heard=each_column(tape.heard, lambda column: column[: cursor[HEARD]]),
            stimuli=each_column(tape.stimuli, lambda column: column[: cursor[STIMULI]]),
            reads=each_column(tape.reads, lambda column: column[: cursor[READS]]),
        )
        return written, int(cursor[SLOTS]), scratch

    def _refusal(self, outcome: int, events: Events, tape: Tape, cursor: Integers) -> LimitError:
        example = events.chosen[cursor[EXAMPLES]]
        if outcome == RUNAWAY:
            fired = tape.rows.cohort[tape.windows.first_row[events.window_offsets[example]] : cursor[ROWS]]
            firings = np.bincount(fired, minlength=self.wiring.cohort_count)[self.cohort_of]
            return too_many_firings(self.network, self.titles[example], firings, self.wiring.max_firings)
        if outcome == CROWDED:
            return too_many_in_flight(self.titles[example])
        return LimitError(
            f"these examples pass the compiled engine's limit of {limits.TAPE_ROWS:,} scheduled firings, or twice as "
            "many senders heard; put the delays on a common grid, or use fewer examples or the simpy engine"
        )


def _write(in_python: bool, wiring: Wiring, events: Events, tape: Tape, scratch: Scratch, cursor: Integers) -> int:
    """Until all is scheduled or something stands in the way."""
    arguments = wiring, events, tape, scratch, cursor
    if in_python:
        return extend(*each_column(arguments, lambda column: column.data))
    step, outcome = native.bind(_extend, *arguments), 0
    while not outcome and cursor[EXAMPLES] < events.chosen_count:
        outcome = step()
    return outcome
