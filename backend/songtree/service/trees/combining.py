"""Putting two people's changes to one cut together."""

from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from songtree.analysis import tree
from songtree.analysis.arrays import Indices
from songtree.errors import ConflictError
from songtree.service.results.clusterings import Result
from songtree.service.results.labellings import cluster_key

Collisions = Literal["refuse", "mine", "theirs"]


def keys_of(result: Result, cut: str) -> list[str]:
    """Each cluster of a cut, spelt as its nodes."""
    return [cluster_key(nodes) for nodes in result.clusters(cut)]


def combined(result: Result, was: str, mine: str, theirs: str, collisions: Collisions) -> str:
    """`theirs`, with the changes that lead from `was` to `mine`.

    A change is a group of units that `mine` divides otherwise than `was`. It collides unless
    `theirs` has the same clusters there as one of the two.
    """
    old, new, now = (result.partition(cut) for cut in (was, mine, theirs))
    if was == theirs:
        return mine
    untouched, agreed = _same_cluster(old, now), _same_cluster(new, now)
    regions = _regions(old, new)
    merged = now.copy()
    for region in np.unique(regions[~_same_cluster(old, new)]):
        leaves = regions == region
        if not (untouched[leaves].all() or agreed[leaves].all()):
            if collisions == "refuse":
                raise ConflictError(
                    "The clusters that you changed were split or merged elsewhere in the meantime."
                )
            if collisions == "theirs":
                continue
        merged[leaves] = now.max() + 1 + new[leaves]
    return theirs if _same_cluster(merged, now).all() else spell(result, merged)


def _same_cluster(first: Indices, second: Indices) -> np.ndarray:
    """For each leaf, whether two partitions put it with exactly the same others."""
    _, pair, shared = np.unique(
        first * (second.max() + 1) + second, return_inverse=True, return_counts=True
    )
    same: np.ndarray = shared[pair] == np.maximum(
        np.bincount(first)[first], np.bincount(second)[second]
    )
    return same


def _regions(first: Indices, second: Indices) -> Indices:
    """The smallest groups of leaves that no cluster of either partition reaches out of."""
    columns = first.max() + 1 + second
    size = columns.max() + 1
    links = coo_array((np.ones(len(first)), (first, columns)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def spell(result: Result, partition: Indices) -> str:
    """A partition of the leaves as a cut: a number where a level line gives it, else its nodes."""
    linkage = result.clustering.linkage
    children = linkage[:, :2].astype(int).tolist()
    cluster: list[int] = partition.tolist()
    for left, right in children:
        cluster.append(cluster[left] if cluster[left] == cluster[right] else -1)
    nodes: dict[int, list[int]] = {}
    waiting = [tree.root(linkage)]
    while waiting:
        node = waiting.pop()
        if cluster[node] < 0:
            waiting += reversed(children[node - len(partition)])
        else:
            nodes.setdefault(cluster[node], []).append(node)
    keys = [cluster_key(each) for each in nodes.values()]
    level = str(len(keys))
    return level if keys == keys_of(result, level) else "_".join(keys)
