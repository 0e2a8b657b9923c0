import io
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from PIL import Image
from scipy import stats

from songtree.analysis.arrays import Sequences
from songtree.audio.source import Audio, Span
from songtree.errors import InputError, NotFoundError
from songtree.pipeline.dictionary import (
    DictionarySettings,
    apply_dictionary,
    applying,
    check_applying,
    check_training,
    train_dictionary,
)
from songtree.pipeline.dictionary.calibration import calibrate
from songtree.pipeline.recipes import preset_recipe
from tests.pipeline.conftest import write_audio, write_calls

SPEECH = DictionarySettings(preset="speech")
PLAIN = preset_recipe("speech").but(features="mel", deltas=0, states=2)


@pytest.fixture(scope="module")
def dictionary(calls):
    return train_dictionary(*calls, SPEECH)


@pytest.fixture(scope="module")
def unheard(tmp_path_factory):
    return write_calls(tmp_path_factory.mktemp("unheard") / "a.wav", 24_000, 7, repeats=10)


def blobs(rng, centres, each):
    """Synthetic units that scatter about a centre for each type."""
    units = [
        rng.normal(centre + rng.normal(0, 0.4, 4), 1, (rng.integers(25, 35), 4))
        for centre in centres
        for _ in range(each)
    ]
    return Sequences.of(units), np.repeat(np.arange(len(centres)), each)


def test_it_labels_a_recording_it_has_not_heard(dictionary, unheard):
    spans, labels = unheard
    matches = apply_dictionary(dictionary, spans)
    assert matches.type == labels
    assert matches.verdict.count("known") >= 0.8 * len(spans)
    assert all(
        other not in (None, own) for own, other in zip(labels, matches.runner_up, strict=True)
    )
    assert [novelty > 1 for novelty in matches.novelty] == [v == "new" for v in matches.verdict]


@pytest.mark.parametrize("examples", [1, 2, 5])
def test_a_few_examples_are_enough(calls, unheard, examples):
    few = train_dictionary(calls[0][: 3 * examples], calls[1][: 3 * examples], SPEECH)
    matches = apply_dictionary(few, unheard[0])
    assert matches.type == unheard[1]
    assert matches.verdict.count("known") > len(unheard[0]) / 2
    assert (few.summary().accuracy is None) == (examples == 1)


def test_a_type_with_one_example_is_found_beside_larger_ones(calls, unheard):
    labels = [label if label != "lift" or at < 3 else "" for at, label in enumerate(calls[1])]
    mixed = train_dictionary(calls[0], labels, SPEECH)
    assert [(each.name, each.units, each.accuracy) for each in mixed.summary().types] == [
        ("fall", 12, 1),
        ("lift", 1, None),
        ("rise", 12, 1),
    ]
    assert apply_dictionary(mixed, unheard[0]).type == unheard[1]


def test_withheld_types_are_new_and_each_is_proposed_under_a_free_name(calls, unheard):
    lone = train_dictionary(calls[0], ["New 1" * (label == "rise") for label in calls[1]], SPEECH)
    matches = apply_dictionary(lone, unheard[0])
    assert set(matches.runner_up) == set(matches.margin) == {None}
    proposed = {
        name: {
            own for own, label in zip(matches.proposal, unheard[1], strict=True) if label == name
        }
        for name in ("rise", "fall", "lift")
    }
    assert proposed["rise"] == {None}
    assert sorted([*proposed["fall"], *proposed["lift"]]) == ["new 2", "new 3"]


def test_limits_hold_on_later_units_and_a_blend_lies_between():
    rng, centres = np.random.default_rng(0), np.array([[0, 0, 0, 0], [2, 0, 0, 0], [0, 6, 0, 0]])
    recipe = PLAIN
    matcher = calibrate(*blobs(rng, centres, 100), recipe).matcher

    def judged(where, each):
        return matcher.judge(matcher.models.fits(blobs(rng, where, each)[0]))

    later, blend = judged(centres, 300), judged([centres[:2].mean(axis=0)], 200)
    assert 0.005 < (later.novelty > 1).mean() < 0.06
    assert (later.margin < matcher.least_margin).mean() < 0.03
    assert (blend.margin < matcher.least_margin).mean() > 0.15
    assert (judged([np.array([0, 0, 5, 0])], 50).novelty > 1).all()


def test_a_fit_is_hmmlearns_likelihood_per_frame_plus_a_t_density_of_length():
    features, types = blobs(np.random.default_rng(1), np.eye(4)[:2] * 3, 6)
    models = calibrate(features, types, PLAIN).matcher.models
    hmms, units = models.hmms.to_hmmlearn(), [features[unit] for unit in range(len(features))]
    per_frame = np.array([[hmm.score(unit) / len(unit) for hmm in hmms] for unit in units])
    lengths = np.log(features.lengths + 2)[:, None]
    density = stats.t.logpdf(lengths, 4, models.log_length, models.length_spread)
    expected = per_frame + 0.75 * (density - stats.t.logpdf(0, 4))
    np.testing.assert_allclose(models.fits(features), expected, atol=1e-3)


def test_batches_change_nothing_and_silent_units_are_unusable(
    dictionary, calls, tmp_path, monkeypatch
):
    silent = Span(write_audio(tmp_path / "silent.wav", np.zeros(16_000), 16_000), 0, 0.1, 0.5)
    spans = [*calls[0][::2], silent, *calls[0][1::2]]
    whole = apply_dictionary(dictionary, spans)
    monkeypatch.setattr(applying, "_UNITS_AT_ONCE", 10)
    batched = apply_dictionary(dictionary, spans)
    assert (batched.verdict, batched.type) == (whole.verdict, whole.type)
    assert whole.type == [*calls[1][::2], None, *calls[1][1::2]]
    assert whole.verdict[18] == "unusable"
    assert apply_dictionary(dictionary, [silent]).verdict == ["unusable"]
    with pytest.raises(InputError, match=r"No unit labelled “hush”.*silent"):
        train_dictionary([*calls[0], silent], [*calls[1], "hush"], SPEECH)


def test_what_cannot_work_is_refused_without_reading_audio(dictionary, calls, tmp_path):
    slow = Span(Audio(tmp_path / "absent.wav", 6000, 1, 6000), 0, 0, 1)
    with pytest.raises(InputError, match="listens up to 4000 Hz"):
        check_applying(dictionary, [slow])
    assert apply_dictionary(dictionary, [slow, calls[0][0]]).verdict == ["unusable", "known"]
    with pytest.raises(InputError, match="needs labelled units"):
        check_training([slow], [""], SPEECH)
    with pytest.raises(InputError, match="too long to learn from"):
        check_training([Span(slow.audio, 0, 0, 150)] * 1000, list("ab") * 500, SPEECH)
    with pytest.raises(InputError, match="at most 1,000 types"):
        check_training([slow] * 1001, list(map(str, range(1001))), SPEECH)


def test_exemplars_can_be_seen_and_heard_without_their_recordings(tmp_path):
    spans, labels = write_calls(tmp_path / "gone.wav", 16_000, 3)
    dictionary = train_dictionary(spans, labels, SPEECH)
    (tmp_path / "gone.wav").unlink()
    summary = dictionary.summary()
    assert summary.types[0].name == "fall"
    for speed in (1, 0.5):
        samples, rate_hz = soundfile.read(io.BytesIO(dictionary.exemplar_sound(0, 2, speed)))
        peak_hz = np.abs(np.fft.rfft(samples)).argmax() * rate_hz / len(samples)
        assert 2100 < peak_hz / speed < 3100
    shades = np.asarray(Image.open(io.BytesIO(dictionary.exemplar_picture(0, 2))))
    row = shades.sum(axis=1).argmax() / len(shades)
    assert 2100 < summary.high_hz - row * (summary.high_hz - summary.low_hz) < 3100
    for missing in ((0, 3), (3, 0), (-1, 0)):
        with pytest.raises(NotFoundError):
            dictionary.exemplar_picture(*missing)


def test_loading_and_showing_need_no_heavy_libraries(dictionary, tmp_path):
    dictionary.save(tmp_path / "d")
    script = (
        "import sys, pathlib; from songtree.pipeline.dictionary import Dictionary;"
        "d = Dictionary.load(pathlib.Path(sys.argv[1]), 'd'); d.summary(); d.exemplar_sound(0, 0);"
        "print(sorted({'numba', 'librosa', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "d"]).strip() == b"[]"
