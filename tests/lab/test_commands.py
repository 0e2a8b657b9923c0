"""The commands that look after a server, when their database or their disk lets them down."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from songtree.cli import main
from songtree.service.settings import Settings
from tests.lab.test_faults import small_disk  # noqa: F401 - a fixture
from tests.projects import Project, ok, refusal
from tests.servers import SONGTREE, Process, Server, environment, free_port
from tests.service.conftest import open_client
from tests.service.test_recordings import tone

COMMANDS = ["serve --no-browser", "worker", "worker --check", "migrate", "account ann", "backup b"]


def songtree(*arguments, **settings):
    command = [*SONGTREE, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True)


@pytest.fixture
def complaints(tmp_path, monkeypatch):
    """What each command says as it gives up."""
    (tmp_path / "old").mkdir()
    (tmp_path / "old/backup.json").write_text('{"projects": [], "tables": {}}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setenv("SONGTREE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("SONGTREE_BROKER_URL", f"redis://127.0.0.1:{free_port()}/0")

    def complaints(url):
        monkeypatch.setenv("SONGTREE_DATABASE_URL", url)
        for command in [*COMMANDS, "restore old"]:
            if url or command != "worker":
                monkeypatch.setattr(sys, "argv", ["songtree", *command.split()])
                with pytest.raises(SystemExit) as ended:
                    main()
                yield ended.value.code

    return complaints


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://songtree:s3cret@127.0.0.1:{closed}/songs", "is not answering"),
        ("postgresql://songtree:s3cret@127.0.0.1:{port}/absent", '"absent" does not exist'),
        ("postgresql://nobody:s3cret@127.0.0.1:{port}/postgres", '"nobody" does not exist'),
        ("postgresql://songtree:a@s3cret@127.0.0.1:{closed}/songs", "as %40"),
        ("postgresql://songtree:s3cret/songs", "must look like"),
        ("mysql://songtree:s3cret@127.0.0.1:{closed}/songs", "must look like"),
        ("s3cret", "must look like"),
    ],
)
def test_a_database_that_cannot_be_reached_is_explained(complaints, postgres, url, cause):
    for said in complaints(url.format(port=postgres.port, closed=free_port())):
        assert (cause in said, "s3cret" in said, "\n" in said) == (True, False, False), said


def test_a_postgres_url_is_understood(postgres, tmp_path):
    url = postgres.new_database().replace("postgresql:", "postgres:")
    with open_client(Settings(data_dir=tmp_path, database_url=url)) as client:
        assert Project(client).get("units") == []


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_damaged_sqlite_file_is_named_and_left_alone(complaints, tmp_path, kept):
    with open_client(Settings(database_url=None, broker_url=None)) as client:
        Project(client)
    path = tmp_path / "data/songtree.sqlite"
    path.write_bytes(damaged := path.read_bytes()[:kept].ljust(path.stat().st_size, b"x"))
    assert {"songtree.sqlite is damaged" in said for said in complaints("")} == {True}
    assert path.read_bytes() == damaged


@pytest.fixture
def stored(tmp_path):
    """The path of the one recording of an installation in `tmp_path / "data"`."""
    with open_client(Settings(data_dir=tmp_path / "data")) as client:
        Project(client).add_song()
    return next(tmp_path.glob("data/projects/1/audio/*"))


def test_a_backup_or_a_restore_that_is_not_whole_says_so_in_its_exit_code(stored, tmp_path):
    stored.unlink()
    for command, data in [("backup", "data"), ("restore", "new")]:
        done = songtree(command, tmp_path / "backup", data_dir=tmp_path / data)
        assert (done.returncode, "song.wav is missing" in done.stderr) == (3, True), done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals and named pipes")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_backup_that_is_stopped_leaves_nothing(stored, tmp_path, stop):
    # Reading a pipe waits for ever, which holds the backup part way.
    stored.unlink()
    os.mkfifo(stored)
    # A shell's background jobs, and so their children, ignore Ctrl+C unless told otherwise.
    as_at_a_terminal = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [*SONGTREE[:-1], f"{as_at_a_terminal}; {SONGTREE[-1]}"]
    command += ["backup", tmp_path / "out/backup"]
    with Process(command, env=environment(data_dir=tmp_path / "data")) as backup:
        with stored.open("wb"):
            assert list(tmp_path.glob("out/*/backup/1.songtree"))
            backup.process.send_signal(stop)
        assert backup.process.wait(240) == 128 + stop
        assert list((tmp_path / "out").iterdir()) == []


def fill(disk):
    with pytest.raises(OSError, match="No space"), (disk / "filler").open("ab") as file:
        file.write(bytes(shutil.disk_usage(disk).total))


def test_on_a_full_disk_a_backup_is_made_and_room_is_given_back(small_disk, tmp_path_factory):  # noqa: F811
    rows = "".join(f"a.wav,{i / 50_000},{i / 50_000 + 0.1},a\n" for i in range(30_000))
    with open_client(Settings(data_dir=small_disk)) as client:
        Project(client).add_song()
        many = Project(client)
        many.post("recordings", tone(440), name="a.wav")
        many.post("tables", f"file,onset_s,offset_s,type\n{rows}".encode(), name="a.csv")
        removed = Project(client).add_song()
        ok(removed.send("DELETE", "recordings/1"))
    fill(small_disk)
    backup = tmp_path_factory.mktemp("elsewhere") / "backup"
    done = songtree("backup", backup, data_dir=small_disk)
    assert (done.returncode, len(list(backup.iterdir()))) == (0, 4), done.stderr
    fill(small_disk)
    with Server(data_dir=small_disk) as server:
        song, many, removed = (Project(server.client, id=each) for each in (1, 2, 3))
        fill(small_disk)
        assert "make room" in refusal(song.relabel(1, song.labels()[1], "x"), 507)
        assert song.get("archive").content.startswith(b"PK")
        fill(small_disk)
        ok(many.send("DELETE", "", confirm="Test"))
        fill(small_disk)
        assert ok(removed.send("DELETE", "removed-audio"))["recordings"] == 1
        ok(song.relabel(1, song.labels()[1], "x"))
        assert [each["id"] for each in ok(server.client.get("/api/projects"))] == [3, 1]
