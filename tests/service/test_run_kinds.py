"""A kind of run is one record. This adds the one that the docs show, to a copy of the package."""

import re
import shutil
from pathlib import Path

import songtree
from tests.conftest import ROOT
from tests.projects import Project, ok, seen
from tests.servers import Server

IMPORTS = """from typing import Literal
from songtree.service.results.job import Job
from songtree.service.runs.kinds.kind import RunKind, Work
from songtree.wording import count
"""


def test_the_documented_kind_of_run_is_computed_marked_and_archived(tmp_path, monkeypatch):
    package = shutil.copytree(Path(songtree.__file__).parent, tmp_path / "backend/songtree")
    shutil.copytree(ROOT / "alembic", tmp_path / "alembic")
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    kinds = package / "service/runs/kinds"
    record = re.search(r"^class CountRequest.*?(?=^```)", page, re.S | re.M)[0]
    (kinds / "counting.py").write_text(IMPORTS + record)
    union = (kinds / "__init__.py").read_text()
    (kinds / "__init__.py").write_text(
        "from songtree.service.runs.kinds.counting import CountRequest\n"
        + union.replace("    SegmentRequest |", "    CountRequest | SegmentRequest |")
    )
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    with Server(data_dir=tmp_path / "data") as server:
        project = Project(server.client).add_song()
        units = project.get("units")
        assert project.run("count")["message"] == f"{len(units)} units"
        project.post("units/delete", [seen(units[0])])
        archive = project.get("archive").content
        opened = ok(server.client.post("/api/projects/archive?name=a", content=archive))
        (run,) = Project(server.client, id=opened["id"]).get("runs")
        assert (run["state"], run["provenance"]["changed"]) == ("done", ["units"])
