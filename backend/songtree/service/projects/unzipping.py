"""Getting what can be got out of a zip file that may be damaged."""

import mmap
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from songtree.errors import InputError

MAX_EXPANSION = 100
"""Times its own size, with 64 MiB to spare for small archives."""
MAX_MEMBERS = 1_000_000
_CHUNK = 2**16
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
_HEADER = struct.Struct("<14x4s8xHH")
"""Of a member's own header: its checksum, and the lengths of its name and of its extras."""


@dataclass
class Unzipped:
    listed: bool = True
    """Whether the list of members, at the end of the file, could be read."""
    whole: set[str] = field(default_factory=set)
    damaged: set[str] = field(default_factory=set)
    """Written as far as they could be read."""


def unzip(path: Path, folder: Path, wanted: Callable[[str], object]) -> Unzipped:
    """`wanted` must pass no name that leads out of `folder`."""
    found, allowed = Unzipped(), MAX_EXPANSION * path.stat().st_size + 2**26
    failed: dict[int, str] = {}
    listed_bytes = 0
    try:
        archive = zipfile.ZipFile(path)
    except _UNREADABLE:
        found.listed = False
    else:
        with archive:
            _check_size(archive, allowed, shutil.disk_usage(folder).free)
            for member in archive.infolist():
                listed_bytes = max(listed_bytes, member.header_offset + member.compress_size)
                if _is_misstated(member) or not _extract(archive, member, folder, wanted, found):
                    failed[member.header_offset] = member.filename
    if path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            # A damaged list can end early and still look whole, so what follows it is searched.
            headers = _headers(data, 0 if failed else listed_bytes, failed)
            _inflate(
                data, ((at, name) for at, name in headers if wanted(name)), folder, found, allowed
            )
    return found


def _too_large() -> InputError:
    return InputError(f"It would expand to more than {MAX_EXPANSION} times its size.")


def _is_misstated(member: zipfile.ZipInfo) -> bool:
    """Whether its size is more than deflating can give. It is then measured as it is read."""
    return member.file_size > 1032 * member.compress_size


def _check_size(archive: zipfile.ZipFile, allowed_bytes: int, free_bytes: int) -> None:
    # `zipfile` never gives more of a member than its declared size.
    unpacked_bytes = sum(each.file_size for each in archive.infolist() if not _is_misstated(each))
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"It holds more than {MAX_MEMBERS:,} files.")
    if unpacked_bytes > allowed_bytes:
        raise _too_large()
    if unpacked_bytes > free_bytes:
        raise InputError(f"It needs {unpacked_bytes / 1e9:.1f} GB, more than the disk has free.")


def _create(path: Path) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("wb")


def _extract(
    archive: zipfile.ZipFile,
    member: zipfile.ZipInfo,
    folder: Path,
    wanted: Callable[[str], object],
    found: Unzipped,
) -> bool:
    try:
        # Opened even if it is not wanted, to learn whether its name was damaged.
        source = archive.open(member)
    except (*_UNREADABLE, OSError):
        return False
    with source:
        if wanted(member.filename):
            try:
                with _create(folder / member.filename) as out:
                    shutil.copyfileobj(source, out, 16 * _CHUNK)
            except _UNREADABLE:
                found.damaged.add(member.filename)
                return False
            found.whole.add(member.filename)
    return True


def _headers(data: mmap.mmap, start: int, listed: dict[int, str]) -> Iterator[tuple[int, str]]:
    """Where members start, by their own headers and then by the list, and their names."""
    last, at = len(data) - _HEADER.size, start - 1
    while 0 <= (at := data.find(b"PK\x03\x04", at + 1)) <= last:
        name = at + _HEADER.size
        yield at, data[name : name + _HEADER.unpack_from(data, at)[1]].decode("latin-1")
    yield from ((at, name) for at, name in listed.items() if 0 <= at <= last)


def _inflate(
    data: mmap.mmap, headers: Iterable[tuple[int, str]], folder: Path, found: Unzipped, allowed: int
) -> None:
    """`zipfile` cannot do this: it needs the list, and keeps back the end of a damaged member."""
    tried = set(found.whole)
    for header, name in headers:
        if name in tried or len(tried) > MAX_MEMBERS:
            continue
        tried.add(name)
        header_crc, _, extra_length = _HEADER.unpack_from(data, header)
        at = header + _HEADER.size + len(name) + extra_length
        stream, crc = zlib.decompressobj(-zlib.MAX_WBITS), 0
        with _create(folder / name) as out, suppress(zlib.error):
            while not stream.eof and (packed := data[at : at + _CHUNK]):
                piece = stream.decompress(packed)
                at, crc = at + len(packed) - len(stream.unused_data), zlib.crc32(piece, crc)
                if (allowed := allowed - out.write(piece)) < 0:
                    raise _too_large()
        # The checksum follows a streamed member, and is in the header of any other.
        if stream.eof and struct.pack("<I", crc) in (data[at + 4 : at + 8], header_crc):
            found.whole.add(name)
            found.damaged.discard(name)
        else:
            found.damaged.add(name)
