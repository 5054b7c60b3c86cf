"""A real Dask scheduler and worker processes, on the loopback interface only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import distributed

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LocalCluster:
    """Its processes run in `folder`, so they find no file by the client's relative paths."""

    def __init__(self, folder: Path):
        self.folder, self.workers = folder, []
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            if self.scheduler.poll() is not None:
                raise RuntimeError("The scheduler did not start.")
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def add_workers(self, count=1, **environment):
        """Start workers of one thread each, and wait for them."""
        options = "--nthreads", "1", "--no-nanny", "--local-directory", self.folder
        self.workers += [
            self._start("worker", self.address, *options, **environment) for _ in range(count)
        ]
        self.client.wait_for_workers(len(self.workers), timeout=120)

    def kill_worker(self):
        """End the newest worker with no warning."""
        worker = self.workers.pop()
        worker.kill()
        worker.wait()

    def jobs_done(self):
        """Return how many jobs have finished since the scheduler started."""
        return self.client.run_on_scheduler(
            lambda dask_scheduler: sum(
                each.state_counts["memory"] for each in dask_scheduler.task_prefixes.values()
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()
        for process in *self.workers, self.scheduler:
            process.kill()
            process.wait()

    def _start(self, role, *arguments, **environment):
        return subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *_LOOPBACK],
            cwd=self.folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"} | environment,
            stderr=subprocess.DEVNULL,
        )
