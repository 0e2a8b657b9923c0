"""The distance matrix as a picture (Butler, figure 3.1)."""

import numpy as np

from songtree.analysis import tree
from songtree.analysis.distances import between_groups
from songtree.pipeline import curves
from songtree.pipeline.findings import Findings, HeatMap
from songtree.pipeline.result import Clustering

_MOST_CELLS = 300


def distance_matrix(clustering: Clustering) -> Findings:
    """The distances in the order of the tree's leaves, neighbours pooled if there are many."""
    order = np.array(tree.leaves(clustering.linkage, tree.root(clustering.linkage)))
    order = np.searchsorted(clustering.landmarks, order[np.isin(order, clustering.landmarks)])
    what = "units" if len(order) == len(clustering.kept) else "landmarks"
    pools = np.array_split(order, min(len(order), _MOST_CELLS))
    means = between_groups(clustering.distances, pools).round(3)
    firsts = np.cumsum([1, *map(len, pools[:-1])]).tolist()
    pooled = f"Each cell is the mean over up to {len(pools[0])} neighbouring units each way."
    axis = "Unit, in the order of the tree"
    return Findings(
        conclusion=f"The distances between all {len(order):,} {what}, in the order of the tree.",
        how_to_read="A square of small distances on the diagonal is a group of alike units. Sharp "
        "edges mean distinct types; squares that fade into each other mean graded sounds.",
        cautions=[pooled] if len(pools) < len(order) else [],
        figures=[
            HeatMap(
                title="Distances between units",
                x_title=axis,
                y_title=axis,
                z_title="Distance",
                x=firsts,
                y=firsts,
                z=means.tolist(),
            )
        ],
        table=curves.table({"Unit": firsts} | dict(zip(map(str, firsts), means.T, strict=True))),
    )
