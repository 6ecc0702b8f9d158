"""Files that describe a graph, with their own direction flag and their own list of nodes."""

from itertools import compress

import numpy as np
import pyarrow as pa

from graphreg_cli.data.convert import checked
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.relations import Links
from graphreg_cli.errors import InputError, escaped, shown
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import relations_among
from graphreg_cli.io.readers.graph_elements import Values, attributes, held_elements, number_text
from graphreg_cli.io.readers.graph_gml import read_gml
from graphreg_cli.io.readers.graph_lines import read_pajek, read_sif
from graphreg_cli.io.readers.graph_names import node_column, node_names
from graphreg_cli.io.readers.graph_xml import read_xml
from graphreg_cli.io.readers.matrices import read_matrix_market
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, as_input_error
from graphreg_cli.io.text import check_is_text, decoded, line_blocks, lines_after
from graphreg_cli.runtime.journal import Journal

_READERS = {"gml": read_gml, "pajek": read_pajek, "sif": read_sif}


def read_graph_file(
    source: Source | InMemory,
    form: str,
    name: str,
    options: ColumnOptions,
    seeds: pa.Array | None,
    journal: Journal,
) -> tuple[list[Links], Labels | None, Reading]:
    """The ids of the `seeds` show whether the user calls the nodes by id or by name."""
    inputs = options.inputs
    with as_input_error(f"this is not a sound {form} file", "correct it, or export it again"):
        if isinstance(source, InMemory):
            graph = held_elements(source.content)
        elif form in _READERS:
            graph = _READERS[form](_text(source, inputs.encoding))
        elif form == "mtx":
            options.one(name, "weight_column", ["weight"])
            matrix = read_matrix_market(_text(source, inputs.encoding), not inputs.unweighted)
            links = [Links(name, matrix)]
            weight = None if matrix.weights is None else "weight"
            return links, None, _reading(form, links, id="id", weight=weight)
        else:
            content = _text(source, inputs.encoding) if inputs.encoding else source.whole()
            graph = read_xml(content, form)
    naming, ids = node_names(graph, source, form, inputs, seeds, journal)

    rows = [values for _, _, _, values in graph.edges]
    weight = options.one(name, "weight_column", names := attributes(rows))
    weight = None if inputs.unweighted else _weight_attribute(rows, names, weight, form)
    parts = [(name, graph.edges)]
    if parting := options.one(name, "relation_column", names):
        if "" in (kinds := graph.column(parting, rows)).to_pylist() or not rows:
            raise InputError(f"not every edge has a {shown(parting)}", "give each its relation")
        parts = [
            (
                escaped(f"{name} ({kind})" if inputs.several else kind),
                [*compress(graph.edges, mask)],
            )
            for kind, mask in relations_among(kinds, parting)
        ]
    links = []
    for relation, part in parts:
        edges = graph.numbered(part, ids, weight)
        if edges.weights is not None and (bare := np.isnan(edges.weights)).any():
            edges.weights[bare] = 1
            journal.hint(f"{source.name}: {bare.sum():,} edges have no {weight}, and were given 1")
        links.append(Links(relation, checked(edges)))

    own = None
    label = inputs.label_column if seeds is None else None
    if (inputs.attributed or inputs.several) and label not in attributes(graph.nodes.values()):
        label = None  # it is in another file
    if label:
        classes = node_column(graph, label, "--label-column")
        if isinstance(source, InMemory):
            classes = source.classes.of_each(v.get(label, "") for v in graph.nodes.values())
        own = Labels(pa.chunked_array([ids]), pa.chunked_array([classes]), source.name)
    return (
        links,
        own,
        _reading(form, links, id=naming, weight=weight, label=label, relation=parting),
    )


def _reading(form: str, links: list[Links], **uses: str | None) -> Reading:
    columns = {use: column for use, column in uses.items() if column}
    rows = sum(len(each.edges.sources) for each in links)
    return Reading(role="edges", format=form, columns=columns, rows=rows)


def _text(source: Source, encoding: str | None) -> str:
    """The whole text, with LF line ends."""
    pieces = []
    lines = 0
    for block in line_blocks(source.utf8(encoding)):
        with lines_after(lines):
            check_is_text(block)
            pieces.append(decoded(block).replace("\r\n", "\n").replace("\r", "\n"))
        lines += pieces[-1].count("\n")
        source.check_expansion()
    return "".join(pieces)


def _weight_attribute(
    rows: list[Values], names: list[str], given: str | None, form: str
) -> str | None:
    """Gephi calls the weight `value` in GML, where other programs may keep words."""
    if (wanted := given or "weight") in names:
        return wanted
    by_case = {name.lower(): name for name in names}
    if given and given.lower() not in by_case:
        raise InputError(f"no edge has the attribute {shown(given)}", "spell it as the file does")
    has_values = form == "gml" and all(number_text(str(row.get("value") or 1)) for row in rows)
    return by_case.get(wanted.lower(), by_case.get("value") if has_values else None)
