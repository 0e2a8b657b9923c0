"""The experiments on real sounds, through the same presets and analyses that users run."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.data import Task, read_task
from benchmarks.papers.drawing import draw
from songtree.pipeline import checks as analyses
from songtree.pipeline.checks import bic, labelled, stability
from songtree.pipeline.clustering import cluster
from songtree.pipeline.feature_sets import FeatureKind
from songtree.pipeline.features import spectrometer
from songtree.pipeline.findings import Chart, Findings, Mark
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterMethod, ClusterSettings, Recipe
from songtree.presets import Preset

_DIMENSIONS = [4, 8, 12, 16]
_MOST_K_BY_BIC = 100
_RESOLVING_WINDOW_S = 0.016
"""Long enough to tell all 26 of `adi-beluga`'s filters apart on these lower sounds."""


@dataclass(frozen=True)
class Run:
    task: Task
    clustering: Clustering

    def analysed(self, options: analyses.AnalysisSettings) -> Findings:
        with TemporaryDirectory() as name:
            folder = Path(name)
            analyses.analyse(self.task.spans, self.clustering, options, self.task.labels, folder)
            return analyses.report(options, folder)


@cache
def run(table: Path, preset: Preset, *, give_k: bool = True, **more: Any) -> Run:
    task = read_task(table)
    k = len(set(task.labels)) if give_k else None
    return Run(task, cluster(task.spans, ClusterSettings(preset=preset, k=k, **more)))


def chart(findings: Findings, index: int = 0) -> Chart:
    figure = findings.figures[index]
    assert isinstance(figure, Chart)
    return figure


def _butlers_sets(data: Path, **more: Any) -> dict[str, Run]:
    return {
        "Spoken digits, 2 words": run(data / "digits/task-two.csv", "butler-speech", **more),
        "Humpback, 3 classes": run(data / "humpback/task-top3.csv", "butler-whale", **more),
    }


def bic_over_k(data: Path) -> None:
    methods: tuple[ClusterMethod, ...] = "agglomerative", "divisive"
    for name, title, more in (
        ("butler-4.4", "as published", {}),
        ("butler-4.4-all", "with N as all the units", {"bic_units": "all"}),
    ):
        panels = {}
        for caption, found in _butlers_sets(data, give_k=False, **more).items():
            charts = {
                method: chart(found.analysed(bic.BicOverK(method=method, max_k=_MOST_K_BY_BIC)))
                for method in methods
            }
            series = [own.series[0].model_copy(update={"name": m}) for m, own in charts.items()]
            marks = [Mark(name=f"Peak, {m}", x=own.marks[0].x) for m, own in charts.items()]
            panels[caption] = charts["divisive"].model_copy(
                update={"series": series, "marks": marks}
            )
        draw(name, f"BIC over K on real sounds, {title}", panels)


def features(data: Path) -> None:
    kinds: list[FeatureKind] = ["spectrogram", "cepstra", "ica"]
    plain, dynamic = {}, {}
    for caption, study in _butlers_sets(data).items():
        options = labelled.FeaturesByLabels(
            features=kinds, dimensions=_DIMENSIONS, deltas=[0], runs=5
        )
        plain[caption] = study.analysed(options)
        own = {"features": [study.clustering.recipe.features], "deltas": [0, 1, 2]}
        dynamic[caption] = study.analysed(options.model_copy(update=own))
    for name, title, findings, index in (
        ("5.2", "Supervised accuracy by feature set", plain, 0),
        ("5.3", "Supervised accuracy with deltas", dynamic, 0),
        ("5.4", "Clustering by feature set: mean and range of 5 runs", plain, 1),
        ("5.5", "Clustering with deltas: mean and range of 5 runs", dynamic, 1),
    ):
        draw(f"butler-{name}", title, {key: chart(found, index) for key, found in findings.items()})


def methods(data: Path) -> None:
    panels = {
        caption: chart(study.analysed(labelled.MethodsCompared(runs=10)))
        for caption, study in _butlers_sets(data).items()
    }
    draw("butler-6.1", "Methods on real sounds: mean and range of 10 runs", panels)
    table = data / "humpback/task-top9.csv"
    presets: tuple[Preset, ...] = "butler-whale", "humpback"
    panels = {
        f"Preset {preset}": chart(run(table, preset).analysed(labelled.MethodsCompared(runs=runs)))
        for preset, runs in zip(presets, (10, 3), strict=True)
    }
    draw("butler-6.2", "Methods on the K largest humpback classes: mean and range", panels)
    fits = run(table, "butler-whale").analysed(labelled.ClustersAgainstLabels())
    panels = {"In sample": chart(fits), "Held out": chart(fits, 1)}
    draw("butler-6.3", "Likelihood of humpback clusters and of the labelled classes", panels)


def _adis_sets(data: Path, **more: Any) -> dict[str, Run]:
    sets = {
        "Killer whale, 18 types": run(data / "orca/task.csv", "adi-beluga", **more),
        "Humpback song, 8 types": run(data / "humpback/task-20170107.csv", "adi-beluga", **more),
        "Spoken digits, 2 words": run(data / "digits/task-two.csv", "adi-beluga", **more),
    }
    for caption, found in sets.items():
        recipe, rates_hz = found.clustering.recipe, {s.audio.rate_hz for s in found.task.spans}
        ranks = sorted(_rank(recipe, rate_hz) for rate_hz in rates_hz)
        print(f"  {caption}: {len(found.clustering.kept)} units; the filters have rank {ranks}")
    return sets


def _rank(recipe: Recipe, rate_hz: int) -> int:
    """How many of the bands can vary apart from the others, measured on white noise."""
    noise = np.random.default_rng(0).standard_normal(5 * rate_hz, np.float32)
    power = spectrometer(recipe, rate_hz).power([noise]).frames
    return int(np.linalg.matrix_rank(power, rtol=1e-5))


def _most_k(found: Run) -> int:
    return len(set(found.task.labels)) + 6


def _estimates(name: str, title: str, sets: dict[str, Run], splits: int) -> dict[str, Chart]:
    panels = {
        caption: chart(found.analysed(stability.SplitHalf(max_k=_most_k(found), splits=splits)))
        for caption, found in sets.items()
    }
    draw(name, f"Estimating K by dissimilarity, {title}: {splits} splits", panels)
    return panels


def dissimilarity(data: Path) -> None:
    _estimates("adi-3", "as published", _adis_sets(data), 4)


def dissimilarity_resolved(data: Path) -> None:
    sets = _adis_sets(data, window_s=_RESOLVING_WINDOW_S)
    panels = _estimates("adi-3-resolved", "with a longer window", sets, 8)
    print("\nadi-table-1: dissimilarity of 10 runs at the estimated K")
    for caption, found in sets.items():
        k = int(panels[caption].marks[0].x)
        table = found.analysed(stability.RepeatedRuns(k=k, resample=False)).table
        pairs = np.array([row[-1] for row in table.rows], float)
        print(f"  {caption}: K = {k}, {pairs.mean():.3f} ± {pairs.std():.3f}")
    caption, found = next(iter(sets.items()))
    options = stability.FeaturesByStability(features=["greenwood"], max_k=_most_k(found), splits=4)
    draw("adi-2", "Dissimilarity by feature set", {caption: chart(found.analysed(options))})
