"""Judging units against the models of types: which fits best, by how much, and how well."""

from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences
from songtree.analysis.hmm.models import Models


@dataclass(frozen=True, eq=False)
class Judged:
    best: Indices
    runner_up: Indices
    """The same as `best` where there is only one type."""
    margin: Doubles
    novelty: Doubles


@dataclass(frozen=True, eq=False)
class Matcher:
    models: Models
    typical: Doubles
    """For each type, the fit of a typical unit that it was not trained on."""
    tolerance: Doubles
    """For each type, how much worse than that a unit must fit to be new."""
    least_margin: float

    def judge(self, features: Sequences) -> Judged:
        from songtree.analysis.hmm.scoring import score

        fits = score(self.models, features) / features.lengths[:, None]
        order = np.argsort(-fits, axis=1, kind="stable")
        best, runner_up = order[:, 0], order[:, min(1, len(self.models) - 1)]
        units = np.arange(len(features))
        fit = fits[units, best]
        novelty = (self.typical[best] - fit) / self.tolerance[best]
        return Judged(best, runner_up, fit - fits[units, runner_up], novelty)
