"""From distances to a tree and its cut, by any of the three methods."""

from dataclasses import dataclass
from functools import partial

from songtree.analysis.arrays import Doubles, Singles, groups_of
from songtree.analysis.clustering.agglomerative import complete_tree, crown_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.pipeline.engine import clusterer_of
from songtree.pipeline.findings import Advice, Chart
from songtree.pipeline.number_of_types import advise, most_types, support_of
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress, portion


@dataclass(frozen=True, eq=False)
class Grown:
    linkage: Doubles
    min_k: int
    max_k: int
    k: int
    height_meaning: str
    advice: Advice
    evidence: Chart
    support: Doubles


def grow(
    corpus: Corpus, distances: Singles, recipe: Recipe, k: int | None, progress: Progress
) -> Grown:
    clusterer, seed = clusterer_of(recipe), recipe.seed
    building = partial(portion(progress, 0, 0.5), "Building the tree")
    building(0)

    if recipe.method == "k-models":
        advice, evidence, support = advise(
            corpus, distances, None, recipe, portion(progress, 0, 0.6)
        )
        min_k = max_k = k or advice.k
        sorting = partial(portion(progress, 0.6, 1), "Sorting the units")
        groups = groups_of(clusterer.partitions(corpus, [max_k], seed, sorting)[0])
        linkage = complete_tree(distances, recipe.linkage, groups, crown_of(distances, groups))
        meaning = (
            f"The top {max_k} branches are K-models’ clusters, joined at the mean distance "
            "between their units; the branches within a cluster only arrange its units by likeness."
        )
    else:
        if recipe.method == "divisive":
            min_k, max_k = 1, max(k or 1, most_types(len(corpus), recipe.k_rule))
            division = clusterer.split(corpus, max_k, seed, building)
            linkage = complete_tree(distances, recipe.linkage, division.groups, division.crown)
            meaning = (
                "Height is the order of the splits, with the first at the top; "
                "branches below 1 only arrange units by likeness."
            )
        else:
            min_k, max_k, linkage = 1, len(corpus), clusterer.merge(corpus, distances, seed)
            meaning = "The higher two branches join, the less their units sound alike."
        advising = portion(progress, 0.5, 1)
        advice, evidence, support = advise(corpus, distances, linkage, recipe, advising)
    if support is None:
        support = support_of(linkage, distances, recipe)
    return Grown(linkage, min_k, max_k, k or advice.k, meaning, advice, evidence, support)
