"""How well each unit belongs to its cluster, for any partition of a clustering's leaves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.hmm.models import Models
from songtree.analysis.hmm.scoring import score, state_path
from songtree.analysis.hmm.training import train
from songtree.pipeline.engine import corpus_of
from songtree.pipeline.result import Clustering


@dataclass(frozen=True, eq=False)
class ClusterFits:
    """Log-likelihoods are per frame, so that long and short units compare."""

    clusters: Indices
    """The labels that occur, in rising order. Model i belongs to `clusters[i]`."""
    models: Models
    labels: Indices
    log_likelihood: Doubles
    """Of each leaf under its own cluster's model."""
    runner_up: Indices | None
    """The label of the best other cluster for each leaf. None if there is only one cluster."""
    margin: Doubles | None
    """Its own cluster's lead over the runner-up; negative where the runner-up fits better."""


@dataclass(frozen=True, eq=False)
class StatePath:
    times_s: Doubles
    """The middle of each frame, from the unit's onset."""
    states: Indices


def membership(clustering: Clustering, labels: ArrayLike) -> ClusterFits:
    """Train one model for each cluster. `labels` holds a whole number for each leaf."""
    labels = np.asarray(labels, np.int64)
    features, recipe = clustering.features, clustering.recipe
    if labels.shape != (len(features),):
        raise ValueError(f"There are {len(features)} leaves but {labels.size} labels.")
    clusters, own = np.unique(labels, return_inverse=True)
    training = corpus_of(features, recipe).training
    models = train(features, groups_of(own), training, seed=recipe.seed).models
    scores = score(models, features) / features.lengths[:, None]
    leaves = np.arange(len(labels))
    log_likelihood = scores[leaves, own]
    if len(clusters) == 1:
        return ClusterFits(clusters, models, labels, log_likelihood, None, None)
    scores[leaves, own] = -np.inf
    runner_up, margin = clusters[scores.argmax(axis=1)], log_likelihood - scores.max(axis=1)
    return ClusterFits(clusters, models, labels, log_likelihood, runner_up, margin)


def unit_path(clustering: Clustering, members: ClusterFits, leaf: int) -> StatePath:
    """The likeliest states of one unit under its own cluster's model."""
    model = int(np.searchsorted(members.clusters, members.labels[leaf]))
    states = state_path(members.models, model, clustering.features[leaf])
    recipe = clustering.recipe
    frames = clustering.first_frames[leaf] + np.arange(len(states))
    return StatePath(recipe.window_s / 2 + recipe.hop_s * frames, states)
