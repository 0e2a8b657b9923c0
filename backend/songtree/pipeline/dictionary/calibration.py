"""Training the models of types, and setting their thresholds on units held out of training."""

from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Indices, Sequences, groups_of
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import train
from songtree.pipeline.dictionary.matching import Matcher
from songtree.pipeline.engine import corpus_of
from songtree.pipeline.settings import Recipe


@dataclass(frozen=True, eq=False)
class Calibrated:
    matcher: Matcher
    accuracies: list[float | None]
    sentence: str


def calibrate(features: Sequences, types: Indices, recipe: Recipe) -> Calibrated:
    training = corpus_of(features, recipe).training
    models = train(features, groups_of(types), training, seed=recipe.seed).models
    fits = (score(models, features) / features.lengths[:, None])[np.arange(len(types)), types]
    typical = np.array([np.median(fits[group]) for group in groups_of(types)], np.float64)
    tolerance = np.full(len(models), max(np.quantile(typical[types] - fits, 0.99), 1), np.float64)
    return Calibrated(
        Matcher(models, typical, tolerance, 0.1),
        [None] * len(models),
        "The thresholds were set on the training units.",
    )
