import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from songtree.errors import InputError
from songtree.installation import Installation
from songtree.operations.backup import back_up, restore
from songtree.operations.schema import MIGRATIONS, migrate
from songtree.settings import Settings
from tests.people import bearer
from tests.projects import Project, ok
from tests.service.conftest import open_client
from tests.service.test_archive import everything


def test_health_says_that_a_laptop_needs_no_broker(client):
    health = ok(client.get("/api/health"))
    assert (health["status"], health["database"], health["broker"]) == ("ok", True, None)


def test_a_folder_that_another_server_holds_is_refused(client):
    second = Installation(client.app.state.installation.settings)
    with pytest.raises(InputError, match="Another songtree"), second.held():
        pass


def test_data_from_a_newer_version_is_refused(new_settings):
    site = Installation(new_settings())
    with site.held(), site.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(InputError, match="newer songtree"), site.held():
        pass


@pytest.mark.parametrize("ending", ["pass", "raise RuntimeError"])
def test_a_sqlite_upgrade_is_backed_up_first_keeps_rows_and_is_all_or_nothing(tmp_path, ending):
    settings = Settings(data_dir=tmp_path / "data")
    with open_client(settings) as client:
        units = len(Project(client).add_song().get("units"))
    site = Installation(settings)
    with site.engine.connect() as connection:
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    later = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "later.py").write_text(
        "import sqlalchemy as sa\nfrom alembic import op\n"
        f"revision, down_revision = 'later', '{revision}'\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('projects', recreate='always') as table:\n"
        "        table.add_column(sa.Column('extra', sa.Text))\n"
        f"    {ending}\n"
    )
    if ending == "pass":
        migrate(site.engine, later)
    else:
        with pytest.raises(RuntimeError):
            migrate(site.engine, later)
    site.engine.dispose()
    for name, upgraded in [("", ending == "pass"), (f".revision-{revision}", False)]:
        with closing(sqlite3.connect(settings.data_dir / f"songtree.sqlite{name}")) as database:
            assert database.execute("SELECT count(*) FROM units").fetchone() == (units,)
            columns = [row[1] for row in database.execute("PRAGMA table_info(projects)")]
            assert ("extra" in columns) == upgraded


def test_a_backup_restored_on_an_empty_server_gives_back_everything(
    new_settings, finished, tmp_path
):
    with open_client(new_settings(accounts=True)) as client:
        site = client.app.state.installation
        owner, viewer = bearer(site, "owner"), bearer(site, "viewer")
        ok(Project(client, headers=owner).send("DELETE", "", confirm="Test"))
        opened = ok(client.post("/api/projects/archive?name=a", content=finished[1], headers=owner))
        project = Project(client, id=opened["id"], headers=owner)
        ok(project.send("PUT", "members/viewer", {"role": "viewer"}))
        before = everything(project.seen_by(viewer)), project.get("members")
        assert back_up(site, tmp_path / "backup") == 1

    settings = new_settings()
    damaged = shutil.copytree(tmp_path / "backup", tmp_path / "damaged")
    (damaged / "2.songtree").write_bytes(b"")
    with pytest.raises(InputError, match=r"2\.songtree"):
        restore(Installation(settings), damaged)
    assert restore(Installation(settings), tmp_path / "backup") == 1
    with pytest.raises(InputError, match="already has data"):
        restore(Installation(settings), tmp_path / "backup")
    with open_client(settings) as client:
        restored = Project(client, id=project.id, headers=viewer)
        assert (everything(restored), restored.get("members")) == before
        assert Project(client, headers=owner).id == project.id + 1


def test_a_folder_is_not_taken_over_by_another_database(new_settings):
    settings = new_settings()
    with open_client(settings) as client:
        Project(client).add_song()
    for path in settings.data_dir.glob("songtree.sqlite*"):
        path.unlink()
    other = Installation(new_settings().model_copy(update={"data_dir": settings.data_dir}))
    with pytest.raises(InputError, match="does not belong"), other.held():
        pass
