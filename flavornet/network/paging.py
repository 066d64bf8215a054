"""A long stream, presented a page at a time. Only that page's targets, answers and schedule are held."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from flavornet.network import passes
from flavornet.network.arrays import Floats, Integers
from flavornet.network.examples import Examples
from flavornet.network.job import SUMMARIES, WINDOWS_DONE, Job, for_python
from flavornet.network.lazy_matrix import refuse_too_many
from flavornet.network.network import Network
from flavornet.network.rules import Settings
from flavornet.network.scores import Condensed
from flavornet.network.state import PHASE, TRAIN, TrainingState
from flavornet.network.time import NEVER

# The most that a page holds, unless one window needs more.
STIMULI = 1 << 14
VALUES = 1 << 19  # readings times outputs, and stimuli times nodes
HELD_ANSWERS = 1_000_000  # values; a stream of labels that has more keeps only what its scores need


def suits(examples: Examples, settings: Settings) -> bool:
    """Whether the examples are long streams."""
    return settings.window > 0 and max(len(examples.times), examples.target_rows.size // 64) > STIMULI * len(examples)


def can_condense(examples: Examples, settings: Settings) -> bool:
    """Whether they are streams whose answers are many, and whose targets are all labels."""
    many = suits(examples, settings) and examples.target_rows.size > HELD_ANSWERS
    return (
        many
        and examples.next_gap is None
        and np.array_equal(examples.targeted, examples.named)
        and bool(examples.named.any())
    )


class Page(NamedTuple):
    """Some windows of one example. One that has no readings of its own is given one that nothing is made of."""

    example: int
    stimuli: slice
    readings: slice
    reading_times: Integers
    reading_offsets: Integers  # window -> its readings, both counted from the page's first
    first: bool
    last: bool

    @property
    def windows(self) -> int:
        return len(self.reading_offsets) - 1

    @property
    def asks(self) -> bool:
        return bool(self.readings.stop > self.readings.start)


Present = Callable[[Job, Page], int]  # runs the pass loop over a page, and gives 0 if its example is over


class Pager:
    """For one run. With `condensing`, answers are let go where their scores can do without them."""

    def __init__(
        self, network: Network, examples: Examples, settings: Settings, state: TrainingState, condensing: bool
    ) -> None:
        self._examples, self._learning = examples, state.may_learn(settings.max_passes)
        self._window_offsets, self._starts = examples.windows(settings.window, targets_only=self._learning)
        self._most_readings = max(VALUES // examples.target_rows.width, 1)
        firing = max(len(network.names) - len(network.inputs), 1)  # nodes that each stimulus may reach
        self._most_stimuli = max(min(STIMULI, min(2 * VALUES, settings.max_firings // 2) // firing), 1)
        self.most_in_a_window = int(np.diff(self._starts).max())  # readings
        self.condensed = Condensed.blank(examples) if condensing and can_condense(examples, settings) else None
        self._answers: Floats | None = None

    @property
    def answers(self) -> Floats:
        """[reading, output], from the last pass that learned nothing."""
        assert not self.condensed
        if self._answers is None:
            refuse_too_many(*(shape := (len(self._examples.named), self._examples.target_rows.width)))
            self._answers = np.full(shape, np.nan)
        return self._answers

    def advance(self, job: Job, budget: int, present: Present) -> None:
        """As the pass loop's own `advance`."""
        while budget and job.cursor[SUMMARIES] < job.history_size:
            if (example := passes.upcoming(for_python(job))) is None:
                return
            scoring = job.state[PHASE] != TRAIN
            for page in self._pages(example):
                targets = self._examples.target_rows[page.readings] if page.asks else np.full((1, job.outputs), np.nan)
                answers = np.full(targets.shape, np.nan)
                going = present(self._job_for(job, page, targets, answers), page)
                if scoring and page.asks and self.condensed:
                    self.condensed.add(page.example, page.readings, answers, targets)
                elif scoring and page.asks:
                    self.answers[page.readings] = answers
                if not going:
                    break
            budget -= 1

    def _job_for(self, job: Job, page: Page, targets: Floats, answers: Floats) -> Job:
        """To the pass loop the page is the start of its example, which has a window more unless it ends here."""
        window_offsets, weights = np.zeros(job.examples + 1, dtype=np.int64), self._examples.weights
        window_offsets[page.example + 1] = page.windows + (not page.last)
        job.cursor[WINDOWS_DONE] = 0
        return job._replace(
            window_offsets=window_offsets,
            reading_offsets=page.reading_offsets,
            targets=targets.reshape(-1),
            answers=answers.reshape(-1),
            weights=weights[page.readings] if weights is not None and page.asks else np.ones(1),
        )

    def _pages(self, example: int) -> Iterator[Page]:
        examples, starts = self._examples, self._starts
        stimulus, end = examples.offsets[example : example + 2].tolist()
        window, last_window = self._window_offsets[example : example + 2].tolist()
        first = True
        while window < last_window:
            reading = int(starts[window])
            until = examples.times[stimulus + self._most_stimuli] if stimulus + self._most_stimuli < end else NEVER
            ahead = examples.reading_times[reading : min(reading + self._most_readings, starts[last_window])]
            fitting = int(np.searchsorted(ahead, until, "right"))
            if fitting or self._learning:
                stop = max(int(np.searchsorted(starts, reading + fitting, "right")) - 1, window + 1)
                readings, offsets = slice(reading, int(starts[stop])), starts[window : stop + 1] - reading
                times = examples.reading_times[readings]
            else:  # no errors will go back, so a long stretch without readings can be cut anywhere
                stop, readings, offsets, times = window, slice(reading, reading), np.arange(2), np.array([until])
            heard = stimulus + int(np.searchsorted(examples.times[stimulus:end], times[-1], "right"))
            yield Page(example, slice(stimulus, heard), readings, times, offsets, first, last=stop == last_window)
            stimulus, window, first = heard, stop, False
