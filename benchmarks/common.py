"""Tables, timing and the peers' own environment, shared by the benchmarks."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

# Lazy, since a child process's peak memory starts from that of its parent.
lazy import numpy as np
lazy import polars as pl
lazy from sklearn.preprocessing import scale

lazy from spanwatch.arrays import Booleans, Floats
lazy from spanwatch.learn import SMOTE
lazy from spanwatch.simulation import simulate_galloping

HERE = Path(__file__).parent
DATA = Path(os.environ.get("SPANWATCH_DATA", HERE.parents[1] / "shared" / "data"))
ICING_HOURS = DATA / "icing" / "icing_hours.csv"
_PEERS = HERE / ".peers"
_PEER_PACKAGES = {
    "intelex": "scikit-learn-intelex",
    "imbalanced-learn": "imbalanced-learn",
    "mechaphlowers": "mechaphlowers",
    "scikit-image": "scikit-image",
    "fast-select": "fast-select",
    "skrebate": "skrebate",
}
_SCRIPTS = {
    "mechaphlowers": "mechaphlowers_contender.py",
    **dict.fromkeys(("scikit-image", "fast-select", "skrebate"), "health_contender.py"),
}
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "MKL_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "POLARS_MAX_THREADS",
        "NUMBA_NUM_THREADS",
    ),
    "1",
)


def table(name: str) -> tuple[Floats, Booleans]:
    """Return a table's standardised rows and labels, shuffled."""
    if name == "simulated":
        frame = simulate_galloping(100_000, seed=11).drop(
            "time", "site", "amplitude_m", "simulated"
        )
    elif name.startswith("icing"):
        frame = pl.read_csv(ICING_HOURS).drop("station", "time_utc").drop_nulls()
    else:
        frame = public_set(name)
    rows, labels = scale(frame[:, :-1].to_numpy()), frame[:, -1].to_numpy() == 1
    if name.endswith("SMOTE"):
        rows, labels = SMOTE(random_state=0).fit_resample(rows, labels)
    order = np.random.default_rng(0).permutation(len(rows))
    return np.ascontiguousarray(rows[order]), labels[order]


def public_set(name: str) -> pl.DataFrame:
    """Return MAGIC or the mammography set, with 1 or 0 in a last column named ``label``."""
    file, positive = {"MAGIC": ("magic04.data", "h"), "mammography": ("mammography.csv", "1")}[name]
    frame = pl.read_csv(DATA / "benchmarks" / file, has_header=False, infer_schema_length=None)
    label = frame[:, -1].cast(pl.String).str.strip_chars("'") == positive
    return frame[:, :-1].with_columns(label=label.cast(pl.Int8))


def is_at_hand(name: str) -> bool:
    """Tell whether a table can be made here."""
    return name == "simulated" or DATA.is_dir()


def timed[Result](work: Callable[[], Result]) -> tuple[float, Result]:
    """Return the seconds that `work` takes, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def on_one_core(contender: str, job: Mapping[str, Any]) -> dict[str, Any]:
    """Run a contender's job in a process of its own, on one thread."""
    python = _peers_python() if contender in _PEER_PACKAGES else sys.executable
    script = _SCRIPTS.get(contender, "contender.py")
    done = subprocess.run(
        [python, HERE / script, contender],
        input=pickle.dumps(job),
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        check=True,
    )
    return pickle.loads(done.stdout)


def print_row(*cells: object, header: bool = False) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if header:
        print("|---" * len(cells) + "|")


def _peers_python() -> Path:
    """These peers need an older Python and scikit-learn, so they live apart."""
    python = _PEERS / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (ready := _PEERS / "ready").exists():
        base = os.environ.get("PEERS_PYTHON", "python3.14")
        subprocess.run([base, "-m", "venv", "--clear", _PEERS], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", *_PEER_PACKAGES.values()],
            check=True,
        )
        ready.touch()
    return python
