"""Computing the analyses that hold models or clusters against labels (Butler 5.3 and 6.1).

Labels pick the units and say how many clusters to make. No clustering sees them.
"""

from functools import partial
from typing import get_args

import numpy as np
from scipy.special import logsumexp

from songtree.analysis.agreement import adjusted_rand_index, butler_score, v_measure
from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.classification import class_scores, cross_validate, stratified_folds
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.methods import Clusterer
from songtree.analysis.sizing import partition_likelihoods
from songtree.analysis.threads import thread_map
from songtree.pipeline.checks import feature_sets
from songtree.pipeline.checks.settings import (
    ClustersAgainstLabels,
    FeaturesByLabels,
    MethodsCompared,
    Supervised,
)
from songtree.pipeline.checks.study import Classes, Numbers, Study
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.pipeline.settings import ClusterMethod
from songtree.progress import Progress


def _corpus(study: Study, classes: Classes) -> Corpus:
    return corpus_of(study.features.take(classes.leaves), study.clustering.recipe)


def _agreements(
    corpus: Corpus, clusterer: Clusterer, classes: Classes, runs: int, seed: int
) -> Doubles:
    """Butler's score, V-measure and ARI of each run, shape (runs, 3)."""

    def run(run_seed: int) -> list[float]:
        (found,) = clusterer.partitions(corpus, [len(classes.names)], run_seed)
        measures = butler_score, v_measure, adjusted_rand_index
        return [measure(classes.numbers, found) for measure in measures]

    return np.array(thread_map(run, range(seed, seed + runs)))


def supervised(study: Study, settings: Supervised, progress: Progress) -> Numbers:
    classes = study.classes(settings.classes, settings.folds)
    fold_of = stratified_folds(classes.numbers, settings.folds, study.seed)
    report = partial(progress, "Testing each fold")
    predicted = cross_validate(
        _corpus(study, classes), classes.numbers, fold_of, study.seed, report
    )
    return {
        "names": classes.names,
        "unused": classes.unused,
        "classes": classes.numbers,
        "predicted": predicted,
        "folds": fold_of,
    }


def features_by_labels(study: Study, settings: FeaturesByLabels, progress: Progress) -> Numbers:
    recipe, classes = study.clustering.recipe, study.classes(settings.classes, settings.folds)
    recipes = feature_sets.variants(recipe, settings)
    fold_of = stratified_folds(classes.numbers, settings.folds, study.seed)
    spans = [study.kept_spans[leaf] for leaf in classes.leaves]
    clusterer = clusterer_of(recipe, settings.method)
    accuracies, agreements = [], []
    for index, features in enumerate(feature_sets.extracted(spans, recipes)):
        corpus = corpus_of(features, recipes[index])
        predicted = cross_validate(corpus, classes.numbers, fold_of, study.seed)
        accuracies.append(np.mean(predicted == classes.numbers))
        agreements.append(_agreements(corpus, clusterer, classes, settings.runs, study.seed))
        progress("Trying each feature set", (index + 1) / len(recipes))
    return {
        "names": [feature_sets.name_of(variant) for variant in recipes],
        "dimensions": [variant.dimensions for variant in recipes],
        "unpooled": [variant.features == "spectrogram" for variant in recipes],
        "unused": classes.unused,
        "accuracies": accuracies,
        "agreements": agreements,
    }


def methods_compared(study: Study, settings: MethodsCompared, progress: Progress) -> Numbers:
    series, methods = study.class_series(settings.class_counts, 1), get_args(ClusterMethod)
    agreements = np.zeros((len(series), len(methods), settings.runs, 3))
    for done, (row, column) in enumerate(np.ndindex(agreements.shape[:2]), start=1):
        clusterer = clusterer_of(study.clustering.recipe, methods[column])
        corpus = _corpus(study, series[row])
        agreements[row, column] = _agreements(
            corpus, clusterer, series[row], settings.runs, study.seed
        )
        progress("Running each method", done / (len(series) * len(methods)))
    ks = [len(classes.names) for classes in series]
    return {"ks": ks, "methods": methods, "agreements": agreements}


def clusters_against_labels(
    study: Study, settings: ClustersAgainstLabels, progress: Progress
) -> Numbers:
    """Log-likelihoods per frame; the last axis is labels, then clusters."""
    series = study.class_series(settings.class_counts, settings.folds)
    clusterer = clusterer_of(study.clustering.recipe, settings.method)
    in_sample, held_out = [], []
    for done, classes in enumerate(series, start=1):
        corpus = clusterer.for_subsets(_corpus(study, classes), study.seed)
        frames = corpus.sequences.lengths.sum()
        (clusters,) = clusterer.partitions(corpus, [len(classes.names)], study.seed)
        fits = partition_likelihoods(corpus, [classes.numbers, clusters], study.seed)
        in_sample.append(fits / frames)
        folds = groups_of(stratified_folds(classes.numbers, settings.folds, study.seed))
        test = partial(_held_out, corpus, clusterer, classes, study.seed)
        held_out.append(np.sum(thread_map(test, folds), axis=0) / frames)
        progress("Modelling clusters and labels", done / len(series))
    ks = [len(classes.names) for classes in series]
    return {"ks": ks, "in_sample": in_sample, "held_out": held_out}


def _held_out(
    corpus: Corpus, clusterer: Clusterer, classes: Classes, seed: int, fold: Indices
) -> list[float]:
    """The fold's likelihood under a mixture of each kind, made without it, clustering included."""
    rest = np.setdiff1d(np.arange(len(corpus)), fold)
    known, unseen = corpus.take(rest), corpus.take(fold)
    (clusters,) = clusterer.partitions(known, [len(classes.names)], seed)
    totals = []
    for partition in classes.numbers[rest], clusters:
        scores = class_scores(known, partition, unseen, seed)
        weighted = scores + np.log(np.bincount(partition) / len(partition))
        totals.append(float(np.sum(logsumexp(weighted, axis=1))))
    return totals
