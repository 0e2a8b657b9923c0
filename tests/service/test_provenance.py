"""Results know what they were made from, and the report shows the project as it is."""

import csv
import io
import json
import zipfile
from collections import Counter

import pytest

from songtree.folders import Recordings
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings
from tests.pipeline.test_band import LOW, write_sweeps
from tests.projects import Project, ok, refusal, seen
from tests.report.reading import counts, methods_of


def changed(project, run_id, /, **query):
    (run,) = (each for each in project.get("runs", **query) if each["id"] == run_id)
    return run["provenance"]["changed"]


def answer(project, label_set_id, *changes):
    body = [dict(zip(("unit_id", "was", "type", "suggestion"), c, strict=True)) for c in changes]
    return ok(project.send("PATCH", f"label-sets/{label_set_id}/labels", body))


def stretch(project, unit, seconds):
    to = {key: unit[key] for key in ("onset_s", "low_hz", "high_hz")}
    to["offset_s"] = unit["offset_s"] + seconds
    return project.post("units/move", {"unit": seen(unit), "to": to})


def test_a_check_uses_the_cut_and_labels_of_its_day_and_says_when_they_change(clustered):
    def cut(to):
        return ok(clustered.send("PUT", "runs/1/cut", {"cut": to}))

    def report(**query):
        return clustered.get("runs/1/exports/report", **query).text

    cut("4")
    sizes = clustered.start(
        "analysis", run_id=1, settings={"kind": "bic-over-states", "max_states": 2}
    )
    supervised = {"kind": "supervised", "folds": 2}
    trial = clustered.run("analysis", run_id=1, label_set_id=1, settings=supervised)["id"]
    clustered.wait(sizes)
    rows = clustered.get(f"runs/{sizes}/findings")["table"]["rows"]
    by_cluster = Counter(clustered.get("runs/1/fit")["cluster"])
    assert {row[0]: row[1] for row in rows} == by_cluster
    assert len(rows) == 4
    assert "out of date" not in report()
    assert changed(clustered, sizes, run_id=1, cut="6") == ["cut"]
    assert "the tree cut into 4. Since then, the tree has been cut into 6." in report(cut="6")

    edits = [cut("5")]
    first, second, *_ = clustered.get("label-sets/1/types")
    edits.append(clustered.post(f"label-sets/1/types/{first['id']}/merge", {"into": second["id"]}))
    assert [changed(clustered, each) for each in (2, sizes, trial)] == [[], ["cut"], ["labels"]]
    assert report().count("(out of date)") == 2
    assert f"{len(first['unit_ids'])} labels have changed" in report()
    for edit in reversed(edits):
        clustered.undo(edit)
    clustered.post("units/delete", [seen(clustered.get("units")[0])])
    assert [changed(clustered, each) for each in (1, 2, sizes, trial)] == [["units"]] * 4


def test_labels_that_songtree_chose_are_no_evidence_and_moved_units_lose_theirs(clustered):
    dictionary = clustered.run("dictionary", name="d", labelling="run:1")["id"]
    match = clustered.run("match", run_id=dictionary)["id"]
    suggested = {
        each["unit_id"]: each["type"] for each in clustered.get(f"runs/{match}/suggestions")
    }
    clustered.post("label-sets", {"name": "Direct", "copy_of": "run:1"})
    clustered.post("label-sets", {"name": "Accepted"})
    answer(clustered, 3, *((unit_id, None, name, name) for unit_id, name in suggested.items()))
    clustered.post("label-sets", {"name": "Recopied", "copy_of": "set:3"})
    request = {"kind": "analysis", "run_id": 1, "settings": {"kind": "supervised", "folds": 2}}
    for label_set_id in 2, 3, 4:
        refused = clustered.send("POST", "runs", request | {"label_set_id": label_set_id})
        assert "came from a tree or a dictionary" in refusal(refused)
        comparison = clustered.get("comparison", rows=f"set:{label_set_id}", columns="run:1")
        assert comparison["copied"] == comparison["units"] > 0
        assert not clustered.get("comparison", rows=f"set:{label_set_id}", columns="set:1")[
            "copied"
        ]
    answer(clustered, 1, (1, clustered.labels()[1], suggested[1], suggested[1]))
    page = clustered.get("runs/1/exports/report").text
    assert "type (without 1 label that songtree suggested)" in page
    assert not any(name in page for name in ("Direct", "Accepted", "Recopied"))

    moved = stretch(clustered, clustered.get("units")[0], 0.2)
    assert 1 not in [each["unit_id"] for each in clustered.get(f"runs/{match}/suggestions")]
    assert changed(clustered, match) == changed(clustered, dictionary) == ["units"]
    clustered.undo(moved)
    assert len(clustered.get(f"runs/{match}/suggestions")) == len(suggested)


def test_clusters_that_come_back_in_a_table_are_no_evidence(clustered):
    def bring_back(table, **query):
        before = {each["id"] for each in clustered.get("label-sets")}
        saved = clustered.post("tables", table.content, name="back.csv", **query)
        (new,) = {each["id"] for each in clustered.get("label-sets")} - before
        comparison = clustered.get("comparison", rows=f"set:{new}", columns="run:1")
        clustered.undo(saved)
        return comparison["copied"] / comparison["units"]

    clustered.post("label-sets", {"name": "Saved", "copy_of": "run:1"})
    assert bring_back(clustered.get("exports/units", labelling="run:1")) == 1
    assert bring_back(clustered.get("exports/units", labelling="set:2"), mode="observer") == 1
    assert bring_back(clustered.get("exports/units", labelling="set:1"), mode="observer") == 0


def test_a_suggested_label_stays_one_through_splits_and_merges_and_ends_with_its_type(clustered):
    def copied():
        comparison = clustered.get("comparison", rows="set:2", columns="set:2")
        return comparison["copied"], comparison["units"]

    clustered.post("label-sets", {"name": "Accepted"})
    first, second, third, *_ = clustered.get("units")
    answer(clustered, 2, (second["id"], None, "a", "a"), (third["id"], None, "a", "a"))
    clustered.post("units/split", {"unit": seen(third), "at_s": third["onset_s"] + 0.1})
    assert copied() == (3, 3)
    clustered.post("units/merge", [seen(first), seen(second)])
    assert copied() == (3, 3)
    deleted = ok(
        clustered.send(
            "DELETE", f"label-sets/2/types/{clustered.get('label-sets/2/types')[0]['id']}"
        )
    )
    own = answer(clustered, 2, (third["id"], None, "b", None))
    assert copied() == (0, 1)
    clustered.undo(own)
    clustered.undo(deleted)
    assert copied() == (3, 3)


def test_a_rejected_dispute_stays_away_until_that_is_undone(clustered):
    def queue():
        return {d["unit_id"]: d for d in clustered.get("runs/1/review", label_set_id=1)}

    labels = clustered.labels()
    other = next(name for name in labels.values() if name != labels[1])
    ok(clustered.relabel(1, labels[1], other))
    rejected = answer(clustered, 1, (1, other, other, queue()[1]["suggestion"]))
    assert rejected["description"].startswith("Reject the suggestion for 1 unit")
    assert 1 not in queue()
    (own,) = (t["id"] for t in clustered.get("label-sets/1/types") if t["name"] == labels[1])
    renamed = ok(clustered.send("PATCH", f"label-sets/1/types/{own}", {"name": "renamed"}))
    assert 1 not in queue()
    clustered.undo(renamed)
    forgotten = ok(clustered.send("DELETE", "label-sets/1/rejections"))
    assert 1 in queue()
    clustered.undo(forgotten)
    clustered.undo(rejected)
    assert 1 in queue()


def test_the_report_counts_and_measures_the_units_as_they_are_now(clustered):
    clustered.post("label-sets", {"name": "Mine", "copy_of": "run:1"})
    units, before = clustered.get("units"), clustered.labels(2)
    clustered.post("units/delete", [seen(unit) for unit in units[:3]])
    place = {"recording_id": 1, "channel": 0, "low_hz": None, "high_hz": None}
    drawn = [
        clustered.post("units", place | {"onset_s": at, "offset_s": at + 0.1})["unit_id"]
        for at in (0.05, 0.25)
    ]
    stretch(clustered, units[5], 9.87 - (units[5]["offset_s"] - units[5]["onset_s"]))
    total = len(units) - 1

    by_cut = clustered.get("runs/1/exports/report").text
    assert counts(by_cut) == (total, Counter(clustered.labels(2).values()), 2)
    ok(clustered.relabel(drawn[0], None, "click", 2))
    by_labels = clustered.get("runs/1/exports/report", label_set_id=2).text
    assert counts(by_labels) == (total, Counter(clustered.labels(2).values()), 1)
    for page in by_cut, by_labels:
        assert "–9.87</small>" in page
        assert "edited the clusters" not in page
        assert "and 3 were drawn or adjusted" in methods_of(page)
        assert "3 units were deleted, 2 were added and 1 was moved or resized" in methods_of(page)
    assert "gave a type to 1 unit that the run had not clustered" in methods_of(by_labels)
    assert "Examples of click" in by_labels

    rows = csv.DictReader(io.StringIO(clustered.get("runs/1/exports/clusters").text))
    assert Counter(row["changed"] for row in rows) == {
        "": len(before) - 4,
        "deleted": 3,
        "moved": 1,
    }


def test_boxes_set_the_band_a_slow_recording_is_named_and_the_supplement_repeats_it(
    project, tmp_path
):
    lines = ["file,onset_s,offset_s,low_hz,high_hz"]
    for name, spans in {
        "two.wav": write_sweeps(tmp_path / "two.wav", 22_050, LOW, 8, intruder=0.8)[0],
        "slow.wav": write_sweeps(tmp_path / "slow.wav", 1000, {"hum": (200, 300)}, 1)[0],
    }.items():
        project.post("recordings", (tmp_path / name).read_bytes(), name=name)
        lines += [f"{name},{s.onset_s},{s.offset_s},{s.low_hz},{s.high_hz}" for s in spans]
    project.post("tables", "\n".join(lines).encode(), name="t.csv")
    assert "1 unit of slow.wav was set aside" in project.run()["message"]
    tree = project.get("runs/1/tree")
    assert 880 < tree["recipe"]["high_hz"] < 1400
    assert (tree["k"], changed(project, 1)) == (2, [])

    zipfile.ZipFile(io.BytesIO(project.get("runs/1/exports/supplement").content)).extractall(
        tmp_path
    )
    settings = ClusterSettings(**json.loads((tmp_path / "settings.json").read_bytes()))
    with Recordings(tmp_path) as recordings:
        spans = recordings.spans(recordings.read_units(tmp_path / "units.csv"))
        assert all(span.high_hz for span in spans)
        assert cluster(spans, settings).linkage[:, 2] == pytest.approx(tree["heights"], abs=1e-4)

    label_set_id = project.post("label-sets", {"name": "Mine", "copy_of": "run:1"})["id"]
    ok(project.relabel(tree["left_out"]["id"][0], None, "hum", label_set_id))
    page = project.get("runs/1/exports/report", label_set_id=label_set_id).text
    assert counts(page) == (17, {"1": 8, "2": 8, "hum": 1}, 0)


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("label-sets", {"name": " "}, "“Name” cannot be empty."),
        ("label-sets", {}, "“Name” is missing."),
        ("label-sets", [], "What was given must be a set of names and values."),
        (
            "runs",
            {
                "kind": "analysis",
                "run_id": 1,
                "settings": {"kind": "methods-compared", "class_counts": [1, 0], "runs": 2.5},
            },
            "Each entry of “Numbers of commonest labels” must be at least 2. "
            "“Runs” must be a whole number.",
        ),
        (
            "runs",
            {"kind": "cluster", "settings": {"window_s": 0, "colour": 1}},
            "“Window (s)” must be at least 0.00001. "
            "“colour” is not something that can be set here.",
        ),
    ],
)
def test_a_refused_field_is_named_as_the_screen_names_it(client, path, body, words):
    assert refusal(Project(client).send("POST", path, body)) == words
