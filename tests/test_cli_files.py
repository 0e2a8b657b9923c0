"""The command line on folders as they really are, and beside other people's files."""

import csv
import io
import os
import sys

import numpy as np
import pytest
import soundfile

from songtree.cli import main

RATE_HZ = 8000


@pytest.fixture
def run(monkeypatch, capfdbinary, caplog, tmp_path):
    """Gives the refusal or None, the rows of the output, and the notes."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["songtree", *map(str, arguments)])
        caplog.clear()
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or None, table_of(capfdbinary.readouterr().out), caplog.text

    return run


def table_of(content):
    return list(csv.DictReader(io.StringIO(content.decode(errors="replace"))))


def write_calls(path, seed=0, channel=0, channels=1):
    sound = np.random.default_rng(seed).normal(0, 0.003, (8 * RATE_HZ, channels))
    tone = 0.3 * np.sin(2 * np.pi * 900 * np.arange(RATE_HZ // 2) / RATE_HZ)
    for second in (1, 3, 5):
        sound[second * RATE_HZ :][: len(tone), channel] += tone
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        soundfile.write(file, sound, RATE_HZ, format="WAV")


@pytest.mark.skipif(sys.platform != "linux", reason="needs links and names that are not UTF-8")
def test_an_untidy_folder_is_read_once_and_what_is_left_out_is_named(run, tmp_path):
    audio = tmp_path / "audio"
    write_calls(audio / "a.wav")
    write_calls(audio / "a copy.wav")
    write_calls(audio / os.fsdecode("été.wav".encode("latin-1")), seed=1)
    write_calls(tmp_path / "elsewhere/b.wav", seed=2)
    (audio / "linked").symlink_to(tmp_path / "elsewhere")
    (audio / "loop").symlink_to(audio)
    (audio / "empty.wav").touch()
    refusal, _, notes = run("segment", audio, "--out", "found.csv")
    files = [row["file"] for row in table_of((tmp_path / "found.csv").read_bytes())]
    assert (refusal, files) == (None, ["a.wav"] * 3 + ["linked/b.wav"] * 3 + ["été.wav"] * 3)
    for note in ("a copy.wav is an exact copy of a.wav", "empty.wav is empty", "loop was passed"):
        assert note in notes
    assert len(run("convert", "found.csv", "--audio", audio)[1]) == 9


@pytest.mark.parametrize(
    ("options", "channel", "note"),
    [
        ([], "2", "were put on channel 2"),
        (["--channel", 2], "2", ""),
        (["--channel", 1], None, "Their sound is on channel 2"),
    ],
)
def test_units_go_on_the_chosen_channel_or_where_their_sound_is(
    run, tmp_path, options, channel, note
):
    write_calls(tmp_path / "a.wav", channel=1, channels=2)
    (tmp_path / "a.txt").write_text("1\t1.5\tx\n3\t3.5\tx\n5\t5.5\tx\n")
    _, rows, notes = run("convert", "a.txt", "--audio", "a.wav", *options)
    assert {row.get("channel") for row in rows} == {channel}
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("command", "out", "file"),
    [
        (["segment", "a.wav"], "t.csv", "t.csv"),
        (["convert", "a.txt"], "t.csv", "t.csv"),
        (["cluster", "a.wav", "--k", 2], "out", "out/units.csv"),
        (["structure", "a.txt"], "out", "out/structure.json"),
    ],
    ids=["segment", "convert", "cluster", "structure"],
)
def test_a_command_replaces_only_what_it_wrote_and_nobody_edited(run, tmp_path, command, out, file):
    write_calls(tmp_path / "a.wav")
    (tmp_path / "a.txt").write_text("".join(f"{i}\t{i}.5\t{'ab'[i % 2]}\n" for i in range(20)))
    assert [run(*command, "--out", out)[0] for _ in range(2)] == [None, None]
    (tmp_path / file).write_text("an evening's work")
    assert "overwrite" in run(*command, "--out", out)[0]
    assert (tmp_path / file).read_text() == "an evening's work"


def test_finding_nothing_on_one_channel_names_that_of_the_sound(run, tmp_path):
    write_calls(tmp_path / "a.wav", channel=1, channels=2)
    assert "the sound is on channel 2, not 1" in run("segment", "a.wav", "--out", "found.csv")[2]


def test_no_command_replaces_its_input_or_another_commands_output(run, tmp_path):
    write_calls(tmp_path / "a.wav")
    run("segment", "a.wav", "--out", "found.csv")
    run("convert", "found.csv", "--out", "again.csv")
    for table, out in [
        ("again.csv", "again.csv"),
        ("again.csv", "found.csv"),
        ("found.csv", "a.wav"),
    ]:
        assert "overwrite" in run("convert", table, "--to", "raven", "--out", out)[0]


def test_a_refusal_names_the_option_that_settles_it(run, tmp_path):
    write_calls(tmp_path / "reef1/a.wav")
    (tmp_path / "log.csv").write_text("file,start,end\nreef2/a.wav,1,2")
    for audio in (".", "reef1"):
        assert "--read folders=ignore" in run("convert", "log.csv", "--audio", audio)[0]
    for answer in ("folders=ignore", "recordings.reef2/a.wav=reef1/a.wav"):
        rows = run("convert", "log.csv", "--audio", ".", "--read", answer)[1]
        assert rows[0]["file"] == "reef1/a.wav"


def test_a_raven_box_has_height_even_without_audio(run, tmp_path):
    (tmp_path / "a.txt").write_text("1\t2\tx\n")
    run("convert", "a.txt", "--to", "raven", "--out", "raven.txt")
    (row,) = csv.DictReader((tmp_path / "raven.txt").read_text().splitlines(), delimiter="\t")
    assert float(row["High Freq (Hz)"]) > float(row["Low Freq (Hz)"])
    assert "Begin File" not in row
    assert list(run("convert", "raven.txt")[1][0]) == ["file", "onset_s", "offset_s", "label"]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("other-folder/log.csv", "--read folders=ignore"),
        ("other-folder/site2/0600.Table.1.selections.txt", "--read folders=ignore"),
        ("table-of-absent-recording/rec2.Table.1.selections.txt", "--read recording=rec1.wav"),
        ("raven-begin-path-ignored/seq.txt", [("site1/0600.wav", 1), ("site2/0600.wav", 3)]),
        ("raven-offset-without-file/a.Table.1.selections.txt", "--read times_from=sequence"),
        ("raven-second-file-only/seq.txt", "--read sequence_start=a.wav"),
        ("raven-gap-in-sequence/seq.txt", "--read sequence_holds=all"),
        ("raven-selection-spans-files/seq.txt", [("a.wav", 1), ("a.wav", 9.5), ("b.wav", 3)]),
        ("das-channel/a_annotations.csv", [("a.wav", 1), ("a.wav", 3), ("a.wav", 5)]),
        ("das-unused-type/a_annotations.csv", [("a.wav", 1)]),
        ("kaleidoscope/cluster.csv", [("a.wav", 1.5), ("a.wav", 4.5)]),
        ("birdnet-nocall/a.BirdNET.selection.table.txt", []),
        ("deepsqueak-xlsx/rat1_Stats.xlsx", [("rat1.wav", 0.1)]),
        ("time-expanded/bat.wav.csv", "--read time_expansion=10"),
        ("xlsx-nul-postgres/a.xlsx", [("a.wav", 1), ("a.wav", 3)]),
    ],
)
def test_the_public_cases(shared, run, table, expected):
    cases = shared / "cases"
    refusal, rows, _ = run("convert", cases / table, "--audio", cases / table.split("/")[0])
    if isinstance(expected, str):
        assert expected in refusal
    else:
        assert (refusal, [(row["file"], float(row["onset_s"])) for row in rows]) == (None, expected)
