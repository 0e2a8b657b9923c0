import io
import json
import zipfile

import pytest
import soundfile

from tests.projects import Project, ok, refusal, seen, song_files


def table(*rows, header="file,onset_s,offset_s,type"):
    return "\n".join([header, *rows]).encode()


@pytest.mark.parametrize(
    ("bad_row", "cause"),
    [
        ("other.wav,3,4,b", "other.wav"),
        ("song.wav,59,61,b", "past the end"),
        ("song.wav,3,four,b", "four"),
        (f"song.wav,3,4,{'b' * 501}", "longer than"),
    ],
    ids=["recording", "end", "number", "label"],
)
def test_one_bad_row_is_named_and_nothing_is_imported(project, bad_row, cause):
    before = project.add_song(units=False).contents()
    reply = project.send("POST", "tables", table("song.wav,1,2,a", bad_row), name="mine.csv")
    assert "mine.csv, row 3" in refusal(reply)
    assert cause in refusal(reply)
    assert project.contents() == before


def test_a_preview_offers_the_columns_and_a_correction_is_followed(project):
    project.add_song(units=False)
    content = table("1500,2250,a", header="von,bis,Ruf")
    unclear = project.post("tables/preview", content, name="t.csv")
    assert unclear["problem"]
    assert unclear["columns"] == ["von", "bis", "Ruf"]
    reading = {
        "onset_column": "von",
        "offset_column": "bis",
        "time_unit": "ms",
        "label_columns": ["Ruf"],
    }
    clear = project.post("tables/preview", content, name="t.csv", reading=json.dumps(reading))
    assert (clear["problem"], clear["rows"][0]["offset_s"]) == (None, 2.25)
    assert project.get("units") == []
    project.post("tables", content, name="t.csv", reading=json.dumps(reading))
    assert project.labels() == {1: "a"}


def test_a_second_table_over_the_same_units_adds_labels_and_overwrites_none(song):
    units, labels = song.get("units"), song.labels()
    rows = [f"song.wav,{unit['onset_s']:.2f},{unit['offset_s']:.2f},other" for unit in units]
    imported = song.post("tables", table(*rows), name="second.csv")
    assert (imported["added"], imported["label_sets"]) == (0, ["type (second)"])
    assert (song.get("units"), song.labels(1)) == (units, labels)
    assert song.labels(2) == dict.fromkeys(labels, "other")


def test_the_same_table_twice_changes_nothing(song):
    assert song.post("tables", song_files()[1], name="song.csv")["edit_id"] is None


def test_units_come_in_pages(song):
    first = song.get("units", limit=5)
    assert first + song.get("units", after=first[-1]["id"]) == song.get("units")


def test_every_correction_is_undone_exactly_and_can_be_redone(song):
    states, edits = [song.contents()], []

    def edit(path, body):
        edits.append(song.post(path, body))
        states.append(song.contents())

    first, second, third = map(seen, song.get("units")[:3])
    edit("units", {"recording_id": 1, "onset_s": 0.1, "offset_s": 0.4})
    edit("units/split", {"unit": first, "at_s": first["onset_s"] + 0.5})
    assert song.labels()[edits[-1]["unit_id"]] == "moan"
    edit("units/merge", [second, third])
    assert song.get("units")[1]["offset_s"] == third["offset_s"]
    assert song.labels()[second["id"]] == "whoop"
    edit("units/move", {"unit": seen(song.get("units")[0]), "to": {"onset_s": 0.5, "offset_s": 1}})
    edit("units/delete", [seen(unit) for unit in song.get("units")])
    reversals = []
    for saved, state in zip(edits[::-1], states[-2::-1], strict=True):
        reversals.append(song.undo(saved))
        assert song.contents() == state
    for reversal in reversals[::-1]:
        assert song.undo(reversal)["description"].startswith("Redo: ")
    assert song.contents() == states[-1]


def test_merging_units_with_different_labels_picks_neither(song):
    merged = song.post("units/merge", [seen(unit) for unit in song.get("units")[:2]])
    assert merged["unit_id"] not in song.labels()


def test_an_edit_from_a_stale_view_is_refused(song):
    unit = seen(song.get("units")[0])
    song.post("units/move", {"unit": unit, "to": {"onset_s": 0.5, "offset_s": 1}})
    assert "elsewhere" in refusal(song.send("POST", "units/delete", [unit]), 409)


def test_an_edit_that_later_work_builds_on_is_not_undone(song):
    added = song.post("units", {"recording_id": 1, "onset_s": 0.1, "offset_s": 0.4})
    ok(song.relabel(added["unit_id"], None, "splash"))
    before = song.contents()
    assert "later edits" in refusal(song.send("POST", f"edits/{added['edit_id']}/undo"), 409)
    assert song.contents() == before


def test_finding_units_again_keeps_those_that_were_edited_or_labelled(project):
    project.add_song(units=False).run("segment", settings={"preset": "humpback"})
    found = project.get("units")
    assert len(found) == song_files()[1].count(b"song.wav")
    project.post("label-sets", {"name": "Mine"})
    ok(project.relabel(found[0]["id"], None, "a"))
    shorter = {"onset_s": found[1]["onset_s"], "offset_s": found[1]["offset_s"] - 0.1}
    project.post("units/move", {"unit": seen(found[1]), "to": shorter})
    kept = project.get("units")[:2]
    run = project.run("segment", settings={"preset": "humpback", "threshold_db": 150})
    assert project.get("units") == kept
    assert "kept 2" in run["message"]


@pytest.mark.parametrize("format", ["csv", "xlsx", "raven", "audacity", "textgrid"])
def test_an_export_imports_as_the_same_units_and_labels(client, song, format):
    ok(song.relabel(1, "moan", '=HYPERLINK("x"), ä'))
    exported = song.get("exports/units", format=format)
    other = Project(client).add_song(units=False)
    other.post("tables", exported.content, name="exported")
    assert (other.get("units"), other.labels()) == (song.get("units"), song.labels())


def test_clips_are_plain_wav_in_a_folder_a_type_that_no_label_escapes(song):
    ok(song.relabel(1, "moan", "../../up"))
    clips = zipfile.ZipFile(io.BytesIO(song.get("exports/clips", labelling="set:1").content))
    paths = [name.split("/") for name in clips.namelist()]
    assert len(paths) == len(song.get("units"))
    assert all(len(path) == 2 and path[0] != ".." for path in paths)
    unit, info = song.get("units")[1], soundfile.info(io.BytesIO(clips.read("/".join(paths[1]))))
    assert (paths[1][0], info.format, info.subtype) == ("whoop", "WAV", "PCM_16")
    assert info.duration == pytest.approx(unit["offset_s"] - unit["onset_s"], abs=1e-4)


def test_finding_units_again_spares_a_blind_sample_and_does_not_undo_weeding(project):
    project.add_song(units=False).run("segment", settings={"preset": "humpback"})
    project.post("units/delete", [seen(unit) for unit in project.get("units")[:3]])
    left = project.get("units")
    project.post("label-sets/blind", {"name": "Blind", "size": 5})
    project.run("segment", settings={"preset": "humpback", "window_s": 0.02})
    now = project.get("units")
    assert min(unit["onset_s"] for unit in now) == pytest.approx(left[0]["onset_s"], abs=0.2)
    assert set(project.get("label-sets")[0]["sample"]) <= {unit["id"] for unit in now}


def test_a_preview_tells_of_clashing_labels_and_a_label_set_can_be_named(song):
    first = song.get("units")[0]
    content = table(f"song.wav,{first['onset_s']},{first['offset_s']},other")
    assert song.post("tables/preview", song_files()[1], name="t.csv")["clashes"] == []
    assert song.post("tables/preview", content, name="t.csv")["clashes"] == ["type"]
    song.post("tables", content, name="t.csv", label_set="Second")
    song.post("tables", table("song.wav,0.1,0.2,splash"), name="u.csv", label_set="Second")
    assert [each["name"] for each in song.get("label-sets")] == ["type", "Second"]


def test_a_unit_that_is_sent_twice_is_added_once(song):
    box = {"recording_id": 1, "onset_s": 0.1, "offset_s": 0.4}
    assert song.post("units", box)["unit_id"] == song.post("units", box)["unit_id"]
