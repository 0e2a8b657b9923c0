"""The columns of metadata that recordings have: importing, renaming and removing them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query

from songtree.errors import ConflictError, InputError, NotFoundError
from songtree.formats.metadata import Metadata, SheetReading, Spellings, read_metadata
from songtree.formats.sheets import MAX_TABLE_BYTES
from songtree.service.editor import Editor, Row, Saved
from songtree.service.tables.recordings import Recording
from songtree.service.web.context import Editing
from songtree.service.web.schemas import Body, Name, Reply
from songtree.service.web.uploads import RAW_BODY, Upload, Uploaded
from songtree.wording import count, natural_order

router = APIRouter()

_SHOWN = 200
_GUESSED = 20


class Unmatched(Reply):
    name: str
    row: int
    like: str | None
    """A recording with no row, whose name is much like this one."""


class Clash(Reply):
    recording: str
    column: str
    present: str
    in_sheet: str


class Outcome(Reply):
    recordings: int
    """How many of the project's recordings have a row."""
    filled: int
    """How many values go where there was none."""
    unmatched_count: int
    unmatched: list[Unmatched]
    """The first 200 names that are no recording's. Their rows are left out."""
    clash_count: int
    clashes: list[Clash]
    """The first 200 values that differ from the present ones, which stay unless `overwrite`."""
    na_cells: int
    """How many cells hold NA. They count as empty unless `keep_na`."""
    notes: list[str]


class MetadataImported(Saved, Outcome):
    pass


class MetadataPreview(Outcome):
    problem: str | None
    """What must be settled or corrected before anything can be imported."""
    file_column: str | None
    matches: list[tuple[str, int]]
    """Each of the sheet's columns, and how many recordings it names."""
    sheets: list[str]
    sheet: str
    columns: list[str]
    rows: list[tuple[str, list[str]]]
    """The first few recordings, each with the sheet's value for each of `columns`."""
    without_row: int
    """How many recordings the sheet does not name."""


class ColumnIn(Body):
    name: Name


class ColumnRenaming(ColumnIn):
    to: Name


def live_rows(editor: Editor) -> list[Row]:
    return sorted(editor.rows(Recording, ~Recording.removed), key=lambda row: row["id"])


def columns_of(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row["fields"]))


def with_fields(row: Row, fields: Mapping[str, str]) -> Row:
    """The change that sets these metadata fields and keeps the rest. An empty value clears one."""
    return {"fields": {key: value for key, value in (row["fields"] | fields).items() if value}}


def _read(upload: Upload, query: SheetReading, rows: list[Row]) -> Metadata:
    names = {copy: row["name"] for row in rows for copy in row["copies"]}
    names |= {row["name"]: row["name"] for row in rows}
    return read_metadata(upload.path, upload.name, names, query, columns_of(rows))


def _outcome(sheet: Metadata, rows: list[Row]) -> Outcome:
    present = {row["name"]: row["fields"] for row in rows}
    cells = [
        Clash(recording=name, column=column, present=present[name].get(column, ""), in_sheet=value)
        for name, values in sheet.values.items()
        for column, value in values.items()
        if present[name].get(column) != value
    ]
    clashes = [cell for cell in cells if cell.present]
    spare = [name for name in present if name not in sheet.values]
    unmatched = [
        Unmatched(
            name=name,
            row=row,
            like=next(iter(get_close_matches(name, spare, 1, 0.8)), None) if i < _GUESSED else None,
        )
        for i, (name, row) in enumerate(islice(sheet.unmatched.items(), _SHOWN))
    ]
    return Outcome(
        recordings=len(sheet.values),
        filled=len(cells) - len(clashes),
        unmatched_count=len(sheet.unmatched),
        unmatched=unmatched,
        clash_count=len(clashes),
        clashes=clashes[:_SHOWN],
        na_cells=sheet.na_cells,
        notes=sheet.notes,
    )


def _reading(
    file_column: Annotated[
        str | None, Query(description="The column that names recordings")
    ] = None,
    sheet: Annotated[str | None, Query(description="Of a workbook")] = None,
    encoding: Annotated[str | None, Query(description="Of a text file, such as cp1250")] = None,
    keep_na: Annotated[bool, Query(description="Take NA as text, not as an empty cell")] = False,
) -> SheetReading:
    return SheetReading(file_column, sheet, encoding, keep_na)


Asked = Annotated[SheetReading, Depends(_reading)]


@router.post("/metadata/preview", openapi_extra=RAW_BODY, max_body_size=MAX_TABLE_BYTES)
def preview_metadata(editor: Editing, upload: Uploaded, query: Asked) -> MetadataPreview:
    """What importing this sheet would do. It changes nothing."""
    rows = live_rows(editor)
    sheet = _read(upload, query, rows)
    columns = list(dict.fromkeys(column for values in sheet.values.values() for column in values))
    first = sorted(sheet.values, key=natural_order)[:5]
    return MetadataPreview(
        **dict(_outcome(sheet, rows)),
        problem=sheet.problem,
        file_column=sheet.file_column,
        matches=list(sheet.matches.items()),
        sheets=sheet.parts,
        sheet=sheet.part,
        columns=columns,
        rows=[(name, [sheet.values[name].get(each, "") for each in columns]) for name in first],
        without_row=len(rows) - len(sheet.values),
    )


@router.post("/metadata", openapi_extra=RAW_BODY, max_body_size=MAX_TABLE_BYTES)
def import_metadata(
    editor: Editing,
    upload: Uploaded,
    query: Asked,
    overwrite: Annotated[bool, Query(description="Replace values that recordings have")] = False,
) -> MetadataImported:
    """The body is a table with a row for each recording. Its other columns become metadata."""
    with editor:
        rows = live_rows(editor)
        sheet = _read(upload, query, rows)
        if sheet.problem:
            raise InputError(sheet.problem)
        outcome = _outcome(sheet, rows)
        changes = []
        for row in rows:
            values = sheet.values.get(row["name"], {})
            kept = {} if overwrite else row["fields"]
            changes.append((row, with_fields(row, values | kept)))
        editor.change(Recording, changes)
        said = f"Import metadata for {count(outcome.recordings, 'recording')} from {upload.name}"
        if outcome.clash_count:
            verb = "replacing" if overwrite else "keeping"
            said += f", {verb} {count(outcome.clash_count, 'earlier value')}"
        return MetadataImported(**dict(outcome), **dict(editor.save(said)))


def _spelling(rows: list[Row], name: str) -> str:
    columns = columns_of(rows)
    if (found := Spellings(columns)(name)) not in columns:
        raise NotFoundError(f"No recording has a column “{name}”. It may have been renamed.")
    return found


@router.post("/metadata/rename-column")
def rename_column(editor: Editing, body: ColumnRenaming) -> Saved:
    """Given the name of another column, it joins that one, unless their values disagree."""
    with editor:
        rows = live_rows(editor)
        old = _spelling(rows, body.name)
        others = [column for column in columns_of(rows) if column != old]
        new = Spellings(others)(body.to)
        changes = []
        for row in (row for row in rows if old in row["fields"]):
            fields = row["fields"]
            if fields.get(new, fields[old]) != fields[old]:
                raise ConflictError(
                    f"There is already a column “{new}”, and the two cannot be joined: "
                    f"{row['name']} has “{fields[new]}” in it, and “{fields[old]}” in “{old}”."
                )
            changes.append(
                (row, {"fields": {new if k == old else k: v for k, v in fields.items()}})
            )
        editor.change(Recording, changes)
        if new in others:
            return editor.save(f"Join the column “{old}” to “{new}”")
        return editor.save(f"Rename the column “{old}” to “{new}”")


@router.post("/metadata/remove-column")
def remove_column(editor: Editing, body: ColumnIn) -> Saved:
    with editor:
        rows = live_rows(editor)
        name = _spelling(rows, body.name)
        editor.change(Recording, ((row, with_fields(row, {name: ""})) for row in rows))
        return editor.save(f"Remove the column “{name}”")
