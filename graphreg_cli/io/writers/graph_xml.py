"""GraphML and GEXF: the graph, with a table's columns on its nodes.

Each node and each edge is one line. `readers/result_graphs.py` relies on that for its speed.
"""

import re
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import OWN_KIND, Graph
from graphreg_cli.errors import UsageError, shown
from graphreg_cli.io.writers.text import is_number, joined, spelt, write_pieces, write_rows
from graphreg_cli.runtime.arrays import text, texts, to_arrow
from graphreg_cli.runtime.threads import row_ranges

EDGES_PER_PIECE = 1 << 16
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_REFERENCES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};" for space in "\t\n\r"
}


@dataclass(frozen=True)
class Syntax:
    """Templates, whose {fields} are filled with escaped text."""

    head: str
    key: str
    node: str
    value: str
    middle: str
    edge: str
    tail: str


SYNTAXES = {
    "graphml": Syntax(
        head='<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        "<!-- graphreg -->\n{keys}"
        '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
        '<key id="relation" for="edge" attr.name="relation" attr.type="string"/>\n'
        '<graph edgedefault="{direction}">\n',
        key='<key id="{key}" for="node" attr.name="{name}" attr.type="{type}"/>\n',
        node='<node id="{id}">{values}</node>\n',
        value='<data key="{key}">{value}</data>',
        middle="",
        edge='<edge source="{source}" target="{target}"><data key="weight">{weight}</data>'
        '<data key="relation">{relation}</data></edge>\n',
        tail="</graph>\n</graphml>\n",
    ),
    # Every reader knows version 1.2. Gephi would merge parallel edges that had no `kind`.
    "gexf": Syntax(
        head='<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        '<!-- graphreg -->\n<graph defaultedgetype="{direction}">\n'
        '<attributes class="node">\n{keys}</attributes>\n<attributes class="edge">\n'
        '<attribute id="relation" title="relation" type="string"/>\n</attributes>\n<nodes>\n',
        key='<attribute id="{key}" title="{name}" type="{type}"/>\n',
        node='<node id="{id}" label="{caption}"><attvalues>{values}</attvalues></node>\n',
        value='<attvalue for="{key}" value="{value}"/>',
        middle="</nodes>\n<edges>\n",
        edge='<edge id="{id}" source="{source}" target="{target}" weight="{weight}"'
        ' kind="{relation}"><attvalues><attvalue for="relation" value="{relation}"/></attvalues>'
        "</edge>\n",
        tail="</edges>\n</graph>\n</gexf>\n",
    ),
}


def write_graph(
    table: pa.Table, dataset: Dataset, file: BinaryIO, form: str, all_digits: bool
) -> None:
    """Few readers take a mix of directions, so among directed edges the others run both ways."""
    syntax = SYNTAXES[form]
    relations = dataset.relations
    directed = any(relation.directed for relation in relations.values())
    first = next(iter(relations.values()))
    distinct = first.distinct_ids
    # igraph garbles an & in an id, and looks nodes up by `name`.
    ids = _escaped(distinct)
    columns = _attributes(table, first) | {"name": distinct}
    names = _escaped(texts(columns)).to_pylist()
    keys = "".join(
        syntax.key.format(key=f"d{at}", name=name, type=_type(column))
        for at, (name, column) in enumerate(zip(names, columns.values(), strict=True))
    )
    head = syntax.head.format(keys=keys, direction="directed" if directed else "undirected")
    file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{head}'.encode())

    def nodes(some: list[pa.Array]) -> pa.Array:
        id, *cells = some[0], *(spelt(column, all_digits, _escaped) for column in some[1:])
        values = [_filled(syntax.value, key=f"d{at}", value=cell) for at, cell in enumerate(cells)]
        # networkx reads a GEXF node's caption as its `label`, over any attribute of that name.
        caption = pc.coalesce(cells[names.index("label")], text("")) if "label" in names else id
        return _filled(syntax.node, id=id, caption=caption, values=joined(*values, missing=""))

    write_rows(pa.table([ids, *columns.values()], ["", *columns]), file, nodes)
    file.write(syntax.middle.encode())
    before = 0
    for name, relation in relations.items():
        fields = {"relation": _escaped(texts([name]))[0].as_py()}
        edges = partial(_edges, syntax.edge, fields, relation, ids, directed, before)
        write_pieces(edges, row_ranges(relation.entries, EDGES_PER_PIECE), file)
        before += relation.entries
    file.write(syntax.tail.encode())


def check_fits_xml(column: pa.Array | pa.ChunkedArray) -> None:
    """No escape can carry these characters, and an id that was changed would match nothing."""
    unfit = column.filter(pc.match_substring_regex(column, _NOT_XML))
    if len(unfit):
        raise UsageError(
            f"{shown(unfit[0].as_py())} has a control character that XML cannot hold;"
            " correct it in the input, or write a .csv, .jsonl or .parquet file"
        )


def _attributes(table: pa.Table, graph: Graph) -> dict[str, pa.ChunkedArray]:
    """A value for each node of the graph, which is missing if the node has no row."""
    columns = {}
    if "node" in table.column_names:
        own = table["node"].combine_chunks().cast(graph.ids.type)
        rows = pc.index_in(graph.row_ids, value_set=own)
        rows = pa.concat_arrays([pa.nulls(graph.via, rows.type), rows])
        columns = {name: table[name].take(rows) for name in table.column_names if name != "node"}
    if "label" in columns:  # Gephi makes it the caption, by which it cannot colour
        columns.setdefault("class", columns["label"])
    if graph.kinds:
        counts = [*graph.kinds.values(), graph.row_count]
        kinds = to_arrow(np.repeat(np.arange(len(counts), dtype=np.int32), counts))
        columns["kind"] = pa.DictionaryArray.from_arrays(kinds, texts([*graph.kinds, OWN_KIND]))
    return columns


def _edges(
    template: str,
    fields: dict[str, str],
    graph: Graph,
    ids: pa.Array,
    both_ways: bool,
    before: int,
    entries: slice,
) -> pa.Array:
    w = graph.weights
    places = np.arange(entries.start, entries.stop)
    sources = np.searchsorted(w.indptr, places.astype(w.indptr.dtype), "right") - 1
    kept = slice(None) if both_ways else sources < w.indices[entries]
    sources, places = sources[kept], places[kept]
    return _filled(
        template,
        id=spelt(to_arrow(before + places), True),
        source=ids.take(to_arrow(sources)),
        target=ids.take(to_arrow(w.indices[places])),
        weight=spelt(to_arrow(w.data[places]), True),
        **fields,
    )


def _filled(template: str, **fields: pa.Array | str) -> pa.Array:
    parts = re.split(r"\{(\w+)\}", template)  # the odd ones are the names of fields
    return joined(*(fields[part] if at % 2 else part for at, part in enumerate(parts)))


def _type(column: pa.ChunkedArray) -> str:
    if not is_number(column):
        return "string"
    return "long" if pa.types.is_integer(column.type) else "double"


def _escaped(column: pa.Array) -> pa.Array:
    """A parser would turn a bare tab or line end in an id into a space."""
    check_fits_xml(column)
    if pc.any(pc.match_substring_regex(column, f"[{''.join(_REFERENCES)}]")).as_py():
        for character, reference in _REFERENCES.items():
            column = pc.replace_substring(column, character, reference)
    return column
