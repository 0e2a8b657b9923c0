"""What a run was asked to do and the data that it saw, frozen in its folder when it is queued."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from songtree.audio.segmentation import SegmentSettings
from songtree.audio.source import Audio, Span
from songtree.pipeline.checks import AnalysisSettings
from songtree.pipeline.dictionary import DictionarySettings
from songtree.pipeline.settings import ClusterSettings
from songtree.service.storage import ProjectFiles, flush
from songtree.service.web.schemas import Body, Channel, Cut, Id, LabellingName, Name

_Recordings = Annotated[list[Id] | None, Field(min_length=1, description="Null means all")]


class SegmentRequest(Body):
    """Find units in recordings."""

    kind: Literal["segment"]
    settings: SegmentSettings = SegmentSettings()
    recording_ids: _Recordings = None
    channel: Channel = 0


class ClusterRequest(Body):
    """Sort the units of recordings into types."""

    kind: Literal["cluster"]
    settings: ClusterSettings = ClusterSettings()
    recording_ids: _Recordings = None


class AnalysisRequest(Body):
    """Examine a finished clustering."""

    kind: Literal["analysis"]
    run_id: Id
    settings: AnalysisSettings
    label_set_id: Id | None = None
    cut: Cut | None = Field(None, description="Where the tree is cut. By default, as last saved")


class DictionaryRequest(Body):
    """Learn a dictionary of types from a label set or a cut."""

    kind: Literal["dictionary"]
    name: Name
    labelling: LabellingName | None = Field(description="Null only for one that was imported")
    settings: DictionarySettings = DictionarySettings()


class MatchRequest(Body):
    """Ask a dictionary what it makes of the units of recordings. It changes no label."""

    kind: Literal["match"]
    run_id: Id = Field(description="The dictionary")
    recording_ids: _Recordings = None


RunRequest = Annotated[
    SegmentRequest | ClusterRequest | AnalysisRequest | DictionaryRequest | MatchRequest,
    Field(discriminator="kind"),
]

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
    request: RunRequest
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


class Found(BaseModel):
    """The result of a segmentation: spans by recording id."""

    channel: int
    spans: dict[int, list[tuple[float, float]]]


FOUND_FILE = "found.json"
DICTIONARY_FILE = "dictionary.npz"
MATCHES_FILE = "matches.json"
VERSIONS_FILE = "versions.json"
