"""From spans to the likelihoods of units under each other's models: the slow half of a run."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from songtree.analysis.arrays import Indices, Sequences, Singles
from songtree.analysis.clustering.corpus import Corpus, pair_scores
from songtree.analysis.clustering.landmarks import Following, follow
from songtree.analysis.features.projections import Projection
from songtree.audio.source import Span
from songtree.pipeline.cache import Arrays, Cache
from songtree.pipeline.engine import corpus_of
from songtree.pipeline.features import features_of, fit_transform, read_levels
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress

# What each stage does not depend on, so that a new setting counts until it is listed here.
_AFTER_SCORES = {"preset", "method", "k_rule", "set_aside", "linkage", "reestimate_at"}
_AFTER_SCORES |= {"restarts", "founders", "reassignment", "split_rule"}
_AFTER_FEATURES = _AFTER_SCORES | {"states", "topology", "prior_frames", "landmarks"}


class Likelihoods:
    """The usable units of some spans, numbered from 0. Each stage is looked for in the cache."""

    def __init__(
        self, spans: Sequence[Span], recipe: Recipe, cache: Cache, progress: Progress
    ) -> None:
        self._recipe, self._cache, self._sound = recipe, cache, cache.key(spans)
        key = self._sound, recipe.model_dump(exclude=_AFTER_FEATURES)
        read = cache.get(key, partial(_read, spans, recipe, progress))
        self.kept: Indices = read["kept"]
        self.spans = [spans[index] for index in self.kept]
        self.left_out = dict(zip(read["unusable"].tolist(), read["reasons"].tolist(), strict=True))
        self.noise_db, self.contrast_db = read["noise_db"], read["contrast_db"]
        self.first_frames = read["first_frames"]
        self.transform = Projection(read["centre"], read["basis"])
        self.corpus: Corpus = corpus_of(Sequences(read["frames"], read["lengths"]), recipe)

    @cached_property
    def drawn(self) -> Indices:
        """The units that are compared pair by pair: all, or the recipe's number of landmarks."""
        shuffled = np.random.default_rng(self._recipe.seed).permutation(len(self.corpus))
        return np.sort(shuffled[: self._recipe.landmarks or None])

    def scores(self, progress: Progress) -> Singles:
        """Of the `drawn` units, as `pair_scores` gives them."""

        def compute() -> Arrays:
            corpus = self.corpus.take(self.drawn)
            return {"scores": pair_scores(corpus, self._recipe.seed, progress)}

        return self._cache.get(self._key("pairs"), compute)["scores"]

    def following(
        self,
        landmarks: Indices,
        scores: Singles,
        followers: Indices,
        neighbours: int,
        progress: Progress,
    ) -> Following:
        def compute() -> Arrays:
            report = partial(progress, "Comparing every unit with the landmarks")
            seed = self._recipe.seed
            found = follow(self.corpus, landmarks, scores, followers, neighbours, seed, report)
            return found._asdict()

        key = self._key((landmarks.tolist(), followers.tolist(), neighbours))
        return Following(**self._cache.get(key, compute))

    def _key(self, stage: object) -> object:
        return self._sound, self._recipe.model_dump(exclude=_AFTER_SCORES), stage


def _read(spans: Sequence[Span], recipe: Recipe, progress: Progress) -> Arrays:
    levels = read_levels(spans, recipe, progress)
    transform = fit_transform(levels.sequences, recipe)
    return {
        "frames": features_of(levels.sequences, recipe, transform).frames,
        "lengths": levels.sequences.lengths,
        "kept": levels.kept,
        "unusable": np.array(list(levels.left_out)),
        "reasons": np.array(list(levels.left_out.values())),
        "noise_db": levels.noise_db,
        "contrast_db": levels.contrast_db,
        "first_frames": levels.first_frames,
        **vars(transform),
    }
