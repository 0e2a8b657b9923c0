from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
import soundfile

from songtree.analysis.sharing import optional, shared_map, sharing
from songtree.analysis.threads import limit_threads
from songtree.audio.source import Audio, Span
from songtree.audio.synthetic import compose
from songtree.pipeline.clustering import cluster
from songtree.pipeline.settings import ClusterSettings


def test_those_who_share_a_folder_compute_each_piece_once_and_all_get_all(tmp_path):
    computed, both_at_work = [], Barrier(2)

    def take_part(threads):
        def square(number):
            if number < 2:
                both_at_work.wait(60)
            computed.append(number)
            return sum(shared_map(np.array, [number] * number), np.array(0))

        with sharing(tmp_path), limit_threads(threads):
            squares = shared_map(square, range(8))
            return [int(each) for each in shared_map(np.negative, squares)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(take_part, [1, 2])) == [[-(n**2) for n in range(8)]] * 2
    assert sorted(computed) == list(range(8))


def test_the_pieces_of_one_who_fails_fall_to_the_next(tmp_path):
    def failing(number):
        return np.array(1 // (2 - number))

    with pytest.raises(ZeroDivisionError), sharing(tmp_path), limit_threads(1):
        shared_map(failing, range(4))
    with sharing(tmp_path):
        assert shared_map(lambda number: np.array(-1), range(4)) == [0, 1, -1, -1]


@pytest.mark.parametrize("method", ["agglomerative", "k-models"])
def test_sharing_changes_no_digit_of_a_clustering(tmp_path, method):
    song = compose(120)
    soundfile.write(tmp_path / "song.wav", song.samples, song.rate_hz)
    audio = Audio(tmp_path / "song.wav", song.rate_hz, 1, len(song.samples))
    spans = [Span(audio, 0, at_s, at_s + 0.4) for at_s in np.arange(0, 119, 0.2)]
    settings = ClusterSettings(preset="humpback", method=method, k=4)
    alone = cluster(spans, settings)
    with sharing(tmp_path):
        shared = cluster(spans, settings)
    assert len(list(tmp_path.glob("*/*.npy"))) >= 2
    np.testing.assert_array_equal(shared.linkage, alone.linkage)
    np.testing.assert_array_equal(shared.distances, alone.distances)


def test_a_process_that_passes_over_optional_maps_reads_the_right_later_pieces(tmp_path):
    with sharing(tmp_path):
        with optional():
            shared_map(np.ones, [1, 2])
        shared_map(np.zeros, [3, 4])
    with sharing(tmp_path):
        with optional():
            pass
        assert [piece.tolist() for piece in shared_map(None, [3, 4])] == [[0] * 3, [0] * 4]
