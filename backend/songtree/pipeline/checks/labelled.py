"""Models and clusters held against labels (Butler 5.3 and 6.1).

Labels pick the units and say how many clusters to make. No clustering sees them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import numpy as np
from pydantic import ConfigDict, Field

from songtree.analysis.agreement import Agreement, Contingency
from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.threads import thread_map
from songtree.pipeline import curves
from songtree.pipeline.checks import feature_sets
from songtree.pipeline.checks.base import (
    Analysis,
    Features,
    Method,
    Numbers,
    Runs,
    TypeCount,
)
from songtree.pipeline.checks.subject import Classes, Subject
from songtree.pipeline.feature_sets import FEATURE_SETS, compared_by
from songtree.pipeline.findings import Chart, Findings, HeatMap, Series
from songtree.pipeline.settings import ClusterMethod, Deltas, Dimensions, Recipe
from songtree.progress import Progress

if TYPE_CHECKING:
    from songtree.analysis.clustering.corpus import Corpus
    from songtree.analysis.clustering.methods import Clusterer

_MEASURES = "Butler's score", "V-measure", "Adjusted Rand index"
_READING_AGREEMENT = (
    "Each score is 1 where clusters and labels agree fully. Butler's score asks only that clusters "
    "be pure; V-measure also that labels stay whole; the adjusted Rand index is 0 at chance. Bars "
    "run from the worst run to the best."
)
_Folds = Annotated[
    int,
    Field(
        ge=2,
        le=50,
        title="Folds",
        description="The units are dealt into this many parts, and each is tested on models "
        "trained on the rest.",
    ),
]
_Classes = Annotated[
    TypeCount | None,
    Field(
        title="Commonest labels to use",
        description="Leave this empty to use every label that has at least one unit for each fold.",
    ),
]
_ClassCounts = Annotated[
    list[TypeCount],
    Field(
        max_length=20,
        title="Numbers of commonest labels",
        description="The test is repeated on this many of your commonest labels. Leave it empty "
        "for 3, 5, 7 and 9, as far as you have them.",
    ),
]


class Supervised(Analysis):
    """Can your labels be told apart by sound? Trains a model on each label, tests it on units it
    has not heard, and shows which labels get confused."""

    model_config = ConfigDict(title="Your labels, checked by a classifier")
    needs_labels = True

    kind: Literal["supervised"] = "supervised"
    folds: _Folds = 10
    classes: _Classes = None

    def require(self, subject: Subject) -> None:
        subject.classes(self.classes, self.folds)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis.classification import cross_validate, stratified_folds

        classes = subject.classes(self.classes, self.folds)
        fold_of = stratified_folds(classes.numbers, self.folds, subject.seed)
        report = partial(progress, "Testing each fold")
        corpus_for = _by_fold(subject, classes, fold_of, subject.corpus(classes.leaves))
        predicted = cross_validate(corpus_for, classes.numbers, fold_of, subject.seed, report)
        return {
            "names": classes.names,
            "unused": classes.unused,
            "classes": classes.numbers,
            "predicted": predicted,
            "folds": fold_of,
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        names, folds = numbers["names"].tolist(), numbers["folds"]
        counts = np.zeros((len(names), len(names)), np.int64)
        np.add.at(counts, (numbers["classes"], numbers["predicted"]), 1)
        right, sizes = numbers["classes"] == numbers["predicted"], counts.sum(axis=1)
        by_fold = np.bincount(folds, right) / np.bincount(folds)
        wrong = counts - np.diag(counts.diagonal())
        given, heard = divmod(int(wrong.argmax()), len(names))
        confusion = f' The commonest mistake is "{names[given]}" taken for "{names[heard]}".'
        return Findings(
            conclusion=f"The classifier gives {right.mean():.1%} of {len(right)} units your label "
            f"(standard deviation over folds {by_fold.std():.1%}); always naming the commonest "
            f"label would give {sizes.max() / len(right):.1%}.{confusion if wrong.any() else ''}",
            how_to_read="Each row is one of your labels, and shows what its units were taken for. "
            "Two labels that are often confused may be one type, or may differ in a way that these "
            "features miss.",
            cautions=_unused(numbers),
            figures=[
                HeatMap(
                    title="What each label was taken for",
                    x_title="Classifier's label",
                    y_title="Your label",
                    z_title="Share of the row",
                    x=names,
                    y=names,
                    z=[curves.plain(row) for row in counts / sizes[:, None]],
                )
            ],
            table=curves.table(
                {"Label": names, "Units": sizes, "Share right": counts.diagonal() / sizes}
                | {
                    f"Taken for {name}": column
                    for name, column in zip(names, counts.T, strict=True)
                }
            ),
        )


class FeaturesByLabels(Analysis):
    """Which description of the sound best captures your labels? Each is tried both ways: by a
    classifier that is taught the labels, and by clustering that never sees them."""

    model_config = ConfigDict(title="Features compared on your labels")
    needs_labels = True

    kind: Literal["features-by-labels"] = "features-by-labels"
    features: Features = Field(default=compared_by("labels"))
    dimensions: list[Dimensions] = Field(
        default=[4, 8, 12, 16],
        min_length=1,
        max_length=12,
        title="Numbers per moment to compare",
        description="How many features describe each moment. A spectrogram keeps all its bands.",
    )
    deltas: list[Deltas] = Field(
        default=[0, 1],
        min_length=1,
        max_length=3,
        title="Rates of change to compare",
        description="0 is none, 1 adds deltas, and 2 adds accelerations too.",
    )
    method: Method = None
    folds: _Folds = 10
    classes: _Classes = None
    runs: Runs = 3

    def recipes(self, recipe: Recipe) -> list[Recipe]:
        triples = product(self.features, self.deltas, sorted(self.dimensions))
        return feature_sets.distinct(
            recipe.but(
                features=kind,
                deltas=deltas,
                dimensions=FEATURE_SETS[kind].bands if FEATURE_SETS[kind].keeps_bands else width,
            )
            for kind, deltas, width in triples
        )

    def require(self, subject: Subject) -> None:
        subject.classes(self.classes, self.folds)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis.classification import cross_validate, stratified_folds

        classes = subject.classes(self.classes, self.folds)
        recipes = self.recipes(subject.recipe)
        fold_of = stratified_folds(classes.numbers, self.folds, subject.seed)
        spans = [subject.kept_spans[leaf] for leaf in classes.leaves]
        clusterer = subject.clusterer(self.method)
        accuracies, agreements = [], []
        for index, levels in enumerate(feature_sets.levels_by(spans, recipes)):
            recipe = recipes[index]
            corpus = feature_sets.described(levels, recipe)
            corpus_for = _whatever_the_fold(corpus)
            if recipe.feature_set.is_fitted:
                corpus_for = feature_sets.fitted_by_fold(levels, recipe, fold_of)
            predicted = cross_validate(corpus_for, classes.numbers, fold_of, subject.seed)
            accuracies.append(np.mean(predicted == classes.numbers))
            agreements.append(_agreements(corpus, clusterer, classes, self.runs, subject.seed))
            progress("Trying each feature set", (index + 1) / len(recipes))
        return {
            "names": [feature_sets.name_of(variant) for variant in recipes],
            "dimensions": [variant.dimensions for variant in recipes],
            "unpooled": [variant.feature_set.keeps_bands for variant in recipes],
            "unused": classes.unused,
            "accuracies": accuracies,
            "agreements": agreements,
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        names, dimensions = numbers["names"], numbers["dimensions"]
        accuracies, agreements = numbers["accuracies"], numbers["agreements"]
        means = agreements.mean(axis=1)
        tried = np.unique(dimensions[~numbers["unpooled"]]).tolist() or dimensions[:1].tolist()
        # A spectrogram has one result whatever the x axis says, drawn as a level line.
        lines = {
            name: np.resize(np.flatnonzero(names == name), len(tried))
            for name in dict.fromkeys(names.tolist())
        }

        def chart(title: str, y_title: str, series: list[Series]) -> Chart:
            x_title = "Numbers per moment"
            return Chart(kind="lines", title=title, x_title=x_title, y_title=y_title, series=series)

        taught = [curves.line(name, tried, accuracies[own]) for name, own in lines.items()]
        figures: list[Chart | HeatMap] = [
            chart("Taught your labels", "Share classified right", taught)
        ]
        for index, measure in enumerate(_MEASURES):
            series = [
                curves.range_line(name, tried, agreements[own, :, index])
                for name, own in lines.items()
            ]
            figures.append(chart(f"Clustered without them: {measure}", measure, series))
        classifying, clustering = accuracies.argmax(), means[:, 1].argmax()
        return Findings(
            conclusion=f"The classifier does best with {names[classifying]}, "
            f"{dimensions[classifying]} numbers per moment ({accuracies.max():.1%} right). "
            f"Clustering does best with {names[clustering]}, {dimensions[clustering]} (V-measure "
            f"{means[:, 1].max():.2f}).",
            how_to_read="Higher is better. Features on which even the classifier fails cannot give "
            f"clusters like your labels. {_READING_AGREEMENT}",
            cautions=[
                *_unused(numbers),
                "Features picked by your labels will flatter any later agreement with those "
                "labels.",
            ],
            figures=figures,
            table=curves.table(
                {"Features": names, "Numbers per moment": dimensions, "Share right": accuracies}
                | dict(zip(_MEASURES, means.T, strict=True))
            ),
        )


class MethodsCompared(Analysis):
    """Which of the three methods comes closest to your labels, and how much does each vary?"""

    model_config = ConfigDict(title="Methods compared on your labels")
    needs_labels = True

    kind: Literal["methods-compared"] = "methods-compared"
    class_counts: _ClassCounts = Field(default=[])
    runs: Runs = 5

    def require(self, subject: Subject) -> None:
        subject.class_series(self.class_counts, 1)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        series, methods = subject.class_series(self.class_counts, 1), get_args(ClusterMethod)
        agreements = np.zeros((len(series), len(methods), self.runs, 3))
        for done, (row, column) in enumerate(np.ndindex(agreements.shape[:2]), start=1):
            clusterer = subject.clusterer(methods[column])
            corpus = subject.corpus(series[row].leaves)
            agreements[row, column] = _agreements(
                corpus, clusterer, series[row], self.runs, subject.seed
            )
            progress("Running each method", done / (len(series) * len(methods)))
        ks = [len(classes.names) for classes in series]
        return {"ks": ks, "methods": methods, "agreements": agreements}

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        ks, methods = numbers["ks"].tolist(), numbers["methods"].tolist()
        agreements = numbers["agreements"]
        means = agreements.mean(axis=2)
        overall = means[..., 1].mean(axis=0)
        ranking = ", ".join(
            f"{methods[i]} {overall[i]:.2f}" for i in np.argsort(-overall, kind="stable")
        )
        return Findings(
            conclusion=f"By mean V-measure against your labels, the methods rank: {ranking}.",
            how_to_read="Each method makes as many clusters as there are labels. "
            f"{_READING_AGREEMENT}",
            figures=[
                _over_labels(
                    f"Agreement with your labels: {measure}",
                    measure,
                    [
                        curves.range_line(name, ks, agreements[:, i, :, index])
                        for i, name in enumerate(methods)
                    ],
                )
                for index, measure in enumerate(_MEASURES)
            ],
            table=curves.table(
                {"Labels": np.repeat(ks, len(methods)), "Method": methods * len(ks)}
                | dict(zip(_MEASURES, means.reshape(-1, len(_MEASURES)).T, strict=True))
            ),
        )


class ClustersAgainstLabels(Analysis):
    """Do the clusters describe the sounds better than your labels do? Compares models trained on
    each, on the same units and on units that neither has heard."""

    model_config = ConfigDict(title="Fit of clusters against your labels")
    needs_labels = True

    kind: Literal["clusters-against-labels"] = "clusters-against-labels"
    method: Method = None
    class_counts: _ClassCounts = Field(default=[])
    folds: _Folds = 5

    def require(self, subject: Subject) -> None:
        subject.class_series(self.class_counts, self.folds)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        """Log-likelihoods per frame; the last axis is labels, then clusters."""
        from songtree.analysis.classification import stratified_folds
        from songtree.analysis.sizing import partition_likelihoods

        series = subject.class_series(self.class_counts, self.folds)
        clusterer = subject.clusterer(self.method)
        in_sample, held_out = [], []
        for done, classes in enumerate(series, start=1):
            corpus = clusterer.for_subsets(subject.corpus(classes.leaves), subject.seed)
            frames = corpus.sequences.lengths.sum()
            (clusters,) = clusterer.partitions(corpus, [len(classes.names)], subject.seed)
            fits = partition_likelihoods(
                corpus, clusterer, [classes.numbers, clusters], subject.seed
            )
            in_sample.append(fits / frames)
            fold_of = stratified_folds(classes.numbers, self.folds, subject.seed)
            corpus_for = _by_fold(subject, classes, fold_of, corpus)
            test = partial(_held_out, corpus_for, clusterer, classes, fold_of, subject.seed)
            held_out.append(np.sum(thread_map(test, range(self.folds)), axis=0) / frames)
            progress("Modelling clusters and labels", done / len(series))
        ks = [len(classes.names) for classes in series]
        return {"ks": ks, "in_sample": in_sample, "held_out": held_out}

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        ks = numbers["ks"].tolist()
        tests = {"same units": numbers["in_sample"], "unheard units": numbers["held_out"]}
        wins = [int((fits[:, 1] > fits[:, 0]).sum()) for fits in tests.values()]
        sides = list(enumerate(["Your labels", "Clusters"]))
        return Findings(
            conclusion=f"The clusters fit better than your labels in {wins[0]} of {len(ks)} tests "
            f"on the same units, and in {wins[1]} on units that the models had not heard.",
            how_to_read="Higher is a closer description of the sounds. Clusters are made to fit "
            "the units they were made from, so the unheard units are the fair test. A better fit "
            "does not make the clusters more meaningful to the animals.",
            figures=[
                _over_labels(
                    f"Fit on the {test}",
                    "Log-likelihood per frame",
                    [curves.line(side, ks, fits[:, column]) for column, side in sides],
                )
                for test, fits in tests.items()
            ],
            table=curves.table(
                {"Labels": ks}
                | {
                    f"{side}, {test}": fits[:, column]
                    for test, fits in tests.items()
                    for column, side in sides
                }
            ),
        )


def _whatever_the_fold(corpus: Corpus) -> Callable[[int], Corpus]:
    return lambda _: corpus


def _by_fold(
    subject: Subject, classes: Classes, fold_of: Indices, corpus: Corpus
) -> Callable[[int], Corpus]:
    """`corpus`, unless the tree's features were fitted to the units, held-out ones included."""
    if not subject.recipe.feature_set.is_fitted:
        return _whatever_the_fold(corpus)
    (levels,) = feature_sets.levels_by(subject.kept_spans, [subject.recipe])
    return feature_sets.fitted_by_fold(levels.take(classes.leaves), subject.recipe, fold_of)


def _agreements(
    corpus: Corpus, clusterer: Clusterer, classes: Classes, runs: int, seed: int
) -> Doubles:
    """Butler's score, V-measure and ARI of each run, shape (runs, 3)."""

    def run(run_seed: int) -> Agreement:
        (found,) = clusterer.partitions(corpus, [len(classes.names)], run_seed)
        return Contingency(classes.numbers, found).agreement()

    return np.array(thread_map(run, range(seed, seed + runs)))


def _held_out(
    corpus_for: Callable[[int], Corpus],
    clusterer: Clusterer,
    classes: Classes,
    fold_of: Indices,
    seed: int,
    fold: int,
) -> list[float]:
    """The fold's likelihood under a mixture of each kind, made without it, clustering included."""
    from scipy.special import logsumexp

    from songtree.analysis.classification import class_scores

    corpus, rest = corpus_for(fold), np.flatnonzero(fold_of != fold)
    known, unseen = corpus.take(rest), corpus.take(np.flatnonzero(fold_of == fold))
    (clusters,) = clusterer.partitions(known, [len(classes.names)], seed)
    totals = []
    for partition in classes.numbers[rest], clusters:
        scores = class_scores(known, partition, unseen, seed)
        weighted = scores + np.log(np.bincount(partition) / len(partition))
        totals.append(float(np.sum(logsumexp(weighted, axis=1))))
    return totals


def _unused(numbers: Numbers) -> list[str]:
    unused = int(numbers["unused"])
    return [f"Units left out because their labels are too rare: {unused}."] if unused else []


def _over_labels(title: str, y_title: str, series: list[Series]) -> Chart:
    kind: Literal["lines", "bars"] = "lines" if len(series[0].x) > 1 else "bars"
    x_title = "Number of commonest labels used"
    return Chart(kind=kind, title=title, x_title=x_title, y_title=y_title, series=series)
