import pytest

import songtree
from tests.projects import song_files


@pytest.fixture(scope="package")
def home(tmp_path_factory):
    """The files that the examples name: a synthetic song and the table of its planted units."""
    folder = tmp_path_factory.mktemp("scripting")
    audio, table = song_files(240)
    (folder / "audio").mkdir()
    (folder / "audio/song.wav").write_bytes(audio)
    (folder / "song.csv").write_bytes(table)
    return folder


@pytest.fixture(scope="package")
def recordings(home):
    return songtree.Recordings(home / "audio")


@pytest.fixture(scope="package")
def units(home, recordings):
    return songtree.read_units(home / "song.csv", recordings)
