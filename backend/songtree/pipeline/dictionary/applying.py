"""Matching units to the types of a dictionary."""

from collections.abc import Iterator, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from songtree.analysis.arrays import Sequences, Singles
from songtree.audio.source import Audio, LostAudioError, Span
from songtree.errors import InputError
from songtree.pipeline.dictionary.contents import Dictionary
from songtree.pipeline.dictionary.schemas import Matches
from songtree.pipeline.features import (
    MAX_UNIT_FRAMES,
    features_of,
    frame_count,
    read_levels,
    too_slow,
)
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress, portion, silent

_FRAMES_AT_ONCE = 400_000
_UNITS_AT_ONCE = 10_000
_PROPOSING = "Looking for new types"


def check_applying(dictionary: Dictionary, spans: Sequence[Span]) -> None:
    """Raise `InputError` for what cannot work. This reads no audio and loads no kernels."""
    if not spans:
        raise InputError("There are no units to match. Find or import some first.")
    rate_hz, high_hz = max(span.audio.rate_hz for span in spans), dictionary.recipe.high_hz
    if high_hz > rate_hz / 2:
        raise InputError(
            f"The dictionary listens up to {high_hz:g} Hz, but a recording sampled at {rate_hz} Hz "
            f"holds nothing above {rate_hz / 2:g} Hz, and no recording is sampled faster."
        )


def apply_dictionary(
    dictionary: Dictionary, spans: Sequence[Span], progress: Progress = silent
) -> Matches:
    check_applying(dictionary, spans)
    recipe, matcher = dictionary.recipe, dictionary.matcher
    names = [each.name for each in dictionary.types]
    matches = Matches.model_validate(
        {column: [None] * len(spans) for column in Matches.model_fields}
        | {"verdict": ["unusable"] * len(spans)}
    )
    new: list[int] = []
    new_frames: list[Singles] = []
    new_fits: list[float] = []
    done = 0
    for batch in _batches(spans, recipe):
        part = portion(progress, 0.8 * done / len(spans), 0.8 * (done + len(batch)) / len(spans))
        done += len(batch)
        with threadpool_limits(1):
            try:
                levels = read_levels([spans[index] for index in batch], recipe, part)
            except LostAudioError:
                raise
            except InputError:
                continue  # None of this batch is usable, which is what its verdicts say.
            features = features_of(levels.sequences, recipe, dictionary.transform)
            fits = matcher.models.fits(features)
        if not np.isfinite(fits).all():
            raise InputError("The dictionary is damaged: its models give no finite likelihood.")
        judged = matcher.judge(fits)
        for row, position in enumerate(levels.kept):
            index = batch[position]
            matches.type[index] = names[judged.best[row]]
            matches.novelty[index] = round(float(judged.novelty[row]), 4)
            matches.verdict[index] = "known"
            if len(names) > 1:
                matches.runner_up[index] = names[judged.runner_up[row]]
                matches.margin[index] = round(float(judged.margin[row]), 4)
                if judged.margin[row] < matcher.least_margin:
                    matches.verdict[index] = "between"
            if judged.novelty[row] > 1:
                matches.verdict[index] = "new"
                new.append(index)
                new_frames.append(features[row].copy())
                new_fits.append(fits[row].max())
    if new:
        from songtree.pipeline.dictionary.proposals import propose

        numbers = propose(
            dictionary,
            [spans[index] for index in new],
            Sequences.of(new_frames),
            np.array(new_fits),
            lambda stage, done: progress(_PROPOSING, 0.8 + 0.15 * done),
        )
        unused = _unused_names(names, int(numbers.max()) + 1)
        for index, number in zip(new, numbers, strict=True):
            matches.proposal[index] = unused[number] if number >= 0 else None
    progress(_PROPOSING, 1)
    return matches


def _unused_names(names: Sequence[str], wanted: int) -> list[str]:
    taken = {name.strip().casefold() for name in names}
    candidates = (f"new {number}" for number in range(1, len(taken) + wanted + 1))
    return [name for name in candidates if name not in taken][:wanted]


def _batches(spans: Sequence[Span], recipe: Recipe) -> Iterator[list[int]]:
    """Positions of spans that hold the band, by recording, and few enough to bound memory."""
    by_recording: dict[Audio, list[int]] = {}
    for index, span in enumerate(spans):
        if not too_slow(span.audio.rate_hz, recipe):
            by_recording.setdefault(span.audio, []).append(index)
    batch: list[int] = []
    frames = 0
    for own in by_recording.values():
        for index in own:
            batch.append(index)
            frames += min(frame_count(spans[index], recipe), MAX_UNIT_FRAMES)
            # A recording is divided only if it fills a batch alone.
            patience = 1 if index == own[-1] else 2
            if frames >= patience * _FRAMES_AT_ONCE or len(batch) >= patience * _UNITS_AT_ONCE:
                yield batch
                batch, frames = [], 0
    if batch:
        yield batch
