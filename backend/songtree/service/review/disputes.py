"""Finding the labels that the models dispute."""

from collections import Counter
from collections.abc import Mapping

from songtree.service.results.clusterings import Result
from songtree.service.web.schemas import Reply


class Dispute(Reply):
    unit_id: int
    label: str
    suggestion: str
    """The commonest other label among its nearest units."""
    label_id: int
    suggestion_id: int
    """The ids of those two types, which outlast their names."""
    against: int
    """How many of the nearest labelled units have that label."""
    among: int
    like: list[int]
    """Those units."""


def disputes(result: Result, labels: Mapping[int, str], ids: Mapping[str, int]) -> list[Dispute]:
    """Units whose nearest neighbours in HMM distance mostly have another label, clearest first."""
    names = [labels.get(unit_id) for unit_id in result.unit_ids]
    sizes = Counter(names)
    found = []
    for leaf, neighbours in enumerate(result.clustering.neighbours.tolist()):
        if (label := names[leaf]) is None:
            continue
        # A rare type cannot fill ten places, so it is asked for only as many as it has.
        near = [other for other in neighbours if names[other]][: max(sizes[label] - 1, 1)]
        votes = Counter(names[other] for other in near)
        own = votes.pop(label, 0)
        for suggestion, against in votes.most_common(1):
            if suggestion and against > own:
                dispute = Dispute(
                    unit_id=result.unit_ids[leaf],
                    label=label,
                    suggestion=suggestion,
                    label_id=ids[label],
                    suggestion_id=ids[suggestion],
                    against=against,
                    among=len(near),
                    like=[result.unit_ids[other] for other in near if names[other] == suggestion],
                )
                found.append((own - against, dispute))
    return [dispute for _, dispute in sorted(found, key=lambda pair: pair[0])]
