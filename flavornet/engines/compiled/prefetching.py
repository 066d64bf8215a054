"""Fetching into the cache what later rows of the tape will need, where the processor does not foresee it."""

from flavornet.engines.compiled.builder import KernelBuilder
from flavornet.engines.compiled.emit import Operand
from flavornet.engines.compiled.maths import where
from flavornet.network.rules import REMEMBERED

LINE = 8  # numbers in a cache line
CACHED = 1 << 15  # parameters; so few stay in a core's own cache
MOST_LINES = 16  # of one word's weights


def prefetch_after(kernel: KernelBuilder, row: Operand) -> None:
    shape = kernel.shape
    if kernel.lanes > 1 or shape.literal or shape.epochs:
        return
    if shape.widest > LINE:  # narrower firings take less time than this would
        _tape(kernel, row)
    if shape.parameters > CACHED:
        _weights_of_words(kernel, row)


def _tape(kernel: KernelBuilder, row: Operand) -> None:
    """It has more columns than a processor follows at once."""
    tape, rows = kernel.tape, kernel.rows
    for table, index in ((rows, row), (tape.heard, rows.first_heard[row]), (tape.stimuli, rows.first_stimulus[row])):
        for column in table:
            column.prefetch(index + 4 * LINE)


def _weights_of_words(kernel: KernelBuilder, row: Operand) -> None:
    """Those of a large vocabulary lie all over memory. What is heard two entries on is taken to be a word."""
    shape, entry = kernel.shape, kernel.rows.first_heard[row]
    if not (words := [kind for kind in shape.projections if kind.senders == 1]):
        return
    kind = max(words, key=lambda kind: kind.receivers)
    vectors = 2 + REMEMBERED[shape.settings.step] if kind.learned and not kind.at_once else 1
    for _ in kernel.when(kernel.rows.first_heard[row + 1] > entry):
        later = kernel.tape.heard.projection[where(entry + 2 < kernel.work.heard_count, entry + 2, entry)]
        first = shape.first_weight + kernel.tables.projections.link[where(later < 0, 0, later)]
        for which in range(vectors):
            for line in range(min(kind.receivers // LINE + 1, MOST_LINES)):
                kernel.job.state.prefetch(kernel.vectors(first + line * LINE, which).start)
