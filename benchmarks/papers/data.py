"""Labelled units from the data folder beside the checkout."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import soundfile

from songtree.audio.source import Audio, Span

DATA = Path(__file__).parents[3] / "shared" / "data"


@dataclass(frozen=True)
class Task:
    spans: list[Span]
    labels: list[str]


@cache
def _audio(path: Path) -> Audio:
    info = soundfile.info(path)
    return Audio(path, info.samplerate, info.channels, info.frames)


def read_task(table: Path) -> Task:
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    spans = [
        Span(_audio(table.parent / row["file"]), 0, float(row["onset_s"]), float(row["offset_s"]))
        for row in rows
    ]
    return Task(spans, [row["label"] for row in rows])
