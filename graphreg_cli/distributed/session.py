"""A connection to a cluster, on which nothing waits for ever and a lost worker costs only time."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Coroutine, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeVar

import dask
from distributed import Client, Future, KilledWorker, get_worker, wait
from distributed.actor import ProxyRPC

from graphreg_cli import __version__
from graphreg_cli.distributed import SOURCE_DIGEST
from graphreg_cli.distributed.local import local_cluster
from graphreg_cli.errors import GraphregError, explain
from graphreg_cli.runtime.threads import in_background, set_thread_count

Outcome = TypeVar("Outcome")

START_SECONDS = 10
"""For the scheduler to answer, and again for a worker to appear."""
STALL_SECONDS = 120
"""In mid-run: for a busy scheduler, or a worker that has paused for want of memory."""
ATTEMPTS = 10

_MORE_MEMORY = "add workers, or give each more memory"


class Lost(Exception):
    """A worker is gone, or out of reach, and with it whatever it held."""


@contextmanager
def connected(address: str) -> Iterator["Session"]:
    with ExitStack() as stack:
        # Dask reports trouble in pages of log. Whatever matters is raised here, as one line.
        logging.disable(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": START_SECONDS}))
        where = stack.enter_context(local_cluster()) if address == "local" else address
        try:
            join = partial(Client, where)
            client = in_background(join).result(START_SECONDS)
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
        self._patience = START_SECONDS
        self._paused_since: dict[str, float] = {}
        self._require_same_code(client.run_on_scheduler, "the scheduler")
        self._await_workers()
        self._direct = self._reaches(self.workers[0])
        self._patience = STALL_SECONDS

    def submit(self, task: Callable[..., Any], *arguments: Any, on: str | None = None) -> Future:
        """Run a task, on that worker for as long as it lives."""
        name = getattr(task, "func", task).__name__
        near = {"workers": [on], "allow_other_workers": True} if on else {}
        future: Future = self.client.submit(_Task(task, name), *arguments, pure=False, **near)
        return future

    def split(self, whole: Future, count: int) -> list[Future]:
        """A future for each item of a list, so that each can travel alone."""
        # Dask never moves a task of this name away from its input.
        items = self.client.map(
            _item, [whole] * count, range(count), key="split-shuffle", pure=False
        )
        return list(items)

    def start_actor(self, task: Callable[..., Any], *arguments: Any, key: str, on: str) -> Future:
        future: Future = self.client.submit(task, *arguments, key=key, workers=[on], actor=True)
        return future

    def connection(self, worker: str) -> Any:
        return self.client.rpc(worker) if self._direct else ProxyRPC(self.client.scheduler, worker)

    def gather(self, wanted: list[Future]) -> list[Any]:
        """The results of tasks that Dask can repeat by itself."""
        fetch = partial(self.client.gather, wanted, direct=self._direct)
        return self.surviving(lambda: list(self._outcome(in_background(fetch), self.workers)))

    def holders(self, wanted: list[Future]) -> list[list[str]]:
        """The workers that have each, once some do. Call this within `surviving`."""

        def find() -> Any:
            wait(wanted)
            for failed in (future for future in wanted if future.status == "error"):
                failed.result()
            return self.client.who_has(wanted)

        found = self._outcome(in_background(find), self.workers)
        return [list(found[future.key]) for future in wanted]

    def awaited(self, work: Coroutine[Any, Any, Outcome], workers: Collection[str]) -> Outcome:
        """The outcome of calls to these workers. Call this within `surviving`."""
        loop = self.client.loop.asyncio_loop
        return self._outcome(asyncio.run_coroutine_threadsafe(work, loop), workers)

    def surviving(self, attempt: Callable[[], Outcome]) -> Outcome:
        """Repeat `attempt` until no worker is lost during it."""
        for _ in range(ATTEMPTS):
            self._await_workers()
            with suppress(Lost):
                return attempt()
            time.sleep(0.5)  # for the scheduler to notice too
        lost = f"the cluster at {self.address} lost a worker {ATTEMPTS} times"
        raise GraphregError(f"{lost}; see the workers' logs, and if need be {_MORE_MEMORY}")

    def _outcome(self, work: futures.Future[Outcome], needed: Collection[str]) -> Outcome:
        """If a needed worker goes, the work is left running."""
        while futures.wait([work], 0.5).not_done:
            if not set(needed) <= set(self.refresh()):
                raise Lost
        try:
            return work.result()
        except KilledWorker as error:
            raise GraphregError(f"workers keep dying at the same task; {_MORE_MEMORY}") from error
        except (futures.CancelledError, OSError) as error:  # its data or its connection is lost
            raise Lost from error

    def _await_workers(self) -> None:
        deadline = time.monotonic() + START_SECONDS * (2 if self.workers_lost else 1)
        while not self.refresh():
            if time.monotonic() > deadline:
                raise GraphregError(
                    f"the scheduler at {self.address} has no workers;"
                    f" start some with: dask worker {self.client.scheduler.address}"
                )
            time.sleep(0.2)

    def refresh(self) -> list[str]:
        """Bring `workers` up to date."""
        if self.client.status != "running":  # even if it connects again, it has lost every result
            raise self._gone()
        found = self._ask(partial(self.client.scheduler_info, n_workers=-1)).get("workers")
        if found is None:
            raise self._gone()
        self.workers_lost += len(set(self.workers) - set(found))
        if new := sorted(set(found) - set(self.workers)):
            self._require_same_code(partial(self.client.run, workers=new, on_error="return"))
        self.workers, now = sorted(found), time.monotonic()
        paused = [worker for worker, facts in found.items() if facts["status"] == "paused"]
        self._paused_since = {worker: self._paused_since.get(worker, now) for worker in paused}
        for worker, since in self._paused_since.items():
            if now - since > STALL_SECONDS:
                raise GraphregError(f"the worker {worker} is out of memory; {_MORE_MEMORY}")
        return self.workers

    def _require_same_code(self, run: Callable[..., Any], whom: str | None = None) -> None:
        def look_up(name: str) -> dict[str, Any]:
            try:  # with a function of the standard library, which any process can unpickle
                found = run(resolve_name, name)
            except (ImportError, AttributeError) as error:
                found = error
            return {whom: found} if whom else {f"the worker {w}": v for w, v in found.items()}

        for name, ours, other in (
            ("graphreg_cli:__version__", __version__, "graphreg {}"),
            ("graphreg_cli.distributed:SOURCE_DIGEST", SOURCE_DIGEST, "another build of graphreg"),
        ):
            for process, theirs in self._ask(partial(look_up, name)).items():
                # Any other error means that the process is leaving, which is dealt with later.
                if theirs != ours and isinstance(theirs, str | ImportError | AttributeError):
                    has = other.format(theirs) if isinstance(theirs, str) else "no usable graphreg"
                    raise GraphregError(
                        f"{process} has {has}; install this graphreg {__version__} there,"
                        " with its dask extra, and restart it"
                    )

    def _reaches(self, worker: str) -> bool:
        """Whether data can bypass the scheduler. Some clusters expose nothing else."""
        with suppress(OSError):
            self.client.sync(self.client.rpc(worker).identity, callback_timeout=2)
            return True
        return False

    def _ask(self, question: Callable[[], Outcome]) -> Outcome:
        try:
            return in_background(question).result(self._patience)
        except Exception as error:
            raise self._gone() from error

    def _gone(self) -> GraphregError:
        return GraphregError(f"the cluster at {self.address} has stopped answering; see its logs")


class _Task:
    """Keeps a task's kernels to the threads that its worker was given."""

    def __init__(self, work: Callable[..., Any], name: str) -> None:
        self.work, self.__name__ = work, name

    def __call__(self, *arguments: Any) -> Any:
        set_thread_count(get_worker().state.nthreads)
        return self.work(*arguments)


def _item(items: list[Any], at: int) -> Any:
    return items[at]
