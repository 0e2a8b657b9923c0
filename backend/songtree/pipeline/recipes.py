"""The presets, and how they and a user's overrides become one recipe."""

from collections.abc import Sequence
from statistics import median_low

import numpy as np

from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.settings import ClusterSettings, Recipe
from songtree.presets import Preset
from songtree.wording import count, listed

_OURS = Recipe(
    preset="auto",
    method="agglomerative",
    seed=0,
    k_rule="separation",
    features="shape",
    dimensions=12,
    deltas=1,
    normalisation="none",
    remove_noise=True,
    set_aside=True,
    low_hz=0,
    high_hz=1_000_000,
    window_s=0.032,
    hop_s=0.016,
    hearing_low_hz=20,
    hearing_high_hz=20_000,
    states=6,
    topology="ergodic",
    prior_frames=5,
    linkage="neighbours",
    reestimate_at=0,
    restarts=4,
    founders="spread",
    reassignment="forward",
    split_rule="gain",
    landmarks=0,
)
_BUTLER = _OURS.but(
    k_rule="bic",
    remove_noise=False,
    set_aside=False,
    high_hz=4000,
    window_s=0.0256,
    hop_s=0.0256,
    states=5,
    topology="ergodic",
    prior_frames=0,
    linkage="average",
    restarts=1,
    founders="random",
    split_rule="per-unit",
)
_BELUGA_HEARING = {"hearing_low_hz": 100, "hearing_high_hz": 150_000}

PRESETS: dict[Preset, Recipe] = {
    "auto": _OURS,
    "humpback": _OURS.but(low_hz=30, high_hz=4000, window_s=0.08, hop_s=0.032),
    "beluga": _OURS.but(low_hz=300, high_hz=20_000, window_s=0.02, hop_s=0.01, **_BELUGA_HEARING),
    "orca": _OURS.but(low_hz=300, high_hz=10_000, window_s=0.04, hop_s=0.02),
    "songbird": _OURS.but(low_hz=400, high_hz=12_000, window_s=0.005, hop_s=0.002),
    "speech": _OURS.but(
        low_hz=200, high_hz=4000, window_s=0.016, hop_s=0.008, normalisation="mean"
    ),
    "butler-whale": _BUTLER.but(features="ica", dimensions=12, deltas=0),
    "butler-speech": _BUTLER.but(features="cepstra", dimensions=10, deltas=1),
    "adi-beluga": _BUTLER.but(
        method="k-models",
        k_rule="dissimilarity",
        features="greenwood",
        dimensions=12,
        deltas=2,
        low_hz=100,
        high_hz=150_000,
        window_s=0.003,
        hop_s=0.0015,
        states=15,
        topology="left-to-right",
        reassignment="viterbi",
        **_BELUGA_HEARING,
    ),
}

_FRAMES_PER_UNIT = 40
LANDMARKS = 4000
"""Among this many, a type that has one unit in 200 gets about twenty."""


def draft_recipe(spans: Sequence[Span], settings: ClusterSettings) -> Recipe:
    """The recipe as far as it is known without reading audio: `auto` has its band still open.

    It suits the sample rate that most units have or exceed, whatever a few slower ones would need.
    """
    preset = PRESETS[settings.preset]
    rate_hz = median_low(span.audio.rate_hz for span in spans)
    nyquist_hz = rate_hz / 2
    if settings.preset == "auto":
        typical_s = float(np.median([span.offset_s - span.onset_s for span in spans]))
        hop_s = rounded(min(max(typical_s / _FRAMES_PER_UNIT, 16 / rate_hz, 1e-4), 0.5))
        preset = preset.but(hop_s=hop_s, window_s=min(max(2 * hop_s, 128 / rate_hz), 10))
    chosen = settings.model_dump(exclude={"k"}, exclude_none=True)
    if settings.window_s is not None:
        chosen.setdefault("hop_s", max(settings.window_s * preset.hop_s / preset.window_s, 1e-5))
    chosen.setdefault("high_hz", max(min(preset.high_hz, nyquist_hz), 1))
    if settings.k is not None:
        # The papers' rules take far longer than the clustering, too long for a second opinion.
        chosen.setdefault("k_rule", "separation")
    # By the count alone, so that every computer gives the same result. SciPy's linkages need three
    # times the memory of ours.
    if len(spans) > (20_000 if chosen.get("linkage", preset.linkage) == "neighbours" else 15_000):
        chosen.setdefault("landmarks", LANDMARKS)
    recipe = preset.but(**chosen)

    if recipe.high_hz > nyquist_hz or recipe.low_hz >= nyquist_hz:
        raise InputError(
            f"The band reaches {max(recipe.high_hz, recipe.low_hz):g} Hz, but a recording sampled "
            f"at {rate_hz} Hz holds nothing above {nyquist_hz:g} Hz. Choose a lower band."
        )
    if recipe.low_hz >= recipe.high_hz:
        raise InputError(
            f"The lowest frequency ({recipe.low_hz:g} Hz) must lie below the highest "
            f"({recipe.high_hz:g} Hz)."
        )
    if recipe.window_s * rate_hz < 4 or recipe.hop_s * rate_hz < 1:
        raise InputError(
            f"A window of {recipe.window_s:g} s with a step of {recipe.hop_s:g} s is too short for "
            f"a recording sampled at {rate_hz} Hz. Choose longer ones."
        )
    if 0 < recipe.landmarks < (least := max(2 * (settings.k or 0), 20)):
        raise InputError(f"Use at least {least} landmarks, or 0 for none.")
    check_features(recipe)
    return recipe


def too_slow(rate_hz: int, recipe: Recipe) -> str | None:
    """Why a unit sampled at this rate cannot be measured as the recipe says, if it cannot."""
    if recipe.high_hz > rate_hz / 2:
        return (
            f"Its recording is sampled at {rate_hz} Hz and holds nothing above {rate_hz / 2:g} Hz, "
            f"but the band reaches {recipe.high_hz:g} Hz."
        )
    if recipe.window_s * rate_hz < 4:
        return (
            f"Its recording is sampled at {rate_hz} Hz, which is too slow for a window of "
            f"{recipe.window_s:g} s."
        )
    return None


def slow_recordings(spans: Sequence[Span], names: Sequence[str], recipe: Recipe) -> str:
    """A sentence that names the recordings whose units the recipe leaves out, or nothing."""
    unfit = {rate for rate in {span.audio.rate_hz for span in spans} if too_slow(rate, recipe)}
    slow = [name for span, name in zip(spans, names, strict=True) if span.audio.rate_hz in unfit]
    if not slow:
        return ""
    return (
        f"{count(len(slow), 'unit')} of {listed(list(dict.fromkeys(slow)))} "
        f"{'was' if len(slow) == 1 else 'were'} set aside: the sample rate is too low for a band "
        f"that reaches {recipe.high_hz:g} Hz."
    )


def check_features(recipe: Recipe) -> None:
    if recipe.hearing_low_hz >= recipe.hearing_high_hz:
        raise InputError(
            f"The lowest frequency heard ({recipe.hearing_low_hz:g} Hz) must lie below the highest "
            f"({recipe.hearing_high_hz:g} Hz)."
        )
    most = recipe.bands - (recipe.features in ("mfcc", "greenwood"))
    if recipe.dimensions > most:
        raise InputError(
            f"The {recipe.features} features have at most {most} numbers per moment, "
            f"not {recipe.dimensions}."
        )


def rounded(value: float) -> float:
    """To two digits, as a person would write a setting."""
    return float(f"{value:.2g}")
