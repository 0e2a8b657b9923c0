"""The table of measurements by type."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from songtree.analysis.threads import thread_map
from songtree.audio.measurements import measure
from songtree.report.repertoire import Repertoire
from songtree.report.study import Study

_MOST_UNITS = 1000
_LEAST_PER_TYPE, _MOST_PER_TYPE = 5, 50
_FREQUENCIES = "peak_hz", "low_hz", "high_hz", "bandwidth_hz"

Spread = tuple[float, float, float]
"""The median, the least and the greatest."""


@dataclass(frozen=True)
class Measured:
    number: int
    units: int
    recordings: int
    duration_s: Spread
    sampled: int
    """How many of the units the frequencies come from."""
    frequencies: dict[str, Spread | None]


def measure_types(study: Study, repertoire: Repertoire, shown: list[int]) -> list[Measured]:
    recipe, rows = study.clustering.recipe, []
    rng = np.random.default_rng(recipe.seed)
    most = int(np.clip(_MOST_UNITS // len(shown), _LEAST_PER_TYPE, _MOST_PER_TYPE))
    members = {number: repertoire.members[number] for number in shown}
    samples = {n: study.audible(rng.permutation(own))[:most] for n, own in members.items()}
    spans = [unit.span for unit in study.units]
    # By recording, so that each one's background is found once.
    by_recording = defaultdict(list)
    for at in chain.from_iterable(samples.values()):
        by_recording[spans[at].audio].append(at)
    settings = recipe.model_dump(include={"low_hz", "high_hz", "window_s"})
    parts = thread_map(
        lambda own: [(at, measure(spans[at], **settings)) for at in own],
        list(by_recording.values()),
    )
    measured = dict(chain.from_iterable(parts))
    for number, own in members.items():
        sounding = [measured[at] for at in samples[number] if measured[at].peak_hz is not None]
        rows.append(
            Measured(
                number,
                len(own),
                len({study.units[at].recording for at in own}),
                _spread([spans[at].offset_s - spans[at].onset_s for at in own]),
                len(samples[number]),
                {
                    name: _spread([getattr(each, name) for each in sounding]) if sounding else None
                    for name in _FREQUENCIES
                },
            )
        )
    return rows


def _spread(values: list[float]) -> Spread:
    return float(np.median(values)), min(values), max(values)
