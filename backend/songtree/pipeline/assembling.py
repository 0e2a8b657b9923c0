"""From compared units to a finished clustering: junk aside, the tree, and its followers."""

from dataclasses import replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.clustering.landmarks import Following, attach
from songtree.analysis.distances import (
    exemplars,
    into_distances,
    nearest_losses,
    nearest_neighbours,
    shrunk,
)
from songtree.analysis.plane import plane_map
from songtree.analysis.threads import thread_map
from songtree.pipeline.band import beyond_band
from songtree.pipeline.growing import grow
from songtree.pipeline.junk import find_junk
from songtree.pipeline.likelihoods import Likelihoods
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress, portion

_NEIGHBOURS = 10


def assemble(units: Likelihoods, recipe: Recipe, k: int | None, progress: Progress) -> Clustering:
    corpus, drawn = units.corpus, units.drawn
    # A follower is scored both ways against each landmark.
    paired = 0.75 * len(drawn) / (2 * len(corpus) - len(drawn))
    scores = units.scores(portion(progress, 0, paired))
    losses = np.zeros(len(corpus))

    beyond = beyond_band(units.spans, units.contrast_db, recipe) if recipe.set_aside else {}

    def junk_among(some: Indices) -> dict[int, str]:
        if not recipe.set_aside:
            return {}
        outside = {unit: beyond[unit] for unit in some.tolist() if unit in beyond}
        if len(some) - len(outside) < (k or 2):
            outside = {}
        some = np.setdiff1d(some, list(outside))
        per_frame = losses[some] / corpus.gist(corpus.sequences.take(some)).lengths
        found = find_junk(units.contrast_db[some], per_frame, len(some) - (k or 2))
        return outside | {int(some[position]): why for position, why in found.items()}

    losses[drawn] = nearest_losses(scores)
    junk = junk_among(drawn)
    landmarks = np.setdiff1d(drawn, list(junk))
    scores = shrunk(scores, np.searchsorted(drawn, landmarks))
    neighbour_count, following = min(_NEIGHBOURS, len(landmarks) - 1), None
    if len(drawn) < len(corpus):
        others = np.setdiff1d(np.arange(len(corpus)), drawn)
        part = portion(progress, paired, 0.75)
        following = units.following(landmarks, scores, others, neighbour_count, part)
        losses[others] = following.losses
        junk |= junk_among(others)
        following = following.take(np.flatnonzero(~np.isin(others, list(junk))))

    distances = into_distances(scores)
    grown = grow(corpus.take(landmarks), distances, recipe, k, portion(progress, 0.75, 0.95))
    progress("Finding typical units", 0.95)
    leaves = np.setdiff1d(np.arange(len(corpus)), list(junk))
    left_out = units.left_out | {int(units.kept[unit]): why for unit, why in junk.items()}
    neighbours = nearest_neighbours(distances, neighbour_count)
    jobs: list[partial[Any]] = [
        partial(exemplars, distances, grown.linkage),
        partial(plane_map, distances, neighbours, recipe.seed),
    ]
    typical, places = thread_map(call, jobs)
    clustering = Clustering(
        **vars(grown),
        recipe=recipe,
        kept=units.kept[leaves],
        left_out=dict(sorted(left_out.items())),
        noise_db=units.noise_db[leaves],
        first_frames=units.first_frames[leaves],
        landmarks=np.searchsorted(leaves, landmarks),
        distances=distances,
        exemplars=typical,
        neighbours=neighbours,
        map=places,
        features=corpus.sequences.take(leaves),
        transform=units.transform,
    )
    if following is not None:
        clustering = _with_followers(clustering, following)
    progress("Finding typical units", 1)
    return clustering


def _with_followers(crown: Clustering, following: Following) -> Clustering:
    """Carries the tree, and all that goes by leaf or node, from the landmarks to every leaf."""
    count, landmarks, nearest = len(crown.kept), crown.landmarks, following.nearest
    followers = np.setdiff1d(np.arange(count), landmarks)
    linkage, nodes = attach(crown.linkage, landmarks, followers, nearest[:, 0], following.distances)
    typical = np.arange(2 * count - 1)
    for node, left in enumerate(linkage[: len(followers), 0].astype(np.int64), start=count):
        typical[node] = typical[left]
    typical[nodes] = landmarks[crown.exemplars]
    support: Doubles = np.full(2 * count - 1, np.nan)
    support[nodes] = crown.support
    by_leaf = np.argsort(np.append(landmarks, followers))
    return replace(
        crown,
        linkage=linkage,
        exemplars=typical,
        support=support,
        neighbours=landmarks[np.vstack([crown.neighbours, nearest])[by_leaf]],
        map=np.vstack([crown.map, np.median(crown.map[nearest[:, :4]], axis=1)])[by_leaf],
    )
