"""The slips that several files of edges make possible, each of which would pass for an answer."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.headings import name_a_pair
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.header import header_row, ids_recur
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime import limits
from graphreg_cli.runtime.arrays import positions, texts
from graphreg_cli.runtime.journal import Journal

_AS_ONE = "give the parts of one relation as a folder, or as a pattern in quotes"
_PART = re.compile(r"(part|shard|chunk|data|=)[-_]?\d|(?<!\d)0\d")
_ABOUT_A_NODE = ("label", "labels", "class", "classlabel", "rank", "cluster", "predicted", "change")
"""The second heading in a file of labels, and in each of our results."""
_BY_CHANCE = 10
"""In fewer rows, the numbers of nodes may well be those of classes, or all differ."""


def check_count(relations: int) -> None:
    if relations > limits.RELATIONS:
        cause = f"{relations:,} relations are more than the limit of {limits.RELATIONS}"
        raise InputError(cause, _AS_ONE)


def check_arguments(inputs: Inputs, journal: Journal) -> None:
    """Before any is read."""
    check_count(len(inputs.relations))
    paths = [path for path in inputs.files("edges") if isinstance(path, str)]
    files = (file for path in paths for file in inputs.parts.get(path, [path]))
    for file, count in Counter(map(os.path.realpath, files)).items():
        if count > 1:
            raise UsageError(f"EDGES holds {file} twice, which would double its edges; drop one")
    series = defaultdict[str, list[str]](list)
    for path in paths:
        series[re.sub(r"\d+", "0", path)].append(path)
    for first, *others in series.values():
        if others and _PART.search(os.path.relpath(first, os.path.commonpath([first, *others]))):
            message = f"{first} and {len(others):,} more like it were each read as a relation"
            journal.warn("parts-as-relations", f"{message}; {_AS_ONE}")


def doubt_header(table: Table, forced: bool | None) -> None:
    """--header and --no-header apply to every file, and may have been meant for one."""
    header, rows = table.header or (), table.sample
    if forced is None:
        # An export that found no rows leaves its headings. Alone, they would be no graph at all.
        if not header and len(rows) == 1 and all(re.fullmatch(r"\D{4,}", c) for c in rows[0]):
            message = "its one line was read as an edge, but may be a header; leave the file out"
            table.warn("doubtful-header", f"{message}, or head it with source and target")
        return
    if forced:
        wrong = any(map(is_number, header[:2])) or ids_recur([*header], rows)
    else:
        wrong = (
            bool(rows) and not header and header_row(rows, replace(table.options, header=None)) == 0
        )
    if wrong:
        table.warn(
            "doubtful-header",
            f"--{'' if forced else 'no-'}header applies to every file of edges, but does not seem"
            " to fit this one; drop it, and name the --source-column of each that has a header",
        )


def check_is_no_result(table: Table, name: str) -> None:
    """As `--labels a.csv b.csv` makes of b.csv, or a missing -o of the last result."""
    for second in table.positions[1:2]:
        if folded(table.names[second]) in _ABOUT_A_NODE:
            raise _not_edges(name, second)


def check_is_no_labels(table: Table, name: str, target: int, classes: pa.ChunkedArray) -> None:
    """Under any heading. The first rows settle most cases."""
    first = Looks.of(table, target)
    if len(first.cells) >= (_BY_CHANCE if first.numeric else 1) and all(
        (positions(cells, among=classes) >= 0).all()
        for cells in (texts(first.values), table.cells(target))
    ):
        raise _not_edges(name, target)


def doubt_table_of_nodes(table: Table, name: str, source: int, target: int) -> None:
    """With a row for each node and more columns, it was probably meant for --features."""
    one, other = table.names[source], table.names[target]
    if (
        len(table.own) > 2
        and table.header
        and not name_a_pair(one, other, table.options)
        and Looks.of(table, source).distinct
        and pc.count_distinct(table.cells(source)).as_py() == table.loaded_rows >= _BY_CHANCE
    ):
        table.warn(
            "doubtful-column",
            f"edges were read from {shown(one)} to {shown(other)}, but no {shown(one)} recurs; if"
            f" the table describes nodes, put --features before it, or confirm it with"
            f" {_confirmed(name, target)}",
        )


def check_own_kind(readings: Iterable[Reading], kinds: Collection[str]) -> None:
    """The numbers in a table about devices would be taken for those of accounts."""
    for reading in readings:
        heading = (reading.columns or {}).get("id", "")
        if folded(heading) in map(folded, kinds):
            cause = f"its ids are in column {shown(heading)}, whose nodes get no row under --via"
            remedy = "give --id-column another column, or leave this one out of --via"
            raise InputError(cause, remedy, reading.path or reading.role)


def _not_edges(relation: str, target: int) -> InputError:
    remedy = (
        f"put its own --labels or -o before it, or confirm it with {_confirmed(relation, target)}"
    )
    return InputError("this looks like labels or a result, but was given as edges", remedy)


def _confirmed(relation: str, target: int) -> str:
    return f"--target-column {shlex.quote(f'{relation}:{target + 1}')}"
