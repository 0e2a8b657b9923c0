"""Changing units, together with their labels."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from sqlalchemy import select

from songtree.errors import InputError
from songtree.service.editor import Editor, Row, batches
from songtree.service.tables.labels import Label, LabelSet
from songtree.service.tables.runs import Answer
from songtree.service.tables.units import Dismissal, Origin, Unit

Track = tuple[int, int]
"""A recording's id and one of its channels."""

# The share of a dismissed unit's length at which a sound inside it counts as a piece of it. Shorter
# ones may be calls that a box around a passing boat had covered.
_LARGE_PIECE = 0.2


def new_unit(
    track: Track,
    onset_s: float,
    offset_s: float,
    origin: Origin,
    low_hz: float | None = None,
    high_hz: float | None = None,
) -> Row:
    return {
        "recording_id": track[0],
        "channel": track[1],
        "onset_s": onset_s,
        "offset_s": offset_s,
        "low_hz": low_hz,
        "high_hz": high_hz,
        "origin": origin,
    }


def existing_units(editor: Editor, unit_ids: Iterable[int]) -> set[int]:
    query = select(Unit.id).filter_by(project_id=editor.project_id)
    return {
        unit_id
        for batch in batches(unit_ids)
        for unit_id in editor.session.scalars(query.where(Unit.id.in_(batch)))
    }


def units_on(editor: Editor, track: Track) -> list[Row]:
    return editor.rows(Unit, Unit.recording_id == track[0], Unit.channel == track[1])


def labels_on(editor: Editor, units: Iterable[Row]) -> list[Row]:
    ids = batches(unit["id"] for unit in units)
    return [label for batch in ids for label in editor.rows(Label, Label.unit_id.in_(batch))]


def remove_units(editor: Editor, units: Sequence[Row]) -> None:
    editor.remove(Label, labels_on(editor, units))
    editor.remove(Unit, units)


def dismissals_on(editor: Editor, track: Track) -> list[Row]:
    return editor.rows(Dismissal, Dismissal.recording_id == track[0], Dismissal.channel == track[1])


def dismiss(editor: Editor, units: Iterable[Row]) -> None:
    """Mark where these units lie, before they are moved or deleted, as no place for a unit."""
    places = [
        {
            "recording_id": unit["recording_id"],
            "channel": unit["channel"],
            "middle_s": (unit["onset_s"] + unit["offset_s"]) / 2,
            "length_s": unit["offset_s"] - unit["onset_s"],
        }
        for unit in units
    ]
    editor.create(Dismissal, places)


def dismissal_test(dismissals: Iterable[Row]) -> Callable[[float, float], bool]:
    """A function that says whether a span is a dismissed unit again, or a large piece of one."""
    places = sorted((row["middle_s"], row["length_s"]) for row in dismissals)
    middles = [middle_s for middle_s, _ in places]

    def dismissed(onset_s: float, offset_s: float) -> bool:
        centre_s, longest_s = (onset_s + offset_s) / 2, (offset_s - onset_s) / _LARGE_PIECE
        first, end = (bisect_left(middles, centre_s + side * longest_s / 2) for side in (-1, 1))
        return any(
            onset_s < middle_s < offset_s
            or (abs(centre_s - middle_s) < length_s / 2 and length_s <= longest_s)
            for middle_s, length_s in places[first:end]
        )

    return dismissed


def weed_out(editor: Editor, units: Sequence[Row]) -> None:
    """Delete units for good. Emptying a whole channel is instead taken for a fresh start on it."""
    remove_units(editor, units)
    by_track: dict[Track, list[Row]] = defaultdict(list)
    for unit in units:
        by_track[unit["recording_id"], unit["channel"]].append(unit)
    for track, deleted in by_track.items():
        where = {"recording_id": track[0], "channel": track[1]}
        remaining = select(Unit.id).filter_by(project_id=editor.project_id, **where).limit(1)
        if len(deleted) == 1 or editor.session.scalar(remaining):
            dismiss(editor, deleted)
        else:
            editor.remove(Dismissal, dismissals_on(editor, track))


def adjust_unit(editor: Editor, unit: Row, box: Row) -> None:
    """Give a unit other edges. Where it was is dismissed, unless only its band changes."""
    if (unit["onset_s"], unit["offset_s"]) != (box["onset_s"], box["offset_s"]):
        dismiss(editor, [unit])
    editor.change(Unit, [(unit, box | {"origin": "edited"})])


def _pass_on_acceptances(editor: Editor, units: Iterable[Row], heir_id: int) -> None:
    """A label that songtree suggested is still that on the unit which inherits it."""
    accepted = {
        (row["label_set_id"], row["unit_id"]): row
        for batch in batches(unit["id"] for unit in units)
        for row in editor.rows(Answer, Answer.unit_id.in_(batch), Answer.response == "accepted")
    }
    new = {
        set_id: row for (set_id, _), row in accepted.items() if (set_id, heir_id) not in accepted
    }
    editor.add(Answer, [row | {"unit_id": heir_id} for row in new.values()])


def split_unit(editor: Editor, unit: Row, at_s: float) -> int:
    """Cut a unit in two, both with its labels. Returns the id of the later part."""
    if not unit["onset_s"] < at_s < unit["offset_s"]:
        raise InputError("A unit can be split only at a time inside it.")
    later = {key: value for key, value in unit.items() if key != "id"}
    (later_id,) = editor.create(Unit, [later | {"onset_s": at_s, "origin": "edited"}])
    editor.change(Unit, [(unit, {"offset_s": at_s, "origin": "edited"})])
    editor.add(Label, [label | {"unit_id": later_id} for label in labels_on(editor, [unit])])
    _pass_on_acceptances(editor, [unit], later_id)
    return later_id


def merge_units(editor: Editor, units: Sequence[Row]) -> tuple[int, bool]:
    """Join units into the earliest, unlabelled where they disagree. Says which, and whether so."""
    if len({(unit["recording_id"], unit["channel"]) for unit in units}) > 1:
        raise InputError("Only units on the same channel of one recording can be merged.")
    first, *rest = sorted(units, key=lambda unit: unit["onset_s"])
    labels = labels_on(editor, units)
    types: dict[int, set[int]] = defaultdict(set)
    for label in labels:
        types[label["label_set_id"]].add(label["type_id"])
    editor.remove(Label, labels)
    editor.remove(Unit, rest)
    dismiss(editor, units)
    lows, highs = ([unit[bound] for unit in units] for bound in ("low_hz", "high_hz"))
    extent = {
        "offset_s": max(unit["offset_s"] for unit in units),
        "low_hz": None if None in lows else min(lows),
        "high_hz": None if None in highs else max(highs),
        "origin": "edited",
    }
    editor.change(Unit, [(first, extent)])
    editor.add(
        Label,
        [
            {"label_set_id": label_set_id, "unit_id": first["id"], "type_id": min(found)}
            for label_set_id, found in types.items()
            if len(found) == 1
        ],
    )
    _pass_on_acceptances(editor, units, first["id"])
    return first["id"], any(len(found) > 1 for found in types.values())


def replaceable(editor: Editor, units: Sequence[Row]) -> list[Row]:
    """Those that songtree found and that nobody has edited, labelled or drawn into a sample."""
    found = [unit for unit in units if unit["origin"] == "found"]
    labelled = {label["unit_id"] for label in labels_on(editor, found)}
    sampled = {unit_id for each in editor.rows(LabelSet) for unit_id in each["sample"] or []}
    return [unit for unit in found if unit["id"] not in labelled and unit["id"] not in sampled]


def overlap_test(spans: Iterable[tuple[float, float]]) -> Callable[[float, float], bool]:
    """A function that says whether a span overlaps any of these."""
    ordered = sorted(spans)
    onsets = [onset_s for onset_s, _ in ordered]
    reach = [-1.0, *accumulate((offset_s for _, offset_s in ordered), max)]
    return lambda onset_s, offset_s: reach[bisect_left(onsets, offset_s)] > onset_s


def store_found(
    editor: Editor, found: Mapping[Track, Sequence[tuple[float, float]]]
) -> tuple[int, int]:
    """Put newly found units in place of the replaceable ones, around all the others.

    Returns how many found units now stand, and how many other units were left as they were.
    """
    standing = protected = 0
    for track, spans in found.items():
        units = units_on(editor, track)
        old = {unit["id"]: unit for unit in replaceable(editor, units)}
        kept = [(unit["onset_s"], unit["offset_s"]) for unit in units if unit["id"] not in old]
        overlaps = overlap_test(kept)
        standing_spans = {(unit["onset_s"], unit["offset_s"]) for unit in old.values()}
        # A box that was dragged across a found unit, or drawn over it, says nothing against that.
        on_found = overlap_test(standing_spans)
        dismissed = dismissal_test(
            row
            for row in dismissals_on(editor, track)
            if not on_found(row["middle_s"], row["middle_s"])
        )
        # A unit that is found again keeps its id, so runs made on it stay up to date.
        again: set[tuple[float, float]] = standing_spans & set(spans)
        wanted = again | {span for span in spans if not (overlaps(*span) or dismissed(*span))}
        editor.remove(Unit, [u for u in old.values() if (u["onset_s"], u["offset_s"]) not in again])
        editor.create(Unit, [new_unit(track, *span, "found") for span in sorted(wanted - again)])
        standing += len(wanted)
        protected += len(kept)
    return standing, protected
