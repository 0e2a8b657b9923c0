from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from songtree.service.db import InProject, now


class Edit(InProject):
    """One action by one person, however many rows it changed."""

    __tablename__ = "edits"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    author: Mapped[str]
    made_at: Mapped[datetime] = mapped_column(default=now)
    description: Mapped[str]
    steps: Mapped[bytes] = mapped_column(deferred=True)
    """The rows before and after: one JSON `Step` a line, compressed with zlib."""
    undone: Mapped[bool] = mapped_column(default=False)
    """Whether its effect is taken back at present. Redoing it makes this false again."""
    reverses: Mapped[list[int] | None]
    """For an undo or a redo: the edits that it took back or restored, never themselves such."""
    restores: Mapped[bool] = mapped_column(default=False)
    """Whether it is a redo."""
    run_id: Mapped[int | None]
    """The run that made it, which may since have been deleted."""
