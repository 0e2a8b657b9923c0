"""The HMM kernels beside hmmlearn and dynamax on one core, as ratios measured in one run."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks import timing
from songtree.analysis.arrays import Doubles, Sequences
from songtree.analysis.hmm.models import Models, Topology
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import Training, train
from songtree.analysis.threads import limit_threads


@dataclass(frozen=True)
class Shape:
    name: str
    frames: int
    states: int
    dimensions: int
    topology: Topology
    units: int


SHAPES = (
    Shape("Butler", 40, 5, 12, "ergodic", 3072),
    Shape("Adi", 400, 15, 36, "left-to-right", 256),
)
PASSES = 10
SAMPLE = 8
"""hmmlearn is timed on this many units, and on their square of pairs."""


seconds = partial(timing.seconds, best_of=7)


def dynamax_s(models: Models, walks: Doubles) -> float:
    """One likelihood of all pairs, under `jit` and `vmap`, by the quicker of two formulations."""
    import jax
    from dynamax.hidden_markov_model import hmm_filter

    def by_differences(means: Any, variances: Any, frames: Any) -> Any:
        return ((frames[:, None] - means) ** 2 / variances).sum(axis=2)

    def by_products(means: Any, variances: Any, frames: Any) -> Any:
        linear = frames**2 @ (1 / variances).T - 2 * frames @ (means / variances).T
        return linear + (means**2 / variances).sum(axis=1)

    def timed(squares: Callable[..., Any]) -> float:
        def likelihood(start: Any, moves: Any, means: Any, variances: Any, frames: Any) -> Any:
            constant = jax.numpy.log(2 * np.pi * variances).sum(axis=1)
            emissions = -(squares(means, variances, frames) + constant) / 2
            return hmm_filter(start, moves, emissions).marginal_loglik

        pairs = jax.jit(jax.vmap(jax.vmap(likelihood, (0, 0, 0, 0, None)), (*[None] * 4, 0)))
        arrays = [jax.numpy.asarray(each) for each in (*models.arrays().values(), walks)]
        return seconds(lambda: pairs(*arrays).block_until_ready()) / len(models) / len(walks)

    return min(timed(by_differences), timed(by_products))


def matrix_multiply_flops() -> float:
    square = np.ones((1024, 1024), np.float32)
    return 2 * 1024**3 / seconds(lambda: square @ square)


def measure(shape: Shape, peak_flops: float) -> None:
    count, rng = shape.units, np.random.default_rng(0)
    walks = rng.normal(size=(count, shape.frames, shape.dimensions)).cumsum(axis=1)
    units, singles = Sequences.of(list(walks)), list(np.arange(count)[:, None])
    training = Training(
        units.variance, shape.states, shape.topology, prior_frames=5, passes=PASSES, tolerance=0
    )
    models = train(units, singles, training).models
    references = models.take(range(SAMPLE)).to_hmmlearn()
    many = Sequences.of(list(walks) * 8)

    def fit_references() -> None:
        # Like ours, its time includes k-means for ergodic models only, and runs every pass.
        for model, walk in zip(models.take(range(SAMPLE)).to_hmmlearn(), walks, strict=False):
            if shape.topology == "ergodic":
                model.init_params = "mc"
                del model.means_, model._covars_
            model.monitor_.n_iter, model.monitor_.tol = PASSES, -np.inf
            prior = 1 + training.prior_moves * (model.transmat_ > 0)
            model.set_params(n_iter=PASSES, transmat_prior=prior).fit(walk)

    pair_s = seconds(lambda: score(models, units)) / count**2
    few_s = seconds(lambda: score(models.take(range(5)), many)) / (5 * len(many))
    reference_s = seconds(lambda: [m.score(walk) for m in references for walk in walks[:SAMPLE]])
    reference_s /= SAMPLE**2
    fit_s = seconds(lambda: train(units, singles, training)) / count
    reference_fit_s = seconds(fit_references) / SAMPLE
    with limit_threads(2):
        two_threads_s = seconds(lambda: score(models, units)) / count**2
    # JAX has no setting for its threads, so they are all held to one core.
    process, cores = psutil.Process(), sorted(os.sched_getaffinity(0))
    for allowed in cores[:1], cores:
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, allowed)
        if allowed is not cores:
            peer_s = dynamax_s(models.take(range(count // 8)), walks[: count // 8])
    share = 4 * shape.frames * shape.states * shape.dimensions / pair_s / peak_flops

    print(f"\n{shape.name}: T = {shape.frames}, Q = {shape.states}, D = {shape.dimensions}")
    for name, ours_s, theirs_s in (
        ("all pairs, a likelihood", pair_s, reference_s),
        ("five models, a likelihood", few_s, reference_s),
        (f"one unit, {PASSES} passes", fit_s, reference_fit_s),
    ):
        print(
            f"  {name:26} {ours_s * 1e6:8.2f} µs; hmmlearn {theirs_s * 1e6:8.0f} µs;"
            f" {theirs_s / ours_s:5.0f} times"
        )
    print(f"  dynamax, a likelihood {peer_s * 1e6:13.2f} µs; {peer_s / pair_s:.1f} times")
    print(f"  the Gaussians alone make {share:.0%} of the float32 matrix-multiply rate")
    print(f"  two threads give {pair_s / two_threads_s:.2f} times one")


def main() -> None:
    with threadpool_limits(1), limit_threads(1):
        peak_flops = matrix_multiply_flops()
        print(f"Float32 matrix multiply {peak_flops / 1e9:.0f} GFLOP/s")
        for shape in SHAPES:
            measure(shape, peak_flops)
