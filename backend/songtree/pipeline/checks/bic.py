"""How many types, and how many parts to each, by BIC (Butler, chapter 4).

The penalty is left to the findings, so that its weight can change without a new run.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.selection import bic, knee, peak
from songtree.analysis.sharing import shared_map
from songtree.pipeline import curves
from songtree.pipeline.checks.base import Analysis, K, MaxK, Method, Numbers
from songtree.pipeline.checks.subject import Subject
from songtree.pipeline.findings import Chart, Findings, HeatMap
from songtree.pipeline.settings import ClusterMethod, States
from songtree.progress import Progress, portion

if TYPE_CHECKING:
    from songtree.analysis.clustering.corpus import Corpus

_MODELLING = "Modelling each type"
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
_MaxStates = Annotated[
    States,
    Field(
        title="Most parts per sound to try",
        description="Models with one part (state) up to this many are compared.",
    ),
]


class BicOverK(Analysis):
    """How many types are worth their complexity? More types always fit better, so BIC charges for
    each. On real recordings its peak tends to split types that a listener would join."""

    model_config = ConfigDict(title="Number of types, by fit (BIC)")
    has_penalty = True

    kind: Literal["bic-over-k"] = "bic-over-k"
    method: Method = None
    max_k: MaxK = None

    def require(self, subject: Subject) -> None:
        subject.k(self.max_k)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis import sizing

        corpus, ks = subject.corpus(), range(1, subject.max_k(self.max_k, 20) + 1)
        partitions = _partitions(subject, self.method, ks, portion(progress, 0, 0.5))
        report = partial(portion(progress, 0.5, 1), _MODELLING)
        return {
            "log_likelihoods": sizing.partition_likelihoods(
                corpus, partitions, subject.seed, report
            ),
            "model_size": sizing.model_size(corpus),
            "units": subject.count,
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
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
                {
                    "Types": ks,
                    "Log-likelihood": likelihoods,
                    "Parameters": parameters,
                    "BIC": scores,
                }
            ),
        )


class BicOverStates(Analysis):
    """How intricate is each type? Finds how many distinct parts each type's model needs."""

    model_config = ConfigDict(title="Parts per sound, for each type (BIC)")
    has_penalty = True

    kind: Literal["bic-over-states"] = "bic-over-states"
    k: K = None
    max_states: _MaxStates = 12

    @property
    def uses_cut(self) -> Literal["clusters"] | None:
        return None if self.k else "clusters"

    def require(self, subject: Subject) -> None:
        subject.clusters(self.k)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis import sizing

        corpus = subject.corpus()
        clusters = groups_of(subject.clusters(self.k))
        report = partial(progress, _MODELLING)
        return {
            "log_likelihoods": sizing.grown_likelihoods(corpus, clusters, self.max_states, report),
            "model_sizes": _model_sizes(corpus, self.max_states),
            "units": [len(cluster) for cluster in clusters],
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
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
                f"For {at_edge} of the {len(units)} types the best value lies at the edge of the "
                f"range ({states[-1]} parts), and more may be better still."
            )
        if len(shown) < len(units):
            cautions.append(
                f"The figure shows the {len(shown)} largest types; the table has them all."
            )
        return Findings(
            conclusion=f"The median number of parts per sound is {np.median(peaks):g} by BIC's "
            f"peak and {np.median(knees):g} by its knee.",
            how_to_read=f"Each line is one type, numbered from the left of the tree. {_READING} A "
            "line that flattens early is a simple sound.",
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


class BicSurface(Analysis):
    """Few intricate types, or many simple ones? Clusters afresh for every pairing of a number of
    types with a number of parts per sound."""

    model_config = ConfigDict(title="Types and parts together (BIC)")
    has_penalty = True

    kind: Literal["bic-surface"] = "bic-surface"
    method: Method = None
    max_k: MaxK = None
    max_states: _MaxStates = 8

    def require(self, subject: Subject) -> None:
        subject.k(self.max_k)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis import sizing

        corpus, ks = subject.corpus(), range(1, subject.max_k(self.max_k, 10) + 1)
        clusterer = subject.clusterer(self.method)

        def row(states: int) -> Doubles:
            sized = replace(corpus, training=replace(corpus.training, states=states))
            partitions = clusterer.partitions(sized, ks, subject.seed)
            return np.array(sizing.partition_likelihoods(sized, partitions, subject.seed))

        report = partial(progress, "Clustering with each number of parts")
        return {
            "log_likelihoods": shared_map(row, range(1, self.max_states + 1), report),
            "model_sizes": _model_sizes(corpus, self.max_states),
            "units": subject.count,
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        likelihoods = numbers["log_likelihoods"]
        states, ks = _counting(likelihoods), _counting(likelihoods[0])
        scores = bic(likelihoods, np.outer(numbers["model_sizes"], ks), numbers["units"], weight)
        best_states, best_k = peak(states, scores.max(axis=1)), peak(ks, scores.max(axis=0))
        return Findings(
            conclusion=f"BIC is highest where the number of types is {best_k} and the number of "
            f"parts per sound is {best_states}.",
            how_to_read=f"Each cell is a fresh clustering. {_READING} A slanting ridge means that "
            "more types and more parts can stand in for each other.",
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


class NestedSearch(Analysis):
    """How many types are there if each may be as simple or as intricate as it needs? Every type
    gets its own number of parts before the numbers of types are compared."""

    model_config = ConfigDict(title="Number of types, each with its own parts (BIC)")
    has_penalty = True

    kind: Literal["nested-search"] = "nested-search"
    method: Method = None
    max_k: MaxK = None
    max_states: _MaxStates = 10

    def require(self, subject: Subject) -> None:
        subject.k(self.max_k)

    def compute(self, subject: Subject, progress: Progress) -> Numbers:
        from songtree.analysis import sizing

        corpus, ks = subject.corpus(), range(1, subject.max_k(self.max_k, 15) + 1)
        partitions = _partitions(subject, self.method, ks, portion(progress, 0, 0.3))
        clusters, members = sizing.distinct_clusters(partitions)
        report = partial(portion(progress, 0.3, 1), _MODELLING)
        return {
            "log_likelihoods": sizing.grown_likelihoods(corpus, clusters, self.max_states, report),
            "model_sizes": _model_sizes(corpus, self.max_states),
            "members": [np.isin(np.arange(len(clusters)), own) for own in members],
            "units": subject.count,
        }

    def findings(self, numbers: Numbers, weight: float) -> Findings:
        by_states = bic(
            numbers["log_likelihoods"], numbers["model_sizes"], numbers["units"], weight
        )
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
                    "Parts of the types": [
                        ", ".join(map(str, np.sort(states[m]))) for m in members
                    ],
                }
            ),
        )


def _partitions(
    subject: Subject, method: ClusterMethod | None, ks: range, progress: Progress
) -> list[Indices]:
    """The tree's own cuts where it has them, so that the curve speaks of the tree on the screen."""
    clustering = subject.clustering
    clusterer = subject.clusterer(method)
    same = clusterer.method == clustering.recipe.method
    if same and clustering.min_k <= ks[0] and ks[-1] <= clustering.max_k:
        return [subject.cut(k) for k in ks]
    return clusterer.partitions(subject.corpus(), ks, subject.seed, partial(progress, "Clustering"))


def _model_sizes(corpus: Corpus, max_states: int) -> list[int]:
    from songtree.analysis import sizing

    return [sizing.model_size(corpus, states) for states in range(1, max_states + 1)]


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
