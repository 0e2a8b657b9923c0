"""Putting a table's units on the channel that holds their sound."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from songtree.audio.source import Audio, Span
from songtree.errors import InputError
from songtree.formats.placing import Placed
from songtree.wording import listed


def on_sounding_channels(
    units: list[Placed],
    recordings: Mapping[str, Audio],
    notes: list[str],
    *,
    is_chosen: bool,
    in_use: Callable[[str], Collection[int]] = lambda recording: (),
) -> list[Placed]:
    """Where nobody chose a channel, move the units to that of their sound; else only add a note.

    `in_use` gives the channels on which a recording already has units, which such a table joins.
    """
    tracks: dict[tuple[str, int], list[Span]] = defaultdict(list)
    for u in units:
        if (audio := recordings[u.recording]).channels > 1:
            span = Span(audio, u.channel, u.onset_s, u.offset_s, u.low_hz, u.high_hz)
            tracks[u.recording, u.channel].append(span)
    if not tracks:
        return units
    from songtree.audio.channels import sounding_channel

    moves: dict[str, int] = {}
    found: dict[tuple[int, bool], list[str]] = defaultdict(list)
    for (name, channel), spans in tracks.items():
        used = () if is_chosen else in_use(name)
        try:
            sounding = sounding_channel(spans)
        except InputError:
            # Stored audio that is lost must not keep its labels out.
            sounding = channel
        if not is_chosen and channel not in used:
            sounding = moves[name] = next(iter(used)) if len(used) == 1 else sounding
        if sounding != channel:
            found[sounding, name in moves].append(name)
    for (channel, is_moved), names in found.items():
        notes.append(
            f"No channel was given, so the units of {listed(names, 5)} were put on channel "
            f"{channel + 1}, where their sound is."
            if is_moved
            else f"The units of {listed(names, 5)} hold only background noise on their channel. "
            f"Their sound is on channel {channel + 1}."
        )
    return [replace(u, channel=moves[u.recording]) if moves.get(u.recording) else u for u in units]
