"""Records of people's corrections: answers, reversals, hand-made clusters and imported tables."""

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
    op.add_column(
        "dismissals", sa.Column("length_s", sa.Double(), server_default="0", nullable=False)
    )
    op.add_column("recordings", sa.Column("copies", sa.JSON(), nullable=False, server_default="[]"))
    op.create_table(
        "imported_tables",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("recording_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id", "recording_id"],
            ["recordings.project_id", "recordings.id"],
            name=op.f("fk_imported_tables_recordings"),
        ),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_imported_tables_projects"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "id", name=op.f("pk_imported_tables")),
    )
    op.create_index(
        op.f("ix_imported_tables_project_id_recording_id"),
        "imported_tables",
        ["project_id", "recording_id"],
    )
