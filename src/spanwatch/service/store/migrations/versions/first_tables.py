"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Make them."""
    op.create_table(
        "alert_events",
        sa.Column("id", _ID, nullable=False),
        sa.Column("alert", sa.BigInteger(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("made_by", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alert_events_alert", "alert_events", ["alert"])
    op.create_table(
        "alerts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("line", sa.Text()),
        sa.Column("site", sa.Text()),
        sa.Column("wire", sa.Text()),
        sa.Column("span", sa.Text()),
        sa.Column("level", sa.Integer()),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double()),
        sa.Column("acknowledged_by", sa.Text()),
        sa.Column("acknowledged_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_alerts_open", "alerts", ["ended_at", "kind"])
    op.create_index("ix_alerts_span", "alerts", ["line", "span"])
    op.create_index("ix_alerts_subject", "alerts", ["subject", "ended_at"])
    op.create_index("ix_alerts_waiting", "alerts", ["acknowledged_at"])
    op.create_table(
        "changes",
        sa.Column("id", _ID, nullable=False),
        sa.Column("earliest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "days",
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("first_zero_n", sa.Double()),
        sa.Column("zero_n", sa.Double()),
        sa.Column("stuck_n", sa.Double()),
        sa.Column("hourly_ice", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("sensor", "day"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "de_icings",
        sa.Column("id", _ID, nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("span", sa.Text()),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "forecasts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("first_at", sa.Double(), nullable=False),
        sa.Column("last_at", sa.Double(), nullable=False),
        sa.Column("merged", sa.Boolean(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_forecasts_merged", "forecasts", ["merged"])
    op.create_table(
        "marks",
        sa.Column("id", _ID, nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.Column("span", sa.Text()),
        sa.Column("site", sa.Text()),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=False),
        sa.Column("galloping", sa.Boolean()),
        sa.Column("level", sa.Integer()),
        sa.Column("note", sa.Text()),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("withdrawn_by", sa.Text()),
        sa.Column("withdrawn_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "outbox",
        sa.Column("id", _ID, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_outbox_due", "outbox", ["target", "due"])
    op.create_table(
        "picture_files",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("preview", sa.LargeBinary(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "pictures",
        sa.Column("id", _ID, nullable=False),
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("level", sa.Integer()),
        sa.Column("flags", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_pictures_key", "pictures", ["sensor", "time", "digest"], unique=True)
    op.create_table(
        "readings",
        sa.Column("sensor", sa.Integer(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sensor", "time", "digest"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sensors",
        sa.Column("id", _ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tower", sa.Text(), nullable=False),
        sa.Column("site_key", sa.Text(), nullable=False),
        sa.Column("line", sa.Text()),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("wire", sa.Text()),
        sa.Column("retired_at", sa.Double()),
        sa.Column("retired_by", sa.Text()),
        sa.Column("due", sa.Double()),
        sa.Column("basis", sa.Text()),
        sa.Column("last_at", sa.Double()),
        sa.Column("silent_at", sa.Double()),
        sa.Column("sound_at", sa.Double()),
        sa.Column("level", sa.Integer()),
        sa.Column("sound_level", sa.Integer()),
        sa.Column("sound_ice_mm", sa.Double()),
        sa.Column("galloping", sa.Text()),
        sa.Column("weighs", sa.Boolean()),
        sa.Column("simulated", sa.Boolean()),
        sa.Column("radial_ice_mm", sa.Double()),
        sa.Column("growth_mm_h", sa.Double()),
        sa.Column("hours_to_limit", sa.Double()),
        sa.Column("health", sa.Double()),
        sa.Column("cause", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("flags", sa.Text()),
        sa.Column("camera_level", sa.Integer()),
        sa.Column("camera_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_sensors_site_key", "sensors", ["site_key"])
    op.create_index("ix_sensors_tower", "sensors", ["tower"])
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("token", sa.BigInteger()),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "snapshots",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", _ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("sites", sa.JSON(), nullable=False),
        sa.Column("made_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
