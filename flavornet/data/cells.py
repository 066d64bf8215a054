"""Columns of text read as numbers."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal

import numpy as np

from flavornet.data.table import Table
from flavornet.errors import listing
from flavornet.network.arrays import Floats
from flavornet.schema.problems import Invalid, quoted

NUMBER = re.compile(r"[-+−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
NUMBER_LIKE = re.compile(r"[-+−(]?[$€£]? ?[0-9][0-9.,' \xa0\u202f]* ?[%$€£)-]?")
# A unit may be any word after a space. Only these may touch their number, so that "2A" and "3rd" stay names.
TOUCHING = r"[$€£¥%]|°[CF]?|[kcmµμn]?[gms]|lbs?|oz|mi|ft|min|h|m?l|[kKMGT]B|[kMG]?Hz|kWh?|px"
WITH_UNIT = re.compile(rf"([-+−]?)([$€£¥]?) ?([-+−]?[0-9.,][0-9.,' ]*?) ?((?<= )[^\d\s.,'][^\d\s]{{0,11}}|{TOUCHING})?")
BARE = re.compile(r"[-+0-9.,eE ]*")
PLAIN_LINES = re.compile(r"(?:(?:[-+]?(?:[0-9]{1,99}+(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,2})?)?\n)*+")
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "?", "-"}
MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the one that groups thousands beside it
SPELLINGS = {
    name: re.compile(
        rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
        r"(?:[eE][-+]?[0-9]{1,3})?"
    )
    for name, (mark, group) in MARKS.items()
}


def split_unit(cell: str) -> tuple[str, str]:
    """From "−5 kg" to "-5" and "kg"."""
    if BARE.fullmatch(cell):
        return cell, ""
    plain = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    if found := WITH_UNIT.fullmatch(plain):
        sign, before, number, after = found.groups("")
        return sign + number, before + after
    return plain, ""


def _plain(table: Table, column: str) -> bool:
    """Whether each cell is empty or a finite number as Python writes one. Most are, and one match finds that out."""
    cells = table.columns[column]
    if table.plain.get(column, (None,))[0] is not cells:
        lines = "\n".join(cells) + "\n"
        table.plain[column] = cells, lines.count("\n") == len(cells) and bool(PLAIN_LINES.fullmatch(lines))
    return table.decimal != "comma" and table.plain[column][1]


def looks_numeric(table: Table, column: str) -> bool:
    """By the majority, so that one mistyped number is a mistake and does not turn numbers into categories."""
    if _plain(table, column):
        return True
    counts = Counter(cell for cell in table.cells(column, blank=True) if cell.lower() not in MISSING)
    numeric = (cell for cell in counts if NUMBER.fullmatch(split_unit(cell)[0]) or NUMBER_LIKE.fullmatch(cell))
    return 2 * sum(counts[cell] for cell in numeric) >= counts.total()


def are_measurements(labels: set[str]) -> bool:
    """Whether all are numbers, and some have a fraction or a unit, as numbered classes would not."""
    parts = list(map(split_unit, labels))
    return all(NUMBER.fullmatch(n) for n, _ in parts) and any(own or "." in n or "," in n for n, own in parts)


def unit(table: Table, column: str) -> str:
    """The one unit that stands beside all the numbers of a column, if any does."""
    if BARE.fullmatch("".join(table.columns[column])):
        return ""
    cells = table.cells(column, blank=True)
    units = {cell: own for cell in dict.fromkeys(cells) for n, own in [split_unit(cell)] if NUMBER_LIKE.fullmatch(n)}
    if len(found := list(dict.fromkeys(units.values()))) > 1:
        odd = next(cell for cell, own in units.items() if own != found[0])
        mixed = listing(quoted(own) if own else "none" for own in found)
        cause = (
            f"the numbers of {quoted(column)} have different units ({mixed}), as in {quoted(odd)}; give all one unit"
        )
        table.refuse([(cells.index(odd), f"{cause}, or if they are names write categories: [{column}]")])
    return found[0] if found else ""


def _decimal_mark(table: Table, numerals: set[str]) -> str | None:
    """The one with which all are numbers. None if that does not settle it."""
    if table.decimal or not any("," in numeral for numeral in numerals):
        return table.decimal or "point"
    fitting = [name for name, spelling in SPELLINGS.items() if all(map(spelling.fullmatch, numerals))]
    if len(fitting) == 1:
        return fitting[0]
    return "comma" if table.semicolons and not any("." in numeral for numeral in numerals) else None


def _numerals(table: Table, column: str, padded: bool, units: bool) -> list[str]:
    """Each cell as Python writes a number."""
    if _plain(table, column) and (padded or all(table.columns[column])):
        cells = table.columns[column]
        return cells if all(cells) else [cell or "nan" for cell in cells]
    cells = table.cells(column, blank=True)
    bare = {cell: cell if own and not units else text for cell in set(cells) for text, own in [split_unit(cell)]}
    valid = {text for text in bare.values() if SPELLINGS["point"].fullmatch(text) or SPELLINGS["comma"].fullmatch(text)}
    decimal = _decimal_mark(table, valid)
    if units:
        unit(table, column)

    def numeral(cell: str) -> str:
        if padded and cell.lower() in MISSING:
            return "nan"
        if (text := bare[cell]) not in valid:
            raise Invalid("is no number")
        if not SPELLINGS[decimal or "point"].fullmatch(text) or (not decimal and "," in text):
            raise Invalid("could be read in two ways; use one decimal mark, and name it: decimal: comma or point")
        mark, group = MARKS[decimal or "point"]
        plain = text.replace(group, "").replace("'", "").replace(" ", "").replace(mark, ".")
        if abs(float(plain)) == np.inf:
            raise Invalid("is too large")
        return plain

    return table.parsed(column, cells, numeral)


def numbers(table: Table, column: str, padded: bool = False) -> Floats:
    """With `padded`, a missing value is NaN."""
    return np.fromiter(map(float, _numerals(table, column, padded, units=True)), dtype=np.float64, count=len(table))


def decimals(table: Table, column: str, padded: bool = False) -> list[Decimal]:
    """For times, whose unit is the scenario's."""
    return list(map(Decimal, _numerals(table, column, padded, units=False)))


def whole_numbers(table: Table, column: str) -> list[int]:
    found = numbers(table, column)
    faulty = np.flatnonzero((found < 0) | (found % 1 != 0)).tolist()
    table.refuse((row, f"{quoted(column)} must be a whole number from 0, not {found[row]:g}") for row in faulty)
    return list(map(int, found.tolist()))
