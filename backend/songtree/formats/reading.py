"""Reading a table of units in any of the field's formats."""

import itertools
from pathlib import Path

from songtree.formats import audacity, columns, sheets, sonic_visualiser, textgrid
from songtree.formats.annotations import Annotations, Reading, Row, UnclearTableError
from songtree.formats.rows import read_rows
from songtree.formats.sheets import Sheet

__all__ = ["Annotations", "Reading", "Row", "UnclearTableError", "read_table"]

_SAMPLE_ROWS = 2_000
# No species' units are typically this long in seconds, and few are shorter in milliseconds.
_DOUBTFUL_LENGTH = 15


def read_table(path: Path, name: str, reading: Reading | None = None) -> Annotations:
    """Read the units of a table, whose format is told by its content. `name` is for messages.

    Raises `UnclearTableError` where correcting `reading` could help, and otherwise `InputError`.
    """
    asked = reading or Reading()
    sheet, stated_rate_hz = _open(path, name, asked)
    sample = list(itertools.islice(sheet.records, _SAMPLE_ROWS))
    sheet.records = itertools.chain(sample, sheet.records)
    understood = _with_columns(asked, sheet)

    def unclear(message: str) -> UnclearTableError:
        return UnclearTableError(message, sheet.columns, understood, sheet.parts)

    used = [getattr(understood, role) for role in columns.ROLES]
    if sheet.format == "Praat TextGrid":
        candidates = usual = sheet.columns[3:]
    else:
        candidates, usual = columns.label_choices(sheet.columns, used, [c for _, c in sample])
    if asked.label_columns is None:
        understood.label_columns = usual
    if doubt := _doubt(asked, understood, sheet, stated_rate_hz):
        raise unclear(f"{name} {doubt}")

    rows = read_rows(sheet, name, understood, understood.rate_hz or stated_rate_hz, unclear)
    if asked.time_unit is None and (doubt := _doubt_about_seconds(understood, rows)):
        raise unclear(f"{name}: {doubt}")
    if asked.label_columns is None and rows:
        understood.label_columns = _drop_blank_labels(rows, usual, understood)
    is_raven = columns.key(understood.onset_column or "").startswith("begintime")
    if asked.times_from is None and not (is_raven and _may_run_on(understood, rows)):
        understood.times_from = "recording"
    return Annotations(
        name=name,
        format="Raven"
        if is_raven and "selection" in map(columns.key, sheet.columns)
        else sheet.format,
        columns=sheet.columns,
        reading=understood,
        label_columns=list(dict.fromkeys([*candidates, *(understood.label_columns or [])])),
        rows=rows,
        tiers=sheet.parts,
        notes=sheet.notes,
        stated_rate_hz=stated_rate_hz,
    )


def _open(path: Path, name: str, asked: Reading) -> tuple[Sheet, float | None]:
    def is_header(cells: list[str]) -> bool:
        return columns.names_times(cells) or bool(
            asked.onset_column and asked.onset_column in cells
        )

    text = sheets.open_text(path, name)
    if text is None:
        sheet = sheets.workbook_sheet(path, name, is_header, asked.tier)
    else:
        start = "".join(itertools.islice(text.lines(), 5))
        if textgrid.is_textgrid(start):
            return textgrid.textgrid_sheet("".join(text.lines()), name, asked.tier), None
        if start.lstrip().startswith(("<?xml", "<!DOCTYPE", "<sv")):
            return sonic_visualiser.layer_sheet(text.lines(), name)
        sheet = sheets.text_sheet(text, is_header)
    if not sheet.has_header:
        first = list(itertools.islice(sheet.records, _SAMPLE_ROWS))
        sheet.records = itertools.chain(first, sheet.records)
        # Sonic Visualiser's "time, value, duration" has no header either, but has commas.
        is_track = sheet.format == "TSV" or not any(cells[2][:1].isdigit() for _, cells in first)
        if is_track and not any(any(cells[3:]) for _, cells in first):
            sheet = audacity.label_track_sheet(sheet, name)
    return sheet, None


def _with_columns(asked: Reading, sheet: Sheet) -> Reading:
    """The user's reading, with what it leaves open filled in from the names of the columns."""
    understood = asked.model_copy(deep=True)
    taken = {getattr(asked, role) for role in columns.ROLES} | set(asked.label_columns or [])
    free = [column for column in sheet.columns if column not in taken]
    for role in columns.ROLES:
        if getattr(asked, role) is None:
            setattr(understood, role, next(iter(columns.find(role, free)), ""))
    # Alone, a column such as Raven's "Max Freq" is a measurement and not the edge of a box.
    is_asked = asked.low_column is not None or asked.high_column is not None
    if not is_asked and not (understood.low_column and understood.high_column):
        understood.low_column = understood.high_column = ""
    if asked.duration_column and asked.offset_column is None:
        understood.offset_column = ""
    if asked.duration_column is None and understood.offset_column:
        understood.duration_column = ""
    understood.time_unit = (
        asked.time_unit or columns.time_unit(understood.onset_column or "") or "s"
    )
    understood.frequency_unit = asked.frequency_unit or columns.frequency_unit(
        understood.low_column or ""
    )
    understood.tier = sheet.part
    return understood


def _doubt(
    asked: Reading, understood: Reading, sheet: Sheet, stated_rate_hz: float | None
) -> str | None:
    """Why the columns cannot be read as understood, if they cannot."""
    listed = ", ".join(column[:40] for column in sheet.columns[:12])
    listed += ", …" * (len(sheet.columns) > 12)
    named = [getattr(understood, role) for role in columns.ROLES]
    for column in [*named, *(understood.label_columns or [])]:
        if column and column not in sheet.columns:
            return f"has no column “{column}”. Its columns are: {listed}."
    for time, usual_name, found in [
        ("start", "onset_s", understood.onset_column),
        ("end", "offset_s", understood.offset_column or understood.duration_column),
    ]:
        if not found:
            return (
                f"has no column of {time} times that songtree recognises, so it gives no units. "
                f"Its columns are: {listed}. If one of them holds the {time} times, choose it or "
                f"name it {usual_name}."
            )
    for role in ("onset_column", "offset_column", "file_column"):
        column = getattr(understood, role)
        if getattr(asked, role) is None and f"{column} (2)" in sheet.columns:
            return f"has two columns named “{column}”. Choose one, or rename the other."
    ends = [understood.onset_column, understood.offset_column or understood.duration_column]
    units = [understood.time_unit, columns.time_unit(ends[1] or "")]
    if asked.time_unit:
        units = [asked.time_unit]
    if "samples" in units and not (understood.rate_hz or stated_rate_hz):
        return "gives its times in samples. Give the sample rate, or save the times in seconds."
    return None


def _doubt_about_seconds(understood: Reading, rows: list[Row]) -> str | None:
    """Some programs put milliseconds under a heading that says seconds, or says nothing."""
    trusted = columns.key(understood.onset_column or "") == "begintimes"
    if understood.time_unit != "s" or trusted or understood.onset_column == "onset_s" or not rows:
        return None
    typical = sorted(row.offset_s - row.onset_s for row in rows)[len(rows) // 2]
    if typical < _DOUBTFUL_LENGTH:
        return None
    return (
        f"read as seconds, a typical unit lasts {typical:,.0f} s, so the times may be "
        "milliseconds or samples. Choose the time unit, or name the columns onset_s and offset_s "
        "(or onset_ms and offset_ms)."
    )


def _drop_blank_labels(rows: list[Row], label_columns: list[str], reading: Reading) -> list[str]:
    shared = {id(row.labels): row.labels for row in rows}
    # R writes NA throughout a column that was empty; in our files and Raven's, NA is a label.
    blank = ("",) if reading.onset_column in ("onset_s", "Begin Time (s)") else ("", "NA")
    kept = [
        column
        for column in label_columns
        if any(labels[column] not in blank for labels in shared.values())
    ]
    if kept != label_columns:
        slim = {key: {column: labels[column] for column in kept} for key, labels in shared.items()}
        for row in rows:
            row.labels = slim[id(row.labels)]
    return kept


def _may_run_on(understood: Reading, rows: list[Row]) -> bool:
    """Whether the times could count from the start of a sequence of files, as Raven's do."""
    if understood.file_offset_column:
        return False
    ranges: dict[str | None, tuple[float, float]] = {}
    for row in rows:
        first_s, last_s = ranges.get(row.file, (row.onset_s, row.onset_s))
        ranges[row.file] = min(first_s, row.onset_s), max(last_s, row.onset_s)
    pairs = list(itertools.pairwise(sorted(ranges.values())))
    return bool(pairs) and all(earlier[1] < later[0] for earlier, later in pairs)
