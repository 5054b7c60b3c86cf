"""What is remembered between runs: recent answers, and the calls that count against a limit."""

import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from spanwatch.errors import ServiceError
from spanwatch.files import cache_folder

_SCHEMA = """
CREATE TABLE IF NOT EXISTS answers (
    request TEXT PRIMARY KEY, fetched REAL, expires REAL, body BLOB
);
CREATE TABLE IF NOT EXISTS calls (service TEXT, made REAL, cost REAL);
"""
_LONGEST_MEMORY_S = 32 * 86_400


class Store:
    """One SQLite file, so that runs at the same time share their limits."""

    def __init__(self) -> None:
        self.folder = cache_folder()

    def answer(self, request: str, now: float) -> tuple[bytes, float] | None:
        """Return a fresh answer, and when it was fetched."""
        with self._open() as database:
            query = (
                "SELECT body, fetched FROM answers WHERE request = ? AND ? BETWEEN fetched AND"
                " expires"
            )
            found = database.execute(query, (request, now)).fetchone()
            return (zlib.decompress(found[0]), found[1]) if found else None

    def keep(self, request: str, body: bytes, now: float, fresh_for_s: float) -> None:
        """Remember an answer, and forget those that have gone stale."""
        with self._open() as database:
            database.execute("DELETE FROM answers WHERE expires < ?", (now,))
            row = request, now, now + fresh_for_s, zlib.compress(body, 1)
            database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", row)

    def book_call(
        self, service: str, cost: float, limits: Mapping[float, float], now: float
    ) -> float:
        """Book a call and return 0, or return the seconds until it would keep within `limits`.

        `limits` gives, for each period in seconds, the calls allowed within it.
        """
        with self._open() as database:
            database.execute(
                "DELETE FROM calls WHERE made NOT BETWEEN ? AND ?",
                (now - _LONGEST_MEMORY_S, now + 60),
            )
            query = "SELECT made, cost FROM calls WHERE service = ? ORDER BY made DESC"
            wait, spent = 0.0, cost
            for made, earlier in database.execute(query, (service,)).fetchall():
                spent += earlier
                wait = max(
                    [
                        wait,
                        *(made + period - now for period, most in limits.items() if spent > most),
                    ]
                )
            if not wait:
                database.execute("INSERT INTO calls VALUES (?, ?, ?)", (service, now, cost))
            return wait

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                closing(sqlite3.connect(self.folder / "fetch.sqlite", timeout=30)) as database,
                database,
            ):
                database.executescript(_SCHEMA)
                yield database
        except (OSError, sqlite3.Error, zlib.error) as error:
            raise ServiceError(
                f"The cache in {self.folder} cannot be used: {error}. Delete it, or name another"
                " folder in SPANWATCH_CACHE."
            ) from error
