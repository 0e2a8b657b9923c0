"""What goes into a study of song structure, and what comes out."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from songtree.pipeline.settings import StrictModel


class LabelledUnit(NamedTuple):
    """Results refer to a unit by its position in the sequence that was given."""

    recording: str
    channel: int
    onset_s: float
    offset_s: float
    label: str | None


class MarkedSpan(NamedTuple):
    """A phrase or theme as a person left it. It holds the units whose middles lie within it."""

    level: Literal["phrase", "theme"]
    name: str
    recording: str
    channel: int
    onset_s: float
    offset_s: float


class StructureSettings(StrictModel):
    bout_gap_s: Annotated[float, Field(gt=0)] | None = Field(
        default=None,
        title="Silence that ends a bout (s)",
        description="No phrase, theme or transition reaches across a longer silence. Leave this "
        "empty for ten times the usual time from one unit to the next, and a minute at most.",
    )
    fewest_repeats: int = Field(
        default=3,
        ge=2,
        le=1_000_000,
        title="Fewest repeats",
        description="A phrase must be sung at least this often, in all recordings together.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        title="Seed",
        description="Sets how the song is shuffled when models are compared. The phrases and "
        "themes do not depend on it.",
    )


class Stretch(BaseModel):
    """Units that follow each other in one channel of a recording."""

    recording: str
    channel: int
    onset_s: float
    offset_s: float
    positions: list[int]
    """Of its units in the input, in the order sung."""


class Occurrence(Stretch):
    name: str
    """Of its phrase or theme."""


class Variant(BaseModel):
    units: list[str | None]
    count: int


class Phrase(BaseModel):
    """A short sequence of units that recurs, give or take a unit or some repeats."""

    name: str
    units: list[str]
    """The labels of its most typical rendition."""
    count: int
    """Of all its renditions."""
    coverage: float
    """The share of all units that they hold."""
    variants: list[Variant]
    """The commonest exact renditions."""


class Theme(BaseModel):
    """A run of one phrase, or of similar phrases."""

    name: str
    phrases: list[str]
    """The names of the phrases sung in it, commonest first."""
    count: int
    coverage: float


class Transition(BaseModel):
    before: str
    after: str
    count: int


class Structure(BaseModel):
    origin: Literal["found", "annotated"]
    bout_gap_s: float
    unit_count: int
    coverage: float
    """The share of all units, labelled or not, that lie in a phrase."""
    phrases: list[Phrase]
    """Those that hold the most units come first."""
    themes: list[Theme]
    """In the order in which they are first sung."""
    bouts: list[Stretch]
    phrase_occurrences: list[Occurrence]
    theme_occurrences: list[Occurrence]
    unit_types: list[str]
    transitions: list[Transition]
    """Between labelled units that are neighbours in a bout. Pairs never sung are left out."""

    def marked_spans(self) -> list[MarkedSpan]:
        """The annotation in the form that `from_annotation` takes back."""
        levels: dict[Literal["phrase", "theme"], list[Occurrence]] = {
            "phrase": self.phrase_occurrences,
            "theme": self.theme_occurrences,
        }
        return [
            MarkedSpan(level, each.name, each.recording, each.channel, each.onset_s, each.offset_s)
            for level, occurrences in levels.items()
            for each in occurrences
        ]
