"""What a run was asked to do and the data that it saw, frozen in its folder when it is queued."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from songtree.audio.source import Audio, Span
from songtree.service.storage import ProjectFiles, flush

UNIT_FIELDS = np.dtype(
    [
        ("id", "<i4"),
        ("recording_id", "<i4"),
        ("channel", "<i4"),
        ("onset_s", "<f8"),
        ("offset_s", "<f8"),
        ("low_hz", "<f8"),
        ("high_hz", "<f8"),
    ]
)
Units = NDArray[np.void]
"""A bound that a unit lacks is NaN. The units of older runs have no fields for bounds at all."""


class Source(BaseModel):
    """A recording as the run knew it."""

    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    sha256: str
    decoded: bool
    rate_hz: int
    channels: int
    frames: int

    def audio(self, files: ProjectFiles) -> Audio:
        path = files.seekable(self.sha256, self.decoded)
        return Audio(path, self.rate_hz, self.channels, self.frames, self.sha256, name=self.name)


class Inputs(BaseModel):
    request: dict[str, Any] = {}
    """What was asked for, as `runs.kinds` reads it."""
    sources: list[Source]
    parent_attempt: int = 0
    labels: Sequence[str | None] | None = None
    """For a run that uses labels: one for each unit."""
    copied_labels: int = 0
    """For an analysis: how many more labels were withheld, because songtree had suggested them."""
    cut: str | None = None
    """For an analysis: where the tree was cut. None is the clustering's own number of clusters."""


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    units: Units

    def spans(self, files: ProjectFiles) -> list[Span]:
        audio = {source.id: source.audio(files) for source in self.inputs.sources}
        return [
            Span(audio[source], channel, onset, offset, *(None if isnan(hz) else hz for hz in box))
            for _, source, channel, onset, offset, *box in self.units.tolist()
        ]

    def recording_names(self) -> list[str]:
        """Of each unit."""
        names = {source.id: source.name for source in self.inputs.sources}
        return [names[source_id] for source_id in self.units["recording_id"].tolist()]

    def save(self, files: ProjectFiles, run_id: int) -> None:
        folder = files.run(run_id)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "inputs.json").write_text(self.inputs.model_dump_json(), encoding="utf-8")
        np.save(folder / "units.npy", self.units)
        flush(folder)

    @classmethod
    def load(cls, files: ProjectFiles, run_id: int) -> Self:
        folder = files.run(run_id)
        inputs = Inputs.model_validate_json((folder / "inputs.json").read_bytes())
        return cls(inputs, np.load(folder / "units.npy"))


DICTIONARY_FILE = "dictionary.npz"
MATCHES_FILE = "matches.json"
VERSIONS_FILE = "versions.json"
