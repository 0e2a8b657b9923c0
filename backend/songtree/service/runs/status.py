"""How a run's child process tells its parent where it is: a file of JSON lines."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

Part = Literal["alone", "lead", "help"]
"""What a child does in an attempt. A leader computes all that its helpers have not."""
SHARED_FOLDER = "shared"

_FILE = "status.jsonl"
_TAIL_BYTES = 16_384


class Status(BaseModel):
    state: Literal["running", "done", "failed"] = "running"
    stage: str = "Starting"
    progress: float = 0
    message: str = ""

    def write(self, folder: Path) -> None:
        # Appended, since Windows cannot replace a file that another process is reading.
        with (folder / _FILE).open("ab") as file:
            file.write(self.model_dump_json().encode() + b"\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The last line that has been written whole."""
        try:
            with (folder / _FILE).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                *lines, _unfinished = file.read().split(b"\n")
        except FileNotFoundError:
            return cls()
        return cls.model_validate_json(lines[-1]) if lines else cls()
