"""The length of a dismissed unit"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "dismissals", sa.Column("length_s", sa.Double(), server_default="0", nullable=False)
    )
