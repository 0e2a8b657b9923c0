"""The band follows most units and their boxes, whatever a few recordings or boxes would have."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from sklearn.metrics import adjusted_rand_score

from benchmarks.data import read_task
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline import checks as analyses
from songtree.pipeline.checks.labelled import FeaturesByLabels
from songtree.pipeline.clustering import cluster
from songtree.pipeline.dictionary import DictionarySettings, apply_dictionary, train_dictionary
from songtree.pipeline.recipes import check, resolve_recipe
from songtree.pipeline.settings import ClusterSettings
from songtree.presets import PRESETS
from tests.pipeline.conftest import write_audio

HIGH = {"rise": (6000, 7200), "fall": (9000, 7800), "lift": (7000, 8600)}
LOW = {"up": (320, 560), "down": (880, 620)}


def write_sweeps(path, rate_hz, sweeps_hz, repeats, *, length_s=0.12, intruder=0):
    """Synthetic sweeps in their boxes, and perhaps a louder one of two kinds over each."""
    rng, labels = np.random.default_rng(rate_hz), list(sweeps_hz) * repeats
    samples, places = rng.normal(0, 0.003, round(4 * length_s * rate_hz) * len(labels)), []
    times = np.arange(0, length_s, 1 / rate_hz)
    for position, label in enumerate(labels):
        first_hz, last_hz = np.array(sweeps_hz[label]) * rng.uniform(0.98, 1.02)
        call = 0.1 * signal.chirp(times, first_hz, length_s, last_hz)
        other_hz = [(3000, 4200), (6000, 4800)][position // 2 % 2]
        call += intruder * signal.chirp(times, other_hz[0], length_s, other_hz[1])
        start = round((4 * position + 1) * length_s * rate_hz)
        samples[start : start + len(call)] += call * signal.windows.tukey(len(call), 0.2)
        box = 0.95 * min(first_hz, last_hz), 1.05 * max(first_hz, last_hz)
        places.append((start / rate_hz, start / rate_hz + length_s, *box))
    audio = write_audio(path, samples, rate_hz)
    return [Span(audio, 0, *place) for place in places], labels


def unboxed(spans):
    return [replace(span, low_hz=None, high_hz=None) for span in spans]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("band")


@pytest.fixture(scope="module")
def mixed(folder):
    """30 high calls at 44.1 kHz, and two low ones at 2 kHz."""
    spans, labels = write_sweeps(folder / "fast.wav", 44_100, HIGH, 10)
    slow, others = write_sweeps(folder / "slow.wav", 2000, LOW, 1)
    return unboxed(spans + slow), labels + others


@pytest.fixture(scope="module")
def overheard(folder):
    return write_sweeps(folder / "two.wav", 22_050, LOW, 15, length_s=0.3, intruder=0.8)


@pytest.mark.parametrize("preset", ["auto", "songbird", "orca", "beluga", "adi-beluga"])
def test_a_few_slow_units_change_nothing_in_the_recipe(mixed, preset):
    settings = ClusterSettings(preset=preset)
    assert resolve_recipe(mixed[0], settings) == resolve_recipe(mixed[0][:30], settings)


def test_slow_units_are_set_aside_by_trees_checks_and_dictionaries(mixed, tmp_path):
    spans, labels = mixed
    found = cluster(spans, ClusterSettings())
    assert adjusted_rand_score(labels[:30], found.labels()) == 1
    assert list(found.left_out) == [30, 31]
    assert "sampled at 2000 Hz" in found.left_out[30]
    np.testing.assert_array_equal(cluster(spans, found.repeating()).linkage, found.linkage)

    settings = FeaturesByLabels(features=["cepstra"], dimensions=[4], deltas=[0], folds=2, runs=2)
    analyses.analyse(spans, found, settings, labels, tmp_path)
    assert "skipped 2 labelled units" in analyses.report(settings, tmp_path).cautions[-1]

    dictionary = train_dictionary(spans, labels, DictionarySettings())
    matches = apply_dictionary(dictionary, spans)
    assert matches.type == [*labels[:30], None, None]
    assert matches.verdict[30:] == ["unusable"] * 2


@pytest.mark.parametrize("preset", PRESETS)
def test_no_unit_is_lost_when_all_the_calls_fit_the_slowest_rate(folder, preset):
    sweeps = {"up": (900, 1500), "down": (2400, 1700)}
    spans = unboxed(
        write_sweeps(folder / "a.wav", 48_000, sweeps, 10)[0]
        + write_sweeps(folder / "b.wav", 6000, {"up": sweeps["up"]}, 1)[0]
    )
    assert resolve_recipe(spans, ClusterSettings(preset=preset)).high_hz <= 3000


def test_real_calls_at_five_rates_keep_the_band_of_the_slowest(shared):
    spans = read_task(shared / "data/orca/task.csv").spans
    assert resolve_recipe(spans, ClusterSettings()).high_hz == 11_025


def test_where_most_are_slow_the_calls_above_their_band_are_set_aside(folder):
    slow, labels = write_sweeps(folder / "many.wav", 8000, LOW, 12)
    spans = unboxed(slow + write_sweeps(folder / "few.wav", 44_100, HIGH, 4)[0])
    found = cluster(spans, ClusterSettings())
    assert list(found.left_out) == list(range(24, 36))
    assert "lies above the band" in found.left_out[24]
    assert adjusted_rand_score(labels, found.labels()) == 1
    with pytest.raises(InputError, match="nothing above 4000 Hz"):
        check(spans, ClusterSettings(high_hz=9000))


@pytest.mark.parametrize(
    "change",
    [
        lambda spans: spans,
        lambda spans: spans[:6] + unboxed(spans[6:]),
        lambda spans: [replace(spans[0], low_hz=50, high_hz=9000), *spans[1:]],
        lambda spans: [replace(s, low_hz=0, high_hz=11_025) for s in spans[:20]] + spans[20:],
    ],
    ids=["all boxed", "a fifth boxed", "one huge box", "full-height boxes"],
)
def test_auto_listens_inside_the_boxes_and_not_to_a_louder_animal(overheard, change):
    found = cluster(change(overheard[0]), ClusterSettings())
    assert 200 < found.recipe.low_hz < 320 < 880 < found.recipe.high_hz < 1400
    assert adjusted_rand_score(overheard[1], found.labels()) == 1


def test_the_band_holds_a_rare_or_unboxed_type_but_not_a_lone_far_box(folder):
    common = write_sweeps(folder / "common.wav", 22_050, LOW, 80)[0]
    rare = write_sweeps(folder / "rare.wav", 22_050, {"squeak": (4000, 5000)}, 20)[0]
    for others in rare[:2], unboxed(rare):
        assert resolve_recipe(common + others, ClusterSettings()).high_hz > 5000
    found = cluster(common[:30] + rare[:1], ClusterSettings())
    assert found.recipe.high_hz < 1400
    assert "its box lies outside the band" in found.left_out[30]
