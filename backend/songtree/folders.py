"""Working straight on a folder of recordings, with no project: for the command line and scripts."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self

from songtree.audio.decoding import admit
from songtree.audio.files import as_text, copies_among, find_audio
from songtree.audio.segmentation import SegmentSettings, find_in
from songtree.audio.source import Audio, Span
from songtree.errors import InputError
from songtree.formats.annotations import Annotations, Reading, Row
from songtree.formats.channels import on_sounding_channels
from songtree.formats.matching import Matcher, in_sibling_folders
from songtree.formats.placing import Placed, place, rows_without_audio
from songtree.formats.reading import read_table
from songtree.formats.writing import UnitRow
from songtree.progress import Progress, portion, silent
from songtree.wording import count

logger = logging.getLogger(__name__)


class Recordings(Mapping[str, Audio]):
    """The audio files under a path, by relative name. Each is opened when first used.

    Use it in a `with` block: lossy files are decoded into a temporary folder.
    """

    def __init__(self, file_or_folder: Path | str) -> None:
        self._root = Path(file_or_folder).absolute()
        self._paths = find_audio(Path(file_or_folder))
        self._opened: dict[str, Audio] = {}
        self._scratch = TemporaryDirectory(prefix="songtree-")
        self.passed_over: dict[str, str] = {}
        """The files that `find_units` or `as_clips` left out, each with a sentence on why."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._scratch.cleanup()

    def __getitem__(self, name: str) -> Audio:
        if name not in self._opened:
            decoded = Path(self._scratch.name, str(len(self._opened)))
            self._opened[name] = admit(self._paths[name], name, decoded)
        return self._opened[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def read_units(self, table: Path | str, reading: Reading | None = None) -> list[UnitRow]:
        """A table's units, in its order. Its first label column is called `label`."""
        annotations = read_table(Path(table), self._name_of(Path(table)), reading)
        understood = annotations.reading
        root = "" if self._root.is_file() else as_text(self._root.resolve().name)
        placed = place(annotations, self, Matcher(self, root))
        is_chosen = bool(understood.channel or understood.channel_column)
        placed = on_sounding_channels(placed, self, annotations.notes, is_chosen=is_chosen)
        used = {unit.recording: self._paths[unit.recording] for unit in placed}
        for copy, original in copies_among(used).items():
            annotations.notes.append(f"The table names both {original} and its exact copy {copy}.")
        _tell(annotations.notes)
        return [_unit(row.recording, row, annotations) for row in placed]

    def _name_of(self, table: Path) -> str:
        """With those of its folders that can be compared with the recordings'."""
        folder, root = table.parent.resolve(), self._root.resolve()
        if folder.is_relative_to(root):
            return as_text((folder.relative_to(root) / table.name).as_posix())
        name = as_text(f"{folder.name}/{table.name}")
        places = {part for each in self for part in PurePosixPath(each).parent.parts}
        is_telling = as_text(folder.name) in places or any(
            in_sibling_folders(name, f"{each}/") for each in {*places, root.name}
        )
        return name if is_telling else as_text(table.name)

    def _usable(self, channel: int) -> dict[str, Audio]:
        """Every recording once. One that cannot be read is named, and stops nothing."""
        usable = {}
        for name in self:
            try:
                if channel >= self[name].channels:
                    raise InputError(f"{name} has only {count(self[name].channels, 'channel')}.")
                usable[name] = self[name]
            except InputError as error:
                self.passed_over[name] = str(error)
        if not usable:
            raise InputError(next(iter(self.passed_over.values())))
        for copy, original in copies_among({name: self._paths[name] for name in usable}).items():
            self.passed_over[copy] = f"{copy} is an exact copy of {original}."
            del usable[copy]
        _tell([f"Left out: {cause}" for cause in self.passed_over.values()])
        return usable

    def as_clips(self, channel: int | None = None) -> list[UnitRow]:
        """One unit for each file, labelled with the name of its folder."""
        clips = [
            Placed(name, channel or 0, 0, audio.duration_s, None, None, {}, 0)
            for name, audio in self._usable(channel or 0).items()
        ]
        notes: list[str] = []
        clips = on_sounding_channels(clips, self, notes, is_chosen=channel is not None)
        _tell(notes)
        return [
            UnitRow(
                clip.recording,
                clip.channel,
                0,
                clip.offset_s,
                None,
                None,
                {"label": PurePosixPath(clip.recording).parent.name},
            )
            for clip in clips
        ]

    def find_units(
        self, settings: SegmentSettings, channel: int = 0, progress: Progress = silent
    ) -> list[UnitRow]:
        units, usable = [], self._usable(channel)
        for index, (name, audio) in enumerate(usable.items()):
            part = portion(progress, index / len(usable), (index + 1) / len(usable))
            spans = find_in(name, audio, channel, settings, part)
            units += [UnitRow(name, channel, *span, None, None, {}) for span in spans]
        if several := sum(audio.channels > 1 for audio in usable.values()):
            which = count(several, "recording")
            _tell([f"Only channel {channel + 1} was searched, in {which} with more than one."])
        return units

    def spans(self, units: Sequence[UnitRow]) -> list[Span]:
        return [
            Span(self[u.file], u.channel, u.onset_s, u.offset_s, u.low_hz, u.high_hz) for u in units
        ]


def units_without_audio(table: Path | str, reading: Reading | None = None) -> list[UnitRow]:
    """A table's units, provided that it gives their times without the recordings."""
    annotations = read_table(Path(table), as_text(Path(table).name), reading)
    rows = rows_without_audio(annotations)
    _tell(annotations.notes)
    own = annotations.reading.recording or ""
    return [_unit(row.file or own, row, annotations) for row in rows]


def _tell(notes: list[str]) -> None:
    for note in notes:
        logger.warning("%s", note)


def _unit(file: str, row: Row | Placed, annotations: Annotations) -> UnitRow:
    first, *others = annotations.reading.label_columns or [""]
    labels = {"label": row.labels.get(first, "")}
    labels |= {
        f"{name} (2)" if name in ("label", "cluster") else name: row.labels[name] for name in others
    }
    return UnitRow(file, row.channel, row.onset_s, row.offset_s, row.low_hz, row.high_hz, labels)
