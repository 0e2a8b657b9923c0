"""Audacity label tracks: start, end and label, with no header."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from songtree.formats.cells import number
from songtree.formats.names import safe_name
from songtree.formats.sheets import Record, Sheet

_CHANNEL_IN_NAME = re.compile(r"\.channel-([1-9]\d{0,2})\.")


def is_label_track(plain: Sheet) -> bool:
    """Whether a table with no header is one. BirdNET's have a confidence after the label."""
    rows = plain.peek()
    # Sonic Visualiser's "time, value, duration" has no header either, but has commas.
    if plain.format != "TSV" and any(cells[2][:1].isdigit() for cells in rows):
        return False
    return not any(any(cells[4:]) for cells in rows) and all(
        not any(cells[3:]) or (number(cells[2]) is None and 0 < (number(cells[3]) or 0) <= 1)
        for cells in rows
    )


def label_set_name(name: str, recording: str) -> str | None:
    """The label set in the name of a track that we exported, as in "song.Unit Type.txt"."""
    file, audio = PurePosixPath(_CHANNEL_IN_NAME.sub(".", name)), PurePosixPath(recording)
    for stem in (audio.name, audio.stem):
        start = f"{safe_name(stem)}."
        if file.stem.casefold().startswith(start.casefold()):
            rest = file.stem[len(start) :]
            return None if rest.startswith("BirdNET.") else rest or None
    return None


def label_track_sheet(plain: Sheet, name: str) -> Sheet:
    """Name the columns, and join each frequency line of the extended form to its label.

    A track has no channel, so we write that in the file's name, as in "song.channel-2.txt".
    """
    channel = _CHANNEL_IN_NAME.findall(name)[-1:]

    def records() -> Iterator[Record]:
        held: Record | None = None
        for line, cells in plain.records:
            if held and cells[0] == "\\":
                held[1][3:5] = cells[1:3]
                continue
            if held:
                yield held
            held = line, [*cells[:3], "", "", *channel]
        if held:
            yield held

    columns = ["onset_s", "offset_s", "label", "low_hz", "high_hz"] + ["channel"] * len(channel)
    return Sheet("Audacity", columns, records(), notes=plain.notes)
