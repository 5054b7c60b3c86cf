"""The service as users run it, through kills, outages, a full disk, and a restore."""

import itertools
import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from lines import towers, weather
from postgres import PROGRAMS
from serving import bearer, eventually, ice

from spanwatch.service.errors import DatabaseError
from spanwatch.service.store.database import VERSION_TABLE, Database
from spanwatch.service.store.schema import metadata
from spanwatch.tables.write import write_table

KILLS = int(os.environ.get("SPANWATCH_TEST_KILLS", 2))
LINE = ("--line", "line.csv")


def recently(hours):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(hours=hours)


def test_the_migrations_give_the_schema(database):
    with closing(Database(database)) as opened:
        opened.migrate()
        opened.migrate()
        with opened.reading() as connection:
            context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
            assert compare_metadata(context, metadata) == []


def test_a_newer_or_a_foreign_database_is_left_alone(database):
    with closing(Database(database)) as opened:
        opened.migrate()
        for change, words in (
            (f"UPDATE {VERSION_TABLE} SET version_num = '999'", "newer spanwatch"),
            (f"DROP TABLE {VERSION_TABLE}", "another program"),
        ):
            with opened.writing() as connection:
                connection.execute(sa.text(change))
            with pytest.raises(DatabaseError, match=words):
                opened.migrate()


def test_only_one_watcher_runs(database):
    with closing(Database(database)) as first, closing(Database(database)) as second:
        with first.as_sole_watcher() as held, second.as_sole_watcher() as refused:
            assert (bool(held), refused) == (True, None)

        def is_free():
            with second.as_sole_watcher() as claim:
                return claim

        assert eventually(is_free)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Give --line LINE or --demo"),
        (("--line", "absent.csv"), "cannot be opened"),
        ((*LINE, "--database", "line.csv"), "not a database"),
        ((*LINE, "--database", "no/such.db"), "does not exist"),
        ((*LINE, "--database", "mysql://x/y"), "postgresql://"),
        ((*LINE, "--workers", 2), "needs PostgreSQL"),
        ((*LINE, "--alert-at", 0), "from 1 to 6"),
        ((*LINE, "--webhook", "ftp://127.0.0.1"), "https://"),
        ((*LINE, "--webhook", "http://127.0.0.1"), "SPANWATCH_WEBHOOK_SECRET"),
    ],
)
def test_a_bad_start_says_why(spanwatch, arguments, words):
    write_table(towers(), "line.csv")
    finished = spanwatch("serve", "--port", 0, *arguments)
    assert (finished.status, words in finished.err) == (2, True)


def test_a_token_is_made_and_shown_only_once(serve):
    first = serve(*LINE, token="")
    (token,) = re.findall(r"sw_\S+", first.log.read_text())
    first.process.send_signal(signal.SIGTERM)
    assert first.process.wait(30) == 0
    second = serve(*LINE, token="")
    assert "sw_" not in second.log.read_text()
    assert second.client.get("/api/tokens").status_code == 401
    assert second.client.get("/api/tokens", headers=bearer(token)).status_code == 200


def test_a_kill_under_load_loses_no_reading_and_no_alert(serve, database, receiver, tmp_path):
    """Each batch is a sensor of its own with one episode, so each must have its own alert."""
    arguments = *LINE, "--database", database, "--webhook", receiver.url
    numbers, acknowledged, chance, start = itertools.count(), set(), random.Random(0), recently(2)

    def load(client):
        with suppress(httpx2.TransportError):
            for _ in range(400):
                rows = ice(0, 9, 0, 0, 0, wire=(wire := f"w{next(numbers)}"), start=start)
                if client.post("/api/readings", json=rows).status_code == 200:
                    acknowledged.add(wire)
                time.sleep(0.01)

    for _ in range(KILLS):
        served = serve(*arguments)
        before, sent = len(acknowledged), len(receiver.taken)
        senders = [threading.Thread(target=load, args=(served.client,)) for _ in range(2)]
        for sender in senders:
            sender.start()
        eventually(lambda a=before, b=sent: len(acknowledged) > a and len(receiver.taken) > b)
        time.sleep(chance.uniform(0, 0.3))
        served.kill()
        for sender in senders:
            sender.join()

    served = serve(*arguments)
    served.settle()
    stored = [row["wire"] for row in served.every("/api/readings")]
    assert set(stored) >= acknowledged
    assert len(stored) == 5 * len(set(stored))
    alerts = served.every("/api/alerts?kind=level")
    assert sorted(each["wire"] for each in alerts) == sorted(set(stored))
    eventually(lambda: not served.get("/api/status")["waiting_webhooks"], 300)
    raised = {each["data"]["id"] for each in receiver.taken if each["type"] == "alert.raised"}
    assert raised >= {each["id"] for each in alerts}
    print(f"{KILLS} kills, {len(acknowledged)} batches acknowledged, {len(alerts)} alerts")


def test_workers_give_503_in_an_outage_and_then_recover(serve, postgres):
    served = serve(*LINE, "--database", postgres.new_database(), "--workers", 2)
    served.post("/api/readings", ice(1, start=recently(0.5)))
    served.settle()
    postgres.crash()
    try:
        failed = served.client.post("/api/readings", json=ice(9, start=recently(0)))
        assert (failed.status_code, failed.headers["retry-after"]) == (503, "5")
        assert {served.client.get(p).status_code for p in ("/healthz", "/", "/api/spans")} == {503}
    finally:
        postgres.start()
    served.post("/api/readings", ice(9, start=recently(0)))
    assert eventually(lambda: served.get("/api/alerts"))[0]["level"] == 3
    assert len(served.get("/api/readings")) == 2
    assert "spanwatch_readings_stored_total 2.0" in served.client.get("/metrics").text
    assert "Traceback" not in served.log.read_text()


def test_a_full_disk_corrupts_nothing(serve, tmp_path):
    """A limit on the size of files stands in for the disk's end."""
    served, start, stored = serve(*LINE), recently(2000), 0
    served.settle()
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (1_500_000, resource.RLIM_INFINITY))
    for batch in range(100):
        rows = ice(*[1] * 2000, wire=f"w{batch}", step=0.001, start=start)
        if (answer := served.client.post("/api/readings", json=rows)).status_code != 200:
            break
        stored += 2000
    assert (answer.status_code, stored > 0) == (503, True)
    assert len(served.every("/api/readings")) == stored
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert served.post("/api/readings", rows)["stored"] == 2000
    served.kill()
    with closing(sqlite3.connect(tmp_path / "spanwatch.db")) as opened:
        assert opened.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_backup_of_a_running_service_restores_everything(start, database, spanwatch, request):
    service = start(database)
    service.forecast(weather((48, {})))
    service.feed(ice(1, 9), now=0.5)
    service.post("/api/alerts/1/acknowledge")
    service.post("/api/tokens", {"name": "Ann", "role": "read"})
    paths = [
        "/api/readings",
        "/api/spans",
        "/api/alerts/1",
        "/api/tokens",
        "/api/outlook?span=T1-T2",
    ]
    before = list(map(service.get, paths))
    if database.startswith("postgresql"):
        assert "pg_dump" in spanwatch("backup", "--database", database, "--out", "copy").err
        restored = request.getfixturevalue("postgres").new_database()
        subprocess.run(
            [PROGRAMS / "pg_dump", "--format=custom", "--file=copy", database], check=True
        )
        subprocess.run([PROGRAMS / "pg_restore", f"--dbname={restored}", "copy"], check=True)
    else:
        assert spanwatch("backup", "--out", "spanwatch.db").status == 2
        restored = "copy.db"
        assert spanwatch("backup", "--out", restored).status == 0
    service = start(restored)
    service.run_to(0.5)
    assert list(map(service.get, paths)) == before
    service.feed(ice(9, site="T4", first=0.5), now=0.5)
    assert [each["site"] for each in service.alerts("level")] == ["T2", None, "T4"]
