"""Butler's nested Markov model (6.3.2): chains of units in phrases, phrases in themes, and themes.

The three levels are counted from annotated song and multiplied out into one hidden Markov model,
so that the forward algorithm can sum over every parse of song that has no annotation.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.sequences.candidates import LONGEST, template_of
from songtree.analysis.sequences.symbols import (
    BREAK,
    FIRST_TYPE,
    UNLABELLED,
    Spans,
    frequencies,
    symbols_of,
    text_of,
    typical,
)

MOST_STATES = 500
"""Beyond this, the rarest phrases share one state."""


class _Item(NamedTuple):
    """What a theme's chain steps between: a phrase, or a stray unit of one type."""

    theme: int
    phrase: int
    stray: str


_OTHER = _Item(-1, -1, "")


class _Token(NamedTuple):
    item: _Item
    sung: str
    bout: int
    theme_occurrence: int


@dataclass(frozen=True, eq=False)
class NestedModel:
    start: Doubles
    """How much each state is used, since a recording may begin anywhere in a song."""
    transitions: Doubles
    emissions: Doubles
    """Shape (states, symbols). The columns of the unit types add up to 1."""

    def log_likelihood(self, symbols: Indices) -> float:
        """Of the labels, given where bouts end. An unlabelled unit may be of any type."""
        emit = self.emissions.T.copy()
        emit[UNLABELLED] = 1
        expected, probabilities = self.start, []
        for symbol in symbols.tolist():
            if symbol == BREAK:
                expected = self.start
            else:
                joint = expected * emit[symbol]
                probabilities.append(joint.sum())
                expected = joint @ self.transitions / probabilities[-1]
        return float(np.log(probabilities).sum())


def fit_nested(symbols: Indices, phrases: Spans, themes: Spans, *, size: int) -> NestedModel:
    """`size` is the number of symbols. Every sequence of them gets some probability."""
    tokens = list(_tokens(symbols, phrases, themes))
    kept = _commonest(tokens)
    tokens = [
        each
        for token in tokens
        for each in (
            [token]
            if token.item in kept
            else [token._replace(item=_OTHER, sung=unit) for unit in token.sung]
        )
    ]
    renditions = _renditions(tokens)
    renditions.setdefault(_OTHER, Counter())
    chains = [_unit_chain(sung, size) for sung in renditions.values()]
    owners = np.repeat(np.arange(len(chains)), [len(emitted) for _, emitted in chains])
    enter = np.concatenate([moves[0, :-1] for moves, _ in chains])
    leave = np.concatenate([moves[1:, -1] for moves, _ in chains])
    transitions = np.outer(leave, enter) * _item_chain(tokens, list(renditions))[owners][:, owners]
    for owner, (moves, _) in enumerate(chains):
        transitions[np.ix_(owners == owner, owners == owner)] += moves[1:, :-1]
    emitted = np.vstack([emitted for _, emitted in chains])
    use = emitted.sum(axis=1) + 0.5
    emitted[:, :FIRST_TYPE] = 0
    return NestedModel(use / use.sum(), transitions, _smooth(emitted, frequencies(symbols, size)))


def _tokens(symbols: Indices, phrases: Spans, themes: Spans) -> Iterator[_Token]:
    text, everywhere = text_of(symbols), np.arange(len(symbols))
    strays = np.flatnonzero((phrases.covering(everywhere) < 0) & (symbols != BREAK)).tolist()
    bouts, occurrences = np.cumsum(symbols == BREAK).tolist(), themes.covering(everywhere).tolist()
    kinds = [*themes.kinds.tolist(), -1]
    spans = sorted([*phrases, *((-1, i, i + 1) for i in strays)], key=lambda span: span[1])
    for phrase, start, stop in spans:
        occurrence, sung = occurrences[(start + stop) // 2], text[start:stop]
        item = _Item(kinds[occurrence], phrase, sung if phrase < 0 else "")
        yield _Token(item, sung, bouts[start], occurrence)


def _renditions(tokens: list[_Token]) -> dict[_Item, Counter[str]]:
    found: dict[_Item, Counter[str]] = {}
    for token in tokens:
        found.setdefault(token.item, Counter())[token.sung] += 1
    return found


def _template(renditions: Counter[str]) -> str:
    return template_of(typical(renditions))[:LONGEST] if renditions else chr(UNLABELLED)


def _commonest(tokens: list[_Token]) -> set[_Item]:
    renditions = _renditions(tokens)
    items = sorted(renditions, key=lambda item: -renditions[item].total())
    states = np.cumsum([len(_template(renditions[item])) for item in items])
    return set(items[: np.searchsorted(states, MOST_STATES)])


def _unit_chain(renditions: Counter[str], size: int) -> tuple[Doubles, Doubles]:
    """Moves from the start and each state to each state and the end, and the symbols emitted."""
    template = _template(renditions)
    moves, emitted = np.zeros((len(template) + 1,) * 2), np.zeros((len(template), size))
    for sung, times in renditions.items():
        states = _align(template, sung)
        np.add.at(moves, (np.append(0, states + 1), np.append(states, len(template))), times)
        np.add.at(emitted, (states, symbols_of(sung)), times)
    jumps = np.arange(len(moves)) - np.arange(len(moves))[:, None]
    prior = np.where(jumps >= -1, 0.1 ** np.abs(jumps), 0)
    prior[0, -1] = 0
    return _smooth(moves, prior / prior.sum(axis=1, keepdims=True)), emitted


def _align(template: str, sung: str) -> Indices:
    """The state of each unit. An extra unit holds the state before it, or the next if it fits."""
    states: list[int] = []
    for edit in Levenshtein.opcodes(template, sung):
        if edit.tag == "insert":
            fits_next = template[edit.src_start :].startswith(sung[edit.dest_start])
            states += [max(0, edit.src_start - (not fits_next))] * (edit.dest_end - edit.dest_start)
        elif edit.tag != "delete":
            states += range(edit.src_start, edit.src_end)
    return np.array(states)


def _item_chain(tokens: list[_Token], items: list[_Item]) -> Doubles:
    """From item to item: on through the theme, or out of it and into the next."""
    numbers = {item: number for number, item in enumerate(items)}
    _, themes = np.unique([item.theme for item in items], return_inverse=True)
    members = np.eye(themes.max() + 1)[themes].T
    onward = np.zeros((len(items), len(items) + 1))
    openings, successions = np.zeros(members.shape), np.zeros((len(members),) * 2)
    for old, new in pairwise(tokens):
        a, b = numbers[old.item], numbers[new.item]
        if old.bout != new.bout:
            continue
        if old.theme_occurrence == new.theme_occurrence and themes[a] == themes[b]:
            onward[a, b] += 1
        else:
            onward[a, -1] += 1
            successions[themes[a], themes[b]] += 1
            openings[themes[b], b] += 1
    counts = np.bincount([numbers[token.item] for token in tokens], minlength=len(items)) + 0.5
    usual = _shares(members * counts)
    usual_onward = _shares(np.column_stack([members * counts, members @ onward[:, -1] + 0.5]))
    onward = _smooth(onward, usual_onward[themes])
    successions = _smooth(successions, _shares(successions.sum(axis=0) + 0.5))
    chain: Doubles = (
        onward[:, :-1] + onward[:, -1:] * (successions @ _smooth(openings, usual))[themes]
    )
    return chain


def _shares(counts: Doubles) -> Doubles:
    shares: Doubles = counts / counts.sum(axis=-1, keepdims=True)
    return shares


def _smooth(counts: Doubles, prior: Doubles) -> Doubles:
    """Witten and Bell's rule: a row trusts its prior as often as it met something new."""
    return _shares(counts + np.maximum((counts > 0).sum(axis=1, keepdims=True), 1) * prior)
