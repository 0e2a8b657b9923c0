"""How well a dictionary labels recordings that it has not heard, and notices types that it lacks.

python -m benchmarks.dictionary [SET ...] [--scale]
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.data import DATA, Task, read_task
from songtree.analysis.arrays import Indices
from songtree.pipeline.dictionary import (
    Dictionary,
    DictionarySettings,
    Matches,
    apply_dictionary,
    train_dictionary,
)
from songtree.presets import Preset

_OUT = Path(__file__).parent / "out"
_DRAWS = 3
_LEAST_UNITS = 5

Split = tuple[Task, Indices, Indices]
"""Labelled units, and the positions of those to train on and of those to test on."""


def _halves(table: Path, by: str) -> Split:
    """Types with too few units to give five examples, or with none to test on, take no part."""
    task = read_task(table)
    labels = np.array(task.labels)
    if by == "recording":
        half = np.unique([span.audio.path.name for span in task.spans], return_inverse=True)[1] % 2
    else:
        half = np.zeros(len(labels), np.int64)
        for name in set(task.labels):
            own = sorted(np.flatnonzero(labels == name), key=lambda at: task.spans[at].onset_s)
            half[own[max(len(own) // 2, _LEAST_UNITS) :]] = 1
    trained, tested = Counter(labels[half == 0]), Counter(labels[half == 1])
    used = np.array([trained[name] >= _LEAST_UNITS and tested[name] > 0 for name in labels])
    return task, np.flatnonzero(used & (half == 0)), np.flatnonzero(used & (half == 1))


def _sets() -> Iterator[tuple[str, Preset, list[Split]]]:
    for bird in ("bengalese-gy6or6", "bengalese-bird0", "zebra-g402"):
        yield bird, "songbird", [_halves(DATA / bird / "units.csv", "recording")]
    songs = sorted((DATA / "humpback").glob("task-20*.csv"))
    yield "humpback-within-songs", "humpback", [_halves(song, "time") for song in songs]
    pooled = _halves(DATA / "humpback" / "task-top9.csv", "recording")
    yield "humpback-across-songs", "humpback", [pooled]


def _train(task: Task, units: Indices, preset: Preset) -> Dictionary:
    spans, labels = [task.spans[at] for at in units], [task.labels[at] for at in units]
    return train_dictionary(spans, labels, DictionarySettings(preset=preset))


def _figures(splits: list[Split], preset: Preset) -> dict[str, float]:
    found: dict[str, list[float]] = {}

    def note(figure: str, values: object) -> None:
        found.setdefault(figure, []).extend(np.atleast_1d(np.asarray(values, float)))

    for task, known, unseen in splits:
        labels = np.array(task.labels)
        names, truth = np.unique(labels[known]), labels[unseen]

        def matched(units: Indices, task: Task = task, unseen: Indices = unseen) -> Matches:
            return apply_dictionary(_train(task, units, preset), [task.spans[at] for at in unseen])

        matches = matched(known)
        right, sure = np.array(matches.type) == truth, np.array(matches.verdict) == "known"
        note("right", right)
        note("called known", sure)
        note("right among known", right[sure])
        for examples, figure in ((5, "right from five"), (1, "right from one")):
            for draw in range(_DRAWS):
                shuffled = np.random.default_rng(draw).permutation(known)
                few = np.concatenate([shuffled[labels[shuffled] == n][:examples] for n in names])
                note(figure, np.array(matched(np.sort(few)).type) == truth)
        for name in names if len(names) > 1 else []:
            matches = matched(known[labels[known] != name])
            new, withheld = np.array(matches.verdict) == "new", truth == name
            note("withheld called new", new[withheld].mean())
            note("others called new", new[~withheld].mean())
            proposals = Counter(np.array(matches.proposal)[withheld].tolist())
            proposals.pop(None, None)
            note("withheld in one proposal", max(proposals.values(), default=0) / withheld.sum())
    return {figure: float(np.mean(values)) for figure, values in found.items()}


def _scale() -> str:
    task, known, _ = _halves(DATA / "bengalese-gy6or6" / "units.csv", "recording")
    dictionary, seconds = _train(task, known, "songbird"), []
    for units in (1000, 10_000, 100_000):
        began = time.process_time()
        apply_dictionary(dictionary, [task.spans[at % len(task.spans)] for at in range(units)])
        seconds.append(time.process_time() - began)
    return f"100,000 units take {seconds[2] / seconds[1]:.1f} times as long as 10,000."


def main() -> None:
    wanted, lines = sys.argv[1:], []
    for name, preset, splits in _sets():
        if name in wanted or not set(wanted) - {"--scale"}:
            figures = _figures(splits, preset)
            lines.append(f"{name}: " + ", ".join(f"{k} {v:.1%}" for k, v in figures.items()))
            print(lines[-1], flush=True)
    if "--scale" in wanted:
        lines.append(_scale())
        print(lines[-1])
    _OUT.mkdir(exist_ok=True)
    (_OUT / "dictionary.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
