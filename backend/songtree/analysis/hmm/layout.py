"""Models and units arranged as the kernels read them."""

from typing import NamedTuple

import numpy as np

from songtree.analysis.arrays import Indices, Sequences, Singles
from songtree.analysis.hmm import kernels
from songtree.analysis.hmm.kernels import LANES
from songtree.analysis.hmm.models import Models


class Blocks(NamedTuple):
    """Units in blocks that the kernels take one at a time: one unit, or `LANES` side by side."""

    frames: Singles
    dimensions: int
    starts: Indices
    """The first frame of each block."""
    steps: Indices
    """The length of each block's longest unit."""
    lengths: Singles


def one_by_one(sequences: Sequences) -> Blocks:
    lengths = sequences.lengths.astype(np.int64)
    return Blocks(
        sequences.values,
        sequences.dimensions,
        sequences.starts,
        lengths,
        lengths.astype(np.float32),
    )


def side_by_side(sequences: Sequences, units: Indices) -> Blocks:
    """The given units, which waste least when they come in order of length."""
    dimensions, lengths = sequences.dimensions, sequences.lengths[units].astype(np.int64)
    padded = kernels.rows(-(-len(units) // LANES))
    padded.reshape(-1)[: len(units)] = lengths
    steps = padded.max(axis=1).astype(np.int64)
    starts = np.cumsum(steps) - steps
    frames = kernels.rows(int(steps.sum()) * dimensions)
    kernels.interleave(
        sequences.values, sequences.starts[units], lengths, dimensions, starts, frames
    )
    return Blocks(frames, dimensions, starts, steps, padded)


def edges_of(models: Models) -> tuple[Indices, Indices]:
    """The (from, to) rows that any model allows, by destination; and each destination's first."""
    allowed = (models.transitions > 0).any(axis=0) | np.eye(models.states, dtype=bool)
    edges = np.ascontiguousarray(np.argwhere(allowed.T)[:, ::-1])
    return edges, np.searchsorted(edges[:, 1], np.arange(models.states + 1))


def packed(models: Models, edges: Indices, *, logarithmic: bool) -> Singles:
    size = kernels.packed_size(models.states, models.dimensions, len(edges))
    result = np.empty((len(models), size), np.float32)
    kernels.pack(
        models.start, models.transitions, models.means, models.variances, edges, logarithmic, result
    )
    return result


def require_same_dimensions(models: Models, sequences: Sequences) -> None:
    if models.dimensions != sequences.dimensions:
        raise ValueError(
            f"The models have {models.dimensions} dimensions and the units {sequences.dimensions}."
        )
