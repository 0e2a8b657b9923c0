"""The parameters of a batch of models, and their exchange with hmmlearn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from songtree.analysis.arrays import Doubles, Indices

Topology = Literal["ergodic", "left-to-right"]


@dataclass(frozen=True, eq=False)
class Models:
    """M models of Q states in D dimensions. `Models(**models.arrays())` is a round trip."""

    start: Doubles
    """Shape (M, Q)."""
    transitions: Doubles
    """Shape (M, Q, Q), from the row's state to the column's."""
    means: Doubles
    """Shape (M, Q, D)."""
    variances: Doubles
    """Shape (M, Q, D)."""

    def __post_init__(self) -> None:
        # The kernels check no bounds.
        count, states, _ = self.means.shape
        shapes = self.start.shape, self.transitions.shape, self.variances.shape
        if shapes != ((count, states), (count, states, states), self.means.shape):
            raise ValueError("The shapes of the model parameters do not match.")

    def __len__(self) -> int:
        return len(self.start)

    @property
    def states(self) -> int:
        return int(self.means.shape[1])

    @property
    def dimensions(self) -> int:
        return int(self.means.shape[2])

    def arrays(self) -> dict[str, Doubles]:
        return dict(vars(self))

    def take(self, models: Indices | Sequence[int]) -> "Models":
        """A copy of some of the models."""
        return Models(*(array[np.asarray(models)] for array in self.arrays().values()))

    def padded(self, states: int) -> "Models":
        """The same models with further states that are never entered, to `join` larger ones."""
        more, none = (0, states - self.states), (0, 0)
        transitions = np.pad(self.transitions, (none, more, more))
        transitions[:, self.states :, 0] = 1
        return Models(
            np.pad(self.start, (none, more)),
            transitions,
            np.pad(self.means, (none, more, none), "edge"),
            np.pad(self.variances, (none, more, none), "edge"),
        )

    @classmethod
    def join(cls, batches: Sequence["Models"]) -> "Models":
        parameters = zip(*(batch.arrays().values() for batch in batches), strict=True)
        return cls(*(np.concatenate(arrays) for arrays in parameters))

    @classmethod
    def from_hmmlearn(cls, models: Sequence[Any]) -> "Models":
        """From `GaussianHMM`s of one size, with diagonal covariances."""
        if any(model.covariance_type != "diag" for model in models):
            raise ValueError("Only models with diagonal covariances can be converted.")
        return cls(
            np.array([model.startprob_ for model in models], np.float64),
            np.array([model.transmat_ for model in models], np.float64),
            np.array([model.means_ for model in models], np.float64),
            np.array([model.covars_.diagonal(axis1=1, axis2=2) for model in models], np.float64),
        )

    def to_hmmlearn(self) -> list[Any]:
        """One `GaussianHMM` for each model, ready to score, sample or train further."""
        from hmmlearn.hmm import GaussianHMM

        converted = []
        for index in range(len(self)):
            model = GaussianHMM(self.states, covariance_type="diag", init_params="")
            model.n_features = self.dimensions
            model.startprob_ = self.start[index].copy()
            model.transmat_ = self.transitions[index].copy()
            model.means_ = self.means[index].copy()
            model.covars_ = self.variances[index].copy()
            converted.append(model)
        return converted


def free_parameters(states: int, dimensions: int, topology: Topology) -> int:
    """The size of one model, for BIC. A left-to-right model always starts in its first state."""
    chain = states - 1 if topology == "left-to-right" else states * states - 1
    return chain + 2 * states * dimensions
