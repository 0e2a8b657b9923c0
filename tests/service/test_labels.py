from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn import metrics

from tests.projects import ok, refusal, seen


def type_id(project, name):
    return next(t["id"] for t in project.get("label-sets/1/types") if t["name"] == name)


def test_a_bulk_edit_is_one_attributed_step(song):
    before = song.labels()
    changes = [{"unit_id": unit_id, "was": name, "type": "new"} for unit_id, name in before.items()]
    reply = song.client.patch(
        f"{song.url}/label-sets/1/labels", json=changes, headers={"X-Author": "Zo%C3%AB"}
    )
    assert set(song.labels().values()) == {"new"}
    assert song.get("edits")[0]["author"] == "Zoë"
    song.undo(ok(reply))
    assert song.labels() == before


def test_of_many_who_relabel_one_unit_at_once_exactly_one_wins(song):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda n: song.relabel(1, "moan", f"type {n}"), range(6)))
    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [200] + [409] * 5
    assert song.labels()[1] == f"type {statuses.index(200)}"


def test_sending_an_edit_twice_is_harmless(song):
    ok(song.relabel(1, "moan", "cry"))
    assert ok(song.relabel(1, "moan", "cry"))["edit_id"] is None


def test_undo_does_not_overwrite_a_later_label(song):
    mine = ok(song.relabel(1, "moan", "cry"))
    ok(song.relabel(1, "cry", "growl"))
    refusal(song.send("POST", f"edits/{mine['edit_id']}/undo"), 409)
    assert song.labels()[1] == "growl"


def test_renaming_and_merging_types_leave_no_phantoms(song):
    before = song.labels()
    path = f"label-sets/1/types/{type_id(song, 'moan')}"
    assert "Merge" in refusal(song.send("PATCH", path, {"name": "cry"}), 409)
    ok(song.send("PATCH", path, {"name": "groan"}))
    song.post(f"{path}/merge", {"into": type_id(song, "cry")})
    assert song.labels() == {unit: name.replace("moan", "cry") for unit, name in before.items()}
    assert {t["name"] for t in song.get("label-sets/1/types")} == set(song.labels().values())


def test_deleting_a_label_set_can_be_undone(song):
    before = song.contents()
    deleted = ok(song.send("DELETE", "label-sets/1"))
    assert song.get("label-sets") == []
    song.undo(deleted)
    assert song.contents() == before


def test_a_blind_sample_starts_empty_and_its_agreement_is_scikit_learns(song):
    blind = song.post("label-sets/blind", {"name": "Second", "size": 12, "among": 1})["id"]
    sample, first = song.get("label-sets")[1]["sample"], song.labels()
    assert len(set(sample)) == 12
    assert song.labels(blind) == {}
    second = [first[unit_id] for unit_id in sample[:9]] + ["odd"] * 3
    for unit_id, name in zip(sample, second, strict=True):
        ok(song.relabel(unit_id, None, name, blind))
    comparison = song.get("comparison", rows="set:1", columns=f"set:{blind}")
    pair = [first[unit_id] for unit_id in sample], second
    assert comparison["scores"] == pytest.approx(
        {
            "kappa": metrics.cohen_kappa_score(*pair),
            "ari": metrics.adjusted_rand_score(*pair),
            "v_measure": metrics.v_measure_score(*pair),
            "butler": metrics.homogeneity_score(*pair),
        }
    )
    for cell in comparison["cells"]:
        assert {first[unit] for unit in cell["unit_ids"]} == {comparison["rows"][cell["row"]]}


def test_named_clusters_are_saved_as_a_label_set(clustered):
    tree = clustered.get("runs/1/tree")
    left, right = tree["left"][-1], tree["right"][-1]
    ok(clustered.send("PUT", f"runs/1/names/{left}", {"name": "low"}))
    assert "low" in refusal(clustered.send("PUT", f"runs/1/names/{left}", {"name": "x"}), 409)
    saved = clustered.post("label-sets", {"name": "Two", "copy_of": f"run:1:{left}_{right}"})
    clusters = clustered.get("runs/1/fit", cut="2")["cluster"]
    expected = ["low" if cluster == 1 else "2" for cluster in clusters]
    assert clustered.labels(saved["id"]) == dict(zip(tree["leaves"]["id"], expected, strict=True))


def test_a_wrong_label_heads_the_review_queue(clustered):
    ok(clustered.relabel(1, "moan", "whoop"))
    first = clustered.get("runs/1/review", label_set_id=1)[0]
    assert (first["unit_id"], first["label"], first["suggestion"]) == (1, "whoop", "moan")


def test_a_deleted_unit_does_not_spoil_a_bulk_edit_and_a_stale_rename_is_refused(song):
    changes = [
        {"unit_id": unit, "was": name, "type": "new"} for unit, name in song.labels().items()
    ]
    song.post("units/delete", [seen(song.get("units")[0])])
    ok(song.send("PATCH", "label-sets/1/labels", changes))
    assert set(song.labels().values()) == {"new"}
    stale = {"name": "mine", "was": "older"}
    assert "elsewhere" in refusal(
        song.send("PATCH", f"label-sets/1/types/{type_id(song, 'new')}", stale), 409
    )
