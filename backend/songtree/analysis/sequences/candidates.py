"""Sequence mining: strings that might be phrases, each with a rough count."""

import re
from collections import Counter
from collections.abc import Iterable, Set
from itertools import groupby, pairwise

import numpy as np

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.sequences.parsing import LONGEST_RUN
from songtree.analysis.sequences.symbols import (
    BREAK,
    Spans,
    is_labelled,
    outline,
    rotations,
    symbols_of,
    text_of,
)

LONGEST = 40
"""Units in a template."""

_LONG_RUNS = re.compile(rf"((.)\2{{{LONGEST_RUN - 1}}})\2+", re.DOTALL)
_MOST_OF_A_SOURCE = 20


def template_of(sung: str) -> str:
    """Long runs are shortened, since a state can be held."""
    return _LONG_RUNS.sub(r"\1", sung)


def root_of(text: str) -> str:
    """The shortest string of which this is a whole number of copies."""
    return text[: (text + text).index(text, 1)]


def _spans_themes(text: str) -> bool:
    """Whether two different strings each repeat in it, as in `ABABCDCD`.

    A singer who always repeats equally often would otherwise have the whole song for a phrase.
    """
    repeating = re.findall(rf"(.{{2,{max(2, len(text) // 2)}}}?)\1", text + text, re.DOTALL)
    return len({min(rotations(each)) for each in repeating if len(set(each)) > 1}) > 1


def description_cost(template: str, shares: Doubles) -> float:
    """The nats that it takes to spell a phrase out, and so must be saved by using it."""
    return float(-np.log(shares[symbols_of(template)]).sum() + len(outline(template)) + 3)


def repeated(symbols: Indices, gaps: Doubles) -> Counter[str]:
    """Strings that are sung twice in a row, exactly or but for the numbers of repeats.

    `BCA` repeats wherever `ABC` does. Of such rotations, this offers the one that fits most often
    and the one that follows the longest pauses.
    """
    text = text_of(symbols)
    run_starts = np.flatnonzero(np.diff(symbols, prepend=-1))
    found: list[tuple[int, str, int]] = []
    for starts in (np.arange(len(symbols)), run_starts):
        bounds = [*starts.tolist(), len(symbols)]
        whole = text_of(symbols[starts])
        before = np.nan_to_num(gaps[starts], nan=np.nanmax(gaps))
        for group in _squares(symbols[starts]):
            fits = {each: len(at) + whole.count(each) for each, at in group.items()}
            pauses = {each: before[np.add(at, len(each))].mean() for each, at in group.items()}
            commonest = max(fits, key=fits.__getitem__)
            for each in dict.fromkeys([commonest, max(pauses, key=pauses.__getitem__)]):
                at = group[each]
                sung = Counter(text[bounds[i] : bounds[i + len(each)]] for i in at)
                template = template_of(sung.most_common(1)[0][0])
                found.append((len(at) * len(template), template, len(at) + 1))
    best: dict[str, tuple[str, int]] = {}
    for _, template, count in sorted(found, reverse=True):
        if not _spans_themes(template):
            best.setdefault(outline(template), (template, count))
    return Counter(dict(list(best.values())[: 2 * _MOST_OF_A_SOURCE]))


def _squares(symbols: Indices) -> list[dict[str, list[int]]]:
    """Where each string is followed by itself, grouped by rotation, for the widest groups."""
    text = text_of(symbols)
    groups: dict[str, dict[str, list[int]]] = {}
    for length in range(2, min(LONGEST, len(text) // 2) + 1):
        misses = np.cumsum(np.append(0, symbols[length:] != symbols[:-length]))
        places: dict[str, list[int]] = {}
        for start in np.flatnonzero(misses[length:] == misses[:-length]).tolist():
            places.setdefault(text[start : start + length], []).append(start)
        for each, at in places.items():
            if is_labelled(each) and root_of(each) == each:
                groups.setdefault(min(rotations(each)), {})[each] = at
    widths = {key: len(key) * max(map(len, group.values())) for key, group in groups.items()}
    return [groups[key] for key, _ in Counter(widths).most_common(2 * _MOST_OF_A_SOURCE)]


def between_pauses(text: str, cuts: Indices, fewest: int, tried: Set[str]) -> Counter[str]:
    """Strings that stand between long pauses. Only pauses can show that `ABAB` is one phrase."""
    chunks = Counter(template_of(text[start:stop]) for start, stop in pairwise(cuts.tolist()))
    outlines: Counter[str] = Counter()
    for chunk, times in chunks.items():
        outlines[outline(chunk)] += times
    found: dict[str, str] = {}
    for chunk, _ in chunks.most_common():
        key = outline(chunk)
        is_whole = root_of(key) == key or outlines[key] > 2 * outlines[root_of(key)]
        if len(chunk) > 1 and is_labelled(chunk) and outlines[key] >= fewest and is_whole:
            found.setdefault(key, chunk)
    new = [key for key, chunk in found.items() if chunk not in tried]
    widest = sorted(new, key=lambda key: -outlines[key] * len(found[key]))
    return Counter({found[key]: outlines[key] for key in widest[:_MOST_OF_A_SOURCE]})


def frequent(stretches: Iterable[str], shares: Doubles, fewest: int) -> Counter[str]:
    """The strings that would shorten these stretches most, each taken out before the next."""
    text = template_of(chr(BREAK).join(stretches))
    gains: dict[str, float] = {}
    surprise = -np.log(np.maximum(shares, 1e-12))

    def gain(each: str, times: int) -> float:
        saved = sum(surprise[ord(unit)] for unit in each) - np.log(len(text) / len(each) / times)
        return float(times * (saved - 1)) - description_cost(each, shares)

    starts = list(range(len(text)))
    for length in range(2, LONGEST + 1):
        pieces = {i: text[i : i + length] for i in starts if i + length <= len(text)}
        counts = Counter(pieces.values())
        kept = {each for each, times in counts.items() if times >= fewest and is_labelled(each)}
        starts = [i for i, each in pieces.items() if each in kept]
        for each, times in counts.most_common(10 * _MOST_OF_A_SOURCE):
            if each in kept and len(root_of(each)) in (1, length) and gain(each, times) > 0:
                gains[each] = gain(each, text.count(each))
    found: Counter[str] = Counter()
    for each in sorted(gains, key=lambda each: -gains[each]):
        if (times := text.count(each)) >= fewest and gain(each, times) > 0.5 * gains[each] > 0:
            if _spans_themes(each):
                continue
            found[each] = times
            text = text.replace(each, chr(BREAK) * len(each))
    return Counter(dict(list(found.items())[:_MOST_OF_A_SOURCE]))


def joined(text: str, spans: Spans, templates: list[str], fewest: int) -> Counter[str]:
    """A phrase together with the phrase or stray unit that is usually next to it."""
    items: list[str] = []
    for kind, start, stop in spans:
        items += [templates[kind]] if kind else text[start:stop]
    counts = Counter(items)
    found: Counter[str] = Counter()
    for (left, right), times in Counter(pairwise(key for key, _ in groupby(items))).items():
        needed = min(counts[each] if len(each) > 1 else len(text) for each in (left, right)) / 2
        if (
            times >= max(fewest, needed)
            and is_labelled(left + right)
            and not _spans_themes(left + right)
        ):
            found[template_of(left + right)] = times
    return Counter(dict(found.most_common(_MOST_OF_A_SOURCE)))


def remainders(counts: Counter[str]) -> Counter[str]:
    """What is left of a phrase that starts or ends with another."""
    found: Counter[str] = Counter()
    for whole, times in counts.items():
        rests = [rest for p in counts for rest in (whole.removeprefix(p), whole.removesuffix(p))]
        found.update({rest: times for rest in rests if 1 < len(rest) < len(whole)})
    return found


def shifted(counts: Counter[str]) -> Counter[str]:
    """Each phrase as if it started one run later, or one earlier."""
    found: Counter[str] = Counter()
    for whole, times in counts.items():
        for cut in (len(whole) - len(whole.lstrip(whole[:1])), len(whole.rstrip(whole[-1:]))):
            found[template_of(whole[cut:] + whole[:cut])] = times
    return found
