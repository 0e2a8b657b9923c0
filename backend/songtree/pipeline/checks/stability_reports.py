"""Reading the analyses that need no labels."""

import numpy as np

from songtree.analysis.selection import least_dissimilar
from songtree.pipeline import curves
from songtree.pipeline.checks.study import Numbers
from songtree.pipeline.findings import Findings, HeatMap

_UNSTABLE = 0.5
_READING = (
    "Each half of the units is clustered alone, and the types of one half are used to sort the "
    "other. At 0 the two sortings agree; at 1 they differ as much as random ones. Bars are one "
    "standard deviation over the splits."
)


def split_half(numbers: Numbers) -> Findings:
    ks, (found,) = numbers["ks"].tolist(), numbers["dissimilarities"]
    best, means, spreads = least_dissimilar(ks, found), found.mean(axis=0), found.std(axis=0)
    cautions = []
    if means.min() > _UNSTABLE:
        cautions.append(
            "The halves disagree much at every number of types. The sounds may grade into each "
            "other, or there may be too few of each."
        )
    if best == ks[-1]:
        cautions.append(
            f"The best value lies at the edge of the range: no more than {best} types were tried."
        )
    elif best == ks[0]:
        cautions.append(
            "The best value lies at the edge of the range: this test cannot judge a single type, "
            "and one broad division is often stable although finer types exist."
        )
    return Findings(
        conclusion=f"The halves agree best with {best} types, where the dissimilarity is "
        f"{means[ks.index(best)]:.2f} ± {spreads[ks.index(best)]:.2f}.",
        how_to_read=_READING,
        cautions=cautions,
        figures=[curves.dissimilarity_chart(ks, found)],
        table=curves.table({"Types": ks, "Dissimilarity": means, "Standard deviation": spreads}),
    )


def features_by_stability(numbers: Numbers) -> Findings:
    ks, names, found = numbers["ks"].tolist(), numbers["names"].tolist(), numbers["dissimilarities"]
    overall = found.mean(axis=(1, 2))
    lines = [curves.mean_line(name, ks, own) for name, own in zip(names, found, strict=True)]
    return Findings(
        conclusion=f"The most repeatable features are: {names[overall.argmin()]}. Their mean "
        f"dissimilarity is {overall.min():.2f}.",
        how_to_read=f"The lowest line gives the most repeatable types. {_READING}",
        cautions=["Repeatable types need not be call types: they may follow noise or equipment."],
        figures=[curves.over_k("Stability of each feature set", curves.DISSIMILARITY, lines, [])],
        table=curves.table(
            {
                "Features": np.repeat(names, len(ks)),
                "Types": ks * len(names),
                "Dissimilarity": found.mean(axis=1).ravel(),
                "Standard deviation": found.std(axis=1).ravel(),
            }
        ),
    )


def repeated_runs(numbers: Numbers) -> Findings:
    distances = numbers["distances"]
    first, second = np.triu_indices(len(distances), 1)
    pairs, runs = distances[first, second], [f"Run {i + 1}" for i in range(len(distances))]
    mean, spread = np.nanmean(pairs), np.nanstd(pairs)
    fixed = "These settings draw nothing at random, so runs cannot differ. Resample the units."
    return Findings(
        conclusion=f"With {numbers['k']} types, the dissimilarity between runs is {mean:.3f} ± "
        f"{spread:.3f}: about {mean:.0%} of the units change type from one run to another.",
        how_to_read="Each cell is the share of units that two runs sort differently, once their "
        "types are matched as well as they can be. High values mean rare types, or sounds that "
        "grade into each other.",
        cautions=[fixed] if numbers["nothing_random"] else [],
        figures=[
            HeatMap(
                title="Disagreement between runs",
                x_title="Run",
                y_title="Run",
                z_title="Share of units",
                x=runs,
                y=runs,
                z=[curves.plain(row) for row in distances],
            )
        ],
        table=curves.table({"Run": first + 1, "Other run": second + 1, "Dissimilarity": pairs}),
    )
