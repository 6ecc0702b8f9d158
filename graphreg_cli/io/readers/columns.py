"""Which kind each column of a table of attributes is, and which are no evidence at all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column, ColumnType, Kind
from graphreg_cli.errors import shown
from graphreg_cli.io.readers import cell_values
from graphreg_cli.io.readers.cell_values import DATE, VECTOR, are_missing, mostly
from graphreg_cli.io.tables.numbers import matching
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.io.typed import is_fractional
from graphreg_cli.runtime.arrays import Floats, Ints, positions, texts, to_arrow, to_numpy

Unused = Literal["empty", "constant", "id", "labels", "ignored"]
"""Why a column is no evidence."""

SENTENCE_WORDS = 4
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = rf"[{_UNSPACED}]{{1,3}}|[^\s,;|{_UNSPACED}]+"
"""In a script without spaces, a few characters count as a word."""
_BOOLEANS = (("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"))
_CODE_NAME = r"(^|[\W_])(?i:id|key|zip|(zip|post|postal)[\W_]?code)$|[a-z]I[dD]$"
_EXAMPLES = 3


def read_columns(
    table: Table, columns: Sequence[int], told: Mapping[int, Kind]
) -> dict[int, Column]:
    """`told` has the kinds that the user gave."""
    found = {at: _words(table, at, told[at]) for at in columns if at in told}
    found |= {at: column for at in columns if at not in told and (column := _declared(table, at))}
    guessed = [at for at in columns if at not in found]
    numbers = cell_values.read_numbers(table, guessed)
    for at in guessed:
        found[at] = (
            Column(table.name(at), "number", numbers[at]) if at in numbers else _written(table, at)
        )
    return _without_strays(table, {at: found[at] for at in columns}, guessed)


def read_known_columns(table: Table, types: Sequence[ColumnType]) -> tuple[Column, ...]:
    """These columns, read as they were in another table. A cell's value depends on no other."""
    table.load(unused := [*range(table.width)])
    found = {}
    for name, kind, convention in types:
        unused.remove(at := next(at for at in unused if table.name(at) == name))
        table.conventions[at] = convention
        found[at] = replace(_known(table, at, kind), kind=kind)
    return (*_without_strays(table, found, [*found]).values(),)


def _known(table: Table, at: int, kind: Kind) -> Column:
    name, declared = table.name(at), _declared(table, at)
    if declared and (declared.kind == kind or {declared.kind, kind} == {"number", "boolean"}):
        return declared
    if kind in ("text", "category"):
        return _words(table, at, kind)
    cells = table.cells(at)
    if kind == "number":
        return Column(name, kind, cell_values.read_known_numbers(table, at))
    if kind == "date":
        return Column(name, kind, cell_values.read_dates(table, at, cells))
    if kind == "boolean":
        truth = positions(pc.utf8_lower(cells), among=texts(sum(_BOOLEANS, ())))
        return Column(name, kind, np.where(truth < 0, np.nan, truth % 2))
    return Column(name, kind, cell_values.read_vectors(table, at, cell_values.written_lists(cells)))


def _without_strays(
    table: Table, found: dict[int, Column], guessed: list[int]
) -> dict[int, Column]:
    """Cells that do not fit their column become missing ones, and are reported."""
    strays: list[tuple[int, Ints]] = []
    for at in (at for at in found if found[at].kind in ("number", "date")):
        if not np.isfinite(values := found[at].values).all():
            odd = np.isinf(values)
            if at in guessed:
                unread = np.isnan(values)
                odd[unread] = ~are_missing(table.cells(at).filter(to_arrow(unread)))
            if odd.any():
                strays.append((at, np.flatnonzero(odd)))
                found[at] = replace(found[at], values=np.where(odd, np.nan, values))
    _report_strays(table, strays, found)
    return {at: replace(c, convention=table.conventions.get(at, "")) for at, c in found.items()}


def as_evidence(table: Table, at: int, column: Column, guessed: bool) -> Column | Unused:
    """Whole numbers may be codes, and a column may say nothing, or only which row this is."""
    values, missing = column.values, column.missing
    if missing.all():
        return "empty"
    if column.kind in ("category", "text"):
        distinct, filled = pc.count_distinct(values).as_py(), np.count_nonzero(~missing)
        if distinct == 1 and not missing.any():
            return "constant"
        own = distinct >= 0.99 * filled and 2 * filled > len(values)
        return "id" if own and guessed and column.kind == "category" else column
    if (values[:100] == values[0]).all() and (values == values[0]).all():
        return "constant"
    if column.kind != "number" or not _are_whole(values[:100]) or not _are_whole(values):
        return column
    if re.search(_CODE_NAME, table.names[at]) or _has_leading_zeros(table, at):
        return as_evidence(table, at, _words(table, at, "category"), guessed)
    counts = len(values) >= 10 and values.min() in (0, 1) and np.ptp(values) == len(values) - 1
    return "id" if counts and len(np.unique(values)) == len(values) else column


def word_counts(cells: pa.Array) -> Ints:
    return to_numpy(pc.count_substring_regex(pc.utf8_slice_codeunits(cells, 0, 200), _WORD))


def _are_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _has_leading_zeros(table: Table, at: int) -> bool:
    """As 00501 has. An hour or a month such as 07 is still a number."""
    stored = table.typed(at)
    if stored is not None and (pa.types.is_integer(stored.type) or is_fractional(stored.type)):
        return False
    cells = table.cells(at)
    return bool(matching(cells.filter(pc.starts_with(cells, "0")), r"^0\d{3,}$").any())


def _words(table: Table, at: int, kind: Kind) -> Column:
    cells = pa.concat_arrays(table.cells(at).cast(pa.large_string()).chunks)
    null = pa.nulls(1, cells.type)[0]
    return Column(table.name(at), kind, pc.if_else(to_arrow(is_empty(cells)), null, cells))


def _declared(table: Table, at: int) -> Column | None:
    """By the type that the format gives it, unless that is text."""
    if (values := table.typed(at)) is None:
        return None
    name, kind, types = table.name(at), values.type, pa.types
    if types.is_dictionary(kind):
        return _words(table, at, "category")
    if types.is_boolean(kind):
        return Column(name, "boolean", cell_values.floats(values))
    if types.is_integer(kind) or is_fractional(kind):
        return Column(name, "number", table.stored_numbers(at))
    if types.is_timestamp(kind) or types.is_date(kind):
        return Column(name, "date", cell_values.stored_days(values))
    if types.is_duration(kind):
        return Column(name, "number", cell_values.floats(values.cast(pa.int64())))
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return None
    if types.is_string(kind.value_type) or types.is_large_string(kind.value_type):
        lists = values.cast(pa.large_list(pa.large_string()))
        joined = pc.binary_join(lists, texts([" "])[0])
        return Column(name, "text", pa.concat_arrays(joined.chunks))
    inner = kind.value_type
    if not (is_fractional(inner) or types.is_integer(inner) or types.is_null(inner)):
        return None
    return Column(name, "vector", cell_values.read_vectors(table, at, values))


def _written(table: Table, at: int) -> Column:
    """A column of text that is not numbers."""
    name, cells = table.name(at), table.cells(at)
    missing = are_missing(cells)
    distinct = pc.unique(cells.filter(to_arrow(~missing)))
    # In sorted order, so that shuffled rows give the same kind.
    some = distinct.take(pc.array_sort_indices(distinct)[:: len(distinct) // 1000 + 1])
    spellings = {cell.lower() for cell in some.to_pylist()}
    for pair in (pair for pair in _BOOLEANS if spellings <= {*pair}):
        truth = positions(pc.utf8_lower(cells), among=texts(pair))
        return Column(name, "boolean", np.where(missing, np.nan, truth))
    if matching(some, DATE).any() and mostly(cells, matching(cells, DATE)):
        days = cell_values.read_dates(table, at, cells)
        if mostly(cells, ~np.isnan(days)):
            return Column(name, "date", days)
    listed = matching(some, VECTOR).any() and (matching(distinct, rf"{VECTOR}|^\[\]$")).all()
    if listed and (lists := cell_values.written_lists(cells)) is not None:
        return Column(name, "vector", cell_values.read_vectors(table, at, lists))
    words = word_counts(some)
    varied = 2 * len(distinct) > np.count_nonzero(~missing) and np.mean(words > 1) >= 0.25
    sentences = words.mean() >= SENTENCE_WORDS and len(distinct) >= 20
    return _words(table, at, "text" if varied or sentences else "category")


def _report_strays(
    table: Table, strays: list[tuple[int, Ints]], found: Mapping[int, Column]
) -> None:
    for count, (at, rows) in enumerate(strays[:10], 1):
        words = pc.unique(table.cells(at).take(to_arrow(rows))).to_pylist()
        name, line = shown(table.name(at)), table.line(int(rows[0]))
        listed = ", ".join(map(shown, words[:_EXAMPLES])) + ", …" * (len(words) > _EXAMPLES)
        where = f"{len(rows):,} cells, from line {line}," if len(rows) > 1 else f"line {line}"
        more = f" (and so in {len(strays) - 10:,} more columns)" * (count == 10 < len(strays))
        table.warn(
            "stray-values",
            f"column {name} holds {found[at].kind}s, so {listed} in {where} was read as missing"
            f"{more}; correct or empty such cells, or add --category-column {name}",
        )
