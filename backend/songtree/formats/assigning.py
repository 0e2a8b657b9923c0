"""Deciding which recording each row of a table is on, or asking."""

from pathlib import PurePosixPath

from songtree.errors import InputError
from songtree.formats.annotations import Annotations, Answer, UnclearTableError, answer
from songtree.formats.matching import (
    Matcher,
    folders_agree,
    in_sibling_folders,
    is_named_after_another,
)
from songtree.wording import listed

_OFFERED = 5
_LOOKED_AT = 20
_SKIP = answer("Leave out the rows of absent recordings", absent="skip")
_BY_NAME = answer("Go by file names, whatever the folders", folders="ignore")


def match_recordings(table: Annotations, matcher: Matcher) -> dict[str | None, str]:
    """The recording for each file name in the table; under None, for a table that names none.

    A name is missing only if the user has said to skip absent recordings.
    """
    if not matcher.recordings:
        raise InputError(f"{table.name} has no recording to go with. Add the audio first.")
    lines = {row.file: row.line for row in reversed(table.rows)}
    if None in lines:
        return {None: recording_of_table(table, matcher)}
    _check_for_folders(table, matcher)
    names: dict[str | None, str] = {}
    claims: dict[str, str] = {}
    absent = []
    for file in table.files:
        where = f"{table.name}, row {lines[file]}"
        if chosen := (table.reading.recordings or {}).get(file):
            names[file] = matcher.one(chosen, where)
        elif name := _recording_of_file(table, matcher, file, where):
            names[file] = name
            other = claims.setdefault(name, file)
            if other != file and not folders_agree(file, other):
                raise UnclearTableError(
                    f"{where}: “{file}” and “{other}” are in different folders, but {name} is "
                    "the only recording of that name. Add the other, or choose a recording for it.",
                    fields=(f"recordings.{file}",),
                )
        else:
            absent.append(file)
    if absent and (table.reading.absent != "skip" or not names):
        more = f", nor {len(absent) - 1:,} more that the table names" * (len(absent) > 1)
        raise UnclearTableError(
            f"{table.name}, row {lines[absent[0]]}: there is no recording named "
            f"“{absent[0]}”{more}. Add the audio, or say which recording is meant.",
            *[_SKIP] * bool(names),
            fields=(f"recordings.{absent[0]}",),
        )
    if absent:
        table.notes.append(f"Left out the rows of recordings that are not here: {listed(absent)}.")
    return names


def _recording_of_file(table: Annotations, matcher: Matcher, file: str, where: str) -> str | None:
    path = f"{table.folder}/{file}" if table.folder else file
    found = matcher.candidates(path)
    home = PurePosixPath(table.name).parent
    if len(found) == 1 and path == PurePosixPath(path).name and "\\" not in path:
        path = f"{home}/{path}" if in_sibling_folders(table.name, found[0]) else path
        found = matcher.candidates(path)
    if len(found) > 1:
        # A table that lies among recordings speaks of those beside it.
        beside = [name for name in found if home.parts and PurePosixPath(name).parent == home]
        found = beside if len(beside) == 1 and len(PurePosixPath(path).parts) == 1 else found
    elif not found:
        found = matcher.namesakes(path)
        # A whole path is that on the computer where the table was made, and has often changed.
        has_moved = (
            len(found) == 1
            and (table.folder or path[1:2] == ":" or path.startswith(("/", "\\")))
            and PurePosixPath(found[0]).parent == home
            and not in_sibling_folders(path, f"{matcher.root}/{found[0]}")
        )
        if found and not has_moved and table.reading.folders != "ignore":
            if table.reading.absent == "skip":
                return None
            raise UnclearTableError(
                f"{where}: there is no recording “{path}”. {listed(found, _OFFERED)} has that "
                "name, but lies in another folder.",
                _BY_NAME,
                *[_SKIP] * (len(table.files) > 1),
                fields=(f"recordings.{file}",),
            )
    if len(found) > 1:
        raise UnclearTableError(
            f"{where}: “{file}” could be any of {listed(found, _OFFERED)}. Give its folder too.",
            fields=(f"recordings.{file}",),
        )
    return found[0] if found else None


def recording_of_table(table: Annotations, matcher: Matcher) -> str:
    """For a table that names no files: the recording that it is named after, or the only one."""
    if table.reading.recording:
        return matcher.one(table.reading.recording, table.name)
    named = matcher.named_in(table.name)
    if "file_column" not in table.settled:
        _check_for_names(table, matcher, is_named=bool(named))
    found = matcher.candidates(named) if named else matcher.distinct(matcher.recordings)
    doubt = "does not say which recording it belongs to: it could be"
    if named and not found:
        found = matcher.namesakes(named)
        if table.reading.folders != "ignore":
            doubt = "is named after a recording in its own folder, which is not here. There is only"
            raise _which(table, doubt, found, _BY_NAME)
    if len(found) > 1:
        raise _which(table, doubt, found)
    if not named:
        if is_named_after_another(table.name, found[0]):
            doubt = "seems to be named after a recording that is not here. There is only"
            raise _which(table, doubt, found)
        table.notes.append(f"The table names no recording, and goes on the only one: {found[0]}.")
    return found[0]


def _check_for_names(table: Annotations, matcher: Matcher, *, is_named: bool) -> None:
    """A column may name recordings without their ending, under any heading."""
    for column, values in table.other_values.items():
        # Short numbers are more likely codes, or the numbers of rows.
        telling = (value for value in values if value and not (value.isdigit() and len(value) < 4))
        is_name = matcher.namesakes if is_named else matcher.resembles
        if len(examples := sorted(filter(is_name, telling))) > is_named:
            raise UnclearTableError(
                f"{table.name}: “{column}” holds “{examples[0]}”, like a recording's name.",
                answer(f"“{column}” names the recordings", file_column=column),
                answer("It does not", file_column=""),
            )


def _check_for_folders(table: Annotations, matcher: Matcher) -> None:
    """A column such as `site` may be what tells recordings of one name apart."""
    if table.reading.folder_column or table.settled & {"folder_column", "folders"}:
        return
    files = table.files[:_LOOKED_AT]
    homes = (name for file in files for name in matcher.namesakes(file)[:_LOOKED_AT])
    known = {folder.casefold() for name in homes for folder in name.split("/")[:-1]}
    for column, values in table.other_values.items() if known else ():
        # Numbers and dates resemble too many folders.
        words = sorted(value for value in values if value[:1].isalpha())[:_LOOKED_AT]
        present = [value for value in words if value.casefold() in known]
        absent = [
            value
            for value in words
            if value.casefold() not in matcher.folders
            and any(in_sibling_folders(f"{value}/", f"{folder}/") for folder in known)
        ]
        if absent or (present and any(len(matcher.candidates(f)) > 1 for f in files)):
            raise UnclearTableError(
                f"{table.name}: “{column}” holds “{min(absent or present)}”, which looks like the "
                "name of a recording's folder.",
                answer(f"“{column}” names the folders", folder_column=column),
                answer("It does not", folder_column=""),
            )


def _which(table: Annotations, doubt: str, found: list[str], *more: Answer) -> UnclearTableError:
    offered = found if len(found) <= _OFFERED else []
    return UnclearTableError(
        f"{table.name} {doubt} {listed(found, _OFFERED)}. Choose the recording, name the table "
        "after it, or add a column named file.",
        *(answer(f"It belongs to {name}", recording=name) for name in offered),
        *more,
        fields=() if offered else ("recording",),
    )
