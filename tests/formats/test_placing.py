from pathlib import Path

import pytest

from songtree.audio.decoding import admit
from songtree.audio.files import find_audio
from songtree.audio.source import Audio
from songtree.errors import InputError
from songtree.formats.placing import place
from songtree.formats.reading import Reading, UnclearTableError, read_table

TEN_S = Audio(Path("unused"), 8_000, 1, 80_000)
RECORDINGS = dict.fromkeys(["north/a.flac", "south/a.flac", "Été 1.2.WAV", "b.wav"], TEN_S)
SEQUENCE = "Selection,Begin Time (s),End Time (s),Begin File\n1,1,2,a.wav\n2,{},{},b.wav\n"


@pytest.fixture
def placed(tmp_path):
    def placed(content, name="t.csv", recordings=RECORDINGS, **corrections):
        (tmp_path / "t").write_text(content, encoding="utf-8")
        return place(read_table(tmp_path / "t", name, Reading(**corrections)), recordings)

    return placed


@pytest.mark.parametrize(
    ("file", "recording"),
    [
        ("B.WAV", "b.wav"),
        ("b", "b.wav"),
        ("/home/me/b.aif", "b.wav"),
        ("C:\\Data\\South\\a.wav", "south/a.flac"),
        ("e\u0301te\u0301 1.2", "Été 1.2.WAV"),
    ],
)
def test_a_name_in_a_table_finds_its_recording(placed, file, recording):
    assert placed(f"file,start,end\n{file},1,2")[0].recording == recording


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("b.Table.1.selections.txt", "b.wav"),
        ("b_labels.txt", "b.wav"),
        ("b.wav.csv", "b.wav"),
        ("north/a.txt", "north/a.flac"),
        ("Été 1.2.txt", "Été 1.2.WAV"),
    ],
)
def test_a_table_without_file_names_goes_by_its_own_name(placed, name, recording):
    assert placed("1\t2\tx", name)[0].recording == recording


def test_the_user_or_a_lone_recording_settles_what_names_do_not(placed):
    with pytest.raises(UnclearTableError, match="which recording"):
        placed("1\t2\tx")
    assert placed("1\t2\tx", recording="b.wav")[0].recording == "b.wav"
    assert placed("1\t2\tx", recordings={"c.wav": TEN_S})[0].recording == "c.wav"


def test_a_name_can_be_mapped_to_a_recording(tmp_path):
    (tmp_path / "t").write_text("file,start,end\nold.wav,1,2")
    table = read_table(tmp_path / "t", "t", Reading(recordings={"old.wav": "b.wav"}))
    assert place(table, RECORDINGS)[0].recording == "b.wav"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("c.wav,1,2,1", "no recording named “c.wav”"),
        ("a.wav,1,2,1", "could be any of north/a.flac, south/a.flac"),
        ("y/b.wav,1,2,1", "different folders"),
        ("b.wav,1,2,2", "channel 2, but b.wav has 1"),
        ("b.wav,9,10.1,1", "past the end of b.wav"),
    ],
)
def test_a_row_that_fits_no_recording_is_named(placed, row, cause):
    with pytest.raises(InputError, match=rf"^t\.csv, row 3: .*{cause}"):
        placed(f"file,start,end,channel\nx/b.wav,1,2,1\n{row}")


def test_rounding_and_a_band_past_nyquist_are_trimmed(placed):
    (unit,) = placed("file,start,end,low_hz,high_hz\nb.wav,9,10.004,100,9000")
    assert (unit.offset_s, unit.low_hz, unit.high_hz) == (10, 100, 4000)


@pytest.mark.parametrize("times", [(13, 14), (3, 4)])
def test_the_audio_settles_whether_times_run_on_over_files(placed, times):
    units = placed(SEQUENCE.format(*times), recordings={"a.wav": TEN_S, "b.wav": TEN_S})
    assert [(unit.onset_s, unit.offset_s) for unit in units] == [(1, 2), (3, 4)]


def test_times_that_fit_both_ways_or_neither_are_not_guessed(placed):
    recordings = {"a.wav": Audio(Path("unused"), 8_000, 1, 24_000), "b.wav": TEN_S}
    with pytest.raises(UnclearTableError, match="run on"):
        placed(SEQUENCE.format(5, 6), recordings=recordings)
    assert (
        placed(SEQUENCE.format(5, 6), recordings=recordings, times_from="sequence")[1].onset_s == 2
    )
    with pytest.raises(InputError, match=r"row 3.*File Offset"):
        placed(SEQUENCE.format(50, 60), recordings=recordings)


def test_file_offsets_and_file_lengths_agree_on_a_real_sequence(shared, tmp_path):
    folder = shared / "formats/raven"
    recordings = {n: admit(p, n, tmp_path / n) for n, p in find_audio(folder).items()}
    path = folder / "waveform_and_spectrogram_multifile.txt"
    stated, summed = (
        place(read_table(path, path.name, Reading(file_offset_column=column)), recordings)
        for column in (None, "")
    )
    assert (stated[-1].recording, stated[-1].onset_s) == ("Phae.long4.wav", 0.145)
    assert [u.offset_s for u in summed] == pytest.approx([u.offset_s for u in stated], abs=0.001)


def test_a_layer_drawn_at_another_sample_rate_is_queried(shared, tmp_path):
    path = shared / "formats/sonic_visualiser/audiomoth_boxes.xml"
    recordings = {"a": admit(shared / "formats/audio/audiomoth_48k.WAV", "a", tmp_path / "a")}
    with pytest.raises(UnclearTableError, match=r"44100 Hz.*48000 Hz"):
        place(read_table(path, path.name), recordings)
    table = read_table(path, path.name, Reading(rate_hz=48_000))
    assert place(table, recordings)[0].onset_s == 0.025
