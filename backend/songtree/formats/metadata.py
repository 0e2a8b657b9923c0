"""Reading a table that says where, when and whom each recording is of."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from songtree.errors import InputError
from songtree.formats import columns, sheets
from songtree.formats.matching import Matcher


def read_metadata(
    path: Path, name: str, recording_names: Iterable[str]
) -> dict[str, dict[str, str]]:
    """Each listed recording's values by column, as text, leaving out blank cells.

    A field log often covers more recordings than a project has, so rows for others are passed
    over. It is an error if no row matches.
    """
    matcher = Matcher(recording_names)

    def is_header(cells: list[str]) -> bool:
        return bool(columns.find("file_column", cells))

    text = sheets.open_text(path, name)
    sheet = (
        sheets.text_sheet(text, is_header) if text else sheets.workbook_sheet(path, name, is_header)
    )
    records = list(sheet.records)
    by_name = columns.find("file_column", sheet.columns)
    order = [sheet.columns.index(column) for column in itertools.chain(by_name, sheet.columns)]
    key = next((i for i in order if any(matcher.candidates(c[i]) for _, c in records)), None)
    if key is None:
        raise InputError(
            f"{name} names none of the recordings. It needs a column of their file names."
        )
    if not sheet.has_header or matcher.candidates(sheet.columns[key]):
        raise InputError(f"{name} needs a first row that names its columns.")

    found: dict[str, dict[str, str]] = {}
    for line, cells in records:
        if not matcher.candidates(cells[key]):
            continue
        recording = matcher.one(cells[key], f"{name}, row {line}")
        values = found.setdefault(recording, {})
        for i, (column, cell) in enumerate(zip(sheet.columns, cells, strict=True)):
            if i != key and cell and values.setdefault(column, cell) != cell:
                raise InputError(
                    f"{name}, row {line}: “{column}” of {recording} is “{cell}” here but "
                    f"“{values[column]}” in an earlier row."
                )
    return found
