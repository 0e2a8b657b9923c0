"""Flat Markov chains over unit types, against which the nested model is judged."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from songtree.analysis.arrays import Indices
from songtree.analysis.sequences.symbols import FIRST_TYPE, frequencies


def chain_log_likelihood(training: Indices, held_out: Indices, *, size: int, order: int) -> float:
    """Of the labelled units of `held_out`, each given up to `order` labelled units before it.

    Each order is interpolated with the one below by Witten and Bell's rule. `size` is the number
    of symbols.
    """
    followers: defaultdict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for contexts, symbol in _contexts(training, order):
        for context in contexts:
            followers[context][symbol] += 1
    totals = {context: counts.total() for context, counts in followers.items()}
    shares = frequencies(training, size)
    probabilities = []
    for contexts, symbol in _contexts(held_out, order):
        probability = shares[symbol]
        for context in contexts:
            if seen := followers.get(context):
                probability = (seen[symbol] + len(seen) * probability) / (
                    totals[context] + len(seen)
                )
        probabilities.append(probability)
    return float(np.log(probabilities).sum())


def _contexts(symbols: Indices, order: int) -> Iterator[tuple[list[tuple[int, ...]], int]]:
    """Each labelled unit, after the units that lead up to it: the last one, the last two..."""
    contexts: list[tuple[int, ...]] = []
    for symbol in symbols.tolist():
        if symbol < FIRST_TYPE:
            contexts = []
        else:
            yield contexts, symbol
            contexts = [(*context, symbol) for context in [(), *contexts]][:order]
