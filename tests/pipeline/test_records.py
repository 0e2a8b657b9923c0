"""A setting, a feature set and a preset each take one edit. These tests make it, in a copy."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import songtree
from songtree.audio.segmentation import SegmentSettings
from songtree.pipeline.recipes import draft_recipe, preset_recipe
from songtree.pipeline.settings import ClusterSettings, Recipe
from songtree.presets import PRESETS
from tests.conftest import ROOT
from tests.pipeline.conftest import write_calls

STORED = json.loads((ROOT / "tests/fixtures/0.1.0/expected.json").read_text(encoding="utf-8"))
OLD_RECIPE = STORED["runs/1/tree"]["recipe"]

EDITS = {
    "pipeline/settings.py": (
        "class _Declared(StrictModel, Generic[Unset]):\n",
        """    patience: _Tries | Unset = _setting(3, "Patience", "Waits.", changes="tree", older=1)
""",
    ),
    "pipeline/feature_sets.py": (
        "FEATURE_SETS: dict[str, FeatureSet] = {\n",
        """    "coarse": FeatureSet(
        title="Coarse", description="a few bands", source="songtree", compared_by=("labels",),
        bands=16, filters=_even_filters, projection=_principal, is_fitted=True, scale="wide",
        described_by=lambda _, kept: count(kept, "rough pattern"),
    ),
""",
    ),
    "presets.py": (
        "PRESETS: dict[str, PresetRecord] = {\n",
        """    "sweeps": PresetRecord(
        "Synthetic sweeps", band_hz=(300, 3500),
        to_find=_units(window_s=0.01, length_s=(0.1, 1), min_gap_s=0.1, background_s=5, dip_db=20),
        to_cluster={"features": "coarse", "patience": 7},
    ),
""",
    ),
}
USING_THEM = """
import json, sys
import songtree
from songtree.pipeline.checks import AnalysisSettings
from songtree.pipeline.settings import Recipe
from pydantic import TypeAdapter

result = songtree.cluster("calls.wav", preset="sweeps", k=3)
result.save("out")
recipe = result.clustering.recipe
songtree.learn_dictionary("calls.wav", result, label="cluster", preset="sweeps").save("d.npz")
print(json.dumps({
    "labels": result.labels.tolist(),
    "recipe": recipe.model_dump(),
    "learnt": songtree.Dictionary.load("d.npz").recipe.features,
    "older": Recipe.model_validate_json(sys.argv[1]).patience,
    "keys": [list(recipe.up_to(stage)) for stage in ("scores", "tree")],
    "form": songtree.ClusterSettings.model_json_schema()["properties"],
    "finding": songtree.SegmentSettings.model_json_schema()["properties"],
    "checks": TypeAdapter(AnalysisSettings).json_schema()["$defs"],
}))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory, clustering):
    """`clustering` has compiled the kernels, and the copy takes them along."""
    folder = tmp_path_factory.mktemp("records")
    package = folder / "songtree"
    shutil.copytree(
        Path(songtree.__file__).parent, package, ignore=shutil.ignore_patterns("service")
    )
    for name, (place, addition) in EDITS.items():
        source = (package / name).read_text(encoding="utf-8")
        (package / name).write_text(source.replace(place, place + addition), encoding="utf-8")
    write_calls(folder / "calls.wav", 16_000, 0)
    command = [sys.executable, "-c", USING_THEM, json.dumps(OLD_RECIPE)]
    said = subprocess.check_output(
        command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}
    )
    return json.loads(said) | {"report": (folder / "out/report.html").read_text(encoding="utf-8")}


def test_a_new_setting_reaches_the_form_the_recipe_the_cache_and_the_report(extended):
    assert extended["form"]["patience"]["anyOf"][0]["maximum"] == 100
    assert (extended["recipe"]["patience"], extended["older"]) == (7, 1)
    assert ["patience" in key for key in extended["keys"]] == [False, True]
    assert "Patience" in extended["report"]


def test_a_new_feature_set_is_used_offered_compared_and_written_up(extended):
    assert extended["recipe"]["features"] == extended["learnt"] == "coarse"
    assert "Coarse: a few bands." in extended["form"]["features"]["description"]
    compared = extended["checks"]["FeaturesByLabels"]["properties"]["features"]
    assert "coarse" in compared["default"]
    for words in "16 wide bands", "12 rough patterns", "the coarse features":
        assert words in extended["report"]


def test_a_new_preset_finds_and_clusters_and_has_its_title(extended):
    assert extended["labels"] == extended["labels"][:3] * 6
    assert (extended["recipe"]["low_hz"], extended["recipe"]["high_hz"]) == (300, 3500)
    for form in extended["form"], extended["finding"]:
        assert form["preset"]["x-titles"]["sweeps"] == "Synthetic sweeps"


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_holds_only_real_settings_within_their_limits(name):
    for values, made in (
        (PRESETS[name].finding, SegmentSettings(**PRESETS[name].finding)),
        (PRESETS[name].clustering, preset_recipe(name)),
    ):
        assert made.model_dump(include=set(values)) == values


def test_a_recipe_from_an_older_version_means_what_it_did_whatever_its_preset_says_now(calls):
    old = OLD_RECIPE | {"preset": "butler-whale"}
    meant = Recipe(**old)
    assert (meant.bic_units, meant.type_models, meant.reestimate_at) == ("all", "fresh", 0)
    assert draft_recipe(calls[0], ClusterSettings.model_validate_json(json.dumps(old))) == meant
    today = draft_recipe(calls[0], ClusterSettings(preset="butler-whale"))
    assert (today.bic_units, today.type_models, today.reestimate_at) == ("cluster", "continued", 10)
