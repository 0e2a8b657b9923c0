"""What reading an annotation table gives, and how a user corrects it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from songtree.errors import InputError

TimeUnit = Literal["s", "ms", "min", "min:s", "samples"]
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
    folder_column: str | None = Field(
        None, title="Folder", description="Each recording's folder, or its whole path."
    )
    file_offset_column: str | None = Field(
        None,
        title="Start within the recording",
        description="Raven's File Offset, for start times that run on over several recordings.",
    )
    channel_column: str | None = Field(None, title="Channel column")
    low_column: str | None = Field(None, title="Lowest frequency")
    high_column: str | None = Field(None, title="Highest frequency")
    label_columns: list[str] | None = Field(None, title="Labels")
    time_unit: TimeUnit | None = Field(None, title="Times are in")
    end_unit: TimeUnit | None = Field(
        None, title="Ends or durations are in", description="If not in the unit of the starts."
    )
    frequency_unit: FrequencyUnit | None = Field(None, title="Frequencies are in")
    decimal_mark: Literal[".", ","] | None = Field(
        None, title="Decimal mark", description="The other mark then separates thousands."
    )
    rate_hz: float | None = Field(
        None, ge=1, title="Sample rate (Hz)", description="For times in samples."
    )
    time_expansion: float | None = Field(
        None,
        ge=0.001,
        le=1000,
        title="Audio slowed by",
        description="Times are multiplied by this, and frequencies divided.",
    )
    channel: int | None = Field(
        None, ge=1, title="Channel", description="For rows that give none. Counted from 1."
    )
    first_channel: int | None = Field(None, ge=0, le=1, title="Channels count from")
    times_from: Literal["recording", "sequence"] | None = Field(
        None,
        title="Times count from the start of",
        description="Each recording, or the sequence of recordings played end to end.",
    )
    sequence_start: str | None = Field(None, title="The sequence starts with")
    sequence_holds: Literal["all", "named"] | None = Field(
        None,
        title="The sequence holds",
        description="All of a folder's recordings in order of name, or those in the table.",
    )
    past_end: Literal["refuse", "trim"] | None = Field(
        None, title="Units that run past their recording's end"
    )
    tier: str | None = Field(None, title="TextGrid tier or workbook sheet")
    encoding: str | None = Field(None, pattern=r"^[\w .:-]{1,40}$", title="Text encoding")
    recording: str | None = Field(
        None, title="Belongs to", description="The recording of a table that names none."
    )
    recordings: dict[str, str] | None = Field(
        None, title="Recordings", description="The recording meant by each name in the table."
    )
    folders: Literal["agree", "ignore"] | None = Field(
        None, title="Folders", description="Whether they must agree with the recordings' own."
    )
    absent: Literal["refuse", "skip"] | None = Field(
        None, title="Rows of recordings that are not here"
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
    file_start_s: float = 0
    """Where its file starts in a Raven sequence, by Begin Time less File Offset."""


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
    """What was left out or guessed, to show to the user. Placing the rows may add more."""
    stated_rate_hz: float | None = None
    """The sample rate by which the file itself turns samples into seconds."""
    folder: str = ""
    """What the paths of all its recordings start with, where it gives whole paths."""
    blank_columns: list[str] = field(default_factory=list)
    """Label columns that hold nothing."""
    other_values: Mapping[str, set[str]] = field(default_factory=dict)
    """The first values of the columns that might yet turn out to name recordings."""
    settled: frozenset[str] = frozenset()
    """The fields of `reading` that were given or that the table states, and so are no guess."""

    @property
    def files(self) -> list[str]:
        """The recordings that the table names, in order of appearance."""
        return list(dict.fromkeys(row.file for row in self.rows if row.file))


class Answer(BaseModel):
    """One way to settle a doubt."""

    text: str
    reading: dict[str, str | int | float]
    """The fields of `Reading` to set."""


def answer(text: str, **reading: str | float) -> Answer:
    return Answer(text=text, reading=reading)


class UnclearTableError(InputError):
    """A table that may be readable once the user has settled a doubt.

    `answers` are the likely ways, and `fields` the fields of `Reading` that could take others.
    """

    def __init__(self, message: str, *answers: Answer, fields: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.answers = answers
        self.fields = fields
        self.columns: list[str] = []
        self.tiers: list[str] = []
        self.reading = Reading()


@contextmanager
def asking_about(columns: list[str], reading: Reading, tiers: list[str]) -> Iterator[None]:
    """Have any doubt carry what is understood so far, from which the user goes on."""
    try:
        yield
    except UnclearTableError as error:
        error.columns, error.reading, error.tiers = columns, reading, tiers
        raise
