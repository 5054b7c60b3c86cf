"""Times the service over HTTP on the loopback address, with simulated terminals.

    python benchmarks/service.py intake     batches a second, beside a bare FastAPI route
    python benchmarks/service.py latency    posts and pages, at one and ten million readings
    python benchmarks/service.py routes     each other route, cold and warm, at three sizes

Add `postgresql` to run on a PostgreSQL server of its own.
"""

import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2
import numpy as np
import polars as pl

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))

from postgres import Postgres, free_port  # noqa: E402
from serving import Served, eventually  # noqa: E402

from spanwatch import galloping  # noqa: E402
from spanwatch.simulation import simulate_galloping, simulate_line  # noqa: E402

TERMINALS, STEP_S, LOAD_S, PAGES_A_SECOND = 10_000, 600, 90, 5
GRID = simulate_line(TERMINALS, seed=5, start=datetime.now(UTC).date() - timedelta(days=1))
RANDOM = np.random.default_rng(5)


def readings(towers: pl.DataFrame, times: list[datetime]) -> bytes:
    """Return a reading from each tower at each time. One tower in ten carries ice."""
    rows = towers.with_row_index().join(pl.DataFrame({"time": times}), how="cross").sort("time")

    def near(mean: float, spread: float) -> np.ndarray:
        return RANDOM.normal(mean, spread, rows.height).round(1)

    bare_n = pl.when(pl.col("conductor") == "Drake").then(6400).otherwise(4300)
    table = rows.select(
        pl.col("time").dt.to_string("%FT%TZ"), "line", site="tower", air_temp_c=near(-3, 0.3),
        humidity_pct=near(90, 1), wind_speed_m_s=near(3, 0.4), wind_from_deg=near(200, 9),
        tension_n=bare_n + 2500 * (pl.col("index") % 10 == 3) + pl.Series(near(0, 15)),
        deflection_deg=near(1, 0.2),
    )  # fmt: skip
    return table.write_json().encode()


def start(stack: ExitStack, database: Callable[[Path], str], *more: object) -> Served:
    """Run the service on the simulated grid, in a folder of its own."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    GRID.line.write_parquet(folder / "line.parquet")
    arguments = "--line", "line.parquet", "--database", database(folder), "--rate-limit", 10**6
    served = stack.enter_context(closing(Served(folder, *arguments, *more)))
    served.settle()
    return served


def peak_gb(served: Served) -> float:
    """Return the sum of the peak memory of the service's processes."""
    found = subprocess.run(["pgrep", "-g", str(served.process.pid)], capture_output=True, text=True)
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in found.stdout.split())
    return sum(int(n) for each in statuses for n in re.findall(r"VmHWM:\s+(\d+)", each)) / 2**20


def _stored_gb(served: Served) -> float:
    return sum(each.stat().st_size for each in served.log.parent.glob("db*")) / 1e9


def intake(database: Callable[[Path], str]) -> None:
    """Give each contender the same batches in turns. The service's watcher runs meanwhile."""
    print("stored before | rows a batch | rows/s: spanwatch | bare, keyed | bare, no key | ratios")
    for steps in 1, 100:
        with ExitStack() as stack:
            served, first = start(stack, database), datetime.now(UTC) - timedelta(days=1)
            clients = [served.client, *(_bare(stack, database, k) for k in ("keyed", "keyless"))]
            times = (first + timedelta(seconds=STEP_S * step) for step in itertools.count())
            past = list(itertools.islice(times, steps))
            for towers in GRID.line.iter_slices(100_000 // steps):
                _race(served, clients, [readings(towers, past)], settle=False)
            _settle(served)
            for size, count in (1, 1500), (100, 300), (1000, 50), (10_000, 10):
                rounds = (
                    readings(some, [at]) for at in times for some in GRID.line.iter_slices(size)
                )
                turns = itertools.batched(itertools.islice(rounds, count), count // 5, strict=True)
                spent = sum(_race(served, clients, turn) for turn in turns)
                rates = " | ".join(f"{size * count / each:,.0f}" for each in spent)
                ratios = ", ".join(f"{each / spent[0]:.2f}" for each in spent[1:])
                print(f"{steps * TERMINALS:,} | {size:,} | {rates} | {ratios}", flush=True)


def _race(
    served: Served, clients: list[httpx2.Client], bodies: Sequence[bytes], *, settle: bool = True
) -> np.ndarray:
    """Return each client's seconds. The service goes last, so its watcher slows no other."""
    spent = np.zeros(len(clients))
    for number, client in reversed(list(enumerate(clients))):
        began = time.perf_counter()
        for body in bodies:
            assert client.post("/api/readings", content=body).json()["stored"]
        spent[number] = time.perf_counter() - began
    if settle:
        _settle(served)
    return spent


def _settle(served: Served) -> None:
    eventually(lambda: served.get("/api/status")["up_to_date"], 3000)


def _bare(stack: ExitStack, database: Callable[[Path], str], kind: str) -> httpx2.Client:
    folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
    command = [sys.executable, HERE / "service_contender.py", database(folder), str(port), kind]
    stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
    transport = httpx2.HTTPTransport(retries=7)
    client = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", transport=transport, trust_env=False, timeout=60
    )
    client.get("/")
    return stack.enter_context(closing(client))


def latency(database: Callable[[Path], str]) -> None:
    """Requests leave on schedule whatever became of the last, and are timed from then."""
    for steps in 100, 1000:
        with ExitStack() as stack:
            served, now = start(stack, database), datetime.now(UTC)
            times = [now - timedelta(seconds=STEP_S * n) for n in range(steps, 0, -1)]
            began = time.perf_counter()
            for towers in GRID.line.iter_slices(100_000 // steps):
                served.post("/api/readings", readings(towers, times))
            served.forecast(GRID.weather)
            _settle(served)
            took_s = time.perf_counter() - began
            print(f"{steps * TERMINALS:,} readings stored and assessed in {took_s:.0f} s")
            spent = _load(served)
            for name, own in (*spent.items(), ("all", list(itertools.chain(*spent.values())))):
                middle, high = np.percentile(own, [50, 99]) * 1000
                print(f"  {name}, {len(own):,} times: median {middle:.0f} ms, p99 {high:.0f} ms")
            waiting = served.get("/api/status")["waiting_sensors"]
            print(f"  {_stored_gb(served):.2f} GB of SQLite files")
            print(f"  peak {peak_gb(served):.1f} GB; {waiting} sensors left waiting", flush=True)


def _requests() -> Iterator[tuple[float, str, str, bytes | None]]:
    chance, now = random.Random(5), datetime.now(UTC)
    for number, tower in enumerate(
        GRID.line.sample(TERMINALS * LOAD_S // STEP_S, seed=5).iter_slices(1)
    ):
        yield number * STEP_S / TERMINALS, "post", "/api/readings", readings(tower, [now])
    for number in range(LOAD_S * PAGES_A_SECOND):
        line, tower = chance.choice(GRID.line["line"]), chance.randrange(1, 99)
        paths = {
            "map": "/",
            "span": f"/span?line={line}&span=T{tower}-T{tower + 1}",
            "alerts": "/alerts",
            "page of readings": f"/api/readings?line={line}&site=T{tower}",
            "page of spans": f"/api/spans?after={chance.randrange(9000)}",
        }
        yield (
            (number + chance.random()) / PAGES_A_SECOND,
            *list(paths.items())[number % len(paths)],
            None,
        )


def _load(served: Served) -> dict[str, list[float]]:
    spent, planned = defaultdict(list), sorted(_requests())
    began = time.perf_counter()

    def ask(due: float, name: str, path: str, body: bytes | None) -> None:
        served.client.request("POST" if body else "GET", path, content=body).raise_for_status()
        spent[name].append(time.perf_counter() - began - due)

    with ThreadPoolExecutor(32) as pool:
        asked = []
        for request in planned:
            time.sleep(max(began + request[0] - time.perf_counter(), 0))
            asked.append(pool.submit(ask, *request))
        for each in asked:
            each.result()
    return spent


def routes(database: Callable[[Path], str]) -> None:
    """Time scoring, and a forecast from its post until the spans show it."""
    with ExitStack() as stack:
        model = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model")
        galloping.train(simulate_galloping(4000, seed=5)).model.save(model)
        served = start(stack, database, "--model", model)
        jobs: dict[str, Callable[[], object]] = {}
        for rows in 10, 10_000, 100_000:
            body = simulate_galloping(max(rows, 1000), seed=6).head(rows).write_csv().encode()
            jobs[f"score {rows:,} rows"] = lambda b=body: served.post("/api/score/galloping", b)
        jobs[f"outlook of {TERMINALS:,} towers"] = lambda: (
            served.forecast(GRID.weather),
            served.settle(),
        )
        for name, job in jobs.items():
            stamps = [time.perf_counter()] + [job() and time.perf_counter() for _ in range(2)]
            cold, warm = np.diff(stamps)
            print(
                f"{name}: cold {cold:.2f} s, warm {warm:.2f} s, peak {peak_gb(served):.1f} GB",
                flush=True,
            )


def main() -> None:
    """Run the named parts, or all."""
    parts = {each.__name__: each for each in (intake, latency, routes)}
    with ExitStack() as stack:
        server = stack.enter_context(closing(Postgres())) if "postgresql" in sys.argv else None
        print(f"Simulated data, on {'PostgreSQL' if server else 'SQLite'}")
        for name in [name for name in parts if name in sys.argv] or parts:
            parts[name](lambda folder: server.new_database() if server else str(folder / "db"))


if __name__ == "__main__":
    main()
