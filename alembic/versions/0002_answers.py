"""Answers to suggestions; runs are held against their frozen units, not a digest"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "answers",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("label_set_id", sa.Integer(), nullable=False),
        sa.Column("unit_id", sa.Integer(), nullable=False),
        sa.Column("response", sa.Text(), nullable=False),
        sa.Column("suggestion", sa.Text(), nullable=False),
        sa.Column("last_run", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_answers_projects"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(
            "project_id",
            "label_set_id",
            "unit_id",
            "response",
            "suggestion",
            name=op.f("pk_answers"),
        ),
    )
    op.drop_column("runs", "units_digest")
