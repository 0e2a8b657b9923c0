"""Sound for the browser, and plain WAV copies of units."""

import io

import numpy as np
import soundfile
import soxr

from songtree.audio.source import Span
from songtree.errors import InputError

PLAYBACK_RATE_HZ = 44_100
MAX_PLAYBACK_S = 60
MAX_CLIP_FRAMES = 100_000_000
_FADE_S = 0.003


def playback_clip(span: Span, speed: float = 1.0) -> bytes:
    """A 16-bit WAV at an ordinary rate and an even level. Speed shifts pitch, as on tape."""
    duration_s = min(span.offset_s, span.audio.duration_s) - span.onset_s
    if duration_s / speed > MAX_PLAYBACK_S or duration_s * span.audio.rate_hz > MAX_CLIP_FRAMES:
        raise InputError(
            f"That is too long for one clip. The limit is {MAX_PLAYBACK_S} s of sound."
        )
    samples = span.read()
    if not len(samples):
        raise InputError("That stretch holds no sound: it is empty or lies past the end.")
    samples = soxr.resample(samples - samples.mean(), span.audio.rate_hz * speed, PLAYBACK_RATE_HZ)
    samples *= 0.7 / max(float(np.abs(samples).max(initial=0)), 1e-6)
    fade = np.linspace(0, 1, min(round(_FADE_S * PLAYBACK_RATE_HZ), len(samples) // 10))
    samples[: len(fade)] *= fade
    samples[len(samples) - len(fade) :] *= fade[::-1]
    out = io.BytesIO()
    soundfile.write(out, samples, PLAYBACK_RATE_HZ, "PCM_16", format="WAV")
    return out.getvalue()


def plain_clip(span: Span) -> bytes:
    """The span at its own rate and level, as the plain PCM WAV that every program opens."""
    samples = span.read()
    # Float recordings may pass full scale, which PCM would clip.
    samples /= max(float(np.abs(samples).max(initial=0)), 1.0)
    fits_16_bits = bool(np.all(samples * 32768 % 1 == 0))
    out = io.BytesIO()
    subtype = "PCM_16" if fits_16_bits else "PCM_24"
    soundfile.write(out, samples, span.audio.rate_hz, subtype, format="WAV")
    return out.getvalue()
