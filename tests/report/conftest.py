import io

import pytest

from songtree.audio.source import Span
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings
from songtree.report import Study, write_report
from tests.pipeline.conftest import write_calls


def study_of(spans, settings, **more):
    clustering = cluster(spans, settings)
    return Study(
        title="Synthetic sweeps",
        spans=spans,
        recordings=["sweeps.wav"] * len(spans),
        clustering=clustering,
        partition=clustering.labels(),
        names=[str(number + 1) for number in range(clustering.k)],
        units_source="The units were planted.",
        versions={"songtree": "0.0.7", "numpy": "1.2.3"},
        **more,
    )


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
