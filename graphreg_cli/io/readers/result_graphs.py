"""The nodes of a result in GraphML or GEXF, as a Table."""

import html
import re
from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.graph import OWN_KIND
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.graph_xml import read_xml
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import Source, as_input_error
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.io.tables.table import Table
from graphreg_cli.io.text import decoded, line_blocks
from graphreg_cli.runtime.arrays import text, texts
from graphreg_cli.runtime.journal import Journal

_AS_WRITTEN = rb"<\?xml [^\n]*>\n<(graphml|gexf) [^\n]*>\n<!-- graphreg -->\n<"
_KEY = r'(?m)^<(?:key|attribute) id="(d\d+)" (?:for="node" attr\.name|title)="([^"]*)"'
_VALUE = {
    "graphml": '<data key="{}">(?P<value>[^<]*)',
    "gexf": '<attvalue for="{}" value="(?P<value>[^"]*)',
}


class NodeTable(Table):
    """The nodes that had a row in the result: no devices, and none that -n cut."""

    def __init__(
        self,
        source: Source,
        form: str,
        wanted: Collection[str],
        options: TableOptions,
        journal: Journal,
    ) -> None:
        super().__init__(source, options, journal, Reading(role=options.role, format=form))
        with as_input_error(f"this is not a sound {form} file", "write it again"):
            read = _streamed if re.match(_AS_WRITTEN, source.opening()) else _parsed
            table = read(source, form, [*wanted, "kind"])
        if "status" in table.column_names:
            table = table.filter(pc.not_equal(table["status"], text("")))
        elif "kind" in table.column_names:
            table = table.filter(pc.equal(table["kind"], text(OWN_KIND)))
        self._table, self.sample = table, []
        self.header, self.width = tuple(table.column_names), table.num_columns

    def load(self, wanted: Sequence[int]) -> None:
        self.columns = {at: self._table[self.names[at]].cast(pa.string()) for at in wanted}

    def line(self, row: int) -> int:
        return 0  # not kept, and so not shown


def _streamed(source: Source, form: str, wanted: list[str]) -> pa.Table:
    """As graphreg writes it: a node a line. An XML parser would spend minutes on the edges."""
    keys: dict[str, str] = {}
    batches: list[pa.Table] = []
    content = ""
    for content in map(decoded, line_blocks(source.utf8(None))):
        if not batches:
            keys |= {html.unescape(name): key for key, name in re.findall(_KEY, content)}
        if not (count := content.count("<node ")):
            continue
        lines = pc.split_pattern(texts([content]), "\n").flatten()
        lines = lines.filter(pc.match_like(lines, '<node id="%</node>'))
        if len(lines) != count:
            raise InputError("a node is cut short, or has been edited", "write the file again")
        patterns = {name: _VALUE[form].format(keys[name]) for name in wanted if name in keys}
        patterns["node"] = '^<node id="(?P<value>[^"]*)'
        batches.append(pa.table({name: _found(lines, p) for name, p in patterns.items()}))
    if not batches or not content.rstrip().endswith(f"</{form}>"):
        raise InputError("the file is cut short", "write it again")
    return pa.concat_tables(batches)


def _found(lines: pa.Array, pattern: str) -> pa.Array:
    values = pc.coalesce(pc.struct_field(pc.extract_regex(lines, pattern), "value"), text(""))
    escaped = pc.match_substring(values, "&")
    plain = texts(map(html.unescape, values.filter(escaped).to_pylist()))
    return pc.replace_with_mask(values, escaped, plain)


def _parsed(source: Source, form: str, wanted: list[str]) -> pa.Table:
    """After another program has saved it. igraph renumbers the nodes, but keeps their `name`."""
    graph = read_xml(source.whole(), form)
    names = graph.node_attributes()
    columns = {name: graph.node_values(name) for name in wanted if name in names}
    columns["node"] = graph.node_values("name") if "name" in names else [*graph.nodes]
    return pa.table({name: texts(map(graph.spell, cells)) for name, cells in columns.items()})
