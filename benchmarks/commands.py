"""Times whole commands, with their peak memory, on small and large simulated inputs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_row

_SET_UP = (
    "simulate line --out small",
    "simulate line --out region --rows 10100",
    "simulate line --out nation --rows 101000",
    "simulate galloping --out records.csv",
    "simulate galloping --out few.csv --rows 24 --seed 1",
    "galloping train records.csv --out model",
    "outlook small/line.csv small/weather.csv",
)
_NATION = "outlook nation/line.csv nation/weather.csv --out out.parquet"
_TIMED = {
    "`--help`": "--help",
    "Outlook, 58 spans by 168 h": "outlook small/line.csv small/weather.csv --out out.csv",
    "Outlook, 10,000 spans, to Parquet": _NATION.replace("nation", "region"),
    "Outlook, 100,000 spans, to Parquet": _NATION,
    "The same with `--report`": f"{_NATION} --report page.html",
    "The same with a new `--state`": f"{_NATION} --state state",
    "The same, resuming that state": f"{_NATION} --state state",
    "`health assess`, 21,600 readings": (
        "health assess region/readings.csv --line region/line.csv --out out.csv"
    ),
    "`galloping predict`, 24 rows": "galloping predict model few.csv --out out.csv",
    "`galloping predict`, 80,596 rows": "galloping predict model records.csv --out out.csv",
    "`inspect`, 80,596 rows": "inspect records.csv",
}


def run(command: str, folder: str) -> tuple[float, float]:
    """Return a command's seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "spanwatch", *command.split()], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise SystemExit(f"spanwatch {command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for each in _SET_UP:
            run(each, temporary)
        print_row("Command, on simulated input", "Seconds", "Peak memory, GB", header=True)
        for name, each in _TIMED.items():
            print_row(name, *(f"{figure:.1f}" for figure in run(each, temporary)))
        print(
            "\nThe report of 100,000 spans is"
            f" {Path(temporary, 'page.html').stat().st_size / 1e6:.1f} MB."
        )
