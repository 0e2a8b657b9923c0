"""What `import songtree` gives, and what it costs."""

import ast
import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import songtree

HEAVY = {"numba", "librosa", "sklearn", "hmmlearn", "pandas", "matplotlib"}


@pytest.mark.parametrize("name", ["songtree", *songtree.__all__])
def test_each_name_has_an_example_that_runs(name, home, monkeypatch):
    monkeypatch.chdir(home)
    text = getattr(songtree, name, songtree).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"songtree": songtree}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed


def test_type_checkers_and_completion_see_the_same_names():
    source = ast.parse(Path(songtree.__file__).read_text(encoding="utf-8"))
    (branch,) = (node for node in source.body if isinstance(node, ast.If))
    declared = {each.asname: node.module for node in branch.body for each in node.names}
    assert sorted(declared) == dir(songtree) == sorted(songtree.__all__)
    for name, module in declared.items():
        assert getattr(songtree, name) is getattr(sys.modules[module], name)


def test_nothing_heavy_is_loaded_until_it_is_needed(home):
    script = f"""
import sys
import songtree
dir(songtree)
assert not {{"numpy", "pydantic"}} & set(sys.modules)
from songtree import *
units = segment("audio", preset="humpback")
save_units(units, "found.csv")
try:
    cluster("audio", units[:3], k=4)
except InputError as error:
    print(error, *{HEAVY} & set(sys.modules))
"""
    said = subprocess.check_output([sys.executable, "-c", script], cwd=home, text=True)
    assert said.strip() == "4 types need at least 4 units, and there are 3."
