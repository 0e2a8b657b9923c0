"""Training the models of types, and setting their thresholds on units held out of training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences, groups_of
from songtree.analysis.hmm.training import Training, train
from songtree.pipeline.dictionary.matching import TypeMatcher, TypeModels, log_lengths
from songtree.pipeline.engine import corpus_of
from songtree.pipeline.settings import Recipe
from songtree.wording import count

_FOLDS = 5
_FALSE_ALARMS = 0.035
"""The share of held-out units of known types that may be called new."""
_POOLED_UNITS = 10
"""A type's spread is drawn towards that of all types, as if by this many more units."""
_LEAST_LENGTH_SPREAD = 0.04
_LONE_LENGTH_SPREAD = 0.2
_LEAST_TOLERANCE = 0.03
_LONE_TOLERANCE = 0.1
"""Both are in log-likelihood per frame and feature."""
_SURE_ACCURACY = 0.95
_STRAYS = 5
_MOST_SPREADS = 3.5
"""Where a few stray units could set the tolerance by themselves, it is at most this."""


@dataclass(frozen=True, eq=False)
class Calibrated:
    matcher: TypeMatcher
    accuracies: list[float | None]
    sentence: str


def calibrate(
    features: Sequences,
    types: Indices,
    recipe: Recipe,
    report: Callable[[float], None] = lambda done: None,
) -> Calibrated:
    """`types` counts from 0 without gaps. Units of one recording should lie together."""
    training, groups = corpus_of(features, recipe).training, groups_of(types)

    def learn(units: Sequence[Indices]) -> TypeModels:
        return learn_types(features, units, training, recipe.seed)

    models = learn(groups)
    sizes = np.bincount(types)
    if sizes.max() == 1:
        return _uncalibrated(models, features)

    # Folds are runs of neighbours, so that a held-out unit mostly comes from another recording.
    fold_of = np.full(len(types), -1)
    for group in groups:
        if len(group) > 1:
            fold_of[group] = np.arange(len(group)) * _FOLDS // len(group)
    held_out = np.zeros((len(types), len(groups)))
    for fold in np.unique(fold_of[fold_of >= 0]):
        report((fold + 1) / (_FOLDS + 1))
        units = np.flatnonzero(fold_of == fold)
        rest = [group[fold_of[group] != fold] for group in groups]
        held_out[units] = learn(rest).fits(features.take(units))
    tested = np.flatnonzero(fold_of >= 0)
    fits, truth = held_out[tested], types[tested]

    typical, tolerance = _limits(fits, truth)
    if (lone := np.flatnonzero(sizes == 1)).size:
        # What a model of one unit makes of its type's other units is learnt from the larger types.
        firsts = [group[:1] for group in groups]
        alone = learn(firsts).fits(features)[np.arange(len(types)), types]
        drops = np.concatenate([alone[group[0]] - alone[group[1:]] for group in groups])
        own = models.fits(features.take(np.concatenate(firsts))).diagonal()
        typical[lone] = own[lone] - np.median(drops)
        tolerance[lone] = max(_upper_end(drops - np.median(drops)), float(np.median(tolerance)))
    tolerance = np.maximum(tolerance, _LEAST_TOLERANCE * features.dimensions)

    matcher = TypeMatcher(models, typical, tolerance, 0)
    judged = matcher.judge(fits)
    right = judged.best == truth
    matcher = replace(matcher, least_margin=_least_margin(judged.margin, right))
    accuracies = [
        float(right[truth == number].mean()) if size > 1 else None
        for number, size in enumerate(sizes)
    ]
    return Calibrated(matcher, accuracies, _sentence(matcher, fits, truth, sizes))


def learn_types(
    features: Sequences, groups: Sequence[Indices], training: Training, seed: int
) -> TypeModels:
    lengths = log_lengths(features)
    centres = np.array([lengths[group].mean() for group in groups])
    scatter = np.array([len(group) * lengths[group].var() for group in groups])
    degrees = np.array([len(group) - 1 for group in groups])
    pooled = (scatter.sum() + _LONE_LENGTH_SPREAD**2) / (degrees.sum() + 1)
    spread = np.sqrt((scatter + _POOLED_UNITS / 2 * pooled) / (degrees + _POOLED_UNITS / 2))
    hmms = train(features, groups, training, seed=seed).models
    return TypeModels(hmms, centres, np.maximum(spread, _LEAST_LENGTH_SPREAD))


def _limits(fits: Doubles, truth: Indices) -> tuple[Doubles, Doubles]:
    """Each type's typical fit and tolerance, from the fits of held-out units."""
    own, groups = fits[np.arange(len(truth)), truth], groups_of(truth)
    typical, shortfalls = np.zeros(fits.shape[1]), np.zeros(len(own))
    for group in groups:
        typical[truth[group[0]]] = np.median(own[group])
        # Each against the median of the others, as a unit that comes later will be.
        for unit in group:
            shortfalls[unit] = np.median(own[group[group != unit]]) - own[unit]
    pooled = max(float(np.quantile(np.abs(shortfalls), 0.8)), 1e-6)
    spread = np.full(fits.shape[1], pooled)
    for group in groups:
        share = len(group) / (len(group) + _POOLED_UNITS)
        spread[truth[group[0]]] += share * (np.quantile(np.abs(shortfalls[group]), 0.8) - pooled)
    # Novelty is judged by the type that fits best, so a mislabelled unit must not widen the limits.
    best = fits.argmax(axis=1)
    best = np.where(np.isin(best, truth), best, truth)
    shortfalls = np.where(best == truth, shortfalls, typical[best] - fits.max(axis=1))
    reach = _upper_end(shortfalls / spread[best])
    if len(own) * _FALSE_ALARMS < _STRAYS:
        reach = min(reach, _MOST_SPREADS)
    return typical, spread * reach


def _upper_end(values: Doubles) -> float:
    """What later values, centred on 0 like these, will exceed as rarely as false alarms may."""
    rank = np.ceil((1 - _FALSE_ALARMS) * (len(values) + 1))
    if rank <= len(values):
        return float(np.sort(values)[int(rank) - 1])
    # Too few to have seen such a value: extend their tail as an exponential one.
    return float(values.max() * np.log(_FALSE_ALARMS) / np.log(1 / (len(values) + 1)))


def _least_margin(margins: Doubles, right: Indices) -> float:
    """A lead that is unusually small, or under which held-out matches were too often wrong."""
    order = np.argsort(margins, kind="stable")
    right_above = np.cumsum(right[order][::-1])[::-1] / np.arange(len(order), 0, -1)
    usual = float(np.median(margins))
    reliable = margins[order][right_above >= _SURE_ACCURACY].min(initial=usual)
    return float(max(reliable if right_above[0] < _SURE_ACCURACY else 0, usual / 10))


def _uncalibrated(models: TypeModels, features: Sequences) -> Calibrated:
    """With one unit a type, a new unit is one that lies nearly as far off as another type does."""
    fits = models.fits(features)
    own = fits.diagonal().copy()
    reach = _LONE_TOLERANCE * features.dimensions
    if len(fits) > 1:
        np.fill_diagonal(fits, -np.inf)
        reach = max(reach, 0.75 * float(np.median(own - fits.max(axis=0))))
    return Calibrated(
        TypeMatcher(models, own - reach / 2, np.full(len(own), reach / 2), reach / 20),
        [None] * len(own),
        "With one example of each type none could be held out, so the limits for “new” and "
        "“between” are rough guesses. Label about five of each type and train again.",
    )


def _sentence(matcher: TypeMatcher, fits: Doubles, truth: Indices, sizes: Indices) -> str:
    judged = matcher.judge(fits)
    right, new = judged.best == truth, judged.novelty > 1
    between = ~new & (judged.margin < matcher.least_margin)
    sentence = (
        f"Of {count(len(right), 'unit')} held out of training, {right.mean():.1%} fitted their own "
        f"type best. The limits call {between.mean():.1%} of them “between” and {new.mean():.1%} "
        "“new”."
    )
    if len(sizes) > 1:
        strangers = matcher.judge(np.where(np.arange(len(sizes)) == truth[:, None], -np.inf, fits))
        passed = (strangers.novelty <= 1) & (strangers.margin >= matcher.least_margin)
        sentence += (
            f" Had their own type been missing, {passed.mean():.0%} would have passed for a known "
            "one, so expect as much of sounds that the dictionary lacks."
        )
    if few := int((sizes < _FOLDS).sum()):
        sentence += f" The limits are rough for the {count(few, 'type')} with under five examples."
    return sentence
