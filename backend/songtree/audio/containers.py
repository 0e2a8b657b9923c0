"""How much sound a file really holds, whatever its header says.

libsndfile believes headers, and so reads part of a file without complaint when they are wrong.
"""

import os
import re
import struct
from dataclasses import dataclass
from typing import BinaryIO, Literal

_CHUNK_NAME = re.compile(rb"[A-Za-z0-9_][ -~]{3}")
_MAX_CHUNKS = 10_000
# What programs that write to a pipe put in place of a size they cannot know.
_UNKNOWN_SIZES = range(0x7FFF_0000, 0x8000_0001), range(0xFFFF_FF00, 0x1_0000_0000)
_METADATA_STARTS = (b"ID3", b"id3 ", b"TAG", b"APETAGEX", b"LIST", b"guan", b"wamd", b"iXML")
_MAX_PADDING_BYTES = 4096


@dataclass(frozen=True)
class SoundChunk:
    """The samples of a WAV or AIFF file: where they start, and their size as stated and found."""

    start: int
    stated_bytes: int
    found_bytes: int

    @property
    def is_cut_short(self) -> bool:
        # Some recorders count the header in the size.
        return self.stated_bytes > self.found_bytes + self.start


def sound_chunk(file: BinaryIO) -> SoundChunk | None:
    """Measure the samples of a RIFF, RF64 or AIFF file. None for any other file."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    magic = file.read(4)
    if magic not in (b"RIFF", b"RIFX", b"RF64", b"FORM"):
        return None
    order: Literal["little", "big"] = "little" if magic in (b"RIFF", b"RF64") else "big"
    position, long_size = 12, None
    for _ in range(_MAX_CHUNKS):
        file.seek(position)
        header = file.read(24)
        if len(header) < 8:
            return None
        size, start = int.from_bytes(header[4:8], order), position + 8
        if header[:4] == b"ds64":
            long_size = int.from_bytes(header[16:24], order)
        if header[:4] in (b"data", b"SSND"):
            if long_size is not None:
                size = long_size
            elif size > end - start and any(size in sizes for sizes in _UNKNOWN_SIZES):
                size = 0
            complete = start + size <= end and any(
                _only_metadata(file, start + size + pad, end, order) for pad in {0, size % 2}
            )
            return SoundChunk(start, size, size if complete else end - start)
        position = start + size + size % 2
    return None


def _only_metadata(
    file: BinaryIO, position: int, end: int, order: Literal["little", "big"]
) -> bool:
    """Whether the rest of the file is chunks, tags and padding, and so no more sound."""
    for seen in range(_MAX_CHUNKS):
        if end - position < 8:
            return position <= end + 1
        file.seek(position)
        ahead = file.read(_MAX_PADDING_BYTES + 1)
        if ahead.startswith(_METADATA_STARTS):
            return True
        if not any(ahead):
            return seen > 0 or len(ahead) <= _MAX_PADDING_BYTES
        if not _CHUNK_NAME.match(ahead):
            return False
        size = int.from_bytes(ahead[4:8], order)
        position += 8 + size + size % 2
    return False


@dataclass(frozen=True)
class MpegStream:
    frames: int
    """Samples per channel, counted packet by packet."""
    states_length: bool
    """Whether it has a Xing header. Without one, libsndfile guesses the length."""


_MPEG_SYNC = re.compile(rb"\xff[\xe2-\xff]|ID3[\x02-\x04]\x00")
_KBPS = {
    (1, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (1, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (2, 2): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
    (2, 3): (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}


def mpeg_stream(file: BinaryIO) -> MpegStream:
    """Count the packets of an MP3 file, stepping over tags and damage."""
    position = frames = 0
    states_length = in_step = False
    while True:
        file.seek(position)
        head = file.read(48)
        if len(head) < 10:
            return MpegStream(frames, states_length)
        if head.startswith(b"ID3"):
            position += 10 + sum((byte & 127) << 7 * (3 - i) for i, byte in enumerate(head[6:10]))
            continue
        packet = _mpeg_packet(head)
        if packet and not in_step:
            # Pictures and other tags hold stray sync words, but not two a packet apart.
            file.seek(position + packet[0])
            packet = packet if _mpeg_packet(file.read(4)) else None
        in_step = packet is not None
        if packet:
            states_length |= frames == 0 and (b"Xing" in head or b"Info" in head)
            position += packet[0]
            frames += packet[1]
        else:
            file.seek(position + 1)
            sync = _MPEG_SYNC.search(file.read(4096))
            position += 1 + (sync.start() if sync else 4090)


def _mpeg_packet(head: bytes) -> tuple[int, int] | None:
    """The bytes and samples of the layer II or III packet that starts with `head`."""
    if len(head) < 4 or head[0] != 0xFF or head[1] < 0xE0:
        return None
    version, layer = head[1] >> 3 & 3, 4 - (head[1] >> 1 & 3)
    bitrate, rate = head[2] >> 4, head[2] >> 2 & 3
    if version == 1 or layer not in (2, 3) or bitrate in (0, 15) or rate == 3:
        return None
    rate_hz = (44_100, 48_000, 32_000)[rate] // {3: 1, 2: 2, 0: 4}[version]
    samples = 576 if version != 3 and layer == 3 else 1152
    kbps = _KBPS[1 if version == 3 else 2, layer][bitrate - 1]
    return samples * kbps * 125 // rate_hz + (head[2] >> 1 & 1), samples


def ogg_fault(file: BinaryIO) -> str | None:
    """Why an Ogg file would be read only in part, if it would."""
    end = file.seek(0, os.SEEK_END)
    position, started, finished = 0, False, False
    while position < end:
        file.seek(position)
        header = file.read(27)
        if len(header) < 27 or not header.startswith(b"OggS"):
            return None if finished else "is damaged or cut short. Copy it again"
        flags, segments = struct.unpack_from("5xB20xB", header)
        if flags & 2 and started:
            return "is several Ogg streams joined end to end. Save it as one WAV or FLAC file"
        started, finished = not flags & 2, bool(flags & 4)
        position += 27 + segments + sum(file.read(segments))
    return "is cut short. Copy it again" if position > end else None
