import io

import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.projects import ok, refusal, seen, song_files

DISPLAY = {"low_hz": 0, "high_hz": 4000, "window_s": 0.032}


def tone(hz, rate_hz=16_000, seconds=1.0, format="WAV"):
    out = io.BytesIO()
    samples = 0.3 * np.sin(2 * np.pi * hz * np.arange(int(rate_hz * seconds)) / rate_hz)
    soundfile.write(out, samples, rate_hz, format=format)
    return out.getvalue()


@pytest.mark.parametrize("content", [b"", b"Selection\tView\n" * 50], ids=["empty", "text"])
def test_what_is_not_audio_is_refused_by_name_and_leaves_nothing(project, storage, content):
    assert "notes.wav" in refusal(project.send("POST", "recordings", content, name="notes.wav"))
    assert project.get("recordings") == []
    assert not storage.project(project.id).root.exists()
    assert not any(storage.scratch_root.iterdir())


def test_the_same_bytes_are_recognised_under_another_name(song):
    again = song.post("recordings", song_files()[0], name="copy.wav")
    assert (again["duplicate_of"], again["recording_id"]) == ("song.wav", 1)
    assert len(song.get("recordings")) == 1


def test_other_audio_cannot_take_a_name_that_is_in_use(song):
    assert "song.wav" in refusal(song.send("POST", "recordings", tone(440), name="song.wav"), 409)


def test_a_name_is_only_text(project, storage):
    project.post("recordings", tone(440), name="../../../outside.wav")
    (stored,) = {path.name for path in storage.project(project.id).root.rglob("*/*")}
    assert stored == project.get("recordings")[0]["sha256"]


def test_clips_become_units_labelled_by_their_folders(project):
    for name, hz, rate_hz in [
        ("S1/a.wav", 300, 8000),
        ("S1/b.ogg", 400, 48000),
        ("S2/a.wav", 500, 8000),
    ]:
        content = tone(hz, rate_hz, format=name[-3:].upper())
        project.post("recordings", content, name=name, clip=True)
    assert [(unit["onset_s"], unit["offset_s"]) for unit in project.get("units")] == [(0, 1)] * 3
    assert project.labels() == {1: "S1", 2: "S1", 3: "S2"}


def test_a_recording_is_renamed_and_still_known_by_its_other_names(song):
    song.post("recordings", song_files()[0], name="copy.wav")
    renamed = ok(song.send("PATCH", "recordings/1", {"name": "new.wav", "was_name": "song.wav"}))
    stale = song.send("PATCH", "recordings/1", {"name": "other.wav", "was_name": "song.wav"})
    assert "renamed to new.wav" in refusal(stale, 409)
    sheet = song.post("recordings/metadata", b"file,a,b\nsong.wav,1,\ncopy.wav,,2", name="m.csv")
    assert song.get("recordings")[0]["fields"] == {"a": "1", "b": "2"}
    song.undo(sheet)
    song.undo(renamed)
    assert song.get("recordings")[0]["name"] == "song.wav"


def test_a_recording_that_is_added_again_starts_afresh_and_that_can_be_undone(project):
    project.add_song(units=False).run("segment")
    found = project.get("units")
    project.post("units/delete", [seen(found[0])])
    before = project.contents()
    removed = ok(project.send("DELETE", "recordings/1"))
    again = project.post("recordings", song_files()[0], name="song.wav")
    assert "starts afresh" in again["note"]
    project.undo(again)
    project.undo(removed)
    assert project.contents() == before
    ok(project.send("DELETE", "recordings/1"))
    project.add_song(units=False).run("segment")
    assert len(project.get("units")) == len(found)


def test_removing_a_recording_can_be_undone_with_its_units_and_labels(song):
    before = song.contents()
    removed = ok(song.send("DELETE", "recordings/1"))
    assert song.get("units") == []
    song.undo(removed)
    assert song.contents() == before


def test_a_spectrogram_shows_a_tone_at_its_frequency(project):
    project.post("recordings", tone(1000), name="tone.wav")
    query = {"onset_s": 0, "offset_s": 1, "width": 50, "height": 100, **DISPLAY}
    image = np.array(
        Image.open(io.BytesIO(project.get("recordings/1/spectrogram", **query).content))
    )
    assert image.shape == (100, 50)
    brightest = np.flatnonzero(image.mean(axis=1) == image.mean(axis=1).max())
    assert brightest.mean() == pytest.approx(74.5, abs=1)


def test_ultrasound_played_slowly_comes_down_to_an_audible_pitch(project):
    project.post("recordings", tone(60_000, 384_000, 0.1), name="bat.wav")
    clip = project.get("recordings/1/sound", onset_s=0, offset_s=0.1, speed=0.05).content
    samples, rate_hz = soundfile.read(io.BytesIO(clip))
    assert len(samples) / rate_hz == pytest.approx(2, abs=0.01)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate_hz / len(samples) == pytest.approx(
        3000, abs=2
    )


def test_a_stretch_that_is_not_there_is_refused(song):
    assert "ends at" in refusal(song.send("GET", "recordings/1/sound", onset_s=70, offset_s=71))
    reply = song.send("GET", "recordings/1/sound", onset_s=0, offset_s=1, channel=1)
    assert "1 channel" in refusal(reply)


def test_the_display_suits_the_sounds_until_someone_chooses_one(song):
    suggested = song.get("display")
    assert 1500 <= suggested["high_hz"] <= 6000
    ok(song.send("PUT", "display", DISPLAY | {"high_hz": 1234}))
    assert song.get("display")["high_hz"] == 1234
    assert ok(song.send("PUT", "display")) == suggested


def test_undo_neither_strands_units_nor_gives_two_recordings_one_name(song):
    assert "later edits" in refusal(song.send("POST", "edits/1/undo"), 409)
    removed = ok(song.send("DELETE", "recordings/1"))
    song.post("recordings", tone(440), name="song.wav")
    refusal(song.send("POST", f"edits/{removed['edit_id']}/undo"), 409)
