"""Recordings, settings and places for files, from whichever form a caller has them in."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from songtree.errors import InputError, explain
from songtree.folders import Recordings

AudioLike = Recordings | Path | str
"""Recordings, or the path of a file or a folder of them."""

Model = TypeVar("Model", bound=BaseModel)


def recordings_of(audio: AudioLike) -> Recordings:
    if isinstance(audio, Recordings):
        return audio
    if not isinstance(audio, Path | str):
        raise InputError(
            f"Give the recordings first, as a path or as Recordings, not {type(audio).__name__}."
        )
    return Recordings(audio)


def settings_of(
    model: type[Model], base: Model | Path | str | None, keywords: Mapping[str, Any]
) -> Model:
    """`base`, or the JSON file of that name, under those keywords that are not None."""
    try:
        if isinstance(base, Path | str):
            base = model.model_validate_json(Path(base).read_bytes())
        # A misspelt name is refused even when its value is None.
        given = {n: v for n, v in keywords.items() if v is not None or n not in model.model_fields}
        return model.model_validate((base.model_dump() if base else {}) | given)
    except ValidationError as error:
        raise InputError(explain(error.errors())) from None


def channel_index(channel: int | None) -> int | None:
    if channel is not None and channel < 1:
        raise InputError(f"There is no channel {channel}: channels count from 1.")
    return None if channel is None else channel - 1


@contextmanager
def files_for(folder: Path, overwrite: bool) -> Iterator[Path]:
    """A folder to write into. Its files move to `folder` once all are whole and have room."""
    with TemporaryDirectory(prefix="songtree-") as scratch:
        yield Path(scratch)
        places = {made: folder / made.name for made in sorted(Path(scratch).iterdir())}
        for place in places.values():
            if place.is_dir():
                raise InputError(f"{place} is a folder, so no file can take its name.")
            if place.exists() and not overwrite:
                raise InputError(f"{place} exists. Choose another place, or pass overwrite=True.")
        folder.mkdir(parents=True, exist_ok=True)
        for made, place in places.items():
            shutil.move(made, place)
