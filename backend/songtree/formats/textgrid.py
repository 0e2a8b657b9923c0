"""Praat TextGrids, in and out.

A tier cannot hold overlapping intervals or name a channel, so such units go to further tiers,
named like "label [channel 2, layer 2]", which reading joins again.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from songtree.errors import InputError
from songtree.formats.sheets import MAX_COLUMNS, MAX_ROWS, Record, Sheet, distinct

UNLABELLED = "(unlabelled)"
"""Marks a unit without a label, since to Praat an empty interval is a gap."""

# The long and short forms are the same strings and numbers, with or without words between.
_TOKEN = re.compile(
    r'"((?:[^"]++|"")*+)"|![^\n]*|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d++)?+)(?!\S)'
)
_EXTRA_TIER = re.compile(r"(.*) \[channel (\d{1,3}), layer (\d{1,7})\]", re.S)

_CHRONOLOGICAL = "Praat chronological TextGrid text file"

_Token = TypeVar("_Token", str, float)
_Place = tuple[int, int, float, float]
"""Channel from 1, layer, onset and offset."""


def is_textgrid(start: str) -> bool:
    return re.match(rf'\s*(File type\s*=\s*"ooTextFile|"{_CHRONOLOGICAL})', start) is not None


def _tokens(text: str) -> Iterator[tuple[int, str | float]]:
    line, position = 1, 0
    for match in _TOKEN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        if match[1] is not None:
            yield line, match[1].replace('""', '"').strip()
        elif match[2]:
            yield line, float(match[2])


class _Parser:
    """Collects the line and label of each labelled interval, by interval tier."""

    def __init__(self, text: str, name: str) -> None:
        self.name, self.line = name, 1
        self.tokens = _tokens(text)
        self.tiers: dict[str, dict[_Place, tuple[int, str]]] = {}

    def parse(self) -> None:
        is_chronological = self._take(str) == _CHRONOLOGICAL
        if not is_chronological and self._take(str) != "TextGrid":
            raise InputError(f"{self.name} is a Praat file, but not a TextGrid.")
        tiers = []
        for _ in range(self._count(MAX_COLUMNS, after_times=True)):
            tiers.append(self._tier())
            for _ in range(0 if is_chronological else self._count(2 * MAX_ROWS, after_times=False)):
                self._item(tiers[-1])
        # In the chronological form, each item follows the number of its tier.
        while is_chronological and (token := next(self.tokens, None)):
            self._item(tiers[range(1, len(tiers) + 1).index(int(token[1]))])

    def _take(self, kind: type[_Token]) -> _Token:
        self.line, value = next(self.tokens)
        if not isinstance(value, kind):
            raise ValueError
        return value

    def _count(self, most: int, *, after_times: bool) -> int:
        count = int([self._take(float) for _ in range(1 + 2 * after_times)][-1])
        if count > most:
            raise InputError(f"{self.name} has too many tiers or intervals. Split it first.")
        return count

    def _tier(self) -> tuple[str, int, int] | None:
        """Its title, channel and layer, or None for a tier of points."""
        kind, title = self._take(str), self._take(str) or "label"
        self._take(float), self._take(float)
        if kind != "IntervalTier":
            return None
        channel = layer = 1
        if extra := _EXTRA_TIER.fullmatch(title):
            title, channel, layer = extra[1], int(extra[2]), int(extra[3])
        else:
            title = distinct([*self.tiers, title])[-1]
        self.tiers.setdefault(title, {})
        return title, channel, layer

    def _item(self, tier: tuple[str, int, int] | None) -> None:
        times = [self._take(float) for _ in range(2 if tier else 1)]
        if (label := self._take(str)) and tier:
            place = tier[1], tier[2], times[0], times[1]
            self.tiers[tier[0]][place] = self.line, "" if label == UNLABELLED else label


def _tiers(text: str, name: str) -> dict[str, dict[_Place, tuple[int, str]]]:
    parser = _Parser(text, name)
    try:
        parser.parse()
    except InputError:
        raise
    except (StopIteration, ValueError, OverflowError) as error:
        raise InputError(
            f"{name}, row {parser.line}: this TextGrid is damaged or cut short."
        ) from error
    return parser.tiers


def textgrid_sheet(text: str, name: str, wanted: str | None) -> Sheet:
    """One tier's intervals. Other tiers with just the same intervals are further labels."""
    tiers = _tiers(text.replace("\r\n", "\n") if "\r" in text[:40] else text, name)
    if not tiers:
        raise InputError(f"{name} has no interval tier. Points have no length, so make no units.")
    if wanted and wanted not in tiers:
        raise InputError(f"{name} has no interval tier “{wanted}”. It has: {', '.join(tiers)}.")
    chosen = wanted or next((title for title in tiers if tiers[title]), next(iter(tiers)))
    labelling = [chosen]
    labelling += [t for t in tiers if t != chosen and tiers[t].keys() == tiers[chosen].keys()]
    has_channels = any(place[0] > 1 for place in tiers[chosen])

    def records() -> Iterator[Record]:
        for place, (line, _) in tiers[chosen].items():
            labels = (tiers[title][place][1] for title in labelling)
            yield line, [*map(repr, place[2:]), *[str(place[0])] * has_channels, *labels]

    times = ["onset_s", "offset_s", *["channel"] * has_channels]
    sheet = Sheet("Praat TextGrid", distinct([*times, *labelling]), records())
    sheet.parts, sheet.part = list(tiers), chosen
    if others := [title for title in tiers if title not in labelling and tiers[title]]:
        sheet.notes.append(f"Only the tier “{chosen}” was read, not: {', '.join(others)}.")
    return sheet


def textgrid_lines(
    units: Sequence[tuple[int, float, float, Mapping[str, str]]],
    label_columns: Sequence[str],
    duration_s: float,
) -> Iterator[str]:
    """A TextGrid in the long form, from each unit's channel, onset, offset and labels."""
    layers: dict[int, list[list[tuple[float, float, Mapping[str, str]]]]] = {0: [[]]}
    for channel, onset_s, offset_s, labels in sorted(units, key=lambda unit: unit[:3]):
        stack = layers.setdefault(channel, [[]])
        free = next((layer for layer in stack if not layer or layer[-1][1] <= onset_s), None)
        if free is None:
            stack.append(free := [])
        free.append((onset_s, offset_s, labels))
    end_s = max([round(duration_s, 6), *(unit[2] for unit in units)]) or 1.0
    tiers = [
        (column, f" [channel {channel + 1}, layer {i + 1}]" if channel or i else "", layer)
        for column in label_columns
        for channel, stack in layers.items()
        for i, layer in enumerate(stack)
    ]
    yield from ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    yield from ["xmin = 0", f"xmax = {end_s:.6f}", "tiers? <exists>", f"size = {len(tiers)}"]
    yield "item []:"
    for tier_number, (column, suffix, layer) in enumerate(tiers, 1):
        intervals, time_s = [], 0.0
        for onset_s, offset_s, labels in layer:
            if onset_s > time_s:
                intervals.append((time_s, onset_s, ""))
            intervals.append((onset_s, offset_s, labels.get(column) or UNLABELLED))
            time_s = offset_s
        if time_s < end_s:
            intervals.append((time_s, end_s, ""))
        yield f"    item [{tier_number}]:"
        yield '        class = "IntervalTier"'
        yield f"        name = {_quoted(column + suffix)}"
        yield "        xmin = 0"
        yield f"        xmax = {end_s:.6f}"
        yield f"        intervals: size = {len(intervals)}"
        for i, (onset_s, offset_s, label) in enumerate(intervals, 1):
            yield f"        intervals [{i}]:"
            yield f"            xmin = {onset_s:.6f}"
            yield f"            xmax = {offset_s:.6f}"
            yield f"            text = {_quoted(label)}"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
