"""A project's units in the form in which runs freeze them, and how two such lists differ."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.service.results.job import UNIT_FIELDS, Job, Units
from songtree.service.tables.recordings import recordings_of
from songtree.service.tables.units import Unit


def current_units(db: Session, project_id: int) -> Units:
    columns = (getattr(Unit, name) for name in UNIT_FIELDS.names or ())
    rows = db.execute(select(*columns).filter_by(project_id=project_id))
    return np.fromiter((tuple(row) for row in rows), UNIT_FIELDS)


def recording_names(db: Session, project_id: int, job: Job) -> list[str]:
    """Of each of a job's units, as its recording is called now."""
    names = {each.id: each.name for each in recordings_of(db, project_id, removed=True)}
    then = zip(job.units["recording_id"].tolist(), job.recording_names(), strict=True)
    return [names.get(recording_id, name) for recording_id, name in then]


def units_in(units: Units, recording_ids: Sequence[int] | None) -> Units:
    return units if recording_ids is None else units[np.isin(units["recording_id"], recording_ids)]


def moved(then: Units, now: Units) -> set[int]:
    """The ids of the units that are still there, but differ in anything that `then` records."""
    _, old, new = np.intersect1d(then["id"], now["id"], assume_unique=True, return_indices=True)
    same = np.ones(len(old), bool)
    for name in then.dtype.names or ():
        a, b = then[name][old], now[name][new]
        same &= (a == b) | (np.isnan(a) & np.isnan(b))
    return set(then["id"][old[~same]].tolist())
