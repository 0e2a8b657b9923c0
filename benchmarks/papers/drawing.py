"""Findings as pictures and as text, in the benchmarks' output folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from songtree.pipeline.charts import plots
from songtree.pipeline.findings import Chart, HeatMap

OUT = Path(__file__).parents[1] / "out" / "papers"


def draw(name: str, title: str, panels: Mapping[str, Chart | HeatMap]) -> None:
    """Save the panels side by side as `name`.png, and print their numbers."""
    figure = Figure(figsize=(5.5 * len(panels), 4.4), layout="constrained")
    figure.suptitle(title)
    print(f"\n{name}: {title}")
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (caption, panel) in zip(all_axes, panels.items(), strict=True):
        plots.draw(axes, panel, 5.5 * 72)
        axes.set_title(caption, pad=30)
        if isinstance(panel, Chart):
            _print_chart(caption, panel)
        else:
            row, column = divmod(int(np.argmax(np.array(panel.z, float))), len(panel.x))
            axes.plot(column, row, "r+", markersize=14)
            print(f"  {caption}: highest at x = {panel.x[column]}, y = {panel.y[row]}")
    OUT.mkdir(parents=True, exist_ok=True)
    figure.savefig(OUT / f"{name}.png", dpi=100)


def _print_chart(caption: str, chart: Chart) -> None:
    marks = "".join(f"; {mark.name.lower()} at {mark.x:g}" for mark in chart.marks)
    print(f"  {caption}: x = {' '.join(f'{x:g}' for x in chart.series[0].x)}{marks}")
    for series in chart.series:
        values = np.array(series.y, float)
        digits = 2 if np.abs(values).max() < 1000 else 0
        print(f"    {series.name}: {' '.join(f'{value:.{digits}f}' for value in values)}")
        if series.low and series.high:
            bars = zip(series.low, series.high, strict=True)
            print(f"      bars: {' '.join(f'{low:.2f}-{high:.2f}' for low, high in bars)}")
