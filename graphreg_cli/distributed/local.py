"""A cluster on this machine: on loopback, closed to other users, and ending with this process."""

import os
import signal
import sys
from concurrent import futures
from contextlib import ExitStack
from multiprocessing import resource_tracker
from typing import Any

import dask
from distributed import LocalCluster

from graphreg_cli.errors import GraphregError
from graphreg_cli.runtime.threads import in_background, thread_count

_SETTINGS = {
    # Dask always opens an HTTP port. With no routes, it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.profile.enabled": False,
    # Dask has glibc return freed memory at once, and every product would fault it back in.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 28,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 1 << 25,
}


def start_local_cluster(stack: ExitStack) -> Any:
    """It closes with the stack. Each worker also watches a pipe, in case this process is killed."""
    stack.enter_context(dask.config.set(_SETTINGS))
    try:
        cluster = in_background(_start).result()
    except Exception as error:
        raise GraphregError(f"cannot start a cluster on this machine: {error}") from error
    stack.callback(lambda: futures.wait([in_background(cluster.close)], 5))
    return cluster


def _start() -> Any:
    os.environ["PYTHONWARNINGS"] = "ignore"  # The children share our stderr.
    if sys.platform != "win32":
        # They inherit this thread's mask, so Ctrl-C reaches only the client, which stops them.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    # Workers must send each other rows of the scores, so threads are cheaper than processes.
    workers = 2 if thread_count() < 16 else 4
    return LocalCluster(
        host="127.0.0.1",
        security=True,  # Without credentials, any user of the machine could run code on it.
        n_workers=workers,
        threads_per_worker=max(1, thread_count() // workers),
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    )
