import numpy as np
import pytest
import soundfile
from scipy import signal

from songtree.audio.source import Audio, Span
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings

SWEEPS_HZ = {"rise": (500, 1100), "fall": (3000, 2200), "lift": (1400, 1900)}


def write_audio(path, samples, rate_hz):
    soundfile.write(path, samples, rate_hz, subtype="FLOAT")
    return Audio(path, rate_hz, 1 if samples.ndim == 1 else samples.shape[1], len(samples))


def write_calls(path, rate_hz, seed, repeats=6, scale=1.0):
    """Three kinds of synthetic sweep over noise. `scale` raises the pitch and quickens the pace."""
    rng = np.random.default_rng(seed)
    labels = list(SWEEPS_HZ) * repeats
    samples = rng.normal(0, 0.01, round(len(labels) / scale * rate_hz))
    times = []
    for position, label in enumerate(labels):
        start, length_s = round(position / scale * rate_hz), rng.uniform(0.25, 0.35) / scale
        first_hz, last_hz = np.array(SWEEPS_HZ[label]) * scale * rng.uniform(0.98, 1.02)
        call = signal.chirp(np.arange(0, length_s, 1 / rate_hz), first_hz, length_s, last_hz)
        samples[start : start + len(call)] += rng.uniform(0.2, 0.4) * call
        times.append((start / rate_hz, start / rate_hz + length_s))
    audio = write_audio(path, samples, rate_hz)
    return [Span(audio, 0, *time) for time in times], labels


@pytest.fixture(scope="session")
def calls(tmp_path_factory):
    """Spans and labels of 36 units in two recordings at different sample rates."""
    folder = tmp_path_factory.mktemp("calls")
    first, second = (write_calls(folder / f"{rate}.wav", rate, rate) for rate in (16_000, 22_050))
    return first[0] + second[0], first[1] + second[1]


@pytest.fixture(scope="session")
def clustering(calls):
    return cluster(calls[0], ClusterSettings())
