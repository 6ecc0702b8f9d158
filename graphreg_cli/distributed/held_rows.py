"""The rows of an array or a table that a crew holds, and the ways of moving them about."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from graphreg_cli.distributed.crew import Held
from graphreg_cli.distributed.rows import FarIds, FarRows, as_asked, joined, located
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.far import FarWork, Outcome, order_of, taken

SAMPLED = 64
"""So many keys from each piece show where to cut the sorted rows into about equal pieces."""


class HeldRows(FarRows, FarWork):
    def __init__(self, held: Held) -> None:
        self.held, self.crew = held, held.crew

    @cached_property
    def lengths(self) -> list[int]:
        return self.by_pieces(len)

    def beside(self, rows: Any) -> Held:
        """Other rows, in the same pieces as these."""
        if isinstance(rows, HeldRows):
            return rows.held
        if isinstance(rows, FarIds):
            return self.crew.ids
        return self.crew.deal(np.split(rows, self.starts[1:]))

    def by_pieces(self, function: Callable[..., Outcome], *dealt: list[Any]) -> list[Outcome]:
        return self.crew.ask(function, self.held, *map(self.crew.deal, dealt))

    def by_rows(self, function: Callable[..., Any], *others: Any) -> Self:
        return type(self)(self.crew.each(function, self.held, *map(self.beside, others)))

    def by_parts(self, function: Callable[[int, Any], Outcome], size: int) -> list[Outcome]:
        def cut(rows: Any, start: int) -> dict[int, Any]:
            parts = (start + np.arange(len(rows))) // size
            return {n: taken(rows, np.flatnonzero(parts == n)) for n in np.unique(parts).tolist()}

        def use(parts: dict[int, dict[int, Any]]) -> dict[int, Outcome]:
            return {n: function(n, joined([*received.values()])) for n, received in parts.items()}

        crew = self.crew
        parts = crew.exchange(crew.each(cut, self.held, crew.deal(self.starts)))
        return crew.ask(lambda outcome: outcome, crew.together(use, parts))

    def order(self) -> Self:
        """A sample sort: each piece is sent the keys of one range, with their positions."""
        crew, sample = self.crew, joined(self.by_pieces(_sample))
        step = 1 + len(sample) // len(crew.homes)
        borders = taken(sample, order_of(sample)[step::step])
        received = crew.exchange(crew.each(_by_range, self.held, crew.deal(self.starts), borders))
        return type(self)(crew.each(_merged, received))

    def taken_from(self, rows: FarRows) -> Self:
        """These are positions. Each piece asks the others for the rows that it lacks."""
        crew = self.crew
        places = crew.each(located, rows.starts, self.held)
        asked = crew.exchange(crew.each(lambda own: dict(enumerate(own[1])), places))
        found = crew.exchange(crew.each(_answers, self.beside(rows), asked))
        return type(self)(
            crew.each(lambda own, got: as_asked(own[0], [*got.values()]), places, found)
        )


def _sample(keys: pa.Table) -> pa.Table:
    return taken(keys, np.arange(0, len(keys), 1 + len(keys) // SAMPLED))


def _by_range(keys: pa.Table, start: int, borders: pa.Table) -> dict[int, tuple[Ints, pa.Table]]:
    order = order_of(joined([keys, borders]))
    ranges = (own[own < len(keys)] for own in np.split(order, np.flatnonzero(order >= len(keys))))
    return {number: (start + own, taken(keys, own)) for number, own in enumerate(ranges)}


def _merged(received: dict[int, tuple[Ints, pa.Table]]) -> Any:
    positions, keys = zip(*received.values(), strict=True)
    return joined([*positions])[order_of(joined([*keys]))]


def _answers(rows: Any, asked: dict[int, Ints]) -> dict[int, Any]:
    return {to: taken(rows, positions) for to, positions in asked.items()}
