"""Each sentence of the methods is true of the run."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest
from sklearn.metrics import v_measure_score

from songtree.folders import Recordings
from songtree.formats.writing import UnitRow
from songtree.outputs import write_results
from songtree.pipeline.recipes import preset_recipe
from songtree.pipeline.settings import ClusterSettings, Recipe
from songtree.report import Check, methods
from songtree.report.repertoire import Repertoire
from tests.report.conftest import html_of, study_of
from tests.report.reading import methods_of
from tests.report.test_report import findings_named


def words(study, advice=None, **changes):
    clustering = replace(
        study.clustering,
        recipe=study.clustering.recipe.but(**changes),
        advice=study.clustering.advice.model_copy(update=advice),
    )
    changed = replace(study, clustering=clustering)
    return methods.paragraph(changed, Repertoire.of(changed))


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize(
    ("rule", "claim"), [("bic", "(Butler 2003) was highest at"), ("dissimilarity", "was least at")]
)
def test_a_papers_rule_says_only_what_it_found_and_says_it_again_when_repeated(
    study, rule, claim, k
):
    spans = [unit.span for unit in study.units]
    first = study_of(spans, ClusterSettings(k_rule=rule, k=k))
    html, curve = html_of(first), first.clustering.evidence.series[0]
    scores = curve.y if rule == "bic" else [-y for y in curve.y]
    best = max(zip(scores, curve.x, strict=True))[1]
    assert f"{claim} {best:.0f}." in methods_of(html)
    assert not re.search("plausibl|evidence allows|best guess", html)
    unclear = words(first, {"clear": False, "k": 4})
    assert f"{claim} 4. " in unclear
    assert "A further test, of separation" in unclear

    settings = ClusterSettings(**json.loads(unescape(re.search("<pre>(.*)</pre>", html)[1])))
    assert (settings.k, settings.k_rule) == (k, rule)
    assert methods_of(html_of(study_of(spans, settings))) == methods_of(html)


def test_no_step_is_claimed_that_did_not_happen(study):
    divisive = words(study, method="divisive")
    assert "unlike units" not in divisive
    assert "most like one unit drawn at random" in divisive
    assert "mutually unlike units" in words(study, method="k-models")
    claimed = ["re-estimated" in words(study, reestimate_at=at) for at in range(4)]
    assert claimed == [False, False, False, True]
    assert "the last 18 clusters" in words(study, reestimate_at=100)


def test_credit_goes_to_what_was_used_and_our_own_steps_are_named(study):
    assert not re.search("Adi[ ,]", html_of(study))
    for ours in "shape features", "removal of noise", "neighbour graph", "test of separation":
        assert ours in words(study).partition("songtree’s own")[2]
    published = study_of(
        [unit.span for unit in study.units], ClusterSettings(preset="butler-whale")
    )
    assert words(published, {"clear": True}).count("published methods: branch support.") == 1
    checked = replace(study, checks={"Halves": Check("split-half", findings_named("x"))})
    assert "Adi et al. (2008)" in methods_of(html := html_of(checked))
    assert "Adi, K." in html
    assert "Adi" in words(study, features="greenwood")


def test_a_recipe_stored_before_the_published_steps_existed_does_not_claim_them(study):
    later = {"bic_units", "type_models", "advice_from", "most_types"}
    today = preset_recipe("butler-whale").but(method="divisive")
    stored = Recipe(**today.model_dump(exclude=later))
    then, now = (words(study, {"clear": False}, **each.model_dump()) for each in (stored, today))
    for old, new in (
        ("the number of all the units", "the number of that cluster’s units"),
        ("the fresh start of each cluster’s HMM", "trained further"),
        ("judged on an agglomerative tree", "judged on the method’s own clusters"),
    ):
        assert (old in then, new in then, old in now, new in now) == (True, False, False, True)


def test_the_summary_and_the_report_score_the_same_units(study, tmp_path):
    labels, spans = study.label_sets["planted"], [unit.span for unit in study.units]
    rows = [
        UnitRow("sweeps.wav", 0, span.onset_s, span.offset_s, None, None, {"label": label})
        for span, label in zip(spans, labels, strict=True)
    ]
    agreement = write_results(tmp_path, rows, spans, study.clustering)["agreement"]
    score = v_measure_score(labels[1:], study.clustering.labels())
    assert (agreement["units"], agreement["v_measure"]) == (18, pytest.approx(score))
    assert f"<td>{score:.2f}</td>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_runs_own_table_is_no_evidence_for_the_next(study, tmp_path):
    spans = [unit.span for unit in study.units]
    rows = [
        UnitRow(spans[0].audio.path.name, 0, s.onset_s, s.offset_s, None, None, {}) for s in spans
    ]
    write_results(tmp_path, rows, spans, study.clustering)
    again = Recordings(spans[0].audio.path.parent).read_units(tmp_path / "units.csv")
    assert len(set(again.labels())) > 1
    assert write_results(tmp_path, again, spans, study.clustering)["agreement"] is None
