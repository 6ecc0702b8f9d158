"""The client's side of a run: it names what the workers hold, and tells them what to do with it.

Everything is held in numbered pieces, one for each stripe of the graph. Steps are queued, and sent
together when an answer is needed. If a worker is lost, so are its pieces, and the job starts again.
"""

import asyncio
import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from threading import RLock
from typing import Any
from uuid import uuid4

from distributed import Future
from distributed.protocol.pickle import dumps

from graphreg_cli.distributed.holder import Holder, Name, Pieces, call, home_of
from graphreg_cli.distributed.session import Session
from graphreg_cli.distributed.stripes import with_halo

MOST_QUEUED_BYTES = 1 << 20


class Held:
    """Some pieces on the workers. They are kept for as long as this is."""

    def __init__(self, crew: "Crew", name: int) -> None:
        self.crew, self.name = crew, name

    def __del__(self) -> None:
        self.crew.dropped.append(self.name)  # the next step tells the workers


class Crew:
    def __init__(self, session: Session, stripes: list[Future], ids: list[Future]) -> None:
        self._session, self._lock, self.dropped = session, RLock(), list[int]()
        self.homes = _shared_out(session.holders(stripes), session.workers)
        """Each piece's worker."""
        self._keys = {worker: f"holder-{uuid4().hex}" for worker in self.homes}
        self._queues = {worker: bytearray() for worker in self._keys}
        self._holders = []
        for worker, key in self._keys.items():
            own = [number for number, home in enumerate(self.homes) if home == worker]
            given = ([futures[number] for number in own] for futures in (stripes, ids))
            task = partial(_holder, self.homes, self._keys, own)
            self._holders.append(session.start_actor(task, *given, key=key, on=worker))
        session.holders(self._holders)
        self.stripes, self.ids, self._names = Held(self, 0), Held(self, 1), count(2)

    def disband(self) -> None:
        self._holders.clear()

    def together(self, function: Callable[..., Any] | str, *arguments: Any) -> Held:
        """What a function makes of all of a worker's pieces. They come and go as dictionaries."""
        names = [Name(x.name) if isinstance(x, Held) else x for x in arguments]
        with self._lock:
            made = Held(self, next(self._names))
            dropped = [self.dropped.pop() for _ in range(len(self.dropped))]
            step = dumps((dropped, made.name, function, *names))
            self._queue(dict.fromkeys(self._keys, step))
        return made

    def each(self, function: Callable[..., Any], *arguments: Any) -> Held:
        """What it makes of each piece. Arguments that are not `Held` are the same for all."""
        return self.together(_each, function, *arguments)

    def ask(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """The same, brought here in order."""
        outcomes = self.each(function, *arguments)
        found = {number: x for own in self._send(outcomes.name) for number, x in own.items()}
        return [found[number] for number in sorted(found)]

    def deal(self, pieces: Iterable[Any]) -> Held:
        """Send each piece to its worker."""
        hands = {worker: Pieces() for worker in self._keys}
        for number, piece in enumerate(pieces):
            hands[home_of(number, self.homes)][number] = piece
        made = Held(self, next(self._names))
        self._queue({w: dumps(([], made.name, dict, hands[w])) for w in hands})
        return made

    def exchange(self, letters: Held) -> Held:
        """From what each piece sends, by receiver, to what each receives, by sender.

        It passes from worker to worker, once all have posted theirs.
        """
        self.together("post", letters.name, letters)
        self._send()
        return self.together("collect", letters.name)

    def _queue(self, steps: dict[str, bytes]) -> None:
        with self._lock:
            for worker, step in steps.items():
                self._queues[worker] += step
            if max(map(len, self._queues.values())) > MOST_QUEUED_BYTES:
                self._send()

    def _send(self, wanted: int | None = None) -> list[Any]:
        async def to_all(queues: dict[str, bytearray]) -> list[Any]:
            reach, keys = self._session.connection, self._keys
            calls = (call(reach(to), keys[to], "run", queues[to], wanted) for to in queues)
            return await asyncio.gather(*calls)

        with self._lock:
            queues, self._queues = self._queues, {worker: bytearray() for worker in self._keys}
            return self._session.awaited(to_all(queues), self._keys)


def _holder(
    homes: list[str], peers: dict[str, str], own: list[int], stripes: list[Any], ids: list[Any]
) -> Holder:
    given = (dict(zip(own, pieces, strict=True)) for pieces in (with_halo(stripes), ids))
    return Holder(homes, peers, *given)


def _each(function: Callable[..., Any], *arguments: Any) -> dict[int, Any]:
    def outcome(number: int) -> Any:
        return function(*(x[number] if isinstance(x, Pieces) else x for x in arguments))

    return {n: outcome(n) for n in next(x for x in arguments if isinstance(x, Pieces))}


def _shared_out(holders: list[list[str]], workers: list[str]) -> list[str]:
    """A home for each stripe: even shares, for which few stripes have to move."""
    most, homes = math.ceil(len(holders) / len(workers)), {}
    loads = dict.fromkeys(workers, 0)
    for number in sorted(range(len(holders)), key=lambda n: not loads.keys() & holders[n]):
        near = [worker for worker in holders[number] if loads.get(worker, most) < most]
        homes[number] = min(near or workers, key=loads.__getitem__)
        loads[homes[number]] += 1
    return [homes[number] for number in range(len(holders))]
