"""Slips in giving edges, each of which would pass for an answer."""

import os
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa

from graphreg_cli.errors import InputError, UsageError, shown
from graphreg_cli.io.readers.edge_columns import EdgeColumns
from graphreg_cli.io.readers.profiles import Profile
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import display_name
from graphreg_cli.io.tables.header import has_known_names, ids_recur
from graphreg_cli.io.tables.headings import are_twins, folded
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime import limits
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


def check_signed(inputs: Inputs, has_weights: bool) -> None:
    if inputs.signed and not has_weights:
        cause = "--signed is for weights, and no column was read as weights"
        where = None if inputs.several else display_name(inputs.main)
        raise InputError(cause, "name it with --weight-column", where)


def check_arguments(inputs: Inputs, journal: Journal) -> None:
    """Before any of several files is read."""
    check_count(len(inputs.relations))
    paths = [path for path in inputs.files("edges") if isinstance(path, str)]
    files = (file for path in paths for file in inputs.parts.get(path, [path]))
    for file, count in Counter(map(os.path.realpath, files)).items():
        if count > 1:
            raise UsageError(f"EDGES holds {file} twice, which would double its edges; drop one")
    series = defaultdict[str, list[str]](list)
    for path in paths:
        series[re.sub(r"[\da-f-]{36}|\d+", "0", path)].append(path)
    for first, *others in series.values():
        if others and _PART.search(os.path.relpath(first, os.path.commonpath([first, *others]))):
            message = f"{first} and {len(others):,} more like it were each read as a relation"
            journal.warn("parts-as-relations", f"{message}; {_AS_ONE}")


def check_is_edges(table: Table, name: str, ends: EdgeColumns, classes: pa.Array | None) -> None:
    """For one of several files. A forgotten --labels, --features or -o makes edges of any table."""
    if table.about.format == "text":
        _doubt_header(table)
    if table.options.named[1] or table.find("source") is not None:
        return
    source, target = Profile(table, ends.source, True), Profile(table, ends.target, True)
    option = f"--target-column {shlex.quote(f'{name}:{ends.target + 1}')}"
    enough = len(table) >= _BY_CHANCE
    are_classes = classes is not None and target.count_of(classes) == len(target.values)
    if folded(table.names[1]) in _ABOUT_A_NODE or (
        are_classes and (enough or target.kind == "text")
    ):
        remedy = f"put its own --labels or -o before it, or confirm it with {option}"
        raise InputError("this looks like labels or a result, but was given as edges", remedy)
    is_named = not table.headed or are_twins(source.name, target.name)
    if enough and table.own[2:] and not is_named and source.is_unique:
        table.warn(
            "doubtful-column",
            f"no {shown(source.name)} recurs, so this may be a table about the nodes; put"
            f" --features before it, or confirm that it holds edges with {option}",
        )


def _doubt_header(table: Table) -> None:
    """--header and --no-header apply to every file, and may have been meant for one."""
    first, *below = [table.names] * table.headed + table.sample
    if table.options.header is None:
        # An export that found no rows leaves its headings.
        if not below and all(re.fullmatch(r"\D{4,}", cell) for cell in first):
            message = "its one line may be a header; leave the file out"
            table.warn("doubtful-header", f"{message}, or head it with source and target")
        return
    is_row = any(map(is_number, first[:2])) or ids_recur(first, below)
    is_named = has_known_names(first, below, table.options) or are_twins(*first[:2])
    if is_row if table.headed else is_named and not is_row:
        table.warn(
            "doubtful-header",
            f"--{'' if table.headed else 'no-'}header applies to every file of edges, but does not"
            " fit this one; drop it, and name the --source-column of each that has a header",
        )


def doubt_spaces(table: Table, ends: EdgeColumns) -> None:
    """In `ann New York`, what follows the target is the rest of its name."""
    guessed = table.about.delimiter == "space" and not (table.options.delimiter or table.headed)
    if not guessed or len(table.own) < 3 or any(table.options.named[:2]) or ends.weight == 2:
        return
    sources, targets, rest = (Profile(table, at, True) for at in range(3))
    words = [*targets.examples, *rest.examples]
    if not rest.examples or not all(re.fullmatch(r"[^\W\d][^\d_]*", word) for word in words):
        return
    varied = all(map(str.istitle, words)) or len(rest.values) > max(3, len(targets.values))
    linked = sources.shared_with(targets) or targets.shared_with(rest) > len(rest.values) / 4
    if not sources.shared_with(rest) and (
        len(rest.all_cells) < len(table) or (varied and not linked)
    ):
        row = next((row for row in table.sample if row[2]), ["", *words[:1], words[-1]])
        table.warn(
            "doubtful-delimiter",
            f"{shown(' '.join(row[1:3]))} may be one id or two cells; put quotes around ids that"
            " hold spaces, or confirm that they hold none with --delimiter space",
        )


def doubt_empty_cells(table: Table, nodes: int, via: int) -> None:
    """A --via cell may be empty, which may hide a failed export, or a line like `(40 rows)`."""
    if not len(Profile(table, via).all_cells):
        message = f"column {shown(table.name(via))} is empty, so it links nothing"
        table.warn("doubtful-column", f"{message}; check the command that wrote it")
    doubt_last_row(table, nodes)


def doubt_last_row(table: Table, ids: int) -> None:
    """A row of totals, a note, or the end of a file that was cut short."""
    last = table.cells(ids)[-1].as_py()
    line = table.line(len(table) - 1)
    if folded(last) in ("total", "grandtotal", "sum") or [*table.short] == [line]:
        message = f"line {line}, {shown(last)}, looks like a total, a note or a row that was cut"
        table.warn("doubtful-row", f"{message}; remove it, or fill in its cells")


def check_own_kind(readings: Iterable[Reading], kinds: Collection[str]) -> None:
    """The numbers in a table about devices would be taken for those of accounts."""
    for reading in readings:
        heading = (reading.columns or {}).get("id", "")
        if folded(heading) in map(folded, kinds):
            cause = f"its ids are in column {shown(heading)}, whose nodes get no row under --via"
            remedy = "give --id-column another column, or leave this one out of --via"
            raise InputError(cause, remedy, reading.path or reading.role)
