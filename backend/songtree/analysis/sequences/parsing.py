"""Cutting song into known phrases and stray units with the Viterbi algorithm.

A phrase is a row of states, one for each unit of its template. A state may emit another type, be
held for an extra unit or be skipped. After a phrase the singer repeats it or draws another.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.arrays import Doubles, Indices, Singles
from songtree.analysis.sequences.symbols import BREAK, FIRST_TYPE, UNLABELLED, symbols_of

Flags = NDArray[np.bool_]

STRAY = ""
"""The template of kind 0 and state 0: units outside any phrase."""
LONGEST_RUN = 4
"""Of one type in a template. Longer runs hold its last state."""

_CHANGED = 0.06
# Below 1, so that phrases do not spread over stretches that nobody labelled.
_UNLABELLED_FIT = 0.6
_NEVER = -1e9
_CELLS_AT_ONCE = 8_000_000
# Imagined counts of holding, stepping and skipping.
_MOVES_PRIOR = (0.1, 5.0, 0.1)
_IN_A_RUN_PRIOR = 0.5
_END_OF_A_LONG_RUN_PRIOR = 5.0
# A phrase that could learn to do without a type would pass for parts of itself.
_LIKELIEST_OMISSION = 0.05


@dataclass(frozen=True, eq=False)
class Usage:
    """How a phrase was sung in the last parse."""

    draws: float
    """Times that it followed something else."""
    repeats: float
    moves: Doubles | None = None
    """Holds, steps and skips out of the start and then each state: shape (states + 1, 3)."""

    @property
    def count(self) -> float:
        return self.draws + self.repeats


@dataclass(frozen=True, eq=False)
class Parse:
    """For rows of song. `states` and `begins` have the shape of the symbols."""

    states: Indices
    begins: Flags
    """Where a phrase, or a stretch of stray units, begins."""
    scores: Doubles


class Parser:
    def __init__(self, lexicon: Mapping[str, Usage], shares: Doubles) -> None:
        """`lexicon` starts with `STRAY`. `shares` are the frequencies of the symbols."""
        self.templates = list(lexicon)
        lengths = np.array([len(template) or 1 for template in lexicon])
        self.kinds: Indices = np.repeat(np.arange(len(lengths)), lengths)
        self.labels = symbols_of(chr(BREAK) + "".join(lexicon))
        self.first: Indices = np.cumsum(lengths) - lengths
        self.last: Indices = self.first + lengths - 1
        self._set_emissions(shares)
        self._set_choices(list(lexicon.values()))
        self._set_moves(lexicon)
        self._set_predecessors()

    def _set_emissions(self, shares: Doubles) -> None:
        emit = np.tile(_CHANGED * shares, (len(self.kinds), 1))
        emit[np.arange(len(emit)), self.labels] += 1 - _CHANGED
        emit[:, UNLABELLED] = _UNLABELLED_FIT
        emit[0] = shares
        emit[0, :FIRST_TYPE] = emit[1:, BREAK] = 1
        self._emit = np.log(emit).astype(np.float32)
        self._emit[1:, BREAK] = _NEVER

    def _set_choices(self, usages: list[Usage]) -> None:
        draws = np.array([usage.draws for usage in usages]) + 0.5
        repeats = np.array([usage.repeats for usage in usages]) + 0.5
        self._draw = _column(np.log(draws / draws.sum()))
        self._repeat = _column(np.log(repeats / (draws + repeats)))
        self._switch = _column(np.log(draws / (draws + repeats)))

    def _set_moves(self, lexicon: Mapping[str, Usage]) -> None:
        # _into[m, s] is for arriving at s from s - m. Entries and exits have a step and a skip.
        self._into = np.full((3, len(self.kinds), 1), _NEVER, np.float32)
        self._enter = np.full((2, len(lexicon), 1), _NEVER, np.float32)
        self._leave = self._enter.copy()
        self._into[0, 0], self._repeat[0] = self._repeat[0], _NEVER
        self._enter[0, 0] = self._leave[0, 0] = 0
        for kind, (template, usage) in list(enumerate(lexicon.items()))[1:]:
            states = np.arange(self.first[kind], self.last[kind] + 1)
            moves = np.log(_move_probabilities(template, usage))[:, :, None]
            for move in range(3):
                self._into[move, states[move:]] = moves[1 : len(moves) - move, move]
            self._enter[0, kind], self._leave[0, kind] = moves[0, 1], moves[-1, 1]
            if len(template) > 2:
                self._enter[1, kind], self._leave[1, kind] = moves[0, 2], moves[-2, 2]
        self._entries = np.stack([self.first, np.minimum(self.first + 1, self.last)])
        self._exits = np.stack([self.last, np.maximum(self.last - 1, self.first)])

    def _set_predecessors(self) -> None:
        """For tracing back: three within the phrase, then every exit of every phrase."""
        states = np.arange(len(self.kinds))
        choices = self._draw + self._switch.T
        np.fill_diagonal(choices, np.maximum(choices.diagonal(), self._repeat[:, 0]))
        entering = np.full(len(states), _NEVER)
        for entry in (1, 0):
            entering[self._entries[entry]] = self._enter[entry, :, 0]
        across = entering[:, None] + np.tile(choices[self.kinds], 2) + self._leave.ravel()
        within = np.maximum(states[:, None] - np.arange(3), 0)
        self._before = np.hstack([within, np.tile(self._exits.ravel(), (len(states), 1))])
        self._before_scores = np.hstack([self._into[:, :, 0].T, across]).astype(np.float32)

    def parse(self, symbols: Indices, evidence: Doubles, without: Indices | None = None) -> Parse:
        """Parse rows of equal length, each of which may start and stop in mid-phrase.

        `evidence` is for a phrase edge before each symbol. It only ever counts against a phrase,
        so pauses alone cannot make one. `without` names a kind that each row may not use.
        """
        step = max(1, _CELLS_AT_ONCE // (symbols.shape[1] * len(self.kinds)))
        parts = []
        for start in range(0, len(symbols), step):
            rows = slice(start, start + step)
            at_edge = np.minimum(evidence[rows].T, 0).astype(np.float32, order="C")
            inside = np.minimum(-evidence[rows].T, 0).astype(np.float32, order="C")
            banned = None if without is None else without[rows]
            best = self._forward(symbols[rows].T, at_edge, inside, banned)
            parts.append(self._trace(best, at_edge, inside))
        return Parse(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    def _forward(
        self, symbols: Indices, at_edge: Singles, inside: Singles, without: Indices | None
    ) -> Singles:
        best = np.empty((len(symbols), len(self.kinds), symbols.shape[1]), np.float32)
        draw = np.tile(self._draw, symbols.shape[1])
        best[0] = self._emit[:, symbols[0]]
        if without is not None:
            draw[without, np.arange(len(without))] = _NEVER
            best[0][self.kinds[:, None] == without] = _NEVER
        hold, step, skip = self._into
        for t in range(1, len(symbols)):
            old, new = best[t - 1], best[t]
            np.add(old, hold, out=new)
            np.maximum(new[1:], old[:-1] + step[1:], out=new[1:])
            np.maximum(new[2:], old[:-2] + skip[2:], out=new[2:])
            new[1:] += inside[t]
            ended = (old[self._exits] + self._leave).max(axis=0)
            begun = np.maximum(ended + self._repeat, (ended + self._switch).max(axis=0) + draw)
            begun += at_edge[t]
            for entries, enter in zip(self._entries, self._enter, strict=True):
                new[entries] = np.maximum(new[entries], begun + enter)
            new += self._emit.take(symbols[t], axis=1)
        return best

    def _trace(
        self, best: Singles, at_edge: Singles, inside: Singles
    ) -> tuple[Indices, Flags, Doubles]:
        rows = np.arange(best.shape[2])
        states = np.empty((len(best), len(rows)), np.int64)
        begins = np.ones(states.shape, bool)
        states[-1] = best[-1].argmax(axis=0)
        for t in range(len(best) - 1, 0, -1):
            before = self._before[states[t]]
            scores = best[t - 1].take(before * len(rows) + rows[:, None])
            scores += self._before_scores[states[t]]
            scores[:, :3] += (inside[t] * (states[t] > 0) - at_edge[t])[:, None]
            chosen = scores.argmax(axis=1)
            states[t - 1], begins[t] = before[rows, chosen], chosen >= 3
        return states.T, begins.T, best[-1].max(axis=0).astype(np.float64)

    def usage(self, parse: Parse, symbols: Indices) -> dict[str, Usage]:
        """Count what a parse used: the re-estimation step of Viterbi training."""
        sung = symbols[:, 1:] != BREAK
        old, new = parse.states[:, :-1], parse.states[:, 1:]
        begins, size = parse.begins[:, 1:], len(self.templates)
        same = self.kinds[old] == self.kinds[new]
        draws = np.bincount(self.kinds[new[begins & ~same]], minlength=size)
        repeats = np.bincount(self.kinds[new[(begins | (new == 0) & sung) & same]], minlength=size)
        moves, entries = np.zeros((len(self.kinds), 3)), np.zeros((size, 3))
        np.add.at(moves, (old[~begins], (new - old)[~begins]), 1)
        old, new = old[begins], new[begins]
        np.add.at(moves, (old, 1 + self.last[self.kinds[old]] - old), 1)
        np.add.at(entries, (self.kinds[new], 1 + new - self.first[self.kinds[new]]), 1)
        return {
            template: Usage(
                draws[kind], repeats[kind], np.vstack([entries[kind], moves[self.kinds == kind]])
            )
            for kind, template in enumerate(self.templates)
        }


def _move_probabilities(template: str, usage: Usage) -> Doubles:
    counts = np.tile(_MOVES_PRIOR, (len(template) + 1, 1))
    is_lone = np.ones(len(counts), bool)
    start = 0
    for _, run in groupby(template):
        stop = start + len(list(run))
        if stop - start > 1:
            counts[stop, 0] = counts[start : stop - 1, 2] = _IN_A_RUN_PRIOR
            is_lone[start:stop] = False
        if stop - start >= LONGEST_RUN:
            counts[stop, 0] = _END_OF_A_LONG_RUN_PRIOR
        start = stop
    counts += 0 if usage.moves is None else usage.moves
    counts[is_lone, 2] = np.minimum(counts[:, 2], _LIKELIEST_OMISSION * counts[:, 1])[is_lone]
    probabilities: Doubles = counts / counts.sum(axis=1, keepdims=True)
    return probabilities


def _column(values: Doubles) -> Singles:
    return values.astype(np.float32)[:, None]
