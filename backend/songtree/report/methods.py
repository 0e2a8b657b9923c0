"""The methods in words and as a table, both from the recipe that the run really used."""

import json

from songtree.analysis import support
from songtree.analysis.features.shape import GIST_FRAMES
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import Recipe
from songtree.report.axes import exact
from songtree.report.study import Repertoire, Study
from songtree.wording import count

_LINKAGES = {
    "ward": "Ward’s linkage",
    "average": "average linkage",
    "complete": "complete linkage",
    "single": "single linkage",
    "neighbours": "average linkage on the graph of their nearest neighbours",
}
_SPLIT_RULES = {
    "gain": "that gained most likelihood by it",
    "per-frame": "with the lowest likelihood per frame",
    "per-unit": "with the lowest mean likelihood per unit",
}
_K_RULES = {
    "separation": "Separation, which joins each cut’s silhouette, its modularity on the neighbour "
    "graph and the gap to the next merge,",
    "bic": "The Bayesian information criterion (Butler 2003)",
    "dissimilarity": "The dissimilarity between clusterings of random halves (Adi et al. 2008)",
}


def paragraph(study: Study, repertoire: Repertoire) -> str:
    clustering = study.clustering
    version = study.versions.get("songtree", "(version not recorded)")
    left_out = len(clustering.left_out)
    return " ".join(
        sentence
        for sentence in (
            study.units_source,
            f"We sorted {count(len(clustering.kept), 'unit')} into types with songtree {version}, "
            "which implements the hidden Markov model (HMM) clustering of Butler (2003) and the "
            "validity measures of Adi et al. (2008).",
            f"We left out {count(left_out, 'further unit')} as unusable, faint or unlike the rest."
            if left_out
            else "",
            _sampling(study),
            _features(clustering),
            _models(clustering.recipe),
            _sorting(clustering),
            f"This was done for {len(clustering.landmarks):,} units drawn at random, and every "
            "other unit joined the nearest of them."
            if len(clustering.landmarks) < len(clustering.kept)
            else "",
            _number(clustering, repertoire),
            "Branch support is the mean Jaccard overlap of a branch with its closest match in "
            f"{support.DRAWS} agglomerative trees, each regrown from a random {support.SHARE:.0%} "
            f"of the units (at most {support.MOST_UNITS}).",
            "No labels were used to build the tree.",
            f"The random seed was {clustering.recipe.seed}.",
        )
        if sentence
    )


def settings_rows(recipe: Recipe) -> list[tuple[str, str, str]]:
    """The title, name and value of every field, so that none can go unreported."""
    rows = []
    for name, value in recipe.model_dump().items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        text = exact(value) if isinstance(value, float) else str(value)
        rows.append((Recipe.model_fields[name].title or name, name, text))
    return rows


def settings_json(clustering: Clustering) -> str:
    return json.dumps(clustering.recipe.model_dump() | {"k": clustering.k})


def _sampling(study: Study) -> str:
    rates_khz = {span.audio.rate_hz / 1000 for span in study.spans}
    low, high = min(rates_khz), max(rates_khz)
    return f"The audio was sampled at {exact(low)}{f' to {exact(high)}' * (high > low)} kHz."


def _features(clustering: Clustering) -> str:
    recipe, kept = clustering.recipe, clustering.transform.basis.shape[1]
    scale, reduced = {
        "shape": ("mel-like", count(recipe.dimensions, "cepstral coefficient")),
        "mel": ("mel", f"its first {count(kept, 'principal component')}"),
        "spectrogram": ("linear", "the magnitudes in those bands"),
        "pca": ("linear", f"its first {count(kept, 'principal component')}"),
        "ica": ("linear", count(kept, "independent component")),
        "cepstra": ("linear", count(kept, "cepstral coefficient")),
        "mfcc": ("mel", count(kept, "mel-frequency cepstral coefficient")),
        "greenwood": (
            "Greenwood",
            f"{count(kept, 'cepstral coefficient')} (for a hearing range of "
            f"{exact(recipe.hearing_low_hz)} to {exact(recipe.hearing_high_hz)} Hz)",
        ),
    }[recipe.features]
    text = (
        f"Each unit was measured in {recipe.bands} {scale} bands from {exact(recipe.low_hz)} to "
        f"{exact(recipe.high_hz)} Hz, with a window of {exact(1000 * recipe.window_s)} ms and a "
        f"step of {exact(1000 * recipe.hop_s)} ms. "
    )
    if recipe.features == "shape":
        text += "Near silence was trimmed from its ends. "
    if recipe.remove_noise:
        text += (
            "Levels were taken in decibels above each recording’s background and divided by the "
            "unit’s peak. "
        )
    text += f"Each frame was described by {reduced}"
    text += {
        "none": "",
        "mean": ", less their mean over the unit",
        "mean-and-variance": ", standardised in mean and variance within the unit",
    }[recipe.normalisation]
    text += (".", ", with deltas.", ", with deltas and accelerations.")[recipe.deltas]
    if recipe.features == "shape":
        text += (
            " The coefficients were those of the smoothed spectrum less half the unit’s mean "
            "spectrum. To them were added the slope of the harmonics, the frame’s place in the "
            "unit and the unit’s effective duration."
        )
    return text


def _models(recipe: Recipe) -> str:
    text = (
        f"The HMMs were {recipe.topology}, had {count(recipe.states, 'Gaussian state')} with "
        "diagonal covariance, and were trained by Baum–Welch"
    )
    if recipe.prior_frames:
        text += f" with a prior on the variances worth {exact(recipe.prior_frames)} frames"
    return text + "."


def _sorting(clustering: Clustering) -> str:
    recipe = clustering.recipe
    founders = "mutually unlike units" if recipe.founders == "spread" else "units drawn at random"
    likelihood = "Viterbi" if recipe.reassignment == "viterbi" else "forward"
    k_models = f"started from {founders}, reassigning by {likelihood} likelihood"
    if recipe.restarts > 1:
        k_models += f", best of {recipe.restarts} starts"
    distances = (
        "One HMM was fitted to each unit, and the log-likelihoods of the units under each other’s "
        "models were standardised and made symmetric to give distances."
    )
    if recipe.features == "shape":
        distances += f" Each unit was scored on {GIST_FRAMES} frames spread through its sound."
    linkage = _LINKAGES[recipe.linkage]
    if recipe.method == "agglomerative":
        text = f"{distances} The units were then joined into a tree by {linkage}"
        if recipe.reestimate_at:
            text += f", and the last {recipe.reestimate_at} clusters by HMMs re-estimated for each"
        return text + "."
    if recipe.method == "divisive":
        text = (
            f"The units were divided from the top down by K-models with K = 2 ({k_models}), "
            f"each time splitting the cluster {_SPLIT_RULES[recipe.split_rule]}."
        )
    else:
        text = (
            f"The units were sorted into {count(clustering.k, 'cluster')} by K-models, with one "
            f"HMM for each cluster ({k_models})."
        )
    return f"{text} {distances} These arranged the units within clusters, by {linkage}."


def _number(clustering: Clustering, repertoire: Repertoire) -> str:
    advice, types = clustering.advice, len(repertoire.names)
    text = _K_RULES[clustering.recipe.k_rule]
    if not advice.clear:
        text += f" showed no clear number of types (best guess {advice.k})."
    elif advice.low < advice.high:
        text += f" suggested {count(advice.k, 'type')} (plausibly {advice.low} to {advice.high})."
    else:
        text += f" suggested {count(advice.k, 'type')}."
    if not repertoire.is_cut:
        return (
            f"{text} We then edited the clusters by hand, so the {count(types, 'type')} reported "
            "here are not one level cut of the tree and do not follow from the settings alone."
        )
    if not clustering.min_k <= types <= clustering.max_k:
        return (
            f"{text} We chose to cut the tree into {count(types, 'type')}, at a level that the "
            "distances arranged and not the method itself."
        )
    if types != advice.k:
        return f"{text} We chose to report {count(types, 'type')} instead."
    return f"{text} We report that number."
