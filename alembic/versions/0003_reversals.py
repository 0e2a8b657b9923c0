"""What edits reverse, clusters made by hand, and songs cleared of phrases"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "cleared_songs",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("label_set_id", sa.Integer(), nullable=False),
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "label_set_id"],
            ["label_sets.project_id", "label_sets.id"],
            name=op.f("fk_cleared_songs_label_sets"),
        ),
        sa.ForeignKeyConstraint(
            ["project_id", "recording_id"],
            ["recordings.project_id", "recordings.id"],
            name=op.f("fk_cleared_songs_recordings"),
        ),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_cleared_songs_projects"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "project_id", "label_set_id", "recording_id", name=op.f("pk_cleared_songs")
        ),
    )
    op.create_table(
        "hand_clusters",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("nodes", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "run_id"],
            ["runs.project_id", "runs.id"],
            name=op.f("fk_hand_clusters_runs"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_hand_clusters_projects"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "run_id", "nodes", name=op.f("pk_hand_clusters")),
    )
    with op.batch_alter_table("edits", schema=None) as batch_op:
        batch_op.add_column(sa.Column("reverses", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(
            sa.Column("restores", sa.Boolean(), nullable=False, server_default=sa.false())
        )
        batch_op.add_column(sa.Column("run_id", sa.Integer(), nullable=True))
