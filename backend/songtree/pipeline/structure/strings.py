"""Songs and renditions of themes as strings to compare, and what a substitution in them costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.arrays import Doubles
from songtree.analysis.sequences.similarity import between_types, cells_to_compare, similarities
from songtree.errors import InputError
from songtree.pipeline.structure.models import LabelledUnit, Occurrence, Stretch, Structure
from songtree.pipeline.structure.transcript import MAX_TYPES

Level = Literal["units", "phrases", "themes", "renditions"]
"""Whole songs spelt in units, phrases or themes; or each rendition of a theme, spelt in units."""

MAX_STRINGS = 4_000
# Each is some ten seconds of work.
MAX_PLAIN_CELLS = 100_000_000_000
MAX_WEIGHTED_CELLS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class TypeDistances:
    labels: list[str]
    distances: Doubles
    """Symmetric, with 0 for types that sound the same."""


class Spelt(NamedTuple):
    recording: str
    channel: int
    onset_s: float
    offset_s: float
    theme: str | None
    names: list[str]


def distances_between_types(
    unit_distances: NDArray[np.floating], labels: Sequence[str | None]
) -> TypeDistances:
    """From a square matrix, which may be memory-mapped, and the label of each of its rows.

    The median distance between two types comes out as 1.
    """
    if unit_distances.shape != (len(labels), len(labels)):
        raise ValueError(f"{len(labels)} labels do not fit a matrix of {unit_distances.shape}.")
    types = sorted({label for label in labels if label})
    if len(types) > MAX_TYPES:
        raise InputError(f"Distances are worked out between at most {MAX_TYPES:,} types.")
    numbers = {label: number for number, label in enumerate(types)}
    codes = np.array([numbers.get(label or "", -1) for label in labels], np.int64)
    return TypeDistances(types, between_types(unit_distances, codes))


def spell(units: Sequence[LabelledUnit], structure: Structure, level: Level) -> list[Spelt]:
    """A song is one channel of a recording. Unlabelled units are passed over."""

    def labels(stretch: Stretch) -> list[str]:
        return [label for position in stretch.positions if (label := units[position].label)]

    if level == "renditions":
        return [
            Spelt(
                each.recording, each.channel, each.onset_s, each.offset_s, each.name, labels(each)
            )
            for each in structure.theme_occurrences
        ]
    parts: dict[Level, Sequence[Stretch]] = {
        "units": structure.bouts,
        "phrases": structure.phrase_occurrences,
        "themes": structure.theme_occurrences,
    }
    tracks: dict[tuple[str, int], list[Stretch]] = {
        (bout.recording, bout.channel): [] for bout in structure.bouts
    }
    for part in parts[level]:
        tracks[part.recording, part.channel].append(part)
    return [
        Spelt(
            *track,
            min((part.onset_s for part in song), default=0),
            max((part.offset_s for part in song), default=0),
            None,
            [n for p in song for n in ([p.name] if isinstance(p, Occurrence) else labels(p))],
        )
        for track, song in tracks.items()
    ]


def compare_strings(
    strings: Sequence[Sequence[str]],
    structure: Structure,
    level: Level,
    type_distances: TypeDistances | None,
    beta: float,
) -> Doubles:
    """A phrase stands in for another at the cost of the difference between their typical units.

    A theme is represented by its commonest phrase.
    """
    names = list(dict.fromkeys(name for string in strings for name in string))
    costs = None
    if type_distances is not None:
        if len(names) > MAX_TYPES:
            raise InputError(f"A weighted comparison takes up to {MAX_TYPES:,} different {level}.")
        if level in ("units", "renditions"):
            costs = _unit_costs(names, type_distances, beta)
        else:
            sung = {phrase.name: phrase.units for phrase in structure.phrases}
            if level == "themes":
                sung = {t.name: sung[t.phrases[0]] if t.phrases else [] for t in structure.themes}
            spellings = [sung[name] for name in names]
            costs = 1 - compare_strings(spellings, structure, "units", type_distances, beta)
            costs[[not spelling for spelling in spellings]] = 1
            np.fill_diagonal(costs, 0)
    characters = {name: chr(number) for number, name in enumerate(names)}
    texts = ["".join(map(characters.__getitem__, string)) for string in strings]
    _check_size(texts, is_weighted=costs is not None)
    return similarities(texts, costs)


def _unit_costs(labels: list[str], known: TypeDistances, beta: float) -> Doubles:
    """1 − exp(−βd). A type that has no distances costs 1, as in the plain comparison."""
    if not (known.distances >= 0).all():
        raise InputError("The distances between unit types must all be numbers of 0 or more.")
    numbers = {label: number for number, label in enumerate(known.labels)}
    rows = [numbers.get(label, -1) for label in labels]
    distances = np.pad((known.distances + known.distances.T) / 2, (0, 1), constant_values=np.inf)
    costs: Doubles = 1 - np.exp(-beta * distances[np.ix_(rows, rows)])
    np.fill_diagonal(costs, 0)
    return costs


def _check_size(texts: list[str], *, is_weighted: bool) -> None:
    if len(texts) > MAX_STRINGS:
        raise InputError(
            f"Up to {MAX_STRINGS:,} songs or renditions can be compared at once, and these are "
            f"{len(texts):,}. Choose fewer recordings, or one theme."
        )
    limit = MAX_WEIGHTED_CELLS if is_weighted else MAX_PLAIN_CELLS
    if (cells := cells_to_compare(texts)) > limit:
        raise InputError(
            f"These songs are too long to compare: it would take {cells / limit:,.1f} times the "
            f"work allowed. Compare them as phrases or themes, "
            f"{'without weights, ' * is_weighted}or fewer at a time."
        )
