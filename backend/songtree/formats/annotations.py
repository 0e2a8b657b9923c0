"""What reading an annotation table gives, and how a user corrects it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from songtree.errors import InputError

TimeUnit = Literal["s", "ms", "min", "samples"]
FrequencyUnit = Literal["Hz", "kHz"]


class Reading(BaseModel):
    """How to read a table. None means "work it out"; "" for a column means that there is none."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    onset_column: str | None = Field(None, title="Start time")
    offset_column: str | None = Field(None, title="End time")
    duration_column: str | None = Field(
        None, title="Duration", description="Used when there is no end time."
    )
    file_column: str | None = Field(None, title="Recording")
    file_offset_column: str | None = Field(
        None,
        title="Start within the recording",
        description="Raven's File Offset, for start times that run on over several recordings.",
    )
    channel_column: str | None = Field(None, title="Channel")
    low_column: str | None = Field(None, title="Lowest frequency")
    high_column: str | None = Field(None, title="Highest frequency")
    label_columns: list[str] | None = Field(None, title="Labels")
    time_unit: TimeUnit | None = Field(None, title="Times are in")
    frequency_unit: FrequencyUnit | None = Field(None, title="Frequencies are in")
    rate_hz: float | None = Field(
        None, ge=1, title="Sample rate (Hz)", description="For times in samples."
    )
    times_from: Literal["recording", "sequence"] | None = Field(
        None,
        title="Times count from the start of",
        description="Each recording, or the sequence of recordings played end to end.",
    )
    tier: str | None = Field(None, title="TextGrid tier or workbook sheet")
    recording: str | None = Field(
        None, title="Belongs to", description="The recording of a table that names none."
    )
    recordings: dict[str, str] | None = Field(
        None, title="Recordings", description="The recording meant by each name in the table."
    )


@dataclass(slots=True)
class Row:
    """One unit as its table gives it. Channels count from 0."""

    line: int
    file: str | None
    channel: int
    onset_s: float
    offset_s: float
    low_hz: float | None
    high_hz: float | None
    labels: Mapping[str, str]
    """By chosen label column; "" where the cell is blank. Rows with equal labels share one."""


@dataclass(frozen=True)
class Annotations:
    name: str
    format: str
    columns: list[str]
    reading: Reading
    """As understood. It leaves None only what the table alone cannot settle."""
    label_columns: list[str]
    """Every column that could hold labels, best first. `reading` has the chosen ones."""
    rows: list[Row]
    tiers: list[str] = field(default_factory=list)
    """The choices for `reading.tier`."""
    notes: list[str] = field(default_factory=list)
    """What was left out or guessed, to show to the user."""
    stated_rate_hz: float | None = None
    """The sample rate by which the file itself turns samples into seconds."""

    @property
    def files(self) -> list[str]:
        """The recordings that the table names, in order of appearance."""
        return list(dict.fromkeys(row.file for row in self.rows if row.file))


class UnclearTableError(InputError):
    """A table that may be readable once the user says what its columns mean."""

    def __init__(
        self, message: str, columns: list[str], reading: Reading, tiers: list[str]
    ) -> None:
        super().__init__(message)
        self.columns = columns
        self.reading = reading
        self.tiers = tiers
