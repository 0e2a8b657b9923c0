"""Butler's synthetic data: units drawn from a mixture of known models (2.1.3)."""

import numpy as np

from songtree.analysis.arrays import Indices, Sequences
from songtree.analysis.hmm.models import Models


def random_mixture(
    k: int, variance: float, rng: np.random.Generator, *, states: int = 5, dimensions: int = 10
) -> Models:
    """K ergodic models with means uniform in the unit hypercube, which stay with 0.6."""
    chain = np.where(np.eye(states, dtype=bool), 0.6, 0.4 / max(states - 1, 1))
    return Models(
        np.full((k, states), 1 / states),
        np.tile(chain / chain.sum(axis=1, keepdims=True), (k, 1, 1)),
        rng.random((k, states, dimensions)),
        np.full((k, states, dimensions), variance),
    )


def sample_mixture(
    models: Models, count: int, rng: np.random.Generator, *, length: int = 40
) -> tuple[Sequences, Indices]:
    """Units from models picked uniformly at random, and which model made each."""
    sources = rng.integers(len(models), size=count)
    samplers = models.to_hmmlearn()
    draws = np.random.RandomState(rng.integers(2**31))
    return Sequences.of([samplers[source].sample(length, draws)[0] for source in sources]), sources
