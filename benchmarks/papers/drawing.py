"""Findings as pictures and as text, in the benchmarks' output folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from songtree.pipeline.findings import Chart, HeatMap

OUT = Path(__file__).parents[1] / "out" / "papers"


def draw(name: str, title: str, panels: Mapping[str, Chart | HeatMap]) -> None:
    """Save the panels side by side as `name`.png, and print their numbers."""
    figure = Figure(figsize=(5.5 * len(panels), 4.4), layout="constrained")
    figure.suptitle(title)
    print(f"\n{name}: {title}")
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (caption, panel) in zip(all_axes, panels.items(), strict=True):
        axes.set(title=caption, xlabel=panel.x_title, ylabel=panel.y_title)
        if isinstance(panel, Chart):
            _draw_chart(axes, panel)
            _print_chart(caption, panel)
        else:
            z = np.array(panel.z, float)
            cells = axes.pcolormesh(panel.x, panel.y, z, shading="nearest")
            row, column = np.unravel_index(z.argmax(), z.shape)
            axes.plot(panel.x[column], panel.y[row], "r+", markersize=14)
            figure.colorbar(cells, label=panel.z_title)
            print(f"  {caption}: highest at x = {panel.x[column]}, y = {panel.y[row]}")
    OUT.mkdir(parents=True, exist_ok=True)
    figure.savefig(OUT / f"{name}.png", dpi=100)


def _draw_chart(axes: Axes, chart: Chart) -> None:
    for place, series in enumerate(chart.series):
        y, bars = np.array(series.y, float), None
        if series.low and series.high:
            bars = np.abs(np.array([series.low, series.high], float) - y)
        if chart.kind == "bars":
            axes.bar(series.name, y, yerr=bars, capsize=5, color=f"C{place}")
            continue
        axes.errorbar(series.x, y, bars, marker="o", markersize=4, capsize=3, label=series.name)
    if chart.kind == "bars":
        axes.set_xlabel("")
        return
    for mark, style in zip(chart.marks, ("--", ":"), strict=False):
        axes.axvline(mark.x, color="grey", linestyle=style, label=mark.name)
    if all(float(x).is_integer() for x in chart.series[0].x):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small")


def _print_chart(caption: str, chart: Chart) -> None:
    marks = "".join(f"; {mark.name.lower()} at {mark.x:g}" for mark in chart.marks)
    print(f"  {caption}: x = {' '.join(f'{x:g}' for x in chart.series[0].x)}{marks}")
    for series in chart.series:
        values = np.array(series.y, float)
        digits = 2 if np.abs(values).max() < 1000 else 0
        print(f"    {series.name}: {' '.join(f'{value:.{digits}f}' for value in values)}")
