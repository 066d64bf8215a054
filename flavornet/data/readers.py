"""One file's header and rows, as text, whatever its format."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from attrs import define, field

from flavornet import limits
from flavornet.data.frames import as_text
from flavornet.data.headers import named
from flavornet.data.layout import DataFile
from flavornet.dribble.database import connect, failing_as, parquet_source
from flavornet.dribble.parquet import column_names
from flavornet.errors import LimitError, ScenarioError, counted, listing, suggestion
from flavornet.schema.problems import quoted

Row = Sequence[str]

COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",\t;| "
ROWS_AT_ONCE = 500
MOST_NAMES = 20_000  # a column with more distinct cells is taken to hold measurements or text
TITLE_LINES = 30  # that may stand above the header
STRAY_QUOTE = "a quotation mark is not closed properly; if such marks are ordinary text here, write quoted: false"


class Dialect(NamedTuple):
    """All that a scenario says which makes a difference to a file's cells."""

    encoding: str | None
    sheet: str | None
    columns: tuple[str, ...] | None
    quoted: bool | None
    keeps_spaces: bool  # since places in a text are given by their offsets
    ragged: bool  # whether rows may lack their last cells

    @classmethod
    def of(cls, data: DataFile) -> "Dialect":
        ragged = data.shape in ("gaps", "sequence")
        return cls(data.encoding, data.sheet, data.columns, data.quoted, bool(data.start), ragged)


@define(kw_only=True)
class Sheet:
    header: Row
    header_line: int = 1
    columns: list[list[str]]
    lines: "array[int]" = field(factory=lambda: array("i"))  # of each row
    semicolons: bool = False  # which go with decimal commas
    notices: list[str] = field(factory=list)

    @classmethod
    def of(cls, header: Row, numbered: Iterable[tuple[int, Row]], header_line: int = 1) -> "Sheet":
        """Rows are let go as they are read, and equal names become one string."""
        sheet, rest = cls(header=header, header_line=header_line, columns=[[] for _ in header]), iter(numbered)
        known: list[dict[str, str]] = [{} for _ in header]
        while some := list(islice(rest, ROWS_AT_ONCE)):
            lines, rows = zip(*some, strict=True)
            sheet.lines.extend(lines)
            for column, names, cells in zip(sheet.columns, known, zip(*rows, strict=True), strict=True):
                column += map(names.setdefault, cells, cells) if len(names) < MOST_NAMES else cells
        return sheet


def label(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def read(path: Path, dialect: Dialect, wanted: Sequence[str]) -> Sheet:
    """The suffix says what the format is. The `wanted` columns say where the header is."""
    suffix = uncompressed_name(path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _parquet(path)
    if suffix in WORKBOOKS:
        return _workbook(path, dialect, wanted)
    text, notices = _text(path, dialect.encoding)
    sheet = _json(text, path) if suffix in (".jsonl", ".ndjson", ".json") else _delimited(text, path, dialect, wanted)
    sheet.notices += notices
    return sheet


def _too_large(path: Path) -> LimitError:
    return LimitError(f"{label(path)}: unpacked, it passes the limit of {limits.DATA_BYTES:,} bytes of data")


def _text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    from bs4 import UnicodeDammit

    try:
        with COMPRESSED.get(path.suffix.lower(), open)(path, "rb") as file:
            content: bytes = file.read(limits.DATA_BYTES + 1)
        if len(content) > limits.DATA_BYTES:
            raise _too_large(path)
        if encoding or not content:
            return content.decode(encoding or "utf-8").removeprefix("\ufeff"), []
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ScenarioError(f"{label(path)}: {getattr(error, 'strerror', None) or error}") from None
    except LookupError:
        raise ScenarioError(f"{label(path)}: there is no text encoding {quoted(encoding)}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ScenarioError(f"{label(path)}:{line}: this is not text in the encoding {quoted(encoding)}") from None
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    repair = "name its encoding, as in encoding: cp1251"
    if decoded.contains_replacement_characters or decoded.unicode_markup is None:
        raise ScenarioError(f"{label(path)}: this is not UTF-8, UTF-16 or Windows text; {repair}")
    used = decoded.original_encoding or "utf-8"
    notice = f"{label(path)}: read as {used} text; if its letters come out wrong, {repair}"
    return decoded.unicode_markup, [] if used.startswith("utf") else [notice]


def _parquet(path: Path) -> Sheet:
    source = parquet_source(path)
    with failing_as(f"{label(path)}: this is no readable Parquet file"), connect() as database:
        header = column_names(database, path)
        rows: list[Row] = list(database.execute(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {source}").fetchall())
    return Sheet.of(header, enumerate(rows, 1))


def _json(text: str, path: Path) -> Sheet:
    """An object on each line, or one list of objects. Numbers keep their digits."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    records: dict[int, dict[str, str]] = {}
    listed, line = text.lstrip().startswith("["), 0
    try:
        for line, item in enumerate(decoder.decode(text) if listed else text.split("\n"), 1):
            if listed or item.strip():
                if not isinstance(record := item if listed else decoder.decode(item), dict):
                    raise ScenarioError(f'{label(path)}:{line}: a row must be an object, as in {{"id": 1}}')
                records[line] = dict(_flattened(record))
    except json.JSONDecodeError as error:
        raise ScenarioError(f"{label(path)}:{line or error.lineno}: this is not JSON: {error.msg}") from None
    except RecursionError:
        raise ScenarioError(f"{label(path)}:{line or 1}: this JSON is nested too deeply") from None
    header = list({name: None for record in records.values() for name in record})
    return Sheet.of(header, ((line, [record.get(name, "") for name in header]) for line, record in records.items()))


def _flattened(record: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, as_text(value)


def _workbook(path: Path, dialect: Dialect, wanted: Sequence[str]) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > limits.DATA_BYTES:
                    raise _too_large(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            if dialect.sheet and dialect.sheet not in names:
                cause = f"there is no sheet {quoted(dialect.sheet)}; {suggestion(dialect.sheet, names)}"
                raise ScenarioError(f"{label(path)}: {cause}")
            grids = {
                name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in ([dialect.sheet] if dialect.sheet else names)
            }
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise ScenarioError(f"{label(path)}: this is no readable workbook: {error}") from None
    tops = {name: [list(map(as_text, row)) for row in grid[:TITLE_LINES]] for name, grid in grids.items() if grid}
    fits = {name: [_fit(row, dialect, wanted) for row in top] for name, top in tops.items()}
    most = max((max(own) for own in fits.values()), default=None)
    best = [name for name, own in fits.items() if most in own]
    if most is None:
        raise _empty(path)
    if len(best) > 1:
        raise ScenarioError(
            f"{label(path)}: the data could be on the sheets {listing(map(quoted, best))}; "
            f"name one, as in sheet: {quoted(best[0])}"
        )
    above = 0 if dialect.columns else fits[best[0]].index(most)
    rows = (list(map(as_text, row)) for row in grids[best[0]][above:])
    return _below_header(enumerate(rows, above + 1), path, dialect)


def _fit(row: Row, dialect: Dialect, wanted: Sequence[str]) -> tuple[int, int]:
    """How well a row suits the columns that the scenario names. A title has one cell, and a header more."""
    return len(row) == len(dialect.columns) if dialect.columns else named(row, wanted), min(sum(map(bool, row)), 2)


def _delimited(text: str, path: Path, dialect: Dialect, wanted: Sequence[str]) -> Sheet:
    """Nothing is guessed: the header is the first line that some separator splits into the wanted columns."""
    stream = io.StringIO(text, newline="")
    csv.field_size_limit(max(csv.field_size_limit(), limits.DATA_BYTES))
    top = list(islice(stream, TITLE_LINES))

    def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_NONE if dialect.quoted is False else csv.QUOTE_MINIMAL,
            skipinitialspace=separator != "\t" and not dialect.keeps_spaces,
            strict=strict,
        )

    def merit(choice: tuple[int, str]) -> tuple[int, ...]:
        above, separator = choice
        cells = next(split([top[above].rstrip(" \r\n") + "\n", *top[above + 1 :]], separator))
        found, several = _fit(cells, dialect, wanted)
        return found, separator != " " and several, -above, separator != " " and len(cells)

    if not (filled := [above for above, line in enumerate(top) if line.strip()]):
        raise _empty(path)
    above, separator = max(product(filled[:1] if dialect.columns else filled, SEPARATORS), key=merit)
    stream.seek(0)
    reader = split(islice(stream, above, None), separator, strict=True)

    def numbered() -> Iterator[tuple[int, Row]]:
        line = above + 1
        try:
            for row in reader:
                after = above + reader.line_num + 1
                if after - line > 1 and separator == "\t" and any("\t" in cell and "\n" in cell for cell in row):
                    raise ScenarioError(f"{label(path)}:{line}: {STRAY_QUOTE}")
                yield line, row
                line = after
        except csv.Error as error:
            raise ScenarioError(f"{label(path)}:{line}: {STRAY_QUOTE} ({error})") from None

    sheet = _below_header(numbered(), path, dialect)
    sheet.semicolons = separator == ";"
    return sheet


def _empty(path: Path) -> ScenarioError:
    return ScenarioError(f"{label(path)}:1: the file is empty; it needs a header and a row for each example")


def _below_header(numbered: Iterable[tuple[int, Row]], path: Path, dialect: Dialect) -> Sheet:
    filled = ((line, row) for line, row in numbered if "".join(row).strip())
    first, header = (1, list(dialect.columns)) if dialect.columns else next(filled, (0, []))
    if not header:
        raise _empty(path)
    rows = (
        (line, row if len(row) == len(header) else _widened(row, header, dialect, f"{label(path)}:{line}"))
        for line, row in filled
        if row != header  # files that were joined repeat it
    )
    return Sheet.of(header, rows, first)


def _widened(row: Row, header: Row, dialect: Dialect, place: str) -> Row:
    """Empty cells at the end may be too many, or for a row of gaps or an event too few."""
    width = len(header)
    if len(row) > width and not "".join(row[width:]).strip():
        return row[:width]
    if len(row) < width and (dialect.ragged or not "".join(header[len(row) :]).strip()):
        return [*row, *[""] * (width - len(row))]
    raise ScenarioError(
        f"{place}: this row has {counted(len(row), 'cell')} and the header has {width:,}: "
        f"{listing(map(quoted, row), 6)}" + ("; put quotes around a cell that holds the separator" * (len(row) > width))
    )
