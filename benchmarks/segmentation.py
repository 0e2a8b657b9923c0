"""How well units are found, and what a long recording costs.

Run as `python -m benchmarks.segmentation DATA`, where DATA holds the three finch folders.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile

from songtree.audio.decoding import admit
from songtree.audio.segmentation import SegmentSettings, preview, resolve, segment
from songtree.presets import Preset

FINCH_SETS = ("bengalese-gy6or6", "bengalese-bird0", "zebra-g402")
TOLERANCE_S = 0.010
RATE_HZ = 44_100
CALLS_A_MINUTE = 20


def finch_f1(folder: Path, preset: Preset, every: int = 1) -> float:
    """A unit is right if both edges are within 10 ms. Only the annotated stretch counts."""
    marked: dict[str, list[tuple[float, float]]] = {}
    with (folder / "units.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            marked.setdefault(row["file"], []).append(
                (float(row["onset_s"]), float(row["offset_s"]))
            )
    right = total = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in list(marked)[::every]:
            audio = admit(folder / name, name, Path(scratch, "decoded"))
            rule = resolve(audio, 0, SegmentSettings(preset=preset))
            truth, found = np.array(marked[name]), np.reshape(segment(audio, 0, rule), (-1, 2))
            found = found[(found[:, 1] > truth.min()) & (found[:, 0] < truth.max())]
            close = np.abs(found[:, None] - truth[None]).max(axis=2) <= TOLERANCE_S
            right += min(close.any(axis=0).sum(), close.any(axis=1).sum())
            total += len(found) + len(truth)
    return float(2 * right / total)


def write_recording(path: Path, minutes: int) -> None:
    """Synthetic sweeps, one every three seconds, in noise that drifts by 12 dB."""
    random = np.random.default_rng(0)
    times_s = np.arange(RATE_HZ) / RATE_HZ
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as out:
        for call in range(minutes * CALLS_A_MINUTE):
            samples = random.normal(0, 0.004 * 2 ** np.sin(call / 100), 3 * RATE_HZ)
            pitch_hz = random.uniform(200, 900) + random.uniform(-60, 200) * times_s
            samples[RATE_HZ : 2 * RATE_HZ] += 0.05 * np.sin(2 * np.pi * pitch_hz * times_s)
            out.write(samples)


def import_and_segment(path: Path, block_s: float) -> None:
    """The child process, whose memory the parent watches."""
    started = time.perf_counter()
    audio = admit(path, path.name, path.with_suffix(".decoded"))
    rule = resolve(audio, 0, SegmentSettings())
    units = segment(audio, 0, rule, block_s=block_s)
    finished = time.perf_counter()
    preview(audio, 0, rule, audio.duration_s / 2, audio.duration_s / 2 + 30)
    times = {"total_s": finished - started, "preview_s": time.perf_counter() - finished}
    path.with_suffix(".json").write_text(json.dumps({**times, "units": units}))


def measure(path: Path, block_s: float) -> tuple[float, list[list[float]]]:
    command = [sys.executable, "-m", __spec__.name, str(path), "--child-block-s", str(block_s)]
    child, peak_bytes = psutil.Popen(command, stdin=subprocess.DEVNULL), 0
    while child.poll() is None:
        try:
            peak_bytes = max(peak_bytes, child.memory_info().rss)
        except psutil.NoSuchProcess:
            break
        time.sleep(0.005)
    if child.wait():
        raise SystemExit("The child process failed.")
    result = json.loads(path.with_suffix(".json").read_text())
    print(
        f"{path.stem}, blocks of {block_s:g} s: {len(result['units'])} units, "
        f"{result['total_s']:.1f} s, {peak_bytes / 1e6:.0f} MB; "
        f"a 30 s preview in {result['preview_s']:.2f} s"
    )
    return result["total_s"], result["units"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--child-block-s", type=float, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child_block_s:
        import_and_segment(arguments.data, arguments.child_block_s)
        return

    presets: list[Preset] = ["songbird", "auto"]
    if not all((arguments.data / folder).is_dir() for folder in FINCH_SETS):
        print(f"No F1: {arguments.data} does not hold {', '.join(FINCH_SETS)}.")
        presets = []
    for preset in presets:
        scores = {folder: finch_f1(arguments.data / folder, preset) for folder in FINCH_SETS}
        listed = ", ".join(f"{folder} {score:.3f}" for folder, score in scores.items())
        print(f"F1 with {preset}: {listed}; mean {np.mean(list(scores.values())):.3f}")

    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch, "18 minutes.flac"), Path(scratch, "3 hours.flac")
        write_recording(short, 18)
        write_recording(long, 180)
        short_s, _ = measure(short, 60)
        long_s, units = measure(long, 60)
        print(f"Time for 3 hours over time for 18 minutes: {long_s / short_s:.1f}")
        same = all(measure(long, block_s)[1] == units for block_s in (7.3, 1000))
        print(f"Same units at every block size: {same} ({180 * CALLS_A_MINUTE} calls were made)")


if __name__ == "__main__":
    main()
