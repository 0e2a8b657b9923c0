"""How alike songs are, and the tree of the singers, years or sites that they come from."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from songtree.analysis.arrays import Doubles
from songtree.analysis.sequences.similarity import set_median
from songtree.errors import InputError
from songtree.pipeline.findings import Findings, HeatMap, Table
from songtree.pipeline.structure.models import LabelledUnit, Structure
from songtree.pipeline.structure.strings import Level, Spelt, TypeDistances, compare_strings, spell
from songtree.wording import count, natural_order

MAX_GROUPS = 1_000

_FAITHFUL_TREE = 0.8
_NAMES_SHOWN = 40


class SetMedian(BaseModel):
    """The song or rendition of a group that is most like the group's others."""

    group: str
    members: int
    recording: str
    channel: int
    onset_s: float
    offset_s: float
    sequence: list[str]
    similarity_within: float | None
    """The mean over all pairs of members, if there are several."""


class GroupTree(BaseModel):
    names: list[str]
    linkage: list[list[float]]
    """SciPy's, by average linkage on 1 − similarity. Leaf i is `names[i]`."""
    cophenetic_correlation: float | None
    """None where it is undefined: below three groups, or when all are equally alike."""


class SongComparison(BaseModel):
    level: Level
    beta: float | None
    """None for the plain comparison."""
    medians: list[SetMedian]
    similarity: list[list[float]]
    """Between the medians, in their order, which is also that of the tree's names."""
    tree: GroupTree
    findings: Findings


def compare_songs(
    units: Sequence[LabelledUnit],
    structure: Structure,
    level: Level = "units",
    groups: Mapping[str, str] | None = None,
    type_distances: TypeDistances | None = None,
    beta: float = 1.0,
    *,
    theme: str | None = None,
) -> SongComparison:
    """Compare groups by the Levenshtein similarity of their set medians.

    `groups` gives the group of each recording to be compared; without it each song is its own.
    Renditions are grouped by theme as well, unless `theme` picks one. With `type_distances`, a
    substitution costs 1 − exp(−βd).
    """
    if not (math.isfinite(beta) and beta > 0):
        raise InputError("Beta must be a number above 0.")
    if theme is not None and level != "renditions":
        raise InputError("A theme can be chosen only when renditions are compared.")
    spelt = [each for each in spell(units, structure, level) if theme in (None, each.theme)]
    kept = [each for each in spelt if each.names and (groups is None or groups.get(each.recording))]
    noun = "rendition" if level == "renditions" else "song"
    lack = f"no {'labelled units' if level in ('units', 'renditions') else level}"
    lack += "" if groups is None else " or no group"
    if len(kept) < 2:
        raise InputError(
            f"A comparison takes at least two {noun}s, and here there are {len(kept)}"
            + (f", besides {len(spelt) - len(kept):,} with {lack}." if spelt != kept else ".")
        )
    members = _group(kept, groups, by_theme=level == "renditions" and theme is None)
    alike = compare_strings([each.names for each in kept], structure, level, type_distances, beta)
    chosen = [set_median(alike, rows) for rows in members.values()]
    medians = [
        _median(name, kept[row], alike[np.ix_(rows, rows)])
        for (name, rows), row in zip(members.items(), chosen, strict=True)
    ]
    between = alike[np.ix_(chosen, chosen)]
    tree, order = _tree(list(members), between)
    findings = _report(
        medians, between, tree, order, noun, None if type_distances is None else beta
    )
    if left_out := len(spelt) - len(kept):
        findings.cautions.append(f"Left out: {count(left_out, noun)} with {lack}.")
    return SongComparison(
        level=level,
        beta=None if type_distances is None else beta,
        medians=medians,
        similarity=between.tolist(),
        tree=tree,
        findings=findings,
    )


def _group(
    spelt: list[Spelt], groups: Mapping[str, str] | None, *, by_theme: bool
) -> dict[str, list[int]]:
    channels = Counter(recording for recording, _ in {each[:2] for each in spelt})
    members: dict[str, list[int]] = {}
    for row, each in enumerate(spelt):
        if groups is not None:
            name = groups[each.recording]
        elif channels[each.recording] > 1:
            name = f"{each.recording} (channel {each.channel + 1})"
        else:
            name = each.recording
        if by_theme:
            name = f"{each.theme} · {name}"
        members.setdefault(name, []).append(row)
    if len(members) > MAX_GROUPS:
        raise InputError(
            f"A tree takes up to {MAX_GROUPS:,} groups, and these are {len(members):,}. "
            "Group the recordings by singer, year or site."
        )
    return {name: members[name] for name in sorted(members, key=natural_order)}


def _median(group: str, median: Spelt, alike: Doubles) -> SetMedian:
    pairs = alike[np.triu_indices(len(alike), 1)]
    return SetMedian(
        group=group,
        members=len(alike),
        recording=median.recording,
        channel=median.channel,
        onset_s=median.onset_s,
        offset_s=median.offset_s,
        sequence=median.names,
        similarity_within=float(pairs.mean()) if len(pairs) else None,
    )


def _tree(names: list[str], between: Doubles) -> tuple[GroupTree, list[int]]:
    """The tree, and its leaves from left to right."""
    # Imported here so that the web server starts without it.
    from scipy.cluster import hierarchy

    if len(names) < 2:
        return GroupTree(names=names, linkage=[], cophenetic_correlation=None), [0]
    distances = np.maximum(1 - between[np.triu_indices(len(names), 1)], 0)
    linkage = hierarchy.linkage(distances, "average")
    correlation = None
    if np.ptp(linkage[:, 2]) > 1e-9:
        correlation = float(hierarchy.cophenet(linkage, distances)[0])
    tree = GroupTree(names=names, linkage=linkage.tolist(), cophenetic_correlation=correlation)
    return tree, hierarchy.leaves_list(linkage).tolist()


def _report(
    medians: list[SetMedian],
    between: Doubles,
    tree: GroupTree,
    order: list[int],
    noun: str,
    beta: float | None,
) -> Findings:
    cautions = []
    if len(medians) == 1:
        conclusion = (
            f"There is one group, whose {count(medians[0].members, noun)} have a mean similarity "
            f"of {medians[0].similarity_within:.2f}."
        )
    else:
        compared = "group" if any(each.members > 1 for each in medians) else noun
        pairs = np.triu_indices(len(medians), 1)
        a, b = (side[between[pairs].argmax()] for side in pairs)
        conclusion = (
            f"The mean similarity between the {count(len(medians), compared)} is "
            f"{between[pairs].mean():.2f}. The most alike are {tree.names[a]} and "
            f"{tree.names[b]} ({between[a, b]:.2f})."
        )
    if (correlation := tree.cophenetic_correlation) is not None:
        conclusion += f" The tree's cophenetic correlation is {correlation:.2f}."
        if correlation < _FAITHFUL_TREE:
            cautions.append("The tree distorts these similarities. Go by the matrix.")
    if noun == "song":
        cautions.append(
            "Each recording is compared whole, so two of one song differ if they start at "
            "different points or last different times. Renditions of themes are free of that."
        )
    weights = (
        "" if beta is None else f" Swapping types at distance d counts as 1 − exp(−{beta:g}d)."
    )
    names = [tree.names[leaf] for leaf in order]
    return Findings(
        conclusion=conclusion,
        how_to_read="Levenshtein similarity is 1 less the changes that turn one sequence into the "
        f"other, as a share of the longer: 1 is identical.{weights} Each group is represented by "
        f"its set median, the {noun} most like its others. A cophenetic correlation above "
        f"{_FAITHFUL_TREE} means that the tree is a fair picture of the matrix.",
        cautions=cautions,
        figures=[
            HeatMap(
                title="Similarity between set medians",
                x_title="Group",
                y_title="Group",
                z_title="Levenshtein similarity",
                x=names,
                y=names,
                z=between[np.ix_(order, order)].round(4).tolist(),
            )
        ],
        table=Table(
            columns=[
                "Group",
                *(f"Similarity to {name}" for name in tree.names),
                *("Members", "Similarity within", "Recording", "Start (s)", "Median"),
            ],
            rows=[
                [
                    each.group,
                    *similarities,
                    each.members,
                    each.similarity_within and round(each.similarity_within, 4),
                    each.recording,
                    round(each.onset_s, 3),
                    " ".join(each.sequence[:_NAMES_SHOWN])
                    + " …" * (len(each.sequence) > _NAMES_SHOWN),
                ]
                for each, similarities in zip(medians, between.round(4).tolist(), strict=True)
            ],
        ),
    )
