"""What a clustering says of itself, on synthetic calls whose truth is known."""

import numpy as np
import pytest
from scipy import signal
from sklearn.metrics import adjusted_rand_score

from benchmarks.data import read_task
from songtree.analysis import tree
from songtree.audio.source import Span
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings
from songtree.pipeline.trust import cautions
from tests.pipeline.conftest import write_audio

RATE_HZ = 16_000
TYPES_HZ = [(500, 900), (900, 500), (1500, 1500), (1200, 2000), (2400, 1800)]
SEEDS = pytest.mark.parametrize("seed", range(3))


def call(rng, first_hz, last_hz):
    length_s, pitch = 0.3 * rng.lognormal(0, 0.1), rng.lognormal(0, 0.02)
    times_s = np.arange(0, length_s, 1 / RATE_HZ)
    harmonics = [
        signal.chirp(times_s, n * pitch * first_hz, length_s, n * pitch * last_hz) / n**2
        for n in (1, 2)
    ]
    return rng.uniform(0.1, 0.3) * sum(harmonics) * signal.windows.tukey(len(times_s), 0.2)


def record(path, rng, sounds, noise=0.005, rumble=0, gain=1):
    samples = rng.normal(0, noise, len(sounds) * RATE_HZ)
    samples += signal.lfilter([1], [1, -0.95], rng.normal(0, rumble, len(samples)))
    for second, sound in enumerate(sounds):
        samples[second * RATE_HZ :][: len(sound)] += sound
    audio = write_audio(path, gain * samples, RATE_HZ)
    return [Span(audio, 0, at, at + len(sound) / RATE_HZ) for at, sound in enumerate(sounds)]


def calls_of(rng, types):
    return [call(rng, *TYPES_HZ[number]) for number in types]


def clusters_of(found, count):
    labels = np.full(count, -1)
    labels[found.kept] = found.labels()
    return labels


@SEEDS
def test_distinct_types_get_a_clear_number_and_firm_branches(tmp_path, seed):
    rng = np.random.default_rng(seed)
    spans = record(tmp_path / "a.wav", rng, calls_of(rng, [0, 1, 2, 3, 4] * 20))
    found = cluster(spans, ClusterSettings())
    assert (found.advice.k, found.advice.clear, found.left_out) == (5, True, {})
    assert found.support[tree.cut(found.linkage, 5)].min() > 0.95
    assert np.nanmean(found.support[tree.cut(found.linkage, 20)]) < 0.9


@SEEDS
@pytest.mark.parametrize("octaves", [0, 2], ids=["one type", "a continuum"])
def test_sounds_without_gaps_have_no_clear_number(tmp_path, seed, octaves):
    rng = np.random.default_rng(seed)
    sounds = [call(rng, 500 * pitch, 800 * pitch) for pitch in 2 ** rng.uniform(0, octaves, 120)]
    advice = cluster(record(tmp_path / "a.wav", rng, sounds), ClusterSettings()).advice
    assert (advice.clear, advice.low) == (False, 1)
    assert "no clear number" in advice.sentence


@SEEDS
@pytest.mark.parametrize(
    "other", [{"gain": 0.02}, {"noise": 0.02}, {"rumble": 0.008}], ids=["gain", "hiss", "rumble"]
)
def test_the_same_calls_in_two_backgrounds_cluster_by_call(tmp_path, seed, other):
    rng, types = np.random.default_rng(seed), [0, 1, 2, 3, 4] * 10
    spans = record(tmp_path / "a.wav", rng, calls_of(rng, types))
    spans += record(tmp_path / "b.wav", rng, calls_of(rng, types), **other)
    found = cluster(spans, ClusterSettings())
    assert adjusted_rand_score(types * 2, clusters_of(found, 100)) > 0.97
    assert not cautions(found, found.labels(), {"site": ["a"] * 50 + ["b"] * 50})


def test_clusters_that_follow_the_site_and_its_noise_are_pointed_out(tmp_path):
    rng = np.random.default_rng(0)
    spans = record(tmp_path / "a.wav", rng, calls_of(rng, [0, 1] * 15))
    spans += record(tmp_path / "b.wav", rng, calls_of(rng, [2, 3] * 15), noise=0.02)
    found = cluster(spans, ClusterSettings())
    factors = {"site": ["a"] * 30 + ["b"] * 30, "day": ["1", "1", "2", "2"] * 15}
    site, noise = cautions(found, found.labels(), factors)
    assert ("“site”" in site, "background noise" in noise) == (True, True)


def junk_sound(rng, kind):
    size = int(rng.uniform(0.05, 0.8) * RATE_HZ)
    if kind == 0:
        return np.zeros(size)
    if kind == 1:
        return 0.8 * (rng.random(size) < 0.003)
    low_hz = rng.uniform(200, 4000)
    band = signal.butter(4, [low_hz, low_hz * rng.uniform(1.1, 1.9)], "band", fs=RATE_HZ)
    return signal.lfilter(*band, rng.normal(0, 0.4, size))


@SEEDS
@pytest.mark.parametrize("k", [None, 5])
def test_a_twentieth_of_junk_costs_the_rest_next_to_nothing(tmp_path, seed, k):
    rng, types = np.random.default_rng(seed), [0, 1, 2, 3, 4] * 38
    junk = [junk_sound(rng, number % 3) for number in range(10)]
    spans = record(tmp_path / "a.wav", rng, calls_of(rng, types) + junk)
    clean, mixed = (cluster(some, ClusterSettings(k=k)) for some in (spans[:190], spans))
    scores = [adjusted_rand_score(types, clusters_of(one, 200)[:190]) for one in (clean, mixed)]
    assert scores[1] > scores[0] - 0.03 > 0.9
    assert min(mixed.left_out) >= 190
    assert "background noise" in mixed.left_out[190]


def test_junk_among_real_finch_syllables_costs_next_to_nothing(shared, tmp_path):
    task, rng = read_task(shared / "data/zebra-g402/task.csv"), np.random.default_rng(0)
    sounds = [signal.resample_poly(junk_sound(rng, n % 3)[:3000], 2, 1) for n in range(31)]
    samples = rng.normal(0, 0.005, 31 * 32_000)
    for second, sound in enumerate(sounds):
        samples[second * 32_000 :][: len(sound)] += sound
    audio = write_audio(tmp_path / "junk.wav", samples, 32_000)
    junk = [Span(audio, 0, at, at + len(sound) / 32_000) for at, sound in enumerate(sounds)]
    count, scores = len(task.spans), []
    for spans in task.spans, task.spans + junk:
        found = cluster(spans, ClusterSettings(preset="songbird"))
        scores.append(adjusted_rand_score(task.labels, clusters_of(found, count + 31)[:count]))
    assert scores[1] > scores[0] - 0.03
