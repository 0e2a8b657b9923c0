"""The cases of `tests/cuts.json`, which the front end runs too."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from songtree.errors import InputError
from songtree.service.results.clusterings import Result
from songtree.service.trees.combining import keys_of, spell
from songtree.service.web.schemas import Cut

TREES = json.loads((Path(__file__).parents[1] / "cuts.json").read_bytes())
checked = TypeAdapter(Cut).validate_python


def cases(name):
    return [(result_of(tree), case) for tree in TREES for case in tree[name]]


def result_of(tree):
    sizes = [1] * (len(tree["left"]) + 1)
    leaves = np.arange(len(sizes))
    for left, right in zip(tree["left"], tree["right"], strict=True):
        sizes.append(sizes[left] + sizes[right])
    columns = tree["left"], tree["right"], tree["heights"], sizes[len(leaves) :]
    clustering = SimpleNamespace(linkage=np.array(columns, float).T, kept=leaves)
    return Result(SimpleNamespace(units=leaves), clustering)


@pytest.mark.parametrize(("result", "case"), cases("cuts"))
def test_a_cut_is_read_and_spelt_as_in_the_browser(result, case):
    partition = result.partition(checked(case["text"]))
    assert keys_of(result, case["text"]) == case["clusters"], case["why"]
    assert partition.tolist() == case["labels"], case["why"]
    assert spell(result, partition) == case["spelt"], case["why"]


@pytest.mark.parametrize(("result", "text"), cases("refused"))
def test_what_is_no_cut_is_refused_as_in_the_browser(result, text):
    with pytest.raises((ValidationError, InputError)):
        result.partition(checked(text))
