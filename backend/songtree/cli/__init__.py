"""The `songtree` command. Each subcommand imports only what it needs, to start quickly."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer import Argument, Option

import songtree
from songtree.cli import serving
from songtree.cli.destinations import Destination
from songtree.errors import InputError, explain
from songtree.formats.annotations import Reading, UnclearTableError
from songtree.formats.writing import TableFormat
from songtree.pipeline.settings import ClusterMethod
from songtree.presets import Preset
from songtree.progress import Progress
from songtree.wording import count

app = typer.Typer(
    help="Discover the repertoire in your recordings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

app.add_typer(serving.app)

AudioPath = Annotated[Path, Argument(metavar="AUDIO", help="A recording, or a folder of them.")]
ChannelOption = Annotated[
    int | None, Option(min=1, help="The channel to use, from 1, where no table gives it.")
]
LabelOption = Annotated[str | None, Option(help="The table's column of labels.")]
ReadingOption = Annotated[
    list[str] | None,
    Option(
        "--read",
        metavar="NAME=VALUE",
        help="Corrects how the table is read, such as time_unit=ms, tier=word or onset_column=von.",
    ),
]


def _say(message: str) -> None:
    typer.echo(message, err=True)


def _progress() -> Progress:
    """One line for each new stage, and for each further tenth."""
    last = ("", -1)

    def report(stage: str, done: float) -> None:
        nonlocal last
        if (now := (stage, int(done * 10))) != last:
            last = now
            _say(f"{done:4.0%} {stage}")

    return report


def _reading(corrections: list[str] | None, channel: int | None) -> dict[str, Any]:
    """Keywords for `read_units`."""
    given: dict[str, Any] = {"label_columns": None, "channel": channel}
    for name, _, value in (correction.partition("=") for correction in corrections or []):
        if name.startswith("recordings."):
            given.setdefault("recordings", {})[name.removeprefix("recordings.")] = value
        elif name == "label_columns":
            given[name] = [*(given[name] or []), *filter(None, [value])]
        elif name in Reading.model_fields:
            given[name] = value
        else:
            raise InputError(f"--read has no “{name}”. It has: {', '.join(Reading.model_fields)}.")
    return given


def _options(error: UnclearTableError) -> str:
    """The ways to settle a doubt about a table, as they are typed."""

    def read(name: str, value: object) -> str:
        return f"--read {shlex.quote(f'{name}={value}')}"

    ways = [
        f"{' '.join(read(*pair) for pair in answer.reading.items())}    {answer.text}"
        for answer in error.answers
    ]
    ways += [read(name, "VALUE") for name in error.fields]
    return "\n  ".join(["\nGive one of:", *ways]) if ways else ""


def _write_table(destination: Destination, name: str, content: bytes) -> None:
    with destination.staging() as folder:
        (folder / name).write_bytes(content)


@app.command()
def cluster(
    audio: AudioPath,
    out: Annotated[Path, Option(help="The folder for units.csv and summary.json.")],
    units: Annotated[
        Path | None, Option(help="A table of units. Without one, they are found.")
    ] = None,
    clips: Annotated[bool, Option("--clips", help="Take each file as one unit.")] = False,
    preset: Annotated[Preset | None, Option(help="[default: auto]")] = None,
    method: Annotated[ClusterMethod | None, Option(help="[default: the preset's]")] = None,
    k: Annotated[int | None, Option(help="The number of types. Without it, it is chosen.")] = None,
    seed: Annotated[int | None, Option(help="[default: 0]")] = None,
    settings: Annotated[Path | None, Option(help="A JSON file of further settings.")] = None,
    label: LabelOption = None,
    read: ReadingOption = None,
    channel: ChannelOption = None,
    cache: Annotated[
        Path | None, Option(help="A folder that keeps the slow steps, for the next run.")
    ] = None,
) -> None:
    """Sort units into types."""
    if units and clips:
        raise InputError("Give either --units or --clips, not both.")
    destination = Destination("cluster", out, [units, audio])
    destination.check(["units.csv", "summary.json", "tree.nwk", "report.html", "settings.json"])
    with songtree.Recordings(audio) as recordings:
        rows = None
        if units:
            rows = songtree.read_units(units, recordings, label=label, **_reading(read, channel))
        elif clips:
            rows = songtree.read_clips(recordings, channel=channel)
        result = songtree.cluster(
            recordings,
            rows,
            preset=preset,
            k=k,
            method=method,
            seed=seed,
            channel=channel if rows is None else None,
            settings=settings,
            cache=cache,
            progress=_progress(),
        )
        with destination.staging() as folder:
            summary = result.save(folder)
    clustered = count(len(result.clustering.kept), "unit")
    _say(f"{clustered} in {count(result.k, 'cluster')}: {out / 'units.csv'}")
    for line in [result.advice.sentence, *summary["cautions"]]:
        _say(line)
    if result.left_out:
        _say(f"{count(len(result.left_out), 'unit')} left out; summary.json says why.")


@app.command()
def segment(
    audio: AudioPath,
    out: Annotated[Path, Option(help="The CSV file to write.")],
    preset: Preset = "auto",
    channel: ChannelOption = None,
) -> None:
    """Find the units in recordings."""
    from songtree.scripting.units import as_table

    destination = Destination("segment", out.parent, [audio])
    destination.check([out.name])
    rows = songtree.segment(audio, preset=preset, channel=channel, progress=_progress())
    _write_table(destination, out.name, as_table(rows, "csv")[0])
    _say(f"{count(len(rows), 'unit')}: {out}")


@app.command()
def convert(
    table: Annotated[Path, Argument(metavar="TABLE", help="A table of units in any format.")],
    to: Annotated[TableFormat, Option(help="The format to write.")] = "csv",
    out: Annotated[Path | None, Option(help="A file to write, in place of the output.")] = None,
    audio: Annotated[Path | None, Option(help="The recordings, for tables that need them.")] = None,
    label: LabelOption = None,
    read: ReadingOption = None,
    channel: ChannelOption = None,
) -> None:
    """Write a table of units in another format, to standard output."""
    from songtree.scripting.units import as_table

    recordings = songtree.Recordings(audio) if audio else None
    rows = songtree.read_units(table, recordings, label=label, **_reading(read, channel))
    converted, suffix = as_table(rows, to, recordings)
    if suffix == ".zip":
        _say("That format needs several files here, so the result is a zip file.")
    if out:
        _write_table(Destination("convert", out.parent, [table]), out.name, converted)
    else:
        sys.stdout.buffer.write(converted)


@app.command()
def structure(
    table: Annotated[Path, Argument(metavar="TABLE", help="A table of labelled units.")],
    out: Annotated[Path, Option(help="The folder for structure.json.")],
    bout_gap_s: Annotated[float | None, Option(help="The silence that ends a bout.")] = None,
    fewest_repeats: Annotated[int, Option(help="How often a phrase must be sung.")] = 3,
    label: LabelOption = None,
    read: ReadingOption = None,
) -> None:
    """Find the phrases and themes of labelled song, and compare the songs."""
    rows = songtree.read_units(table, label=label, **_reading(read, None))
    if not any(row.labels["label"] for row in rows):
        raise InputError(f"{table.name} has no labels. Name their column with --label.")
    song = songtree.structure(rows, bout_gap_s=bout_gap_s, fewest_repeats=fewest_repeats)
    with Destination("structure", out, [table]).staging() as folder:
        song.save(folder)
    _say(f"{song.describe()}: {out / 'structure.json'}")


def main() -> None:
    try:
        app()
    except UnclearTableError as error:
        sys.exit(f"songtree: {error}{_options(error)}")
    except InputError as error:
        sys.exit(f"songtree: {error}")
    except ValidationError as error:
        sys.exit(f"songtree: {explain(error.errors())}")
    except OSError as error:
        sys.exit(f"songtree: {error}")
