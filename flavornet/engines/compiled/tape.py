"""A tape, and the tables that it refers to. Each is a set of columns of whole numbers."""

from typing import NamedTuple

from attrs import frozen

from flavornet.network.primitives import Buffer

NONE = -1


@frozen
class Zeros:
    """Stands in for a column that holds nothing else."""

    def __getitem__(self, index: object) -> int:
        return 0


class Rows(NamedTuple):
    """A row is one firing of one cohort. One more follows the last, to end its ranges.

    A row whose cohort is one past the last is a look at the outputs, for a response. What it hears is their rows.
    """

    cohort: Buffer
    slot: Buffer  # where its values lie in the workspace
    tick: Buffer
    previous: Buffer  # the cohort's row before, if that still matters
    arrived: Buffer  # a bit for each port that something reached in this instant
    first_heard: Buffer
    first_stimulus: Buffer


class Heard(NamedTuple):
    projection: Buffer
    row: Buffer  # whose output came along it


class Stimuli(NamedTuple):
    offset: Buffer  # of the first node's, from the example's first stimulus
    port: Buffer


class Reads(NamedTuple):
    """One for each reading and each cohort of outputs."""

    row: Buffer
    gap: Buffer  # the ticks since that fired; 0 for an answer
    tick: Buffer


class Windows(NamedTuple):
    """Where each window's part of the tape lies. Examples of equal timing share theirs."""

    first_row: Buffer
    last_row: Buffer
    first_read: Buffer
    readings: Buffer


class Tape(NamedTuple):
    rows: Rows
    heard: Heard
    stimuli: Stimuli
    reads: Reads
    windows: Windows


class CohortTable(NamedTuple):
    """One more follows the last, to end its ranges."""

    kind: Buffer
    first: Buffer  # node
    size: Buffer
    room: Buffer  # the slots that one of its rows takes
    every: Buffer
    horizon: Buffer  # the ticks after which its output is forgotten
    recall: Buffer  # and after which it makes no difference to its own next firing
    kept: Buffer  # whether its firings matter even where nothing reads them
    own: Buffer  # where its first node's first own parameter lies
    group_size: Buffer  # and how far apart its own parameters lie
    first_homed: Buffer
    first_span: Buffer


class ProjectionTable(NamedTuple):
    kind: Buffer
    source: Buffer
    target: Buffer
    sender: Buffer  # the first
    within: Buffer  # how far into the source cohort that is
    link: Buffer
    delay: Buffer
    port: Buffer
    passive: Buffer


class OutputTable(NamedTuple):
    node: Buffer
    place: Buffer  # in its cohort
    read: Buffer  # which of a reading's reads it uses
    error_at: Buffer  # from its output to its error in the workspace; NONE if it wants no errors


class Spans(NamedTuple):
    """Stretches of learned parameters: by the cohort whose firing calls for them, and then those that need no call."""

    start: Buffer
    length: Buffer
    constraint: Buffer


class Tables(NamedTuple):
    cohorts: CohortTable
    projections: ProjectionTable
    homed: Buffer  # the projections whose senders count even when silent, by target
    outputs: OutputTable
    spans: Spans
