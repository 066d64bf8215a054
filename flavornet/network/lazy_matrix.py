"""A row for each reading and a column for each output. A long stream's would not fit in memory."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from flavornet import limits
from flavornet.errors import LimitError
from flavornet.network.arrays import Floats, Selection, blocks


@frozen(eq=False)
class LazyMatrix:
    """Rows are made when they are asked for, each from its entries in a few `columns`."""

    make: Callable[..., Floats]
    columns: tuple[NDArray[Any], ...]
    width: int

    @classmethod
    def holding(cls, matrix: Floats) -> "LazyMatrix":
        return cls(np.asarray, (matrix,), matrix.shape[1])

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, rows: Selection) -> Floats:
        chosen = self.take(rows)
        refuse_too_many(len(chosen), self.width)
        return self.make(*chosen.columns)

    @property
    def size(self) -> int:
        return len(self) * self.width

    def take(self, rows: Selection) -> "LazyMatrix":
        return evolve(self, columns=tuple(column[rows] for column in self.columns))

    def in_blocks(self) -> Iterator[tuple[slice, Floats]]:
        return ((rows, self[rows]) for rows in blocks(len(self), self.width))

    def of_each(self, function: Callable[[Floats], Any]) -> NDArray[Any]:
        """For a function that gives one value for each row."""
        return np.concatenate([function(block) for _, block in self.in_blocks()])


def refuse_too_many(readings: int, outputs: int, repair: str = "") -> None:
    if readings * outputs > limits.TARGET_VALUES:
        raise LimitError(
            f"{readings:,} answers of {outputs:,} outputs pass the limit of {limits.TARGET_VALUES:,} values{repair}"
        )
