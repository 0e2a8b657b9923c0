import numpy as np

from songtree.analysis.sequences.parsing import STRAY, Parser, Usage
from songtree.analysis.sequences.symbols import frequencies, symbols_of


def parse(song, *templates, without=None, evidence=0.0):
    """Strays in lower case and phrases in capitals, with a space before each."""
    symbols = symbols_of(f"\0{song}\0")[None]
    lexicon = dict.fromkeys([STRAY, *templates], Usage(20, 20))
    parser = Parser(lexicon, frequencies(np.tile(np.arange(97, 123), 100), 123))
    found = parser.parse(symbols, np.broadcast_to(evidence, symbols.shape), without)
    marks = zip(song, found.states[0, 1:], found.begins[0, 1:], strict=False)
    return "".join(" " * int(new) + (c.upper() if state else c) for c, state, new in marks).strip()


def test_a_phrase_survives_a_changed_an_added_and_a_dropped_unit():
    assert parse("abcdeabxdeabcxdeabdexyz", "abcde") == "ABCDE ABXDE ABCXDE ABDE xyz"


def test_a_run_may_be_longer_or_shorter():
    assert parse("abbcabbbbbbbbcabbbbc", "abbbbc") == "ABBC ABBBBBBBBC ABBBBC"


def test_no_phrase_crosses_a_break():
    assert parse("abc\0def", "abcdef") == "abc\0def"


def test_a_banned_phrase_is_not_used():
    assert parse("abcabc", "abc", without=np.array([1])) == "abcabc"


def test_pauses_decide_between_parses_that_fit_the_labels_equally():
    for pauses, expected in [([1, 5], "ABAB ABAB"), ([1, 3, 5, 7], "AB AB AB AB")]:
        evidence = np.where(np.isin(np.arange(10), [*pauses, 9]), 5.0, -5.0)
        assert parse("abababab", "ab", "abab", evidence=evidence) == expected
