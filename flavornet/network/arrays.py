"""Array types, and the two ways in which flat columns are grouped."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Codes = NDArray[np.signedinteger[Any]]  # as narrow as will do, where there is one for each event of a stream
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Selection = Integers | Flags | slice

Function = TypeVar("Function", bound=Callable[..., Any])
BLOCK = 1 << 16  # values; few enough to stay in the processor's cache


def offsets(owners: Integers, count: int) -> Integers:
    """Where each owner's rows start, and the last one's end, once rows are sorted by owner."""
    return np.concatenate(([0], np.cumsum(np.bincount(owners, minlength=count))))


def zeros(count: int) -> Integers:
    """A column that takes no memory, and cannot be written."""
    return np.broadcast_to(np.int64(0), count)


def owners_of(starts: Integers) -> Integers:
    """The reverse of `offsets`."""
    return zeros(starts[-1]) if len(starts) == 2 else np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def run_starts(*columns: NDArray[Any]) -> Integers:
    """The rows that differ from the row before in any column."""
    differs = np.zeros(len(columns[0]), dtype=bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)


def rising(*columns: NDArray[Any]) -> bool:
    """Whether rows are sorted by these columns in turn, with no two equal."""
    later = np.zeros(max(len(columns[0]) - 1, 0), dtype=bool)
    for column in reversed(columns):
        later = (column[1:] > column[:-1]) | (later & (column[1:] == column[:-1]))
    return bool(later.all())


def distinct(values: Integers) -> Integers:
    """As `np.unique`, which takes several times as long and imports all of `numpy.ma`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def ranges(starts: Integers, counts: Integers) -> Integers:
    """`range(start, start + count)` for each pair, joined."""
    ends = np.cumsum(counts)
    joined: Integers = np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)
    return joined


def selection(rows: Integers | Flags) -> Integers | slice:
    """As a slice if they follow each other, which spares a long stream's columns a copy."""
    if rows.dtype == bool:
        first, count = int(rows.argmax()) if len(rows) else 0, np.count_nonzero(rows)
        return slice(first, first + count) if rows[first : first + count].all() else np.flatnonzero(rows)
    consecutive = len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return slice(int(rows[0]), int(rows[-1]) + 1) if consecutive else np.asarray(rows, dtype=np.int64)


def blocks(count: int, width: int = 1) -> Iterator[slice]:
    """Of so many rows, to keep temporaries small. There is always at least one."""
    step = BLOCK // width + 1
    return (slice(start, min(start + step, count)) for start in range(0, max(count, 1), step))


def aligned(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]


def in_blocks(function: Function) -> Function:
    """For a function of each row of [..., row, column] arrays, whose temporaries would be as large as the arrays."""

    @wraps(function)
    def blocked(*given: Any) -> Any:
        first = given[0]
        if first.size <= BLOCK or first.ndim < 2:
            return function(*given)
        rows = first.shape[-2]
        step = BLOCK * rows // first.size + 1
        blocks = (
            [each[..., start : start + step, :] if np.ndim(each) else each for each in given]
            for start in range(0, rows, step)
        )
        return np.concatenate([function(*block) for block in blocks], axis=-1)

    return cast(Function, blocked)
