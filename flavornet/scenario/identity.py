"""Knowing an example from a data file by its content, whatever its file, its row or the settings."""

import base64
from collections.abc import Iterable

import numpy as np

from flavornet.data.files import Loaded
from flavornet.data.layout import NEXT
from flavornet.data.sequences import Sequences
from flavornet.network import randomness
from flavornet.network.arrays import Floats, Integers, Words, blocks, owners_of, run_starts
from flavornet.network.examples import Examples
from flavornet.network.time import NEVER

ROUNDED_BITS = 22  # leaves nine digits, since saving a table again can change the last of a number's seventeen


def digests(owners: Integers, count: int, *columns: Integers | Floats | Words) -> Words:
    """A hash of each owner's rows, whatever their order."""
    _add_digests(sums := np.zeros(count, dtype=np.uint64), owners, *columns)
    return sums


def _add_digests(sums: Words, owners: Integers, *columns: Integers | Floats | Words) -> None:
    hashed = np.zeros(len(owners), dtype=np.uint64)
    for column in columns:
        hashed = randomness.mix(hashed, np.ascontiguousarray(column).view(np.uint64))
    np.add.at(sums, owners, randomness.mix(hashed, 1))


def _of_stimuli(found: Sequences, count: int, until: int = NEVER) -> Words:
    """Of each owner's stimuli up to some time."""
    sums, names = np.zeros(count, dtype=np.uint64), name_keys(found.names)
    for block in blocks(len(found.times)):
        rows = block.start + np.flatnonzero(found.times[block] <= until)
        _add_digests(
            sums, found.owners[rows], names[found.codes[rows]], found.times[rows], _rounded(found.values[rows])
        )
    return sums


def _rounded(numbers: Floats) -> Words:
    bits = (numbers + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
    return (bits + np.uint64(1 << ROUNDED_BITS - 1)) >> np.uint64(ROUNDED_BITS)


def _cell_key(cell: str) -> int:
    try:
        return randomness.key(f"{float(cell) + 0.0:.9g}")
    except ValueError:
        return randomness.key(" ".join(cell.casefold().split()))


def _cell_keys(cells: list[str]) -> Words:
    known = {cell: _cell_key(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), dtype=np.uint64, count=len(cells))


def name_keys(names: Iterable[object]) -> Words:
    return np.fromiter((randomness.key(str(name)) for name in names), dtype=np.uint64)


def contents(loaded: Loaded) -> Words:
    """A hash of each example's inputs, times and target."""
    data, found = loaded.data, loaded.found
    columns: list[str | None] = [column for column in data.target_columns if column != NEXT]
    if data.text:  # as it is written, since its stimuli depend on the window and the features
        marks = np.zeros(len(found), dtype=np.uint64)
        columns += [data.text, data.position, data.start]
    elif found.until is None:
        marks = _of_stimuli(found, len(found))
    else:
        marks = np.concatenate([_of_stimuli(found, 1, until) for until in found.until.tolist()])
    for column in columns:
        if column is not None and column in found.table.columns:
            marks = randomness.mix(marks, _cells_of_examples(loaded, column))
    return marks


def of_stretch(found: Sequences, events: int) -> int:
    """A hash of the first events of a single sequence, short enough for JSON."""
    assert found.events
    return int(_of_stimuli(found, 1, found.events.times[events - 1])[0]) >> 12


def _cells_of_examples(loaded: Loaded, column: str) -> Words:
    """Each distinct cell counts once, since a sequence may give its label in one row or in all."""
    found, cells = loaded.found, loaded.found.table.cells(column, True)
    given = np.array([bool(cell) for cell in cells])
    owners, keys = found.example_of[given], _cell_keys(cells)[given]
    order = np.lexsort((keys, owners))
    first = order[run_starts(owners[order], keys[order])]
    return digests(owners[first], len(found), keys[first])


def _marks(numbers: Floats) -> Words:
    """The shift keeps values that scaling has brought near 0 from differing by rounding alone."""
    return _rounded(np.nan_to_num(numbers, nan=-1e99) + 1000.5)


def _of_rows(targets: Floats) -> Words:
    weights = randomness.mix(np.arange(targets.shape[1], dtype=np.uint64), 0)
    marks: Words = (_marks(targets) * weights).sum(axis=1)
    return marks


def of_all(examples: Examples) -> int:
    """One hash of a set of examples as the network meets them, whatever their order."""
    count, readers = len(examples), owners_of(examples.reading_offsets)
    heard, wanted = np.zeros(count, dtype=np.uint64), np.zeros(count, dtype=np.uint64)
    for rows in blocks(len(examples.times)):
        _add_digests(
            heard, examples.owners[rows], examples.times[rows], examples.nodes[rows], _marks(examples.values[rows])
        )
    if (unusual := (examples.ports > 0) | (examples.durations > 0)).any():
        columns = examples.times, examples.nodes, examples.ports, examples.durations
        _add_digests(heard, examples.owners[unusual], *(column[unusual] for column in columns))
    for rows, targets in examples.target_rows.in_blocks():
        _add_digests(wanted, readers[rows], examples.reading_times[rows], _of_rows(targets))
    return int(randomness.mix(heard, wanted).sum())


def copies(marks: Words, among: Words) -> Integers:
    """How often each of some hashes occurs among others."""
    ordered = np.sort(among)
    return np.searchsorted(ordered, marks, side="right") - np.searchsorted(ordered, marks)


def earlier_copies(marks: Words) -> Integers:
    """How often each hash has occurred before."""
    order, earlier = np.argsort(marks, kind="stable"), np.zeros(len(marks), dtype=np.int64)
    earlier[order] = np.arange(len(marks)) - np.searchsorted(marks[order], marks[order])
    return earlier


def union(first: Words, second: Words) -> Words:
    """Each hash as often as it occurs in either."""
    return np.concatenate((first, second[earlier_copies(second) >= copies(second, first)]))


def to_text(marks: Words) -> str:
    return base64.b64encode(np.sort(marks).astype("<u8").tobytes()).decode()


def from_text(text: str) -> Words:
    return np.frombuffer(base64.b64decode(text), dtype="<u8").astype(np.uint64)
