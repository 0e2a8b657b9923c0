"""From labelled units to a dictionary."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from songtree.analysis.arrays import groups_of
from songtree.audio.source import Audio, Span
from songtree.errors import InputError
from songtree.pipeline.dictionary.contents import Dictionary
from songtree.pipeline.dictionary.exemplars import Exemplars
from songtree.pipeline.dictionary.schemas import (
    EXEMPLARS_PER_TYPE,
    MAX_TYPES,
    DictionarySettings,
    TypeSummary,
)
from songtree.pipeline.features import (
    MAX_UNIT_FRAMES,
    features_of,
    fit_transform,
    frame_count,
    read_levels,
    too_slow,
)
from songtree.pipeline.recipes import draft_recipe, resolve_recipe
from songtree.pipeline.settings import ClusterSettings
from songtree.progress import Progress, portion, silent
from songtree.wording import MAX_NAME_LENGTH, natural_order

_MOST_PER_TYPE = 500
_MOST_UNITS = 20_000
_MOST_FRAMES = 5_000_000
_STATES = 8
"""A model of a whole type has more to describe than one of a single unit, and more to go by."""


def check_training(
    spans: Sequence[Span], labels: Sequence[str], settings: DictionarySettings
) -> None:
    """Raise `InputError` for what cannot work. This reads no audio and loads no kernels."""
    if len(spans) != len(labels):
        raise ValueError("There must be one label for each span.")
    names = set(labels) - {""}
    if not names:
        raise InputError("A dictionary needs labelled units. Label a few of each type first.")
    if len(names) > MAX_TYPES:
        raise InputError(
            f"A dictionary holds at most {MAX_TYPES:,} types, and these labels name {len(names):,}."
        )
    if len(longest := max(names, key=len)) > MAX_NAME_LENGTH:
        raise InputError(
            f"The label that starts “{longest[:30]}” is longer than {MAX_NAME_LENGTH} characters."
        )
    chosen = [spans[index] for index in _sample(labels, len(names), settings.seed)]
    recipe = draft_recipe(chosen, ClusterSettings(**settings.model_dump()))
    if (
        sum(n for span in chosen if (n := frame_count(span, recipe)) <= MAX_UNIT_FRAMES)
        > _MOST_FRAMES
    ):
        raise InputError(
            f"These units are too long to learn from at a step of {recipe.hop_s:g} s: the limit is "
            f"{_MOST_FRAMES * recipe.hop_s:,.0f} s in all. Choose the kind of sound “auto”."
        )


def train_dictionary(
    spans: Sequence[Span],
    labels: Sequence[str],
    settings: DictionarySettings,
    progress: Progress = silent,
) -> Dictionary:
    """Learn one model for each label. Units with an empty label are passed over.

    So are those sampled too slowly for the band that most need, and a type that has no others.
    """
    check_training(spans, labels, settings)
    progress("Reading the units", 0)
    from songtree.pipeline.dictionary.calibration import calibrate

    names = sorted(set(labels) - {""}, key=natural_order)
    chosen = _sample(labels, len(names), settings.seed)
    recordings: dict[Audio, int] = {}
    for index in chosen:
        recordings.setdefault(spans[index].audio, len(recordings))
    chosen.sort(key=lambda index: (recordings[spans[index].audio], spans[index].onset_s))
    spans, labels = [spans[index] for index in chosen], [labels[index] for index in chosen]
    with threadpool_limits(1):
        recipe = resolve_recipe(spans, ClusterSettings(**settings.model_dump()))
        if recipe.prior_frames:  # The published recipes, which have no prior, stay as they are.
            recipe = recipe.but(states=_STATES)
        held = [at for at, span in enumerate(spans) if not too_slow(span.audio.rate_hz, recipe)]
        spans, labels = [spans[at] for at in held], [labels[at] for at in held]
        names = sorted(set(labels), key=natural_order)
        levels = read_levels(spans, recipe, portion(progress, 0.02, 0.4))
        if lost := set(names) - {labels[index] for index in levels.kept}:
            name = min(lost, key=natural_order)
            raise InputError(
                f"No unit labelled “{name}” can be used. "
                f"The first: {levels.left_out[labels.index(name)]}"
            )
        numbers = {name: number for number, name in enumerate(names)}
        types = np.array([numbers[labels[index]] for index in levels.kept])
        transform = fit_transform(levels.sequences, recipe)
        features = features_of(levels.sequences, recipe, transform)
        learning = partial(portion(progress, 0.4, 0.9), "Learning the types")
        learning(0)
        calibrated = calibrate(features, types, recipe, learning)
        progress("Choosing examples", 0.9)
        judged = calibrated.matcher.judge(calibrated.matcher.models.fits(features))
    groups = groups_of(types)
    # The very best fits may be units with little in them to explain: show ordinary ones.
    shown = []
    for number, group in enumerate(groups):
        novelty = judged.novelty[group]
        unusual = np.abs(novelty - np.quantile(novelty, 0.3))
        order = np.lexsort((unusual, judged.best[group] != number))
        shown.append(group[order[:EXEMPLARS_PER_TYPE]])
    exemplars = Exemplars.of(
        [spans[index] for index in levels.kept[np.concatenate(shown)]],
        recipe,
    )
    summaries = [
        TypeSummary(name=name, units=len(group), exemplars=len(few), accuracy=accuracy)
        for name, group, few, accuracy in zip(
            names, groups, shown, calibrated.accuracies, strict=True
        )
    ]
    progress("Choosing examples", 1)
    return Dictionary(
        summaries, recipe, transform, calibrated.matcher, exemplars, calibrated.sentence
    )


def _sample(labels: Sequence[str], type_count: int, seed: int) -> list[int]:
    """The labelled units, with no more of a type than its model can profit from."""
    most = min(_MOST_PER_TYPE, _MOST_UNITS // type_count)
    by_label: dict[str, list[int]] = {}
    for index in np.random.default_rng(seed).permutation(len(labels)).tolist():
        by_label.setdefault(labels[index], []).append(index)
    return sorted(index for label, own in by_label.items() if label for index in own[:most])
