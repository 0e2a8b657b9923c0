import csv

import numpy as np
import pytest

from songtree.audio.synthetic import THEMES
from tests.projects import Project, ok, refusal, song_files

SONG = "label-sets/1/song"


@pytest.fixture
def singers(project):
    for seed in (1, 2, 3):
        audio, table = song_files(120, seed)
        project.post("recordings", audio, name=f"{seed}.wav")
        project.post("tables", table.replace(b"song.wav", b"%d.wav" % seed), name="t.csv")
    return project


def phrases(project):
    return project.get(SONG)["structure"]["phrase_occurrences"]


def as_sent(occurrence):
    keys = ("name", "channel", "onset_s", "offset_s")
    return {key: occurrence[key] for key in keys} | {"recording_id": 1}


def test_the_planted_phrases_are_found_and_keep_their_names_when_labels_change(singers):
    found = singers.get(SONG)["structure"]["phrases"]
    assert {tuple(phrase["units"]) for phrase in found} == set(THEMES)
    first = phrases(singers)[0]["name"]
    singers.post(f"{SONG}/rename", {"level": "phrase", "name": first, "to": "opening"})
    ok(singers.relabel(1, "moan", "cry"))
    assert phrases(singers)[0]["name"] == "opening"
    ok(singers.send("DELETE", SONG))
    assert singers.get(SONG)["structure"]["origin"] == "found"


def test_a_corrected_edge_takes_its_unit_from_the_next_phrase_and_is_undone(singers):
    before = phrases(singers)
    longer = as_sent(before[0]) | {"offset_s": singers.get("units")[4]["offset_s"]}
    marking = {"level": "phrase", "was": as_sent(before[0]), "now": longer}
    saved = singers.post(f"{SONG}/mark", marking)
    after = phrases(singers)
    assert [each["positions"] for each in after[:2]] == [[0, 1, 2, 3, 4], [5, 6, 7]]
    assert after[2:] == before[2:]
    assert "elsewhere" in refusal(singers.send("POST", f"{SONG}/mark", marking), 409)
    unaware = {"level": "phrase", "now": as_sent(before[1]), "over": [as_sent(before[1])]}
    assert "elsewhere" in refusal(singers.send("POST", f"{SONG}/mark", unaware), 409)
    deleted = ok(singers.send("DELETE", "label-sets/1"))
    singers.undo(deleted)
    assert phrases(singers) == after
    singers.undo(saved)
    assert phrases(singers) == before


def test_songs_are_grouped_by_metadata_and_weighting_forgives_like_sounds(singers):
    plain = singers.get(f"{SONG}/similarity")["similarity"]
    run_id = singers.run(settings={"preset": "humpback"})["id"]
    weighted = singers.get(f"{SONG}/similarity", run_id=run_id)["similarity"]
    assert plain[0][1] < weighted[0][1] < 1
    for recording_id, year in [(1, "2016"), (2, "2016"), (3, "2017")]:
        ok(singers.send("PATCH", f"recordings/{recording_id}", {"fields": {"year": year}}))
    medians = singers.get(f"{SONG}/similarity", field="year")["medians"]
    assert [(each["group"], each["members"]) for each in medians] == [("2016", 2), ("2017", 1)]


def test_a_dictionary_travels_to_another_project_and_changes_no_label_there(client, clustered):
    trained = clustered.run(
        "dictionary", name="Calls", labelling="set:1", settings={"preset": "humpback"}
    )
    file = clustered.get(f"runs/{trained['id']}/exports/dictionary").content
    other = Project(client)
    audio, table = song_files(120, seed=2)
    other.post("recordings", audio, name="song.wav")
    other.post("tables", table, name="t.csv")
    assert "notes.npz" in refusal(other.send("POST", "dictionaries", file[:999], name="notes.npz"))
    imported = other.post("dictionaries", file, name="Calls.npz")
    assert imported["request"]["name"] == "Calls"
    before = other.contents()
    match = other.run("match", run_id=imported["id"])
    assert other.contents() == before
    suggestions = other.get(f"runs/{match['id']}/suggestions")
    assert {each["unit_id"]: each["type"] for each in suggestions} == other.labels()
    assert other.get("comparison", rows="set:1", columns=f"run:{match['id']}")["units"] > 50

    opened = client.post("/api/projects/archive?name=a", content=other.get("archive").content)
    copy = Project(client, id=ok(opened)["id"])
    assert copy.get(f"runs/{match['id']}/suggestions") == suggestions
    assert copy.get("runs/1/dictionary/sound", type_index=0, example=0).content.startswith(b"RIFF")


def test_a_recording_added_later_gets_the_names_that_were_given(singers):
    singers.post(
        f"{SONG}/rename", {"level": "phrase", "name": phrases(singers)[0]["name"], "to": "opening"}
    )
    audio, table = song_files(120, 4)
    singers.post("recordings", audio, name="song.wav")
    singers.post("tables", table, name="t.csv")
    assert (
        next(each for each in phrases(singers) if each["recording"] == "song.wav")["name"]
        == "opening"
    )


def test_a_bout_gap_that_was_only_tried_is_not_stored(singers):
    first, *_, last = dict.fromkeys(each["name"] for each in phrases(singers))
    singers.post(f"{SONG}/rename", {"level": "phrase", "name": first, "to": "opening"})
    before = [each["positions"] for each in phrases(singers)]
    singers.post(f"{SONG}/rename", {"level": "phrase", "name": last, "to": "end"}, bout_gap_s=0.01)
    assert [each["positions"] for each in phrases(singers)] == before
    piece = singers.get(SONG, bout_gap_s=0.01)["structure"]["phrase_occurrences"][0]
    singers.post(f"{SONG}/mark", {"level": "phrase", "was": as_sent(piece)}, bout_gap_s=0.01)
    assert [each["positions"] for each in phrases(singers)] == [before[0][1:], *before[1:]]


def test_a_recording_with_everything_unmarked_stays_so_also_in_a_copy(song):
    for level in ("phrase", "theme"):
        for each in song.get(SONG)["structure"][f"{level}_occurrences"]:
            last = song.post(f"{SONG}/mark", {"level": level, "was": as_sent(each)})
    song.post("label-sets", {"name": "Copy", "copy_of": "set:1"})
    for path in (SONG, "label-sets/2/song"):
        found = song.get(path)["structure"]
        assert (found["origin"], found["phrases"], found["themes"]) == ("annotated", [], [])
    song.undo(last)
    assert len(song.get(SONG)["structure"]["theme_occurrences"]) == 1
    ok(song.send("DELETE", "label-sets/2/song"))
    assert song.get("label-sets/2/song")["structure"]["phrases"]


def test_names_go_with_a_copy_and_neither_merge_nor_shift_unasked(singers):
    example = as_sent(phrases(singers)[0])
    other = next(each["name"] for each in phrases(singers) if each["name"] != example["name"])
    renaming = {"level": "phrase", "name": example["name"], "merge": False, "example": example}
    assert "already" in refusal(
        singers.send("POST", f"{SONG}/rename", renaming | {"to": other}), 409
    )
    singers.post(f"{SONG}/rename", renaming | {"to": "opening"})
    singers.post(f"{SONG}/rename", {"level": "phrase", "name": other, "to": example["name"]})
    assert "“up”" in refusal(singers.send("POST", f"{SONG}/rename", renaming | {"to": "up"}), 409)
    singers.post("label-sets", {"name": "Copy", "copy_of": "set:1"})
    assert singers.get("label-sets/2/song") == singers.get(SONG)


def test_the_similarity_download_holds_the_similarities(singers):
    rows = csv.DictReader(singers.get(f"{SONG}/similarity.csv").text.lstrip("\ufeff").splitlines())
    table = [[float(row[f"Similarity to {n}.wav"]) for n in (1, 2, 3)] for row in rows]
    assert np.allclose(table, singers.get(f"{SONG}/similarity")["similarity"], atol=1e-4)
