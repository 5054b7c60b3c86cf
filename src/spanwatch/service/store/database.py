"""Opens the database, brings it up to date, and hands out transactions that are durable."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
lazy from alembic import command
lazy from alembic.config import Config
lazy from alembic.util import CommandError

from spanwatch.files import check_output
from spanwatch.service.errors import DatabaseError

OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
"""What a stopped server, a lost connection, a long lock or a full disk raises."""
VERSION_TABLE = "spanwatch_version"
_WAIT_S = 10
_MIGRATING, _WATCHING = 0x5350_0001, 0x5350_0002


def url_of(given: str) -> sa.URL:
    """Return the URL for a file's name, or for a SQLite or PostgreSQL URL."""
    try:
        url = sa.make_url(given) if "://" in given else sa.URL.create("sqlite", database=given)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise DatabaseError("--database is not a sound URL.") from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise DatabaseError("--database must be a SQLite file, or begin with postgresql://.")


def cause_of(error: sa.exc.SQLAlchemyError) -> str:
    """Return the driver's own words, without the statement and its values."""
    return str(getattr(error, "orig", error)).strip().splitlines()[0]


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """Return an insert that can say what to do about a key that is taken."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def put(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, each in place of any with its primary key."""
    if rows:
        new, keys = insert(connection, table), table.primary_key.columns
        others = {name: new.excluded[name] for name in rows[0] if name not in keys}
        connection.execute(new.on_conflict_do_update(index_elements=keys, set_=others), rows)


def update(connection: sa.Connection, table: sa.Table, rows: Mapping[int, dict[str, Any]]) -> None:
    """Set the same columns in several rows, which are given by their ids."""
    if rows:
        connection.execute(
            table.update().where(table.c.id == sa.bindparam("which")),
            [values | {"which": which} for which, values in sorted(rows.items())],
        )


class Database:
    """One process's connections."""

    def __init__(self, given: str) -> None:
        self.url = url_of(given)
        self.file = Path(str(self.url.database)) if self.url.drivername == "sqlite" else None
        self.engine = _sqlite_engine(self.url) if self.file else _postgresql_engine(self.url)
        # Threads queue here, since SQLite makes those that it turns away sleep and try again.
        self._turn = threading.Lock() if self.file else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Yield a connection that holds up no writer."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Yield a transaction. Once the block has ended, all of it is on the disk."""
        with self._turn, self.engine.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        """Drop the connections."""
        self.engine.dispose()

    def migrate(self) -> None:
        """Make the tables, or bring an earlier release's up to date, wholly or not at all."""
        if self.file and not self.file.exists():
            check_output(self.file)
            self.file.touch(0o600)
        try:
            with self.reading() as connection:
                tables = sa.inspect(connection).get_table_names()
                if tables and VERSION_TABLE not in tables:
                    raise DatabaseError(
                        f"{self} holds another program's tables. Name an empty database."
                    )
                if self.file:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self.writing() as connection:
                if not self.file:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATING)))
                command.upgrade(migrations_on(connection), "head")
        except CommandError as error:
            raise DatabaseError(f"{self} is from a newer spanwatch. Upgrade spanwatch.") from error
        except sa.exc.SQLAlchemyError as error:
            raise DatabaseError(f"{self} cannot be opened: {cause_of(error)}") from error

    @contextmanager
    def as_sole_watcher(self) -> Iterator[Callable[[], object] | None]:
        """Yield a check that raises once the claim is lost, or None if another process has it."""
        if self.file:
            with closing(sqlite3.connect(f"{self.file.resolve()}-watcher", timeout=0)) as lock:
                try:
                    lock.execute("PRAGMA journal_mode = OFF")
                    lock.execute("BEGIN EXCLUSIVE")
                except sqlite3.OperationalError:
                    yield None
                else:
                    yield lambda: None
            return
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            try:
                claimed = connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_WATCHING)))
                yield (lambda: connection.exec_driver_sql("SELECT 1")) if claimed else None
            finally:
                connection.invalidate()  # the claim ends with the connection

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))


def migrations_on(connection: sa.Connection) -> Config:
    """Return Alembic's settings for our migrations on a connection."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "spanwatch.service.store:migrations")
    return config


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url, connect_args={"timeout": _WAIT_S, "isolation_level": None}, pool_size=8,
        max_overflow=-1, pool_use_lifo=True, hide_parameters=True,
    )  # fmt: skip

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA cache_size = -16000")
        # Each sensor has a page of its own, so one batch can fill the usual log of 1,000.
        connection.execute("PRAGMA wal_autocheckpoint = 8000")

    return engine


def _postgresql_engine(url: sa.URL) -> sa.Engine:
    patience = {"connect_timeout": 3, "tcp_user_timeout": 1000 * _WAIT_S, "keepalives_idle": 5}
    engine = sa.create_engine(
        url, connect_args=patience, pool_size=8, max_overflow=8, pool_timeout=_WAIT_S,
        pool_pre_ping=True, hide_parameters=True,
    )  # fmt: skip

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        # A server that is tuned for speed would confirm what is not yet on its disk.
        connection.execute(
            "SELECT set_config('synchronous_commit', 'on', false)"
            " WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()

    return engine
