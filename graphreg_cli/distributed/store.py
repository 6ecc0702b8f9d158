"""A worker's side of a solve: it keeps its pieces of every array, and runs the steps it is sent."""

import asyncio
import io
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent import futures
from itertools import repeat
from typing import Any

from distributed import get_worker
from distributed.protocol import to_serialize
from threadpoolctl import ThreadpoolController

from graphreg_cli.distributed.session import WorkerLost

Pieces = dict[int, Any]
"""One worker's pieces of something, by their numbers."""


class Key(int):
    """The name under which every store keeps its pieces of one thing."""


class Store:
    """A Dask actor. A task would cost a trip through the scheduler, and could change no array."""

    def __init__(self, actors: dict[str, str], *kept: Pieces) -> None:
        """`actors` has the Dask key of each worker's store. The workers are in order of rank."""
        self._actors, self._worker, self._kept = actors, get_worker(), dict(enumerate(kept))
        self._rank = min(kept[0])  # The worker of rank r has the pieces r, r + W, r + 2W and so on.
        self._outbox: dict[tuple[int, int], futures.Future[bytes]] = {}
        self._libraries = ThreadpoolController()

    def run(self, steps: bytes, wanted: int) -> bytes | Exception:
        """Run some pickled steps, and hand over the result that is wanted, if any.

        A step's error is returned, so that `call_all` can tell it from a failure of the worker.
        """
        stream = io.BytesIO(steps)
        try:
            with self._libraries.limit(limits=1):  # The threads of BLAS would vary the rounding.
                while stream.tell() < len(steps):
                    key, released = pickle.load(stream)
                    for old in released:
                        self._kept.pop(old, None)
                    method, *arguments = pickle.load(stream)
                    self._kept[key] = method(self, *arguments)
        except Exception as error:
            return error
        return pickle.dumps(self._kept.pop(wanted, None))

    def put(self, pieces: Pieces) -> Pieces:
        return pieces

    def map(self, function: Callable[..., Any], *arguments: Any) -> Pieces:
        """Call the function once for each piece of the first argument that is a key."""
        first = next(x for x in arguments if isinstance(x, Key))
        return {
            n: function(*(self._kept[x][n] if isinstance(x, Key) else x for x in arguments))
            for n in self._kept[first]
        }

    def together(self, function: Callable[[Pieces], Pieces], key: Key) -> Pieces:
        return function(self._kept[key])

    def exchange(self, exchange: int, *call: Any) -> Pieces:
        """Post each piece's messages, and collect those for the pieces here, in order of sender."""
        posted: list[list[Any]] = [[] for _ in self._actors]
        for sender, messages in self.map(*call).items():
            for receiver, content in messages.items():
                posted[receiver % len(posted)].append((sender, receiver, content))
        for rank in {*range(len(posted))} - {self._rank}:
            packed, posted[rank] = pickle.dumps(posted[rank]), []
            self._outbox.setdefault((exchange, rank), futures.Future()).set_result(packed)
        worker, peers, request = self._worker, dict(self._actors), (exchange, self._rank)
        own_key = peers.pop(worker.address)
        calls = call_all(worker.rpc, peers, "hand_over", repeat(request))
        replies = asyncio.run_coroutine_threadsafe(calls, worker.loop.asyncio_loop)
        while futures.wait([replies], 1).not_done:
            # A worker has one thread for all its actors. Once the client has given this store up,
            # a frozen peer must not keep that thread from the next attempt.
            if own_key not in worker.state.actors:
                replies.cancel()
                raise WorkerLost
        received = defaultdict[int, Pieces](dict)
        for sender, receiver, content in sorted(sum(replies.result(), posted[self._rank])):
            received[receiver][sender] = content
        return dict(received)

    async def hand_over(self, exchange: int, rank: int) -> bytes:
        """Because it is a coroutine, it can wait for `run` to post the messages."""
        posted = self._outbox.setdefault((exchange, rank), futures.Future())
        await asyncio.wrap_future(posted)
        return self._outbox.pop((exchange, rank)).result()


async def call_all(
    connect: Callable[[str], Any], actors: dict[str, str], method: str, arguments: Iterable[Any]
) -> list[Any]:
    """Call a method of each worker's store at once, each with its own tuple of arguments.

    Dask's `Actor` would do this too, but it opens a client on each worker, and may repeat a call.
    Replies come as one pickle, since Dask spends longer on each array than a small step takes.
    """

    async def call(worker: str, own: tuple[Any, ...]) -> Any:
        try:
            reply = await connect(worker).actor_execute(
                actor=actors[worker],
                function=method,
                args=[to_serialize(x) if isinstance(x, bytearray) else x for x in own],
            )
            result = reply["result"]
        except Exception as error:
            # A worker that is closing may still answer, with an error in place of a result.
            raise WorkerLost from error
        if isinstance(result, Exception):
            raise result
        return pickle.loads(result)

    return await asyncio.gather(*map(call, actors, arguments))
