import io
from dataclasses import replace

import pytest

from songtree.audio.source import Span
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings
from songtree.report import Study, write_report
from tests.pipeline.conftest import write_calls


def study_of(spans, settings, **more):
    clustering = cluster(spans, settings)
    return Study.of_run(
        clustering,
        spans,
        ["sweeps.wav"] * len(spans),
        title="Synthetic sweeps",
        units_source="The units were planted.",
        versions={"songtree": "0.0.7", "numpy": "1.2.3"},
        **more,
    )


def retyped(study, partition, names):
    """The study with other types for the leaves of its tree."""
    types = dict(zip(study.clustering.kept.tolist(), (names[n] for n in partition), strict=True))
    units = [replace(unit, type=types.get(unit.position)) for unit in study.units]
    return replace(study, units=units, names=list(names))


def html_of(study):
    out = io.BytesIO()
    write_report(out, study)
    return out.getvalue().decode()


@pytest.fixture(scope="package")
def study(tmp_path_factory):
    """Three kinds of sweep, after one unit that is too short to use."""
    spans, labels = write_calls(tmp_path_factory.mktemp("report") / "sweeps.wav", 16_000, 0)
    return study_of(
        [Span(spans[0].audio, 0, 0.5, 0.50001), *spans],
        ClusterSettings(k=3, seed=41),
        label_sets={"planted": ["rise", *labels]},
    )
