"""The process's worker threads.

Kernels release the GIL and run on Python's own pool. That avoids numba's threading layers, which
are unsafe after a fork or beside another OpenMP runtime, and lets a signal in between two pieces.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")
Progress = Callable[[float], None]
"""It is told what fraction of some work is done."""

_chosen: int | None = None


def unreported(done: float) -> None:
    """The `Progress` of work that is too small to show."""


def thread_count() -> int:
    return _chosen or usable_cpus()


def set_thread_count(count: int | None) -> None:
    """None stands for every CPU that the process may use."""
    global _chosen
    _chosen = count


def in_parallel(work: Callable[[Piece], Outcome], pieces: Iterable[Piece]) -> list[Outcome]:
    """`work` on each piece, with the outcomes in order.

    The calling thread works too. If it only waited, each outcome would wake it and interrupt a
    worker. It never waits for a thread that has not started, so `work` may itself call this.
    """
    numbered = list(enumerate(pieces))
    waiting = iter(numbered)
    outcomes = {}

    def take_pieces() -> None:
        try:
            for number, piece in waiting:
                outcomes[number] = work(piece)
        finally:
            deque(waiting, maxlen=0)  # After a failure or a signal, start no further piece.

    workers = [_pool().submit(take_pieces) for _ in numbered[1 : thread_count()]]
    take_pieces()
    for worker in workers:
        if not worker.cancel():
            worker.result()
    return [outcomes[number] for number, _ in numbered]


def in_advance(work: Callable[[Piece], Outcome], pieces: Iterable[Piece]) -> Iterator[Outcome]:
    """`work` on each piece, in order, with the next few under way while the caller uses one."""
    if thread_count() == 1:
        yield from map(work, pieces)
        return
    pending: deque[Future[Outcome]] = deque()
    for piece in pieces:
        pending.append(_pool().submit(work, piece))
        if len(pending) > thread_count():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def in_background(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Run on a thread that can be abandoned, for a call that has no time limit of its own."""
    outcome: Future[Outcome] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as failure:
            outcome.set_exception(failure)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome


def row_ranges(rows: int, step: int) -> list[slice]:
    """Pieces that ignore the thread count, so that sums over them round the same way."""
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def retire_threads() -> None:
    """Let the pool's threads end once they are idle. The next piece of work starts new ones."""
    _pool_of.cache_clear()


def _pool() -> ThreadPoolExecutor:
    return _pool_of(thread_count(), os.getpid())


@cache
def _pool_of(threads: int, process: int) -> ThreadPoolExecutor:
    """Each process has its own pool, because threads do not survive a fork."""
    return ThreadPoolExecutor(threads, "graphreg")


@cache
def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs in the affinity mask, or fewer where a control group rations their time."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([allowed or 1, *_cpu_quotas(root)]))


def _cpu_quotas(root: Path) -> Iterable[int]:
    for group in control_groups("cpu", root):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # The file is absent, or says "max".
                words = " ".join((group / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield math.ceil(quota / period)


def control_groups(controller: str, root: Path = Path("/")) -> Iterable[Path]:
    """The folders of this process's control group and its parents, whose limits all apply."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group = Path(path.lstrip("/"))
                for level in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / level
