import pytest

from tests.projects import ok, refusal
from tests.service.test_recordings import tone

SHEET = b"No;Name;Site;year\n1;TWO.WAV;south;2016\n2;one.wav;west;\n3;thre.wav;east;2018\n"


@pytest.fixture
def typed(project):
    for hz, name in enumerate(["one.wav", "two.wav", "three.wav"], 400):
        project.post("recordings", tone(hz), name=name)
    ok(project.send("PATCH", "recordings/1", {"fields": {"site": "north", "singer": "A"}}))
    return project


def fields(project):
    return {each["name"]: each["fields"] for each in project.get("recordings") if each["fields"]}


def test_a_sheet_is_previewed_and_leaves_typed_values_unless_told_otherwise(typed):
    before = fields(typed)
    preview = typed.post("recordings/metadata/preview", SHEET, name="m.csv")
    assert (preview["file_column"], preview["columns"]) == ("Name", ["No", "site", "year"])
    assert preview["unmatched"] == [{"name": "thre.wav", "row": 4, "like": "three.wav"}]
    assert [list(each.values()) for each in preview["clashes"]] == [
        ["one.wav", "site", "north", "west"]
    ]
    assert (preview["filled"], preview["without_row"], fields(typed)) == (4, 1, before)

    saved = typed.post("recordings/metadata", SHEET, name="m.csv")
    assert (saved["unmatched"], saved["clashes"]) == (preview["unmatched"], preview["clashes"])
    assert fields(typed) == {
        "one.wav": {"site": "north", "singer": "A", "No": "2"},
        "two.wav": {"site": "south", "year": "2016", "No": "1"},
    }
    typed.undo(saved)
    assert fields(typed) == before
    typed.post("recordings/metadata", SHEET, name="m.csv", overwrite=True)
    assert fields(typed)["one.wav"] == {"site": "west", "singer": "A", "No": "2"}


def test_a_doubtful_sheet_waits_for_the_user(typed):
    sheet = b"call,reply\none.wav,two.wav\n"
    assert "file_column" in refusal(typed.send("POST", "recordings/metadata", sheet, name="m.csv"))
    typed.post("recordings/metadata", sheet, name="m.csv", file_column="reply")
    assert fields(typed)["two.wav"] == {"call": "one.wav"}


def test_a_typed_column_takes_the_spelling_that_the_project_has(typed):
    ok(typed.send("PATCH", "recordings/2", {"fields": {"SITE": "east"}, "was": {"SITE": ""}}))
    assert fields(typed)["two.wav"] == {"site": "east"}
    stale = {"fields": {"Site": "east"}, "was": {"Site": ""}}
    assert "north" in refusal(typed.send("PATCH", "recordings/1", stale), 409)


def test_a_column_is_renamed_joined_and_removed_in_one_edit_each(typed):
    ok(typed.send("PATCH", "recordings/2", {"fields": {"place": "east", "singer": "B"}}))
    before, path = fields(typed), "recordings/metadata/rename-column"
    assert "one.wav" in refusal(typed.send("POST", path, {"name": "site", "to": "Singer"}), 409)
    edits = [
        typed.post(path, {"name": "site", "to": "Site"}),
        typed.post(path, {"name": "place", "to": "site"}),
        typed.post("recordings/metadata/remove-column", {"name": "singer"}),
    ]
    assert fields(typed) == {"one.wav": {"Site": "north"}, "two.wav": {"Site": "east"}}
    refusal(typed.send("POST", path, {"name": "singer", "to": "x"}), 404)
    for edit in reversed(edits):
        typed.undo(edit)
    assert fields(typed) == before
