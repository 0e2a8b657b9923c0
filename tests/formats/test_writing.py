import csv
import io
import re
import zipfile
from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid
from scipy.cluster import hierarchy

from songtree.audio.source import Audio
from songtree.formats.names import safe_name, safe_names
from songtree.formats.newick import to_newick
from songtree.formats.placing import place
from songtree.formats.reading import read_table
from songtree.formats.writing import TableFormat, UnitRow, write_units

FILES = ["a.wav", "a.flac", "north/a.wav", "=b, c.1.wav"]
RECORDINGS = dict.fromkeys(FILES, Audio(Path("unused"), 48_000, 2, 48_000 * 200))
AWKWARD = [
    *["", "=1+1", "'=1", "-", "-1", "'-1", "@a", "+a", "'", '"', '"a"', "'\"", 'a"b', "NA", "007"],
    *["1.50", "1,5", "a;b", "a\tb", "a\nb", "a\r\nb", "\\", "#", "../..", "<r>a</r>", "_x0041_"],
    *["item [1]:", 'text = "a"', "! a", "start,end", "label", "鳴き声", "🐋"],
]
labels = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\xa0␉␊␍")
).map(str.strip)


@st.composite
def unit_rows(draw):
    onset, length = draw(st.integers(0, 10**8)), draw(st.integers(1, 10**8))
    return UnitRow(
        draw(st.sampled_from(FILES)),
        draw(st.integers(0, 1)),
        onset / 1e6,
        (onset + length) / 1e6,
        *draw(st.sampled_from([(None, None), (0, 900.5), (120.25, 4000)])),
        {"label": draw(labels), "Run 1": draw(labels)},
    )


def export(format, rows, columns):
    """The name and content of each file written."""
    out = io.BytesIO()
    suffix = write_units(
        format, rows, columns, dict.fromkeys(FILES, 200), out, dict.fromkeys(FILES, 48_000)
    )
    if suffix != ".zip":
        return {rows[0].file + suffix: out.getvalue()}
    with zipfile.ZipFile(out) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def facts(format, file, unit, labels):
    band = () if format == "textgrid" else (unit.low_hz, unit.high_hz)
    return [(file, unit.channel, unit.onset_s, unit.offset_s, *band, *label) for label in labels]


def assert_round_trip(folder, format, rows):
    columns, back = ["label", "Run 1"], []
    for name, content in export(format, rows, columns).items():
        (folder / "t").write_bytes(content)
        for unit in place(read_table(folder / "t", name), RECORDINGS):
            pairs = [(column, unit.labels.get(column, "")) for column in columns]
            if format == "audacity":
                pairs = [(name.split(".")[-2], pairs[0][1])]
            back += facts(format, unit.recording, unit, pairs)
    sent = [fact for row in rows for fact in facts(format, row.file, row, row.labels.items())]
    assert Counter(back) == Counter(sent)


@pytest.mark.parametrize("format", get_args(TableFormat))
@settings(max_examples=60)
@given(st.lists(unit_rows(), min_size=1, max_size=8))
def test_export_then_import_gives_the_same_units_and_labels(tmp_path_factory, format, rows):
    assert_round_trip(tmp_path_factory.mktemp("t"), format, rows)


@pytest.mark.parametrize("format", get_args(TableFormat))
def test_each_awkward_label_survives_alone_on_twin_units(tmp_path, format):
    for label in AWKWARD:
        row = UnitRow("a.wav", 0, 1, 2, None, None, {"label": label, "Run 1": "1"})
        assert_round_trip(tmp_path, format, [row, row])


@pytest.mark.parametrize("format", ["csv", "xlsx", "raven"])
def test_a_label_set_may_have_the_name_of_another_column(tmp_path, format):
    names = ["channel", "End", "File Offset", "peak (Hz)", "=x", "id"]
    row = UnitRow("a.wav", 0, 1, 2, None, None, dict.fromkeys(names, "9"))
    (content,) = export(format, [row], names).values()
    (tmp_path / "t").write_bytes(content)
    (back,) = read_table(tmp_path / "t", "t").rows
    assert (back.channel, back.onset_s, back.offset_s) == (0, 1, 2)
    assert list(back.labels.values()) == ["9"] * len(names)


def test_our_csv_has_optional_columns_only_when_needed():
    plain = UnitRow("a.wav", 0, 1, 2.5, None, None, {"label": "A"})
    assert list(export("csv", [plain], ["label", "cluster"]).values()) == [
        b"file,onset_s,offset_s,label,cluster\na.wav,1.000000,2.500000,A,\n"
    ]
    (content,) = export("csv", [plain, UnitRow("a.wav", 1, 1, 2, 5, 9, {})], []).values()
    assert content.splitlines()[::2] == [
        b"file,onset_s,offset_s,channel,low_hz,high_hz",
        b"a.wav,1.000000,2.000000,2,5,9",
    ]


@pytest.mark.parametrize("format", ["csv", "xlsx", "raven", "audacity"])
@pytest.mark.parametrize("label", ["=A1", "+A1", "-A1", "@A1", "\t=A1", " =A1", '"=A1"', "a\r=A1"])
def test_no_label_runs_as_a_formula(format, label):
    (content,) = export(format, [UnitRow(label, 0, 1, 2, 3, 4, {label: label})], [label]).values()
    if format == "xlsx":
        assert b"<f>" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
        return
    text = io.StringIO(content.decode(), newline="")
    rows = csv.reader(text, delimiter="," if format == "csv" else "\t")
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+\-@]", cell)]


def test_praatio_reads_our_textgrid_with_overlaps_on_their_own_tier(tmp_path):
    rows = [UnitRow("a.wav", 0, t, t + 2, None, None, {"type": f'"{t}"'}) for t in (1, 2, 3)]
    (content,) = export("textgrid", rows, ["type"]).values()
    (tmp_path / "t").write_bytes(content)
    grid = textgrid.openTextgrid(str(tmp_path / "t"), includeEmptyIntervals=False)
    assert grid.maxTimestamp == 200
    assert [[tuple(entry) for entry in tier.entries] for tier in grid.tiers] == [
        [(1, 3, '"1"'), (3, 5, '"3"')],
        [(2, 4, '"2"')],
    ]


def test_zip_members_stay_inside_the_folder_and_apart():
    files = ["../../x.wav", "/etc/x.wav", "C:\\x.wav", "A?.wav", "a*.wav", "nul.wav", ".."]
    rows = [UnitRow(file, 0, 1, 2, None, None, {}) for file in files]
    names = list(export("audacity", rows, ["../a", "..\\A"]))
    assert len({name.casefold() for name in names}) == 2 * len(files)
    assert not [n for n in names if PureWindowsPath(n).anchor or ".." in PureWindowsPath(n).parts]


@given(st.text() | st.sampled_from([".", "..", "CON", "nul.txt", "a.", "a/b", "é" * 300]))
def test_a_safe_name_is_one_ordinary_path_component(text):
    name = safe_name(text)
    assert PureWindowsPath(name).parts == (name,)
    assert not PureWindowsPath(name).is_reserved()
    assert not re.search(r'^\.|[. ]$|[<>:"|?*\x00-\x1f]', name)
    assert len(name.encode()) < 128


def test_names_that_collide_are_kept_apart():
    assert list(safe_names(["a", "A", "a (2)", "b/c", "b:c", "a"]).values()) == [
        *["a", "A (2)", "a (2) (2)", "b_c", "b_c (2)"]
    ]


def test_newick_has_branch_lengths_and_quoted_names():
    linkage = hierarchy.linkage([[0], [1], [4]], "single")
    assert to_newick(linkage, ["a", "it's", "c_(1)"]) == "('c_(1)':3,(a:1,'it''s':1):2);\n"
    assert to_newick(np.empty((0, 4)), ["a"]) == "a;\n"


def test_newick_handles_a_chain_deeper_than_the_recursion_limit():
    linkage = hierarchy.linkage(np.arange(3000.0)[:, None] ** 2, "single")
    text = to_newick(linkage, [f"u{i}" for i in range(3000)])
    assert list(map(int, re.findall(r"u(\d+)", text))) == hierarchy.leaves_list(linkage).tolist()
