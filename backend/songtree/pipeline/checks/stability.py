"""Computing the analyses that need no labels (Adi et al. 2.2, 2.3 and 3.3)."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.distances import shrunk
from songtree.analysis.stability import run_dissimilarity, split_half_dissimilarity
from songtree.pipeline.checks import feature_sets
from songtree.pipeline.checks.settings import FeaturesByStability, RepeatedRuns, SplitHalf
from songtree.pipeline.checks.study import Numbers, Study
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.pipeline.features import describe_units
from songtree.pipeline.likelihoods import Likelihoods
from songtree.progress import Progress, portion, silent


def split_half(
    study: Study, settings: SplitHalf | FeaturesByStability, progress: Progress
) -> Numbers:
    """One curve for the tree's own features, or one for each set compared, on the same halves."""
    recipe = study.clustering.recipe
    clusterer = clusterer_of(recipe, settings.method)
    corpora: Iterable[Corpus]
    if isinstance(settings, SplitHalf):
        recipes, usual = [recipe], 12
        by_pairs = clusterer.method == "agglomerative"
        corpora = [_with_scores(study) if by_pairs else corpus_of(study.features, recipe)]
    else:
        recipes, usual = feature_sets.variants(recipe, settings), 6
        corpora = map(corpus_of, feature_sets.extracted(study.kept_spans, recipes), recipes)
    ks, blocks = study.halving(settings.max_k, settings.split_by, usual)
    dissimilarities = []
    for index, corpus in enumerate(corpora):
        part = portion(progress, index / len(recipes), (index + 1) / len(recipes))
        dissimilarities.append(
            split_half_dissimilarity(
                corpus,
                clusterer,
                ks,
                settings.splits,
                study.seed,
                blocks=blocks,
                report=partial(part, "Clustering halves of the units"),
            )
        )
    names = [feature_sets.name_of(variant) for variant in recipes]
    return {"ks": ks, "names": names, "dissimilarities": dissimilarities}


def _with_scores(study: Study) -> Corpus:
    """The units with the tree's own likelihoods, which the cache usually still holds."""
    units = describe_units(study.spans, study.clustering.recipe, study.cache)
    likelihoods = Likelihoods(units)
    own = np.searchsorted(units.kept, study.kept)
    scores = shrunk(likelihoods.scores(silent), np.searchsorted(likelihoods.drawn, own))
    return replace(likelihoods.corpus.take(own), scores=scores)


def repeated_runs(study: Study, settings: RepeatedRuns, progress: Progress) -> Numbers:
    recipe, k = study.clustering.recipe, study.k(settings.k)
    clusterer = clusterer_of(recipe, settings.method)
    distances = run_dissimilarity(
        corpus_of(study.features, recipe),
        clusterer,
        k,
        settings.runs,
        study.seed,
        resample=settings.resample,
        report=partial(progress, "Clustering again"),
    )
    fixed = clusterer.method == "agglomerative" and recipe.topology == "left-to-right"
    return {"k": k, "distances": distances, "nothing_random": fixed and not settings.resample}
