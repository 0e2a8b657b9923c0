"""Replies that are files."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO, cast
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from songtree.formats.names import safe_name
from songtree.formats.sheets import write_csv
from songtree.pipeline.findings import Table

_CHUNK = 1 << 20
_OCTETS = "application/octet-stream"

Member = tuple[str, Iterable[bytes]]
"""A name in a zip file, and its content piece by piece."""


def binary(media_type: str = _OCTETS) -> dict[str, Any]:
    """Route options that tell OpenAPI that the reply is not JSON."""
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


def _attachment(content: Iterator[bytes], stem: str, suffix: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(safe_name(stem) + suffix, safe='')}"
    return StreamingResponse(
        content, headers={"Content-Disposition": disposition}, media_type=media_type
    )


def download(stem: str, write: Callable[[BinaryIO], str]) -> Response:
    """Send what `write` writes; it returns the file's suffix. Its errors come before any byte."""
    file = SpooledTemporaryFile(16 * _CHUNK)  # noqa: SIM115 - closed when it has been sent
    suffix = write(cast(BinaryIO, file))
    file.seek(0)
    return _attachment(drain(file), stem, suffix, _OCTETS)


def download_table(stem: str, table: Table) -> Response:
    def write(out: BinaryIO) -> str:
        write_csv(table.columns, table.rows, out)
        return ".csv"

    return download(stem, write)


def download_zip(stem: str, suffix: str, members: Iterable[Member]) -> Response:
    """Stream a zip file of any size, without holding it in memory or on disk."""
    return _attachment(zip_stream(members), stem, suffix, "application/zip")


def losses_member(losses: Iterable[str]) -> Member:
    """Tells whoever unpacks a download what could not be put in it."""
    return "NOT INCLUDED.txt", (f"{loss}\r\n".encode() for loss in losses)


def pieces(path: Path) -> Iterator[bytes]:
    yield from drain(path.open("rb"))


def drain(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, _CHUNK), b"")


class _Sink(list[bytes]):
    """Collects what `zipfile` writes. It cannot seek, which makes `zipfile` stream."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


def zip_stream(members: Iterable[Member]) -> Iterator[bytes]:
    sink = _Sink()
    # Level 0, as audio hardly shrinks; but deflated, as some readers refuse a streamed stored file.
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive:
        for name, content in members:
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in content:
                    member.write(piece)
                    yield b"".join(sink)
                    sink.clear()
    yield b"".join(sink)
