"""Judging units against the models of types: which fits best, by how much, and how well."""

from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences
from songtree.analysis.hmm.models import Models

_LENGTH_WEIGHT = 0.75
_LENGTH_DEGREES = 4


def log_lengths(features: Sequences) -> Doubles:
    """With the two steps or so by which a unit outlasts its number of frames."""
    return np.asarray(np.log(features.lengths + 2.0))


@dataclass(frozen=True, eq=False)
class TypeModels:
    """An HMM for each type, and how long its units last, which a fit per frame cannot tell."""

    hmms: Models
    log_length: Doubles
    length_spread: Doubles

    def fits(self, features: Sequences) -> Doubles:
        """Shape (units, types): log-likelihood per frame, plus a Student's t term for length."""
        from songtree.analysis.hmm.scoring import score

        z = (log_lengths(features)[:, None] - self.log_length) / self.length_spread
        oddness = (_LENGTH_DEGREES + 1) / 2 * np.log1p(z**2 / _LENGTH_DEGREES)
        per_frame = score(self.hmms, features) / features.lengths[:, None]
        return np.asarray(per_frame - _LENGTH_WEIGHT * (oddness + np.log(self.length_spread)))


@dataclass(frozen=True, eq=False)
class Judged:
    best: Indices
    runner_up: Indices
    """The same as `best` where there is only one type."""
    margin: Doubles
    novelty: Doubles


@dataclass(frozen=True, eq=False)
class TypeMatcher:
    models: TypeModels
    typical: Doubles
    """For each type, the fit of a typical unit that it was not trained on."""
    tolerance: Doubles
    """For each type, how much worse than that a unit must fit to be new."""
    least_margin: float

    def judge(self, fits: Doubles) -> Judged:
        order = np.argsort(-fits, axis=1, kind="stable")
        best, runner_up = order[:, 0], order[:, min(1, fits.shape[1] - 1)]
        units = np.arange(len(fits))
        fit = fits[units, best]
        novelty = (self.typical[best] - fit) / self.tolerance[best]
        return Judged(best, runner_up, fit - fits[units, runner_up], novelty)
