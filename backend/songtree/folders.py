"""Working straight on a folder of recordings, with no project: for the command line and scripts."""

import logging
import shutil
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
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
from songtree.formats.units import Units
from songtree.formats.writing import UnitRow
from songtree.progress import Progress, portion, silent
from songtree.wording import count, listed

logger = logging.getLogger(__name__)


class _Scratch:
    """A temporary folder that goes when it is removed, or when nothing refers to it."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix="songtree-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class Recordings(Mapping[str, Audio]):
    """The audio files at or under a path, by relative name. Each is opened when first used.

    Lossy files are decoded into a temporary folder. That goes once nothing uses it, or at the end
    of a `with` block.

    >>> recordings = songtree.Recordings("audio")
    >>> list(recordings), recordings["song.wav"].channels
    (['song.wav'], 1)
    """

    def __init__(self, file_or_folder: Path | str) -> None:
        self._root = Path(file_or_folder).absolute()
        # A notebook may change its working folder between two cells.
        self._paths = {n: path.absolute() for n, path in find_audio(Path(file_or_folder)).items()}
        self._opened: dict[str, Audio] = {}
        self._scratch: _Scratch | None = None
        self.passed_over: dict[str, str] = {}
        """The files that `find_units` or `as_clips` left out, each with a sentence on why."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._scratch:
            self._scratch.remove()
        self._scratch, self._opened = None, {}

    def __getstate__(self) -> dict[str, object]:
        """A copy, as in another process, decodes for itself."""
        return vars(self) | {"_scratch": None, "_opened": {}}

    def __repr__(self) -> str:
        return f"<{count(len(self), 'recording')} in {as_text(str(self._root))}>"

    def __getitem__(self, name: str) -> Audio:
        if name not in self._opened:
            self._scratch = scratch = self._scratch or _Scratch()
            decoded = scratch.path / str(len(self._opened))
            audio = self._opened[name] = admit(self._paths[name], name, decoded)
            if audio.path.is_relative_to(scratch.path):
                # The folder must last as long as this audio does, which may be longer than `self`.
                weakref.finalize(audio, id, scratch)
        return self._opened[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def read_units(self, table: Path | str, reading: Reading | None = None) -> Units:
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
        return Units((_unit(row.recording, row, annotations) for row in placed), _from(table))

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
        usable, self.passed_over = {}, {}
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

    def as_clips(self, channel: int | None = None) -> Units:
        """One unit for each file, labelled with the name of its folder."""
        clips = [
            Placed(name, channel or 0, 0, audio.duration_s, None, None, {}, 0)
            for name, audio in self._usable(channel or 0).items()
        ]
        notes: list[str] = []
        clips = on_sounding_channels(clips, self, notes, is_chosen=channel is not None)
        _tell(notes)
        rows = [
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
        return self._units(rows, "Each audio file was taken as one unit.")

    def find_units(
        self, settings: SegmentSettings, channel: int = 0, progress: Progress = silent
    ) -> Units:
        units, usable = [], self._usable(channel)
        for index, (name, audio) in enumerate(usable.items()):
            part = portion(progress, index / len(usable), (index + 1) / len(usable))
            found = find_in(name, audio, channel, settings, part)
            units += [UnitRow(name, channel, *times_s, None, None, {}) for times_s in found]
            others = () if found else (each for each in range(audio.channels) if each != channel)
            heard = (each for each in others if find_in(name, audio, each, settings, silent))
            if (other := next(heard, None)) is not None:
                _tell([f"In {name}, the sound is on channel {other + 1}, not {channel + 1}."])
        if several := sum(audio.channels > 1 for audio in usable.values()):
            which = count(several, "recording")
            _tell([f"Only channel {channel + 1} was searched, in {which} with more than one."])
        changed = settings.model_dump(exclude={"preset"}, exclude_none=True)
        how = "".join(f", {name} = {value}" for name, value in changed.items())
        return self._units(
            units,
            f"songtree found the units by their loudness, with the {settings.preset} preset{how}.",
        )

    def _units(self, rows: list[UnitRow], source: str) -> Units:
        if causes := list(self.passed_over.values()):
            source += f" {count(len(causes), 'file')} had to be left out: {' '.join(causes[:10])}"
        return Units(rows, source)

    def of(self, unit: UnitRow) -> Audio:
        """A unit's recording. Raises `InputError` unless that is here, with the unit's channel."""
        if unit.file not in self:
            raise InputError(
                f"A unit lies in “{unit.file}”, which is not among the recordings: "
                f"{listed(list(self), 3)}."
            )
        audio = self[unit.file]
        if not 0 <= unit.channel < audio.channels:
            raise InputError(
                f"A unit lies in channel {unit.channel + 1} of {unit.file}, which has "
                f"{count(audio.channels, 'channel')}."
            )
        return audio

    def spans(self, units: Sequence[UnitRow]) -> list[Span]:
        return [
            Span(self.of(u), u.channel, u.onset_s, u.offset_s, u.low_hz, u.high_hz) for u in units
        ]


def units_without_audio(table: Path | str, reading: Reading | None = None) -> Units:
    """A table's units, provided that it gives their times without the recordings."""
    annotations = read_table(Path(table), as_text(Path(table).name), reading)
    rows = rows_without_audio(annotations)
    _tell(annotations.notes)
    own = annotations.reading.recording or ""
    return Units((_unit(row.file or own, row, annotations) for row in rows), _from(table))


def _from(table: Path | str) -> str:
    return f"The units were taken from the table {as_text(Path(table).name)}."


def _tell(notes: list[str]) -> None:
    for note in notes:
        logger.warning("%s", note)


def _unit(file: str, row: Row | Placed, annotations: Annotations) -> UnitRow:
    first, *others = annotations.reading.label_columns or [""]
    labels = {"label": row.labels.get(first, "")}
    if first == "cluster":
        # Kept under its own name too, so that a report does not take it for a person's labels.
        labels["cluster"] = labels["label"]
    labels |= {
        f"{name} (2)" if name in ("label", "cluster") else name: row.labels[name] for name in others
    }
    return UnitRow(file, row.channel, row.onset_s, row.offset_s, row.low_hz, row.high_hz, labels)
