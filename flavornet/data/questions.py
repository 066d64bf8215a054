"""Where a table asks for answers, and what it says that they should be."""

import numpy as np
from attrs import define

from flavornet.data import cells
from flavornet.data.layout import END, NEXT, DataFile
from flavornet.data.sequences import Sequences
from flavornet.data.table import given
from flavornet.network.arrays import Codes, Flags, Floats, Integers
from flavornet.network.time import NEVER
from flavornet.schema.problems import quoted


@define(eq=False, kw_only=True)
class Questions:
    """One for each example, or for each event."""

    owners: Codes
    times: Integers
    rows: Codes
    events: list[str]  # the one that each follows; empty for a whole example
    labels: list[str]  # empty where there is none
    numbers: Floats  # [question, column], NaN where there is none; under `next`, the time to the next event
    missing: Flags  # where the file leaves out a target, or a part of one
    weights: Floats | None = None

    @property
    def targeted(self) -> Flags:
        targeted: Flags = given(self.labels) | ~np.isnan(self.numbers).all(axis=1)
        return targeted


def questions(found: Sequences, data: DataFile, *, measured: bool = False, finished: bool = True) -> Questions:
    """With `measured`, a single column holds numbers. Unless sequences are `finished`, their end is no target."""
    events, table = found.events, found.table
    if events:
        owners, times, rows, names = events.owners, events.times, events.rows, events.names
    else:
        owners, rows = np.unique(found.example_of, return_index=True)
        times, names = np.full(len(found), NEVER), [""] * len(found)

    def source(column: str) -> Codes:
        return rows if events else np.array(found.column(column)[1])

    labels, numbers = [""] * len(owners), np.empty((len(owners), 0))
    missing: Flags = np.zeros(len(owners), dtype=bool)
    present = bool(data.target_columns) and all(column in table.columns for column in data.target_columns)
    if data.target == NEXT and events:
        labels = events.following
        missing = ~given(labels)
        if not (data.with_end and finished):
            labels = ["" if name == END else name for name in labels]
        numbers = events.waits[:, None] if data.with_time else numbers
    elif present and (measured or isinstance(data.target, tuple)):
        numbers = np.column_stack([cells.numbers(table, c, padded=True)[source(c)] for c in data.target_columns])
        missing = np.isnan(numbers).sum(axis=1) > 0
    elif present:
        rows, column = source(data.target_columns[0]), table.cells(data.target_columns[0], blank=True)
        unscored = {label.casefold() for label in data.unscored or ()}
        labels = ["" if column[row].casefold() in unscored else column[row] for row in rows.tolist()]
        missing = np.array([not column[row] for row in rows.tolist()], dtype=bool)
    asked = Questions(
        owners=owners, times=times, rows=rows, events=names, labels=labels, numbers=numbers, missing=missing
    )
    if data.weight and finished:
        weights = cells.numbers(table, data.weight, padded=True)[source(data.weight)]
        cause = f"the weight {quoted(data.weight)} must be a number from 0"
        table.refuse((row, cause) for row in source(data.weight)[asked.targeted & ~(weights >= 0)].tolist())
        asked.weights = np.nan_to_num(weights)
    return asked
