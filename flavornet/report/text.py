"""Plain text for a terminal: users' words made harmless, numbers and tables."""

import unicodedata
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Control characters spelled out, so that a name cannot move the cursor or recolour a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def number(value: float) -> str:
    return f"{value + 0.0:.4g}"


def signed(value: float) -> str:
    return f"{value + 0.0:+.4g}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], exact: bool = False) -> list[str]:
    """Aligned lines, with numbers to the right. Unless `exact`, they are rounded and empty columns left out."""
    columns = []
    for title, *values in zip(header, *rows, strict=True):
        cells = [title, *(str(value) if exact and value is not None else _cell(value) for value in values)]
        if any(cells[1:]) or exact or not values:
            cells = [printable(cell) for cell in cells]
            width = max(map(_width, cells))
            right = all(isinstance(value, int | float | None) for value in values)
            gaps = [" " * (width - _width(cell)) for cell in cells]
            columns.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return number(value)
    return "" if value is None else f"{value:,}" if type(value) is int else str(value)
