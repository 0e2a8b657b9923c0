"""Where a command puts its files, never in place of somebody else's.

Beside them, a hidden folder holds each file's hash as the command left it. So the command can be
repeated, until someone edits the file.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from songtree.audio.files import sha256_of
from songtree.errors import InputError

_RECEIPTS = ".songtree"


@dataclass(frozen=True)
class Destination:
    command: str
    folder: Path
    inputs: Sequence[Path | None] = ()

    def check(self, names: Iterable[str]) -> None:
        """Refuse early what `staging` would refuse after all the work."""
        nearest = next(each for each in (self.folder, *self.folder.parents) if each.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, and not a folder. Choose another --out.")
        if nearest != self.folder and not os.access(nearest, os.W_OK):
            raise InputError(f"You may not write in {nearest}. Choose another --out.")
        for path in (self.folder / name for name in names):
            if not path.exists():
                continue
            if any(each and each.exists() and path.samefile(each) for each in self.inputs):
                raise InputError(f"The results would overwrite {path}. Choose another --out.")
            if path.is_dir():
                raise InputError(f"{path} is a folder. Give --out the name of a file.")
            if path.is_file() and path.stat().st_size and not self._is_own(path):
                raise InputError(
                    f"The results would overwrite {path}, which “songtree {self.command}” did not "
                    "write, or which has been edited since. Choose another --out, or delete it."
                )

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A folder to write into. If the block succeeds, all its files move to the destination."""
        with TemporaryDirectory(prefix="songtree-") as scratch:
            yield Path(scratch)
            made = sorted(Path(scratch).iterdir())
            self.check(path.name for path in made)
            self.folder.mkdir(parents=True, exist_ok=True)
            for path in made:
                self._put(path, self.folder / path.name)

    def _put(self, made: Path, path: Path) -> None:
        if path.exists() and not path.is_file():
            # Such as /dev/stdout.
            path.write_bytes(made.read_bytes())
            return
        receipts = self.folder / _RECEIPTS
        receipts.mkdir(exist_ok=True)
        (receipts / path.name).write_text(self._receipt(made), encoding="ascii")
        with TemporaryDirectory(dir=receipts) as near:
            Path(shutil.move(made, near)).replace(path)

    def _is_own(self, path: Path) -> bool:
        receipt = self.folder / _RECEIPTS / path.name
        with suppress(OSError):
            return receipt.read_bytes().decode() == self._receipt(path)
        return False

    def _receipt(self, path: Path) -> str:
        return f"{self.command} {sha256_of(path)}"
