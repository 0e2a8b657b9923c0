import json
import zlib

from songtree.history.models import Edit
from tests.projects import ok


def test_an_edit_stored_before_a_column_existed_still_undoes(song):
    start = song.contents()
    made = song.post("label-sets", {"name": "Second"})
    deleted = ok(song.send("DELETE", "label-sets/1"))
    with song.client.app.state.installation.sessions.begin() as db:
        for saved in (made, deleted):
            edit = db.get(Edit, (song.id, saved["edit_id"]))
            steps = [json.loads(line) for line in zlib.decompress(edit.steps).splitlines()]
            for row in (row for _, before, after in steps for row in before + after):
                row.pop("from_run", None)
            edit.steps = zlib.compress("\n".join(map(json.dumps, steps)).encode())
    song.undo(deleted)
    song.undo(made)
    assert song.contents() == start
