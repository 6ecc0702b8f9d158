"""A connection to a cluster, on which nothing waits for ever and a lost worker costs only time."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import getitem
from pkgutil import resolve_name
from typing import Any

import dask
from distributed import Client, Future, KilledWorker
from distributed.actor import ProxyRPC

from graphreg_cli.distributed import BUILD
from graphreg_cli.distributed.local import start_local_cluster
from graphreg_cli.errors import GraphregError, explain
from graphreg_cli.runtime.threads import Outcome, in_background, set_thread_count

START_SECONDS = 10
"""How long to wait for the scheduler to answer, and again for a worker to appear."""
STALL_SECONDS = 120
"""How long to wait in mid-run for a busy scheduler, or a worker that paused for lack of memory."""
ATTEMPTS = 10

_MORE_MEMORY = "add workers, or give each more memory"
_READ_BUILD = resolve_name, "graphreg_cli.distributed:BUILD"
"""A call of the standard library, which even a process without graphreg can unpickle."""


class WorkerLost(GraphregError):
    """A worker is gone or out of reach, and so is whatever it held."""


@contextmanager
def connected(address: str) -> Iterator["Session"]:
    with ExitStack() as stack:
        # Dask reports trouble in pages of log. Whatever matters is raised here, as one line.
        logging.disable(logging.CRITICAL)
        settings = {
            "distributed.comm.timeouts.connect": START_SECONDS,
            "distributed.admin.large-graph-warning-threshold": "1TB",  # Every seed's id is sent.
        }
        stack.enter_context(dask.config.set(settings))
        where = start_local_cluster(stack) if address == "local" else address
        try:
            client = in_background(lambda: Client(where)).result(START_SECONDS)
        except Exception as error:
            detail = " ".join(str(error.__cause__ or error).split())[-200:] or "it does not answer"
            raise GraphregError(
                f"cannot reach a Dask scheduler at {address} ({detail});"
                " check the address and Dask's TLS settings, or use --scheduler local"
            ) from error
        stack.callback(lambda: futures.wait([in_background(client.close)], 3))
        session = Session(client, address)
        try:
            yield session
        except Exception as error:
            # Without its scheduler, the client raises errors of many kinds. Name the real cause.
            if explain(error).code == "internal":
                session.refresh()
            raise


class Session:
    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.workers: list[str] = []
        self.workers_lost = 0
        self._timeout = START_SECONDS
        self._paused_since: dict[str, float] = {}
        _require_same_build("the scheduler", self._ask(self._scheduler_build))
        self._await_workers()
        # Some clusters expose only the scheduler, which must then pass all data on.
        self._direct = False
        with suppress(OSError):
            client.sync(client.rpc(self.workers[0]).identity, callback_timeout=2)
            self._direct = True
        self._timeout = STALL_SECONDS

    def submit(self, task: Callable[..., Any], *arguments: Any, near: int | None = None) -> Future:
        """Start a task. It prefers the worker that will keep the partition numbered `near`."""
        worker = None if near is None else self.workers[near % len(self.workers)]
        return self.client.submit(
            task, *arguments, pure=False, workers=worker, allow_other_workers=bool(worker)
        )

    def split(self, whole: Future, count: int) -> list[Future]:
        """A future for each item of a list, so that each can travel alone."""
        # Dask never moves a task of this name away from its input.
        return list(
            self.client.map(getitem, [whole] * count, range(count), key="split-shuffle", pure=False)
        )

    def compute(self, task: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        """Like `map`, on the cluster. If a worker is lost, Dask repeats its tasks."""
        wanted = [*map(partial(self.submit, task), *arguments)]
        gather = partial(self.client.gather, wanted, direct=self._direct)
        return self.surviving(lambda: self.wait(in_background(gather), self.workers))

    def result(self, task: Callable[..., Any], *arguments: Any) -> Any:
        """The same for a single call."""
        return self.compute(task, *zip(arguments))[0]

    def start_actors(self, actors: list[Future], workers: Collection[str]) -> None:
        """Wait until they have started. Those of an earlier attempt are released."""
        self._actors = actors
        for actor in actors:
            if error := self.wait(in_background(actor.exception), workers):
                raise error

    def connection(self, worker: str) -> Any:
        return self.client.rpc(worker) if self._direct else ProxyRPC(self.client.scheduler, worker)

    def surviving(self, attempt: Callable[[], Outcome]) -> Outcome:
        """Repeat `attempt` until no worker is lost during it."""
        for _ in range(ATTEMPTS):
            self._await_workers()
            with suppress(WorkerLost):
                return attempt()
            time.sleep(0.5)  # This gives the scheduler time to notice the loss too.
        raise GraphregError(
            f"the cluster at {self.address} lost a worker {ATTEMPTS} times;"
            f" see the workers' logs, and if need be {_MORE_MEMORY}"
        )

    def wait(self, work: futures.Future[Outcome], needed: Collection[str]) -> Outcome:
        """The result of `work`, unless a needed worker goes first. Call this within `surviving`."""
        while futures.wait([work], 0.5).not_done:
            if not set(needed) <= set(self.refresh()):
                raise WorkerLost
        try:
            return work.result()
        except KilledWorker as error:
            raise GraphregError(f"workers keep dying at the same task; {_MORE_MEMORY}") from error
        except (futures.CancelledError, OSError) as error:  # Its data or its connection is lost.
            raise WorkerLost from error

    def refresh(self) -> list[str]:
        """Bring `workers` up to date, and check their health."""
        found = self._ask(self._worker_facts)
        self.workers_lost += len(set(self.workers) - set(found))
        if new := [*set(found) - set(self.workers)]:
            run = partial(self.client.run, workers=new, on_error="return")
            for worker, build in self._ask(lambda: run(*_READ_BUILD)).items():
                _require_same_build(f"the worker {worker}", build)
            self._ask(lambda: run(lambda dask_worker: set_thread_count(dask_worker.state.nthreads)))
        self.workers, now = sorted(found), time.monotonic()
        for worker, facts in found.items():
            if facts["status"] != "paused":
                self._paused_since.pop(worker, None)
            elif now - self._paused_since.setdefault(worker, now) > STALL_SECONDS:
                raise GraphregError(f"the worker {worker} is out of memory; {_MORE_MEMORY}")
        return self.workers

    def _await_workers(self) -> None:
        # A worker that is being restarted gets twice as long.
        deadline = time.monotonic() + START_SECONDS * (2 if self.workers_lost else 1)
        while not self.refresh():
            if time.monotonic() > deadline:
                raise GraphregError(
                    f"the scheduler at {self.address} has no workers;"
                    f" start some with: dask worker {self.client.scheduler.address}"
                )
            time.sleep(0.2)

    def _worker_facts(self) -> Any:
        if self.client.status != "running":  # Even if it connects again, it has lost every result.
            raise ConnectionError
        return self.client.scheduler_info(n_workers=-1)["workers"]

    def _scheduler_build(self) -> Any:
        try:
            return self.client.run_on_scheduler(*_READ_BUILD)
        except (ImportError, AttributeError) as error:
            return error

    def _ask(self, question: Callable[[], Outcome]) -> Outcome:
        """Put a question to the scheduler. Any failure means that the scheduler is gone."""
        try:
            return in_background(question).result(self._timeout)
        except Exception as error:
            message = f"the cluster at {self.address} has stopped answering; see its logs"
            raise GraphregError(message) from error


def _require_same_build(process: str, build: str | Exception) -> None:
    # Any other error means that a worker is leaving, which the next `refresh` will show.
    if build != BUILD and isinstance(build, str | ImportError | AttributeError):
        has = f"graphreg {build}" if isinstance(build, str) else "an older graphreg, or none"
        raise GraphregError(
            f"{process} has {has};"
            f" install graphreg {BUILD} there, with its dask extra, and restart it"
        )
