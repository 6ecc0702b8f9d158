"""Which column of a table of attributes holds its ids. It may well have none."""

import re

import numpy as np
import pyarrow as pa

from graphreg_cli.io.readers.columns import SENTENCE_WORDS, word_counts
from graphreg_cli.io.readers.first_rows import among
from graphreg_cli.io.readers.keys import agreeing_column, called_ids, doubt_counter, doubt_ids
from graphreg_cli.io.readers.profiles import Profile
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.runtime.arrays import texts


def id_column(
    columns: list[Profile], nodes: pa.Array | None, headings: list[str], alone: bool
) -> Profile | None:
    """`nodes` are those of the edges or, if the table is `alone`, the seeds."""
    # A name, as of a city, may describe the rows. An id that repeats is an error.
    called = called_ids(columns, headings)
    called = [c for c in called if not folded(c.name).endswith(("name", "sample")) or _is_varied(c)]
    nodes, known = texts([]) if nodes is None else nodes, among(nodes)
    if called and (
        not len(nodes) or 2 * known(called[0].values) > min(len(nodes), len(called[0].table))
    ):
        if len(nodes):
            doubt_counter(called[0], columns, known)
        return called[0]
    keys = [c for c in columns if c in called or (c.kind != "amount" and _is_varied(c))]
    if found := agreeing_column(keys, known, called):
        share = known(found.values) / min(len(nodes), len(found.table))
        if found in called or (found.kind != "integer" and share > 0.25):
            return found
        if share > 0.5:
            return _numbered(found, found is columns[0], nodes, alone)
    named = (c for c in keys if _is_named(c) or _holds_names(c, columns))
    numbers = (c for c in keys if c.kind == "integer" and c.is_unique and alone)
    bare = (c for c in numbers if c.is_margin or (c.at == 0 and not c.table.headed))
    return next(named, None) or next(bare, None)


def _numbered(found: Profile, is_first: bool, nodes: pa.Array, alone: bool) -> Profile | None:
    """Whole numbers name numbered nodes by chance, whether they count the rows or measure them."""
    table = found.table
    if found.counts_rows:
        return found if alone or found.count_of(nodes) == len(nodes) else None
    if _is_named(found) or found.is_margin or (is_first and not (alone and table.headed)):
        return found
    are_rows = alone and all(id.isdecimal() and int(id) < len(table) for id in nodes.to_pylist())
    if (are_rows or not alone) and not (found.is_numbering and found.holds("0")):
        doubt_ids(found, "be the rows' numbers from 0 (--id-column none)")
    return found


def _is_varied(column: Profile) -> bool:
    """A few repeats are an error, where many make a category."""
    return column.kind != "empty" and 4 * len(column.values) >= 3 * len(column.table)


def _is_named(column: Profile) -> bool:
    """As `patient_id` is. A data frame's index that has a name, or holds words, is its ids too."""
    is_id = column.is_called_id or re.search(r"(?i)(^|[\W_])index$", column.name)
    return bool(is_id or column.is_index) and not column.is_margin


def _holds_names(column: Profile, columns: list[Profile]) -> bool:
    """Whether this text names the rows, and does not describe them."""
    cells, is_nested = column.examples, column.table.columns[column.at].type.num_fields
    if column.kind == "integer" or is_nested or cells[0].startswith("["):
        return False
    if not (column.is_unique or column is columns[0]):
        return False
    words = word_counts(texts(cells))
    if np.mean(words > 1) < 0.25 and column.kind == "text":
        return True
    # Beside nothing but numbers, a short phrase or a date is the name of a point.
    others = [c for c in columns if c is not column and folded(c.name) not in ("label", "class")]
    numeric = all(c.kind in ("amount", "integer", "empty") for c in others)
    return bool(others) and numeric and words.mean() < SENTENCE_WORDS
