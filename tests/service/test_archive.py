import io
import json
import zipfile

import pytest

from tests.projects import Project, ok, refusal
from tests.service.conftest import open_client


def open_archive(client, content):
    return client.post("/api/projects/archive", params={"name": "p.songtree"}, content=content)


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


def altered(members):
    name = next(name for name in members if name.startswith("audio/"))
    members[name] = members[name][:-2] + b"xy"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (newer, "newer songtree"),
        (altered, "altered"),
        (lambda members: members.pop("tables/labels.jsonl"), "incomplete"),
        (lambda members: members.pop("runs/1/units.npy"), "run 1"),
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


def test_a_download_that_was_cut_short_is_refused(client, finished):
    assert "cut short" in refusal(open_archive(client, finished[1][:100_000]))


def test_no_member_is_written_outside_the_project(client, finished, storage):
    extra = {"../escaped.json": b"{}", "runs/1/../../../escaped.json": b"{}"}
    ok(open_archive(client, rewritten(finished[1], lambda members: members.update(extra))))
    assert not list(storage.root.parent.rglob("escaped.json"))
