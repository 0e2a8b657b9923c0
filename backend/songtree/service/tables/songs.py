from typing import Literal

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column

from songtree.service.db import InProject, refers

PassageLevel = Literal["phrase", "theme"]


class Passage(InProject):
    """One rendition of a phrase or theme.

    A label set has none until someone first names or corrects one. Until then they are found afresh
    from its labels; from then on they stay as people left them, and only recordings that have none
    and have not been cleared are searched.
    """

    __tablename__ = "passages"
    __table_args__ = (refers("label_set_id", "label_sets"), refers("recording_id", "recordings"))

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    label_set_id: Mapped[int]
    level: Mapped[PassageLevel] = mapped_column(Text)
    name: Mapped[str]
    recording_id: Mapped[int]
    channel: Mapped[int]
    onset_s: Mapped[float]
    offset_s: Mapped[float]


class ClearedSong(InProject):
    """A recording in which someone unmarked every phrase and theme, so that none is found again."""

    __tablename__ = "cleared_songs"
    __table_args__ = (refers("label_set_id", "label_sets"), refers("recording_id", "recordings"))

    label_set_id: Mapped[int] = mapped_column(primary_key=True)
    recording_id: Mapped[int] = mapped_column(primary_key=True)
