"""Linear maps from bands to a few features: cepstra, PCA and ICA (Butler 5.2.2 and 5.2.3)."""

import warnings
from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Singles

_FITTED_FRAMES = 50_000


@dataclass(frozen=True, eq=False)
class Projection:
    centre: Doubles
    """Shape (bands,)."""
    basis: Doubles
    """Shape (bands, dimensions)."""

    def __call__(self, frames: Singles) -> Singles:
        return (frames - self.centre.astype(np.float32)) @ self.basis.astype(np.float32)


def unchanged(bands: int) -> Projection:
    return Projection(np.zeros(bands), np.eye(bands))


def cepstra(bands: int, dimensions: int, *, first: int) -> Projection:
    """The cosine transform, which is the inverse FFT of a log spectrum. Coefficient 0 is level."""
    from scipy.fft import dct

    basis = dct(np.eye(bands), norm="ortho", axis=1)
    return Projection(np.zeros(bands), basis[:, first : first + dimensions])


def principal_components(frames: Singles, dimensions: int) -> Projection:
    """Directions in which the frames do not vary are dropped, so there may be fewer than asked."""
    sample = _thinned(frames)
    centre = sample.mean(axis=0)
    variances, directions = np.linalg.eigh((sample - centre).T @ (sample - centre))
    varying = int((variances > 1e-10 * variances[-1]).sum())
    basis = directions[:, ::-1][:, : min(dimensions, max(varying, 1))]
    # An eigenvector's sign is arbitrary and differs between machines.
    largest = basis[np.abs(basis).argmax(axis=0), np.arange(basis.shape[1])]
    return Projection(centre, basis * np.sign(largest))


def independent_components(frames: Singles, dimensions: int, seed: int) -> Projection:
    """FastICA within the space of the leading principal components."""
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    principal = principal_components(frames, dimensions)
    if principal.basis.shape[1] == 1:
        return principal
    reduced = (_thinned(frames) - principal.centre) @ principal.basis
    spread = reduced.std(axis=0)
    with warnings.catch_warnings():
        # Near-Gaussian components never settle, and any rotation of those serves.
        warnings.simplefilter("ignore", ConvergenceWarning)
        unmixing = FastICA(whiten=False, random_state=seed).fit(reduced / spread).components_
    return Projection(principal.centre, principal.basis / spread @ unmixing.T)


def _thinned(frames: Singles) -> Doubles:
    return frames[:: -(-len(frames) // _FITTED_FRAMES)].astype(np.float64)
