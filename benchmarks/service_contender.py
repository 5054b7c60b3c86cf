"""A bare FastAPI route that bulk-inserts rows as durably as the service does, and no more."""

import json
import sqlite3
import sys
import threading

import psycopg
import uvicorn
from fastapi import FastAPI, Request
from starlette.concurrency import run_in_threadpool

NUMBERS = (
    "air_temp_c",
    "humidity_pct",
    "wind_speed_m_s",
    "wind_from_deg",
    "tension_n",
    "deflection_deg",
)
NAMES = ("line", "site", "time", *NUMBERS)

database, port, keyed = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "keyed"
if on_postgresql := database.startswith("postgresql"):
    connection = psycopg.connect(database)
else:
    connection = sqlite3.connect(database, check_same_thread=False)
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
columns = ", ".join(f"{name} {'float' if name in NUMBERS else 'text'}" for name in NAMES)
connection.execute(f"CREATE TABLE readings ({columns}{', PRIMARY KEY (line, site, time)' * keyed})")
connection.commit()
app, turn = FastAPI(), threading.Lock()


def store(body: bytes) -> int:
    """Insert the rows in one transaction."""
    rows = [tuple(map(row.get, NAMES)) for row in json.loads(body)]
    with turn:
        if on_postgresql:
            with connection.cursor().copy("COPY readings FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            connection.executemany(
                f"INSERT INTO readings VALUES ({','.join('?' * len(NAMES))})", rows
            )
        connection.commit()
    return len(rows)


@app.post("/api/readings")
async def post(request: Request) -> dict[str, int]:
    """Store a JSON list."""
    return {"stored": await run_in_threadpool(store, await request.body())}


uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")
