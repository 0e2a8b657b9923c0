"""Finding the recording that a table means by a file name."""

import re
import unicodedata
from collections.abc import Iterable

from songtree.errors import InputError

_EXTENSION = re.compile(r"\.(wave?|bwf|rf64|w64|flac|aif[fc]?|og[ga]|opus|mp3|m4a|cbin|wac|sud)$")
_TABLE_WORDS = re.compile(r"[-_ ]+(labels?|annotations?|annot|selections?|table|units)$")


def path_parts(name: str) -> list[str]:
    """Folders and file name, whatever the letter case, accent encoding and kind of slash."""
    parts = re.split(r"[/\\]+", unicodedata.normalize("NFKC", name).casefold())
    return [part for part in parts if part != "."] or [""]


class Matcher:
    def __init__(self, recordings: Iterable[str]) -> None:
        self.recordings = dict.fromkeys(recordings)
        self._by_stem: dict[str, list[tuple[str, list[str]]]] = {}
        for recording in self.recordings:
            parts = path_parts(recording)
            self._by_stem.setdefault(_EXTENSION.sub("", parts[-1]), []).append((recording, parts))

    def candidates(self, file: str) -> list[str]:
        """The recordings of the same name that agree best in folders, and then in extension."""
        if file in self.recordings:
            return [file]
        wanted = path_parts(file)
        scores = {}
        for recording, parts in self._by_stem.get(_EXTENSION.sub("", wanted[-1]), []):
            same = [a == b for a, b in zip(parts[-2::-1], wanted[-2::-1], strict=False)]
            shared = [*same, False].index(False)
            is_whole = shared == len(parts) - 1 == len(wanted) - 1
            scores[recording] = shared, is_whole, parts[-1] == wanted[-1]
        best = max(scores.values(), default=None)
        return [recording for recording, score in scores.items() if score == best]

    def one(self, file: str, where: str) -> str:
        """The recording meant, or an error that starts with `where`."""
        found = self.candidates(file)
        if not found:
            raise InputError(f"{where}: there is no recording named “{file}”.")
        if len(found) > 1:
            raise InputError(
                f"{where}: “{file}” could be any of {', '.join(found[:5])}. Give its folder too."
            )
        return found[0]

    def for_table(self, table: str) -> list[str]:
        """The recordings that a table is named after, as in "song.Table.1.selections.txt"."""
        name = "/".join(path_parts(table))
        while "." in name.rpartition("/")[2]:
            name = name.rpartition(".")[0]
            if found := self.candidates(name) or self.candidates(_TABLE_WORDS.sub("", name)):
                return found
        return []
