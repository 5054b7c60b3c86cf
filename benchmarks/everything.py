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
    return Run(seconds, usage.ru_maxrss / _MAXRSS_A_GB, output)


def time_feature(root: Path, name: str, size: str, first: bool) -> None:
    feature, folder = FEATURES[name], root / size
    rows = ROWS[feature.counted_in][SIZES.index(size)] if feature.counted_in else 0
    command = "-m", "spanwatch", *feature.command.format(rows=rows).split()
    uncompiled = ""
    if first:  # compiling takes the same at any size
        with tempfile.TemporaryDirectory() as empty:
            uncompiled = _shown(run(folder, *command, NUMBA_CACHE_DIR=empty).seconds)
        run(folder, *command)
    runs: list[Run] = []
    while sum(each.seconds for each in runs) < _SECONDS_FOR_REPEATS:
        runs.append(run(folder, *command))
    called = run(folder, HERE / "features.py", name, rows)
    cold, warm, *_ = *map(_shown, json.loads(called.output)), ""
    print_row(
        f"`{name}`",
        f"{rows:,} {feature.counted_in.split()[-1]}" if rows else "",
        uncompiled,
        _shown(min(runs).seconds),
        f"{min(runs).peak_gb:.2f}",
        cold,
        warm,
        f"{called.peak_gb:.2f}",
    )


def time_features(root: Path, names: list[str], sizes: list[str], seed: int) -> None:
    run(root, HERE / "inputs.py", root, seed, *sizes)
    print_row(
        *("Feature", "Simulated input", "First command ever, s", "Command, s", "Peak GB"),
        *("First call, s", "Next call, s", "Peak GB"),
        header=True,
    )
    for name in names:
        for size in sizes if FEATURES[name].counted_in else sizes[:1]:
            time_feature(root, name, size, first=size == SIZES[0])


def _shown(seconds: float) -> str:
    return f"{seconds:.{(seconds < 1) + (seconds < 10)}f}"


def main() -> None:
    scripts = [name for name in SCRIPTS if (HERE / f"{name}.py").exists()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*FEATURES, "features", *scripts])
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--seed", type=int, default=4096, help="of the simulated inputs")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps them for the next run")
    asked = parser.parse_args()
    parts = asked.parts or ["features", *scripts]
    if names := [name for name in FEATURES if name in parts or "features" in parts]:
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(asked.inputs or temporary, str(asked.seed)).resolve()
            root.mkdir(parents=True, exist_ok=True)
            time_features(root, names, asked.sizes, asked.seed)
    failed = []
    for name in (name for name in scripts if name in parts):
        print(f"\n{name}.py\n", flush=True)
        if subprocess.run([sys.executable, HERE / f"{name}.py"]).returncode:
            failed.append(f"{name}.py")
    if failed:
        raise SystemExit(f"These failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
