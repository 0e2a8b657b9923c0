import io
import json
import shutil
import zipfile

import pytest

from songtree.service.projects.archive import archive_members
from songtree.service.web.downloads import zip_stream
from tests.projects import Project, ok, refusal, song_files
from tests.service.conftest import open_client


def open_archive(client, content, **query):
    params = {"name": "p.songtree", **query}
    return client.post("/api/projects/archive", params=params, content=content)


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at:][1:]


def rewritten(content, change):
    source, out = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    members = {name: source.read(name) for name in source.namelist()}
    change(members)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def everything(project):
    paths = ["runs", "edits", "display", "runs/1/tree", "runs/1/names", "runs/2/findings"]
    sound = project.get("recordings/1/sound", onset_s=1, offset_s=2).content
    return project.contents(), [project.get(path) for path in paths], sound


def test_another_installation_gets_everything_and_can_undo_its_history(clustered, new_settings):
    ok(clustered.send("PUT", "runs/1/names/0", {"name": "first"}))
    ok(clustered.send("PUT", "display", {"low_hz": 10, "high_hz": 900, "window_s": 0.1}))
    relabelled = ok(clustered.relabel(1, "moan", "né\tw"))
    with open_client(new_settings()) as client:
        copy = Project(client, id=ok(open_archive(client, clustered.get("archive").content))["id"])
        assert everything(copy) == everything(clustered)
        copy.undo(relabelled)
        assert copy.labels()[1] == "moan"
        added = copy.post("units", {"recording_id": 1, "onset_s": 0, "offset_s": 0.5})
        assert added["unit_id"] > max(unit["id"] for unit in clustered.get("units"))


def test_an_archive_from_before_a_table_or_a_column_existed_opens(client, finished):
    def older(members):
        manifest = json.loads(members["songtree.json"])
        manifest["tables"].remove("cuts")
        members["songtree.json"] = json.dumps(manifest)
        del members["tables/cuts.jsonl"]
        members["tables/edits.jsonl"] = members["tables/edits.jsonl"].replace(b'"undone"', b'"x"')

    copy = Project(client, id=ok(open_archive(client, rewritten(finished[1], older)))["id"])
    assert everything(copy) == everything(finished[0])


def newer(members):
    members["songtree.json"] = json.dumps(json.loads(members["songtree.json"]) | {"format": 99})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (newer, "newer songtree"),
        (lambda members: members.pop("tables/labels.jsonl"), "incomplete"),
        (lambda members: members.update({"tables/units.jsonl": b""}), "do not fit"),
        (lambda members: members.update({"tables/units.jsonl": b'{"id": 1}'}), "damaged"),
        (lambda members: members.clear() or members.update(big=bytes(2**28)), "expand"),
    ],
)
def test_a_faulty_archive_is_refused_with_the_cause_and_leaves_nothing(
    client, finished, storage, change, cause
):
    before = ok(client.get("/api/projects")), set(storage.project(1).root.parent.iterdir())
    assert cause in refusal(open_archive(client, rewritten(finished[1], change)))
    assert (
        ok(client.get("/api/projects")),
        set(storage.project(1).root.parent.iterdir()),
    ) == before


def opened(client, content, **query):
    reply = ok(open_archive(client, content, **query))
    return Project(client, id=reply["id"]), " ".join(reply["losses"])


def test_a_download_that_was_cut_short_is_refused_and_can_be_salvaged(client, finished):
    assert "cut short" in refusal(open_archive(client, finished[1][:100_000]))
    copy, losses = opened(client, finished[1][:100_000], salvage=True)
    assert all(part in losses for part in ("cut short", "song.wav", "run 1", "run 2"))
    assert copy.contents()[1:] == finished[0].contents()[1:]


def test_a_flipped_bit_costs_only_what_it_hit(client, finished):
    source, content = finished
    archive = zipfile.ZipFile(io.BytesIO(content))
    audio = next(each for each in archive.infolist() if each.filename.startswith("audio/"))
    copy, losses = opened(client, flipped(content, audio.header_offset + 5000))
    assert ("song.wav is damaged" in losses, "run" in losses) == (True, False)
    assert copy.get("recordings")[0]["lost"] == "damaged"
    assert copy.post("recordings", song_files(120)[0], name="song.wav")["mended"]
    assert everything(copy)[::2] == everything(source)[::2]

    at = archive.getinfo("runs/1/attempt-1/distances.npy").header_offset + 5000
    copy, losses = opened(client, flipped(content, at))
    assert ("run 1" in losses, "run 2" in losses) == (True, False)
    assert [run["state"] for run in copy.get("runs")] == ["done", "failed"]
    assert copy.contents() == source.contents()

    for at in (content.index(b"tables/units"), content.rindex(b"tables/units")):
        copy, losses = opened(client, flipped(content, at))
        assert (losses, everything(copy)) == ("", everything(source))


def test_a_damaged_table_is_salvaged_row_by_row(client, finished):
    source, content = finished
    damaged = flipped(flipped(content, content.index(b'"onset_s"')), content.index(b"written_by"))
    assert "salvage" in refusal(open_archive(client, damaged))
    copy, losses = opened(client, damaged, salvage=True)
    assert all(part in losses for part in ("songtree.json", "table of units", "1 row of labels"))
    assert copy.get("units") == source.get("units")[1:]
    assert copy.labels().items() == source.labels().items() - {(1, source.labels()[1])}
    added = copy.post("units", {"recording_id": 1, "onset_s": 0, "offset_s": 0.5})
    assert added["unit_id"] > max(source.labels())


def test_an_archive_of_a_damaged_project_holds_the_rest_and_names_the_loss(
    client, clustered, storage
):
    files = storage.project(clustered.id)
    shutil.rmtree(files.root / "audio")
    shutil.rmtree(files.run(2))
    content = clustered.get("archive").content
    named = zipfile.ZipFile(io.BytesIO(content)).read("NOT INCLUDED.txt").decode().splitlines()
    assert named == clustered.get("losses")
    assert ("song.wav is missing" in named[0], "run 2" in named[1]) == (True, True)
    copy, losses = opened(client, content)
    assert losses == " ".join(named)
    assert copy.contents() == clustered.contents()
    assert copy.get("runs/1/tree") == clustered.get("runs/1/tree")


def test_a_run_that_is_deleted_meanwhile_is_no_loss(client, clustered):
    ok(clustered.send("PUT", "runs/1/names/0", {"name": "first"}))
    pieces = zip_stream(archive_members(client.app.state.installation, clustered.id))
    start = next(pieces)
    ok(clustered.send("DELETE", "runs/1"))
    copy, losses = opened(client, start + b"".join(pieces))
    assert (losses, copy.get("runs"), copy.contents()) == ("", [], clustered.contents())


def test_no_member_is_written_outside_the_project(client, finished, storage):
    extra = {"../escaped.json": b"{}", "runs/1/../../../escaped.json": b"{}"}
    ok(open_archive(client, rewritten(finished[1], lambda members: members.update(extra))))
    assert not list(storage.root.parent.rglob("escaped.json"))
