"""A worker's side of a run: it keeps its pieces of every array, and takes the steps it is sent."""

import asyncio
import io
import pickle
from collections.abc import Callable
from concurrent import futures
from typing import Any, NamedTuple

from distributed import get_worker
from distributed.protocol import to_serialize
from threadpoolctl import ThreadpoolController

from graphreg_cli.distributed.session import Lost
from graphreg_cli.runtime.threads import set_thread_count


class Pieces(dict[int, Any]):
    """One worker's pieces of something, by their numbers."""


class Name(NamedTuple):
    """What stands for those in a step."""

    number: int


class Holder:
    """A Dask actor. A task would cost a trip through the scheduler, and could change no array."""

    def __init__(self, homes: list[str], peers: dict[str, str], *given: dict[int, Any]) -> None:
        self._homes, self._peers, self._worker = homes, peers, get_worker()
        self._held = dict(enumerate(map(Pieces, given)))
        self._outbox: dict[tuple[int, str], list[tuple[int, int, Any]]] = {}
        self._libraries = ThreadpoolController()

    def run(self, steps: bytes, wanted: int | None) -> Pieces | Exception | None:
        """A step's error is returned, so that `call` can tell it from a failure of the worker."""
        set_thread_count(self._worker.state.nthreads)
        stream = io.BytesIO(steps)
        try:
            with self._libraries.limit(limits=1):  # dense algebra's threads would vary the rounding
                while stream.tell() < len(steps):
                    self._step(*pickle.load(stream))
        except Exception as error:
            return error
        return None if wanted is None else self._held.pop(wanted)

    def _step(
        self, dropped: list[int], made: int, work: Callable[..., Any] | str, *arguments: Any
    ) -> None:
        for name in dropped:
            self._held.pop(name, None)
        values = (self._held[x.number] if isinstance(x, Name) else x for x in arguments)
        function = getattr(self, work) if isinstance(work, str) else work
        self._held[made] = Pieces(function(*values))

    def post(self, exchange: int, letters: Pieces) -> Pieces:
        """Each piece says what it sends to which other piece."""
        self._outbox |= {(exchange, peer): [] for peer in self._peers}
        for sender, contents in letters.items():
            for to, content in contents.items():
                self._outbox[exchange, home_of(to, self._homes)].append((sender, to, content))
        return Pieces()

    def collect(self, exchange: int) -> Pieces:
        """For each piece here that was sent anything, that by its sender, in order."""
        worker, received = self._worker, Pieces()

        async def from_all() -> Any:
            others = ((peer, key) for peer, key in self._peers.items() if peer != worker.address)
            asked = "hand_over", exchange, worker.address
            calls = (call(worker.rpc(peer), key, *asked) for peer, key in others)
            return await asyncio.gather(self.hand_over(exchange, worker.address), *calls)

        bags = asyncio.run_coroutine_threadsafe(from_all(), worker.loop.asyncio_loop)
        while futures.wait([bags], 1).not_done:
            # A frozen peer must not keep the one thread that a worker has for all its actors.
            if self._peers[worker.address] not in worker.state.actors:
                bags.cancel()
                raise Lost
        for sender, to, content in sorted(letter for bag in bags.result() for letter in bag):
            received.setdefault(to, {})[sender] = content
        return received

    async def hand_over(self, exchange: int, to: str) -> list[Any]:
        """Being a coroutine, it answers even while `run` is busy."""
        return self._outbox.pop((exchange, to))


def home_of(piece: int, homes: list[str]) -> str:
    return homes[piece % len(homes)]


async def call(connection: Any, holder: str, method: str, *arguments: Any) -> Any:
    """What Dask's `Actor` does. That would open a client on each worker, and may repeat a call."""
    packed = [*map(to_serialize, arguments)]
    try:
        reply = await connection.actor_execute(actor=holder, function=method, args=packed)
        if reply["status"] != "OK":
            raise reply["exception"]
    except Exception as error:
        # A worker that is closing still answers, with whatever error its half-closed parts raise.
        raise Lost from error
    if isinstance(reply["result"], Exception):
        raise reply["result"]
    return reply["result"]
