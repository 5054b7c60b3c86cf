"""The tables as they are now. Every change needs a migration, and a test checks that it has one."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()
_Id = BigInteger().with_variant(Integer, "sqlite")


def _id() -> Column[int]:
    return Column("id", _Id, primary_key=True)


sensors = Table(
    "sensors",
    metadata,
    _id(),
    Column("key", Text, nullable=False, unique=True),
    Column("tower", Text, nullable=False, index=True),
    Column("site_key", Text, nullable=False, index=True),
    Column("line", Text),
    Column("site", Text, nullable=False),
    Column("wire", Text),
    Column("retired_at", Double),
    Column("retired_by", Text),
    # The watcher alone writes the rest. `due` is the earliest reading that it has yet to assess.
    Column("due", Double),
    Column("basis", Text),
    Column("last_at", Double),
    Column("silent_at", Double),
    Column("sound_at", Double),
    Column("level", Integer),
    Column("sound_level", Integer),
    Column("sound_ice_mm", Double),
    Column("galloping", Text),
    Column("weighs", Boolean),
    Column("simulated", Boolean),
    Column("radial_ice_mm", Double),
    Column("growth_mm_h", Double),
    Column("hours_to_limit", Double),
    Column("health", Double),
    Column("cause", Text),
    Column("reason", Text),
    Column("flags", Text),
    Column("camera_level", Integer),
    Column("camera_at", Double),
)

readings = Table(
    "readings",
    metadata,
    Column("sensor", Integer, primary_key=True),
    Column("time", Double, primary_key=True),
    Column("digest", BigInteger, primary_key=True),
    Column("content", Text, nullable=False),
    sqlite_with_rowid=False,
)

pictures = Table(
    "pictures",
    metadata,
    _id(),
    Column("sensor", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("digest", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("level", Integer),
    Column("flags", Text),
    Index("ix_pictures_key", "sensor", "time", "digest", unique=True),
)

picture_files = Table(
    "picture_files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("preview", LargeBinary, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# Written with each post, so that no reading can be stored and then never assessed.
changes = Table(
    "changes",
    metadata,
    _id(),
    Column("earliest", Text, nullable=False),
)

# What a sensor's day leaves to later ones.
days = Table(
    "days",
    metadata,
    Column("sensor", Integer, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("first_zero_n", Double),
    Column("zero_n", Double),
    Column("stuck_n", Double),
    Column("hourly_ice", JSON, nullable=False),
    sqlite_with_rowid=False,
)

forecasts = Table(
    "forecasts",
    metadata,
    _id(),
    Column("received_at", Double, nullable=False),
    Column("source", Text, nullable=False),
    Column("first_at", Double, nullable=False),
    Column("last_at", Double, nullable=False),
    Column("merged", Boolean, nullable=False, index=True),
    Column("content", LargeBinary, nullable=False),
)

de_icings = Table(
    "de_icings",
    metadata,
    _id(),
    Column("line", Text, nullable=False),
    Column("span", Text),
    Column("time", Double, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("made_at", Double, nullable=False),
)

# The watcher's results, which it replaces whole.
snapshots = Table(
    "snapshots",
    metadata,
    Column("name", Text, primary_key=True),
    Column("made_at", Double, nullable=False),
    Column("about", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    _id(),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("line", Text),
    Column("site", Text),
    Column("wire", Text),
    Column("span", Text),
    Column("level", Integer),
    Column("message", Text, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("acknowledged_by", Text),
    Column("acknowledged_at", Double),
    Index("ix_alerts_subject", "subject", "ended_at"),
    Index("ix_alerts_open", "ended_at", "kind"),
    Index("ix_alerts_waiting", "acknowledged_at"),
    Index("ix_alerts_span", "line", "span"),
)

alert_events = Table(
    "alert_events",
    metadata,
    _id(),
    Column("alert", BigInteger, nullable=False, index=True),
    Column("event", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("made_by", Text),
    Column("note", Text),
)

outbox = Table(
    "outbox",
    metadata,
    _id(),
    Column("target", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double, nullable=False),
    Column("problem", Text),
    Index("ix_outbox_due", "target", "due"),
)

marks = Table(
    "marks",
    metadata,
    _id(),
    Column("line", Text, nullable=False),
    Column("span", Text),
    Column("site", Text),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double, nullable=False),
    Column("galloping", Boolean),
    Column("level", Integer),
    Column("note", Text),
    Column("made_by", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("withdrawn_by", Text),
    Column("withdrawn_at", Double),
)

tokens = Table(
    "tokens",
    metadata,
    _id(),
    Column("name", Text, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("sites", JSON, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("revoked_at", Double),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token", BigInteger),
    Column("expires_at", Double, nullable=False),
)
