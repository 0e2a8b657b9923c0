"""Where training starts (Butler 3.1.2), and how a trained model gains a state (6.3.1)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles
from songtree.analysis.hmm.models import Models, Topology

_SAMPLED_FRAMES = 1000


def initial_chain(states: int, topology: Topology) -> Doubles:
    """Butler's transition matrix, or its left-to-right counterpart."""
    stay = (states + 1) / (2 * states)
    if topology == "ergodic":
        return np.where(np.eye(states, dtype=bool), stay, 1 / (2 * states))
    chain = stay * np.eye(states) + (1 - stay) * np.eye(states, k=1)
    chain[-1, -1] = 1
    return chain


def partition_frames(
    sequences: Sequences, groups: Sequence[Indices], states: int, topology: Topology, seeds: Indices
) -> tuple[Doubles, Doubles, Doubles]:
    """Share each group's frames among states: their counts, means and summed squared deviations.

    Ergodic states come from k-means. Left-to-right states are equal slices of time.
    """
    counts = np.zeros((len(groups), states))
    means, scatter = np.zeros((2, len(groups), states, sequences.dimensions))
    units = np.concatenate(groups)
    bounds = np.cumsum([0, *map(len, groups)])
    _partition(
        sequences.values.reshape(sequences.frames.shape),
        sequences.starts[units],
        sequences.lengths[units].astype(np.int64),
        bounds,
        topology == "ergodic",
        seeds,
        counts,
        means,
        scatter,
    )
    return counts, means, scatter


def _partition_groups(
    frames: Singles,
    starts: Indices,
    lengths: Indices,
    bounds: Indices,
    by_k_means: bool,
    seeds: Indices,
    counts: Doubles,
    means: Doubles,
    scatter: Doubles,
) -> None:
    _, states, dimensions = means.shape
    sums = np.empty((states, dimensions))
    for group in range(len(seeds)):
        size = 0
        for unit in range(bounds[group], bounds[group + 1]):
            size += lengths[unit]
        chosen, state_of = np.empty(size, np.int64), np.empty(size, np.int64)
        at = 0
        for unit in range(bounds[group], bounds[group + 1]):
            for t in range(lengths[unit]):
                chosen[at] = starts[unit] + t
                state_of[at] = min(t, t * states // lengths[unit])
                at += 1
        count, centres = counts[group], means[group]
        if by_k_means:
            # Park and Miller's generator: seeding NumPy's would take longer than a unit's k-means.
            draw = seeds[group] % 2147483646 + 1
            for i in range(min(size, _SAMPLED_FRAMES)):
                draw = draw * 48271 % 2147483647
                other = i + draw % (size - i)
                chosen[i], chosen[other] = chosen[other], chosen[i]
            size = min(size, _SAMPLED_FRAMES)
        for state in range(states):
            for d in range(dimensions):
                centres[state, d] = frames[chosen[state % size if by_k_means else size - 1], d]
        for sweep in range(50):
            moved = False
            for state in range(states):
                count[state] = 0
                for d in range(dimensions):
                    sums[state, d] = 0
            for i in range(size):
                if by_k_means:
                    nearest, least = 0, np.inf
                    for state in range(states):
                        distance = 0.0
                        for d in range(dimensions):
                            distance += (frames[chosen[i], d] - centres[state, d]) ** 2
                        if distance < least:
                            nearest, least = state, distance
                    moved = moved or sweep == 0 or nearest != state_of[i]
                    state_of[i] = nearest
                count[state_of[i]] += 1
                for d in range(dimensions):
                    sums[state_of[i], d] += frames[chosen[i], d]
            for state in range(states):
                for d in range(dimensions if count[state] else 0):
                    centres[state, d] = sums[state, d] / count[state]
            if not moved:
                break
        for i in range(size):
            for d in range(dimensions):
                deviation = frames[chosen[i], d] - centres[state_of[i], d]
                scatter[group, state_of[i], d] += deviation**2


_partition = njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})(
    _partition_groups
)


def split_state(models: Models, state: int, topology: Topology) -> Models:
    """The same models with `state` split in two, which training then draws apart.

    Ergodic halves part a little along every dimension, most along the widest. Left-to-right halves
    follow each other, and each lasts half as long.
    """
    order = np.insert(np.arange(models.states), state, state)
    twin = state + 1
    start, means = models.start[:, order], models.means[:, order]
    transitions, variances = models.transitions[:, order][:, :, order], models.variances[:, order]
    if topology == "ergodic":
        start[:, [state, twin]] /= 2
        transitions[:, :, [state, twin]] /= 2
        spread = variances[:, state]
        step = 0.5 * np.sqrt(spread) * (spread / spread.max(axis=1, keepdims=True)) ** 4
        means[:, state] -= step
        means[:, twin] += step
    else:
        leave = np.clip(2 * (1 - transitions[:, state, state]), 0.1, 0.9)
        start[:, twin] = 0
        transitions[:, :, twin] = 0
        transitions[:, [state, twin]] = 0
        transitions[:, state, state], transitions[:, state, twin] = 1 - leave, leave
        transitions[:, twin, twin] = 1
        if twin < models.states:
            transitions[:, twin, twin], transitions[:, twin, twin + 1] = 1 - leave, leave
    return Models(*map(np.ascontiguousarray, (start, transitions, means, variances)))
