"""From features to a tree and its cut, by any of the three methods."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from songtree.analysis import selection, sizing, tree
from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles, groups_of
from songtree.analysis.clustering.agglomerative import agglomerate, complete_tree, crown_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.silhouette import finest_good_cut, silhouettes
from songtree.analysis.stability import split_half_dissimilarity
from songtree.analysis.support import branch_support
from songtree.pipeline import curves
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.pipeline.findings import Advice, Chart
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress, portion

_MOST_TYPES = {"silhouette": 50, "bic": 30, "dissimilarity": 10}
_SPLITS = 10
_CHOOSING = "Choosing the number of types"


@dataclass(frozen=True, eq=False)
class Grown:
    distances: Singles
    linkage: Doubles
    min_k: int
    max_k: int
    k: int
    height_meaning: str
    advice: Advice
    evidence: Chart
    support: Doubles


def grow(features: Sequences, recipe: Recipe, k: int | None, progress: Progress) -> Grown:
    corpus, clusterer, seed = corpus_of(features, recipe), clusterer_of(recipe), recipe.seed
    distances = corpus.distances(seed, portion(progress, 0, 0.6))
    most = min(_MOST_TYPES[recipe.k_rule], max(len(corpus) // 3, 2))
    building = partial(portion(progress, 0.6, 0.8), "Building the tree")
    building(0)

    if k is not None:
        recipe = recipe.but(k_rule="silhouette")

    def finish(linkage: Doubles, min_k: int, max_k: int, k: int, meaning: str) -> Grown:
        support = branch_support(linkage, partial(agglomerate, distances, recipe.linkage), seed)
        advice = Advice(k=best, low=best, high=best, clear=True, sentence=f"About {best} types.")
        return Grown(distances, linkage, min_k, max_k, k, meaning, advice, evidence, support)

    if recipe.method == "k-models":
        best, evidence = _choose(corpus, distances, None, recipe, most, portion(progress, 0.6, 0.9))
        k = k or best
        sorting = partial(portion(progress, 0.9, 1), "Sorting the units")
        groups = groups_of(clusterer.partitions(corpus, [k], seed, sorting)[0])
        linkage = complete_tree(distances, recipe.linkage, groups, crown_of(distances, groups))
        meaning = (
            f"The top {k} branches are the types, joined at the mean distance between their units; "
            "the branches within a type only arrange its units by likeness."
        )
        return finish(linkage, k, k, k, meaning)

    if recipe.method == "divisive":
        max_k = max(k or 1, most)
        division = clusterer.split(corpus, max_k, seed, building)
        linkage = complete_tree(distances, recipe.linkage, division.groups, division.crown)
        meaning = (
            "Height is the order of the splits, with the first at the top; "
            "branches below 1 only arrange units by likeness."
        )
    else:
        max_k, linkage = len(corpus), clusterer.merge(corpus, distances, seed)
        meaning = "The higher two branches join, the less their units sound alike."
    best, evidence = _choose(corpus, distances, linkage, recipe, most, portion(progress, 0.8, 1))
    return finish(linkage, 1, max_k, k or best, meaning)


def _choose(
    corpus: Corpus,
    distances: Singles,
    linkage: Doubles | None,
    recipe: Recipe,
    most: int,
    progress: Progress,
) -> tuple[int, Chart]:
    """K by the recipe's rule. K-models has no `linkage` until K is known."""
    clusterer, report = clusterer_of(recipe), partial(progress, _CHOOSING)
    report(0)
    ks = range(2, most + 1)
    if recipe.k_rule == "bic":
        ks = range(1, most + 1)
        partitions: list[Indices]
        if linkage is None:
            finding = partial(portion(progress, 0, 0.5), _CHOOSING)
            partitions = clusterer.partitions(corpus, ks, recipe.seed, finding)
            report = partial(portion(progress, 0.5, 1), _CHOOSING)
        else:
            partitions = [tree.cut_labels(linkage, k) for k in ks]
        likelihoods = sizing.partition_likelihoods(corpus, partitions, recipe.seed, report)
        scores = selection.bic(likelihoods, np.array(ks) * sizing.model_size(corpus), len(corpus))
        return selection.peak(ks, scores), curves.bic_chart(ks, scores)
    if recipe.k_rule == "dissimilarity" and len(corpus) >= 4:
        found = split_half_dissimilarity(corpus, clusterer, ks, _SPLITS, recipe.seed, report=report)
        return selection.least_dissimilar(ks, found), curves.dissimilarity_chart(ks, found)
    if linkage is None or recipe.method != "agglomerative":
        # Silhouettes judge by the distances, so they need the tree that the distances make.
        linkage = agglomerate(distances, recipe.linkage)
    means = silhouettes(distances, linkage, ks)
    chosen = finest_good_cut(ks, means)
    return chosen, curves.silhouette_chart(ks, means, chosen)
