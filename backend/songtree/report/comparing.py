"""The types set against each of the study's label sets."""

from dataclasses import dataclass

import numpy as np

from songtree.analysis.agreement import Contingency
from songtree.pipeline.findings import HeatMap
from songtree.report.repertoire import Repertoire
from songtree.report.study import Study

_MOST_SHOWN = 40
_MOST_TABLES = 10


@dataclass(frozen=True)
class LabelSetAgreement:
    name: str
    units: int
    labels: int
    scores: tuple[float, float, float] | None
    """V-measure, adjusted Rand index and Butler's score; None where they would mean nothing."""
    table: HeatMap | None
    partial: bool


def compare(study: Study, repertoire: Repertoire) -> list[LabelSetAgreement]:
    comparisons: list[LabelSetAgreement] = []
    numbers = {name: number for number, name in enumerate(repertoire.names)}
    types = [numbers[unit.type] if unit.type else None for unit in study.units]
    for name, given in study.label_sets.items():
        both = Contingency(given, types)
        if not both.units:
            continue
        by_label, by_type = both.rows, both.columns
        scores, table = None, None
        # Labels that are nearly all different are notes or ids, and their table would be vast.
        if 1 < len(by_label) <= max(both.units // 2, _MOST_SHOWN):
            found = both.agreement()
            scores = found.v_measure, found.ari, found.butler
        if scores and len(comparisons) < _MOST_TABLES:
            rows = [label for label, _ in by_label.most_common(_MOST_SHOWN)]
            columns = sorted(own for own, _ in by_type.most_common(_MOST_SHOWN))
            counts = np.array([[len(both.cells.get((r, c), ())) for c in columns] for r in rows])
            order = np.argsort(counts.argmax(axis=1), kind="stable")
            table = HeatMap(
                title=f"“{name}” against the types",
                x_title="Type",
                y_title="Label",
                z_title="Units",
                x=[repertoire.names[column] for column in columns],
                y=[rows[row] for row in order],
                z=counts[order].tolist(),
            )
        partial = max(len(by_label), len(by_type)) > _MOST_SHOWN
        comparisons.append(
            LabelSetAgreement(name, both.units, len(by_label), scores, table, partial)
        )
    return comparisons
