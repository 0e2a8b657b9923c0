"""Compiling the kernels while the user is still adding recordings. numba keeps them on disk."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread


@contextmanager
def warming() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether the compiling is still going on."""
    command = [sys.executable, "-P", "-m", "songtree.service.runs.warming"]
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Whatever goes wrong here goes wrong in the first run too, which reports it.
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*command, folder], stdin=quiet, stderr=quiet) as child:
            # Waiting at once keeps the finished child from lingering as a zombie.
            waiter = Thread(target=child.wait, daemon=True)
            waiter.start()
            try:
                yield waiter.is_alive
            finally:
                child.kill()


def _cluster_a_little_song(folder: Path) -> None:
    import soundfile

    from songtree.audio.source import Audio, Span
    from songtree.audio.synthetic import compose
    from songtree.pipeline.clustering import cluster
    from songtree.pipeline.membership import membership
    from songtree.pipeline.settings import ClusterSettings

    song = compose(30)
    audio = Audio(folder / "song.wav", song.rate_hz, 1, len(song.samples))
    soundfile.write(audio.path, song.samples, song.rate_hz)
    spans = [Span(audio, 0, unit.onset_s, unit.offset_s) for unit in song.units]
    clustering = cluster(spans, ClusterSettings(k=2))
    audio.path.unlink()
    membership(clustering, clustering.labels())


if __name__ == "__main__":
    _cluster_a_little_song(Path(sys.argv[1]))
