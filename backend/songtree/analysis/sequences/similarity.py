"""Levenshtein similarity between strings of symbols, plain or with graded substitutions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.sequences.symbols import symbols_of

_CELLS_AT_ONCE = 50_000
_UNITS_OF_A_TYPE = 40


def similarities(strings: Sequence[str], costs: Doubles | None = None) -> Doubles:
    """1 − distance / length of the longer string, for every pair.

    `costs[a, b]` is for putting symbol a in place of b, and is symmetric. Without it, and for
    adding or dropping a symbol, the cost is 1.
    """
    distinct = sorted(set(strings), key=lambda text: (len(text), text))
    if costs is None:
        distances = cdist(distinct, distinct, scorer=Levenshtein.distance).astype(np.float64)
    else:
        distances = _weighted_distances([symbols_of(text) for text in distinct], costs)
    lengths = np.array([max(len(text), 1) for text in distinct])
    numbers = {text: number for number, text in enumerate(distinct)}
    rows = [numbers[text] for text in strings]
    alike: Doubles = 1 - distances / np.maximum.outer(lengths, lengths)
    return alike[np.ix_(rows, rows)]


def cells_to_compare(strings: Sequence[str]) -> int:
    """The size of all the edit tables that `similarities` has to fill."""
    lengths = [len(text) for text in set(strings)]
    return (sum(lengths) ** 2 - sum(length**2 for length in lengths)) // 2


def _weighted_distances(strings: list[Indices], costs: Doubles) -> Doubles:
    """Strings rise in length. Each is set against batches of longer ones of similar lengths."""
    distances = np.zeros((len(strings), len(strings)))
    lengths = np.array([len(string) for string in strings])
    start = 0
    while start < len(strings):
        stop = int(np.searchsorted(lengths, 1.3 * lengths[start] + 4))
        stop = min(stop, start + max(1, _CELLS_AT_ONCE // (lengths[stop - 1] + 1)))
        batch = np.zeros((stop - start, lengths[stop - 1]), np.int64)
        batch[np.arange(batch.shape[1]) < lengths[start:stop, None]] = np.concatenate(
            strings[start:stop]
        )
        for shorter in range(stop - 1):
            first = max(start, shorter + 1)
            last_rows = _last_rows(strings[shorter], batch[first - start :], costs)
            distances[shorter, first:stop] = last_rows[np.arange(stop - first), lengths[first:stop]]
        start = stop
    return distances + distances.T


def _last_rows(string: Indices, batch: Indices, costs: Doubles) -> Doubles:
    # Cell (i, j) is kept less i + j. Gaps then cost nothing, and a row is a running minimum.
    rows = np.zeros((len(batch), batch.shape[1] + 1))
    for symbol in string:
        diagonal = (costs[symbol] - 2).take(batch)
        diagonal += rows[:, :-1]
        np.minimum(diagonal, rows[:, 1:], out=diagonal)
        np.minimum.accumulate(diagonal, axis=1, out=rows[:, 1:])
    rows += len(string) + np.arange(rows.shape[1])
    return rows


def set_median(alike: Doubles, members: Sequence[int]) -> int:
    """The member with the highest summed similarity to the rest; the first, if several tie."""
    return members[int(alike[np.ix_(members, members)].sum(axis=1).round(9).argmax())]


def between_types(distances: NDArray[np.floating], types: Indices) -> Doubles:
    """Distances between types 0, 1, 2... from those between units. Type -1 is left out.

    Each is the mean distance between the two types' units, less the mean within them, scaled so
    that the median is 1. At most 40 units of a type are read, so `distances` can stay on disk.
    """
    groups = [group for group in groups_of(types) if len(group) and types[group[0]] >= 0]
    groups = [group[:: -(-len(group) // _UNITS_OF_A_TYPE)] for group in groups]
    if len(groups) < 2:
        return np.zeros((len(groups), len(groups)))
    columns, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
    sums = np.array([distances[np.ix_(g, columns)].sum(axis=0, dtype=np.float64) for g in groups])
    sums = np.add.reduceat(sums, np.cumsum(sizes) - sizes, axis=1)
    sums -= np.diag([distances[group, group].sum(dtype=np.float64) for group in groups])
    means = (sums + sums.T) / 2 / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    within = means.diagonal().copy()
    if (sizes > 1).any():
        within[sizes == 1] = within[sizes > 1].mean()
    excess: Doubles = np.maximum(means - (within + within[:, None]) / 2, 0)
    np.fill_diagonal(excess, 0)
    return excess / np.median(excess[excess > 0]) if excess.any() else excess
