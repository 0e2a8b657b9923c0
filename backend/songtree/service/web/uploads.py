"""Files sent as the raw body of a request, streamed to a scratch folder."""

import hashlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import anyio
import anyio.to_thread
from fastapi import Depends, Query, Request

from songtree.service.web.context import Db, Site
from songtree.service.web.schemas import Name

RAW_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@dataclass(frozen=True)
class Upload:
    """Its folder is deleted when the request ends, so move the file out to keep it."""

    name: str
    path: Path
    sha256: str


async def _receive(
    request: Request,
    site: Site,
    db: Db,
    name: Annotated[Name, Query(description="The file's name, with its folders if any")],
) -> AsyncIterator[Upload]:
    # An upload can take an hour, which is too long to hold a database connection.
    await anyio.to_thread.run_sync(db.commit)
    with site.storage.scratch() as folder:
        path = folder / "upload"
        digest = hashlib.sha256()
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in request.stream():
                digest.update(chunk)
                await file.write(chunk)
        yield Upload(name.replace("\\", "/"), path, digest.hexdigest())


Uploaded = Annotated[Upload, Depends(_receive, scope="function")]
