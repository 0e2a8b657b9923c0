import csv
import io

import pytest
import xlsxwriter

from songtree.errors import InputError
from songtree.formats import sheets
from songtree.formats.cells import number
from songtree.formats.placing import rows_without_audio
from songtree.formats.reading import Reading, UnclearTableError, read_table

CLEAN = "file,start,end,call type\na.wav,1.5,2.25,très aigu\nb.wav,1003,1004.5,007\n"
UNITS = [("a.wav", 1.5, 2.25, "très aigu"), ("b.wav", 1003, 1004.5, "007")]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tType\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **corrections):
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t", "t.csv", Reading(**corrections))

    return read


def units(annotations):
    return [(r.file, r.onset_s, r.offset_s, *r.labels.values()) for r in annotations.rows]


def workbook(**pages):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for title, rows in pages.items():
            page = book.add_worksheet(title)
            for place, row in rows.items():
                page.write_row(place, row)
    return out.getvalue()


def test_real_tables_give_their_answers(shared):
    answers = list(csv.DictReader((shared / "formats/answers.csv").read_text().splitlines()))
    assert answers
    for answer in answers:
        path = shared / "formats" / answer["file"]
        table = read_table(path, path.name)
        rows = rows_without_audio(table)
        expected = [float(answer[key]) for key in ["units", "first_onset_s", "first_offset_s"]]
        assert [len(rows), rows[0].onset_s, rows[0].offset_s] == pytest.approx(expected, abs=1e-6)
        assert read_table(path, path.name, table.reading).rows == rows


@pytest.mark.parametrize(
    ("file", "labels"),
    [
        ("formats/raven/blank_label_cell.txt", {"Species": "WOTH"}),
        ("formats/raven/tarsier_resaved_by_R.txt", {"Sex": "M"}),
        ("formats/raven/rat_usv_type_multifile.txt", {"USV TYPE": "22-kHz"}),
        ("formats/raven/resaved_as_csv.csv", {}),
        ("formats/csv/warbler_selection_table.csv", {"elm": "a"}),
        ("formats/textgrid/short_utf16.TextGrid", {"phonemes": "ð"}),
        ("formats/sonic_visualiser/regions_duration_header.csv", {}),
        (
            "data/humpback/20151023T122324.Table.1.selections.txt",
            {"Unit Type": "A", "Description": "ascending moan"},
        ),
    ],
)
def test_the_labels_that_a_biologist_means_are_chosen(shared, file, labels):
    assert list(read_table(shared / file, file).rows[0].labels.items()) == list(labels.items())


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("csv/das_bengalese.csv", "milliseconds"),
        ("koe/songs_export_no_times.csv", "no column of start times"),
        ("avisoft/measurements_no_onsets.csv", "no column of start times"),
        ("raven/rat_usv_type_multifile.txt", "no File Offset"),
        ("raven/Phae.long1.wav", "not a table"),
    ],
)
def test_real_tables_that_cannot_be_settled_name_the_cause(shared, file, cause):
    with pytest.raises(InputError, match=cause):
        rows_without_audio(read_table(shared / "formats" / file, file))


@pytest.mark.parametrize(
    ("file", "band"),
    [
        ("csv/warbler_selection_table.csv", (4079.25, 8489.25)),
        ("audacity/spinetail_extended.txt", (6441.064453, 12296.577148)),
        ("sonic_visualiser/storm_petrel_boxes.xml", (231.4, 7836.13)),
    ],
)
def test_frequencies_come_out_in_hertz(shared, file, band):
    row = read_table(shared / "formats" / file, file).rows[0]
    assert (row.low_hz, row.high_hz) == pytest.approx(band)


SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.encode("cp1252"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Calls from start to end, Maui 2019\n\n" + CLEAN + "Checked twice\n",
    "title of numbers": "2019,12\n" + CLEAN,
    "total": CLEAN + "Total,1004.5,1006.75,\n",
    "no-break space": CLEAN.replace("s a", "s\xa0a"),
    "upper case": CLEAN.replace("file,start,end", "FILE,Start (s),END"),
    "repeated header": CLEAN.replace("b.wav", CLEAN.split("\n")[0] + "\nb.wav"),
    "trailing separators": CLEAN.replace("aigu", "aigu,").replace("007", "007,"),
    "thousands": CLEAN.replace("1003,1004.5", '"1,003.0",1 004.5'),
    "clock times": CLEAN.replace("1003,1004.5", "16:43,0:16:44.5"),
    "milliseconds": "file,onset_ms,offset_ms,label\na.wav,1500,2250,très aigu\n"
    "b.wav,1003000,1004500,007",
    "durations": "file,onset,duration_ms,label\na.wav,1.5,750,très aigu\nb.wav,1003,1500,007",
    "R's write.table": '"file" "start" "end" "label"\n"1" "a.wav" 1.5 2.25 "très aigu"\n'
    '"2" "b.wav" 1003 1004.5 "007"\n',
    "workbook": workbook(
        Notes={"A1": ["Read me"]},
        Calls={
            "B2": ["Maui"],
            "B4": ["file", "start", "end", "type"],
            "B5": UNITS[0],
            "B7": UNITS[1],
        },
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    assert units(read(SAVED[way])) == UNITS


@pytest.mark.parametrize("label", ["", ",label"])
def test_a_table_without_labels_gives_unlabelled_units(read, label):
    table = read(f"file,onset_s,offset_s{label}\na.wav,0,90{label[:1]}\n")
    assert (units(table), table.reading.label_columns) == ([("a.wav", 0, 90)], [])


def test_a_file_column_that_is_blank_throughout_names_no_recording(read):
    assert units(read("file,onset_s,offset_s,label\n,1,2,a\n")) == [(None, 1, 2, "a")]


def test_a_lone_frequency_measurement_is_not_a_band(read):
    assert read("Begin Time (s),End Time (s),Max Freq (Hz)\n1,2,500\n").rows[0].high_hz is None


def test_unknown_columns_are_offered_for_correction(read):
    content = "Saison 2019\nDébut;Fin;Cri\n1500;2250;a\n"
    with pytest.raises(UnclearTableError) as caught:
        read(content)
    assert caught.value.columns == ["Début", "Fin", "Cri"]
    table = read(content, onset_column="Début", offset_column="Fin", time_unit="ms")
    assert units(table) == [(None, 1.5, 2.25, "a")]


def test_times_in_samples_need_a_rate(read):
    content = "onset_sample,offset_sample\n500,1500\n"
    with pytest.raises(UnclearTableError, match="sample rate"):
        read(content)
    assert units(read(content, rate_hz=1000)) == [(None, 0.5, 1.5)]


def test_ravens_views_of_one_selection_are_one_unit(read):
    rows = ["1\tWaveform 1\t2\t1\t2\t", "2\tWaveform 1\t1\t1\t2\tb", "1\tSpectrogram 1\t2\t1\t2\ta"]
    table = read(RAVEN + "\n".join(rows))
    assert [(row.channel, row.labels["Type"]) for row in table.rows] == [(1, "a"), (0, "b")]


def test_ditto_marks_in_a_raven_table_do_not_swallow_rows(read):
    table = read(RAVEN + "".join(f'{i}\tSpectrogram 1\t1\t{i}\t9\t"\n' for i in range(4)))
    assert [row.labels["Type"] for row in table.rows] == ['"'] * 4


def test_point_labels_are_left_out_with_a_note(read):
    table = read("1\t2\ta\n3\t3\tboat\n")
    assert units(table) == [(None, 1, 2, "a")]
    assert "no length: 2." in table.notes[0]


def test_another_tier_can_be_chosen(shared):
    path = shared / "formats/textgrid/short_three_tiers.TextGrid"
    table = read_table(path, path.name, Reading(tier="word"))
    assert (table.tiers, len(table.rows)) == (["phone", "word"], 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        (CLEAN + "a.wav,x,2,a", "row 4: “start” is “x”"),
        (CLEAN + "a.wav,1,inf,a", "row 4: “end” is “inf”"),
        (CLEAN + "a.wav,1,,a", "row 4: “end” is empty"),
        (CLEAN + "a.wav,3,2,a", "row 4: the unit ends at 2 s, before"),
        (CLEAN + "a.wav,-3,2,a", "row 4: the unit starts at -3 s"),
        (CLEAN + ",1,2,a", "row 4: “file” is empty"),
        (CLEAN + "a.wav,1,2,up, down", "row 4 has 5 cells"),
        (CLEAN + 'a.wav,1,2,"up\na.wav,3,4,b', "row 4: a quotation mark"),
        (CLEAN + 'a.wav,"1,234","1,235",a', "row 4: “1,234”.*thousands"),
        ("1\tx\ta\n3\t4\tb", "row 1: “offset_s” is “x”"),
        ("start,start,end\n1,2,3", "two columns named"),
        (
            'File type = "ooTextFile"\n"TextGrid"\n0 9 1 "IntervalTier" "a" 0 9 2 0 1 "x"',
            "cut short",
        ),
        ('<?xml version="1.0"?><!DOCTYPE sv [<!ENTITY a "b">]><sv>&a;</sv>', "entities"),
        ('<?xml version="1.0"?>\n<sv><data>', "row 2: the XML is damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (workbook(A={"A1": ["start", "end"], "XFD1000000": [1]}), "stray cells"),
    ],
    ids=lambda value: "" if len(value) > 40 else None,
)
def test_bad_tables_name_the_file_row_and_cause(read, content, message):
    with pytest.raises(InputError, match=rf"^t\.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    "limit", ["MAX_TABLE_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_LINE_CHARACTERS"]
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 1)
    with pytest.raises(InputError, match=r"larger than|more than|too long"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("2:03:04.5", 7384.5), ("3:04,5", 184.5), ("1 234,5", 1234.5), ("1:75", None), ("inf", None)],
)
def test_numbers_are_read_as_people_write_them(cell, expected):
    assert number(cell) == expected
