"""Who fires when, and whom each firing hears. This runs as Python for a little work, and is translated for more."""

from typing import NamedTuple

from flavornet.engines.compiled.heap import Heap, pop, push
from flavornet.engines.compiled.tape import NONE, CohortTable, ProjectionTable, Tape
from flavornet.network.primitives import Buffer, formula
from flavornet.network.time import NEVER

GOING, NO_ROOM, RUNAWAY, CROWDED = range(4)
# The cursor: what is done so far, the slots that the widest example needs and those that a page begins with, and a
# stamp for the example at hand.
EXAMPLES, ROWS, HEARD, STIMULI, READS, SLOTS, CARRIED_SLOTS, STAMP = range(8)
ROWS_A_CALL = 1_000_000  # Ctrl-C waits for compiled code


class Wiring(NamedTuple):
    cohorts: CohortTable
    projections: ProjectionTable
    cohort_count: int
    turns: int  # in the queue, an item's order is its receiver's rank × this, plus 1 + its projection, if it has one
    rank: Buffer  # of each cohort, within an instant
    by_rank: Buffer
    by_source: Buffer
    source_offsets: Buffer
    clocked: Buffer
    clocked_count: int
    read_cohorts: Buffer
    read_count: int
    responds: int
    max_firings: int
    most_in_flight: int


class Events(NamedTuple):
    chosen: Buffer  # one example of each timing
    chosen_count: int
    offsets: Buffer
    times: Buffer
    cohorts: Buffer
    ports: Buffer
    durations: Buffer
    ends: Buffer
    window_offsets: Buffer
    reading_offsets: Buffer
    reading_times: Buffer
    # Where the only example is a page of a stream:
    continued: int = 0  # whether the scratch space is as the page before left it
    admitted: int = 0  # the stimuli that came in earlier pages
    unfinished: int = 0  # whether another page follows


class Scratch(NamedTuple):
    """Its lists are linked: each has a first item, and each item a next."""

    room: int  # in rows and in the queue; there is twice as much for what is heard and for stimuli
    queue: Heap
    stamp: Buffer  # by cohort: its other entries are stale unless this is the cursor's
    last_row: Buffer
    first_projection: Buffer  # of those that it still hears, in the order of their sum
    newest_projection: Buffer
    first_stimulus: Buffer
    last_stimulus: Buffer
    free_slot: Buffer  # a row whose slot it can use again
    listed: Buffer  # by projection: the stamp, while it is in its receiver's list
    next_projection: Buffer
    delivered: Buffer  # the row that it last brought
    next_stimulus: Buffer  # by stimulus of the example
    last_use: Buffer  # by row: the last window that needs it
    moved: Buffer
    next_row: Buffer
    expiring: Buffer  # by window: the first row that is not needed after it


@formula
def extend(wiring: Wiring, events: Events, tape: Tape, scratch: Scratch, cursor: Buffer) -> int:
    """Schedule some more examples. If there is no room, the cursor is left before the example that needs it."""
    effort = 0
    while cursor[EXAMPLES] < events.chosen_count and effort < ROWS_A_CALL:
        example = events.chosen[cursor[EXAMPLES]]
        rows, heard, stimuli, reads = cursor[ROWS], cursor[HEARD], cursor[STIMULI], cursor[READS]
        cursor[STAMP] += 1
        outcome = _simulate(wiring, events, example, tape, scratch, cursor)
        if outcome == NO_ROOM:
            cursor[ROWS], cursor[HEARD], cursor[STIMULI], cursor[READS] = rows, heard, stimuli, reads
        if outcome != GOING:
            return outcome
        effort += 1 + cursor[ROWS] - rows + cursor[HEARD] - heard
        _end_row(tape, cursor)
        if events.unfinished:
            _mark_carried(wiring, events.window_offsets[example + 1] - 1, scratch, cursor)
        _mark_needed(wiring, events, example, tape, scratch)
        _compact(wiring, events, example, tape, scratch, cursor)
        cursor[EXAMPLES] += 1
    return GOING


@formula
def _simulate(wiring: Wiring, events: Events, example: int, tape: Tape, scratch: Scratch, cursor: Buffer) -> int:
    """Add all of an example's firings to the tape."""
    queue, end = scratch.queue, min(events.ends[example], NEVER - 1)
    stimulus, window = events.offsets[example] + events.admitted, events.window_offsets[example]
    reading, firings, fired_at = events.reading_offsets[window], 0, NONE
    if wiring.clocked_count >= scratch.room:
        return NO_ROOM
    if not events.continued:
        queue.size[0] = 0
        push(queue, NEVER, 0, NONE)
        for k in range(wiring.clocked_count):
            push(queue, 0, wiring.rank[wiring.clocked[k]] * wiring.turns, NONE)
    _begin_window(events, window, tape, cursor)
    while True:
        while stimulus < events.offsets[example + 1] and events.times[stimulus] <= queue.tick[0]:
            if queue.size[0] + 2 > scratch.room:
                return NO_ROOM
            _admit(wiring, events, stimulus, events.offsets[example], end, scratch, cursor)
            stimulus += wiring.cohorts.size[events.cohorts[stimulus]]
        tick, rank = queue.tick[0], queue.order[0] // wiring.turns
        if cursor[ROWS] + 3 > scratch.room or cursor[HEARD] + wiring.read_count > 2 * scratch.room:
            return NO_ROOM
        if wiring.responds and fired_at != NONE and fired_at < tick:
            _add_look(wiring, fired_at, tape, scratch, cursor)
            fired_at = NONE
        while events.reading_times[reading] < tick or tick == NEVER:
            _add_reads(wiring, events.reading_times[reading], events.ends[example], tape, scratch, cursor)
            reading += 1
            if reading == events.reading_offsets[window + 1]:
                tape.windows.last_row[window] = cursor[ROWS]
                window, firings = window + 1, 0
                if window == events.window_offsets[example + 1]:
                    return GOING
                _begin_window(events, window, tape, cursor)

        while queue.tick[0] == tick and queue.order[0] < (rank + 1) * wiring.turns:
            projection, row = queue.order[0] - rank * wiring.turns - 1, queue.item[0]
            pop(queue)
            if projection != NONE:
                _deliver(wiring, projection, row, scratch, cursor)
        if rank == wiring.cohort_count:  # passive links deliver after all firings
            continue
        cohort = wiring.by_rank[rank]
        every = wiring.cohorts.every[cohort]
        if every and tick % every:
            continue
        firings, fired_at = firings + wiring.cohorts.size[cohort], tick
        if firings > wiring.max_firings:
            return RUNAWAY
        if queue.size[0] > wiring.most_in_flight:
            return CROWDED
        sending = wiring.source_offsets[cohort + 1] - wiring.source_offsets[cohort]
        if queue.size[0] + sending + 1 > scratch.room:
            return NO_ROOM
        if not _add_firing(wiring, events, example, cohort, tick, tape, scratch, cursor):
            return NO_ROOM
        _send(wiring, cohort, tick, end, cursor[ROWS] - 1, queue)


@formula
def _touch(cohort: int, scratch: Scratch, cursor: Buffer) -> None:
    if scratch.stamp[cohort] != cursor[STAMP]:
        scratch.stamp[cohort] = cursor[STAMP]
        scratch.last_row[cohort] = scratch.first_projection[cohort] = scratch.newest_projection[cohort] = NONE
        scratch.first_stimulus[cohort] = scratch.last_stimulus[cohort] = scratch.free_slot[cohort] = NONE


@formula
def _begin_window(events: Events, window: int, tape: Tape, cursor: Buffer) -> None:
    tape.windows.first_row[window], tape.windows.first_read[window] = cursor[ROWS], cursor[READS]
    tape.windows.readings[window] = events.reading_offsets[window + 1] - events.reading_offsets[window]


@formula
def _admit(
    wiring: Wiring, events: Events, stimulus: int, first: int, end: int, scratch: Scratch, cursor: Buffer
) -> None:
    """List a stimulus with its cohort, which without a clock fires as it begins and as it ends."""
    cohort, tick, duration = events.cohorts[stimulus], events.times[stimulus], events.durations[stimulus]
    _touch(cohort, scratch, cursor)
    _list_stimulus(cohort, stimulus - first, scratch)
    if not wiring.cohorts.every[cohort]:
        push(scratch.queue, tick, wiring.rank[cohort] * wiring.turns, NONE)
        if duration and duration <= end - tick:
            push(scratch.queue, tick + duration, wiring.rank[cohort] * wiring.turns, NONE)


@formula
def _list_stimulus(cohort: int, offset: int, scratch: Scratch) -> None:
    if scratch.last_stimulus[cohort] == NONE:
        scratch.first_stimulus[cohort] = offset
    else:
        scratch.next_stimulus[scratch.last_stimulus[cohort]] = offset
    scratch.last_stimulus[cohort], scratch.next_stimulus[offset] = offset, NONE


@formula
def _deliver(wiring: Wiring, projection: int, row: int, scratch: Scratch, cursor: Buffer) -> None:
    """Put a projection in its receiver's list. An instant's come in order, so the search goes on from the last."""
    scratch.delivered[projection] = row
    cohort = wiring.projections.target[projection]
    _touch(cohort, scratch, cursor)
    if scratch.listed[projection] != cursor[STAMP]:
        scratch.listed[projection] = cursor[STAMP]
        before = scratch.newest_projection[cohort] if scratch.newest_projection[cohort] < projection else NONE
        after = scratch.first_projection[cohort] if before == NONE else scratch.next_projection[before]
        while after != NONE and after < projection:
            before, after = after, scratch.next_projection[after]
        _link(cohort, before, projection, scratch)
        scratch.next_projection[projection] = after
    scratch.newest_projection[cohort] = projection


@formula
def _link(cohort: int, before: int, projection: int, scratch: Scratch) -> None:
    if before == NONE:
        scratch.first_projection[cohort] = projection
    else:
        scratch.next_projection[before] = projection


@formula
def _end_row(tape: Tape, cursor: Buffer) -> None:
    tape.rows.first_heard[cursor[ROWS]], tape.rows.first_stimulus[cursor[ROWS]] = cursor[HEARD], cursor[STIMULI]


@formula
def _add_row(cohort: int, tick: int, tape: Tape, scratch: Scratch, cursor: Buffer) -> int:
    row: int = cursor[ROWS]
    _end_row(tape, cursor)
    tape.rows.cohort[row], tape.rows.tick[row], tape.rows.previous[row], tape.rows.arrived[row] = cohort, tick, NONE, 0
    scratch.last_use[row], cursor[ROWS] = NONE, row + 1
    return row


@formula
def _add_heard(projection: int, row: int, tape: Tape, cursor: Buffer) -> None:
    tape.heard.projection[cursor[HEARD]], tape.heard.row[cursor[HEARD]] = projection, row
    cursor[HEARD] += 1


@formula
def _add_firing(
    wiring: Wiring, events: Events, example: int, cohort: int, tick: int, tape: Tape, scratch: Scratch, cursor: Buffer
) -> bool:
    """False if there is no room for it."""
    _touch(cohort, scratch, cursor)
    rows, links, previous = tape.rows, wiring.projections, scratch.last_row[cohort]
    row = scratch.last_row[cohort] = _add_row(cohort, tick, tape, scratch, cursor)
    since = NONE if previous == NONE else rows.tick[previous]
    if previous != NONE and tick - since <= wiring.cohorts.recall[cohort]:
        rows.previous[row] = previous

    offset = scratch.first_stimulus[cohort]
    scratch.first_stimulus[cohort] = scratch.last_stimulus[cohort] = NONE
    while offset != NONE:
        stimulus, following = events.offsets[example] + offset, scratch.next_stimulus[offset]
        held = events.durations[stimulus] > tick - events.times[stimulus]
        if held or not events.durations[stimulus]:
            if cursor[STIMULI] == 2 * scratch.room:
                return False
            tape.stimuli.offset[cursor[STIMULI]], tape.stimuli.port[cursor[STIMULI]] = offset, events.ports[stimulus]
            cursor[STIMULI] += 1
            if events.times[stimulus] > since:
                rows.arrived[row] |= 1 << events.ports[stimulus]
        if held:
            _list_stimulus(cohort, offset, scratch)
        offset = following

    before, projection = NONE, scratch.first_projection[cohort]
    scratch.newest_projection[cohort] = NONE
    while projection != NONE:
        age = tick - links.delay[projection] - rows.tick[scratch.delivered[projection]]
        if age <= wiring.cohorts.horizon[links.source[projection]]:
            if cursor[HEARD] == 2 * scratch.room:
                return False
            _add_heard(projection, scratch.delivered[projection], tape, cursor)
            if age == 0:
                rows.arrived[row] |= 1 << links.port[projection]
            before = projection
        else:
            _link(cohort, before, scratch.next_projection[projection], scratch)
            scratch.listed[projection] = NONE
        projection = scratch.next_projection[projection]
    return True


@formula
def _send(wiring: Wiring, cohort: int, tick: int, end: int, row: int, queue: Heap) -> None:
    links, every = wiring.projections, wiring.cohorts.every[cohort]
    if every and every <= end - tick:
        push(queue, tick + every, wiring.rank[cohort] * wiring.turns, NONE)
    for k in range(wiring.source_offsets[cohort], wiring.source_offsets[cohort + 1]):
        projection = wiring.by_source[k]
        if links.delay[projection] <= end - tick:
            rank = wiring.cohort_count if links.passive[projection] else wiring.rank[links.target[projection]]
            push(queue, tick + links.delay[projection], rank * wiring.turns + 1 + projection, row)


@formula
def _add_look(wiring: Wiring, tick: int, tape: Tape, scratch: Scratch, cursor: Buffer) -> None:
    _add_row(wiring.cohort_count, tick, tape, scratch, cursor)
    for k in range(wiring.read_count):
        _touch(wiring.read_cohorts[k], scratch, cursor)
        _add_heard(NONE, scratch.last_row[wiring.read_cohorts[k]], tape, cursor)


@formula
def _add_reads(wiring: Wiring, tick: int, end: int, tape: Tape, scratch: Scratch, cursor: Buffer) -> None:
    for k in range(wiring.read_count):
        cohort, read = wiring.read_cohorts[k], cursor[READS]
        _touch(cohort, scratch, cursor)
        row = scratch.last_row[cohort]
        gap = 0 if row == NONE or tick == NEVER else tick - tape.rows.tick[row]
        tape.reads.row[read] = row if gap <= wiring.cohorts.horizon[cohort] else NONE
        tape.reads.gap[read], tape.reads.tick[read], cursor[READS] = gap, min(tick, end), read + 1


@formula
def _need(row: int, window: int, scratch: Scratch) -> None:
    if row != NONE:
        scratch.last_use[row] = max(scratch.last_use[row], window)


@formula
def _mark_carried(wiring: Wiring, window: int, scratch: Scratch, cursor: Buffer) -> None:
    """The next page may need any row that is still in a list."""
    for cohort in range(wiring.cohort_count):
        if scratch.stamp[cohort] == cursor[STAMP]:
            _need(scratch.last_row[cohort], window, scratch)
    for projection in range(wiring.turns):
        if scratch.listed[projection] == cursor[STAMP]:
            _need(scratch.delivered[projection], window, scratch)
    for place in range(scratch.queue.size[0]):
        _need(scratch.queue.item[place], window, scratch)


@formula
def _mark_needed(wiring: Wiring, events: Events, example: int, tape: Tape, scratch: Scratch) -> None:
    """From the readings back: each row that something reads, and the last window in which it does."""
    rows, windows = tape.rows, tape.windows
    for window in range(events.window_offsets[example + 1] - 1, events.window_offsets[example] - 1, -1):
        scratch.expiring[window] = NONE
        for k in range(windows.readings[window] * wiring.read_count):
            _need(tape.reads.row[windows.first_read[window] + k], window, scratch)
        for row in range(windows.last_row[window] - 1, windows.first_row[window] - 1, -1):
            if wiring.cohorts.kept[rows.cohort[row]]:
                _need(row, window, scratch)
            if scratch.last_use[row] != NONE:
                _need(rows.previous[row], window, scratch)
                for entry in range(rows.first_heard[row], rows.first_heard[row + 1]):
                    _need(tape.heard.row[entry], window, scratch)


@formula
def _new_number(row: int, scratch: Scratch) -> int:
    number: int = NONE if row == NONE else scratch.moved[row]
    return number


@formula
def _compact(wiring: Wiring, events: Events, example: int, tape: Tape, scratch: Scratch, cursor: Buffer) -> None:
    """Drop the rows that are not needed, and give the rest slots, which later windows use again."""
    rows, heard, stimuli, windows = tape.rows, tape.heard, tape.stimuli, tape.windows
    first = cursor[ROWS] = windows.first_row[events.window_offsets[example]]
    cursor[HEARD], cursor[STIMULI], slots = rows.first_heard[first], rows.first_stimulus[first], cursor[CARRIED_SLOTS]
    for window in range(events.window_offsets[example], events.window_offsets[example + 1]):
        start, windows.first_row[window] = windows.first_row[window], cursor[ROWS]
        for row in range(start, windows.last_row[window]):
            last_use, cohort, new = scratch.last_use[row], rows.cohort[row], cursor[ROWS]
            if last_use == NONE:
                continue
            first_heard, first_stimulus = rows.first_heard[row], rows.first_stimulus[row]
            _end_row(tape, cursor)
            for entry in range(first_heard, rows.first_heard[row + 1]):
                _add_heard(heard.projection[entry], _new_number(heard.row[entry], scratch), tape, cursor)
            for entry in range(first_stimulus, rows.first_stimulus[row + 1]):
                stimuli.offset[cursor[STIMULI]], stimuli.port[cursor[STIMULI]] = (
                    stimuli.offset[entry],
                    stimuli.port[entry],
                )
                cursor[STIMULI] += 1
            rows.cohort[new], rows.tick[new], rows.arrived[new] = cohort, rows.tick[row], rows.arrived[row]
            rows.previous[new], scratch.moved[row], cursor[ROWS] = (
                _new_number(rows.previous[row], scratch),
                new,
                new + 1,
            )
            _touch(cohort, scratch, cursor)
            free = scratch.free_slot[cohort]
            if free == NONE:
                slots += (8 - slots % 8) % 8 if wiring.cohorts.size[cohort] >= 8 else 0  # vectors start on cache lines
                rows.slot[new], slots = slots, slots + wiring.cohorts.room[cohort]
            else:
                rows.slot[new], scratch.free_slot[cohort] = rows.slot[free], scratch.next_row[free]
            scratch.next_row[new], scratch.expiring[last_use] = scratch.expiring[last_use], new
        windows.last_row[window] = cursor[ROWS]
        for k in range(windows.readings[window] * wiring.read_count):
            read = windows.first_read[window] + k
            tape.reads.row[read] = _new_number(tape.reads.row[read], scratch)
        expired = scratch.expiring[window]
        while expired != NONE:
            cohort, following = rows.cohort[expired], scratch.next_row[expired]
            scratch.next_row[expired], scratch.free_slot[cohort] = scratch.free_slot[cohort], expired
            expired = following
    _end_row(tape, cursor)
    cursor[SLOTS] = max(cursor[SLOTS], slots)
