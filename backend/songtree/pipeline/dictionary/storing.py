"""The dictionary file: NumPy arrays and one JSON record in an `.npz`, with no pickle."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from songtree.analysis.features.projections import Projection
from songtree.analysis.hmm.models import Models
from songtree.errors import InputError, explain
from songtree.pipeline.dictionary.exemplars import PICTURE_SHAPE, Exemplars
from songtree.pipeline.dictionary.matching import TypeMatcher, TypeModels
from songtree.pipeline.dictionary.schemas import MAX_TYPES, TypeSummary
from songtree.pipeline.settings import Recipe, StrictModel

FORMAT = 1
MAX_FILE_BYTES = 250_000_000
"""The limit for the file, and for its contents once unpacked."""

_MAX_RECORD_BYTES = 4_000_000
_MAX_MEMBERS = 50
_LARGEST = 1e15
_MOST_OVERLAP = 16
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    TokenError,
    ValueError,
)


class _Version(BaseModel):
    songtree_dictionary: int = Field(ge=1)


class _Record(_Version, StrictModel):
    types: list[TypeSummary] = Field(min_length=1, max_length=MAX_TYPES)
    recipe: Recipe
    calibration: str = Field(max_length=2000)
    least_margin: float = Field(ge=0)
    rate_hz: int = Field(ge=1, le=10_000_000)
    picture_s: float = Field(gt=0)


@dataclass(frozen=True, eq=False)
class Parts:
    """All that a dictionary's file holds."""

    types: list[TypeSummary]
    recipe: Recipe
    transform: Projection
    matcher: TypeMatcher
    """Its model i is that of `types[i]`."""
    exemplars: Exemplars
    calibration: str


def save(dictionary: Parts, path: Path) -> None:
    matcher, exemplars = dictionary.matcher, dictionary.exemplars
    record = _Record(
        songtree_dictionary=FORMAT,
        types=dictionary.types,
        recipe=dictionary.recipe,
        calibration=dictionary.calibration,
        least_margin=matcher.least_margin,
        rate_hz=exemplars.rate_hz,
        picture_s=exemplars.picture_s,
    )
    arrays: dict[str, Any] = {
        name: value
        for part in (dictionary.transform, matcher.models.hmms, matcher.models, matcher, exemplars)
        for name, value in vars(part).items()
        if isinstance(value, np.ndarray)
    }
    arrays["record"] = np.frombuffer(record.model_dump_json().encode(), np.uint8)
    # Given a path, NumPy would add its own suffix.
    with path.open("wb") as out:
        np.savez_compressed(out, **arrays)


def load(path: Path, name: str) -> Parts:
    try:
        return _parts(_unpack(path))
    except ValidationError as error:
        cause = f"Its description is damaged. {explain(error.errors())}"
    except InputError as error:
        cause = str(error)
    except _UNREADABLE:
        cause = "It is another kind of file, or it is damaged or cut short."
    raise InputError(f"{name} cannot be read as a songtree dictionary. {cause}")


def _unpack(path: Path) -> dict[str, NDArray[Any]]:
    limit = f"the limit is {MAX_FILE_BYTES // 1_000_000} MB"
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"It is too large: {limit}.")
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > _MAX_MEMBERS or "record.npy" not in archive.namelist():
            raise InputError("It is another kind of archive.")
        # Python bounds what it unpacks at once only for these two methods.
        if {each.compress_type for each in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise InputError("It was packed again with another kind of compression.")
        if sum(member.file_size for member in members) > MAX_FILE_BYTES:
            raise InputError(f"It is too large once unpacked: {limit}.")
        arrays = {}
        for member in members:
            with archive.open(member) as packed:
                array = np.lib.format.read_array(packed, allow_pickle=False)  # type: ignore[no-untyped-call]
            arrays[member.filename.removesuffix(".npy")] = array
        return arrays


def _record(stored: NDArray[Any]) -> _Record:
    if stored.nbytes > _MAX_RECORD_BYTES:
        raise InputError("Its description is too long.")
    text = stored.tobytes()
    if _Version.model_validate_json(text).songtree_dictionary > FORMAT:
        raise InputError("A newer version of songtree made it. Update songtree to open it.")
    record = _Record.model_validate_json(text)
    recipe = record.recipe
    if len({each.name for each in record.types}) < len(record.types):
        raise InputError("Two of its types have the same name.")
    if recipe.low_hz >= recipe.high_hz or recipe.hearing_low_hz >= recipe.hearing_high_hz:
        raise InputError("Its lowest frequency does not lie below its highest.")
    if recipe.window_s > _MOST_OVERLAP * recipe.hop_s:
        raise InputError(f"Its window is more than {_MOST_OVERLAP} steps long.")
    return record


def _parts(arrays: Mapping[str, NDArray[Any]]) -> Parts:
    def take(name: str, kind: type, *shape: int | None, least: float = -_LARGEST) -> NDArray[Any]:
        """`None` in the shape stands for any size but 0."""
        if name not in arrays:
            raise InputError(f"Its part “{name}” is missing.")
        array = arrays[name]
        sizes = zip(shape, array.shape, strict=False)
        fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in sizes)
        if array.dtype != kind or not fits or not array.size:
            raise InputError(f"Its part “{name}” has the wrong shape or kind of number.")
        if not (least <= array.min().item() and array.max().item() <= _LARGEST):
            raise InputError(f"Its part “{name}” holds numbers that are not finite or possible.")
        return np.ascontiguousarray(array)

    record = _record(take("record", np.uint8, None))
    recipe, count = record.recipe, len(record.types)
    inputs, extras = recipe.level_width, recipe.feature_set.extras
    # Features with extras are complete before the transform, which passes them on.
    basis = take("basis", np.float64, inputs, inputs if extras else None)
    width = (basis.shape[1] - extras) * (1 + recipe.deltas) + extras
    if basis.shape[1] > inputs:
        raise InputError("It has more features than frequency bands.")
    transform = Projection(take("centre", np.float64, inputs), basis)
    shape = count, recipe.states, width
    models = Models(
        take("start", np.float64, count, recipe.states, least=0),
        take("transitions", np.float64, count, recipe.states, recipe.states, least=0),
        take("means", np.float64, *shape),
        take("variances", np.float64, *shape, least=1e-30),
    )
    if not all(np.allclose(odds.sum(axis=-1), 1) for odds in (models.start, models.transitions)):
        raise InputError("The probabilities in its models do not add up to 1.")
    matcher = TypeMatcher(
        TypeModels(
            models,
            take("log_length", np.float64, count),
            take("length_spread", np.float64, count, least=1e-9),
        ),
        take("typical", np.float64, count),
        take("tolerance", np.float64, count, least=1e-9),
        record.least_margin,
    )
    shown = sum(each.exemplars for each in record.types)
    lengths = take("lengths", np.int64, shown, least=1)
    exemplars = Exemplars(
        record.rate_hz,
        record.picture_s,
        take("samples", np.int16, int(lengths.sum())),
        lengths,
        take("shades", np.uint8, shown, *PICTURE_SHAPE),
        take("palette", np.uint8, 3 * 256),
    )
    return Parts(record.types, recipe, transform, matcher, exemplars, record.calibration)
