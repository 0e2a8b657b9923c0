import json
import re
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from songtree.service.tables import METADATA
from tests.projects import Project, ok, refusal
from tests.servers import SONGTREE
from tests.service.conftest import open_client


def test_the_migrations_give_the_tables_that_the_models_describe(client):
    with client.app.state.installation.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), METADATA) == []


def test_everything_is_still_there_after_a_restart(new_settings):
    settings = new_settings()
    with open_client(settings) as client:
        project = Project(client).add_song()
        before = project.contents()
    with open_client(settings) as client:
        assert Project(client, id=project.id).contents() == before


def test_a_foreign_host_is_refused(client):
    assert client.get("/api/projects", headers={"Host": "rebound.example"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_sites_page_can_neither_read_nor_write(client, headers):
    assert client.get("/api/projects", headers=headers).status_code == 403
    assert client.post("/api/projects", json={"name": "x"}, headers=headers).status_code == 403


def test_our_own_page_is_let_in(client):
    headers = {"Origin": "http://127.0.0.1", "Sec-Fetch-Site": "same-origin"}
    assert ok(client.post("/api/projects", json={"name": " a "}, headers=headers))["name"] == "a"


def test_any_view_can_be_reloaded_and_loads_nothing_from_elsewhere(client):
    page = client.get("/projects/1/tree", headers={"Accept": "text/html"})
    assert 'id="root"' in page.text
    assert not re.search(r"https?://", page.text)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("name", ["", "   ", "a\x00b", "x" * 501, "\ud800", 7])
def test_an_unusable_name_gets_a_sentence(client, name):
    body = json.dumps({"name": name})
    reply = client.post("/api/projects", content=body, headers={"Content-Type": "application/json"})
    assert refusal(reply).startswith("“Name” ")


def test_an_oversized_request_is_refused(client):
    assert client.post("/api/projects", content=b" " * 2**21).status_code == 413


def test_deleting_a_project_takes_its_name_and_frees_only_its_own_files(client, song, storage):
    other = Project(client).add_song()
    assert "name" in refusal(song.send("DELETE", "", confirm="Tset"))
    ok(song.send("DELETE", "", confirm="Test"))
    assert "no project" in refusal(song.send("GET", "units"), 404)
    assert not storage.project(song.id).root.exists()
    assert other.get("recordings/1/sound", onset_s=0, offset_s=1).content.startswith(b"RIFF")


def test_it_will_not_listen_beyond_this_computer_without_a_login(tmp_path):
    command = [*SONGTREE, "serve", "--host", "0.0.0.0", "--data-dir", tmp_path, "--no-browser"]
    refused = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert refused.returncode == 1
    assert "only on this computer" in refused.stderr


def test_the_web_process_starts_without_the_heavy_libraries():
    heavy = {"numba", "librosa", "sklearn", "matplotlib", "pandas"}
    assert loaded_by("songtree.service.app", heavy) == "set()"


def loaded_by(module, libraries):
    code = f"import sys, {module}; print({libraries} & set(sys.modules))"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_a_runs_process_starts_without_the_database():
    assert loaded_by("songtree.service.runs.child", {"sqlalchemy", "fastapi"}) == "set()"
