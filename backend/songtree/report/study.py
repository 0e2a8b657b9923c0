"""What a report is made from."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

import numpy as np

from songtree.analysis.arrays import Indices, groups_of
from songtree.audio.source import Span
from songtree.audio.spectrogram import Display
from songtree.pipeline.findings import Findings
from songtree.pipeline.result import Clustering

COLOURS = (
    *("#0b6b6b", "#c2571a", "#3f5fb5", "#a8327f", "#5c8a1c"),
    *("#7b52b8", "#a67c00", "#1583b0", "#b8333a", "#6b5b4d"),
)
_LIBRARIES = "songtree", "numpy", "scipy", "numba", "scikit-learn", "soundfile"


def versions() -> dict[str, str]:
    """Of the software that a result depends on. Record them when a run is made."""
    return {name: version(name) for name in _LIBRARIES} | {"Python": platform.python_version()}


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    title: str
    spans: Sequence[Span]
    """All that were given to the clustering, in that order."""
    recordings: Sequence[str]
    """The name of each span's recording."""
    clustering: Clustering
    partition: Indices
    """For each leaf, its cluster's position in `names`. It need not be a cut of the tree."""
    names: Sequence[str]
    """Clusters that share a name are one type."""
    units_source: str
    """A sentence on how the units were obtained. It opens the methods."""
    versions: Mapping[str, str]
    label_sets: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """One label for each span."""
    cautions: Sequence[str] = ()
    checks: Mapping[str, Findings] = field(default_factory=dict)
    display: Display | None = None

    def __post_init__(self) -> None:
        by_span = self.recordings, *self.label_sets.values()
        if any(len(column) != len(self.spans) for column in by_span):
            raise ValueError("Recordings and label sets need one entry for each span.")
        if len(self.partition) != len(self.clustering.kept):
            raise ValueError("The partition needs one entry for each leaf.")
        if not 0 <= np.min(self.partition) <= np.max(self.partition) < len(self.names):
            raise ValueError("Every cluster of the partition needs a name.")


@dataclass(frozen=True, eq=False)
class Repertoire:
    """The study's types, numbered from 0."""

    names: list[str]
    of_leaf: Indices
    leaves: list[Indices]
    of_node: Indices
    """The type that all of a node's leaves have, or -1."""
    sizes: Indices
    """The number of leaves under each node."""

    @classmethod
    def of(cls, study: Study) -> "Repertoire":
        used, position = np.unique(study.partition, return_inverse=True)
        numbers: dict[str, int] = {}
        merged = [numbers.setdefault(study.names[cluster], len(numbers)) for cluster in used]
        of_leaf = np.array(merged)[position]
        of_node, linkage = of_leaf.tolist(), study.clustering.linkage
        for left, right in linkage[:, :2].astype(np.int64).tolist():
            of_node.append(of_node[left] if of_node[left] == of_node[right] else -1)
        sizes = np.concatenate([np.ones(len(of_leaf)), linkage[:, 3]]).astype(np.int64)
        return cls(list(numbers), of_leaf, groups_of(of_leaf), np.array(of_node), sizes)

    @property
    def is_cut(self) -> bool:
        """Whether the types are what one level cut across the tree gives."""
        top = self.of_node[len(self.of_node) - len(self.names) + 1 :]
        return bool((top < 0).all() and (self.of_node < 0).sum() == len(top))

    def largest(self, most: int) -> list[int]:
        """At most so many types, in their own order."""
        by_size = np.argsort([-len(own) for own in self.leaves], kind="stable")
        return sorted(by_size[:most].tolist())


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]
