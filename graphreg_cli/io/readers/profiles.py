"""What a whole column holds: the evidence for its part. The order of the rows has no say."""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.ids import distinct
from graphreg_cli.errors import InputError, clipped, escaped, shown
from graphreg_cli.io import typed
from graphreg_cli.io.tables.headings import familiar, is_blank, is_id_name, names_quantity
from graphreg_cli.io.tables.numbers import is_date
from graphreg_cli.io.tables.table import Table, has_gaps
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Ints, positions, texts, to_arrow, to_numpy
from graphreg_cli.runtime.threads import in_parallel

MOST_COLUMNS = 30
"""Keys are sought among so many."""
SAMPLED_CELLS, EXAMPLES = 50_000, 100
FEWEST_TO_JUDGE = 5
"""In fewer rows, any column may happen to have no repeats."""
LEAST_SHARED = 0.05
"""Two columns of the same nodes share at least this much of the smaller one's values."""
_DATES = ((1900, 2100), (19000101, 21001231), (3e8, 4e9), (3e11, 4e12), (3e14, 4e15), (3e17, 4e18))
"""Years, YYYYMMDD, and Unix time from seconds to nanoseconds."""
_KINDS = {
    "integer": r"-?\d{1,18}(\.0)?",
    "amount": r"[-+−($€£¥₹]*(\d*|\d{1,3}([, ']\d{3})+|[\d.]+(?=,))([.,]\d+)?([eE][-+]?\d+)?[)%]?",
}
_FRACTION = r".*\d([.,]\d*[1-9]\d*[)%]?|[eE]-\d+)"


class Profile:
    def __init__(self, table: Table, at: int, sampled: bool = False) -> None:
        """If `sampled`, a long column is judged by the values that hash to a chosen few numbers.

        Those are the same in every column, so two samples overlap as their columns do.
        """
        self.table = table
        self.at = at
        self.name = table.names[at]
        self._sampled = sampled
        self._shared: dict[Profile, int] = {}

    def __str__(self) -> str:
        examples = ", ".join(shown(clipped(cell, 24)) for cell in sorted({*self.examples})[:2])
        return f"{shown(self.table.name(self.at))} ({examples})"

    @cached_property
    def all_cells(self) -> pa.ChunkedArray:
        """Those that are not empty, with a cell for each item of a list."""
        with suppress(InputError):  # It is then of no use as a key.
            cells = self.table.unnested(self.at).spelt(self.at)
            return cells.filter(pc.not_equal(cells, typed.BLANK)) if has_gaps(cells) else cells
        return pa.chunked_array([], pa.string())

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        cells = self.all_cells
        if not self._sampled or len(self.table) < sizes.COMPILED_FROM_EDGES:
            return cells
        if len(self.table.names) == 2:  # There is no choice of ends, so any rows will do.
            return cells[:SAMPLED_CELLS]
        from graphreg_cli.data.numbering import id_buckets

        count = min(len(self.table) // SAMPLED_CELLS, 1 << 15)

        def chosen(chunk: pa.Array) -> pa.Array:
            return chunk.filter(to_arrow(id_buckets(chunk, count) == 0))

        sample = pa.chunked_array(in_parallel(chosen, filter(len, cells.chunks)), pa.string())
        # A column of a few values may have none in the sample.
        return sample if len(sample) else cells[:SAMPLED_CELLS]

    @cached_property
    def values(self) -> pa.Array:
        return distinct(self.cells)

    @cached_property
    def examples(self) -> list[str]:
        """The first and the last cells in alphabetical order."""
        ends = (pc.bottom_k_unstable, pc.top_k_unstable) if len(self.cells) else ()
        some = (self.cells.take(end(self.cells, EXAMPLES)).to_pylist() for end in ends)
        return [cell[:200] for cells in some for cell in cells]

    @cached_property
    def kind(self) -> Literal["empty", "date", "amount", "integer", "text"]:
        stored = self.table.columns[self.at]
        if pa.types.is_temporal(stored.type):
            return "date"
        if pa.types.is_floating(stored.type) and (np.modf(typed.floats(stored))[0] > 0).any():
            return "amount"
        if not len(self.all_cells):
            return "empty"
        cells = self.examples
        whole, numbers = (sum(bool(re.fullmatch(k, c)) for c in cells) for k in _KINDS.values())
        if whole == len(cells):
            is_dated = re.search("(?i)time|date|year", self.name) and self.is_datelike
            return "date" if is_dated else "integer"
        if 2 * numbers >= len(cells) and any(re.fullmatch(_FRACTION, c) for c in cells):
            return "text" if self.is_called_id else "amount"
        return "date" if 2 * sum(map(is_date, cells)) >= len(cells) else "text"

    @cached_property
    def _numbers(self) -> Ints:
        """The values, if they are whole numbers."""
        with suppress(pa.ArrowInvalid):
            return to_numpy(self.values.cast(pa.int64()))
        return np.empty(0, int)

    @property
    def is_datelike(self) -> bool:
        numbers = self._numbers
        return len(numbers) > 0 and any(np.all((a <= numbers) & (numbers <= b)) for a, b in _DATES)

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.cells)

    @property
    def is_numbering(self) -> bool:
        """Whether the values count from 0 or 1 with no gap, as the numbers of rows do."""
        numbers = self._numbers
        return bool(len(numbers) > 2 and 0 <= numbers.min() <= 1 and np.ptp(numbers) < len(numbers))

    @property
    def is_index(self) -> bool:
        """Whether it is a data frame's index, perhaps saved as a first column with no name."""
        unnamed = self.table.headed and all(map(is_blank, self.table.names[: self.at + 1]))
        return unnamed or self.at in self.table.index

    @property
    def is_margin(self) -> bool:
        """Whether it may only say how the rows were numbered or filed."""
        unnamed = is_blank(self.name) or self.name == "index"
        numbers = self.is_index and unnamed and self.kind in ("integer", "empty")
        return numbers or self.at in self.table.keys

    @property
    def numbers_rows(self) -> bool:
        return self.is_margin and self.is_index and self.is_unique

    @property
    def counts_rows(self) -> bool:
        """Whether it is the index that any data frame has."""
        return self.numbers_rows and bool(self._numbers.max(initial=-1) == len(self._numbers) - 1)

    @property
    def is_measure(self) -> bool:
        is_weight = self.kind == "integer" and familiar([self.name], "weight") == 0
        return is_weight or self.kind == "amount"

    @property
    def may_be_ids(self) -> bool:
        return self.kind in ("integer", "text") and not self.is_measure

    @property
    def is_called_id(self) -> bool:
        return is_id_name(self.name)

    @property
    def looks_like_ids(self) -> bool:
        """Whole numbers may as well be counts, unless they are long and all of one length."""
        lengths = {*map(len, self.examples)}
        are_codes = len(lengths) == 1 and min(lengths) > 3 and not self.is_quantity
        return self.kind == "text" or self.is_called_id or are_codes

    @property
    def is_called_quantity(self) -> bool:
        return self.kind == "integer" and names_quantity(self.name) and not self.is_called_id

    @property
    def is_quantity(self) -> bool:
        return self.is_called_quantity or (self.kind == "integer" and self.is_datelike)

    @property
    def is_key(self) -> bool:
        return self.is_unique and len(self.table) >= FEWEST_TO_JUDGE

    def is_detail(self, beside: Sequence["Profile"]) -> bool:
        """Whether it only describes the rows, or the things in another column."""
        if self.is_margin or self.is_category(beside) or 2 * len(self.all_cells) < len(self.table):
            return True
        # Of an id and its name, which determine each other, the later one is the detail.
        finer = (c for c in beside if c is not self and c.determines(self))
        return any(c.at < self.at or not self.determines(c) for c in finer)

    def is_category(self, beside: Iterable["Profile"]) -> bool:
        """Whether it has only a few values, which recur."""
        count = len(self.values)
        if count > 10 or 2 * count > len(self.table):
            return False
        return count <= 3 or any(len(c.values) >= 4 * count for c in beside if c.may_be_ids)

    def count_of(self, ids: pa.Array) -> int:
        """How many of these distinct ids it holds."""
        found = pc.index_in(self.all_cells, value_set=ids.cast(pa.string()))
        return int(pc.count_distinct(found).as_py())

    def shared_with(self, other: "Profile") -> int:
        if other not in self._shared:
            fewer, more = sorted([self.values, other.values], key=len)
            self._shared[other] = int(np.count_nonzero(to_numpy(pc.is_in(more, value_set=fewer))))
        return self._shared[other]

    def overlap(self, other: "Profile") -> float:
        """The share of their values that two columns have in common. A copy has none."""
        if not (shared := self.shared_with(other)):
            return 0.0
        a, b = (self.table.spelt(c.at)[:SAMPLED_CELLS] for c in (self, other))
        is_copy = 2 * pc.sum(pc.equal(a, b)).as_py() > len(a)
        return 0.0 if is_copy else shared / (len(self.values) + len(other.values) - shared)

    def is_linked_to(self, other: "Profile") -> bool:
        """Whether they share values, and not by chance: then n would meet n + 1 as often as n."""
        shared = self.shared_with(other)
        if shared <= LEAST_SHARED * min(len(self.values), len(other.values)):
            return False
        chance = np.isin(self._numbers + 1, other._numbers).sum()
        return bool((self.kind != "integer" or shared > 3 * chance + 2) and self.overlap(other))

    @cached_property
    def _some_groups(self) -> pa.Array:
        """A mask of some rows, which between them hold only a few of its values."""
        values = self.values.take(pc.sort_indices(self.values)[:: len(self.values) // 300 + 1])
        rows = np.flatnonzero(positions(self.table.spelt(self.at), among=values) >= 0)
        mask = np.zeros(len(self.table), bool)
        mask[rows[:: len(rows) // 2000 + 1]] = True
        return to_arrow(mask)

    def determines(self, other: "Profile") -> bool:
        """Whether its values recur, and nearly always beside the same value of the `other`."""
        if self.is_unique or len(self.values) < 0.8 * len(other.values):
            return False
        a, b = (self.table.spelt(c.at).filter(self._some_groups) for c in (self, other))
        values = pc.count_distinct(a).as_py()
        pairs = pc.count_distinct(pc.binary_join_element_wise(a, b, typed.BLANK)).as_py()
        repeats = len(a) - values
        return bool(repeats >= FEWEST_TO_JUDGE and pairs - values <= 0.1 * min(values, repeats))

    def holds(self, cell: str) -> bool:
        return self.count_of(texts([cell])) > 0


def profiles(
    table: Table, taken: Iterable[int | None] = (), sampled: bool = False
) -> list[Profile]:
    """The loaded columns that have no use yet, in the order of a frame's CSV, but margins last."""
    free = table.columns.keys() - {*taken}
    own = [at for at in table.own if at in free]
    later = [at for at in own[MOST_COLUMNS:] if is_id_name(table.names[at])]
    order = dict.fromkeys(
        [*table.index, *own[:MOST_COLUMNS], *later, table.find("id"), *table.keys]
    )
    columns = (Profile(table, at, sampled) for at in order if at in free and at is not None)
    return sorted(columns, key=lambda column: column.is_margin)


def typed_name(table: Table, column: int) -> str:
    """As it would be typed in a shell."""
    return shlex.quote(escaped(table.name(column)[:200]))


def listed(columns: Iterable[Profile]) -> str:
    *others, last = map(str, [*columns][:8])
    return f"{', '.join(others)} and {last}" if others else last
