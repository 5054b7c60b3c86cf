"""Alembic runs this to apply the migrations, inside the caller's transaction."""

from alembic import context

from spanwatch.service.store.database import VERSION_TABLE
from spanwatch.service.store.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
