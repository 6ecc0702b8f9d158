"""The Dask back end. Blocks stay with the client, and a product is one trip to the workers.

So no task depends on an earlier iteration, and all that a dead worker takes with it is the product
in hand and some stripes, which Dask builds again from the shards.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from distributed import Future
from scipy.sparse import csr_array

from graphreg_cli.backends.arrays import ArrayBackend
from graphreg_cli.backends.numba.backend import NumbaArithmetic, ScaledCopy
from graphreg_cli.backends.protocol import Links, Operator, Term
from graphreg_cli.distributed.ingest import StripedGraph
from graphreg_cli.distributed.session import Session
from graphreg_cli.distributed.stripes import Factor, Rows, join, join_forests, multiply, rows_of
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.threads import in_parallel

SINGLE_RANGE = 1e12
"""Weights within this factor of 1 leave float32 room for the scores that they multiply."""


@dataclass(frozen=True, eq=False)
class _Placement:
    """Which worker has which stripes. It lasts for one of the session's epochs."""

    epoch: int
    shares: dict[str, list[int]]
    scaled_copies: list[Future]


class DaskBackend(NumbaArithmetic, ArrayBackend):
    name, local = "dask", False

    def __init__(self, session: Session, graph: StripedGraph) -> None:
        self.size, self._session, self._graph = graph.size, session, graph
        self.directed, self._linked = graph.directed, graph.linked
        bounds = pairwise([*graph.stripes, self._linked])
        self._nodes = {first: slice(first, last) for first, last in bounds}
        self._placement = _Placement(-1, {}, [])
        if not 1 / SINGLE_RANGE <= graph.extremes[0] <= graph.extremes[1] <= SINGLE_RANGE:
            self.fast_dtype = np.float64

    def degrees(self, links: Links) -> Floats:
        ones = np.ones(self.size)
        return self.get(self.operator(links, ones, ones)(ones[:, None]))[:, 0]

    def operator(
        self, links: Links, left: Floats, right: Floats, weighted: bool = True
    ) -> Operator:
        return _Operator(self, [(Factor(links, left, right, weighted),)])

    def sum_of_products(self, terms: Sequence[Term]) -> Operator:
        def factor(operator: Operator, share: float = 1.0) -> Factor:
            assert isinstance(operator, _Operator)
            [[only]] = operator.rounds
            return only._replace(left=share * only.left)

        firsts = tuple(factor(first) for _, _, first in terms)
        return _Operator(self, [firsts, tuple(factor(second, share) for share, second, _ in terms)])

    def rows(self, links: Links, nodes: Ints | None = None) -> csr_array:
        session, task = self._session, partial(rows_of, self.size, links, nodes)
        return sum(session.gather([session.submit(task, s) for s in self._graph.stripes.values()]))

    def components(self) -> Ints:
        return self._join(("out",), with_owner=True)

    def siblings(self, *links: Links) -> Ints:
        return self._join(links, with_owner=False)

    def apply(
        self, operator: "_Operator", x: Floats, scale: float, plus: Floats | None, out: Floats
    ) -> Floats:
        pieces = self._session.run(partial(self._multiply, operator, x, scale))

        def enter(piece: tuple[int, tuple[Floats, ...]]) -> None:
            nodes, [block] = self._nodes[piece[0]], piece[1]
            np.add(block, 0 if plus is None else plus[nodes], out=out[nodes])

        in_parallel(enter, (item for piece in pieces for item in piece.items()))
        out[self._linked :] = 0 if plus is None else plus[self._linked :]
        return out

    def _multiply(self, operator: "_Operator", x: Floats, scale: float) -> list[Rows]:
        """Each worker is sent its own rows of x, and gets the rest from the others."""
        session, placement = self._session, self._placed()
        shares = placement.shares
        sent_to, sent = operator.sent
        if sent_to is not placement:
            sent = [session.send(dict.fromkeys(shares, factors)) for factors in operator.rounds]
            operator.sent = placement, sent
        pieces = session.send(
            {worker: {n: (x[self._nodes[n]],) for n in share} for worker, share in shares.items()}
        )
        for factors in sent:
            last = scale if factors is sent[-1] else None
            pieces = [
                session.submit(
                    multiply, self._held(share), own, scaled_copy, pieces, last, on=worker
                )
                for (worker, share), own, scaled_copy in zip(
                    shares.items(), factors, placement.scaled_copies, strict=True
                )
            ]
        return session.fetch(pieces)

    def _join(self, links: tuple[Links, ...], with_owner: bool) -> Ints:
        session, task = self._session, partial(join, self._linked, links, with_owner)

        def attempt() -> list[Ints]:
            shares = self._placed().shares.items()
            forests = [session.submit(task, self._held(share), on=at) for at, share in shares]
            while len(forests) > 1:
                forests = [*forests[2:], session.submit(join_forests, *forests[:2])]
            return session.fetch(forests)

        return np.append(session.run(attempt)[0], np.arange(self._linked, self.size))

    def _held(self, share: list[int]) -> list[Future]:
        return [self._graph.stripes[first] for first in share]

    def _placed(self) -> _Placement:
        session, stripes, placement = self._session, self._graph.stripes, self._placement
        if placement.epoch != (epoch := session.epoch):
            holders = session.holders(list(stripes.values()))
            shares = _shared_out(dict(zip(stripes, holders, strict=True)), session.workers)
            scaled_copies = session.send({worker: ScaledCopy() for worker in shares})
            self._placement = placement = _Placement(epoch, shares, scaled_copies)
        return placement


@dataclass(eq=False)
class _Operator:
    backend: DaskBackend
    rounds: list[tuple[Factor, ...]]
    """A sum of products: each round applies one factor of every term."""
    sent: tuple[_Placement | None, list[list[Future]]] = (None, [])

    def __call__(
        self, x: Floats, scale: float = 1.0, plus: Floats | None = None, out: Floats | None = None
    ) -> Floats:
        return self.backend.apply(self, x, scale, plus, np.empty_like(x) if out is None else out)


def _shared_out(holders: dict[int, list[str]], workers: list[str]) -> dict[str, list[int]]:
    """Even shares, for which few stripes have to move."""
    shares: dict[str, list[int]] = {worker: [] for worker in workers}
    most, homeless = math.ceil(len(holders) / len(workers)), []
    for first, holding in holders.items():
        if homes := [w for w in holding if w in shares and len(shares[w]) < most]:
            shares[homes[0]].append(first)
        else:
            homeless.append(first)
    for first in homeless:
        min(shares.values(), key=len).append(first)
    return {worker: share for worker, share in shares.items() if share}
