"""Copies a SQLite database whole, while the service runs."""

import sqlalchemy as sa

from spanwatch.files import PathLike, check_output, replacing
from spanwatch.service.errors import DatabaseError
from spanwatch.service.store.database import VERSION_TABLE, Database, cause_of


def back_up(database: str, out: PathLike) -> None:
    """Write a consistent copy, which can be served as it is."""
    source = Database(database)
    if source.file is None:
        raise DatabaseError("Back PostgreSQL up with: pg_dump --format=custom --file=FILE URL")
    if not source.file.is_file():
        raise DatabaseError(f"There is no database {source}. Name it with --database.")
    check_output(out, others=[f"{source.file}{part}" for part in ("", "-wal", "-shm")])
    try:
        with source.reading() as connection, replacing(out) as draft:
            if not sa.inspect(connection).has_table(VERSION_TABLE):
                raise DatabaseError(f"{source} is not a spanwatch database.")
            draft.touch(0o600)
            connection.execute(sa.text("VACUUM INTO :file"), {"file": str(draft)})
    except sa.exc.SQLAlchemyError as error:
        raise DatabaseError(f"{source} could not be copied: {cause_of(error)}") from error
    finally:
        source.close()
