"""Computing the analyses that need no labels (Adi et al. 2.2, 2.3 and 3.3)."""

from functools import partial

from songtree.analysis.stability import run_dissimilarity, split_half_dissimilarity
from songtree.pipeline.analyses import feature_sets
from songtree.pipeline.analyses.settings import FeaturesByStability, RepeatedRuns, SplitHalf
from songtree.pipeline.analyses.study import Numbers, Study
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.progress import Progress, portion


def split_half(
    study: Study, settings: SplitHalf | FeaturesByStability, progress: Progress
) -> Numbers:
    """One curve for the tree's own features, or one for each set compared, on the same halves."""
    recipe = study.clustering.recipe
    if isinstance(settings, SplitHalf):
        recipes, sets, usual = [recipe], iter([study.clustering.features]), 12
    else:
        recipes, usual = feature_sets.variants(recipe, settings), 6
        sets = feature_sets.extracted(study.kept_spans, recipes)
    ks, blocks = study.halving(settings.max_k, settings.split_by, usual)
    dissimilarities = []
    for index, features in enumerate(sets):
        part = portion(progress, index / len(recipes), (index + 1) / len(recipes))
        dissimilarities.append(
            split_half_dissimilarity(
                corpus_of(features, recipes[index]),
                clusterer_of(recipe, settings.method),
                ks,
                settings.splits,
                study.seed,
                blocks=blocks,
                report=partial(part, "Clustering halves of the units"),
            )
        )
    names = [feature_sets.name_of(variant) for variant in recipes]
    return {"ks": ks, "names": names, "dissimilarities": dissimilarities}


def repeated_runs(study: Study, settings: RepeatedRuns, progress: Progress) -> Numbers:
    recipe, k = study.clustering.recipe, study.k(settings.k)
    clusterer = clusterer_of(recipe, settings.method)
    distances = run_dissimilarity(
        corpus_of(study.clustering.features, recipe),
        clusterer,
        k,
        settings.runs,
        study.seed,
        resample=settings.resample,
        report=partial(progress, "Clustering again"),
    )
    fixed = clusterer.method == "agglomerative" and recipe.topology == "left-to-right"
    return {"k": k, "distances": distances, "nothing_random": fixed and not settings.resample}
