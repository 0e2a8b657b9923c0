"""Themes: runs of one phrase, or of similar phrases that stand in for each other."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.sequences.symbols import BREAK, Spans, outline, rotations, text_of, typical

_SIMILAR = 0.5
_KINDRED = 0.3
# A theme carries on over stray units as long as two of its phrases.
_PHRASES_BRIDGED = 2


def find_themes(symbols: Indices, phrases: Spans) -> Spans:
    """Every phrase lies in one theme."""
    if not len(phrases):
        return phrases
    _, kinds = np.unique(phrases.kinds, return_inverse=True)
    phrases = Spans(kinds, phrases.starts, phrases.stops)
    renditions = phrases.renditions(text_of(symbols))
    sung = [typical(renditions[kind]) for kind in range(len(renditions))]
    bouts = np.cumsum(symbols == BREAK)[phrases.starts]
    reach = _PHRASES_BRIDGED * np.array([len(text) for text in sung])
    adjoins = (np.diff(bouts) == 0) & (phrases.starts[1:] - phrases.stops[:-1] <= reach[kinds[:-1]])

    changes = np.zeros((len(sung), len(sung)))
    np.add.at(changes, (kinds[:-1][adjoins], kinds[1:][adjoins]), 1)
    themes = _mend(_families(sung, changes)[kinds], adjoins)
    firsts = np.flatnonzero(np.append(True, (np.diff(themes) != 0) | ~adjoins))
    lasts = np.append(firsts[1:], len(themes)) - 1
    return Spans(themes[firsts], phrases.starts[firsts], phrases.stops[lasts])


def _families(sung: list[str], changes: Doubles) -> Indices:
    """Each phrase's theme, by merging the most kindred pair of themes again and again.

    Phrases must be similar, but that is not enough: successive themes often are.
    """
    family = np.arange(len(sung))
    similar = {pair for pair in combinations(range(len(sung)), 2) if _are_similar(sung, *pair)}
    while True:
        members = np.eye(len(sung))[family]
        between = members.T @ changes @ members
        np.fill_diagonal(between, 0)
        pairs = sorted({(min(family[[a, b]]), max(family[[a, b]])) for a, b in similar})
        kinship = {(a, b): _kinship(between, a, b) for a, b in pairs if a != b}
        if max(kinship.values(), default=0) < _KINDRED:
            return family
        kept, merged = max(kinship, key=kinship.__getitem__)
        family[family == merged] = kept


def _are_similar(sung: list[str], a: int, b: int) -> bool:
    pairs = [(sung[a], sung[b])] + [
        (each, outline(sung[b])) for each in rotations(outline(sung[a]))
    ]
    return max(Levenshtein.normalized_similarity(*pair) for pair in pairs) >= _SIMILAR


def _kinship(changes: Doubles, a: int, b: int) -> float:
    """From 0 to 1: how far two themes alternate, or fill the same place in the song."""
    # One more turn than was seen, so that a single change proves little.
    entries, exits = changes.sum(axis=0) + 1, changes.sum(axis=1) + 1
    alternation = min(changes[a, b], changes[b, a]) / min(entries[a], entries[b])
    same_before = np.minimum(changes[:, a] / entries[a], changes[:, b] / entries[b]).sum()
    same_after = np.minimum(changes[a] / exits[a], changes[b] / exits[b]).sum()
    return float(alternation + (same_before + same_after) / 2)


def _mend(themes: Indices, adjoins: NDArray[np.bool_]) -> Indices:
    """A changed unit can turn one phrase into that of another theme, and split a run in three.

    Such a phrase joins the run around it, unless its own theme is usually sung just once.
    """
    firsts = np.flatnonzero(np.append(True, (np.diff(themes) != 0) | ~adjoins))
    lone = firsts[np.diff(firsts, append=len(themes)) == 1]
    size = themes.max() + 1
    is_odd = 2 * np.bincount(themes[lone], minlength=size) < np.bincount(themes[firsts])
    mended = themes.copy()
    for i in lone[is_odd[themes[lone]] & (lone > 0) & (lone < len(themes) - 1)]:
        if mended[i - 1] == mended[i + 1] and adjoins[i - 1] and adjoins[i]:
            mended[i] = mended[i - 1]
    return mended
