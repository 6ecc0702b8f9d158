"""A result of `classify`, `rank`, `regress` or `cluster`, in any format that graphreg writes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, open_file, reported_under
from graphreg_cli.io.tables.opening import load_table, read_table
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.model.ranking import SHOWN as STANDINGS
from graphreg_cli.model.ranking import RankStatus
from graphreg_cli.model.verdict import SHOWN as STATUSES
from graphreg_cli.runtime.arrays import (
    Mask,
    positions,
    text,
    texts,
    to_arrow,
    to_numpy,
    with_blanks,
)
from graphreg_cli.runtime.journal import Journal

COLUMNS = {
    "classification": ("node", "label", "confidence", "status"),
    "ranking": ("node", "rank", "score", "status"),
    "regression": ("node", "value", "low", "high", "status"),
    "clustering": ("node", "cluster"),
}
_AGAIN = "if the file was cut short or edited, write it again"


@dataclass(frozen=True)
class StoredResult:
    name: str
    kind: str
    rows: pa.Table
    """The kind's `COLUMNS`. Nodes are distinct, and only a rank or a value may be missing."""
    reading: Reading


def load_result(
    path: str | InMemory, role: str, parts: Mapping[str, Sequence[str]], journal: Journal
) -> StoredResult:
    try:
        with reported_under(path):
            table = _loaded(path, TableOptions(role, ("id",), ("node",), True), parts, journal)
            kind, at = _kind_of(table)
            return StoredResult(table.title, kind, _checked_rows(table, at), table.reading())
    except InputError as error:
        if re.search(r"--(?!strict|allow)\w|^export", error.remedy):  # these are for other inputs
            error.remedy = "give a result as graphreg wrote it, or saved as CSV in UTF-8"
        raise


def _loaded(
    path: str | InMemory,
    options: TableOptions,
    parts: Mapping[str, Sequence[str]],
    journal: Journal,
) -> Table:
    def wanted(table: Table) -> list[int]:
        return [*_kind_of(table)[1].values()]

    if path in parts or isinstance(path, InMemory):
        return load_table(path, parts, options, journal, wanted)
    with open_file(path, journal.progress) as source:
        # How a result starts leaves nothing to guess, whatever its name and its ids.
        if own := re.match(rb"node([,\t])", source.opening()):
            options = replace(options, format="text", delimiter=own[1].decode())
        if (form := format_of(source, options.format)) not in ("graphml", "gexf"):
            return read_table(source, options, journal, wanted)
        from graphreg_cli.io.readers.result_graphs import node_columns

        table = Table(source.name, options, journal, form)
        nodes = node_columns(source, form)
        table.names = nodes.column_names
        table.columns = {at: c.cast(pa.string()) for at, c in enumerate(nodes)}
        table.about = source.identify(table.about)
        table.line = lambda row: 0
        return table


def _kind_of(table: Table) -> tuple[str, dict[str, int]]:
    """And where its columns are."""
    header = [name.lower() for name in table.names]
    for kind, names in COLUMNS.items():
        if {*names} <= {*header}:
            return kind, {name: header.index(name) for name in names}
    forms = " or ".join(",".join(names) for names in COLUMNS.values())
    remedy = f"give a file that has the columns {forms}"
    raise InputError("this is not a result of classify, rank, regress or cluster", remedy)


def _checked_rows(table: Table, at: dict[str, int]) -> pa.Table:
    def whole(cells: pa.ChunkedArray) -> pa.Array:
        return cells.cast(pa.large_string()).combine_chunks()

    def refuse(rows: Mask, fault: str) -> None:
        if rows.any():
            node = shown(nodes[int(rows.argmax())].as_py())
            raise table.error(rows, f"the node {node} {fault}", _AGAIN)

    columns = {"node": (nodes := whole(table.ids(at["node"], "node")))}
    if (again := positions(nodes, nodes) < np.arange(len(nodes))).any() and "time" in table.names:
        raise table.error(again, "a node is answered at several times", "keep one time's rows")
    refuse(again, "has a second row")
    if "status" in at:
        columns["status"] = status = whole(table.cells(at["status"]))
        known = [member.name for member in (STANDINGS if "rank" in at else STATUSES)]
        refuse(positions(status, texts(known)) < 0, f"has none of the statuses {', '.join(known)}")
    if "label" in at:
        columns["label"] = whole(table.ids(at["label"], "class", False))
    elif "cluster" in at:
        columns["cluster"] = clusters = whole(table.cells(at["cluster"]))
        refuse(to_numpy(pc.match_substring_regex(clusters, r"\D")), "has no cluster's number")
    elif "value" in at:
        is_blank = to_numpy(pc.equal(status, text("unreachable")))
        for name in "value", "low", "high":
            refuse(
                is_empty(table.cells(at[name])) != is_blank,
                f"has a {name} that does not fit its status",
            )
            numbers = table.numbers(at[name], name, _AGAIN, blank=0)
            columns[name] = with_blanks(np.where(is_blank, np.nan, numbers))
    else:
        ranks = table.numbers(at["rank"], "rank", _AGAIN, blank=0)
        ranked = to_numpy(pc.equal(status, text(RankStatus.candidate.name)))
        sound = (ranks >= 1) & (ranks < 2**31) & (ranks % 1 == 0)
        refuse(np.where(ranked, ~sound, ranks != 0), "has a rank that does not fit its status")
        columns["rank"] = with_blanks(np.where(ranked, ranks, np.nan)).cast(pa.int64())
    for name in at.keys() - columns:
        columns[name] = to_arrow(table.numbers(at[name], name, _AGAIN))
    return pa.table({name: columns[name] for name in at})
