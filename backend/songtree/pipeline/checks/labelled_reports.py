"""Reading the analyses that use labels."""

from typing import Literal

import numpy as np

from songtree.pipeline import curves
from songtree.pipeline.checks.study import Numbers
from songtree.pipeline.findings import Chart, Findings, HeatMap, Series

_MEASURES = "Butler's score", "V-measure", "Adjusted Rand index"
_READING_AGREEMENT = (
    "Each score is 1 where clusters and labels agree fully. Butler's score asks only that clusters "
    "be pure; V-measure also that labels stay whole; the adjusted Rand index is 0 at chance. Bars "
    "run from the worst run to the best."
)


def _unused(numbers: Numbers) -> list[str]:
    unused = int(numbers["unused"])
    return [f"Units left out because their labels are too rare: {unused}."] if unused else []


def _over_labels(title: str, y_title: str, series: list[Series]) -> Chart:
    kind: Literal["lines", "bars"] = "lines" if len(series[0].x) > 1 else "bars"
    x_title = "Number of commonest labels used"
    return Chart(kind=kind, title=title, x_title=x_title, y_title=y_title, series=series)


def supervised(numbers: Numbers) -> Findings:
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
        f"(standard deviation over folds {by_fold.std():.1%}); always naming the commonest label "
        f"would give {sizes.max() / len(right):.1%}.{confusion if wrong.any() else ''}",
        how_to_read="Each row is one of your labels, and shows what its units were taken for. Two "
        "labels that are often confused may be one type, or may differ in a way that these "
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
            | {f"Taken for {name}": column for name, column in zip(names, counts.T, strict=True)}
        ),
    )


def features_by_labels(numbers: Numbers) -> Findings:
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
    figures: list[Chart | HeatMap] = [chart("Taught your labels", "Share classified right", taught)]
    for index, measure in enumerate(_MEASURES):
        series = [
            curves.range_line(name, tried, agreements[own, :, index]) for name, own in lines.items()
        ]
        figures.append(chart(f"Clustered without them: {measure}", measure, series))
    classifying, clustering = accuracies.argmax(), means[:, 1].argmax()
    return Findings(
        conclusion=f"The classifier does best with {names[classifying]}, {dimensions[classifying]} "
        f"numbers per moment ({accuracies.max():.1%} right). Clustering does best with "
        f"{names[clustering]}, {dimensions[clustering]} (V-measure {means[:, 1].max():.2f}).",
        how_to_read="Higher is better. Features on which even the classifier fails cannot give "
        f"clusters like your labels. {_READING_AGREEMENT}",
        cautions=[
            *_unused(numbers),
            "Features picked by your labels will flatter any later agreement with those labels.",
        ],
        figures=figures,
        table=curves.table(
            {"Features": names, "Numbers per moment": dimensions, "Share right": accuracies}
            | dict(zip(_MEASURES, means.T, strict=True))
        ),
    )


def methods_compared(numbers: Numbers) -> Findings:
    ks, methods = numbers["ks"].tolist(), numbers["methods"].tolist()
    agreements = numbers["agreements"]
    means = agreements.mean(axis=2)
    overall = means[..., 1].mean(axis=0)
    ranking = ", ".join(
        f"{methods[i]} {overall[i]:.2f}" for i in np.argsort(-overall, kind="stable")
    )
    return Findings(
        conclusion=f"By mean V-measure against your labels, the methods rank: {ranking}.",
        how_to_read=f"Each method makes as many clusters as there are labels. {_READING_AGREEMENT}",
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


def clusters_against_labels(numbers: Numbers) -> Findings:
    ks = numbers["ks"].tolist()
    tests = {"same units": numbers["in_sample"], "unheard units": numbers["held_out"]}
    wins = [int((fits[:, 1] > fits[:, 0]).sum()) for fits in tests.values()]
    sides = list(enumerate(["Your labels", "Clusters"]))
    return Findings(
        conclusion=f"The clusters fit better than your labels in {wins[0]} of {len(ks)} tests "
        f"on the same units, and in {wins[1]} on units that the models had not heard.",
        how_to_read="Higher is a closer description of the sounds. Clusters are made to fit the "
        "units they were made from, so the unheard units are the fair test. A better fit does not "
        "make the clusters more meaningful to the animals.",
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
