import os
from contextlib import ExitStack, closing

import pytest
from postgres import PROGRAMS, Postgres
from receiver import Receiver
from serving import LINE, Served, Service

from spanwatch.tables.write import write_table


@pytest.fixture(scope="session")
def postgres():
    if PROGRAMS is None:
        if os.environ.get("SPANWATCH_TEST_POSTGRESQL") == "required":
            pytest.fail("PostgreSQL is not installed")
        pytest.skip("PostgreSQL is not installed, so storage was tested on SQLite alone")
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "spanwatch.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def start(tmp_path):
    """Start the service in this process, on SQLite unless a database is given."""
    with ExitStack() as stack:

        def started(database=None, **settings):
            service = Service(tmp_path, database or str(tmp_path / "spanwatch.db"), **settings)
            return stack.enter_context(closing(service))

        yield started


@pytest.fixture
def service(start, database):
    return start(database)


@pytest.fixture
def serve(tmp_path):
    """Run `spanwatch serve` in a folder that has a `line.csv`."""
    write_table(LINE, tmp_path / "line.csv")
    with ExitStack() as stack:
        yield lambda *arguments, **how: stack.enter_context(
            closing(Served(tmp_path, *arguments, **how))
        )


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("SPANWATCH_WEBHOOK_SECRET", "whsec_c3BhbndhdGNoLXRlc3RzLXNlY3JldC0x")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(Receiver()) as server:
        yield server
