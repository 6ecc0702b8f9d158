"""A result of `classify`, `rank` or `cluster`, in any format that graphreg writes."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.readers.table_options import result_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, display_name, open_source
from graphreg_cli.io.tables.opening import open_table, table_at
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.model.ranking import SHOWN as STANDINGS
from graphreg_cli.model.ranking import Standing
from graphreg_cli.model.verdict import SHOWN as STATUSES
from graphreg_cli.runtime.arrays import Mask, positions, text, texts, to_arrow, to_numpy
from graphreg_cli.runtime.journal import Journal

COLUMNS = {
    "classification": ("node", "label", "confidence", "status"),
    "ranking": ("node", "rank", "score", "status"),
    "clustering": ("node", "cluster"),
}
_AGAIN = "if the file was cut short or edited, write it again"


@dataclass(frozen=True)
class StoredResult:
    name: str
    kind: str
    rows: pa.Table
    """The kind's `COLUMNS`. Nodes are distinct, and only a rank may be missing."""
    reading: Reading


class _NodeTable(Table):
    def __init__(self, source: Source, form: str, options: TableOptions, journal: Journal) -> None:
        from graphreg_cli.io.readers.result_graphs import node_columns

        super().__init__(source, options, journal, Reading(role=options.role, format=form))
        self._table, self.sample = node_columns(source, form), []
        self.header, self.width = tuple(self._table.column_names), self._table.num_columns

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {at: self._table[at].cast(pa.string()) for at in wanted}

    def line(self, row: int) -> int:
        return 0  # not kept, and so not shown


def load_result(
    path: str | InMemory, role: str, parts: Mapping[str, Sequence[str]], journal: Journal
) -> StoredResult:
    try:
        with _opened(path, parts, journal) as (table, identify):
            names = [name.lower() for name in table.names]
            kind = _kind_of(names)
            at = {name: names.index(name) for name in COLUMNS[kind]}
            table.load([*at.values()])
            rows, reading = _checked_rows(table, at), replace(table.reading(), role=role)
            return StoredResult(display_name(path), kind, rows, identify(reading))
    except InputError as error:
        if re.search(r"--(?!strict|allow)\w|^export", error.remedy):  # these are for other inputs
            error.remedy = "give a result as graphreg wrote it, or saved as CSV in UTF-8"
        raise


@contextmanager
def _opened(
    path: str | InMemory, parts: Mapping[str, Sequence[str]], journal: Journal
) -> Iterator[tuple[Table, Callable[[Reading], Reading]]]:
    options = result_table()
    if path in parts:
        with table_at(path, parts, options, journal) as found:
            yield found
        return
    with open_source(path, journal.progress) as source:
        # How a result starts leaves nothing to guess, whatever its name and its ids.
        start = source.opening() if isinstance(source, Source) else b""
        if own := re.match(rb'node([,\t])|\{"node":', start):
            delimiter = own[1].decode() if own[1] else None
            options = replace(options, format="text" if delimiter else "jsonl", delimiter=delimiter)
        form = format_of(source, options.format)
        if isinstance(source, Source) and form in ("graphml", "gexf"):
            yield _NodeTable(source, form, options, journal), source.identify
        else:
            yield open_table(source, options, journal), source.identify


def _kind_of(header: list[str]) -> str:
    for kind, names in COLUMNS.items():
        if {*names} <= {*header}:
            return kind
    forms = " or ".join(",".join(names) for names in COLUMNS.values())
    remedy = f"give a file that has the columns {forms}"
    raise InputError("this is not a result of classify, rank or cluster", remedy)


def _checked_rows(table: Table, at: dict[str, int]) -> pa.Table:
    def whole(cells: pa.ChunkedArray) -> pa.Array:
        return cells.cast(pa.large_string()).combine_chunks()

    def refuse(rows: Mask, fault: str) -> None:
        if rows.any():
            node = shown(nodes[int(rows.argmax())].as_py())
            raise table.error(rows, f"the node {node} {fault}", _AGAIN)

    columns = {"node": (nodes := whole(table.ids(at["node"], "node")))}
    refuse(positions(nodes, nodes) < np.arange(len(nodes)), "has a second row")
    if "status" in at:
        columns["status"] = status = whole(table.cells(at["status"]))
        known = [member.name for member in (STATUSES if "label" in at else STANDINGS)]
        refuse(positions(status, texts(known)) < 0, f"has none of the statuses {', '.join(known)}")
    if "label" in at:
        columns["label"] = whole(table.classes(at["label"]))
    elif "cluster" in at:
        columns["cluster"] = clusters = whole(table.cells(at["cluster"]))
        refuse(to_numpy(pc.match_substring_regex(clusters, r"\D")), "has no cluster's number")
    else:
        ranks = table.numbers([at["rank"]], "rank", _AGAIN, blank=0)[0]
        ranked = to_numpy(pc.equal(status, text(Standing.candidate.name)))
        sound = (ranks >= 1) & (ranks < 2**31) & (ranks % 1 == 0)
        refuse(np.where(ranked, ~sound, ranks != 0), "has a rank that does not fit its status")
        none = pa.nulls(len(ranks), pa.int64())
        columns["rank"] = pc.if_else(to_arrow(ranked), to_arrow(ranks.astype(np.int64)), none)
    for name in at.keys() - columns:
        columns[name] = to_arrow(table.numbers([at[name]], name, _AGAIN)[0])
    return pa.table({name: columns[name] for name in at})
