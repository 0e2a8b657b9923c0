"""The examples in the docs run as they are written."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from songtree.service.installation import Installation
from songtree.service.settings import Settings
from tests.conftest import ROOT
from tests.people import bearer
from tests.projects import Project, song_files
from tests.servers import Server

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """A folder with the files that the examples name, after the walk through the API."""
    if not all(map(shutil.which, ["bash", "curl", "jq"])):
        pytest.skip("needs bash, curl and jq")
    folder = tmp_path_factory.mktemp("docs")
    audio, table = song_files(240)
    (folder / "audio").mkdir()
    for name, content in [("song.wav", audio), ("audio/song.wav", audio), ("song.csv", table)]:
        (folder / name).write_bytes(content)
    with Server("--accounts", data_dir=folder / "data") as server:
        site = Installation(Settings(data_dir=folder / "data"))
        headers = bearer(site, "reader")
        site.engine.dispose()
        script = "".join(examples(ROOT / "docs/api.md", "sh"))
        env = os.environ | {"URL": server.url, "TOKEN": headers["Authorization"].split()[1]}
        command = ["bash", "-euo", "pipefail", "-c", script]
        output = subprocess.check_output(command, cwd=folder, env=env, text=True, timeout=600)
        project = Project(server.client, id=1, headers=headers)
        (folder / "models.npz").write_bytes(project.get("runs/1/exports/models").content)
    return folder, output


def test_the_walk_through_the_api_with_curl(walked):
    folder, output = walked
    assert "done: " in output
    assert "Undo: Label 1 unit" in output
    assert (folder / "units.csv").read_bytes().startswith(b"file,onset_s,offset_s,type,cluster")
    assert b"Butler" in (folder / "report.html").read_bytes()


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, "python")], ids=lambda p: p.name)
def test_the_python_examples(walked, page):
    command = [sys.executable, "-c", "".join(examples(page, "python"))]
    done = subprocess.run(command, cwd=walked[0], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
