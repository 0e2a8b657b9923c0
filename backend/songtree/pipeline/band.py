"""Choosing the band from the units: from their boxes, their sound and their sample rates."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from songtree.analysis.arrays import Doubles, Singles
from songtree.analysis.features.scales import rectangular_filters
from songtree.analysis.features.spectra import Spectrometer
from songtree.audio.source import Span
from songtree.pipeline.settings import Recipe
from songtree.pipeline.spectra import Spectra, read_spectra
from songtree.wording import rounded

_SAMPLED_UNITS = 200
_SAMPLED_FOR_RATES = 1000
_BANDS = 64
_HARMONICS = 1.5
"""Harmonics carry little of the energy but much of a call's character."""
_BOX_MARGIN = 1.25
"""People box tightly. On four humpback tables, any less than this cost agreement with labels."""
_LEAST_BOXES, _LEAST_BOXED_SHARE = 3, 0.1
"""A few boxes, drawn by hand among units that have none, say little about the rest."""
_FOREIGN_SHARE, _FOREIGN_REACH = 0.002, 3
_CUT_SHARES = 0.03, 0.1
"""A band that cuts off less of a unit's sound than the first is harmless; the second spoils it."""
_CLEARLY_FAINTER_DB = 10


def choose_ceiling(spans: Sequence[Span], recipe: Recipe) -> float:
    """The top of the band: the recipe's, or half a slower sample rate if that loses fewer units.

    A high band loses the units of slow recordings, and a low one those that sound above it.
    """
    nyquists_hz = np.array([span.audio.rate_hz / 2 for span in spans])
    lower_hz = np.unique(
        nyquists_hz[(nyquists_hz > recipe.low_hz) & (nyquists_hz < recipe.high_hz)]
    )
    if not len(lower_hz):
        return recipe.high_hz
    ceilings_hz, edges_hz = np.append(lower_hz, recipe.high_hz), _edges(recipe)
    faster = [span for span in spans if span.audio.rate_hz / 2 > max(lower_hz[0], edges_hz[0])]
    sample = _sample(faster, _SAMPLED_FOR_RATES)
    shares = _own_shares(sample, recipe, edges_hz, _envelope(spans))
    if not len(shares := shares[shares.any(axis=1)]):
        return recipe.high_hz  # Nothing stands out of its background to show that less would do.

    def lost(ceiling_hz: float) -> float:
        spoilt = np.interp(shares[:, edges_hz[:-1] >= ceiling_hz].sum(axis=1), _CUT_SHARES, [0, 1])
        return float((nyquists_hz < ceiling_hz).sum() + spoilt.mean() * len(faster))

    return float(min(ceilings_hz, key=lost))


def measure_band(spans: Sequence[Span], recipe: Recipe) -> tuple[float, float]:
    """The part of the recipe's band that holds most of the units' sound, with room to spare.

    A unit's sound is what lies in its box, where it has one.
    """
    edges_hz, envelope = _edges(recipe), _envelope(spans)
    shares = _own_shares(_sample(spans, _SAMPLED_UNITS), recipe, edges_hz, envelope).sum(axis=0)
    if not shares.any():
        return recipe.low_hz, recipe.high_hz
    low, high = np.searchsorted(np.cumsum(shares) / shares.sum(), [0.02, 0.98])
    low_hz, high_hz = edges_hz[low] / _HARMONICS, edges_hz[high + 1] * _HARMONICS
    if envelope:
        bottom_hz, top_hz = envelope
        # Units without boxes may reach farther than the boxes do.
        if edges_hz[low + 1] > bottom_hz:
            low_hz = max(low_hz, bottom_hz / _BOX_MARGIN)
        if edges_hz[high] < top_hz:
            high_hz = min(high_hz, top_hz * _BOX_MARGIN)
        # A rare type has too little of the sound to count, but its boxes say where it is.
        for box_low_hz, box_high_hz in filter(None, map(_box, spans)):
            if high_hz / _BOX_MARGIN <= box_low_hz < top_hz:
                high_hz = max(high_hz, min(box_high_hz, top_hz) * _BOX_MARGIN)
            if bottom_hz < box_high_hz <= low_hz * _BOX_MARGIN:
                low_hz = min(low_hz, max(box_low_hz, bottom_hz) / _BOX_MARGIN)
    return max(rounded(low_hz), recipe.low_hz), min(rounded(high_hz), recipe.high_hz)


def beyond_band(spans: Sequence[Span], contrast_db: Doubles, recipe: Recipe) -> dict[int, str]:
    """Why each unit whose sound the band misses is set aside. They are never the majority."""
    band = f"the band of {recipe.low_hz:g} to {recipe.high_hz:g} Hz"
    found = {
        at: f"It was set aside because its box lies outside {band}."
        for at, box in enumerate(map(_box, spans))
        if box and (box[0] >= recipe.high_hz or box[1] <= recipe.low_hz)
    }
    # Where slow recordings hold the band down, a faster one may have its calls above it.
    slowest_hz = min(span.audio.rate_hz for span in spans)
    faint = contrast_db < np.quantile(contrast_db, 0.75) - _CLEARLY_FAINTER_DB
    doubtful = [
        at
        for at, span in enumerate(spans)
        if faint[at] and span.audio.rate_hz > slowest_hz and not _box(span)
    ]
    if doubtful:
        top_hz = max(spans[at].audio.rate_hz for at in doubtful) / 2
        edges_hz = _edges(recipe.but(high_hz=min(top_hz, 1_000_000)))
        shares = _own_shares([spans[at] for at in doubtful], recipe, edges_hz, None)
        above = shares[:, edges_hz[1:] > slowest_hz / 2].sum(axis=1) > 0.9
        found |= dict.fromkeys(
            np.array(doubtful)[above].tolist(),
            f"It was set aside because its sound lies above {band}, and above all that the "
            "slowest recording holds.",
        )
    return found if 2 * len(found) <= len(spans) else {}


def _box(span: Span) -> tuple[float, float] | None:
    """Some programs give a unit that has no band the whole height, or none."""
    low_hz, high_hz = span.low_hz or 0, span.high_hz or 0
    whole = low_hz == 0 and high_hz >= 0.99 * span.audio.rate_hz / 2
    return (low_hz, high_hz) if low_hz < high_hz and not whole else None


def _envelope(spans: Sequence[Span]) -> tuple[float, float] | None:
    """From the lowest to the highest of the boxes, strays aside, if enough units have one.

    A stray reaches over an octave past nine boxes in ten. Two or more that lie wholly apart from
    those are a rare type instead.
    """
    boxes = list(filter(None, map(_box, spans)))
    if len(boxes) < max(min(_LEAST_BOXES, len(spans)), _LEAST_BOXED_SHARE * len(spans)):
        return None

    def reach(near: Doubles, far: Doubles) -> float:
        usual = np.quantile(far, 0.9, method="lower")
        apart = near > usual
        return float(far[(far <= usual + 1) | (apart & (apart.sum() > 1))].max())

    lows, highs = np.log2(np.maximum(boxes, 1e-3)).T
    return 2 ** -reach(-highs, -lows), 2 ** reach(lows, highs)


def _sample(spans: Sequence[Span], most: int) -> Sequence[Span]:
    return spans[:: -(-len(spans) // most)]


def _edges(recipe: Recipe) -> Doubles:
    lowest_hz = max(recipe.low_hz, min(2 / recipe.window_s, recipe.high_hz / 8))
    edges_hz: Doubles = np.geomspace(lowest_hz, recipe.high_hz, _BANDS + 1)
    return edges_hz


def _own_shares(
    spans: Sequence[Span], recipe: Recipe, edges_hz: Doubles, envelope: tuple[float, float] | None
) -> Doubles:
    """How each unit's own sound divides among the bands; zeros where it has none.

    What sounds outside the boxes during boxed units is some other source, in unboxed ones too.
    """

    def overlapping(band: tuple[float, float] | None) -> NDArray[np.bool_]:
        low_hz, high_hz = band or (0, np.inf)
        return (edges_hz[1:] > low_hz) & (edges_hz[:-1] < high_hz)

    excess, boxes = _excess(spans, recipe, edges_hz), [_box(span) for span in spans]
    own = excess * [overlapping(box) for box in boxes]
    boxed = np.array([box is not None for box in boxes])
    if envelope and boxed.any():
        inside = overlapping(envelope)
        own[boxed] *= inside
        beside = excess[boxed] / (own[boxed].sum(axis=1, keepdims=True) + 1e-300)
        foreign = (np.minimum(beside, 1).mean(axis=0) > _FOREIGN_SHARE) & ~inside
        near = sliding_window_view(np.pad(foreign, _FOREIGN_REACH), 2 * _FOREIGN_REACH + 1)
        own[~boxed] *= inside | ~near.any(axis=1)
    totals = own.sum(axis=1, keepdims=True)
    return np.asarray(own / np.where(totals > 0, totals, 1))


def _excess(spans: Sequence[Span], recipe: Recipe, edges_hz: Doubles) -> Doubles:
    """Each unit's energy above its background, by band. It is 0 where a recording holds nothing."""

    def filters(bins_hz: Doubles) -> Singles:
        held = int((edges_hz[:-1] < bins_hz[-1]).sum())
        weights = rectangular_filters(edges_hz[: held + 1], bins_hz)
        return np.pad(weights, ((0, 0), (0, _BANDS - held)))

    def of(spectra: Spectra) -> list[Doubles]:
        power = spectra.power
        means = np.add.reduceat(power.frames, power.starts) / power.lengths[:, None]
        # The mean of pure noise is about three times its floor.
        return list(np.maximum(means - 4 * spectra.floor, 0) * np.diff(edges_hz))

    found = read_spectra(
        spans,
        lambda rate_hz: Spectrometer(rate_hz, recipe.window_s, recipe.hop_s, filters),
        of,
        with_noise=True,
    )
    return np.array([np.zeros(_BANDS) if isinstance(one, str) else one for one in found])
