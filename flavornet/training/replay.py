"""Running again from a log's first record, and confirming every record after it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from attrs import evolve
from msgspec import Struct
from msgspec.structs import replace

from flavornet.dribble.diff import BOOKKEEPING, CLOCK, Change, changes
from flavornet.dribble.encoding import to_lines
from flavornet.dribble.reading import DECODER, Reader
from flavornet.dribble.records import Checkpoint, Record, RunEnd, RunStart
from flavornet.errors import FlavornetError
from flavornet.models import predicting
from flavornet.training import checkpoints, restoring
from flavornet.training.remaking import close
from flavornet.training.restoring import RestoreError
from flavornet.training.run import Options, Run
from flavornet.version import __version__

UNCOMPARED = (*CLOCK, "version")
ADDED = ("mixtures", "mixture", "parameters")  # fields that a log of format 1 lacks
GIVEN = (
    "format",
    "messages",
    "scenario",
    "files",
    "resumed",
    "asked",
    "limit",
    "numbering",
    "inherited",
)  # what the new run takes from the first record


class Replay(Struct):
    same: bool = True
    confirmed: int = 0  # records
    logged: Record | None = None  # the first that differs
    replayed: Record | None = None
    fields: list[Change] = []


class _Decided(Exception):
    pass


def _close(logged: Checkpoint, replayed: Checkpoint) -> bool:
    """Whether their states differ by rounding alone."""
    if not (logged.state and replayed.state and logged.state.keys() == replayed.state.keys()):
        return False
    try:
        a, b = (checkpoints.unpacked(state, 0) for state in (logged.state, replayed.state))
    except ValueError:
        return False
    pairs = (a.rows, b.rows), *((a.extra[name], b.extra[name]) for name in a.extra)
    return all(x.shape == y.shape and close(x, y) for x, y in pairs)


class _Witness:
    """Listens to the new run, and stops it as soon as the verdict is in."""

    def __init__(self, log: Reader) -> None:
        self.log, self.verdict, self.decided = log, Replay(), False
        self.offset = 0
        self.rest: Iterator[Record] | None = None  # once the bytes have differed, records are compared
        self.stopping: list[Record] = []  # what a run logged because it was stopped
        if log.end and log.end.status == "interrupted":
            self.stopping = [r for r in islice(log.records(reverse=True), 2) if isinstance(r, RunEnd | Checkpoint)]
        # Format 1 numbered the records of chosen passes otherwise, and made them from other roundings.
        renumbered = log.start.format == 1 and isinstance(log.start.messages, list)
        self.ignored = {*UNCOMPARED, *(BOOKKEEPING if renumbered else ())}
        # Another version's machine code may round otherwise.
        recompiled = log.start.engine == "compiled" and log.start.version != __version__
        self.tolerance = 1e-9 if renumbered or recompiled else 0.0

    def __call__(self, batch: Sequence[Record]) -> None:
        if self.decided:
            return
        lines = to_lines(batch)
        if not self.offset:
            first, _, lines = lines.partition(b"\n")
            given = {name: getattr(self.log.start, name) for name in GIVEN}
            self._compare(self.log.start, replace(DECODER.decode(first), **given))
            self.offset = self.log.body
        if self.rest is None and self.log.read(self.offset, min(self.offset + len(lines), self.log.size)) == lines:
            self.offset += len(lines)
            self.verdict.confirmed += lines.count(b"\n")
            return
        self.rest = self.rest or self.log.records(self.offset)
        for record in DECODER.decode_lines(lines):
            self._compare(next(self.rest, None), record)

    def _compare(self, logged: Record | None, replayed: Record | None) -> None:
        if logged is not None and logged not in self.stopping:
            if self.tolerance and isinstance(logged, Checkpoint) and isinstance(replayed, Checkpoint):
                replayed = replace(replayed, state=logged.state) if _close(logged, replayed) else replayed
            fields = [] if logged == replayed else list(changes(logged, replayed, self.ignored, self.tolerance))
            if not (fields := [change for change in fields if not self._is_addition(change)]):
                self.verdict.confirmed += 1
                return
            self.verdict = Replay(False, self.verdict.confirmed, logged, replayed, fields if replayed else [])
        self.decided = True
        raise _Decided

    def _is_addition(self, change: Change) -> bool:
        return self.log.start.format == 1 and change.a is None and change.field.rpartition(".")[2] in ADDED

    def finish(self) -> None:
        self._compare(next(self.rest or self.log.records(self.offset), None), None)


def replay(log: Reader) -> Replay:
    start, witness = log.start, _Witness(log)
    try:
        restoring.check_files(log)
        model = restoring.model_of(log)
        with suppress(_Decided):
            if model and start.asked is not None:
                predicting.answer(model, restoring.asked_of(log), listener=witness)
            else:
                scenario, setup = restoring.setup_of(log, dict(model.fitted) if model else None)
                Run(scenario, setup, _options(start, witness), model)()
            witness.finish()
    except RestoreError as error:
        raise FlavornetError(f"cannot replay {log.path}: {error}") from error
    return witness.verdict


def _options(start: RunStart, witness: _Witness) -> Options:
    passes = None if start.limit or start.messages == "none" else start.messages
    options = Options(start.engine, log_passes=passes, warn=lambda _: None)
    # A log of format 1 has no checkpoints, and nor has what a listener is handed.
    return evolve(options, listener=witness) if start.format == 1 else evolve(options, witness=witness)
