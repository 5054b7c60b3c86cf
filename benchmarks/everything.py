"""Times every feature through each interface at three sizes, and then beside its peers.

Name some features or scripts to run only those. It needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from common import HERE, print_row
from features import FEATURES, ROWS, SIZES

SCRIPTS = (
    "service",
    "cluster_speed",
    "solver",
    "galloping_speed",
    "health_speed",
    "change_of_state",
    "reading",
)
_SECONDS_FOR_REPEATS = 4
_MAXRSS_A_GB = 1e9 if sys.platform == "darwin" else 1e6


class Run(NamedTuple):
    seconds: float
    processor_s: float
    peak_gb: float
    output: bytes


def run(folder: Path, *arguments: object, **environment: str) -> Run:
    """Run Python in a new process, with no pictures cached and no earlier output."""
    for earlier in folder.glob("out*"):
        (shutil.rmtree if earlier.is_dir() else Path.unlink)(earlier)
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {"SPANWATCH_CACHE": cache} | environment,
            stdout=subprocess.PIPE,
        ) as process:
            output = process.stdout.read()
            _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(map(str, arguments))}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_A_GB, output)


def as_command(folder: Path, name: str, rows: int) -> list[str]:
    command, first_ever = _command(name, rows), ""
    if folder.name == SIZES[0]:  # compiling takes the same at any size
        with tempfile.TemporaryDirectory() as empty:
            first_ever = _shown(run(folder, *command, NUMBA_CACHE_DIR=empty).seconds)
    runs: list[Run] = []
    while sum(each.seconds for each in runs) < _SECONDS_FOR_REPEATS:
        runs.append(run(folder, *command))
    best = min(runs)
    return [first_ever, _shown(best.seconds), _shown(best.processor_s), f"{best.peak_gb:.2f}"]


def as_call(folder: Path, name: str, rows: int) -> list[str]:
    called = run(folder, HERE / "features.py", name, rows)
    cold, warm, *_ = *map(_shown, json.loads(called.output)), ""
    return [cold, warm, f"{called.peak_gb:.2f}"]


INTERFACES = {
    "command": (as_command, ("First command ever, s", "Command, s", "Processor, s", "Peak GB")),
    "python": (as_call, ("First call, s", "Next call, s", "Peak GB")),
}


def time_features(root: Path, names: list[str], asked: argparse.Namespace) -> None:
    run(root, HERE / "inputs.py", root, asked.seed, SIZES[0], *asked.sizes)
    timers, headers = zip(*(INTERFACES[each] for each in asked.interfaces), strict=True)
    print_row("Feature", "Simulated input", *chain(*headers), header=True)
    for name in names:
        unit = FEATURES[name].counted_in
        run(root / SIZES[0], *_command(name, _rows(name, SIZES[0])))  # it may have to compile
        for size in asked.sizes if unit else asked.sizes[:1]:
            rows = _rows(name, size)
            cells = (timer(root / size, name, rows) for timer in timers)
            print_row(f"`{name}`", f"{rows:,} {unit.split()[-1]}" if unit else "", *chain(*cells))


def _rows(name: str, size: str) -> int:
    unit = FEATURES[name].counted_in
    return ROWS[unit][SIZES.index(size)] if unit else 0


def _command(name: str, rows: int) -> list[str]:
    return ["-m", "spanwatch", *FEATURES[name].command.format(rows=rows).split()]


def _shown(seconds: float) -> str:
    return f"{seconds:.{(seconds < 1) + (seconds < 10)}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*FEATURES, "features", *SCRIPTS])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--seed", type=int, default=4096, help="of the simulated inputs")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps them for the next run")
    asked = parser.parse_args()
    parts = asked.parts or ["features", *SCRIPTS]
    if names := [name for name in FEATURES if name in parts or "features" in parts]:
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(asked.inputs or temporary, str(asked.seed)).resolve()
            root.mkdir(parents=True, exist_ok=True)
            time_features(root, names, asked)
    failed = []
    for name in (name for name in SCRIPTS if name in parts):
        print(f"\n{name}.py\n", flush=True)
        if subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode:
            failed.append(f"{name}.py")
    if failed:
        raise SystemExit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
