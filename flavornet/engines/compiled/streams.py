"""The compiled engine on a long stream: a tape for each page, which begins with the firings that still matter."""

from typing import NamedTuple

import numpy as np

from flavornet.engines import Firings
from flavornet.engines.compiled import schedule
from flavornet.engines.compiled.engine import CompiledEngine, Stimuli
from flavornet.engines.compiled.scheduler import CARRIED_SLOTS, ROWS, STAMP, Events, Scratch
from flavornet.engines.compiled.tape import NONE, Rows
from flavornet.network.arrays import Floats, Integers, ranges
from flavornet.network.job import Job
from flavornet.network.paging import Page, Pager


class Carry(NamedTuple):
    """What a page leaves to the next: the scheduler's lists, and the rows and stimuli that are in them."""

    scratch: Scratch
    stamp: int
    rows: Integers  # their numbers on the old tape, in order
    first_stimulus: int  # the earliest that is still listed, or else the next; counted from the old page's first
    stimuli: int  # from that one on

    @classmethod
    def of(cls, scratch: Scratch, stamp: int, stimuli: int) -> "Carry":
        touched, queue = scratch.stamp == stamp, scratch.queue
        rows = scratch.last_row[touched], scratch.delivered[scratch.listed == stamp], queue.item[: queue.size[0]]
        listed = scratch.first_stimulus[touched]
        live, first = np.concatenate(rows), int(listed[listed != NONE].min(initial=stimuli))
        return cls(scratch, stamp, np.unique(scratch.moved[live[live != NONE]]), first, stimuli - first)

    def restore(self, new: Scratch, stamp: int) -> None:
        """The carried rows and stimuli come first in the new page."""
        old, queued = self.scratch, slice(self.scratch.queue.size[0])
        touched, listed = old.stamp == self.stamp, old.listed == self.stamp

        def rows(numbers: Integers) -> Integers:
            return np.where(numbers == NONE, NONE, np.searchsorted(self.rows, old.moved[numbers]))

        def stimuli(offsets: Integers) -> Integers:
            return np.where(offsets == NONE, NONE, offsets - self.first_stimulus)

        new.stamp[touched], new.listed[listed], new.free_slot[:] = stamp, stamp, NONE
        new.first_projection[:], new.newest_projection[:] = old.first_projection, old.newest_projection
        new.next_projection[:] = old.next_projection
        new.last_row[touched], new.delivered[listed] = rows(old.last_row[touched]), rows(old.delivered[listed])
        new.first_stimulus[:], new.last_stimulus[:] = stimuli(old.first_stimulus), stimuli(old.last_stimulus)
        new.next_stimulus[: self.stimuli] = stimuli(old.next_stimulus[self.first_stimulus :])
        new.queue.size[:], new.queue.item[queued] = old.queue.size, rows(old.queue.item[queued])
        new.queue.tick[queued], new.queue.order[queued] = old.queue.tick[queued], old.queue.order[queued]
        new.moved[: len(self.rows)] = np.arange(len(self.rows))


class StreamEngine(CompiledEngine):
    pager: Pager
    _carry: Carry | None = None

    def advance(self, budget: int) -> None:
        self.pager.advance(self.job, budget, self._present)

    def observe(self, nodes: Integers) -> list[Firings]:
        """A recording grows with the stream in any case."""
        return CompiledEngine(self._network, self._examples, self._settings, self._state, self._pause).observe(nodes)

    def _present(self, job: Job, page: Page) -> int:
        carry, examples = None if page.first else self._carry, self._examples
        stimuli = slice(page.stimuli.start - (carry.stimuli if carry else 0), page.stimuli.stop)
        events = self._events(page, stimuli)
        cursor, tape, levels = schedule.new_cursor(), schedule.blank_tape(self._plan.wiring, events), np.zeros(0)
        if carry:
            rows, levels = self._carried(carry.rows)
            tape, cursor[ROWS], cursor[CARRIED_SLOTS] = tape._replace(rows=rows), len(carry.rows), len(levels)
        least = len(carry.rows) + carry.scratch.queue.size[0] if carry else 0
        writer = schedule.Writer(
            self._network, self._plan.cohort_of, self._plan.wiring, [examples.titles[page.example]]
        )
        tape, slots, scratch = writer.write(events, tape, cursor, least, carry.restore if carry else None)
        self._carry = Carry.of(scratch, int(cursor[STAMP]), len(events.times))
        self._plan = self._plan._replace(tape=tape, slots=max(slots, len(levels)))
        self._stimuli = Stimuli(np.zeros_like(examples.offsets), events.times, examples.values[stimuli])
        step = self._bind(job, 1)
        self._space[: len(levels)] = levels
        going, left = 1, page.windows
        while going and left:
            windows = min(left, self._windows_a_call)
            going, left = step(1, windows), left - windows
            self._pause()
        return going

    def _events(self, page: Page, stimuli: slice) -> Events:
        examples = self._examples
        events = Events(
            chosen=np.zeros(1),
            chosen_count=1,
            offsets=np.array([0, stimuli.stop - stimuli.start]),
            times=examples.times[stimuli],
            cohorts=self._plan.cohort_of[examples.nodes[stimuli]],
            ports=examples.ports[stimuli],
            durations=examples.durations[stimuli],
            ends=examples.ends[[page.example]],
            window_offsets=np.array([0, page.windows]),
            reading_offsets=page.reading_offsets,
            reading_times=page.reading_times,
            continued=int(not page.first),
            admitted=page.stimuli.start - stimuli.start,
            unfinished=int(not page.last),
        )
        return schedule.as_integers(events)

    def _carried(self, numbers: Integers) -> tuple[Rows, Floats]:
        """Some rows of the last tape as the start of the next, and their values as the start of its workspace."""
        old = self._plan.tape.rows
        rows = Rows._make(np.zeros(len(numbers) + 1, dtype=np.int64) for _ in Rows._fields)
        rows.cohort[:-1], rows.tick[:-1], rows.previous[:] = old.cohort[numbers], old.tick[numbers], NONE
        rooms = self._plan.tables.cohorts.room[rows.cohort[:-1]]
        rows.slot[1:] = np.cumsum(-(-rooms // 8) * 8)  # vectors start on cache lines
        levels = np.zeros(rows.slot[-1])
        levels[ranges(rows.slot[:-1], rooms)] = self._space[ranges(old.slot[numbers], rooms)]
        return rows, levels
