"""Importing tables into a project that has units already."""

import io
import json
import zipfile
from collections import Counter
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from songtree.formats.writing import UnitRow, write_units
from tests.projects import Project, ok, refusal, seen

RATE_HZ = 8000
ROWS = [(1 + 2 * i, 2 + 2 * i, 100, 900, "moan" if i % 2 else "cry") for i in range(6)]


def wav(seconds=20, seed=0, channels=1):
    out = io.BytesIO()
    noise = np.random.default_rng(seed).normal(0, 0.01, (seconds * RATE_HZ, channels))
    soundfile.write(out, noise, RATE_HZ, format="WAV")
    return out.getvalue()


def table(rows, column="type"):
    lines = [f"start,end,low_hz,high_hz,{column}", *(",".join(map(str, row)) for row in rows)]
    return "\n".join(lines).encode()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def state(project, label_set_id=1):
    labels = project.labels(label_set_id)
    keys = "onset_s", "offset_s", "low_hz", "high_hz"
    return sorted((*map(u.get, keys), labels.get(u["id"], "")) for u in project.get("units"))


def set_names(project):
    return [each["name"] for each in project.get("label-sets")]


@pytest.fixture
def bare(project):
    project.post("recordings", wav(), name="a.wav")
    return project


@pytest.fixture
def imported(bare):
    bare.post("tables", table(ROWS), name="a.txt")
    return bare


CORRECTED = [
    (1.02, 2.02, 100, 900, "cry"),
    (3, 4.1, 100, 900, "moan"),
    (5, 6, 1500, 2500, "cry"),
    (7, 8, 100, 900, "whoop"),
    (11.002, 12, 100, 900, ""),
    (15, 16, 100, 900, "cry"),
]


def test_a_corrected_table_is_previewed_asked_about_applied_and_undone(imported):
    before, content = imported.contents(), table(CORRECTED)
    outcome = imported.post("tables/preview", content, name="a.txt")["outcome"]
    update = outcome["choices"]["update"]
    assert outcome["suggested"] is None
    assert [update[key] for key in ("added", "moved", "relabelled", "removed")] == [1, 4, 2, 1]
    assert "type: moan → whoop" in [change["what"] for change in update["examples"]]
    assert "`mode`" in refusal(imported.send("POST", "tables", content, name="a.txt"))
    assert imported.contents() == before
    done = imported.post("tables", content, name="a.txt", mode="update", seen=update["token"])
    assert (state(imported), set_names(imported)) == (CORRECTED, ["type"])
    assert [unit["id"] for unit in imported.get("units")] == [1, 2, 3, 4, 6, 7]
    assert imported.post("tables", content, name="a.txt")["edit_id"] is None
    imported.undo(done)
    assert imported.contents() == before


@pytest.mark.parametrize("rows", [ROWS[1:], [(*ROWS[0][:4], "grunt"), *ROWS[1:]]])
def test_a_deleted_row_or_a_changed_label_alone_is_asked_about(imported, rows):
    assert "`mode`" in refusal(imported.send("POST", "tables", table(rows), name="a.txt"))


def test_an_import_that_would_do_other_than_was_shown_is_refused(imported):
    content = table(CORRECTED)
    token = imported.post("tables/preview", content, name="a.txt")["outcome"]["choices"]["update"]
    imported.post("tables", table([*ROWS, (17, 18, 100, 900, "cry")]), name="a.txt")
    sent = imported.send(
        "POST", "tables", content, name="a.txt", mode="update", seen=token["token"]
    )
    assert "since the preview" in refusal(sent, 409)


@pytest.fixture
def corrected_here(imported):
    units = [seen(unit) for unit in imported.get("units")]
    imported.post("units/delete", [units[0]])
    far = {"onset_s": 17, "offset_s": 18, "low_hz": 100, "high_hz": 900}
    imported.post("units/move", {"unit": units[1], "to": far})
    imported.post("units/split", {"unit": units[2], "at_s": 5.5})
    ok(imported.relabel(4, "moan", "groan"))
    imported.post("units", {"recording_id": 1, "onset_s": 14, "offset_s": 14.5})
    return imported


def test_an_unchanged_table_leaves_corrections_made_here(corrected_here):
    for name in ("a.txt", "a copy.txt"):
        done = corrected_here.post("tables", table(ROWS), name=name)
        assert (done["edit_id"], done["kept"]) == (None, 6)


def test_corrections_made_here_and_in_the_table_are_both_kept(corrected_here):
    before = state(corrected_here)
    rows = [*ROWS[:4], (9.1, 10, 100, 900, "yelp")]
    corrected_here.post("tables", table(rows), name="a.txt", mode="update")
    assert state(corrected_here) == sorted({*before, rows[4]} - {ROWS[4], ROWS[5]})
    corrected_here.post("tables", table(rows), name="a.txt", mode="replace")
    assert state(corrected_here) == rows


def test_corrections_outlast_a_table_that_was_imported_with_no_record(corrected_here, client):
    with client.app.state.installation.engine.begin() as connection:
        connection.exec_driver_sql(
            f"DELETE FROM imported_tables WHERE project_id = {corrected_here.id}"
        )
    units = corrected_here.get("units")
    corrected_here.post("tables", table(ROWS), name="a.txt", mode="update")
    assert corrected_here.get("units") == units


def test_a_table_fills_a_recording_that_was_emptied(imported):
    imported.post("units/delete", [seen(unit) for unit in imported.get("units")])
    imported.post("tables", table(ROWS), name="a.txt")
    assert state(imported) == ROWS


SECOND = [(a + 0.08, b - 0.05, 150, 800, "x") for a, b, *_ in ROWS[:5]] + [(15, 16, 150, 800, "y")]


@pytest.mark.parametrize("how", [{"mode": "observer"}, {"label_set": "type 2"}])
def test_a_second_observer_labels_the_same_units_in_a_set_of_their_own(imported, how):
    done = imported.post("tables", table(SECOND), name="a.txt", **how)
    assert (done["added"], done["matched"], done["label_sets"]) == (1, 5, ["type 2"])
    assert state(imported) == [*ROWS, (15, 16, 150, 800, "")]
    assert imported.labels(2) == dict.fromkeys(range(1, 6), "x") | {7: "y"}
    for rows in (SECOND, ROWS):
        assert imported.post("tables", table(rows), name="a.txt")["edit_id"] is None


def test_two_observers_each_correct_a_table_of_the_same_name_and_boxes(imported):
    theirs = [(*row[:4], "growl") for row in ROWS[:2]] + ROWS[2:] + [(15, 16, 100, 900, "cry")]
    imported.post("tables", table(theirs), name="a.txt", mode="observer")
    mine = [*ROWS[:5], (*ROWS[5][:4], "whoop")]
    done = imported.post("tables", table(mine), name="a.txt", mode="update")
    assert (done["removed"], done["relabelled"], done["label_sets"]) == (0, 1, ["type"])
    theirs[0] = (*ROWS[0][:4], "grunt")
    imported.post("tables", table(theirs), name="a.txt", mode="update")
    assert (state(imported)[:6], state(imported, 2)) == (mine, theirs)


def test_blank_cells_clear_no_labels_unless_a_mode_is_chosen(imported):
    rows = [(*ROWS[0][:4], "whoop"), *((*row[:4], "") for row in ROWS[1:])]
    imported.post("tables", table(rows), name="a.checked.txt", label_set="type")
    assert state(imported) == [rows[0], *ROWS[1:]]


def test_an_export_may_lose_all_the_rows_of_one_recording_and_spares_later_work(imported):
    imported.post("recordings", wav(seed=1), name="b.wav")
    imported.post("tables", table(ROWS[:2]), name="b.txt")
    name, content = download(imported, "csv")
    imported.post("recordings", wav(seed=2), name="later.wav")
    imported.post("tables", table(ROWS[2:3]), name="later.txt")
    content = b"\n".join(line for line in content.splitlines() if not line.startswith(b"a.wav"))
    assert "remove 6" in refusal(imported.send("POST", "tables", content, name=name))
    assert imported.post("tables", content, name=name, mode="update")["kept"] == 1
    assert state(imported) == ROWS[:3]


def test_exported_metadata_does_not_come_back_as_labels(bare):
    bare.post("tables", b"start,end\n1,2", name="a.txt")
    ok(bare.send("PATCH", "recordings/1", {"fields": {"song type": "A", "singer": "B"}}))
    name, content = download(bare, "csv")
    assert bare.post("tables", content, name=name)["edit_id"] is None


def test_a_column_may_name_absent_recordings_without_their_ending(project):
    project.post("recordings", wav(), name="reef1.wav")
    content = b"Track,start,end,call\nreef2,1,2,moan\nreef10,3,4,cry"
    assert "“Track”" in refusal(project.send("POST", "tables", content, name="log.csv"))


def test_a_former_name_is_not_one_more_recording(bare):
    ok(bare.send("PATCH", "recordings/1", {"name": "A.wav"}))
    for name in ("units.csv", "a.txt"):
        assert bare.post("tables/preview", table(ROWS), name=name)["problem"] is None
    bare.post("recordings", wav(seed=1), name="b.wav")
    reading = json.dumps({"times_from": "sequence"})
    bare.post("tables", b"start,end\n1,2\n23,24", name="A.txt", reading=reading)
    assert [(u["recording_id"], u["onset_s"]) for u in bare.get("units")] == [(1, 1), (2, 3)]


def test_two_observers_tables_can_be_sent_together_again(bare):
    theirs = [(*row[:4], "growl") for row in ROWS] + [(15, 16, 100, 900, "cry")]
    both = zipped({"a.one.txt": table(ROWS), "a.two.txt": table(theirs)})
    bare.post("tables", both, name="both.zip")
    assert bare.post("tables", both, name="both.zip")["edit_id"] is None


def test_a_table_that_meets_found_units_by_chance_asks_nothing(project):
    project.add_song(20, units=False).run("segment", settings={"preset": "humpback"})
    first, second, *rest = found = project.get("units")
    rows = [(first["onset_s"], first["offset_s"])]
    rows += [(u["onset_s"] + 0.03, u["offset_s"]) for u in rest]
    content = "start,end\n" + "".join(f"{start:.2f},{end:.2f}\n" for start, end in rows)
    project.post("tables", content.encode(), name="song.csv")
    assert (len(project.get("units")), second in project.get("units")) == (len(found), True)


def test_rows_can_be_added_as_new_units(imported):
    imported.post("tables", table(SECOND), name="a.txt", mode="new")
    assert state(imported) == sorted(ROWS + SECOND)


def test_updating_one_table_leaves_the_units_of_another(imported):
    birds = [(1.2, 1.4, 2000, 3000, "tit"), (17, 18, 2000, 3000, "tit")]
    imported.post("tables", table(birds), name="a.birds.txt")
    imported.post("tables", table(ROWS[1:]), name="a.v2.txt", mode="update")
    assert state(imported) == sorted(ROWS[1:] + birds)


def test_the_chosen_label_set_is_obeyed(imported):
    rows = [(*row[:4], "other") for row in ROWS]
    imported.post("tables", table(rows, "call"), name="b.txt", label_set="type")
    assert (state(imported), set_names(imported)) == (rows, ["type"])


def test_rounded_times_move_nothing(bare):
    bare.post("tables", table([(1.23456, 2.34567, 101.26, 900.04, "a")]), name="a.txt")
    rounded = table([(1.23, 2.35, 101.3, 900, "a")])
    assert bare.post("tables", rounded, name="a.txt", mode="replace")["edit_id"] is None


def test_many_tables_are_one_edit_and_one_with_a_doubt_stops_it(project):
    names = [f"site{i}/0600" for i in range(3)]
    for seed, name in enumerate(names):
        project.post("recordings", wav(13, seed), name=f"{name}.wav")
    members = {f"{name}.txt": table(ROWS) for name in names}
    members["site1/0600.txt"] = b"start,end,type\n1000,2000,cry"
    before, batch = project.contents(), zipped(members)
    preview = project.post("tables/batch/preview", batch, name="t.zip")
    assert [bool(each["problem"]) for each in preview["tables"]] == [False, True, False]
    assert preview["outcome"]["choices"]["update"]["added"] == 12
    assert "site1/0600.txt" in refusal(project.send("POST", "tables", batch, name="t.zip"))
    answer = preview["tables"][1]["answers"][0]["reading"]
    batch = zipped(members | {"readings.json": json.dumps({"site1/0600.txt": answer})})
    done = project.post("tables", batch, name="t.zip")
    assert (done["added"], set_names(project)) == (13, ["type"])
    project.undo(done)
    assert project.contents() == before


def test_two_observers_tables_sent_together_do_not_double_the_units(bare):
    batch = zipped({"a.first.csv": table(ROWS), "a.second.csv": table(SECOND)})
    assert "`mode`" in refusal(bare.send("POST", "tables", batch, name="t.zip"))
    done = bare.post("tables", batch, name="t.zip", mode="observer")
    assert (done["added"], done["label_sets"]) == (7, ["type", "type 2"])


def test_a_table_may_name_two_identical_files(bare):
    assert bare.post("recordings", wav(), name="copy.wav")["duplicate_of"] == "a.wav"
    content = b"file,start,end,type\na.wav,1,2,x\ncopy.wav,1,2,x\ncopy.wav,3,4,y"
    done = bare.post("tables", content, name="t.csv")
    assert [row[::4] for row in state(bare)] == [(1, "x"), (3, "y")]
    assert "copy.wav is in this project as a.wav" in done["notes"][0]


def test_a_nul_in_a_label_is_dropped(bare):
    out = io.BytesIO()
    write_units(
        "xlsx", [UnitRow("a.wav", 0, 1, 2, None, None, {"type": "owl\0"})], ["type"], {}, out
    )
    bare.post("tables", out.getvalue(), name="a.xlsx")
    bare.post("tables", table([(3, 4, 100, 900, "ow\0l")]), name="b.csv")
    assert bare.labels() == {1: "owl", 2: "owl"}


def test_a_table_without_channels_goes_on_the_chosen_one_and_then_stays_there(project):
    project.post("recordings", wav(channels=2), name="a.wav")
    project.post("tables", table(ROWS), name="a.txt", reading='{"channel": 2}')
    assert {unit["channel"] for unit in project.get("units")} == {1}
    assert project.post("tables", table(ROWS), name="a.txt")["edit_id"] is None


def download(project, format):
    reply = project.get("exports/units", format=format)
    return unquote(reply.headers["content-disposition"].partition("''")[2]), reply.content


@pytest.mark.parametrize("format", ["csv", "xlsx", "raven", "audacity", "textgrid"])
@pytest.mark.parametrize("sets", [["Unit Type"], ["site", "Dunlop & Fournet: 2", "NA"]])
def test_an_export_comes_back_as_the_same_label_sets(client, imported, format, sets):
    ok(imported.send("DELETE", "label-sets/1"))
    ok(imported.send("PATCH", "recordings/1", {"fields": {"singer": "W1", "species": "Mn"}}))
    for number, name in enumerate(sets, 2):
        imported.post("label-sets", {"name": name})
        ok(imported.relabel(number, None, name, number))
    name, content = download(imported, format)
    assert imported.post("tables", content, name=name)["edit_id"] is None
    other = Project(client)
    other.post("recordings", wav(), name="a.wav")
    other.post("tables", content, name=name)
    assert sorted(list(other.labels(n + 1).values()) for n in range(len(set_names(other)))) == [
        [each] for each in sorted(sets)
    ]
    assert len(sets) > 1 or set_names(other) == sets


def test_metadata_is_exported_with_the_units(imported):
    ok(imported.send("PATCH", "recordings/1", {"fields": {"site": "=Maui", "start": "noon"}}))
    assert download(imported, "csv")[1].decode().splitlines()[:2] == [
        "file,onset_s,offset_s,type,channel,low_hz,high_hz,site,start of recording",
        "a.wav,1.000000,2.000000,cry,1,100.0,900.0,'=Maui,noon",
    ]


LABELS = st.sampled_from(["", "moan", "cry", "NA", "=1", "007", "très aigu"])
BANDS = st.sampled_from([(None, None), (100, 900), (120.5, 850), (2000, 3000)])


@st.composite
def unit_rows(draw):
    onset_ms = draw(st.integers(0, 8000))
    return UnitRow(
        draw(st.sampled_from(["a.wav", "north/b.wav"])),
        draw(st.integers(0, 1)),
        onset_ms / 1000 + 1e-6,
        (onset_ms + draw(st.integers(20, 1500))) / 1000 + 1e-6,
        *draw(BANDS),
        {"type": draw(LABELS), "Second": draw(LABELS)},
    )


@st.composite
def edited(draw, row):
    shift_s, stretch_s = (draw(st.sampled_from([0, 0, 0.002, 0.02, 0.1])) for _ in range(2))
    band = draw(st.just((row.low_hz, row.high_hz)) | BANDS)
    labels = {name: draw(st.just(text) | LABELS) for name, text in row.labels.items()}
    times = row.onset_s + shift_s, row.offset_s + shift_s + stretch_s
    return UnitRow(row.file, row.channel, *times, *band, labels)


def facts(format, rows):
    """Audacity has a file a label set, and TextGrids have no frequencies."""
    return Counter(
        (
            *(row.file, row.channel, round(row.onset_s, 6), round(row.offset_s, 6)),
            *(() if format == "textgrid" else (row.low_hz, row.high_hz)),
            *(row.labels.get(name, "") for name in ("type", "Second")),
        )
        for row in rows
    )


def held_by(project):
    names = {each["id"]: each["name"] for each in project.get("recordings")}
    sets = {each["name"]: project.labels(each["id"]) for each in project.get("label-sets")}
    assert list(sets) == ["type", "Second"]
    return [
        UnitRow(
            names[unit["recording_id"]],
            *(unit[key] for key in ("channel", "onset_s", "offset_s", "low_hz", "high_hz")),
            {name: labels.get(unit["id"], "") for name, labels in sets.items()},
        )
        for unit in project.get("units")
    ]


def written(format, rows):
    out, files = io.BytesIO(), ["a.wav", "north/b.wav"]
    lengths_s, rates_hz = dict.fromkeys(files, 10), dict.fromkeys(files, RATE_HZ)
    return "x" + write_units(
        format, rows, ["type", "Second"], lengths_s, out, rates_hz
    ), out.getvalue()


@pytest.mark.parametrize("format", ["csv", "xlsx", "raven", "audacity", "textgrid"])
@settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_export_edit_and_import_again_gives_exactly_the_edited_table(client, format, data):
    project = Project(client)
    # Each channel keeps a boxed row, as a format with a file for each has no file for none.
    anchors = [
        UnitRow(file, channel, 9.700001, 9.900001, 100, 900, {"type": "end", "Second": "end"})
        for file in ("a.wav", "north/b.wav")
        for channel in (0, 1)
    ]
    for seed, file in enumerate(["a.wav", "north/b.wav"]):
        project.post("recordings", wav(10, seed, 2), name=file)
    rows = data.draw(st.lists(unit_rows(), max_size=8))
    project.post("tables", written("csv", anchors + rows)[1], name="first.csv")
    for _ in range(2):
        name, content = download(project, format)
        assert project.post("tables", content, name=name)["edit_id"] is None
        kept = [row for row in held_by(project) if row not in anchors and data.draw(st.booleans())]
        rows = anchors + [data.draw(edited(row)) for row in kept if row.offset_s < 9.6]
        rows += data.draw(st.lists(unit_rows(), max_size=2))
        before = project.contents()
        done = project.post("tables", written(format, rows)[1], name=name, mode="update")
        assert facts(format, held_by(project)) == facts(format, rows)
        if done["edit_id"]:
            undone = project.undo(done)
            assert project.contents() == before
            project.undo(undone)
