"""The experiments on real sounds, through the same presets and analyses that users run."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.data import Task, read_task
from benchmarks.papers.drawing import draw
from songtree.pipeline import checks as analyses
from songtree.pipeline.checks import bic, labelled, stability
from songtree.pipeline.clustering import cluster
from songtree.pipeline.feature_sets import FeatureKind
from songtree.pipeline.findings import Chart, Findings, Mark
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterMethod, ClusterSettings
from songtree.presets import Preset

_DIMENSIONS = [4, 8, 12, 16]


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
def run(table: Path, preset: Preset, reestimate_at: int | None = None) -> Run:
    task = read_task(table)
    options = ClusterSettings(preset=preset, k=len(set(task.labels)), reestimate_at=reestimate_at)
    return Run(task, cluster(task.spans, options))


def chart(findings: Findings, index: int = 0) -> Chart:
    figure = findings.figures[index]
    assert isinstance(figure, Chart)
    return figure


def _butlers_sets(data: Path, reestimate_at: int | None = None) -> dict[str, Run]:
    return {
        "Spoken digits, 2 words": run(data / "digits/task-two.csv", "butler-speech", reestimate_at),
        "Humpback, 3 classes": run(data / "humpback/task-top3.csv", "butler-whale", reestimate_at),
    }


def bic_over_k(data: Path) -> None:
    methods: tuple[ClusterMethod, ...] = "agglomerative", "divisive"
    panels = {}
    for caption, study in _butlers_sets(data, reestimate_at=10).items():
        charts = {m: chart(study.analysed(bic.BicOverK(method=m, max_k=15))) for m in methods}
        series = [own.series[0].model_copy(update={"name": name}) for name, own in charts.items()]
        marks = [Mark(name=f"Peak, {name}", x=own.marks[0].x) for name, own in charts.items()]
        panels[caption] = charts["divisive"].model_copy(update={"series": series, "marks": marks})
    draw("butler-4.4", "BIC over K on real sounds", panels)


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


def dissimilarity(data: Path) -> None:
    studies = {
        "Killer whale, 18 types": run(data / "orca/task.csv", "adi-beluga"),
        "Humpback song, 8 types": run(data / "humpback/task-20170107.csv", "adi-beluga"),
        "Spoken digits, 2 words": run(data / "digits/task-two.csv", "adi-beluga"),
    }
    caption, study = next(iter(studies.items()))
    options = stability.FeaturesByStability(features=["greenwood"], max_k=8, splits=6)
    draw("adi-2", "Dissimilarity by feature set", {caption: chart(study.analysed(options))})
    halves = stability.SplitHalf(max_k=8, splits=6)
    panels = {caption: chart(study.analysed(halves)) for caption, study in studies.items()}
    draw("adi-3", "Estimating K by dissimilarity", panels)
    print("\nadi-table-1: dissimilarity of 10 runs at the estimated K")
    for caption, study in studies.items():
        k = int(panels[caption].marks[0].x)
        table = study.analysed(stability.RepeatedRuns(k=k, resample=False)).table
        pairs = np.array([row[-1] for row in table.rows], float)
        print(f"  {caption}: K = {k}, {pairs.mean():.3f} ± {pairs.std():.3f}")
