import json
import zlib
from itertools import pairwise

from songtree.service.tables.history import Edit
from tests.projects import ok, refusal


def test_an_edit_stored_before_a_column_existed_still_undoes(song):
    start = song.contents()
    made = song.post("label-sets", {"name": "Second"})
    deleted = ok(song.send("DELETE", "label-sets/1"))
    with song.client.app.state.installation.sessions.begin() as db:
        for saved in (made, deleted):
            edit = db.get(Edit, (song.id, saved["edit_id"]))
            steps = [json.loads(line) for line in zlib.decompress(edit.steps).splitlines()]
            for row in (row for _, before, after in steps for row in before + after):
                row.pop("from_run", None)
            edit.steps = zlib.compress("\n".join(map(json.dumps, steps)).encode())
    song.undo(deleted)
    song.undo(made)
    assert song.contents() == start


def undone(project):
    return {edit["id"]: edit["undone"] for edit in project.get("edits")}


def test_history_says_what_stands_now_and_where_it_happened(song):
    saved = ok(song.relabel(1, "moan", "cry"))
    onset_s = song.get("units")[0]["onset_s"]
    assert saved["description"].endswith(f"at {onset_s:.2f} s in song.wav (was “moan”)")
    back = song.undo(saved)
    assert list(undone(song).values())[:2] == [False, True]
    again = song.undo(back)
    assert list(undone(song).values())[:3] == [False, True, False]
    song.undo(saved)
    assert list(undone(song).values())[:4] == [False, True, True, True]
    assert "already" in refusal(song.send("POST", f"edits/{again['edit_id']}/undo"), 409)
    assert song.labels()[1] == "moan"


def test_several_edits_are_undone_and_redone_as_one_or_not_at_all(song):
    start = song.contents()
    ids = [
        ok(song.relabel(1, was, name))["edit_id"] for was, name in [("moan", "a"), ("a", "b")]
    ] + [ok(song.relabel(2, "whoop", "cry"))["edit_id"]]
    end = song.contents()
    refusal(song.send("POST", "edits/reverse", {"edit_ids": [ids[0], ids[2]]}), 409)
    assert song.contents() == end
    back = song.post("edits/reverse", {"edit_ids": ids})
    assert (back["reverses"], song.contents()) == (ids, start)
    song.undo(back)
    assert song.contents() == end
    song.post("edits/reverse", {"edit_ids": ids})
    ok(song.relabel(2, "whoop", "moan"))
    refusal(song.send("POST", "edits/reverse", {"edit_ids": ids, "redo": True}), 409)
    assert [song.labels()[unit_id] for unit_id in (1, 2)] == ["moan", "moan"]


def test_one_field_of_a_recording_is_undone_after_another_was_set(song):
    def fill(**fields):
        return ok(song.send("PATCH", "recordings/1", {"fields": fields}))

    site, singer = fill(site="bay"), fill(singer="one")
    song.undo(site)
    assert song.get("recordings")[0]["fields"] == {"singer": "one"}
    fill(singer="two")
    refusal(song.send("POST", f"edits/{singer['edit_id']}/undo"), 409)


def test_a_label_follows_a_renamed_type_and_asks_about_a_merged_one(song):
    ids = {each["name"]: each["id"] for each in song.get("label-sets/1/types")}

    def stale(unit_id, was, name):
        change = {"unit_id": unit_id, "was": was, "type": name}
        known = {"was_id": ids[was], "type_id": ids[name]}
        return song.send("PATCH", "label-sets/1/labels", [change | known])

    for old, new in ("cry", "wail"), ("moan", "groan"):
        ok(song.send("PATCH", f"label-sets/1/types/{ids[old]}", {"name": new}))
    ok(stale(1, "moan", "cry"))
    assert song.labels()[1] == "wail"
    song.post(f"label-sets/1/types/{ids['cry']}/merge", {"into": ids["moan"]})
    assert "merged or deleted" in refusal(stale(2, "whoop", "cry"), 409)
    assert {"cry", "wail"}.isdisjoint(each["name"] for each in song.get("label-sets/1/types"))


def test_a_label_that_someone_chose_again_is_not_undone_with_its_first_giving(song):
    edits = [ok(song.relabel(1, *change)) for change in pairwise(["moan", "cry", "whoop", "cry"])]
    first = f"edits/{edits[0]['edit_id']}/undo"
    assert edits[2]["description"] in refusal(song.send("POST", first), 409)
    for saved in reversed(edits):
        song.undo(saved)
    assert song.labels()[1] == "moan"
