"""Where the marks of a chart or a heat map lie. The templates turn them into SVG."""

from dataclasses import dataclass, field
from math import isfinite

from songtree.pipeline.findings import Chart, HeatMap
from songtree.report.axes import Axis, exact, number, shortened
from songtree.report.study import colour

WIDTH = 720
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 704, 24, 224
_LETTER = 6.2
_MOST_CELLS = 50
_MOST_NAMES = 40


@dataclass
class Trace:
    name: str
    colour: str
    path: str = ""
    dots: list[tuple[float, float]] = field(default_factory=list)
    bars: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Left, top, width and height."""
    whiskers: str = ""


@dataclass(frozen=True)
class Plot:
    chart: Chart
    x: Axis
    y: Axis
    x_ticks: list[tuple[float, str]]
    slanted: bool
    height: float
    traces: list[Trace]
    marks: list[tuple[float, str]]
    band: tuple[float, float] | None


@dataclass(frozen=True)
class Cell:
    x: float
    y: float
    strength: float
    text: str


@dataclass(frozen=True)
class Grid:
    chart: HeatMap
    left: float
    top: float
    cell_width: float
    cell_height: float
    columns: list[str]
    rows: list[str]
    slanted: bool
    cells: list[Cell]
    note: str


def plot(chart: Chart, band: tuple[float, float] | None = None) -> Plot:
    """`band` is a range of x to shade."""
    given = [value for series in chart.series for value in series.x]
    named = chart.kind == "bars" or any(isinstance(value, str) for value in given)
    places = {value: float(at if named else value) for at, value in enumerate(dict.fromkeys(given))}
    marks: dict[float, list[str]] = {}
    for mark in chart.marks:
        if not named or mark.x in places:
            marks.setdefault(places.get(mark.x, mark.x), []).append(mark.name)
    xs = [*places.values(), *marks] or [0.0]
    pad = 0.5 if named else 0.03 * (max(xs) - min(xs)) or 1
    x = Axis(min(xs) - pad, max(xs) + pad, _LEFT, _RIGHT)
    ys = [
        value
        for series in chart.series
        for value in (*series.y, *(series.low or ()), *(series.high or ()))
        if value is not None and isfinite(value)
    ]
    ys += [0.0] * (chart.kind == "bars" or not ys)
    pad = 0.08 * (max(ys) - min(ys)) or 0.5
    y = Axis(min(ys) - pad if min(ys) else 0, max(ys) + pad, _BOTTOM, _TOP)

    slot = (_RIGHT - _LEFT) / max(len(places), 1)
    bar = min(0.76 * slot / max(len(chart.series), 1), 56)
    traces = []
    for index, series in enumerate(chart.series):
        trace, pen = Trace(series.name, colour(index)), "M"
        shift = (index - (len(chart.series) - 1) / 2) * bar if chart.kind == "bars" else 0
        for at, value in enumerate(series.y):
            if value is None or not isfinite(value):
                pen = "M"
                continue
            across, up = round(x(places[series.x[at]]) + shift, 1), y(value)
            if chart.kind == "bars":
                trace.bars.append((across - bar / 2, min(up, y(0)), bar, abs(up - y(0))))
            else:
                trace.path, pen = f"{trace.path}{pen}{across} {up}", "L"
                trace.dots.append((across, up))
            low, high = (ends[at] if ends else None for ends in (series.low, series.high))
            if low is not None and high is not None:
                trace.whiskers += f"M{across} {y(low)}V{y(high)}"
        traces.append(trace)

    if named:
        ticks = [(x(at), shortened(_name(value), 28)) for value, at in places.items()]
        ticks = ticks[:: -(-len(ticks) // _MOST_NAMES) or 1]
    else:
        ticks = x.ticks(12, whole=all(value.is_integer() for value in xs))
    longest = _LETTER * max((len(text) for _, text in ticks), default=0)
    slanted = longest * len(ticks) > _RIGHT - _LEFT
    return Plot(
        chart,
        x,
        y,
        ticks,
        slanted,
        _BOTTOM + 46 + 0.6 * longest * slanted,
        traces,
        [(x(at), ", ".join(names)) for at, names in sorted(marks.items())],
        band and (x(max(band[0] - 0.4, x.low)), x(min(band[1] + 0.4, x.high))),
    )


def grid(chart: HeatMap) -> Grid:
    columns, rows = (
        [shortened(_name(value), 24) for value in side[:_MOST_CELLS]] for side in (chart.x, chart.y)
    )
    values = {
        (row, column): value
        for row, line in enumerate(chart.z[:_MOST_CELLS])
        for column, value in enumerate(line[:_MOST_CELLS])
        if value is not None and isfinite(value)
    }
    least, most = min(values.values(), default=0), max(values.values(), default=0)
    counts = least >= 0 and all(value.is_integer() for value in values.values())
    least = 0 if counts else least
    texts = {at: number(int(value) if counts else value, 2) for at, value in values.items()}
    left = 32 + _LETTER * max(map(len, rows), default=0)
    widest = _LETTER * max(map(len, texts.values()), default=0)
    longest = _LETTER * max(map(len, columns), default=0)
    width = min((WIDTH - left - 0.6 * longest) / max(len(columns), 1), max(widest + 12, 36))
    slanted = longest > width - 2
    top = 40 + 0.75 * longest * slanted
    height = min(max(width, 14), 22)
    cells = [
        Cell(
            round(left + column * width, 1),
            round(top + row * height, 1),
            round(0.08 + 0.92 * ((value - least) / (most - least) if most > least else 1), 2),
            texts[row, column] if 0.85 * _LETTER * len(texts[row, column]) < width else "",
        )
        for (row, column), value in values.items()
        if value or not counts
    ]
    ends = (number(int(value) if counts else value) for value in (least, most))
    note = "{}: from {} (pale) to {} (dark).".format(chart.z_title, *ends)
    if max(len(chart.x), len(chart.y)) > _MOST_CELLS:
        note += f" Only the first {_MOST_CELLS} rows and columns are drawn."
    return Grid(chart, left, top, width, height, columns, rows, slanted, cells, note)


def _name(value: str | float) -> str:
    return value if isinstance(value, str) else exact(value)
