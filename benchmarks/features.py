"""Each feature as a command and as a Python call. As a script, it times one call twice."""

import json
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import spanwatch
lazy from spanwatch import demo, galloping, health, line, outlook, simulation

SIZES = ("small", "usual", "tenfold")
ROWS = {
    "towers": (60, 10_100, 101_000),
    "records": (1000, 80_596, 805_960),
    "new records": (24, 80_596, 805_960),
    "samples": (300, 4455, 44_550),
    "new samples": (10, 4455, 44_550),
    "readings": (432, 21_600, 216_000),
}
_TOO_LONG_TO_REPEAT_S = 60


class Feature(NamedTuple):
    """It runs in a folder of one size's inputs, below the models trained at the usual size."""

    counted_in: str | None
    command: str
    call: Callable[[int], object]
    """It is given the count of rows."""


_OUTLOOK = "line.csv", "weather.csv"
FEATURES = {
    "inspect": Feature(
        "new records", "inspect new.csv", lambda _: spanwatch.inspect_table("new.csv")
    ),
    "ice": Feature(
        "new records", "ice new.csv --out out.csv", lambda _: outlook.station_ice("new.csv")
    ),
    "conductors": Feature(None, "conductors", lambda _: line.list_conductors()),
    "outlook": Feature(
        "towers",
        "outlook line.csv weather.csv --out out.parquet",
        lambda _: outlook.run_outlook(*_OUTLOOK, out="out.parquet"),
    ),
    "outlook --state --report": Feature(
        "towers",
        "outlook line.csv weather.csv --state out.state --report out.html",
        lambda _: spanwatch.write_report(
            outlook.run_outlook(*_OUTLOOK, state="out.state", keep_table=False), "out.html"
        ),
    ),
    "health assess": Feature(
        "readings",
        "health assess readings.csv --line line.csv --out out.csv",
        lambda _: health.assess("readings.csv", "line.csv"),
    ),
    "galloping train": Feature(
        "records",
        "galloping train records.csv --out out.model",
        lambda _: galloping.train("records.csv"),
    ),
    "galloping predict": Feature(
        "new records",
        "galloping predict ../galloping.model new.csv --out out.csv",
        lambda _: galloping.predict("../galloping.model", "new.csv"),
    ),
    "galloping evaluate": Feature(
        "new records",
        "galloping evaluate ../galloping.model new.csv",
        lambda _: galloping.evaluate("../galloping.model", "new.csv"),
    ),
    "galloping update": Feature(
        "new records",
        "galloping update ../galloping.model new.csv --out out.model",
        lambda _: galloping.update("../galloping.model", "new.csv"),
    ),
    "galloping study": Feature(
        "records", "galloping study records.csv", lambda _: galloping.study("records.csv")
    ),
    "health train": Feature(
        "samples",
        "health train health/samples.csv --out out.model",
        lambda _: health.train("health/samples.csv"),
    ),
    "health predict": Feature(
        "new samples",
        "health predict ../health.model health/new.csv --out out.csv",
        lambda _: health.predict("../health.model", "health/new.csv"),
    ),
    "health evaluate": Feature(
        "samples",
        "health evaluate ../health.model health/samples.csv",
        lambda _: health.evaluate("../health.model", "health/samples.csv"),
    ),
    "simulate galloping": Feature(
        "records",
        "simulate galloping --rows {rows} --out out.csv",
        lambda rows: simulation.simulate_galloping(rows),
    ),
    "simulate line": Feature(
        "towers",
        "simulate line --rows {rows} --out out",
        lambda rows: simulation.simulate_line(rows),
    ),
    "simulate health": Feature(
        "samples",
        "simulate health --rows {rows} --out out",
        lambda rows: simulation.simulate_health("out", rows),
    ),
    "demo": Feature(None, "demo --out out", lambda _: demo.run_demo("out")),
}


def cold_and_warm(name: str, rows: int) -> list[float]:
    """Return the seconds of the first call, imports included, and of a second unless it is long."""
    seconds: list[float] = []
    while len(seconds) < 2 and sum(seconds) < _TOO_LONG_TO_REPEAT_S:
        start = time.perf_counter()
        FEATURES[name].call(rows)
        seconds.append(time.perf_counter() - start)
    return seconds


if __name__ == "__main__":
    print(json.dumps(cold_and_warm(sys.argv[1], int(sys.argv[2]))))
