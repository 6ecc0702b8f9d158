"""Matching a table's rows to a graph's nodes. Ids match as text, exactly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.graph import Relation
from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Ints, positions, to_arrow
from graphreg_cli.runtime.journal import Journal


def join_rows(graph: Relation, ids: pa.Array, name: str, journal: Journal) -> tuple[Relation, Ints]:
    """The graph, with a node added for each row that it lacked, and each row's node."""
    nodes = graph.find(ids)
    extra, bare = nodes < 0, np.ones(graph.size, bool)
    bare[nodes[~extra]] = bare[: graph.via] = False
    new = ids.filter(to_arrow(extra))
    if extra.any() and bare.any():
        _doubt(new, graph.ids.filter(to_arrow(bare)), len(ids) - len(new), name, journal)
    nodes[extra] = graph.size + np.arange(len(new))
    return graph.with_isolated(new) if len(new) else graph, nodes


def _doubt(rows: pa.Array, nodes: pa.Array, matched: int, name: str, journal: Journal) -> None:
    """Both sides have ids that the other lacks, which may be the same ids spelt two ways."""
    twins = positions(_plain(rows), among=_plain(nodes))
    alike = np.flatnonzero(twins >= 0)
    row, node = (int(alike[0]), int(twins[alike[0]])) if len(alike) else (0, 0)
    example = f"the table has {shown(rows[row].as_py())} and the graph {shown(nodes[node].as_py())}"
    remedy = "spell the ids one way" + ", or name the --id-column" * (not len(alike))
    if not matched:
        raise InputError(f"no row's id is a node of the graph: {example}", remedy)
    if len(alike):
        message = f"{len(alike):,} ids look like a node's, but were kept apart: {example}"
        journal.warn("lookalike-ids", f"{name}: {message}; {remedy}")
    elif 4 * matched < min(len(rows), len(nodes)):
        message = f"only {matched:,} of the {matched + len(rows):,} ids are nodes: {example}"
        journal.warn("doubtful-column", f"{name}: {message}; {remedy}")


def _plain(ids: pa.Array) -> pa.Array:
    """Without what spreadsheets and exports change: letter case, leading zeros, a final .0."""
    lower = pc.utf8_lower(pc.utf8_normalize(ids, "NFKD"))
    return pc.replace_substring_regex(lower, r"^0*(\d+)(\.0)?$", r"\1")
