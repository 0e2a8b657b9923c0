"""Further analyses of a finished clustering. Only `analyse` loads the kernels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from songtree.analysis.arrays import Indices
from songtree.analysis.threads import limit_threads
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.cache import NO_CACHE, Cache
from songtree.pipeline.checks import labelled_reports, size_reports, stability_reports
from songtree.pipeline.checks.feature_sets import variants
from songtree.pipeline.checks.matrix import distance_matrix
from songtree.pipeline.checks.settings import AnalysisSettings
from songtree.pipeline.checks.study import Numbers, Study
from songtree.pipeline.findings import Findings
from songtree.pipeline.recipes import affordable_threads
from songtree.pipeline.result import Clustering
from songtree.progress import Progress, silent
from songtree.wording import count

__all__ = ["analyse", "check", "distance_matrix", "report"]

Labels = Sequence[str | None] | None
_NUMBERS = "numbers.npz"
_MOST_WEIGHT = 1e6


def check(
    spans: Sequence[Span],
    clustering: Clustering,
    settings: AnalysisSettings,
    labels: Labels,
    cut: Indices | None = None,
) -> None:
    """Raise `InputError` for what cannot work.

    `labels` has one entry for each span. `cut` is each leaf's cluster, by default the run's own.
    """
    study, recipes = Study(spans, clustering, labels, cut), [clustering.recipe]
    match settings.kind:
        case "bic-over-k" | "bic-surface" | "nested-search":
            study.k(settings.max_k)
        case "bic-over-states":
            study.clusters(settings.k)
        case "split-half" | "features-by-stability":
            study.halving(settings.max_k, settings.split_by, 2)
        case "repeated-runs":
            if study.k(settings.k) < 2 or study.count < 4:
                raise InputError("Runs can be compared only with at least 2 types and 4 units.")
        case "supervised" | "features-by-labels":
            study.classes(settings.classes, settings.folds)
        case "methods-compared":
            study.class_series(settings.class_counts, 1)
        case "clusters-against-labels":
            study.class_series(settings.class_counts, settings.folds)
    if settings.kind == "features-by-stability" or settings.kind == "features-by-labels":
        recipes = variants(clustering.recipe, settings)
    affordable_threads(study.kept_spans, max(recipes, key=lambda recipe: recipe.width))


def analyse(
    spans: Sequence[Span],
    clustering: Clustering,
    settings: AnalysisSettings,
    labels: Labels,
    folder: Path,
    progress: Progress = silent,
    *,
    cut: Indices | None = None,
    cache: Cache = NO_CACHE,
) -> None:
    """Compute the analysis, and write its raw numbers into `folder` for `report`."""
    check(spans, clustering, settings, labels, cut)
    progress("Preparing", 0)
    study = Study(spans, clustering, labels, cut, cache)
    threads = affordable_threads(study.kept_spans, clustering.recipe)
    with threadpool_limits(1), limit_threads(threads):
        numbers = _compute(study, settings, progress)
    if study.count < len(clustering.kept):
        numbers["landmarks"] = study.count
    if settings.needs_labels:
        numbers["left_out"] = study.labelled_but_left_out
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / _NUMBERS, allow_pickle=False, **numbers)


def _compute(study: Study, settings: AnalysisSettings, progress: Progress) -> Numbers:
    from songtree.pipeline.checks import labelled, sizes, stability

    match settings.kind:
        case "bic-over-k":
            return sizes.bic_over_k(study, settings, progress)
        case "bic-over-states":
            return sizes.bic_over_states(study, settings, progress)
        case "bic-surface":
            return sizes.bic_surface(study, settings, progress)
        case "nested-search":
            return sizes.nested_search(study, settings, progress)
        case "split-half" | "features-by-stability":
            return stability.split_half(study, settings, progress)
        case "repeated-runs":
            return stability.repeated_runs(study, settings, progress)
        case "supervised":
            return labelled.supervised(study, settings, progress)
        case "features-by-labels":
            return labelled.features_by_labels(study, settings, progress)
        case "methods-compared":
            return labelled.methods_compared(study, settings, progress)
        case "clusters-against-labels":
            return labelled.clusters_against_labels(study, settings, progress)


def report(settings: AnalysisSettings, folder: Path, penalty_weight: float = 1.0) -> Findings:
    """What the numbers in `folder` say. The weight counts where `settings.has_penalty`."""
    if not 0 <= penalty_weight <= _MOST_WEIGHT:
        raise InputError(f"The penalty weight must lie between 0 and {_MOST_WEIGHT:,.0f}.")
    with np.load(folder / _NUMBERS) as file:
        numbers = dict(file)
    findings = _findings(settings, numbers, penalty_weight)
    if "landmarks" in numbers:
        findings.cautions.append(f"This used the tree's {numbers['landmarks']:,} landmarks alone.")
    if left_out := int(numbers.get("left_out", 0)):
        findings.cautions.append(
            f"This skipped {count(left_out, 'labelled unit')} that the run had set aside."
        )
    return findings


def _findings(settings: AnalysisSettings, numbers: Numbers, penalty_weight: float) -> Findings:
    match settings.kind:
        case "bic-over-k":
            return size_reports.bic_over_k(numbers, penalty_weight)
        case "bic-over-states":
            return size_reports.bic_over_states(numbers, penalty_weight)
        case "bic-surface":
            return size_reports.bic_surface(numbers, penalty_weight)
        case "nested-search":
            return size_reports.nested_search(numbers, penalty_weight)
        case "split-half":
            return stability_reports.split_half(numbers)
        case "features-by-stability":
            return stability_reports.features_by_stability(numbers)
        case "repeated-runs":
            return stability_reports.repeated_runs(numbers)
        case "supervised":
            return labelled_reports.supervised(numbers)
        case "features-by-labels":
            return labelled_reports.features_by_labels(numbers)
        case "methods-compared":
            return labelled_reports.methods_compared(numbers)
        case "clusters-against-labels":
            return labelled_reports.clusters_against_labels(numbers)
