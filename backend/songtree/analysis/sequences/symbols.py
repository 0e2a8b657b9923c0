"""Song as one array of symbols, or as a string with a character for each symbol."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from songtree.analysis.arrays import Doubles, Indices

BREAK = 0
"""Stands before each bout and after the last. Nothing reaches across it."""
UNLABELLED = 1
FIRST_TYPE = 2

_BLOCK = 500
_VARIANTS_COMPARED = 50
_REPEATS = re.compile(r"(.)\1+", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches `start:stop` of a song's symbols, in order and without overlap."""

    kinds: Indices
    starts: Indices
    stops: Indices

    @classmethod
    def of(cls, rows: list[tuple[int, int, int]]) -> "Spans":
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T)

    @classmethod
    def of_owners(cls, owners: Indices) -> "Spans":
        """A span for each run of one number, leaving out those of -1."""
        starts = np.flatnonzero(np.diff(owners, prepend=-2))
        runs = cls(owners[starts], starts, np.append(starts[1:], len(owners)))
        return runs.take(np.flatnonzero(runs.kinds >= 0))

    def __len__(self) -> int:
        return len(self.kinds)

    def __iter__(self) -> Iterator[tuple[int, int, int]]:
        return zip(self.kinds.tolist(), self.starts.tolist(), self.stops.tolist(), strict=True)

    def take(self, rows: Indices) -> "Spans":
        return Spans(self.kinds[rows], self.starts[rows], self.stops[rows])

    def covering(self, positions: Indices) -> Indices:
        """The span that holds each position, or -1."""
        rows = np.searchsorted(self.starts, positions, side="right") - 1
        return np.where(positions < np.append(self.stops, 0)[rows], rows, -1)

    def within(self, sources: Indices) -> "Spans":
        """The parts of these spans that remain in a song made by `select`."""
        runs = Spans.of_owners(self.covering(sources))
        return Spans(self.kinds[runs.kinds], runs.starts, runs.stops)

    def renditions(self, text: str) -> dict[int, Counter[str]]:
        """How often each kind is sung in each way."""
        found: dict[int, Counter[str]] = {}
        for (kind, sung), times in Counter((k, text[a:b]) for k, a, b in self).items():
            found.setdefault(kind, Counter())[sung] = times
        return found


def text_of(symbols: Indices) -> str:
    return symbols.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def symbols_of(text: str) -> Indices:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def outline(text: str) -> str:
    """`ABBBC` as `ABC`: what stays the same whatever the number of repeats."""
    return _REPEATS.sub(r"\1", text)


def rotations(text: str) -> list[str]:
    return [text[i:] + text[:i] for i in range(len(text))]


def is_labelled(text: str) -> bool:
    return chr(BREAK) not in text and chr(UNLABELLED) not in text


def typical(renditions: Counter[str]) -> str:
    """Of the commonest renditions, the one with the fewest edits to the others."""
    common = renditions.most_common(_VARIANTS_COMPARED)
    texts = [text for text, _ in common]
    choices = [text for text in texts if is_labelled(text)] or texts
    edits = cdist(choices, texts, scorer=Levenshtein.distance) @ [times for _, times in common]
    return choices[int(np.argmin(edits))]


def frequencies(symbols: Indices, size: int) -> Doubles:
    """The share of each of `size` symbols among the labelled units. No type has a share of 0."""
    counts = np.bincount(symbols, minlength=size) + 0.5
    counts[:FIRST_TYPE] = 0
    shares: Doubles = counts / counts.sum()
    return shares


def excerpt(length: int, most: int) -> Indices:
    """The positions of evenly spaced blocks, about `most` in all, or of everything if it fits."""
    if length <= most:
        return np.arange(length)
    starts = np.linspace(0, length - _BLOCK, most // _BLOCK).astype(np.int64)
    return (starts[:, None] + np.arange(_BLOCK)).ravel()


def select(symbols: Indices, positions: Indices) -> tuple[Indices, Indices]:
    """The song at rising `positions`, with a break at each jump, and where each symbol was.

    The added breaks point to position 0, which is a break too.
    """
    jumps = np.flatnonzero(np.diff(positions) > 1) + 1
    sources = np.concatenate([[0], np.insert(positions, jumps, 0), [0]])
    return symbols[sources], sources
