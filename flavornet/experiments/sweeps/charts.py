"""Figures of a sweep: means with confidence intervals over seeds, a heat map, or a distribution."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from flavornet.errors import FlavornetError, LimitError, counted, suggestion
from flavornet.experiments.statistics import mean_interval, share_interval
from flavornet.experiments.sweeps.columns import TEXT
from flavornet.experiments.sweeps.table import Table
from flavornet.report.figures import legend, new_figure
from flavornet.report.palette import COLOURS, MUTED
from flavornet.report.text import shortened
from flavornet.scenario import Chart

KINDS = ("lines", "heatmap", "distribution")
MOST_LINES, MOST_POINTS = 21, 20_000
QUANTILES = 500
STYLES = ("-", "--", ":", "-.")

Values = tuple[str, ...]


class Mean(NamedTuple):
    value: float
    low: float
    high: float
    seeds: int


def chart(table: Table, wanted: Chart, kind: str | None = None) -> Figure:
    """Varied keys that are not named get lines of their own, so that no mean mixes settings."""
    if kind not in (None, *KINDS):
        raise FlavornetError(f'there is no picture of a sweep called "{kind}"; {suggestion(kind or "", KINDS)}')
    if not table.rows("FROM runs LIMIT 1"):
        raise FlavornetError(f"{table.path} has no rows yet")
    keys, by = [key for key in table.keys if key not in (wanted.by or ())], list(wanted.by or ())
    kind = kind or ("lines" if wanted.x or len(table.keys) % 2 or by else "heatmap" if keys else "distribution")
    kind = "lines" if kind == "heatmap" and len(table.keys) > 2 and not wanted.x else kind
    y = wanted.y or _usual(table, kind)
    if (
        y in TEXT
        or table.rows(f"SELECT 1 FROM runs WHERE try_cast({table.column(y)} AS DOUBLE) IS NOT NULL LIMIT 1") == []
    ):
        raise FlavornetError(f'the column "{y}" holds no numbers to average')
    figure, (axes,) = new_figure()
    if kind == "distribution":
        _distribution(figure, axes, table, y, [*by, *keys])
        return figure
    x = wanted.x or next(iter([*keys, *by]), None)
    if x is None:
        raise FlavornetError("nothing was varied in this sweep; name a column with --x")
    by = [name for name in (*by, *keys) if name != x]
    means = _means(table, y, [x, *by])
    if kind == "heatmap":
        if len(by) != 1:
            raise FlavornetError("a heat map needs two columns, one from --x and one from --by, and no other varied")
        _heat_map(figure, axes, means, wanted.y_label or y)
    else:
        _lines(figure, axes, means, [wanted.by_label] if by and wanted.by_label else by)
    axes.set(xlabel=wanted.x_label or x, ylabel=by[0] if kind == "heatmap" else wanted.y_label or y)
    seeds = max(mean.seeds for mean in means.values())
    note = f"Means over {seeds:,} seeds" + ", with 95% confidence intervals" * (kind == "lines") if seeds > 1 else ""
    diverged = table.rows(f"SELECT count(*) FROM runs WHERE isnan({table.column(y)}::DOUBLE)")[0][0]
    note += f"; {counted(diverged, 'row')} diverged and left out" * bool(diverged)
    axes.set_title(note.lstrip("; "), loc="left", fontsize=9, color=MUTED)
    return figure


def _usual(table: Table, kind: str) -> str:
    has_tolerance = bool(table.rows(f"FROM runs WHERE {table.column('status')} IN ('converged', 'max_passes') LIMIT 1"))
    if kind == "distribution" and has_tolerance:
        return "passes"
    for name in ("test_legal", "correct", "test_accuracy", "test_max_error"):
        if name in table.names and table.rows(f"FROM runs WHERE {table.column(name)} IS NOT NULL LIMIT 1"):
            return name
    return "converged" if has_tolerance else "max_error"


def _labels(table: Table, names: Sequence[str]) -> str:
    return "[" + ", ".join(f"coalesce({table.column(name)}::VARCHAR, '')" for name in names) + "]"


def _means(table: Table, y: str, names: Sequence[str]) -> dict[Values, Mean]:
    """Each seed gives one value, its mean over examples, since the examples of a run are not independent."""
    value = f"try_cast({table.column(y)} AS DOUBLE)"
    rows = table.rows(
        f"WITH numbered AS (SELECT *, row_number() OVER () AS place FROM runs), by_seed AS ("
        f"SELECT {_labels(table, names)} AS labels, c0, avg({value}) AS y, min(place) AS place "
        f"FROM numbered WHERE abs({value}) < 1e100 GROUP BY ALL) "
        "SELECT labels, avg(y), stddev(y), count(*), bool_and(y IN (0, 1)) FROM by_seed "
        f"GROUP BY labels ORDER BY min(place) LIMIT {MOST_POINTS + 1}"
    )
    if not rows or len(rows) > MOST_POINTS:
        raise FlavornetError(f'a figure needs from 1 to {MOST_POINTS:,} finite means of "{y}"')
    means = {}
    for labels, mean, deviation, seeds, binary in rows:
        interval = (mean, mean)
        if deviation:
            interval = share_interval(round(mean * seeds), seeds) if binary else mean_interval(mean, deviation, seeds)
        means[tuple(map(_tidy, labels))] = Mean(mean, *interval, seeds)
    return means


def _tidy(label: str) -> str:
    return label.removesuffix(".0") if _numbers([label]) else label


def _numbers(labels: Sequence[str]) -> list[float] | None:
    try:
        numbers = list(map(float, labels))
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _distinct(labels: Sequence[str]) -> list[str]:
    distinct = list(dict.fromkeys(labels))
    return sorted(distinct, key=float) if _numbers(distinct) else distinct


def _styles(series: Sequence[Values]) -> dict[Values, dict[str, Any]]:
    """With two or more columns, the first picks the colour and the rest the dashes."""
    if len(series) > MOST_LINES:
        raise LimitError(f"{len(series):,} lines pass the limit of {MOST_LINES} in a figure; try --kind heatmap")
    firsts, rests = list(dict.fromkeys(s[:1] for s in series)), list(dict.fromkeys(s[1:] for s in series))
    if len(firsts) > len(COLOURS) or len(rests) > len(STYLES):
        return {values: {} for values in series}
    return {s: {"color": COLOURS[firsts.index(s[:1])], "linestyle": STYLES[rests.index(s[1:])]} for s in series}


def _key(figure: Figure, lines: dict[Values, Artist], by: Sequence[str]) -> None:
    if by:
        entries = {", ".join(shortened(value, 40) or "(none)" for value in values): a for values, a in lines.items()}
        legend(figure, entries, ",\n".join(by))


def _lines(figure: Figure, axes: Axes, means: dict[Values, Mean], by: Sequence[str]) -> None:
    labels = _distinct([values[0] for values in means])
    numbers = _numbers(labels)
    place = dict(zip(labels, numbers or range(len(labels)), strict=True))
    series: defaultdict[Values, list[tuple[float, ...]]] = defaultdict(list)
    for (label, *rest), mean in means.items():
        series[tuple(rest)].append((place[label], *mean[:3]))
    lines: dict[Values, Artist] = {}
    for k, (values, style) in enumerate(_styles(list(series)).items()):
        xs, ys, lows, highs = np.array(sorted(series[values])).T
        if numbers and len(xs) > 1:
            (line,) = axes.plot(xs, ys, marker="o", markersize=3.5, **style)
            axes.fill_between(xs, lows, highs, color=line.get_color(), alpha=0.18, linewidth=0)
        else:
            xs = xs + (k - (len(series) - 1) / 2) * 0.5 / len(series) * (not numbers)
            (line,) = axes.plot(xs, ys, "osD^v"[k % 5], color=style.get("color"))
            axes.vlines(xs, lows, highs, color=line.get_color())
        lines[values] = line
    if numbers and numbers[0] > 0 and numbers[-1] >= 30 * numbers[0]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    if not numbers or (len(labels) <= 12 and axes.get_xscale() == "log"):
        axes.set_xticks(list(place.values()), [shortened(label, 24) for label in labels])
    if not numbers:
        axes.set_xlim(-0.5, len(labels) - 0.5)
    _key(figure, lines, by)


def _heat_map(figure: Figure, axes: Axes, means: dict[Values, Mean], title: str) -> None:
    across, up = (_distinct([values[k] for values in means]) for k in (0, 1))
    grid = np.array([[means[x, y].value if (x, y) in means else np.nan for x in across] for y in up])
    image = axes.imshow(grid, origin="lower", aspect="auto", cmap="viridis")
    for axis, labels in ((axes.xaxis, across), (axes.yaxis, up)):
        every = -(-len(labels) // 12)
        axis.set_ticks(range(0, len(labels), every), [shortened(label, 16) for label in labels[::every]])
    for (row, column), value in np.ndenumerate(grid) if max(grid.shape) <= 10 else ():
        colour = "black" if value > 0.4 * np.nanmin(grid) + 0.6 * np.nanmax(grid) else "white"
        axes.text(column, row, f"{value:.3g}", ha="center", va="center", fontsize=8, color=colour)
    axes.grid(False)
    figure.colorbar(image, label=title)


def _distribution(figure: Figure, axes: Axes, table: Table, y: str, by: Sequence[str]) -> None:
    """Cumulative, so that a curve ends at the share of runs that succeeded."""
    good = f"{table.column('status')} IN ('converged', 'done')" if y == "passes" else "true"
    value = f"try_cast({table.column(y)} AS DOUBLE)"
    levels = np.linspace(0, 1, QUANTILES + 1)
    rows = table.rows(
        f"SELECT {_labels(table, by)} AS labels, count(*), count(*) FILTER ({good} AND isfinite({value})), "
        f"quantile_disc({value}, {levels.tolist()}) FILTER ({good} AND isfinite({value})) "
        f"FROM runs GROUP BY labels ORDER BY try_cast(labels[1] AS DOUBLE), labels LIMIT {MOST_LINES + 1}"
    )
    styles, lines = _styles([tuple(map(_tidy, row[0])) for row in rows]), dict[Values, Artist]()
    for (values, style), (_, runs, counted_runs, quantiles) in zip(styles.items(), rows, strict=True):
        (lines[values],) = axes.plot(quantiles or [], (levels * counted_runs / runs)[: len(quantiles or [])], **style)
    low, high = axes.dataLim.intervalx
    if 0 < 30 * low < high:
        axes.set_xscale("log")
    what = "share of runs converged" if y == "passes" else "share of rows at or below"
    axes.set(xlabel=y, ylabel=what, ylim=(0, 1.02))
    _key(figure, lines, by)
