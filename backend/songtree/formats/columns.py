"""Recognising a table's columns by the names that the field's programs give them."""

import re
from collections.abc import Sequence

from songtree.formats.annotations import FrequencyUnit, TimeUnit
from songtree.formats.cells import MISSING, number

OWN_COLUMNS = ("file", "onset_s", "offset_s")
RAVEN_COLUMNS = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)",
    "Low Freq (Hz)", "High Freq (Hz)", "Begin File", "File Offset (s)",
)  # fmt: skip

_TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "ins", "inseconds"], "s"),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds", "inms"], "ms"),
    **dict.fromkeys(["min", "mins", "minutes"], "min"),
    **dict.fromkeys(["sample", "samples", "samp", "ind", "index"], "samples"),
}
_TIME_ENDINGS = (*_TIME_UNITS, "", "ssmsec", "hhmmssms")
_FREQUENCY_ENDINGS = ("hz", "khz", "")

# Each role's names, best first, without spaces or punctuation, and what may follow them.
_ROLES = {
    "onset_column": (
        "onset begintime starttime onsettime start begin beginning timestart tstart startt tmin "
        "xmin mint timemin from t1 time",
        _TIME_ENDINGS,
    ),
    "offset_column": (
        "offset endtime stoptime offsettime end stop finish timeend tend endt tmax xmax maxt "
        "timemax to t2",
        _TIME_ENDINGS,
    ),
    "duration_column": ("duration deltatime dur length calllength", _TIME_ENDINGS),
    "file_offset_column": ("fileoffset", _TIME_ENDINGS),
    "file_column": (
        "beginfile file filename soundfile audiofile wavfile audiofilename wavfilename "
        "recording recordingname beginpath filepath audiopath notatedpath path wav audio infile",
        ("", "s"),
    ),
    "channel_column": ("channel chan", ("",)),
    "low_column": (
        "low lowfreq lowfrequency bottomfreq minfrequency minfreq freqmin freqlow fmin minf flow",
        _FREQUENCY_ENDINGS,
    ),
    "high_column": (
        "high highfreq highfrequency topfreq maxfrequency maxfreq freqmax freqhigh fmax maxf fhigh",
        _FREQUENCY_ENDINGS,
    ),
}
ROLES = tuple(_ROLES)
_RANKS = {
    role: {
        name + ending: (rank, ending)
        for rank, (ending, name) in enumerate((e, n) for n in names.split() for e in endings)
    }
    for role, (names, endings) in _ROLES.items()
}

_LABEL_NAMES = [
    re.compile(pattern)
    for pattern in (
        "^labels?$",
        "(unit|call|syllable|note|element|sound)(type|label|class|name)",
        "label|annotation|type$|^(class|category|unit|call|syllable|syll|element|name|tag|text)$",
        "^cluster|description|species|commonname",
    )
]
_BOOKKEEPING = re.compile(
    r"(selection|selec|view|channel|index|row|x|unnamed\d+|(unit)?id)\d*|.*(file|path)(name|s)?"
    r"|(begin|end)(date|clock|hour|samp).*"
)
_MEASUREMENT = re.compile(r"[(\[._ ](s|ms|k?hz|db( fs)?|bits|u|samples|hz.ms)[)\].]*$", re.I)
_REMARKS = re.compile("notes?|comments?|remarks?")
_FILE_NAME = re.compile(r".+\.(wav|flac|aiff?|mp3|ogg|txt|csv)", re.I)


def key(column: str) -> str:
    """A name without case or punctuation, so that R's "Begin.Time..s." is "Begin Time (s)"."""
    return re.sub(r"[\W_]", "", column.casefold())


def find(role: str, columns: Sequence[str]) -> list[str]:
    """The columns that could play a role, best first."""
    ranks = _RANKS[role]
    matches = [column for column in columns if key(column) in ranks]
    # A column that says it is in samples is the last resort, since it needs a sample rate.
    return sorted(matches, key=lambda c: (time_unit(c) == "samples", ranks[key(c)][0]))


def names_times(cells: Sequence[str]) -> bool:
    """Whether a row is the header of a table of units."""
    return bool(
        find("onset_column", cells)
        and (find("offset_column", cells) or find("duration_column", cells))
    )


def time_unit(column: str) -> TimeUnit | None:
    """The unit that a column's name states."""
    for role in ("onset_column", "offset_column", "duration_column", "file_offset_column"):
        if match := _RANKS[role].get(key(column)):
            # "onsets" is a plural, where "onset_s" is in seconds.
            is_plural = match[1] == "s" and column[-2:].isalpha() and not column[-2:].istitle()
            return None if is_plural else _TIME_UNITS.get(match[1])
    last_word = re.findall(r"[a-z]+", column.casefold())[-1:]
    return _TIME_UNITS.get(last_word[0]) if last_word else None


def frequency_unit(column: str) -> FrequencyUnit:
    # warbleR's bottom.freq and top.freq are in kilohertz and do not say so.
    return "kHz" if re.search("khz$|^(bottom|top)freq$", key(column)) else "Hz"


def is_reserved(column: str) -> bool:
    """Whether a label column of this name would be taken for something else on import."""
    return (
        not column
        or any(key(column) in ranks for ranks in _RANKS.values())
        or bool(_BOOKKEEPING.fullmatch(key(column)) or _MEASUREMENT.search(column))
    )


def label_choices(
    columns: Sequence[str], used: Sequence[str], sample: Sequence[Sequence[str]]
) -> tuple[list[str], list[str]]:
    """The columns that could hold labels, best first, and those to take unless told otherwise."""
    values = {
        column: {cells[i] for cells in sample if cells[i].casefold() not in MISSING}
        for i, column in enumerate(columns)
        if column not in used and not is_reserved(column)
    }
    values = {c: seen for c, seen in values.items() if seen or not re.fullmatch(r"Column \d+", c)}
    ranks = {
        column: next((i for i, name in enumerate(_LABEL_NAMES) if name.search(key(column))), None)
        for column in values
    }
    is_own = any(tuple(columns[: len(own)]) == own for own in (OWN_COLUMNS, RAVEN_COLUMNS))
    possible = [
        column
        for column, seen in values.items()
        if ranks[column] is not None or not _are_measurements(seen, 20 if is_own else 0)
    ]
    if is_own:
        possible.sort(key=lambda column: ranks[column] != 0)
        return possible, possible

    def is_wordy(column: str) -> bool:
        return not _REMARKS.fullmatch(key(column)) and any(
            number(value) is None and not _FILE_NAME.fullmatch(value) for value in values[column]
        )

    def order(column: str) -> tuple[bool, int, bool]:
        rank = ranks[column]
        return not values[column], len(_LABEL_NAMES) if rank is None else rank, not is_wordy(column)

    possible.sort(key=order)
    named = [column for column in possible if ranks[column] is not None]
    if any(values[column] for column in named):
        return possible, named
    # Of several unknown columns, the one that varies is likelier a unit's type than the site is.
    wordy = sorted(filter(is_wordy, possible), key=lambda column: len(values[column]) < 2)
    chosen = wordy[:1] + named
    return chosen + [column for column in possible if column not in chosen], chosen


def _are_measurements(values: set[str], most_codes: int) -> bool:
    """Whether the values are fractions, or lists of them like Raven's frequency contours."""
    firsts = [number(value.split(";")[0]) for value in values]
    return (
        len(values) > most_codes
        and None not in firsts
        and any(value is not None and not value.is_integer() for value in firsts)
    )
