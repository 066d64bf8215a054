"""The chosen columns of some files, as text, with the place of every row."""

import hashlib
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from functools import lru_cache
from itertools import compress, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from attrs import define, evolve, field

from flavornet import limits
from flavornet.data import readers
from flavornet.data.headers import folded, matches, matching, named
from flavornet.data.layout import FILENAME, DataFile
from flavornet.errors import LimitError, ScenarioError, counted, listing, suggestion
from flavornet.network.arrays import Flags
from flavornet.schema.problems import Invalid, quoted

SHOWN = 10
SPACE = re.compile(r"\s")
Parsed = TypeVar("Parsed")


@define
class Table:
    columns: dict[str, list[str]]  # under the names that the scenario gives them
    files: list[str]
    lines: MutableSequence[int]  # or rows, in Parquet; 0 where a row was not read from a file
    decimal: str | None = None
    semicolons: bool = False
    notices: list[str] = field(factory=list)  # of all that was not taken just as it stands
    header: Sequence[str] = ()  # of the first file
    digests: dict[str, str] = field(factory=dict)  # of the files, by path
    plain: dict[str, tuple[list[str], bool]] = field(factory=dict)  # columns that are known to be bare numbers, or not

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.files[row]}:{self.lines[row]}" if self.lines[row] else self.files[row]

    def note(self, row: int, notice: str) -> None:
        if (placed := f"{self.place(row)}: {notice}") not in self.notices:
            self.notices.append(placed)

    def refuse(self, faults: Iterable[tuple[int, str]]) -> None:
        """Raise one error for some rows and their causes, if there are any."""
        lines = [f"{self.place(row)}: {cause}" for row, cause in islice(faults, SHOWN + 1)]
        if lines:
            raise ScenarioError("\n".join(lines[:SHOWN] + ["… and more"] * (len(lines) > SHOWN)))

    def cells(self, column: str, blank: bool = False) -> list[str]:
        """Names, in the one form in which they are compared."""
        cells = self.columns[column]
        if (joined := "\0".join(cells)).isascii() and not SPACE.search(joined) and (blank or all(cells)):
            return cells  # as most are, and one search finds that out
        forms = {cell: unicodedata.normalize("NFC", cell.strip()) for cell in set(cells)}
        if not blank and "" in forms.values():
            self.refuse((row, empty(column)) for row, cell in enumerate(cells) if not forms[cell])
        return [forms[cell] for cell in cells]

    def parsed(self, column: str, cells: list[str], parse: Callable[[str], Parsed]) -> list[Parsed]:
        """`parse` sees each distinct cell once, and raises Invalid with a sentence that lacks its subject."""
        known, faults = {}, {}
        for cell in set(cells):
            try:
                known[cell] = parse(cell)
            except Invalid as error:
                faults[cell] = f"{quoted(cell)} in the column {quoted(column)} {error}" if cell else empty(column)
        if faults:
            self.refuse((row, faults[cell]) for row, cell in enumerate(cells) if cell in faults)
        return [known[cell] for cell in cells]

    def excluding(self, data: DataFile) -> "Table":
        kept, notices = [True] * len(self), []
        for column, patterns in (data.exclude or {}).items():
            cells = self.cells(column, blank=True)
            unwanted = {cell for cell in set(cells) if any(matches(cell, pattern) for pattern in patterns)}
            before = sum(kept)
            kept = [keep and cell not in unwanted for keep, cell in zip(kept, cells, strict=True)]
            notices.append(
                f"{counted(before - sum(kept), 'row')} of {len(self):,} excluded, "
                f"where {column} is {' or '.join(map(quoted, patterns))}"
            )
        if not notices:
            return self
        if not any(kept):
            raise ScenarioError(f"{self.files[0]}: no row is left; {'; '.join(notices)}")
        return evolve(
            self,
            columns={name: list(compress(cells, kept)) for name, cells in self.columns.items()},
            files=list(compress(self.files, kept)),
            lines=array("i", compress(self.lines, kept)),
            notices=[*self.notices, *notices],
        )


def given(cells: Sequence[str]) -> Flags:
    """Those that are not empty."""
    return np.fromiter(map(bool, cells), dtype=bool, count=len(cells))


def empty(column: str) -> str:
    return f'{quoted(column)} is empty; fill it in, or leave such rows out with exclude: {{{column}: ""}}'


def read_table(paths: Sequence[Path], data: DataFile, wanted: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """A name with * stands for the columns that it matches in the first file."""
    if (size := sum(path.stat().st_size for path in paths)) > limits.DATA_BYTES:
        raise LimitError(f"{readers.label(paths[0])}: {size:,} bytes of data pass the limit of {limits.DATA_BYTES:,}")
    contents = tuple((path, readers.label(path), digest(path)) for path in paths)
    table = _read_table(contents, readers.Dialect.of(data), tuple(wanted), tuple(optional))
    return evolve(table, columns=dict(table.columns), notices=list(table.notices), decimal=data.decimal)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1)  # `new --data` and the estimators look at a file, and then lay it out in several ways
def _read_table(
    contents: tuple[tuple[Path, str, str], ...],
    dialect: readers.Dialect,
    wanted: Sequence[str],
    optional: Sequence[str],
) -> Table:
    table = Table({}, [], array("i"), digests={str(path): hashed for path, _, hashed in contents})
    for path, *_ in contents:
        sheet = readers.read(path, dialect, [*wanted, *optional])
        place, header = f"{readers.label(path)}:{sheet.header_line}", sheet.header
        if not sheet.lines:
            raise ScenarioError(f"{place}: there are no rows below the header")
        if not table.lines:
            table.header = header
            present = [name for name in optional if named(header, [name])]
            table.columns = {column: [] for name in (*wanted, *present) for column in _expanded(name, header, wanted)}
        for name, cells in table.columns.items():
            found = [index for index, column in enumerate(header) if column.strip() == name]
            found = found or [index for index, column in enumerate(header) if folded(column) == folded(name)]
            if len(found) == 1:
                cells += sheet.columns[found[0]]
            elif found:
                raise ScenarioError(f"{place}: {len(found)} columns are called {quoted(name)}; rename one")
            elif name == FILENAME:
                cells += [readers.uncompressed_name(path).stem] * len(sheet.lines)
            else:
                raise ScenarioError(f"{place}: there is no column {quoted(name)}; {_repair(name, header, wanted)}")
        table.files += [readers.label(path)] * len(sheet.lines)
        table.lines += sheet.lines
        table.semicolons |= sheet.semicolons
        table.notices += sheet.notices
    return table


def _expanded(name: str, header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    return ("*" in name and matching(name, header, wanted)) or [name]


def _repair(name: str, header: Sequence[str], wanted: Sequence[str]) -> str:
    repair = suggestion(name, [column.strip() for column in header])
    spelled_out = [column for column in wanted if "*" not in column and column != FILENAME]
    if named(header, spelled_out) or repair.endswith("?"):
        return repair
    return (
        f"this line holds {listing(map(quoted, header))}. If the file has no header, "
        f"name all its columns in order, as in columns: [{listing(spelled_out)}]"
    )
