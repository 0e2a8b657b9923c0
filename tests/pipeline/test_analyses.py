import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter

from songtree.analysis.threads import limit_threads
from songtree.errors import InputError
from songtree.pipeline import checks as analyses
from songtree.pipeline.checks import AnalysisSettings
from songtree.pipeline.clustering import cluster
from songtree.pipeline.findings import Chart
from songtree.pipeline.settings import ClusterMethod, ClusterSettings

MODELS = list(analyses.CHECKS.values())
parse = TypeAdapter(AnalysisSettings).validate_python


@pytest.fixture
def run(calls, clustering, tmp_path):
    def run(kind, labels=calls[1], weight=1.0, **options):
        settings = parse({"kind": kind, **options})
        analyses.analyse(calls[0], clustering, settings, labels, tmp_path)
        return analyses.report(settings, tmp_path, weight)

    return run


def column(findings, name):
    index = findings.table.columns.index(name)
    return [row[index] for row in findings.table.rows]


def assert_drawable(findings):
    json.dumps(findings.model_dump(), allow_nan=False)
    assert {len(row) for row in findings.table.rows} == {len(findings.table.columns)}
    for figure in findings.figures:
        if isinstance(figure, Chart):
            assert all(len(series.x) == len(series.y) for series in figure.series)
        else:
            assert np.shape(figure.z) == (len(figure.y), len(figure.x))


@pytest.mark.parametrize("model", MODELS)
def test_defaults_run_and_give_the_same_findings_on_one_thread_and_two(
    calls, clustering, tmp_path, model
):
    findings, steps = [], []
    for threads in 1, 2:
        steps.clear()
        with limit_threads(threads):
            analyses.analyse(
                calls[0],
                clustering,
                model(),
                calls[1],
                tmp_path,
                lambda _, done: steps.append(done),
            )
        findings.append(analyses.report(model(), tmp_path))
    assert findings[0] == findings[1]
    assert_drawable(findings[0])
    assert (np.diff(steps) > -1e-9).all()
    assert steps[-1] == pytest.approx(1)


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("model", MODELS)
def test_a_handful_of_units_is_analysed_or_refused_up_front(calls, tmp_path, model, count):
    spans, labels = calls[0][:count], calls[1][:count]
    few = cluster(spans, ClusterSettings())
    try:
        analyses.check(spans, few, model(), labels)
    except InputError:
        assert model.needs_labels or count < 4
    else:
        analyses.analyse(spans, few, model(), labels, tmp_path)
        assert_drawable(analyses.report(model(), tmp_path))


@pytest.mark.parametrize("model", [ClusterSettings, *MODELS])
def test_every_option_is_explained_for_the_forms(model):
    schema = model.model_json_schema()
    assert schema["title"] != model.__name__
    options = [option for name, option in schema["properties"].items() if name != "kind"]
    assert all(option["description"] and "default" in option for option in options)


@pytest.mark.parametrize("method", get_args(ClusterMethod))
def test_the_peak_of_bic_is_at_the_number_of_types(run, method):
    marks = run("bic-over-k", method=method).figures[0].marks
    assert {mark.name: mark.x for mark in marks}["Peak"] == 3


@pytest.mark.parametrize("kind", ["bic-over-k", "bic-over-states", "bic-surface", "nested-search"])
def test_the_penalty_changes_the_answer_without_a_new_run(run, tmp_path, kind):
    options = {"max_states": 3} if kind == "bic-over-states" else {"max_k": 3}
    light = run(kind, weight=0, **options)
    heavy = analyses.report(parse({"kind": kind}), tmp_path, 1000)
    assert "edge of the range" in light.cautions[0]
    assert " is 3 " in light.conclusion
    assert " is 1 " in heavy.conclusion
    with pytest.raises(InputError, match="penalty weight"):
        analyses.report(parse({"kind": kind}), tmp_path, float("nan"))


@pytest.mark.parametrize("split_by", ["unit", "recording"])
def test_halves_agree_on_three_types(run, split_by):
    findings = run("split-half", split_by=split_by)
    assert findings.figures[0].marks[0].x == 3
    assert column(findings, "Dissimilarity")[1] == 0


def test_the_classifier_shows_a_wrong_label_and_sets_rare_ones_aside(run, calls):
    findings = run("supervised", labels=["fall", "odd", None, *calls[1][3:]])
    assert findings.table.rows[0] == ["fall", 12, pytest.approx(11 / 12), 11, 0, 1]
    assert '"fall" taken for "rise"' in findings.conclusion
    assert findings.cautions == ["Units left out because their labels are too rare: 1."]


def test_labels_stay_with_their_spans_when_a_unit_is_left_out(calls, tmp_path):
    spans = [replace(calls[0][0], offset_s=0), *calls[0]]
    settings = parse({"kind": "supervised"})
    found = cluster(spans, ClusterSettings())
    analyses.analyse(spans, found, settings, ["rise", *calls[1]], tmp_path)
    assert column(analyses.report(settings, tmp_path), "Share right") == [1, 1, 1]


def test_clusters_fit_unheard_units_better_than_shuffled_labels(run, calls):
    shuffled = np.random.default_rng(0).permutation(calls[1]).tolist()
    for labels, better in (shuffled, True), (calls[1], False):
        findings = run("clusters-against-labels", labels=labels)
        (ours,), (theirs,) = (
            column(findings, f"{side}, unheard units") for side in ("Clusters", "Your labels")
        )
        assert ours > theirs + 1 if better else ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "bic-over-k", "max_k": 37}, "at least 37 units"),
        ({"kind": "split-half", "max_k": 19}, "in each half"),
        ({"kind": "supervised", "folds": 13}, r'"lift" has too few units \(12\) for 13 folds'),
        ({"kind": "supervised", "classes": 4}, "needs 4 different labels"),
        ({"kind": "features-by-labels", "features": ["mfcc"], "dimensions": [30]}, "at most 25"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(calls, clustering, options, cause):
    with pytest.raises(InputError, match=cause):
        analyses.check(calls[0], clustering, parse(options), calls[1])


def test_missing_labels_and_a_single_recording_are_refused(calls):
    spans = calls[0][:18]
    found = cluster(spans, ClusterSettings())
    with pytest.raises(InputError, match="needs labels"):
        analyses.check(spans, found, parse({"kind": "methods-compared"}), None)
    with pytest.raises(InputError, match="at least 2 recordings"):
        analyses.check(spans, found, parse({"kind": "split-half", "split_by": "recording"}), None)


def test_the_distance_matrix_shows_types_as_blocks_and_is_pooled_when_large(calls, clustering):
    cells = np.array(analyses.distance_matrix(clustering).figures[0].z)
    assert cells[:12, :12].max() < cells[:12, 12:].min()
    large = analyses.distance_matrix(cluster(calls[0] * 10, ClusterSettings(k=3)))
    assert_drawable(large)
    assert len(large.figures[0].z) == 300
