"""What any released version stored opens whole, and can still be worked on."""

import json
import shutil

import pytest

from songtree.service.settings import Settings
from tests.conftest import ROOT
from tests.people import PASSWORD
from tests.projects import Project, ok
from tests.service.conftest import open_client

VERSIONS = sorted(path.parent for path in (ROOT / "tests/fixtures").glob("*/expected.json"))
pytestmark = pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)


def assert_holds(found, expected, where):
    """Later versions may say more, but not less and nothing else."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert found == pytest.approx(expected), where


def assert_whole(project, stored):
    for path, expected in json.loads((stored / "expected.json").read_bytes()).items():
        if path.endswith("findings"):
            expected = {"table": expected["table"]}
        assert_holds(project.get(path), expected, path)
    assert project.get("recordings/1/sound", onset_s=1, offset_s=2).content.startswith(b"RIFF")
    assert b"Butler" in project.get("runs/1/exports/report").content
    project.undo({"edit_id": project.get("edits")[0]["id"]})
    assert project.labels()[1] == "moan"
    project.run("analysis", run_id=1, settings={"kind": "repeated-runs", "runs": 2})


def test_a_data_folder(stored, tmp_path):
    shutil.unpack_archive(stored / "data.zip", tmp_path)
    with open_client(Settings(data_dir=tmp_path)) as client:
        ok(client.post("/api/session", json={"name": "owner", "password": PASSWORD}))
        assert_whole(Project(client, id=1), stored)


def test_an_archive_and_a_dictionary(stored, tmp_path):
    with open_client(Settings(data_dir=tmp_path)) as client:
        content = (stored / "project.songtree").read_bytes()
        project = Project(
            client, id=ok(client.post("/api/projects/archive?name=a", content=content))["id"]
        )
        assert_whole(project, stored)
        imported = project.post("dictionaries", (stored / "dictionary.npz").read_bytes(), name="d")
        match = project.run("match", run_id=imported["id"])
        before, now = (project.get(f"runs/{run_id}/suggestions") for run_id in (4, match["id"]))
        assert [each["type"] for each in now] == [each["type"] for each in before]
