"""Two people change one cut, each from the view that they had before the other's change."""

import pytest

from tests.cuts import Cuts
from tests.projects import ok, refusal


@pytest.fixture
def cuts(clustered):
    return Cuts(clustered)


def test_changes_to_different_clusters_are_both_kept_and_undone_apart(cuts, clustered):
    start = cuts.saved()
    a, b, c = sorted(start, key=min)[:3]
    split = ok(cuts.send(start, cuts.split(start, a)))
    merged = ok(cuts.send(start, cuts.merge(start, b, c), by_hand=[cuts.key(b | c)]))
    both = cuts.merge(cuts.split(start, a), b, c)
    assert cuts.saved() == both
    assert ok(cuts.send(start, cuts.split(start, a)))["edit_id"] is None
    assert clustered.get(cuts.path)["by_hand"] == sorted(map(cuts.key, both - start))
    back = clustered.undo(split)
    assert cuts.saved() == cuts.merge(start, b, c)
    clustered.undo(merged)
    assert clustered.get(cuts.path) == {"cut": "8", "by_hand": []}
    clustered.undo(back)
    assert cuts.saved() == cuts.split(start, a)


@pytest.mark.parametrize("winner", ["mine", "theirs"])
def test_a_collision_is_refused_and_then_settled_only_where_it_is(cuts, clustered, winner):
    start = cuts.saved()
    a, b, c, d = sorted(start, key=min)[:4]
    theirs = cuts.split(cuts.merge(start, a, b), d)
    first = ok(cuts.send(start, theirs))
    mine = cuts.split(cuts.split(start, a), c)
    assert "elsewhere" in refusal(cuts.send(start, mine), 409)
    assert cuts.saved() == theirs
    ok(cuts.send(start, mine, collisions=winner))
    assert cuts.saved() == (cuts.split(mine, d) if winner == "mine" else cuts.split(theirs, c))
    if winner == "mine":
        refusal(clustered.send("POST", f"edits/{first['edit_id']}/undo"), 409)


def test_naming_a_cluster_that_was_cut_away_asks_and_can_bring_it_back(cuts, clustered):
    start = cuts.saved()
    a, b, c = sorted(start, key=min)[:3]
    ok(cuts.send(start, cuts.split(cuts.merge(start, a, b), c)))
    path = f"runs/1/names/{cuts.key(a)}"
    assert "“up”" in refusal(clustered.send("PUT", path, {"name": "up", "if_recut": "refuse"}), 409)
    ok(clustered.send("PUT", path, {"name": "up", "if_recut": "restore"}))
    assert cuts.saved() == cuts.split(start, c)
    assert clustered.get("runs/1/names") == {cuts.key(a): "up"}
    refusal(clustered.send("PUT", "runs/1/names/999999", {"name": "x", "if_recut": "restore"}))


def test_a_saved_cut_numbers_its_clusters_from_the_left_however_it_was_spelt(clustered):
    tree = clustered.get("runs/1/tree")
    ok(clustered.send("PUT", "runs/1/cut", {"cut": f"{tree['right'][-1]}_{tree['left'][-1]}"}))
    assert clustered.get("runs/1/fit")["cluster"] == clustered.get("runs/1/fit", cut="2")["cluster"]
