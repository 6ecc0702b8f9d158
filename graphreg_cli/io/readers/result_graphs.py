"""The nodes of a result in GraphML or GEXF."""

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.graph import OWN_KIND
from graphreg_cli.io.readers.graph_elements import Elements, attributes
from graphreg_cli.io.readers.graph_xml import read_xml
from graphreg_cli.io.source import Source, as_input_error
from graphreg_cli.io.text import line_blocks
from graphreg_cli.runtime.arrays import text

_BATCH_NODES = 2_000


def node_columns(source: Source, form: str) -> pa.Table:
    """The text of the nodes that had a row in the result: no devices, and none that -n cut.

    graphreg writes each node and each edge on a line of its own. Parsing the edges would take
    minutes, and a tree of all the nodes gigabytes, so the nodes are parsed a batch at a time.
    """
    head, nodes, tail = list[bytes](), list[bytes](), list[bytes]()
    if b"\n<!-- graphreg -->\n<" in source.opening():
        for block in line_blocks(source.utf8(None)):
            source.check_expansion()
            for line in block.splitlines(keepends=True):
                if line.startswith(b"<node "):
                    nodes.append(line)
                elif not line.startswith(b"<edge "):
                    (tail if nodes else head).append(line)
    else:
        head.append(source.whole())
    batches = (nodes[at : at + _BATCH_NODES] for at in range(0, len(nodes) or 1, _BATCH_NODES))
    with as_input_error(f"this is not a sound {form} file", "write it again"):
        tables = [_columns(read_xml(b"".join(head + some + tail), form)) for some in batches]
    table = pa.concat_tables(tables, promote_options="default")
    if "status" in table.column_names:
        table = table.filter(pc.not_equal(table["status"], text("")))
    elif "kind" in table.column_names:
        table = table.filter(pc.equal(table["kind"], text(OWN_KIND)))
    return pa.table({name: pc.coalesce(table[name], text("")) for name in table.column_names})


def _columns(graph: Elements) -> pa.Table:
    """igraph renumbers the nodes when it saves a graph again, but keeps their `name`."""
    rows = [values | {"node": values.get("name", node)} for node, values in graph.nodes.items()]
    return pa.table({name: graph.column(name, rows) for name in attributes(rows)})
