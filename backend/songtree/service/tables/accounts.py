from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from songtree.service.db import Base, now

Role = Literal["viewer", "annotator", "owner"]
TokenKind = Literal["session", "api", "password"]


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    """In lower case. Edits are attributed to it, so it is never changed or given to another."""
    password_hash: Mapped[str | None]
    administrator: Mapped[bool] = mapped_column(default=False)
    disabled: Mapped[bool] = mapped_column(default=False)


class Token(Base):
    """A secret that stands for a user: in a cookie, in a script, or in a link to set a password."""

    __tablename__ = "tokens"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """The secret's SHA-256. The secret itself is shown once and never stored."""
    user_name: Mapped[str] = mapped_column(ForeignKey("users.name"), index=True)
    kind: Mapped[TokenKind] = mapped_column(Text)
    purpose: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]


class Member(Base):
    __tablename__ = "members"

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    user_name: Mapped[str] = mapped_column(ForeignKey("users.name"), primary_key=True)
    role: Mapped[Role] = mapped_column(Text)
    blind_set_id: Mapped[int | None]
    """While set, the member sees only this blind sample. Deleting the sample does not lift that."""
