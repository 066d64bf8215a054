"""The buffers and numbers that the pass loop works on, in a form that Python and compiled code both take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flavornet.network.arrays import aligned
from flavornet.network.examples import Examples
from flavornet.network.primitives import Buffer
from flavornet.network.responses import NO_RESPONSE
from flavornet.network.rules import REMEMBERED, Settings
from flavornet.network.state import COUNTERS, DONE, POSITION, STATUS, TrainingState

# The cursor: the next run to seat, whether this pass has begun, rows in `history`, windows done in this example.
NEXT_RUN, BEGUN, SUMMARIES, WINDOWS_DONE = range(4)
SUMMARY = 4  # a row of history: phase, pass, loss, largest error


class Job(NamedTuple):
    """Runs take turns in a few lanes, which go through the examples in step.

    An example is presented in windows, each with an update of its own; without `train.window` it is one window.
    Per-lane buffers are laid out [item, lane].
    """

    runs: Buffer  # TrainingState.rows
    seeds: Buffer
    run_count: int
    row_size: int
    row_used: int  # the rest of a row is memory that this rule does not have
    in_place: bool  # whether `state` is `runs` itself
    state: Buffer  # the seated runs' rows
    seats: Buffer  # the run in each lane; −1 for none
    cursor: Buffer
    apart: bool  # whether each lane presents an example of its own, though all of one timing
    order: Buffer  # [position], or if they are apart [position, lane]
    presented: Buffer  # if they are apart, each lane's example
    wanted: Buffer  # and its targets
    examples: int  # positions in a pass
    stacked: bool  # whether each run has examples of its own; it then leaves its lane after every pass
    run_offsets: Buffer  # if so, where those begin
    counts: Buffer  # and by lane how many they are; at later positions the lane idles on its last
    windowed: bool
    window_offsets: Buffer  # example -> its windows
    reading_offsets: Buffer  # window -> its readings
    readings_each: int  # if every window has as many; otherwise 0
    targets: Buffer
    outputs: int
    labels: int  # the outputs that the chosen loss covers: all but the time to the next event
    weighted: bool
    weights: Buffer  # of each reading's loss
    readings: Buffer  # the present window's
    errors: Buffer
    answers: Buffer  # [run, reading, output], from passes that learn nothing
    keeps_answers: bool
    answers_size: int  # for one run; 0 where all runs are copies of one, or have examples of their own
    losses: Buffer  # by example
    keeps_losses: bool  # in place of their sum
    responds: bool
    response: Buffer  # the present example's: the output that responded, and when
    responses: Buffer  # [run, example, those two], beside the answers
    responses_size: int
    history: Buffer  # the first lane's passes, until they are collected
    history_size: int
    softmax: bool
    shuffle: bool
    batch: int
    rate: float
    momentum: float
    shrinkage: float
    adam: bool
    tolerance: float  # 0 for none, since no error is below that
    skip_below: float
    max_passes: int
    dropout: float


def prepare(
    examples: Examples,
    settings: Settings,
    state: TrainingState,
    lanes: int,
    answers: bool,
    history: int,
    apart: bool = False,
    paged: int = 0,
) -> Job:
    """A stream that is `paged` has at most so many readings in a window. Each page brings its targets and answers."""
    runs, row_size = state.rows.shape
    outputs = examples.target_rows.width
    window_offsets, reading_offsets = (
        (np.arange(2), np.array([0, paged])) if paged else examples.windows(settings.window)
    )
    counts, targets = np.diff(reading_offsets), np.zeros(0) if paged else examples.targets.reshape(-1)
    most = int(counts.max()) * outputs * lanes
    in_place = runs == lanes == 1
    seated: NDArray[Any] = state.rows.reshape(-1) if in_place else aligned(row_size * lanes)
    if not in_place:
        seated[STATUS * lanes : (STATUS + 1) * lanes] = DONE
        seated[POSITION * lanes] = state.rows[0, POSITION]
    answers_size = targets.size if answers else 0
    responses_size = 2 * len(examples) if answers and settings.respond else 0
    stacked = examples.run_offsets is not None
    run_offsets = np.array([0, len(examples)]) if examples.run_offsets is None else examples.run_offsets
    count = int(np.diff(run_offsets).max())
    tolerance = settings.tolerance or 0.0
    return Job(
        runs=state.rows.reshape(-1),
        seeds=state.seeds,
        run_count=runs,
        row_size=row_size,
        row_used=COUNTERS + (2 + REMEMBERED[settings.step]) * state.size,
        in_place=in_place,
        state=seated,
        seats=np.full(lanes, -1),
        cursor=np.zeros(4, dtype=np.int64),
        apart=apart,
        order=np.repeat(np.arange(count), lanes if apart and answers else 1),
        presented=np.zeros(lanes, dtype=np.int64),
        wanted=aligned(most),
        examples=count,
        stacked=stacked,
        run_offsets=run_offsets,
        counts=aligned(lanes),
        windowed=settings.window > 0,
        window_offsets=window_offsets,
        reading_offsets=reading_offsets,
        readings_each=int(counts[0]) if (counts == counts[0]).all() and not paged else 0,
        targets=targets,
        outputs=outputs,
        labels=examples.label_outputs,
        weighted=examples.weights is not None,
        weights=np.ones(1) if examples.weights is None else examples.weights,
        readings=aligned(most),
        errors=aligned(most),
        answers=np.full(answers_size if stacked else runs * answers_size, np.nan),
        keeps_answers=answers,
        answers_size=0 if stacked else answers_size,
        losses=np.zeros(1),
        keeps_losses=False,
        responds=settings.respond is not None,
        response=aligned(2 * lanes),
        responses=np.full(runs * responses_size, NO_RESPONSE),
        responses_size=responses_size,
        history=np.zeros(history * SUMMARY),
        history_size=history,
        softmax=settings.loss == "softmax",
        shuffle=settings.shuffle,
        batch=min(settings.batch, count),
        rate=float(settings.rate),
        momentum=float(settings.momentum),
        shrinkage=float(settings.rate * settings.weight_decay),
        adam=settings.rule == "adam",
        tolerance=float(tolerance),
        skip_below=float(tolerance) if settings.rule == "paper" else 0.0,
        max_passes=settings.max_passes,
        dropout=float(settings.dropout),
    )


def for_python(job: Job) -> Job:
    """A memoryview gives Python's own numbers, several times faster than an array gives NumPy's."""
    return Job(*(item.data if isinstance(item, np.ndarray) else item for item in job))  # type: ignore[arg-type]
