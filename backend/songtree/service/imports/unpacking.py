"""Many tables sent as one zip file."""

import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from songtree.errors import InputError, explain
from songtree.formats.annotations import Reading
from songtree.formats.sheets import MAX_TABLE_BYTES
from songtree.wording import MAX_NAME_LENGTH

MAX_TABLES = 50_000
READINGS = "readings.json"
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/)")
_READINGS = TypeAdapter(dict[str, Reading])


@dataclass(frozen=True)
class Sent:
    name: str
    path: Path
    reading: Reading


def tables_in(path: Path, name: str, reading: Reading) -> list[Sent]:
    """The file itself or, if it is a zip and no workbook, its members, unpacked beside it."""
    if not zipfile.is_zipfile(path):
        return [Sent(name, path, reading)]
    try:
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return [Sent(name, path, reading)]
            return _unpack(archive, path.parent, name, reading)
    except ValidationError as error:
        raise InputError(f"{name}, {READINGS}: {explain(error.errors())}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise InputError(f"{name} is a damaged or encrypted zip file.") from None


def _unpack(archive: zipfile.ZipFile, folder: Path, name: str, common: Reading) -> list[Sent]:
    members = [m for m in archive.infolist() if not m.is_dir() and not _HIDDEN.search(m.filename)]
    # `zipfile` never gives more of a member than its declared size.
    if len(members) > MAX_TABLES or sum(m.file_size for m in members) > MAX_TABLE_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_TABLES:,} files or {MAX_TABLE_BYTES >> 20:,} MB."
        )
    own = _READINGS.validate_json(archive.read(READINGS)) if READINGS in archive.namelist() else {}
    sent = []
    for number, member in enumerate(m for m in members if m.filename != READINGS):
        with archive.open(member) as packed, (folder / f"{number}.table").open("wb") as file:
            shutil.copyfileobj(packed, file)
        given = own.get(member.filename, Reading()).model_dump(exclude_none=True)
        shown = member.filename.replace("\\", "/")[-MAX_NAME_LENGTH:]
        sent.append(Sent(shown, folder / f"{number}.table", common.model_copy(update=given)))
    if not sent:
        raise InputError(f"{name} holds no tables.")
    return sent
