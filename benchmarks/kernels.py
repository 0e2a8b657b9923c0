"""The HMM kernels beside hmmlearn on one core, as ratios measured in one run."""

import logging
import platform
import time
from collections.abc import Callable
from dataclasses import dataclass

import hmmlearn.hmm
import numpy as np
from threadpoolctl import threadpool_limits

from songtree.analysis.arrays import Sequences
from songtree.analysis.hmm.models import Topology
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
    Shape("Butler", 40, 5, 12, "ergodic", 1024),
    Shape("Adi", 400, 15, 36, "left-to-right", 128),
)
PASSES = 10
SAMPLE = 8
"""hmmlearn is timed on this many units, and on their square of pairs."""


def seconds(job: Callable[[], object]) -> float:
    """The best of five, which leaves out compilation and other programs' bursts."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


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
    print(f"  the Gaussians alone make {share:.0%} of the float32 matrix-multiply rate")
    print(f"  two threads give {pair_s / two_threads_s:.2f} times one")


def main() -> None:
    # hmmlearn warns at every fit that one unit is little data.
    logging.getLogger(hmmlearn.__name__).setLevel(logging.ERROR)
    with threadpool_limits(1), limit_threads(1):
        peak_flops = matrix_multiply_flops()
        print(f"{platform.platform()}; float32 matrix multiply {peak_flops / 1e9:.0f} GFLOP/s")
        for shape in SHAPES:
            measure(shape, peak_flops)


if __name__ == "__main__":
    main()
