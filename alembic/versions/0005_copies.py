"""The other names of a recording."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("recordings", sa.Column("copies", sa.JSON(), nullable=False, server_default="[]"))
