"""Finding the recording that a table means by a file name."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property

from songtree.errors import InputError
from songtree.wording import listed

_EXTENSION = re.compile(
    r"\.(wave?|bwf|rf64|w64|flac|aif[fc]?|og[ga]|opus|mp3|m4a|cbin|wac|w4v|sud)$"
)
_TABLE_WORDS = re.compile(r"([-_ ]+(labels?|annotations?|annot|selections?|table|units|stats))+$")
_COPY_NUMBER = re.compile(r" ?\(\d+\)$")
_NAMED_BY_PROGRAM = re.compile(
    r"\.(table\.\d+\.selections|birdnet\.|wav\.|flac\.|aiff?\.|mp3\.)|_(annotations\.csv|stats\.xlsx)$"
)
_PLAIN_WORDS = frozenset(
    """all analysis and annot annotated annotation annotations audacity audio audios birdnet box
    boxes corrected csv data dataset desktop detection detections documents downloads export exports
    file files final flac flacs label labels mp3 original originals out output outputs praat raven
    raw recording recordings result results selection selections sound sounds table tables textgrid
    textgrids txt unit units wav wave wavs""".split()  # noqa: SIM905
)
"""They say what kind of file a folder holds, and nothing about where or when it was made."""


def path_parts(name: str) -> list[str]:
    """Folders and file name, whatever the letter case, accent encoding and kind of slash."""
    parts = re.split(r"[/\\]+", unicodedata.normalize("NFKC", name).casefold())
    return [part for part in parts if part not in (".", "..")] or [""]


def is_audio_name(text: str) -> bool:
    return _EXTENSION.search(text.casefold()) is not None


def _words(name: str) -> tuple[str, ...]:
    found = re.findall(r"mp3|[^\W\d_]+|\d+", name)
    return tuple(word.lstrip("0") or "0" for word in found if word not in _PLAIN_WORDS)


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _places(folders: list[str]) -> list[tuple[str, ...]]:
    return [words for folder in folders if (words := _words(folder))]


def _are_siblings(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two names belong to a series, as site1 and site2, or reef_east and reef_west."""
    letters = [[word for word in words if not word.isdigit()] for words in (one, other)]
    differing = sum(a != b for a, b in zip(one, other, strict=False))
    first, second = "".join(one), "".join(other)
    return bool(one and other and one != other) and (
        letters[0] == letters[1]
        or (len(first) > 3 and first[:-1] == second[:-1])
        or (len(one) == len(other) > 1 and differing == 1)
    )


def folders_agree(one: str, other: str) -> bool:
    """Whether the folders of one path are all among those of the other, and in their order."""
    few, many = sorted((_places(path_parts(path)[:-1]) for path in (one, other)), key=len)
    rest = iter(many)
    return all(place in rest for place in few)


def in_sibling_folders(one: str, other: str) -> bool:
    first, second = (set(_places(path_parts(path)[:-1])) for path in (one, other))
    return any(_are_siblings(a, b) for a in first - second for b in second - first)


class Matcher:
    """`root` is the name of the folder that holds the recordings, where that is known.

    `aliases` pair the name of a copy, or a former name, with that of its recording.
    """

    def __init__(
        self, recordings: Iterable[str], root: str = "", aliases: Iterable[tuple[str, str]] = ()
    ) -> None:
        self.aliases = dict(aliases)
        self.recordings = dict.fromkeys([*recordings, *self.aliases])
        self.root = root
        folders = {recording.rpartition("/")[0] for recording in self.recordings}
        self.folders = {name for folder in folders for name in folder.casefold().split("/")} - {""}
        self._has_sibling = cache(
            lambda folder: any(in_sibling_folders(f"{folder}/", f"{f}/") for f in self.folders)
        )
        self._by_stem: dict[str, list[tuple[str, list[str]]]] = {}
        for recording in self.recordings:
            parts = path_parts(recording)
            self._by_stem.setdefault(_EXTENSION.sub("", parts[-1]), []).append((recording, parts))

    def distinct(self, names: Iterable[str]) -> list[str]:
        """The first of the names for each recording."""
        first: dict[str, str] = {}
        for name in names:
            first.setdefault(self.aliases.get(name, name), name)
        return list(first.values())

    def namesakes(self, file: str) -> list[str]:
        """The recordings of the same name that agree best in folders, and then in extension."""
        return self._best(file, self._by_stem.get(_EXTENSION.sub("", path_parts(file)[-1]), []))

    def resembles(self, name: str) -> bool:
        """Whether a name is a recording's, or would be with other numbers, as rec2 beside rec1."""
        return bool(self.namesakes(name)) or _pattern(path_parts(name)[-1]) in self._patterns

    @cached_property
    def _patterns(self) -> set[str]:
        # Types are often called such things as S1, and measurements are any number.
        telling = (stem for stem in self._by_stem if re.search(r"[^\W\d_]{3}|\d{6}_\d", stem))
        return set(map(_pattern, telling))

    def candidates(self, file: str) -> list[str]:
        """The same, among those whose folders do not contradict the file's."""
        if file in self.recordings:
            return [file]
        alike = self._by_stem.get(_EXTENSION.sub("", path_parts(file)[-1]), [])
        return self._best(file, [each for each in alike if self._agrees(file, each[0])])

    def _agrees(self, file: str, recording: str) -> bool:
        if "/" not in file and "\\" not in file:
            return True
        if "/" not in recording and self._has_sibling("/".join(path_parts(file)[:-1])):
            # This project does keep such folders apart.
            return False
        home = f"{self.root}/{recording}"
        return folders_agree(file, recording) and not in_sibling_folders(file, home)

    def _best(self, file: str, alike: list[tuple[str, list[str]]]) -> list[str]:
        if len(alike) < 2:
            return [recording for recording, _ in alike]
        wanted = path_parts(file)
        places = set(_places(wanted[:-1]))
        scores = {}
        for recording, parts in alike:
            same = [a == b for a, b in zip(parts[-2::-1], wanted[-2::-1], strict=False)]
            shared = [*same, False].index(False)
            is_whole = shared == len(parts) - 1 == len(wanted) - 1
            common = len(places.intersection(_places(parts[:-1])))
            scores[recording] = common, shared, is_whole, parts[-1] == wanted[-1]
        best = max(scores.values())
        return self.distinct(recording for recording, score in scores.items() if score == best)

    def one(self, file: str, where: str) -> str:
        """The recording meant, or an error that starts with `where`."""
        found = self.candidates(file)
        if not found:
            raise InputError(f"{where}: there is no recording named “{file}”.")
        if len(found) > 1:
            raise InputError(
                f"{where}: “{file}” could be any of {listed(found, 5)}. Give its folder too."
            )
        return found[0]

    def named_in(self, table: str) -> str | None:
        """The part of a table's name that is a recording's, as in "song.Table.1.selections.txt"."""
        folder, slash, name = "/".join(path_parts(table)).rpartition("/")
        while "." in name:
            name, _, ending = name.rpartition(".")
            # In "2024.05.02.txt" the number belongs to the name.
            if ending.isdigit() and not name.endswith(".table") and name.count("."):
                return None
            plain = _COPY_NUMBER.sub("", name)
            for stem in (name, plain, _TABLE_WORDS.sub("", plain)):
                if _EXTENSION.sub("", stem) in self._by_stem:
                    is_numbered = ending.isdigit() and stem[-1:].isdigit()
                    return None if is_numbered else folder + slash + stem
        return None


def is_named_after_another(table: str, recording: str) -> bool:
    """Whether a table whose name is not a recording's seems to be that of some other one."""
    name = path_parts(table)[-1]
    by_program = _NAMED_BY_PROGRAM.search(name)
    stem = name[: by_program.start()] if by_program else name.rpartition(".")[0] or name
    theirs = _words(_COPY_NUMBER.sub("", stem))
    ours = _words(_EXTENSION.sub("", path_parts(recording)[-1]))
    if _are_siblings(theirs, ours) or in_sibling_folders(table, recording):
        return True
    is_serial = any(len(digits) > 2 for digits in re.findall(r"\d+", stem) if not _is_year(digits))
    return bool(theirs and (by_program or is_serial)) and theirs[: len(ours)] != ours


def _is_year(digits: str) -> bool:
    return re.fullmatch(r"(19[5-9]|20[0-4])\d", digits) is not None
