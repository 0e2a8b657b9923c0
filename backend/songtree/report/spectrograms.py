"""The figures of the plate: each type's examples in a row, on axes that all types share."""

from matplotlib.artist import Artist
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox

from songtree.pipeline.charts.drawing import (
    AXIS,
    INK,
    Drawing,
    Picture,
    dress,
    plain,
    round_ticks,
)
from songtree.report.plate import ROW_HEIGHT, ROW_WIDTH, Card, Plate

_WIDTH, _HEIGHT, _LEFT, _BOTTOM = 352, 144, 36, 28
_SMALL = plain(size=8.5, fontweight="normal")


class Rows:
    """Draws one card after another. They share a figure, since making axes is the slow part."""

    def __init__(self, plate: Plate) -> None:
        self._figure = Drawing("", _HEIGHT, _WIDTH, layout="none")
        box = _LEFT / _WIDTH, _BOTTOM / _HEIGHT, ROW_WIDTH / _WIDTH, ROW_HEIGHT / _HEIGHT
        self._axes = axes = self._figure.add_axes(box)
        hz, unit = (1000, "kHz") if plate.display.high_hz >= 2000 else (1, "Hz")
        self._band = plate.display.low_hz / hz, plate.display.high_hz / hz
        row = plate.row_s * (1000 if plate.time_unit == "ms" else 1)
        self._times = {ROW_WIDTH * at / row: text for at, text in round_ticks(0, row, 13).items()}
        dress(axes, "", "")
        frequencies = round_ticks(*self._band, 6)
        axes.set_yticks(list(frequencies), frequencies.values(), **_SMALL)
        axes.set(xlim=(0, ROW_WIDTH), ylim=self._band)
        axes.spines[:].set_visible(False)
        axes.set_xlabel(f"Time ({plate.time_unit})", **_SMALL)
        axes.set_ylabel(f"Frequency ({unit})", **_SMALL)
        # Titles with fixed places spare matplotlib from measuring every tick for each card.
        axes.yaxis.set_label_coords(-25 / ROW_WIDTH, 0.5)
        axes.set_title("", y=1)

    def svg(self, card: Card, name: str) -> str:
        axes, (low, high) = self._axes, self._band
        ticks: dict[float, str] = {}
        artists: list[Artist] = []
        for example in card.examples:
            left, width = example.left, example.width
            box = Bbox.from_bounds(left, low, width, high - low)
            frame = Rectangle((left, low), width, high - low, fill=False, ec=AXIS, lw=0.7)
            artists += axes.add_artist(Picture(example.picture, box)), axes.add_artist(frame)
            frame.set_clip_on(False)
            if example.cut_short:
                tip = [left + width - 6], [high - 0.06 * (high - low)]
                artists += axes.plot(*tip, ">", ms=7, mfc=INK, mec="white", mew=0.8)
            ticks |= {left + at: text for at, text in self._times.items() if at < max(width - 8, 1)}
        axes.set_xticks(list(ticks), ticks.values(), **_SMALL)
        last = card.examples[-1]
        axes.xaxis.set_label_coords((last.left + last.width) / 2 / ROW_WIDTH, -18 / ROW_HEIGHT)
        self._figure.set_label(f"Spectrograms of {name}")
        drawn = self._figure.svg()
        for artist in artists:
            artist.remove()
        return drawn
