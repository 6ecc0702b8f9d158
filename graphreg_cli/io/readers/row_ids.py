"""Which column of a table of attributes says what each row is about."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.convert import numbered_ids
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.cell_values import DATE
from graphreg_cli.io.readers.columns import SENTENCE_WORDS, word_counts
from graphreg_cli.io.tables.beside import counts_rows, has_id_name, holds_integers
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.numbers import is_number, matching
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import positions, texts

_ID_NAME = r"(^|[\W_])(?i:id|index|name)$|[a-z]I[dD]$|^Unnamed: 0$"


@dataclass(frozen=True)
class IdSearch:
    table: Table
    left_out: list[int | None]
    seeds: Labels | None
    nodes: pa.Array | None
    """The ids in the graph, if the table stands beside one."""

    def column(self, given: str | None) -> int | None:
        """None numbers the rows from 0."""
        if given == "none":
            return None
        found = self.table.find("id", given, self.left_out)
        if found is not None and found not in self.table.columns:
            raise InputError("the id column is ignored", "check --id-column and --ignore-column")
        if given is not None:
            return found
        if found is None or not self._fits_its_name(found):
            found = self._unfamiliar()
        return found if self.nodes is None else self._checked_against(self.nodes, found)

    @property
    def _free(self) -> list[int]:
        return [at for at in self.table.columns if at not in (*self.left_out, *self.table.index)]

    def _unfamiliar(self) -> int | None:
        table = self.table
        index = next((at for at in table.index if at not in self.left_out), None)
        if index is None:
            return self._likeliest(None)
        if has_id_name(table, index) or not holds_integers(table, index):
            return index
        plain = not table.names[index] and counts_rows([row[index] for row in table.sample])
        found = self._likeliest(None if plain else index)
        return found if found is not None and (plain or self._are_distinct(found)) else index

    def _likeliest(self, index: int | None) -> int | None:
        table, free = self.table, self._free
        if len(free) < 2:
            return index
        shared = self.seeds and self.seeds.heading
        for at in (at for at in free if table.names[at] and table.names[at] == shared):
            return at  # the labels call their ids by the same name
        for at in free if table.header else ():
            if re.search(_ID_NAME, table.names[at]) and self._fits_its_name(at):
                return at
        first = free[0]
        words = [at for at in free if all(r[at] and not is_number(r[at]) for r in table.sample)]
        if 2 * sum(not is_number(row[first]) for row in table.sample) > len(table.sample):
            words.insert(0, first)
        for at in words:
            if (at == first or self._are_distinct(at)) and self._holds_names(at):
                return at
        unnamed = [
            at for at in free if table.header and not table.names[at] and table.sample[0][at]
        ]
        if unnamed or index is not None:
            return [*unnamed, index][0]
        return self._whole_numbers(first)

    def _whole_numbers(self, first: int) -> int | None:
        """Distinct whole numbers come first. Under a name they are likelier a measurement."""
        table = self.table
        if not table.sample[0][first].isdecimal():
            return None
        cells = table.cells(first)
        if not (pc.all(pc.ascii_is_decimal(cells)).as_py() and self._are_distinct(first)):
            return None
        if self.nodes is not None:
            most = 2 * self._found(first, self.nodes) > min(len(cells), len(self.nodes))
            return first if most else None
        taken = table.header is None
        counting = taken and cells[-1].as_py() in (str(len(cells) - 1), str(len(cells)))
        if not counting and (taken or len(cells) >= 20):
            name = shown(table.name(first))
            table.warn(
                "doubtful-column",
                f"column {name} holds distinct whole numbers and was{' not' * (not taken)} read as"
                f" the ids; settle it with --id-column {name},"
                " or --id-column none to number the rows from 0",
            )
        return first if taken else None

    def _fits_its_name(self, at: int) -> bool:
        """A name, as of a city, may describe the rows. An id that repeats is an error."""
        if not re.search("(name|sample)$", folded(self.table.names[at])):
            return True
        return at in self.table.index or Looks.of(self.table, at).numeric or self._holds_names(at)

    def _holds_names(self, at: int) -> bool:
        """Whether this text names the rows, and does not describe them."""
        table, cells = self.table, Looks.of(self.table, at).cells
        if not cells or all(re.match(r"\[\s*[-.\d]", cell) for cell in cells):
            return False
        known = self.seeds.ids if self.seeds and self.nodes is None else self.nodes
        if known is not None and self._found(at, pc.unique(known), numbers=False):
            return True
        if 4 * pc.count_distinct(table.cells(at)).as_py() < 3 * table.loaded_rows:
            return False
        words = word_counts(texts(cells))
        if np.mean(words > 1) < 0.25 and not matching(texts(cells), DATE).all():
            return True
        # Beside nothing but numbers, a short phrase or a date is the name of a point.
        others = [other for other in self._free if other != at]
        others = [other for other in others if folded(table.names[other]) not in ("label", "class")]
        numeric = (all(is_number(row[other] or "0") for row in table.sample) for other in others)
        named = words.mean() < SENTENCE_WORDS or has_id_name(table, at)
        return bool(others and named) and all(numeric)

    def _checked_against(self, nodes: pa.Array, found: int | None) -> int | None:
        """Beside a graph, the ids should be the column that names the most nodes."""
        table, most = self.table, min(len(nodes), self.table.loaded_rows)
        counting = found is not None and Looks.of(table, found).counts_rows
        matched = 0 if found is None else self._found(found, nodes)
        if found is not None and counting and folded(table.names[found]) in ("", "unnamed0"):
            # Row numbers meet numbered nodes by chance, so any other column comes first.
            other = replace(self, left_out=[*self.left_out, found]).column(None)
            return found if other is None and matched == len(nodes) else other
        if matched == most:
            return found
        # Likewise a column of amounts, which is a rival only to no ids or to row numbers.
        numbers = found is None or counting
        rivals = [at for at in self._free[:100] if at != found and self._may_be_ids(at, numbers)]
        counts = {at: self._found(at, nodes) for at in rivals if self._are_distinct(at)}
        best = max(counts, key=counts.__getitem__, default=None)
        if best is None or counts[best] <= max(matched, most // 2):
            return found
        name = shown(table.name(best))
        if not matched and not Looks.of(table, best).integers:
            return best
        cause = f"column {name} names {counts[best]:,} of the graph's nodes"
        if found is None or not matched:
            raise InputError(f"{cause}, and may be the ids", f"if so, add --id-column {name}")
        used = shown(table.name(found))
        table.warn(
            "doubtful-column",
            f"{cause}, but {used} was read as the ids, and names {matched:,};"
            f" --id-column {name} reads that instead, and --id-column {used} confirms it",
        )
        return found

    def _may_be_ids(self, at: int, numbers: bool) -> bool:
        looks = Looks.of(self.table, at)
        plausible = not looks.numeric or (numbers and not looks.fractional)
        return plausible and len(looks.values) == len(self.table.sample)

    def _found(self, at: int, known: pa.Array, numbers: bool = True) -> int:
        """How many of the column's cells are among these ids."""
        if not numbers:  # a stray 3 among words is no sign that they name the numbered nodes
            known = known.filter(pc.invert(pc.ascii_is_decimal(known)))
        with suppress(InputError):
            return int(np.count_nonzero(positions(self.table.cells(at), among=known) >= 0))
        return 0

    def _are_distinct(self, at: int) -> bool:
        return bool(pc.count_distinct(self.table.cells(at)).as_py() == self.table.loaded_rows)


def distinct_ids(table: Table, column: int | None) -> pa.Array:
    if column is None:
        ids = table.row_names() or numbered_ids(table.loaded_rows)
    else:
        ids = pa.concat_arrays([texts([]), *table.ids(column, "id").cast(pa.large_string()).chunks])
    first = positions(ids, among=ids)
    repeats = first != np.arange(len(ids))
    if repeats.any():
        row = int(repeats.argmax())
        cause = f"the id {shown(ids[row].as_py())} is also on line {table.line(int(first[row]))}"
        other = ", or give another --id-column (none numbers the rows)"
        remedy = "give each node one row" + other * (table.options.role == "features")
        raise table.error(repeats, cause, remedy)
    return ids
