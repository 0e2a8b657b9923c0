"""Recognising a table's columns by the names that the field's programs give them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from songtree.formats.annotations import FrequencyUnit, TimeUnit

OWN_COLUMNS = ("file", "onset_s", "offset_s")
RAVEN_COLUMNS = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)",
    "Low Freq (Hz)", "High Freq (Hz)", "Begin File", "File Offset (s)",
)  # fmt: skip
WHOLE_BAND_HZ = 500_000
"""The top of a Raven box whose recording is unknown: no recording reaches higher."""

_TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "ins", "inseconds"], "s"),
    **dict.fromkeys(["hhmmss", "hmmss", "hms", "hhmmssms", "hhmmsss", "hhmmsssss", "ssmsec"], "s"),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds", "inms"], "ms"),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], "min"),
    **dict.fromkeys(["mmss", "mss", "minsec", "mmsss", "mmssms", "mmsssss"], "min:s"),
    **dict.fromkeys(["sample", "samples", "samp", "ind", "index"], "samples"),
}
_TIME_ENDINGS = (*_TIME_UNITS, "")
_FREQUENCY_ENDINGS = ("hz", "khz", "")

# Each role's names, best first, without spaces or punctuation, and what may follow them.
_ROLES = {
    "onset_column": (
        "onset begintime starttime onsettime start begin beginning timestart tstart startt tmin "
        "xmin mint timemin syllablestarttime from t1 time",
        _TIME_ENDINGS,
    ),
    "offset_column": (
        "offset endtime stoptime offsettime end stop finish timeend tend endt tmax xmax maxt "
        "timemax syllableendtime to t2",
        _TIME_ENDINGS,
    ),
    "duration_column": ("duration deltatime dur length calllength", _TIME_ENDINGS),
    "file_offset_column": ("fileoffset", _TIME_ENDINGS),
    "file_column": (
        "beginfile file filename soundfile audiofile wavfile audiofilename wavfilename "
        "recording recordingname beginpath filepath audiopath notatedpath path wav audio infile",
        ("", "s"),
    ),
    "folder_column": (
        "beginpath filepath audiopath fullpath path folder directory dir subfolder",
        ("",),
    ),
    "channel_column": ("channel chan", ("",)),
    "low_column": (
        "low lowfreq lowfrequency bottomfreq minfrequency minimumfrequency minfreq freqmin freqlow "
        "fmin minf flow",
        _FREQUENCY_ENDINGS,
    ),
    "high_column": (
        "high highfreq highfrequency topfreq maxfrequency maximumfrequency maxfreq freqmax "
        "freqhigh fmax maxf fhigh",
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


@lru_cache(maxsize=4096)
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
    if re.search(r"(?<![a-z:])m(in)?:s(ec)?\b", column, re.I):
        return "min:s"
    for role in ("onset_column", "offset_column", "duration_column", "file_offset_column"):
        if match := _RANKS[role].get(key(column)):
            # "onsets" is a plural, where "onset_s" is in seconds.
            is_plural = match[1] == "s" and column[-2:].isalpha() and not column[-2:].istitle()
            return None if is_plural else _TIME_UNITS.get(match[1])
    last_word = re.findall(r"[a-z]+", column.casefold().replace(":", ""))[-1:]
    return _TIME_UNITS.get(last_word[0]) if last_word else None


def frequency_unit(column: str) -> FrequencyUnit | None:
    """The unit that a column's name states."""
    # warbleR's bottom.freq and top.freq are in kilohertz and do not say so.
    if re.search("khz$|^(bottom|top)freq$", key(column)):
        return "kHz"
    return "Hz" if key(column).endswith("hz") else None


def has_role(column: str) -> bool:
    return any(key(column) in ranks for ranks in _RANKS.values())
