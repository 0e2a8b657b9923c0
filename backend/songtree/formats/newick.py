"""A tree in the Newick format, which R's ape, FigTree and iTOL read."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def to_newick(linkage: NDArray[np.float64], leaf_names: Sequence[str]) -> str:
    """Write a SciPy linkage array. A branch is as long as the difference of its ends' heights."""
    leaves = len(leaf_names)
    if len(linkage) != leaves - 1:
        raise ValueError(f"A linkage of {len(linkage)} merges cannot have {leaves} leaves.")
    merges = linkage.tolist()
    # Likelihood distances can be negative; leaves then sit level with the lowest merge.
    heights = [min([0.0, *(merge[2] for merge in merges)])] * leaves + [m[2] for m in merges]
    parts: list[str] = []
    # A stack, since a chain of single merges is deeper than Python's recursion limit.
    pending: list[int | str] = [";\n", 2 * leaves - 2]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node < leaves:
            parts.append(_quoted(leaf_names[node]))
        else:
            left, right = map(int, merges[node - leaves][:2])
            left_length, right_length = (heights[node] - heights[child] for child in (left, right))
            pending += [f":{right_length:.9g})", right, f":{left_length:.9g},", left, "("]
    return "".join(parts)


def _quoted(name: str) -> str:
    # An underscore outside quotes would be read as a space.
    if re.fullmatch(r"[A-Za-z0-9.\-]+", name):
        return name
    return "'" + re.sub(r"\s", " ", name).replace("'", "''") + "'"
