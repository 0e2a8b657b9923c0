"""Finding the short list of phrases that describes a song most briefly.

Mined candidates compete to parse the song. One stays only if the parse without it is worse by
more than the cost of spelling it out, which is why shuffled song keeps none.
"""

from collections import Counter
from copy import copy

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.sequences import candidates
from songtree.analysis.sequences.parsing import STRAY, Flags, Parser, Usage
from songtree.analysis.sequences.pauses import Pauses, log_gaps
from songtree.analysis.sequences.symbols import (
    BREAK,
    FIRST_TYPE,
    Spans,
    excerpt,
    frequencies,
    is_labelled,
    outline,
    select,
    text_of,
    typical,
)

MOST_LEARNT_FROM = 20_000
"""Units. The phrases of a longer song are learnt from excerpts, and then found in all of it."""
MOST_PHRASES = 100

_ROUNDS = 4
_PRUNINGS = 4
# In nats a rendition: what clear pauses or quite different repeats give, and mere drift does not.
_WORTH_OF_A_VARIANT = 3.0
_ROW = 64
_ROWS_TO_JUDGE = 8
_FINAL_ROW, _FINAL_MARGIN = 256, 64


def find_phrases(symbols: Indices, gaps_s: Doubles, *, fewest: int = 3) -> Spans:
    """The occurrences of every phrase that is sung at least `fewest` times.

    `gaps_s` is the silence before each symbol, and NaN at a break and just after one.
    """
    if len(np.unique(symbols[symbols >= FIRST_TYPE])) < 2:
        return Spans.of([])
    gaps = log_gaps(gaps_s)
    shares = frequencies(symbols, int(symbols.max()) + 1)
    sample, sources = select(symbols, excerpt(len(symbols), MOST_LEARNT_FROM))
    sample_gaps = np.where(np.roll(sample, 1) == BREAK, np.nan, gaps[sources])
    if np.isnan(sample_gaps).all():
        return Spans.of([])
    needed = max(2, fewest * len(sample) // max(len(sample), len(symbols)))
    search = _Search(sample, sample_gaps, shares, needed)
    search.run()
    parser = Parser(search.lexicon, shares)
    spans = _occurrences(parser, symbols, search.pauses.evidence(gaps))
    # Templates that differ only in their numbers of repeats are one phrase.
    outlines = list(map(outline, parser.templates))
    kinds = np.array([outlines.index(each) for each in outlines])[spans.kinds]
    is_common = np.bincount(kinds)[kinds] >= fewest
    return Spans(kinds, spans.starts, spans.stops).take(np.flatnonzero(is_common))


class _Search:
    """The song is cut into short rows, which NumPy parses side by side."""

    def __init__(self, symbols: Indices, gaps: Doubles, shares: Doubles, fewest: int) -> None:
        padding = (0, -len(symbols) % _ROW)
        self.rows = np.pad(symbols, padding).reshape(-1, _ROW)
        self.gaps = np.pad(gaps, padding, constant_values=np.nan).reshape(-1, _ROW)
        self.text = text_of(self.rows)
        self.shares, self.fewest = shares, fewest
        self.pauses = Pauses.guess(gaps)
        self.lexicon = {STRAY: Usage(len(symbols) / 20, len(symbols) / 20)}
        self.tried: set[str] = set()

    def run(self) -> None:
        self._offer(self._between_pauses())
        self._offer(candidates.repeated(self.rows.ravel(), self.gaps.ravel()))
        for done in range(1, _ROUNDS + 1):
            self._train()
            self._train()
            for _ in range(_PRUNINGS):
                if not self._prune():
                    break
                self._train()
            self._dissolve()
            if done == _ROUNDS or not self._revise():
                break

    def _between_pauses(self) -> Counter[str]:
        cuts = self.pauses.cuts(self.gaps.ravel())
        return candidates.between_pauses(self.text, cuts, self.fewest, self.tried)

    def _offer(self, counts: Counter[str]) -> bool:
        """Of new phrases that differ only in their numbers of repeats, take the first."""
        outlines = set()
        for template, count in counts.items():
            is_new = template not in self.tried and outline(template) not in outlines
            has_room = len(self.lexicon) <= MOST_PHRASES
            if is_new and has_room and 1 < len(template) <= candidates.LONGEST:
                self.lexicon[template] = Usage(count / 2, count / 2)
                self.tried.add(template)
                outlines.add(outline(template))
        return bool(outlines)

    def _counts(self) -> Counter[str]:
        return Counter({key: int(use.count) for key, use in self.lexicon.items() if key != STRAY})

    def _train(self) -> None:
        parser = Parser(self.lexicon, self.shares)
        parse = parser.parse(self.rows, self.pauses.evidence(self.gaps))
        self.lexicon = {
            template: usage
            for template, usage in parser.usage(parse, self.rows).items()
            # The count leaves out phrases that open a row.
            if template == STRAY or usage.count >= max(1, self.fewest - 1)
        }
        self.templates, self.kinds = parser.templates, parser.kinds[parse.states]
        self.begins = parse.begins
        self.score = parse.scores.sum() - sum(
            candidates.description_cost(template, self.shares) for template in self.templates
        )
        gaps, begins, in_phrase = self.gaps[:, 1:], parse.begins[:, 1:], self.kinds[:, 1:] > 0
        self.pauses = Pauses.fit(gaps[begins & in_phrase], gaps[~begins & in_phrase])

    def _prune(self) -> bool:
        """Parse some rows again without each phrase, and drop those that are not missed."""
        parser = Parser(self.lexicon, self.shares)
        trials, weights = [], {}
        for kind, template in list(enumerate(parser.templates))[1:]:
            used = (self.kinds == self.templates.index(template)).sum(axis=1)
            rows = np.flatnonzero(used)
            rows = rows[np.unique(np.linspace(0, len(rows) - 1, _ROWS_TO_JUDGE).astype(int))]
            trials += [(kind, row) for row in rows]
            weights[kind] = used.sum() / used[rows].sum()
        if not trials:
            return False
        banned, rows = np.array(trials).T
        distinct, places = np.unique(rows, return_inverse=True)
        evidence = self.pauses.evidence(self.gaps)
        full = parser.parse(self.rows[distinct], evidence[distinct])
        reduced = parser.parse(self.rows[rows], evidence[rows], banned)
        losses = full.scores[places] - reduced.scores
        worth = {
            kind: weight * losses[banned == kind].sum()
            - candidates.description_cost(parser.templates[kind], self.shares)
            for kind, weight in weights.items()
        }
        vacated = parser.kinds[full.states[places]] == banned[:, None]
        dropped: set[int] = set()
        needed: set[int] = set()
        for kind in sorted(worth, key=worth.__getitem__):
            # Two phrases that can stand in for each other both look idle. One must stay.
            heirs = parser.kinds[reduced.states[vacated & (banned == kind)[:, None]]]
            stand_ins = set(np.flatnonzero(np.bincount(heirs) > len(heirs) / 4).tolist())
            template = parser.templates[kind]
            is_variant = any(_is_variant(template, parser.templates[each]) for each in stand_ins)
            least = _WORTH_OF_A_VARIANT * self.lexicon[template].count if is_variant else 0
            if worth[kind] <= least and kind not in needed and not stand_ins & dropped:
                dropped.add(kind)
                needed |= stand_ins
                del self.lexicon[template]
        return bool(dropped)

    def _dissolve(self) -> None:
        """Phrases made of two others can prop each other up, so try doing without them all."""
        counts = self._counts()
        rests = candidates.remainders(counts)
        compounds = {a + b for a in counts for b in rests} | {b + a for a in counts for b in rests}
        if rests:
            trial = copy(self)
            trial.lexicon = {
                **{key: use for key, use in self.lexicon.items() if key not in compounds},
                **{rest: Usage(times, 0) for rest, times in rests.items() if rest not in counts},
            }
            trial._train()
            trial._train()
            if trial.score > self.score:
                vars(self).update(vars(trial))

    def _revise(self) -> bool:
        """Move each template to how it is really sung, and mine what is still unexplained."""
        spans = _spans(self.kinds.ravel(), self.begins.ravel())
        whole = spans.take(np.flatnonzero((spans.starts % _ROW > 0) & (spans.stops % _ROW > 0)))
        better: Counter[str] = Counter()
        for kind, renditions in whole.renditions(self.text).items():
            old = self.templates[kind]
            new = candidates.template_of(typical(renditions)) if kind else old
            if new not in self.tried and old in self.lexicon and len(new) > 1 and is_labelled(new):
                better[new] = renditions.total()
                if outline(new) == outline(old) and len(new) <= candidates.LONGEST:
                    del self.lexicon[old]
        in_runs = Counter({key: int(use.repeats) for key, use in self.lexicon.items()})
        strays = [self.text[start:stop] for kind, start, stop in spans if not kind]
        offers = [
            better,
            self._between_pauses(),
            candidates.frequent(strays, self.shares, self.fewest),
            candidates.joined(self.text, spans, self.templates, self.fewest),
            candidates.remainders(self._counts()),
            candidates.shifted(+in_runs),
        ]
        return sum(map(self._offer, offers)) > 0


def _is_variant(template: str, other: str) -> bool:
    """Whether it is the other with different repeats, started elsewhere, or sung on further."""
    is_whole = set(template) == set(other) and 2 * len(outline(template)) > len(outline(other))
    return is_whole and outline(template) in outline(other * (len(template) + 1))


def _spans(kinds: Indices, begins: Flags) -> Spans:
    starts = np.flatnonzero(begins | (np.diff(kinds, prepend=-1) != 0))
    return Spans(kinds[starts], starts, np.append(starts[1:], len(kinds)))


def _occurrences(parser: Parser, symbols: Indices, evidence: Doubles) -> Spans:
    """Parse in rows that overlap, and keep the phrases of which most units are as expected."""
    padding = (_FINAL_MARGIN, _FINAL_MARGIN + -len(symbols) % _FINAL_ROW)
    width, middle = _FINAL_ROW + 2 * _FINAL_MARGIN, slice(_FINAL_MARGIN, -_FINAL_MARGIN)
    parse = parser.parse(
        sliding_window_view(np.pad(symbols, padding), width)[::_FINAL_ROW],
        sliding_window_view(np.pad(evidence, padding), width)[::_FINAL_ROW],
    )
    states = parse.states[:, middle].ravel()[: len(symbols)]
    spans = _spans(parser.kinds[states], parse.begins[:, middle].ravel()[: len(symbols)])
    right = np.add.reduceat((parser.labels[states] == symbols).astype(np.int64), spans.starts)
    lengths = spans.stops - spans.starts
    return spans.take(np.flatnonzero((spans.kinds > 0) & (lengths > 1) & (2 * right >= lengths)))
