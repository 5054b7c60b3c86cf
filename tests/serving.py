"""The service for tests: in this process on a clock that they set, or as users run it."""

import os
import re
import signal
import subprocess
import sys
import time
from datetime import timedelta

import httpx2
from lines import START, towers
from starlette.testclient import TestClient

from spanwatch.service import Settings
from spanwatch.service.context import Context
from spanwatch.service.watch.loop import Watcher
from spanwatch.service.web.app import create_app
from spanwatch.tables.write import write_table

TOKEN = "a-long-first-token"
LINE = towers((300, 320, 310))


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def at(hours, start=START):
    return (start + timedelta(hours=hours)).isoformat().replace("+00:00", "Z")


def ice(*thicknesses, site="T2", first=0, step=0.5, start=START, **others):
    """Return one reading for each thickness. The line's design ice is 15 mm."""
    return [
        {"time": at(first + n * step, start), "site": site, "radial_ice_mm": mm} | others
        for n, mm in enumerate(thicknesses)
    ]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return found


class Asking:
    def get(self, path, **query):
        answer = self.client.get(path, params=query or None)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def post(self, path, body=None, **query):
        given = {"content": body} if isinstance(body, bytes) else {"json": body}
        answer = self.client.post(path, params=query, **given)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def every(self, path):
        rows = []
        while path:
            answer = self.client.get(path)
            rows += answer.raise_for_status().json()
            path = answer.links.get("next", {}).get("url")
        return rows

    def forecast(self, weather):
        return self.post("/api/forecasts", weather.write_csv().encode())


class Service(Asking):
    """Nothing is assessed until `run_to`."""

    def __init__(self, folder, database, line=LINE, **settings):
        write_table(line, folder / "line.csv")
        self.context = Context(Settings(line=folder / "line.csv", database=database, **settings))
        self.context.now, self.now = lambda: self.now, START.timestamp()
        self.context.database.migrate()
        self.app, self.watcher = create_app(self.context, TOKEN), Watcher(self.context)
        self.client = TestClient(self.app, headers=bearer(TOKEN)).__enter__()

    def close(self):
        self.client.__exit__(None, None, None)
        self.context.database.close()

    def run_to(self, hours, start=START):
        self.now = start.timestamp() + 3600 * hours
        self.watcher.catch_up()

    def feed(self, rows, now):
        self.post("/api/readings", rows)
        self.run_to(now)

    def span(self, name="T1-T2", **query):
        (found,) = self.get("/api/spans", span=name, **query)
        return found

    def alerts(self, kind=None):
        return self.get("/api/alerts", **({"kind": kind} if kind else {}))[::-1]


class Served(Asking):
    """`spanwatch serve` in a process group of its own, on a free port of the loopback address."""

    def __init__(self, folder, *arguments, token=TOKEN, before=None, **variables):
        self.log = folder / "serve.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "spanwatch", "serve", "--port", "0", *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"SPANWATCH_TOKEN": token, "no_proxy": "127.0.0.1"} | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=before,
            )

        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", self.log.read_text())

        self.url = eventually(address)[0]
        self.client = httpx2.Client(
            base_url=self.url, headers=bearer(token) if token else {}, trust_env=False, timeout=60
        )

    def settle(self):
        eventually(lambda: self.get("/api/status")["up_to_date"])

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.kill()
        self.client.close()
