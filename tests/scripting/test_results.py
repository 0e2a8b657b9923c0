"""The front door's results line up with what was passed in, in whatever form that was."""

import gc
import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import adjusted_rand_score

import songtree
from songtree import InputError
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings

EMPTY = 0, 30
"""The positions of two units that are too short to be used."""


@pytest.fixture(scope="module")
def given(units):
    given = [units[at] for at in np.random.default_rng(0).permutation(60)]
    for at in EMPTY:
        given.insert(at, replace(units[at], offset_s=units[at].onset_s + 1e-5))
    return given


@pytest.fixture(scope="module")
def result(recordings, given):
    return songtree.cluster(recordings, given, preset="humpback", k=4, set_aside=False)


def test_labels_line_up_with_the_units_and_are_the_pipelines(recordings, given, result, tmp_path):
    settings = ClusterSettings(preset="humpback", k=4, set_aside=False)
    by_leaf = cluster(recordings.spans(given), settings).labels()
    assert np.flatnonzero(result.labels < 0).tolist() == list(EMPTY) == list(result.left_out)
    assert np.delete(result.labels, EMPTY).tolist() == (by_leaf + 1).tolist()
    frame = result.to_frame()
    assert frame["onset_s"].tolist() == [unit.onset_s for unit in given]
    assert frame["cluster"].fillna(-1).tolist() == result.labels.tolist()
    assert frame["left_out"].dropna().to_dict() == result.left_out
    summary = result.save(tmp_path)
    assert pd.read_csv(tmp_path / "units.csv")["cluster"].astype("Int64").equals(frame["cluster"])
    kept = frame.dropna(subset="cluster")
    ari = pytest.approx(adjusted_rand_score(kept["label"], kept["cluster"]))
    assert summary["agreement"]["ari"] == ari
    assert result.agreement().ari == ari
    assert songtree.agreement(frame["label"], frame["cluster"]).ari == ari
    assert repr(result) == "<Clusters: 60 units in 4 clusters, and 2 left out>"


def test_a_dataframe_keeps_its_index_its_columns_and_their_types(recordings, given, result):
    mine = songtree.Units(given).to_frame().assign(cluster="mine", depth_m=3.5)
    mine.index = [f"row {at // 2}" for at in range(len(mine))]
    before = mine.copy()
    found = songtree.cluster(recordings, mine, settings=result.clustering.repeating())
    assert mine.equals(before)
    mine["depth_m"] = 0
    frame = found.to_frame()
    assert frame.iloc[:, :-2].equals(before.rename(columns={"cluster": "cluster (2)"}))
    assert frame["cluster"].tolist() == result.to_frame()["cluster"].tolist()
    assert found.to_units()[1].labels["cluster (2)"] == "mine"


def test_units_come_back_from_a_dataframe_as_they_went(units):
    rows = [
        replace(units[0], channel=1, low_hz=0.0, high_hz=900.0, labels={"label": "3"}),
        replace(units[1], labels={"label": ""}),
    ]
    frame = songtree.Units(rows).to_frame()
    assert frame["channel"].tolist() == [2, 1]
    assert songtree.Units.from_frame(frame) == rows
    assert songtree.Units.from_frame(frame.assign(label=[3, np.nan])) == rows


def test_another_cut_is_saved_so_that_it_can_be_repeated(recordings, given, result, tmp_path):
    result.cut(6).save(tmp_path)
    again = songtree.cluster(recordings, given, settings=tmp_path / "settings.json")
    assert again.labels.tolist() == result.cut(6).labels.tolist()
    assert (again.labels.max(), result.k) == (6, 4)


def test_nothing_is_overwritten_unasked(result, tmp_path):
    (tmp_path / "units.csv").write_text("mine")
    for save in (
        lambda **how: result.save(tmp_path, **how),
        lambda **how: result.save_report(tmp_path / "units.csv", **how),
        lambda **how: songtree.save_units(result, tmp_path / "units.csv", **how),
    ):
        with pytest.raises(InputError, match="overwrite=True"):
            save()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"units.csv": "mine"}
    result.save(tmp_path, overwrite=True)
    assert json.loads((tmp_path / "summary.json").read_text())["units"] == 62


def test_a_result_feeds_the_next_step(recordings, result, tmp_path):
    calls = songtree.learn_dictionary(recordings, result, label="cluster", preset="humpback")
    calls.save(tmp_path / "calls.npz")
    frame = songtree.match(recordings, result, dictionary=tmp_path / "calls.npz").to_frame()
    assert frame.index[frame["verdict"] == "unusable"].tolist() == list(EMPTY)
    assert (frame["type"] == frame["cluster"].astype("string")).mean() > 0.9
    path = songtree.save_units(result, tmp_path / "tracks.txt", "audacity")
    assert path.name == "tracks.txt.zip"


def test_phrases_line_up_with_shuffled_units(units):
    ordered = songtree.structure(units).to_frame()
    shuffled = songtree.structure(units.to_frame().sample(frac=1, random_state=0)).to_frame()
    assert shuffled.sort_index().equals(ordered)
    assert ordered["phrase"].notna().mean() > 0.5


def test_results_draw_themselves_and_users_text_stays_text(result, units):
    named = songtree.Units(replace(u, labels={"label": f"<b>{u.labels['label']}"}) for u in units)
    for html in named._repr_html_(), songtree.structure(named)._repr_html_():
        assert "&lt;b&gt;" in html
        assert "<b>" not in html
    assert "<svg" in result._repr_html_()
    assert result.advice.sentence.split(".")[0] in result._repr_html_()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"linkag": "ward"}, "“linkag” is not something that can be set"),
        ({}, {"preset": "whale"}, "“preset” must be one of auto, humpback"),
        ({}, {"channel": 2}, "have their channels already"),
        ({"file": "other.wav"}, {}, "“other.wav”, which is not among the recordings: song.wav"),
        ({"channel": 0}, {}, "Row 0 has channel 0"),
        ({"channel": 2}, {}, "channel 2 of song.wav, which has 1 channel"),
        ({"onset_s": np.nan}, {}, "Row 0 has “nan” for onset_s"),
        ({"onset_s": pd.Timedelta(1, "s")}, {}, "for onset_s: not a number"),
        ({"offset_s": 0.5}, {}, "Row 0 must .* end after it starts"),
    ],
)
def test_bad_input_is_refused_with_its_cause(recordings, units, change, options, message):
    with pytest.raises(InputError, match=message):
        songtree.cluster(recordings, units.to_frame().assign(**change), **options)


def test_decoded_audio_lasts_as_long_as_it_is_used_and_no_longer(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.mp3", 0.3 * np.sin(np.arange(16_000)), 16_000)
    monkeypatch.chdir(tmp_path)
    recordings = songtree.Recordings(".")
    monkeypatch.chdir(tmp_path.parent)
    with recordings:
        closed = recordings["a.mp3"].path
    assert not closed.exists()
    (span,) = recordings.spans(recordings.as_clips())
    copy = pickle.loads(pickle.dumps(recordings))
    del recordings
    gc.collect()
    assert len(span.read()) == copy["a.mp3"].frames
    folder = span.audio.path.parent
    del span
    gc.collect()
    assert not folder.exists()
