"""A scheduler and workers as processes of their own, as a user starts them, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# By default, Dask samples its own stacks a hundred times a second, even when it is idle.
UNWATCHED = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
}
# A closing worker stops its threads before it stops answering. A busy machine widens that gap.
SLOW_TO_CLOSE = """
import pathlib, time
from distributed.threadpoolexecutor import ThreadPoolExecutor

def shutdown(*given, real=ThreadPoolExecutor.shutdown, **more):
    real(*given, **more)
    pathlib.Path("half-closed").touch()
    time.sleep(5)

ThreadPoolExecutor.shutdown = shutdown
"""


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, *options):
        logs = [self.folder / f"{len(self.workers) + n}.log" for n in range(count)]
        for log in logs:
            arguments = self.address, "--no-nanny", "--nthreads", "1", *options
            self.workers.append(self._start("worker", *arguments, log=log.name))
        eventually(lambda: all("Registered to" in log.read_text() for log in logs))

    def _start(self, role, *arguments, log="scheduler.log"):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *QUIET, *arguments]
        with (self.folder / log).open("w") as errors:
            process = subprocess.Popen(
                command, cwd=self.folder, stderr=errors, env=os.environ | UNWATCHED
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
