from sqlalchemy import JSON, BigInteger, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from songtree.audio.source import Audio
from songtree.errors import NotFoundError
from songtree.service.db import InProject, find
from songtree.service.storage import ProjectFiles


class Recording(InProject):
    """An audio file, known by the hash of its bytes and never altered."""

    __tablename__ = "recordings"
    __table_args__ = (UniqueConstraint("project_id", "sha256"),)

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    name: Mapped[str]
    sha256: Mapped[str]
    rate_hz: Mapped[int]
    channels: Mapped[int]
    frames: Mapped[int] = mapped_column(BigInteger)
    decoded: Mapped[bool]
    """Whether it is read through a seekable copy."""
    fields: Mapped[dict[str, str]]
    """Free metadata, such as site, date and singer."""
    removed: Mapped[bool]
    """Its audio is kept until an owner frees it, so that undo works and older runs stay audible."""
    copies: Mapped[list[str]] = mapped_column(JSON, default=list)
    """Its earlier names and those of identical files, by which tables may still mean it."""

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def audio(self, files: ProjectFiles) -> Audio:
        path = files.seekable(self.sha256, self.decoded)
        return Audio(path, self.rate_hz, self.channels, self.frames, name=self.name)


def recordings_of(session: Session, project_id: int, *, removed: bool = False) -> list[Recording]:
    """A project's recordings by name, with the removed ones too if asked."""
    query = select(Recording).filter_by(project_id=project_id)
    if not removed:
        query = query.filter_by(removed=False)
    # Sorted here, as the two databases collate differently and a run's result follows this order.
    return sorted(session.scalars(query), key=lambda recording: (recording.name, recording.id))


def live_recording(db: Session, project_id: int, recording_id: int) -> Recording:
    recording = find(db, Recording, project_id, recording_id)
    if recording.removed:
        raise NotFoundError(f"{recording.name} has been removed from this project.")
    return recording
