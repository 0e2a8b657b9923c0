from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from songtree.service.db import InProject, refers


class ImportedTable(InProject):
    """What a table said of one recording when it was imported.

    When it comes again, this tells a row that was corrected from a unit that was corrected here.
    """

    __tablename__ = "imported_tables"
    __table_args__ = (
        refers("recording_id", "recordings"),
        Index(None, "project_id", "recording_id"),
    )

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    recording_id: Mapped[int]
    name: Mapped[str]
    content: Mapped[dict[str, Any]]
    """`sets` has each label column with the id of the label set that it went to. `rows` has each
    row's unit id, channel, onset, offset, low and high frequency, and then its labels."""
