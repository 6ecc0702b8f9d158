"""Which kind each column of a table of attributes is, and which are no evidence at all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column, ColumnType, Kind, missing_column
from graphreg_cli.errors import shown
from graphreg_cli.io import typed
from graphreg_cli.io.readers.cell_dates import DATE, read_dates, stored_days
from graphreg_cli.io.readers.cell_lists import read_vectors, written_lists
from graphreg_cli.io.readers.cell_numbers import read_numbers
from graphreg_cli.io.readers.cells import are_missing, are_words, mostly
from graphreg_cli.io.tables.headings import is_id_name
from graphreg_cli.io.tables.numbers import matching
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.runtime.arrays import Floats, Ints, positions, texts, to_arrow, to_numpy

Unused = Literal["empty", "constant", "id", "labels", "ignored"]
"""Why a column is no evidence."""

SENTENCE_WORDS = 4
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]{{1,3}}|[^\s,;|{_UNSPACED}]+"
"""In a script without spaces, a few characters count as a word."""
_BOOLEANS = (("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"))
_POSTCODE = r"(?i)(^|[\W_])(zip|(zip|post|postal)[\W_]?code)$"
_EXAMPLES, _MOST_WARNINGS = 3, 10


def read_columns(
    table: Table, columns: Sequence[int], told: Mapping[int, Kind], is_fixed: bool = False
) -> dict[int, Column]:
    """`told` has the kinds that are known already. They are fixed if a model tells them."""
    found = {
        at: _words(table, at, told[at]) for at in columns if told.get(at) in ("text", "category")
    }
    found |= {at: column for at in columns if at not in found and (column := _declared(table, at))}
    written = [at for at in columns if at not in found]
    maybe = [
        at
        for at in written
        if told.get(at, "number") == "number" and not typed.is_list(table.columns[at])
    ]
    numbers = read_numbers(table, maybe, required=told)
    warned = 0
    for at in written:
        found[at] = (
            Column(table.name(at), "number", numbers[at])
            if at in numbers
            else _written(table, at, told.get(at))
        )
    for at in (at for at in columns if found[at].kind in ("number", "date")):
        if not np.isfinite(values := found[at].values).all():
            strays = (
                ~np.isfinite(values) & ~are_missing(table.cells(at))
                if at in written
                else np.isinf(values)
            )
            found[at] = replace(found[at], values=np.where(strays, np.nan, values))
            if strays.any() and (warned := warned + 1) <= _MOST_WARNINGS:
                _report_strays(table, at, np.flatnonzero(strays), found[at].kind, is_fixed)
    return {at: replace(found[at], convention=table.conventions.get(at, "")) for at in columns}


def read_known_columns(table: Table, types: Sequence[ColumnType]) -> tuple[Column, ...]:
    """These columns, read as they were in another table. A cell's value depends on no other."""
    unused = [*range(len(table.names))]
    kinds = dict[int, Kind]()
    for name, kind, convention, *_ in types:
        if (at := next((at for at in unused if table.name(at) == name), None)) is None:
            raise missing_column(name, kind)
        unused.remove(at)
        convention = convention or ("any" if kind == "date" else ".#")
        if table.options.decimal and convention[0] in ".,":
            convention = table.options.decimal + convention[1:]
        kinds[at], table.conventions[at] = kind, convention
    found = read_columns(table, [*kinds], kinds, is_fixed=True)
    for at, column in found.items():
        alike = column.kind == kinds[at] or {column.kind, kinds[at]} == {"number", "boolean"}
        if not alike and not column.missing.all():
            raise missing_column(column.name, kinds[at])
    return tuple(replace(column, kind=kinds[at]) for at, column in found.items())


def as_evidence(table: Table, at: int, column: Column, guessed: bool) -> Column | Unused:
    """Whole numbers may be codes, and a column may say nothing, or only which row this is."""
    values, missing = column.values, column.missing
    if missing.all():
        return "empty"
    if column.kind in ("category", "text"):
        distinct = pc.count_distinct(values).as_py()
        filled = np.count_nonzero(~missing)
        if distinct == 1 and not missing.any():
            return "constant"
        own = distinct >= 0.99 * filled and 2 * filled > len(values)
        return "id" if own and guessed and column.kind == "category" else column
    if (values[:100] == values[0]).all() and (values == values[0]).all():
        return "constant"
    if column.kind != "number" or not _are_whole(values[:100]) or not _are_whole(values):
        return column
    # An hour or a month such as 07 is still a number, unlike 00501.
    padded = table.columns[at].type == pa.string() and matching(table.cells(at), r"^0\d{3,}$").any()
    if padded or is_id_name(column.name) or re.search(_POSTCODE, column.name):
        return as_evidence(table, at, _words(table, at, "category"), guessed)
    counts = len(values) >= 10 and values.min() in (0, 1) and np.ptp(values) == len(values) - 1
    return "id" if counts and len(np.unique(values)) == len(values) else column


def word_counts(cells: pa.Array) -> Ints:
    word = (
        r"[^\s,;|]+" if pc.all(pc.string_is_ascii(cells)).as_py() else _WORD
    )  # quicker to compile
    return to_numpy(pc.count_substring_regex(pc.utf8_slice_codeunits(cells, 0, 200), word))


def _are_whole(values: Floats) -> bool:
    return not (values % 1 > 0).any()


def _words(table: Table, at: int, kind: Kind) -> Column:
    cells = pa.concat_arrays(table.cells(at).cast(pa.large_string()).chunks)
    null = pa.nulls(1, cells.type)[0]
    return Column(table.name(at), kind, pc.if_else(to_arrow(is_empty(cells)), null, cells))


def _declared(table: Table, at: int) -> Column | None:
    """By the type that the format gives it, unless that is text."""
    values = table.columns[at]
    name = table.name(at)
    if pa.types.is_dictionary(values.type):
        return None if table.conventions else _words(table, at, "category")
    if typed.is_number(values) or values.type == pa.bool_():
        return Column(
            name, "number" if typed.is_number(values) else "boolean", table.stored_numbers(at)
        )
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        return Column(name, "date", stored_days(values))
    if pa.types.is_duration(values.type):
        return Column(name, "number", typed.floats(values.cast(pa.int64())))
    if typed.is_list(values) and typed.is_number(pc.list_flatten(values)):
        vectors = read_vectors(table, at, values)
        return _words(table, at, "text") if vectors is None else Column(name, "vector", vectors)
    return None


def _written(table: Table, at: int, told: Kind | None) -> Column:
    """A column of text that is not numbers."""
    name, cells = table.name(at), table.cells(at)
    missing = are_missing(cells)
    distinct = pc.unique(cells.filter(to_arrow(~missing)))
    # In sorted order, so that shuffled rows give the same kind.
    some = distinct.take(pc.array_sort_indices(distinct)[:: len(distinct) // 1000 + 1])
    spellings = {cell.lower() for cell in some.to_pylist()}
    if told == "boolean" or (not told and any(spellings <= {*pair} for pair in _BOOLEANS)):
        truth = positions(pc.utf8_lower(cells), among=texts([*sum(_BOOLEANS, ()), "0", "1"]))
        return Column(name, "boolean", np.where(truth < 0, np.nan, truth % 2))
    has_figures = bool(told) or typed.is_list(table.columns[at]) or not are_words(some)
    if told == "date" or (
        has_figures and matching(some, DATE).any() and mostly(cells, matching(cells, DATE))
    ):
        days = read_dates(table, at)
        if told or mostly(cells, ~np.isnan(days)):
            return Column(name, "date", days)
    lists = written_lists(table, at, missing, some, bool(told)) if has_figures else None
    if lists is not None and (vectors := read_vectors(table, at, lists)) is not None:
        # An empty list is no stray.
        rows = np.flatnonzero(~missing & (typed.lengths(lists) == 0))
        if len(rows := rows[matching(cells.take(to_arrow(rows)), r"[\pL\d]")]):
            _report_strays(table, at, rows, "vector")
        return Column(name, "vector", vectors)
    if told:
        raise table.error(~missing, f"column {shown(name)} holds no lists of numbers", "give some")
    words = word_counts(some)
    varied = 2 * len(distinct) > np.count_nonzero(~missing) and np.mean(words > 1) >= 0.25
    sentences = words.mean() >= SENTENCE_WORDS and len(distinct) >= 20
    is_text = varied or sentences or typed.is_list(table.columns[at])
    return _words(table, at, "text" if is_text else "category")


def _report_strays(table: Table, at: int, rows: Ints, kind: Kind, is_fixed: bool = False) -> None:
    words = pc.unique(table.cells(at).take(to_arrow(rows))).to_pylist()
    name = shown(table.name(at))
    line = table.line(int(rows[0]))
    listed = ", ".join(map(shown, words[:_EXAMPLES])) + ", …" * (len(words) > _EXAMPLES)
    where = f"{len(rows):,} cells, from line {line}," if len(rows) > 1 else f"line {line}"
    remedy = f"correct or empty such cells, or add --category-column {name}"
    if is_fixed:
        remedy = "write them as they were for the fit" + ", or give --decimal" * (kind == "number")
    table.warn(
        "stray-values",
        f"column {name} holds {kind}s, so {listed} in {where} was read as missing; {remedy}",
    )
