"""Working straight on a folder of recordings, with no project: for the command line and scripts."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self

from songtree.audio.decoding import admit, find_audio
from songtree.audio.segmentation import SegmentSettings, find_in
from songtree.audio.source import Audio, Span
from songtree.errors import InputError
from songtree.formats.annotations import Annotations, Reading, Row
from songtree.formats.placing import Placed, place, rows_without_audio
from songtree.formats.reading import read_table
from songtree.formats.writing import UnitRow
from songtree.progress import Progress, portion, silent
from songtree.wording import count


class Recordings(Mapping[str, Audio]):
    """The audio files under a path, by relative name. Each is opened when first used.

    Use it in a `with` block: lossy files are decoded into a temporary folder.
    """

    def __init__(self, file_or_folder: Path | str) -> None:
        self._paths = find_audio(Path(file_or_folder))
        self._opened: dict[str, Audio] = {}
        self._scratch = TemporaryDirectory(prefix="songtree-")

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
        annotations = _read(Path(table), reading)
        return [_unit(row.recording, row, annotations) for row in place(annotations, self)]

    def as_clips(self, channel: int = 0) -> list[UnitRow]:
        """One unit for each file, labelled with the name of its folder."""
        for name, audio in self.items():
            if channel >= audio.channels:
                raise InputError(f"{name} has only {count(audio.channels, 'channel')}.")
        return [
            UnitRow(
                name,
                channel,
                0,
                audio.duration_s,
                None,
                None,
                {"label": PurePosixPath(name).parent.name},
            )
            for name, audio in self.items()
        ]

    def find_units(
        self, settings: SegmentSettings, channel: int = 0, progress: Progress = silent
    ) -> list[UnitRow]:
        units = []
        for index, (name, audio) in enumerate(self.items()):
            part = portion(progress, index / len(self), (index + 1) / len(self))
            spans = find_in(name, audio, channel, settings, part)
            units += [UnitRow(name, channel, *span, None, None, {}) for span in spans]
        return units

    def spans(self, units: Sequence[UnitRow]) -> list[Span]:
        return [
            Span(self[u.file], u.channel, u.onset_s, u.offset_s, u.low_hz, u.high_hz) for u in units
        ]


def units_without_audio(table: Path | str, reading: Reading | None = None) -> list[UnitRow]:
    """A table's units, provided that it gives their times without the recordings."""
    annotations = _read(Path(table), reading)
    return [_unit(row.file or "", row, annotations) for row in rows_without_audio(annotations)]


def _read(table: Path, reading: Reading | None) -> Annotations:
    annotations = read_table(table, table.name, reading)
    for note in annotations.notes:
        logging.getLogger(__name__).warning("%s", note)
    return annotations


def _unit(file: str, row: Row | Placed, annotations: Annotations) -> UnitRow:
    first, *others = annotations.reading.label_columns or [""]
    labels = {"label": row.labels.get(first, "")}
    labels |= {
        f"{name} (2)" if name in ("label", "cluster") else name: row.labels[name] for name in others
    }
    return UnitRow(file, row.channel, row.onset_s, row.offset_s, row.low_hz, row.high_hz, labels)
