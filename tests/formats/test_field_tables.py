"""Tables as other programs and people really write them: read right, or asked about."""

import datetime
import io
from pathlib import Path

import pytest
import xlsxwriter

from songtree.audio.source import Audio
from songtree.errors import InputError
from songtree.formats.placing import place, rows_without_audio
from songtree.formats.reading import Reading, UnclearTableError, read_table

RAVEN = "Selection,View,Channel,Begin Time (s),End Time (s)"


def lasting(rate_hz=8000, channels=1, **seconds):
    """`site1__a=10` is ten seconds of site1/a.wav."""
    return {
        f"{name.replace('__', '/')}.wav": Audio(Path("unused"), rate_hz, channels, rate_hz * length)
        for name, length in seconds.items()
    }


class Trial:
    def __init__(self, path, content, name="t.csv", recordings=None):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.path, self.name, self.recordings = path, name, recordings

    def rows(self, **reading):
        self.table = read_table(self.path, self.name, Reading(**reading))
        if self.recordings is None:
            return rows_without_audio(self.table)
        return place(self.table, self.recordings)

    def spans(self, **reading):
        return [
            (*[getattr(row, "recording", None)][: bool(self.recordings)], *times)
            for row in self.rows(**reading)
            for times in [(round(row.onset_s, 6), round(row.offset_s, 6))]
        ]

    def labels(self, **reading):
        return [dict(row.labels) for row in self.rows(**reading)]

    def asks(self, cause):
        """The corrections on offer."""
        with pytest.raises(UnclearTableError, match=cause) as caught:
            self.rows()
        assert caught.value.answers or caught.value.fields
        assert caught.value.columns
        return [answer.reading for answer in caught.value.answers]

    @property
    def notes(self):
        return " ".join(self.table.notes)


@pytest.fixture
def trial(tmp_path):
    return lambda *arguments, **more: Trial(tmp_path / "t", *arguments, **more)


def workbook(*rows):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        page, clock = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        for index, row in enumerate(rows):
            for column, value in enumerate(row):
                is_time = isinstance(value, datetime.timedelta)
                page.write(index, column, value, clock if is_time else None)
    return out.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "file,start,end\nreef2/dawn.wav,1,2"),
        ("reef1/t.csv", "file,start,end\nD:\\reef2\\dawn.wav,1,2"),
        ("t.csv", "folder,file,start,end\nlagoon,dawn.wav,1,2"),
        ("reef2/dawn.Table.1.selections.txt", "1\t2"),
        ("tables/lagoon/dawn.txt", "1\t2"),
        ("reef2/log.csv", "file,start,end\ndawn.wav,1,2"),
    ],
)
def test_a_table_of_another_folder_asks(trial, name, content):
    table = trial(content, name, lasting(reef1__dawn=9))
    assert {"folders": "ignore"} in table.asks("folder")
    assert table.spans(folders="ignore") == [("reef1/dawn.wav", 1, 2)]


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("tables/dawn.txt", "audio__dawn"),
        ("Raven selections/reef1/dawn.txt", "wav__reef1__dawn"),
        ("reef1/checked/dawn_labels (1).txt", "reef1__dawn"),
        ("reef1_tables/dawn.txt", "reef1_audio__dawn"),
    ],
)
def test_folders_that_only_sort_kinds_of_file_agree(trial, name, recording):
    recordings = lasting(**{recording: 9}, other=9)
    assert trial("1\t2", name, recordings).spans() == [(next(iter(recordings)), 1, 2)]


@pytest.mark.parametrize(
    "name",
    [
        "take2.txt",
        "take1_2.txt",
        "take1.2.txt",
        "owl.Table.1.selections.txt",
        "owl.wav.csv",
        "owl_annotations.csv",
        "20240501_0600.TextGrid",
    ],
)
def test_a_table_named_after_an_absent_recording_asks(trial, name):
    assert trial("1\t2", name, lasting(take1=9)).asks("not here") == [{"recording": "take1.wav"}]


@pytest.mark.parametrize(
    "name", ["labels.txt", "observer2.csv", "take1 final.txt", "Maui 2019.csv"]
)
def test_a_table_with_a_plain_name_goes_on_the_only_recording(trial, name):
    assert trial("1\t2", name, lasting(take1=9)).spans() == [("take1.wav", 1, 2)]


def test_a_column_of_file_names_is_known_by_its_values(trial):
    table = trial("Sound,start,end,call\na.wav,1,2,x\nb.wav,3,4,y", recordings=lasting(a=9))
    assert table.asks("no recording named “b.wav”") == [{"absent": "skip"}]
    assert (table.spans(absent="skip"), "b.wav" in table.notes) == ([("a.wav", 1, 2)], True)
    bare = trial("Aufnahme,start,end,call\ntake1,1,2,x\ntake2,3,4,y", recordings=lasting(take1=9))
    assert bare.asks("like a recording's name")[0] == {"file_column": "Aufnahme"}


def test_a_column_of_sites_may_name_the_folders(trial):
    content = "site,file,start,end\nreefB,dawn.wav,1,2"
    table = trial(content, recordings=lasting(reefA__dawn=9, reefB__dawn=9))
    assert table.spans(**table.asks("folder")[0]) == [("reefB/dawn.wav", 1, 2)]
    assert trial(content, recordings=lasting(reefA__dawn=9)).asks("folder")
    assert trial(content, recordings=lasting(reefB__dawn=9)).spans() == [("reefB/dawn.wav", 1, 2)]


def test_begin_path_tells_recordings_of_one_name_apart(trial):
    content = f"{RAVEN},Begin File,Begin Path,File Offset (s)\n"
    content += "1,S,1,1,2,x.wav,E:\\data\\n\\x.wav,1\n2,S,1,12,13,x.wav,E:\\data\\s\\x.wav,3"
    assert trial(content, recordings=lasting(n__x=9, s__x=9)).spans() == [
        ("n/x.wav", 1, 2),
        ("s/x.wav", 3, 4),
    ]
    assert [row.file for row in trial(content).rows()] == ["n/x.wav", "s/x.wav"]


def test_file_offset_without_file_names_asks_and_follows_the_sequence(trial):
    content = f"{RAVEN},File Offset (s)\n1,S,1,1,2,1\n2,S,1,20,21,4"
    table = trial(content, "a.Table.1.selections.txt", lasting(a=9, b=7, c=9))
    (answer,) = table.asks("sequence of files")
    assert table.spans(**answer) == [("a.wav", 1, 2), ("c.wav", 4, 5)]
    with pytest.raises(InputError, match="none of the recordings"):
        trial(content, table.name, lasting(a=9, c=9)).rows(**answer)
    with pytest.raises(InputError, match="no Begin File"):
        trial(content).rows()


def test_a_sequence_whose_first_file_has_no_rows_can_be_chosen(trial):
    table = trial(f"{RAVEN},Begin File\n1,S,1,12,13,b.wav", recordings=lasting(a=9, b=40))
    assert [table.spans(**each) for each in table.asks("run on")] == [
        [("b.wav", 3, 4)],
        [("b.wav", 12, 13)],
    ]
    assert table.spans(times_from="sequence") == [("b.wav", 3, 4)]
    table.name = "b.Table.1.selections.txt"
    assert table.spans() == [("b.wav", 12, 13)]


def test_a_file_between_those_that_a_sequence_names_counts(trial):
    content = f"{RAVEN},Begin File\n1,S,1,1,2,f8.wav\n2,S,1,55,56,f10.wav"
    table = trial(content, recordings=lasting(f8=40, f9=9, f10=40))
    assert [table.spans(**each)[1][1] for each in table.asks("run on")] == [6, 15]
    table = trial(content, recordings=lasting(f8=25, f9=25, f10=25))
    assert (table.spans()[1], "f9.wav" in table.notes) == (("f10.wav", 5, 6), True)


@pytest.mark.parametrize("offsets", [("", "", ""), (",File Offset (s)", ",8.5", ",3")])
def test_a_selection_across_a_join_is_trimmed(trial, offsets):
    content = "{}\n1,S,1,8.5,9.7,a.wav{}\n2,S,1,12,13,b.wav{}".format(
        f"{RAVEN},Begin File{offsets[0]}", *offsets[1:]
    )
    table = trial(content, recordings=lasting(a=9, b=9))
    assert table.spans() == [("a.wav", 8.5, 9), ("b.wav", 3, 4)]
    assert "trimmed there: 2." in table.notes


def test_a_begin_time_corrected_in_a_spreadsheet_outranks_a_stale_file_offset(trial):
    table = trial(f"{RAVEN},Begin File,File Offset (s)\n1,S,1,1.05,2,a.wav,1\n2,S,1,3,4,a.wav,3")
    assert (table.spans(), "passed over" in table.notes) == ([(1.05, 2), (3, 4)], True)


def test_das_counts_channels_from_zero_and_lists_unused_types(trial):
    rows = "pulse,1,2,1\npulse,3,4,-1\nsine,,0,-1\nother,nan,nan,-1"
    table = trial(f"name,start_seconds,stop_seconds,channel\n{rows}")
    assert [row.channel for row in table.rows()] == [1, 0]
    assert "Left out 2 of the rows" in table.notes


def test_kaleidoscope(trial):
    header = "INDIR,FOLDER,IN FILE*,CHANNEL*,OFFSET*,DURATION*,Fmin,Fmax,TIME,TOP1MATCH*,MANUAL ID"
    content = f"{header}\nC:\\in,east,a.wav,1,2.5,0.5,400,900,21:00:02,cluster03,frog"
    table = trial(content, recordings=lasting(channels=2, east__a=9, west__a=9))
    (row,) = table.rows()
    assert (row.channel, row.high_hz, row.labels) == (1, 900, {"MANUAL ID": "frog"})
    assert table.spans() == [("east/a.wav", 2.5, 3)]
    assert trial(content.removesuffix("frog")).labels() == [{"TOP1MATCH*": "cluster03"}]
    bats = "INDIR,FOLDER,IN FILE,OFFSET,DURATION,AUTO ID,Fmax,Fmin\nC:,,a.wav,0,5,PIPPIP,60,44"
    assert trial(bats).rows()[0].low_hz == 44_000


BIRDNET = {
    "a.BirdNET.selection.table.txt": f"{RAVEN},Common Name,Species Code,Confidence,Begin Path,"
    "File Offset (s)\n1,S,1,0,3,nocall,nocall,1.0,/in/a.wav,0\n2,S,1,6,9,Wren,wre,0.8,/in/a.wav,6",
    "a.BirdNET.results.csv": "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
    "6.0,9.0,Troglodytes,Wren,0.8,/in/a.wav",
    "a.BirdNET.results.r.csv": "filepath,start,end,scientific_name,common_name,confidence,lat\n"
    "/in/a.wav,6.0,9.0,Troglodytes,Wren,0.8,-1",
    "a.BirdNET.results.kaleidoscope.csv": "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,"
    "common_name,confidence\n/home,in,a.wav,6.0,3.0,Troglodytes,Wren,0.8",
    "a.BirdNET.results.txt": "6.0\t9.0\tWren\t0.8",
}


@pytest.mark.parametrize("name", BIRDNET)
def test_each_of_birdnets_formats(trial, name):
    table = trial(BIRDNET[name], name, lasting(a=8, b=8))
    assert table.spans() == [("a.wav", 6, 8)]
    assert list(table.labels()[0].values()) == ["Wren"]


def test_a_birdnet_table_of_silence_gives_no_units(trial):
    name, content = next(iter(BIRDNET.items()))
    assert trial(content.rpartition("\n")[0], name, lasting(a=8)).rows() == []


def test_deepsqueak_names_detection_files_and_keeps_rejected_calls(trial):
    header = (
        "ID,File,Label,Accepted,Score,Begin Time (s),End Time (s),Low Freq (kHz),High Freq (kHz)"
    )
    rows = [
        [1, "C:\\d\\pup3 2025-01-09  2_05 PM.mat", "Flat", True, 0.9, 1, 1.1, 40, 70],
        [2, "C:\\d\\pup3 2025-01-09  2_05 PM.mat", "Noise", False, 0.2, 2, 2.1, 40, 70],
        [1, "C:\\d\\pup4.mat", "Step", 1, 0.9, 3, 3.1, 40, 70],
    ]
    recordings = lasting(250_000, pup3=4, pup4=4)
    table = trial(workbook(header.split(","), *rows), "merged_Stats.xlsx", recordings)
    assert table.spans() == [("pup3.wav", 1, 1.1), ("pup4.wav", 3, 3.1)]
    assert (table.rows()[0].low_hz, "rejected in DeepSqueak: 3" in table.notes) == (40_000, True)


def test_boxes_above_the_audio_ask_whether_it_is_slowed(trial):
    content = "start_time,end_time,low_freq,high_freq\n0.25,0.26,42000,55000"
    table = trial(content, recordings=lasting(44_100, bat=5))
    (row,) = table.rows(**table.asks("slowed")[0])
    assert (row.onset_s, row.low_hz) == (2.5, 4200)
    assert table.rows(time_expansion=1)[0].low_hz is None


def test_praats_other_forms(trial):
    text = '"Praat chronological TextGrid text file"\n0 9 ! Time domain.\n2 ! tiers\n'
    text += (
        '"TextTier" "marks" 0 9\n"IntervalTier" "calls" 0 9\n2 0 1\n""\n1 0.5\n"p"\n2 1 2\n"a"\n'
    )
    table = trial(text.encode("utf-16"))
    assert (table.spans(), table.labels()) == ([(1, 2)], [{"calls": "a"}])
    with pytest.raises(InputError, match="Save as text file"):
        trial(b"ooBinaryFile\x08TextGrid\0\0").rows()


@pytest.mark.parametrize("times", ["file,onset_s,offset_s", "file,start,end"])
@pytest.mark.parametrize(
    ("columns", "cells", "label", "left_out"),
    [
        ("annotator,call_type", "JK,moan", "call_type", "annotator"),
        ("site,vocalization", "Maui,moan", "vocalization", "site"),
        ("Observer name,date,Ruf", "JK,2024-05-01,moan", "Ruf", "Observer name, date"),
        ("peak_freq,snr,f1,call_type", "440,12,880,moan", "call_type", "peak_freq, snr, f1"),
        ("recorded_by,n_pulses,call", "JK,3,moan", "call", "recorded_by, n_pulses"),
        ("tide,harmonics,call", "high,3,moan", "call", "tide, harmonics"),
        ("mic_type,vocalisation", "omni,moan", "vocalisation", "mic_type"),
        ("annotation_date,call", "2024-05-01,moan", "call", "annotation_date"),
        ("channel,context,motif", "1,feeding,moan", "motif", "context"),
        ("Unit ID,quality", "moan,good", "Unit ID", "quality"),
        ("profile,notes", "moan,faint", "profile", "notes"),
        ("syllable_id,id", "3,7", "syllable_id", "id"),
    ],
)
def test_the_call_type_is_the_label_and_any_column_can_be(
    trial, times, columns, cells, label, left_out
):
    table = trial(f"{times},{columns}\na.wav,1,2,{cells}\na.wav,3,4,{cells}")
    assert list(table.labels()[0]) == [label]
    assert f"labels: {left_out}." in table.notes
    assert set(table.table.label_columns) == set(columns.split(",")) - {"channel"}
    assert list(table.labels(label_columns=columns.split(","))[0].values()) == cells.split(",")


@pytest.mark.parametrize(
    "content",
    [
        "start_min,start_sec,end_min,end_sec\n1,30,1,32",
        "Start hour,Start min,Start sec,End hour,End min,End sec\n0,1,30,0,1,32",
        "start_min,start_s,end_min,end_s\n1.5,90,1.533,92",
        "start_min,start_sec,duration_s\n1,30,2",
        "Start (mm:ss),End (mm:ss)\n1:30,1:32",
        "Start (mm:ss),End (mm:ss)\n01:30:00,01:32:00",
        "Start (hh:mm:ss),End (hh:mm:ss)\n00:01:30,00:01:32",
    ],
)
def test_minutes_and_seconds(trial, content):
    assert trial(content).spans() == [(90, 92)]


@pytest.mark.parametrize(
    "content",
    [
        "start,end\n1:05:00,25:07:00",
        workbook(["start", "end"], [datetime.timedelta(minutes=m) for m in (65, 1507)]),
    ],
    ids=["csv", "xlsx"],
)
def test_minutes_and_seconds_that_a_spreadsheet_took_for_hours_ask(trial, content):
    table = trial(content)
    assert [table.spans(**each) for each in table.asks("spreadsheet")] == [
        [(65, 1507)],
        [(3900, 90_420)],
    ]


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ('start,end\n998,999\n"1,001","1,002"', (1001, 1002, None)),
        ("start\tend\n998\t1,001", (998, 1001, None)),
        ("start;end\n998;999\n1.001;1.002", (1001, 1002, None)),
        ('start,end,low_hz,high_hz\n1.5,2,800,"1,200"', (1.5, 2, 1200)),
        ('start,end,low_hz,high_hz\n1,2,"1,100","1,200"', (1, 2, 1200)),
        ("onset_s,duration\n1.5,120", (1.5, 1.62, None)),
        ("onset_s,duration\n1.4,5\n1.5,8", (1.5, 1.508, None)),
        ("start,end,low freq,high freq\n1,2,2.5,6", (1, 2, 6000)),
        ("start,end,fmin,fmax\n1,1.05,45,80", (1, 1.05, 80_000)),
        ("start,end,bottom.freq,top.freq\n1,2,2500,6000", (1, 2, 6000)),
    ],
)
def test_numbers_that_may_mean_something_else_ask(trial, content, last):
    table = trial(content)
    row = table.rows(**table.asks("thousands|milliseconds|another unit")[0])[-1]
    assert (row.onset_s, round(row.offset_s, 6), row.high_hz) == last


@pytest.mark.parametrize(
    "content",
    [
        "start;end\n1,001;2,345",
        "start,end,low,high\n1.001,2.345,100,900",
        "start,end,low,high\n1,2,60,200",
        "start,end,low_hz,high_hz\n1,2,15,25",
        "onset_s,duration_s\n1.5,120",
        'start_ms,end_ms\n"1,001,000","1,002,000"',
    ],
)
def test_plausible_numbers_raise_no_question(trial, content):
    assert len(trial(content).rows()) == 1


def test_labels_that_look_alike_are_one_and_missing_ones_are_none(trial):
    cells = ["NA", "moan b", "moan  b", "Moan b", "é", "e\u0301", "na"]
    table = trial("file,onset_s,offset_s,label\n" + "".join(f"a.wav,1,2,{c}\n" for c in cells))
    assert [each["label"] for each in table.labels()] == [
        *["", "moan b", "moan b", "Moan b", "é", "é", "na"]
    ]
    assert "NA was taken to mean no label" in table.notes
    assert "moan b and Moan b" in table.notes


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("µ", "cp1252"), ("a–b", "cp1252"), ("свист", "cp1251"), ("鳴き声", "cp932")],
)
def test_a_short_table_in_a_windows_encoding(trial, label, encoding):
    assert trial(f"start,end,label\n1,2,{label}".encode(encoding)).labels() == [{"label": label}]


def test_another_encoding_can_be_named(trial):
    table = trial("start,end,label\n1,2,świst".encode("cp1250"))
    assert table.labels(encoding="cp1250") == [{"label": "świst"}]
    with pytest.raises(InputError, match="not a text encoding"):
        table.rows(encoding="rot13")


def test_a_channel_is_given_to_rows_without_one_and_never_overruled_in_silence(trial):
    assert trial("start,end\n1,2").rows(channel=2)[0].channel == 1
    with pytest.raises(UnclearTableError, match="on channel 1, not 2"):
        trial("start,end,channel\n1,2,1").rows(channel=2)


def test_a_corrected_begin_time_outranks_the_file_offset_of_any_file(trial):
    rows = ["1,2,a,1", "6,7,a,3", "8,9,a,5", "11,12,b,1", "13.25,14,b,3", "15,16,b,5"]
    text = "\n".join(["Begin Time (s),End Time (s),Begin File,File Offset (s)", *rows])
    table = trial(text, recordings=lasting(a=10, b=10))
    assert [span[1:] for span in table.spans()] == [
        *[(1, 2), (6, 7), (8, 9)],
        *[(1, 2), (3.25, 4), (5, 6)],
    ]
    assert "in these rows: 3, 4, 6." in table.notes
