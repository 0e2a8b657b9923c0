"""Reading the BIC analyses, at any weight of the penalty."""

from collections.abc import Sequence

import numpy as np

from songtree.analysis.arrays import Doubles
from songtree.analysis.selection import bic, knee, peak
from songtree.pipeline import curves
from songtree.pipeline.checks.study import Numbers
from songtree.pipeline.findings import Chart, Findings, HeatMap

_PARTS = "Parts per sound (states)"
_MOST_LINES = 12
_READING = (
    "BIC is how well the models fit, less a charge for their complexity, so higher is better. "
    "A heavier penalty favours simpler answers."
)
_READING_K = (
    f"{_READING} The knee is where further types stop adding much; on real recordings it is often "
    "nearer than the peak to what a listener would count."
)


def _counting(values: Doubles) -> range:
    return range(1, len(values) + 1)


def _at_edge(best: int, tried: Sequence[int], what: str) -> list[str]:
    if best == tried[-1]:
        return [
            f"The best value lies at the edge of the range: {best} {what} is the most that was "
            "tried, and more may be better still."
        ]
    if best == tried[0]:
        return [f"The best value lies at the edge of the range: more {what} than 1 add too little."]
    return []


def _peak_and_knee(ks: range, scores: Doubles) -> str:
    top, bend = peak(ks, scores), knee(ks, scores)
    return f"The number of types is {top} by BIC's peak and {bend} by its knee."


def bic_over_k(numbers: Numbers, weight: float) -> Findings:
    likelihoods = numbers["log_likelihoods"]
    ks = _counting(likelihoods)
    parameters = np.array(ks) * numbers["model_size"]
    scores = bic(likelihoods, parameters, numbers["units"], weight)
    return Findings(
        conclusion=_peak_and_knee(ks, scores),
        how_to_read=_READING_K,
        cautions=_at_edge(peak(ks, scores), ks, "types"),
        figures=[curves.bic_chart(ks, scores)],
        table=curves.table(
            {"Types": ks, "Log-likelihood": likelihoods, "Parameters": parameters, "BIC": scores}
        ),
    )


def bic_over_states(numbers: Numbers, weight: float) -> Findings:
    units, states = numbers["units"], _counting(numbers["model_sizes"])
    # With one unit, log N would leave no penalty at all.
    counted = np.maximum(units, 2)[:, None]
    scores = bic(numbers["log_likelihoods"], numbers["model_sizes"], counted, weight)
    peaks, knees = [peak(states, row) for row in scores], [knee(states, row) for row in scores]
    gains = (scores - scores[:, :1]) / units[:, None]
    shown = np.sort(np.argsort(-units, kind="stable")[:_MOST_LINES])
    cautions = []
    if at_edge := peaks.count(states[-1]):
        cautions.append(
            f"For {at_edge} of the {len(units)} types the best value lies at the edge of the range "
            f"({states[-1]} parts), and more may be better still."
        )
    if len(shown) < len(units):
        cautions.append(f"The figure shows the {len(shown)} largest types; the table has them all.")
    return Findings(
        conclusion=f"The median number of parts per sound is {np.median(peaks):g} by BIC's peak "
        f"and {np.median(knees):g} by its knee.",
        how_to_read=f"Each line is one type, numbered from the left of the tree. {_READING} A line "
        "that flattens early is a simple sound.",
        cautions=cautions,
        figures=[
            Chart(
                kind="lines",
                title="What each further part adds",
                x_title=_PARTS,
                y_title="BIC gained over one part, per unit",
                series=[curves.line(f"Type {i + 1}", states, gains[i]) for i in shown],
            )
        ],
        table=curves.table(
            {"Type": _counting(units), "Units": units, "Peak": peaks, "Knee": knees}
            | {f"BIC with {count}": scores[:, count - 1] for count in states}
        ),
    )


def bic_surface(numbers: Numbers, weight: float) -> Findings:
    likelihoods = numbers["log_likelihoods"]
    states, ks = _counting(likelihoods), _counting(likelihoods[0])
    scores = bic(likelihoods, np.outer(numbers["model_sizes"], ks), numbers["units"], weight)
    best_states, best_k = peak(states, scores.max(axis=1)), peak(ks, scores.max(axis=0))
    return Findings(
        conclusion=f"BIC is highest where the number of types is {best_k} and the number of parts "
        f"per sound is {best_states}.",
        how_to_read=f"Each cell is a fresh clustering. {_READING} A slanting ridge means that more "
        "types and more parts can stand in for each other.",
        cautions=_at_edge(best_k, ks, "types") + _at_edge(best_states, states, "parts"),
        figures=[
            HeatMap(
                title="Fit against complexity",
                x_title="Number of types",
                y_title=_PARTS,
                z_title="BIC",
                x=list(ks),
                y=list(states),
                z=[curves.plain(row) for row in scores],
            ),
            curves.bic_chart(ks, scores[best_states - 1]).model_copy(
                update={"title": f"Along the best number of parts ({best_states})"}
            ),
        ],
        table=curves.table(
            {
                "Types": np.tile(ks, len(states)),
                "Parts": np.repeat(states, len(ks)),
                "Log-likelihood": likelihoods.ravel(),
                "BIC": scores.ravel(),
            }
        ),
    )


def nested_search(numbers: Numbers, weight: float) -> Findings:
    by_states = bic(numbers["log_likelihoods"], numbers["model_sizes"], numbers["units"], weight)
    members, states = numbers["members"], by_states.argmax(axis=1) + 1
    ks, scores = _counting(members), members @ by_states.max(axis=1)
    best = np.sort(states[members[scores.argmax()]])
    cautions = _at_edge(peak(ks, scores), ks, "types")
    if best[-1] == by_states.shape[1]:
        cautions += _at_edge(best[-1], _counting(by_states[0]), "parts")
    span = f"{best[0]} to {best[-1]}" if best[0] < best[-1] else f"{best[0]}"
    return Findings(
        conclusion=f"{_peak_and_knee(ks, scores)} At the peak, the number of parts is {span}.",
        how_to_read=f"Each type has the number of parts that suits it best. {_READING_K}",
        cautions=cautions,
        figures=[curves.bic_chart(ks, scores)],
        table=curves.table(
            {
                "Types": ks,
                "BIC": scores,
                "Parts of the types": [", ".join(map(str, np.sort(states[m]))) for m in members],
            }
        ),
    )
