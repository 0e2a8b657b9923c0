"""How many types there are, by the recipe's rule, and whether there is a clear number at all."""

from functools import partial

import numpy as np

from songtree.analysis import selection, separation, sizing, tree
from songtree.analysis.arrays import Doubles, Indices, Singles
from songtree.analysis.clustering.agglomerative import agglomerate
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.graph import neighbour_graph
from songtree.analysis.stability import split_half_dissimilarity
from songtree.analysis.support import branch_support
from songtree.pipeline import curves
from songtree.pipeline.engine import clusterer_of
from songtree.pipeline.findings import Advice, Chart
from songtree.pipeline.settings import KRule, Recipe
from songtree.pipeline.verdicts import rule_used, verdict
from songtree.progress import Progress, portion

_MOST_TYPES: dict[KRule, int] = {"separation": 60, "bic": 30, "dissimilarity": 10}
_SPLITS = 10
_CHOOSING = "Choosing the number of types"


def most_types(units: int, rule: KRule) -> int:
    return min(_MOST_TYPES[rule], max(units // 3, 2))


def support_of(linkage: Doubles, distances: Singles, recipe: Recipe) -> Doubles:
    return branch_support(linkage, partial(agglomerate, distances, recipe.linkage), recipe.seed)


def advise(
    corpus: Corpus, distances: Singles, linkage: Doubles | None, recipe: Recipe, progress: Progress
) -> tuple[Advice, Chart, Doubles | None]:
    """The advice and its evidence; and the support of `linkage`, if that was found on the way.

    K-models has no `linkage` until K is known.
    """
    progress(_CHOOSING, 0)
    # Separation judges by the distances, so it needs the tree that the distances make.
    own = linkage if recipe.method == "agglomerative" else None
    judged = agglomerate(distances, recipe.linkage) if own is None else own
    support = support_of(judged, distances, recipe)
    ks = range(2, most_types(len(corpus), "separation") + 1)
    scores = separation.separations(distances, neighbour_graph(distances), judged, ks)
    k, chart = selection.peak(ks, scores), curves.separation_chart(ks, scores)
    low, high = separation.plausible(ks, scores)
    clear = separation.is_clear(distances, judged, support, k)
    rule = rule_used(recipe, len(corpus))
    if rule == "bic":
        k, low, high, chart = _by_bic(corpus, linkage, recipe, progress)
    elif rule == "dissimilarity":
        k, low, high, chart = _by_dissimilarity(corpus, recipe, progress)
    clear &= k > 1
    advice = Advice(k=k, low=low if clear else 1, high=high, clear=clear, sentence="")
    advice.sentence = verdict(rule, advice, chart)
    return advice, chart, None if own is None else support


def _by_bic(
    corpus: Corpus, linkage: Doubles | None, recipe: Recipe, progress: Progress
) -> tuple[int, int, int, Chart]:
    ks, report = range(1, most_types(len(corpus), "bic") + 1), partial(progress, _CHOOSING)
    partitions: list[Indices]
    if linkage is None:
        finding = partial(portion(progress, 0, 0.5), _CHOOSING)
        partitions = clusterer_of(recipe).partitions(corpus, ks, recipe.seed, finding)
        report = partial(portion(progress, 0.5, 1), _CHOOSING)
    else:
        partitions = [tree.cut_labels(linkage, k) for k in ks]
    likelihoods = sizing.partition_likelihoods(corpus, partitions, recipe.seed, report)
    scores = selection.bic(likelihoods, np.array(ks) * sizing.model_size(corpus), len(corpus))
    k = selection.peak(ks, scores)
    return k, min(selection.knee(ks, scores), k), k, curves.bic_chart(ks, scores)


def _by_dissimilarity(
    corpus: Corpus, recipe: Recipe, progress: Progress
) -> tuple[int, int, int, Chart]:
    ks = range(2, most_types(len(corpus), "dissimilarity") + 1)
    found = split_half_dissimilarity(
        corpus, clusterer_of(recipe), ks, _SPLITS, recipe.seed, report=partial(progress, _CHOOSING)
    )
    k, means = selection.least_dissimilar(ks, found), found.mean(axis=0)
    near = np.array(ks)[means <= means[k - 2] + found[:, k - 2].std()]
    return k, int(near[0]), int(near[-1]), curves.dissimilarity_chart(ks, found)
