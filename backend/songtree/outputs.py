"""A clustering as a folder of files."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from songtree.analysis import agreement
from songtree.audio.source import Span
from songtree.formats.newick import to_newick
from songtree.formats.writing import UnitRow, write_units
from songtree.pipeline import trust
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterSettings
from songtree.report import Study, versions, write_report


def repeating(clustering: Clustering) -> str:
    """Settings, as JSON, that give this clustering again from the same units."""
    return ClusterSettings(**clustering.recipe.model_dump(), k=clustering.k).model_dump_json(
        indent=2
    )


def write_results(
    folder: Path,
    units: Sequence[UnitRow],
    spans: Sequence[Span],
    clustering: Clustering,
    units_source: str = "The units were taken from a table.",
) -> dict[str, Any]:
    """Write the table, tree, summary, report and settings, and return the summary."""
    clusters = dict(zip(clustering.kept.tolist(), (clustering.labels() + 1).tolist(), strict=True))
    rows = [
        replace(unit, labels={**unit.labels, "cluster": str(clusters.get(position, ""))})
        for position, unit in enumerate(units)
    ]
    labels = [unit.labels.get("label") or None for unit in units]
    files = [unit.file for unit in units]
    by_leaf = [files[position] for position in clustering.kept]
    study = Study(
        title="Repertoire",
        spans=spans,
        recordings=files,
        clustering=clustering,
        partition=clustering.labels(),
        names=[str(number + 1) for number in range(clustering.k)],
        units_source=units_source,
        versions=versions(),
        label_sets={"The table's labels": labels} if any(labels) else {},
        cautions=trust.cautions(clustering, clustering.labels(), {"recording": by_leaf}),
    )
    summary = {
        "versions": study.versions,
        "units": len(units),
        "k": clustering.k,
        "advice": clustering.advice.model_dump(),
        "cluster_sizes": dict(sorted(Counter(clusters.values()).items())),
        "left_out": [
            {"file": units[position].file, "onset_s": units[position].onset_s, "reason": reason}
            for position, reason in clustering.left_out.items()
        ],
        "cautions": study.cautions,
        "agreement": _agreement(rows),
        "settings": clustering.recipe.model_dump(),
        "evidence": clustering.evidence.model_dump(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "units.csv").open("wb") as out:
        write_units("csv", rows, ["label", "cluster"], None, out)
    leaves = [str(position + 1) for position in clustering.kept]
    (folder / "tree.nwk").write_text(to_newick(clustering.linkage, leaves), encoding="utf-8")
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    (folder / "settings.json").write_text(repeating(clustering) + "\n", encoding="utf-8")
    with (folder / "report.html").open("wb") as out:
        write_report(out, study)
    return summary


def _agreement(rows: Sequence[UnitRow]) -> dict[str, float] | None:
    """Over the labelled units, with those that were left out as one more cluster."""
    labelled = [row.labels for row in rows if row.labels.get("label")]
    if not labelled:
        return None
    labels, clusters = ([each[column] for each in labelled] for column in ("label", "cluster"))
    return {
        "units": len(labelled),
        "butler": agreement.butler_score(labels, clusters),
        "v_measure": agreement.v_measure(labels, clusters),
        "ari": agreement.adjusted_rand_index(labels, clusters),
    }
