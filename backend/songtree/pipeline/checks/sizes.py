"""Computing the BIC analyses (Butler, chapter 4). The penalty is left to the report."""

from dataclasses import replace
from functools import partial

import numpy as np

from songtree.analysis import sizing
from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.sharing import shared_map
from songtree.pipeline.checks.settings import BicOverK, BicOverStates, BicSurface, NestedSearch
from songtree.pipeline.checks.study import Numbers, Study
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.pipeline.settings import ClusterMethod
from songtree.progress import Progress, portion

_MODELLING = "Modelling each type"


def _corpus(study: Study) -> Corpus:
    return corpus_of(study.features, study.clustering.recipe)


def _partitions(
    study: Study, method: ClusterMethod | None, ks: range, progress: Progress
) -> list[Indices]:
    """The tree's own cuts where it has them, so that the curve speaks of the tree on the screen."""
    clustering = study.clustering
    clusterer = clusterer_of(clustering.recipe, method)
    same = clusterer.method == clustering.recipe.method
    if same and clustering.min_k <= ks[0] and ks[-1] <= clustering.max_k:
        return [study.cut(k) for k in ks]
    return clusterer.partitions(_corpus(study), ks, study.seed, partial(progress, "Clustering"))


def _model_sizes(corpus: Corpus, max_states: int) -> list[int]:
    return [sizing.model_size(corpus, states) for states in range(1, max_states + 1)]


def bic_over_k(study: Study, settings: BicOverK, progress: Progress) -> Numbers:
    corpus, ks = _corpus(study), range(1, study.max_k(settings.max_k, 20) + 1)
    partitions = _partitions(study, settings.method, ks, portion(progress, 0, 0.5))
    report = partial(portion(progress, 0.5, 1), _MODELLING)
    return {
        "log_likelihoods": sizing.partition_likelihoods(corpus, partitions, study.seed, report),
        "model_size": sizing.model_size(corpus),
        "units": study.count,
    }


def bic_over_states(study: Study, settings: BicOverStates, progress: Progress) -> Numbers:
    corpus = _corpus(study)
    clusters = groups_of(study.clusters(settings.k))
    report = partial(progress, _MODELLING)
    return {
        "log_likelihoods": sizing.grown_likelihoods(corpus, clusters, settings.max_states, report),
        "model_sizes": _model_sizes(corpus, settings.max_states),
        "units": [len(cluster) for cluster in clusters],
    }


def bic_surface(study: Study, settings: BicSurface, progress: Progress) -> Numbers:
    corpus, ks = _corpus(study), range(1, study.max_k(settings.max_k, 10) + 1)
    clusterer = clusterer_of(study.clustering.recipe, settings.method)

    def row(states: int) -> Doubles:
        sized = replace(corpus, training=replace(corpus.training, states=states))
        partitions = clusterer.partitions(sized, ks, study.seed)
        return np.array(sizing.partition_likelihoods(sized, partitions, study.seed))

    report = partial(progress, "Clustering with each number of parts")
    return {
        "log_likelihoods": shared_map(row, range(1, settings.max_states + 1), report),
        "model_sizes": _model_sizes(corpus, settings.max_states),
        "units": study.count,
    }


def nested_search(study: Study, settings: NestedSearch, progress: Progress) -> Numbers:
    corpus, ks = _corpus(study), range(1, study.max_k(settings.max_k, 15) + 1)
    partitions = _partitions(study, settings.method, ks, portion(progress, 0, 0.3))
    clusters, members = sizing.distinct_clusters(partitions)
    report = partial(portion(progress, 0.3, 1), _MODELLING)
    return {
        "log_likelihoods": sizing.grown_likelihoods(corpus, clusters, settings.max_states, report),
        "model_sizes": _model_sizes(corpus, settings.max_states),
        "members": [np.isin(np.arange(len(clusters)), own) for own in members],
        "units": study.count,
    }
