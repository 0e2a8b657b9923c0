"""What the silence before a unit says about whether a phrase starts there."""

from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.features.noise import otsu_threshold

# In nats. Timing alone must not outweigh the labels, nor a first guess the timing that is learnt.
_STRONGEST = 5.0
_STRONGEST_GUESS = 1.5
# Of log gaps: differences of a few percent are the noise of marking units.
_LEAST_SPREAD = 0.1


def log_gaps(gaps_s: Doubles) -> Doubles:
    """Gaps on a scale that suits any species. NaN, for the edges of bouts, stays NaN."""
    positive = gaps_s[gaps_s > 1e-6]
    floor_s = 0.25 * np.median(positive) if len(positive) else 1.0
    logs: Doubles = np.log(np.maximum(gaps_s, 0) + floor_s)
    return logs


@dataclass(frozen=True)
class Pauses:
    """The log likelihood ratio of two Gaussians: log gaps between phrases, and within them."""

    slope: float = 0.0
    middle: float = 0.0
    strongest: float = _STRONGEST

    @classmethod
    def fit(cls, between: Doubles, within: Doubles) -> "Pauses":
        between, within = between[~np.isnan(between)], within[~np.isnan(within)]
        if not len(between) or not len(within):
            return cls()
        variance = np.average([between.var(), within.var()], weights=[len(between), len(within)])
        slope = max(0, between.mean() - within.mean()) / max(variance, _LEAST_SPREAD**2)
        return cls(float(slope), float(between.mean() + within.mean()) / 2)

    @classmethod
    def guess(cls, gaps: Doubles) -> "Pauses":
        """Before any phrase is known, split the gaps into long and short by Otsu's rule."""
        known = gaps[~np.isnan(gaps)]
        if len(known) < 2:
            return cls()
        long = known > otsu_threshold(known)
        fitted = cls.fit(known[long], known[~long])
        return cls(fitted.slope, fitted.middle, _STRONGEST_GUESS)

    def evidence(self, gaps: Doubles) -> Doubles:
        """Above 0 where a gap looks like the edge of a phrase."""
        ratios = np.nan_to_num(self.slope * (gaps - self.middle))
        clipped: Doubles = np.clip(ratios, -self.strongest, self.strongest)
        return clipped

    def cuts(self, gaps: Doubles) -> Indices:
        """The positions that follow a clearly long pause or the edge of a bout."""
        return np.flatnonzero(np.isnan(gaps) | (self.evidence(gaps) >= 0.7 * self.strongest))
