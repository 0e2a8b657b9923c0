"""The `auto` preset's choice of band, from where the units stand out of their background."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from songtree.analysis.arrays import Doubles
from songtree.analysis.features.scales import rectangular_filters
from songtree.analysis.features.spectra import Spectrometer
from songtree.audio.source import Span
from songtree.pipeline.recipes import rounded
from songtree.pipeline.settings import Recipe
from songtree.pipeline.spectra import Spectra, read_spectra

_SAMPLED_UNITS = 200
_BANDS = 64


def measure_band(spans: Sequence[Span], recipe: Recipe) -> tuple[float, float]:
    """The part of the recipe's band that holds most of the units' sound, with room to spare."""
    lowest_hz = max(recipe.low_hz, min(2 / recipe.window_s, recipe.high_hz / 8))
    edges_hz = np.geomspace(lowest_hz, recipe.high_hz, _BANDS + 1)
    filters = partial(rectangular_filters, edges_hz)

    def shares_of(spectra: Spectra) -> list[Doubles]:
        power = spectra.power
        means = np.add.reduceat(power.frames, power.starts) / power.lengths[:, None]
        # The mean of pure noise is about three times its floor.
        excess = np.maximum(means - 4 * spectra.floor, 0) * np.diff(edges_hz)
        return [row / (row.sum() or 1) for row in excess]

    found = read_spectra(
        spans[:: -(-len(spans) // _SAMPLED_UNITS)],
        lambda rate_hz: Spectrometer(rate_hz, recipe.window_s, recipe.hop_s, filters),
        shares_of,
        with_noise=True,
    )
    shares = sum((one for one in found if not isinstance(one, str)), np.zeros(_BANDS))
    if not shares.any():
        return recipe.low_hz, recipe.high_hz
    low, high = np.searchsorted(np.cumsum(shares) / shares.sum(), [0.02, 0.98])
    # Harmonics carry little of the energy but much of a call's character.
    return (
        max(rounded(edges_hz[low] / 1.5), recipe.low_hz),
        min(rounded(edges_hz[high + 1] * 1.5), recipe.high_hz),
    )
