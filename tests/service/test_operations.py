import re
import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import event, text

from songtree.errors import InputError
from songtree.service.installation import Installation
from songtree.service.operations.backup import back_up, restore
from songtree.service.schema import MIGRATIONS, migrate
from songtree.service.settings import Settings
from tests.people import bearer
from tests.projects import Project, ok, song_files
from tests.service.conftest import open_client
from tests.service.test_archive import everything
from tests.service.test_losses import rot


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


def test_backup_and_restore_save_all_that_they_can_and_name_the_rest(
    new_settings, finished, tmp_path
):
    with open_client(new_settings(accounts=True)) as client:
        site = client.app.state.installation
        owner = bearer(site, "owner")
        for _ in range(6):
            ok(client.post("/api/projects/archive?name=a", content=finished[1], headers=owner))
        shutil.rmtree(site.storage.project(1).root / "audio")
        shutil.rmtree(site.storage.project(2).run(1))
        rot(next(site.storage.project(3).root.glob("audio/*")))
        rot(site.storage.project(3).attempt(2, 1) / "numbers.npz")
        losses = []

        def lose(loss):
            losses.append(loss)
            Project(client, id=6, headers=owner).send("DELETE", "", confirm="Test")

        assert back_up(site, tmp_path / "backup", lose) == 5
        assert Project(client, id=3, headers=owner).get("recordings")[0]["lost"] == "damaged"
    expected = ["1, .*song.wav is missing", "2, .*run 1", "3, .*song.wav is damaged", "3, .*run 2"]
    assert all(re.search(*pair) for pair in zip(expected, losses, strict=True))

    (tmp_path / "backup/4.songtree").write_bytes(b"")
    settings, named = new_settings(), []
    with pytest.raises(ZeroDivisionError):
        restore(Installation(settings), tmp_path / "backup", lambda loss: 1 / ("4" not in loss))
    assert restore(Installation(settings), tmp_path / "backup", named.append) == 4
    assert (named[:-1], "4.songtree cannot be opened" in named[-1]) == (losses, True)
    with open_client(settings) as client:
        projects = [Project(client, id=each, headers=owner) for each in (1, 2, 3, 5)]
        assert all(each.labels() == finished[0].labels() for each in projects)
        assert projects[0].post("recordings", song_files(120)[0], name="song.wav")["mended"]
        assert everything(projects[0]) == everything(projects[3]) == everything(finished[0])

    (tmp_path / "backup/backup.json").write_bytes(b"{")
    assert restore(Installation(new_settings()), tmp_path / "backup", named.append) == 4
    assert any("no accounts" in loss for loss in named)


def test_postgresql_plans_a_large_import_well_though_it_is_vacuumed_part_way(postgres, tmp_path):
    url, rows, read = postgres.new_database(), 4000, []
    with open_client(Settings(data_dir=tmp_path, database_url=url)) as client:
        engine = client.app.state.installation.engine

        @event.listens_for(engine, "before_cursor_execute")
        def vacuum(_connection, _cursor, statement, *_rest):
            if statement.startswith("INSERT INTO labels"):
                with psycopg.connect(url, autocommit=True) as other:
                    other.execute("VACUUM (ANALYZE, SKIP_LOCKED) units")

        @event.listens_for(engine, "after_cursor_execute")
        def tally(_connection, cursor, statement, *_rest):
            if statement.startswith("INSERT INTO labels"):
                query = "SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_xact_user_tables"
                read.extend(
                    cursor.connection.execute(f"{query} WHERE relname = 'units'").fetchone()
                )

        table = "".join(f"song.wav,{i / 100},{i / 100 + 0.005},a\n" for i in range(rows))
        project = Project(client).add_song(units=False)
        project.post("tables", f"file,onset_s,offset_s,type\n{table}".encode(), name="t.csv")
    assert rows <= max(read) < 10 * rows


def test_a_backup_saves_the_rest_of_a_sqlite_file_with_a_damaged_page(tmp_path):
    settings, losses = Settings(data_dir=tmp_path / "data"), []
    with open_client(settings) as client:
        labels = Project(client).add_song().labels()
    path = settings.data_dir / "songtree.sqlite"
    with closing(sqlite3.connect(path)) as database:
        query = (
            "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'edits'"
        )
        page, size = database.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"x" * size)
    assert back_up(Installation(settings), tmp_path / "backup", losses.append) == 1
    assert ["table of edits" in loss for loss in losses] == [True]
    restore(Installation(settings := Settings(data_dir=tmp_path / "new")), tmp_path / "backup")
    with open_client(settings) as client:
        assert Project(client, id=1).labels() == labels
