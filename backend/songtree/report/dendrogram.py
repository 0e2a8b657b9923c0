"""The tree laid on its side, with as much detail within each type as there is room for."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from songtree.analysis import tree
from songtree.report.axes import Axis
from songtree.report.repertoire import Branches
from songtree.report.study import colour

_MOST_BLOCKS = 250
_TOP, _LEFT, _NAMES_END = 24, 14, 600
_LETTER, _SUPPORT_WIDTH = 6.4, 24
_LEAST_ROW, _TWIG, _GAP = 13, 4, 4
_MIXED = "#8a9694"


@dataclass(frozen=True)
class Block:
    """A branch of one type; or of several, where there are too many branches to draw."""

    name: str
    units: int
    support: float | None
    colour: str
    top: float
    height: float
    lines: str
    wedges: str


@dataclass(frozen=True)
class Dendrogram:
    axis: Axis
    bottom: float
    blocks: list[Block]
    crown: str
    supports: list[tuple[float, float, float]]
    """Where to write the support of each fork, and its value."""

    @property
    def collapsed(self) -> bool:
        return any(block.wedges for block in self.blocks)


def dendrogram(branches: Branches, names: list[str]) -> Dendrogram:
    linkage, count = branches.linkage, branches.count
    right = round(_NAMES_END - _LETTER * min(max(*map(len, names), 14), 26))
    axis = Axis(0, float(linkage[-1, 2]) or 1, right, _LEFT)
    y: dict[int, float] = {}

    def x(node: int) -> float:
        return axis(float(linkage[node - count, 2]) if node >= count else 0)

    def children(node: int) -> list[int]:
        return [int(child) for child in linkage[node - count, :2]]

    def unfold(top: int, most: int, wanted: Callable[[int], bool]) -> tuple[list[int], list[int]]:
        """The forks opened, from the highest down, and the tips left, in the tree's order."""
        forks: list[int] = []
        waiting = [-top]
        while waiting and len(forks) + 1 < most:
            if (node := -heapq.heappop(waiting)) >= count and wanted(node):
                forks.append(node)
                for child in children(node):
                    heapq.heappush(waiting, -child)
        tips, stack, opened = [], [top], set(forks)
        while stack:
            if (node := stack.pop()) in opened:
                stack += children(node)[::-1]
            else:
                tips.append(node)
        return forks, tips

    def join(forks: list[int]) -> str:
        path = ""
        for node in reversed(forks):
            upper, lower = children(node)
            y[node] = round((y[upper] + y[lower]) / 2, 1)
            path += f"M{x(upper)} {y[upper]}H{x(node)}V{y[lower]}H{x(lower)}"
        return path

    def support(node: int) -> float | None:
        return None if np.isnan(value := branches.support[node]) else float(value)

    crown, tops = unfold(tree.root(linkage), _MOST_BLOCKS, lambda n: branches.of_node[n] < 0)
    blocks, at = [], float(_TOP)
    for top in tops:
        units, number = int(branches.sizes[top]), int(branches.of_node[top])
        height = round(max(units / count * min(8 * count, 480), _LEAST_ROW), 1)
        forks, tips = unfold(top, int(height // _TWIG), lambda node: True)
        pitch, wedges = height / len(tips), ""
        for place, tip in enumerate(tips):
            y[tip] = round(at + (place + 0.5) * pitch, 1)
            if tip >= count:
                wedges += f"M{x(tip)} {y[tip]}L{right} {y[tip] - pitch / 2:.1f}v{pitch:.1f}Z"
        name, paint = (names[number], colour(number)) if number >= 0 else ("", _MIXED)
        blocks.append(Block(name, units, support(top), paint, at, height, join(forks), wedges))
        at = round(at + height + _GAP, 1)
    path = join(crown)
    supports = []
    for parent in crown:
        for node in children(parent):
            if node in crown and (value := support(node)) is not None:
                # Above its branch if that is long enough, and else within its fork.
                roomy = x(node) - x(parent) > _SUPPORT_WIDTH + 2
                across, down = (-_SUPPORT_WIDTH, -3) if roomy else (3, 3)
                supports.append((round(x(node) + across, 1), round(y[node] + down, 1), value))
    return Dendrogram(axis, at, blocks, path, supports)
