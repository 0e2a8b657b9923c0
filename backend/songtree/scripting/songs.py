"""Finding the phrases and themes of labelled song."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from songtree.formats.units import as_html
from songtree.pipeline.structure import (
    LabelledUnit,
    Structure,
    StructureSettings,
    find_structure,
    write_structure,
)
from songtree.pipeline.structure.models import Occurrence, Phrase, Theme
from songtree.scripting.arguments import files_for, settings_of
from songtree.scripting.results import Columns, UnitResults
from songtree.scripting.units import UnitsLike, labelled_units_of
from songtree.wording import count


def structure(
    units: UnitsLike,
    *,
    label: str | None = None,
    bout_gap_s: float | None = None,
    fewest_repeats: int | None = None,
    seed: int | None = None,
) -> "SongStructure":
    """Find the phrases and themes in labelled units. It needs no audio.

    `label` names the column of labels: `"cluster"` takes the types of a clustering. No phrase
    reaches across a silence of `bout_gap_s`, and each is sung at least `fewest_repeats` times (3).

    >>> songtree.structure("song.csv")
    <SongStructure: ... phrases in ... hold ...% of the units>
    """
    keywords = {"bout_gap_s": bout_gap_s, "fewest_repeats": fewest_repeats, "seed": seed}
    chosen = settings_of(StructureSettings, None, keywords)
    given, frame, labels = labelled_units_of(units, None, label)
    sung = [
        LabelledUnit(unit.file, unit.channel, unit.onset_s, unit.offset_s, name)
        for unit, name in zip(given, labels, strict=True)
    ]
    return SongStructure(given, frame, find_structure(sung, chosen), chosen, sung)


@dataclass(frozen=True, eq=False, repr=False)
class SongStructure(UnitResults):
    """The phrase and theme of each unit that was passed to `structure`.

    >>> song = songtree.structure("song.csv")
    >>> song.phrases[0].name
    'P1'
    >>> list(song.to_frame())[4:]
    ['phrase', 'rendition', 'theme']
    >>> song.save("song")["units"] == len(song)
    True
    """

    structure: Structure
    """With the bouts, the transitions, and where each phrase and theme is sung."""
    settings: StructureSettings
    _sung: list[LabelledUnit]

    @property
    def phrases(self) -> list[Phrase]:
        """Those that hold the most units come first."""
        return self.structure.phrases

    @property
    def themes(self) -> list[Theme]:
        """In the order in which they are first sung."""
        return self.structure.themes

    def describe(self) -> str:
        phrases, themes = count(len(self.phrases), "phrase"), count(len(self.themes), "theme")
        return f"{phrases} in {themes} hold {self.structure.coverage:.0%} of the units"

    def save(self, folder: Path | str, *, overwrite: bool = False) -> dict[str, Any]:
        """Write the files of `songtree structure`, and return what `structure.json` holds."""
        with files_for(Path(folder), overwrite) as new:
            return write_structure(new, self._sung, self.structure, self.settings)

    def _columns(self) -> Columns:
        def by_unit(sung: list[Occurrence], values: Iterable[object]) -> list[object]:
            pairs = zip(sung, values, strict=True)
            held = {at: value for each, value in pairs for at in each.positions}
            return [held.get(at) for at in range(len(self))]

        phrases, themes = self.structure.phrase_occurrences, self.structure.theme_occurrences
        return {
            "phrase": ("string", by_unit(phrases, (each.name for each in phrases))),
            "rendition": ("Int64", by_unit(phrases, range(1, len(phrases) + 1))),
            "theme": ("string", by_unit(themes, (each.name for each in themes))),
        }

    def __repr__(self) -> str:
        return f"<SongStructure: {self.describe()}>"

    def _repr_html_(self) -> str:
        import pandas as pd

        rows = {p.name: (" ".join(p.units), p.count, f"{p.coverage:.0%}") for p in self.phrases}
        headings = ["typical units", "times sung", "share of the units"]
        return as_html(self.describe(), pd.DataFrame(rows.values(), list(rows), headings))
