"""The client's side of a solve: it names what the workers keep, and tells them what to do with it.

Steps are queued, and sent together when an answer is needed. If a worker is lost, so are its
pieces, and the job starts again with a new group.
"""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count, repeat
from threading import RLock
from typing import Any
from uuid import uuid4

from distributed import Future
from distributed.protocol.pickle import dumps

from graphreg_cli.distributed.session import Session
from graphreg_cli.distributed.store import Key, Pieces, Store, call_all

MOST_QUEUED_BYTES = 1 << 20


class Remote:
    """Something in pieces on the workers. As an argument of a step, it stands for one piece."""

    group: "WorkerGroup"
    key: Key


class Handle(Remote):
    """The workers keep the pieces for as long as this object lives."""

    def __init__(self, group: "WorkerGroup") -> None:
        self.group, self.key = group, Key(next(group.numbers))

    def __del__(self) -> None:
        self.group.released.append(self.key)  # The next step tells the workers.


class WorkerGroup:
    """The workers of one attempt at a job, each with a `Store`."""

    def __init__(self, session: Session, *given: list[Future]) -> None:
        self._session, self.lock = session, RLock()
        self.numbers, self.released = count(), list[Key]()
        self.given = [Handle(self) for _ in given]
        workers = session.workers[: len(given[0])]
        self._actors = {worker: f"store-{uuid4().hex}" for worker in workers}
        self._queues = [bytearray() for _ in self._actors]
        store = partial(Store, self._actors)
        shares = zip(self._actors.items(), *map(self._shares, given), strict=True)
        actors = [
            session.client.submit(store, *own, key=key, workers=worker, actor=True)
            for (worker, key), *own in shares
        ]
        session.start_actors(actors, self._actors)

    def map(self, function: Callable[..., Any], *arguments: Any) -> Handle:
        """Call a function on each piece. Arguments that are not `Remote` are the same for all."""
        return self._step(Store.map, function, *arguments)

    def together(self, function: Callable[[Pieces], Pieces], pieces: Remote) -> Handle:
        """Call a function once on each worker, with all of that worker's pieces."""
        return self._step(Store.together, function, pieces)

    def gather(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Like `map`, but the results are brought here, in order."""
        results = self.map(function, *arguments)
        found = {number: x for own in self._send(int(results.key)) for number, x in own.items()}
        return [found[number] for number in sorted(found)]

    def scatter(self, pieces: Iterable[Any]) -> Handle:
        """Send each piece to its worker."""
        return self._enqueue(dumps((Store.put, own)) for own in self._shares(pieces))

    def exchange(self, function: Callable[..., dict[int, Any]], *arguments: Any) -> Handle:
        """An all-to-all exchange, which passes from worker to worker.

        The function is called as in `map`, and returns a piece's messages by their receivers. The
        result has each piece's messages by their senders.
        """
        return self._step(Store.exchange, next(self.numbers), function, *arguments)

    def _shares(self, pieces: Iterable[Any]) -> list[dict[int, Any]]:
        """Each worker's pieces, by their numbers."""
        numbered, workers = [*enumerate(pieces)], len(self._actors)
        return [dict(numbered[rank::workers]) for rank in range(workers)]

    def _step(self, *call: Any) -> Handle:
        """Have every store call one of its methods."""
        return self._enqueue(repeat(dumps([x.key if isinstance(x, Remote) else x for x in call])))

    def _enqueue(self, calls: Iterable[bytes]) -> Handle:
        with self.lock:
            result = Handle(self)
            header = dumps((result.key, [self.released.pop() for _ in self.released[:]]))
            for queue, call in zip(self._queues, calls, strict=False):
                queue += header + call
            if max(map(len, self._queues)) > MOST_QUEUED_BYTES:
                self._send()
        return result

    def _send(self, wanted: int = -1) -> list[Any]:
        session = self._session
        with self.lock:
            queues, self._queues = self._queues, [bytearray() for _ in self._actors]
            calls = call_all(session.connection, self._actors, "run", zip(queues, repeat(wanted)))
            replies = asyncio.run_coroutine_threadsafe(calls, session.client.loop.asyncio_loop)
            return session.wait(replies, self._actors)
