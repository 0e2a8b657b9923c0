import struct
import sys

import av
import numpy as np
import pytest
import soundfile

from songtree.audio import decoding
from songtree.audio.decoding import admit
from songtree.audio.files import find_audio
from songtree.errors import InputError

RATE_HZ = 22_050


@pytest.fixture
def sound():
    """Two seconds of loud noise and four of a faint tone, so that a variable bit rate varies."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 2 * RATE_HZ)
    tone = 0.1 * np.sin(2 * np.pi * 440 * np.arange(4 * RATE_HZ) / RATE_HZ)
    return np.concatenate([noise, tone]).astype(np.float32)


@pytest.fixture
def source(tmp_path):
    return tmp_path / "0a1b2c"


def admitted(source):
    before = source.read_bytes()
    audio = admit(source, "song.ext", source.with_name("decoded"))
    assert source.read_bytes() == before
    return audio


def refusal(source):
    with pytest.raises(InputError, match=r"^song\.ext ") as caught:
        admitted(source)
    assert list(source.parent.iterdir()) == [source]
    return str(caught.value)


def encode(path, sound, container, codec, **options):
    with av.open(str(path), "w", format=container, options=options) as out:
        stream = out.add_stream(codec, rate=RATE_HZ, layout="mono")
        if container == "mp3":
            stream.codec_context.qscale = True
        frame = av.AudioFrame.from_ndarray(sound[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = RATE_HZ, 0
        out.mux([*stream.encode(frame), *stream.encode(None)])


def state_data_size(path, size):
    raw = bytearray(path.read_bytes())
    at = raw.index(b"data") + 4
    raw[at : at + 4] = struct.pack("<I", size)
    raw[4:8] = struct.pack("<I", min(size + at - 4, 2**32 - 1))
    path.write_bytes(raw)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"]),
        ("WAVEX", "PCM_24"),
        ("RF64", "PCM_16"),
        ("FLAC", "PCM_24"),
        ("AIFF", "PCM_16"),
    ],
)
def test_lossless_files_are_used_where_they_lie(source, sound, container, subtype):
    soundfile.write(source, np.c_[-sound, sound], RATE_HZ, subtype, format=container)
    audio = admitted(source)
    assert (audio.path, audio.rate_hz, audio.channels) == (source, RATE_HZ, 2)
    np.testing.assert_allclose(audio.read(1, 0, 99), sound, atol=0.01)
    np.testing.assert_array_equal(np.concatenate([*audio.blocks(1, 999)]), audio.read(1, 0, 99))


@pytest.mark.parametrize("container", ["MP3", "OGG"])
def test_lossy_files_are_decoded_once_without_seams(source, sound, container, monkeypatch):
    monkeypatch.setattr(decoding, "_BLOCK_SAMPLES", 5000)
    soundfile.write(source, sound, RATE_HZ, format=container)
    whole, _ = soundfile.read(source, dtype="float32")
    audio = admitted(source)
    assert audio.path == source.with_name("decoded")
    np.testing.assert_allclose(audio.read(0, 3, 4), whole[3 * RATE_HZ : 4 * RATE_HZ], atol=1e-6)
    assert audio.frames == len(sound)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("stated_bytes", [0, 24_000, 0xFFFF_FFFF])
def test_a_wav_whose_header_was_never_finished_is_read_whole(source, sound, subtype, stated_bytes):
    soundfile.write(source, np.c_[sound, -sound], RATE_HZ, subtype, format="WAV")
    whole, _ = soundfile.read(source, dtype="float32")
    state_data_size(source, stated_bytes)
    np.testing.assert_array_equal(admitted(source).read(1, 0, 99), whole[:, 1])


@pytest.mark.parametrize("tail", [b"abcd\3\0\0\0xyz\0", b"ID3\3\0" + bytes(50), bytes(300)])
def test_metadata_after_the_samples_is_not_taken_for_sound(source, sound, tail):
    soundfile.write(source, sound, RATE_HZ, format="WAV")
    source.write_bytes(source.read_bytes() + tail)
    audio = admitted(source)
    assert (audio.path, audio.frames) == (source, len(sound))


def test_a_variable_rate_mp3_without_a_length_is_read_whole(source, sound):
    encode(source, sound, "mp3", "libmp3lame", write_xing="0")
    assert soundfile.info(source).frames < 0.9 * len(sound)
    assert admitted(source).duration_s == pytest.approx(6, abs=0.1)


def test_joined_mp3_files_are_read_whole(source, sound):
    soundfile.write(source, sound, RATE_HZ, format="MP3")
    source.write_bytes(source.read_bytes() * 2)
    assert admitted(source).duration_s == pytest.approx(12, abs=0.2)


def test_a_flac_file_without_a_length_is_read_whole(source, sound):
    soundfile.write(source, sound, RATE_HZ, format="FLAC")
    whole, _ = soundfile.read(source, dtype="float32")
    raw = source.read_bytes()
    source.write_bytes(raw[:22] + bytes(4) + raw[26:])
    np.testing.assert_array_equal(admitted(source).read(0, 0, 99), whole)


def test_m4a_is_read(source, sound):
    encode(source, sound, "mp4", "aac")
    np.testing.assert_allclose(
        admitted(source).read(0, 3, 4), sound[3 * RATE_HZ : 4 * RATE_HZ], atol=0.02
    )


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [("mp4", "aac", {}), ("mp3", "libmp3lame", {"write_xing": "0"})],
)
def test_without_pyav_the_message_names_the_extra(
    source, sound, monkeypatch, container, codec, options
):
    encode(source, sound, container, codec, **options)
    monkeypatch.setitem(sys.modules, "av", None)
    assert "--extra m4a" in refusal(source)


@pytest.mark.parametrize("container", ["WAV", "RF64", "AIFF", "FLAC", "OGG", "MP3", "M4A"])
def test_a_file_cut_short_is_refused(source, sound, container):
    if container == "M4A":
        encode(source, sound, "mp4", "aac", movflags="faststart")
    else:
        soundfile.write(source, sound, RATE_HZ, format=container)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    assert "cut short" in refusal(source)


def test_a_flac_file_damaged_in_the_middle_is_refused(source, sound):
    soundfile.write(source, sound, RATE_HZ, format="FLAC")
    raw = source.read_bytes()
    source.write_bytes(raw[:30_000] + bytes(500) + raw[30_500:])
    assert "damaged" in refusal(source)


def test_joined_ogg_streams_are_refused(source, sound):
    soundfile.write(source, sound, RATE_HZ, format="OGG")
    source.write_bytes(source.read_bytes() * 2)
    assert "joined" in refusal(source)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"a,b\n" * 99, "not audio"), (("a,b\n" * 999).encode("utf-16"), "not audio")],
    ids=["empty", "text", "utf-16"],
)
def test_what_is_not_audio_is_refused(source, content, cause):
    source.write_bytes(content)
    assert cause in refusal(source)


def test_a_header_without_sound_is_refused(source):
    soundfile.write(source, np.zeros(0), RATE_HZ, format="WAV")
    assert "no sound" in refusal(source)


def test_a_sample_that_is_not_a_number_is_refused_with_its_time(source, sound):
    sound[3 * RATE_HZ] = np.nan
    soundfile.write(source, sound, RATE_HZ, "FLOAT", format="WAV")
    assert "at 3.000 s" in refusal(source)


@pytest.mark.parametrize("limit", ["MAX_AUDIO_BYTES", "MAX_SAMPLES", "MAX_RATE_HZ"])
def test_a_file_past_a_limit_is_refused(source, sound, monkeypatch, limit):
    soundfile.write(source, sound, RATE_HZ, format="MP3")
    monkeypatch.setattr(decoding, limit, 1000)
    assert any(cause in refusal(source) for cause in ["Split it", "sample rate"])


def test_real_files_keep_their_length(shared, tmp_path):
    for name, path in find_audio(shared / "formats").items():
        audio = admit(path, name, tmp_path / "decoded")
        assert (audio.path, audio.frames) == (path, soundfile.info(path).frames), name


def test_a_folder_is_searched_in_any_letter_case_without_hidden_files(tmp_path):
    for name in ["b.WAV", "a/c.flac", "a/._c.flac", ".trash/d.wav", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_audio(tmp_path)) == ["a/c.flac", "b.WAV"]
    assert find_audio(tmp_path / "a/c.flac") == {"c.flac": tmp_path / "a/c.flac"}
    with pytest.raises(InputError, match="no such file"):
        find_audio(tmp_path / "missing")


def state_flac_length(path, frames):
    raw = path.read_bytes()
    path.write_bytes(raw[:22] + frames.to_bytes(4) + raw[26:])


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize(
    ("share", "tail"),
    [(2, b""), (1.1, b""), (0.5, b""), (1, b"TAG" + b"x" * 125), (1, bytes(9000)), (2, bytes(9))],
    ids=["twice", "longer", "half", "tag", "padding", "both"],
)
def test_a_flac_file_is_as_long_as_its_packets(source, sound, subtype, share, tail):
    soundfile.write(source, sound, RATE_HZ, subtype, format="FLAC")
    whole, _ = soundfile.read(source, dtype="float32")
    state_flac_length(source, int(len(sound) * share))
    source.write_bytes(source.read_bytes() + tail)
    audio = admitted(source)
    np.testing.assert_array_equal(np.concatenate(list(audio.blocks(0, 50_000))), whole)
    assert audio.frames == len(sound)


def test_a_flac_file_cut_between_packets_or_joined_to_another_is_refused(source, sound):
    soundfile.write(source, sound[: 4096 * 20], RATE_HZ, format="FLAC")
    raw = source.read_bytes()
    state_flac_length(source, len(sound))
    assert "cut short" in refusal(source)
    source.write_bytes(raw * 2)
    assert "joined" in refusal(source)
