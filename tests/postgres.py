"""A real PostgreSQL server of the tests' own, which they can stop and start."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

_FOUND = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
PROGRAMS = next((Path(each).resolve().parent for each in _FOUND if each), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="spanwatch-pg-")), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._names = (f"test_{number}" for number in itertools.count())
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        server, name = f"postgresql://tester@127.0.0.1:{self.port}", next(self._names)
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [PROGRAMS / program, *arguments, "-D", self.folder / "data"]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True)
