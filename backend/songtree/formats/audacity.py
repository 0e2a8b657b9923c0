"""Audacity label tracks: start, end and label, with no header."""

import re
from collections.abc import Iterator

from songtree.formats.sheets import Record, Sheet

_CHANNEL_IN_NAME = re.compile(r"\.channel-([1-9]\d{0,2})\.")


def label_track_sheet(plain: Sheet, name: str) -> Sheet:
    """Name the columns, and join each frequency line of the extended form to its label.

    A track has no channel, so we write that in the file's name, as in "song.channel-2.txt".
    """
    in_name = _CHANNEL_IN_NAME.search(name)
    channel = in_name[1] if in_name else "1"

    def records() -> Iterator[Record]:
        held: Record | None = None
        for line, cells in plain.records:
            if held and cells[0] == "\\":
                held[1][3:5] = cells[1:3]
                continue
            if held:
                yield held
            held = line, [*cells[:3], "", "", channel]
        if held:
            yield held

    columns = ["onset_s", "offset_s", "label", "low_hz", "high_hz", "channel"]
    return Sheet("Audacity", columns, records(), notes=plain.notes)
