"""Audio files that seek exactly, and spans of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

Samples = NDArray[np.float32]


class SequentialFile(soundfile.SoundFile):  # type: ignore[misc]
    """A file read straight through.

    soundfile seeks after every read of a seekable file, which is slow in FLAC and garbles MP3.
    """

    def seekable(self) -> bool:
        return False

    def to_end(self, block_frames: int) -> Iterator[Samples]:
        """Blocks of shape (frames, channels)."""
        while len(block := self.read(block_frames, dtype="float32", always_2d=True)):
            yield block


@dataclass(frozen=True)
class Audio:
    """A recording on disk. `decoding.admit` makes one from a user's file. Channels count from 0."""

    path: Path
    rate_hz: int
    channels: int
    frames: int
    sha256: str = ""
    """Of the user's file, where it is known already."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def read(self, channel: int, onset_s: float, offset_s: float) -> Samples:
        """The samples of one channel between two times, cut to the length of the recording."""
        start, stop = (
            min(max(round(time_s * self.rate_hz), 0), self.frames) for time_s in (onset_s, offset_s)
        )
        if stop <= start:
            return np.empty(0, np.float32)
        with SequentialFile(self.path) as sound:
            sound.seek(start)
            samples = sound.read(stop - start, dtype="float32", always_2d=True)
        return np.ascontiguousarray(samples[:, channel])

    def blocks(self, channel: int, block_frames: int) -> Iterator[Samples]:
        """One channel from start to end, a block at a time."""
        with SequentialFile(self.path) as sound:
            for block in sound.to_end(block_frames):
                yield np.ascontiguousarray(block[:, channel])


@dataclass(frozen=True)
class Span:
    """Where one unit lies."""

    audio: Audio
    channel: int
    onset_s: float
    offset_s: float
    low_hz: float | None = None
    high_hz: float | None = None
    """The bottom and top of the unit's box, if it has one."""

    def read(self) -> Samples:
        return self.audio.read(self.channel, self.onset_s, self.offset_s)
