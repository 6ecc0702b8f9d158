"""Files that describe a graph, with their own direction flag and their own list of nodes."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import from_networkx, numbered_edges
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_lines import read_pajek, read_sif
from graphreg_cli.io.readers.graph_xml import plain_xml
from graphreg_cli.io.readers.matrices import read_matrix_market
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, as_input_error, warn_about
from graphreg_cli.io.text import SPACES, check_is_text, decoded, line_blocks, lines_after
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import positions, texts
from graphreg_cli.runtime.journal import Journal

Attributes = dict[str, Callable[[], list[Any]]]
"""By name, each node's value or None, in the order in which the nodes are declared."""


def read_graph_file(
    source: Source | InMemory, form: str, inputs: Inputs, seeds: Labels | None, journal: Journal
) -> tuple[NumberedEdges, Labels | None, Reading]:
    """`seeds` show whether the user calls the nodes by id or by name."""
    attributes: Attributes = {}
    weighted = not inputs.unweighted
    weight = (inputs.weight_column or "weight") if weighted else None
    if isinstance(source, InMemory) or form in ("graphml", "gexf", "gml"):
        edges, attributes = _through_networkx(source, form, weight, inputs.encoding, journal)
    elif weight not in (None, "weight"):
        raise InputError(f"a {form} file has no named attributes", "leave out --weight-column")
    elif form == "pajek":
        edges, labels = read_pajek(_text(source, inputs.encoding), weighted)
        attributes = {"label": lambda: labels}
    elif form == "sif":
        edges = read_sif(_text(source, inputs.encoding))
    else:
        edges = read_matrix_market(_text(source, inputs.encoding), weighted)
    if not len(edges.ids):
        raise InputError("the graph has no nodes", "check the program that wrote it")

    naming, ids = _naming(edges.ids, attributes, form, inputs.node_attribute, seeds)
    if naming != "id":
        edges = numbered_edges(ids, edges.sources, edges.targets, edges.weights, edges.directed)
    own, label = None, None if seeds else inputs.label_column
    if label:
        classes = _attribute(attributes, label, "--label-column")
        if isinstance(source, InMemory):
            classes = source.classes.of_each(attributes[label]())
        own = Labels(pa.chunked_array([ids]), pa.chunked_array([classes]), source.name)
    used = {"id": naming, "weight": None if edges.weights is None else weight, "label": label}
    columns = {purpose: name for purpose, name in used.items() if name}
    return edges, own, Reading(role="edges", format=form, columns=columns, rows=len(edges.sources))


def _text(source: Source, encoding: str | None) -> str:
    """The whole text, with LF line ends."""
    pieces, lines = [], 0
    for block in line_blocks(source.utf8(encoding)):
        with lines_after(lines):
            check_is_text(block)
            piece = decoded(block).replace("\r\n", "\n").replace("\r", "\n")
        pieces.append(piece)
        lines += piece.count("\n")
        source.check_expansion()
    return "".join(pieces)


def _through_networkx(
    source: Source | InMemory, form: str, weight: str | None, encoding: str | None, journal: Journal
) -> tuple[NumberedEdges, Attributes]:
    unsound = as_input_error(f"this is not a sound {form} file", "correct it, or export it again")
    with unsound, warnings.catch_warnings(action="ignore"):
        graph = source.content if isinstance(source, InMemory) else _parse(source, form, encoding)
        node_defaults = dict(graph.graph.get("node_default", {}))
        # In GEXF, an edge weighs 1 unless it says otherwise.
        edge_defaults = (
            {"weight": 1} if form == "gexf" else dict(graph.graph.get("edge_default", {}))
        )
        links = [data for *_, data in graph.edges(data=True)]
        keys = sorted({str(key) for data in links for key in data})
        if weight == "weight" and weight not in keys:
            weight = next((key for key in keys if key.lower() == weight), weight)
        if isinstance(source, InMemory):
            ids = source.ids.of_each(graph)
        else:
            ids = texts(str(node).strip(SPACES) for node in graph)
        edges = from_networkx(graph, ids, weight, edge_defaults.get(weight or "", 1))

    if edges.weights is None and weight not in (None, "weight"):
        choice = f"give --weight-column one of {', '.join(map(shown, keys))}"
        cause = f"no edge has the attribute {shown(str(weight))}"
        raise InputError(cause, choice if keys else "they have none")
    bare = sum(weight not in data for data in links)
    if edges.weights is not None and bare and weight not in edge_defaults:
        message = f"{bare:,} edges have no {weight} and were given 1; --unweighted gives all 1"
        warn_about(source, journal, "doubtful-weights", message)

    def values(name: str) -> Callable[[], list[Any]]:
        return lambda: [data.get(name, node_defaults.get(name)) for data in graph.nodes.values()]

    return edges, {name: values(name) for data in graph.nodes.values() for name in data}


def _parse(source: Source, form: str, encoding: str | None) -> Any:
    import networkx as nx

    if form == "gml":
        return _parse_gml(_text(source, encoding))
    content = _text(source, encoding) if encoding else source.whole()
    read = nx.read_graphml if form == "graphml" else nx.read_gexf
    return read(io.BytesIO(plain_xml(content, form)))


def _parse_gml(text: str) -> Any:
    import networkx as nx

    # networkx refuses a repeated edge unless the file declares that there may be some.
    text = re.sub(r"(?m)^([ \t]*graph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    graph = nx.parse_gml(text.split("\n"), label=None)
    flags = {bool(data.get("directed", graph.is_directed())) for *_, data in graph.edges(data=True)}
    if flags - {graph.is_directed()}:
        cause = "some edges have a `directed` flag that differs from the graph's"
        raise InputError(cause, "export a graph with mixed directions as GraphML or GEXF")
    return graph


def _naming(
    ids: pa.Array, attributes: Attributes, form: str, given: str | None, seeds: Labels | None
) -> tuple[str, pa.Array]:
    """Which attribute names the nodes. In GML and Pajek, ids are only serial numbers."""
    if given:
        return given, ids if given == "id" else _attribute(attributes, given, "--node-attribute")
    if form == "networkx":  # a caller's own nodes are its ids, whatever attributes they have
        return "id", ids
    choices = {"id": ids}
    for name in ("label", "name"):
        names = _attribute(attributes, name, "") if name in attributes else texts([""])
        if len(distinct := set(names.to_pylist())) == len(ids) and "" not in distinct:
            choices[name] = names
    if form in ("gml", "pajek"):
        choices["id"] = choices.pop("id")
    for name, names in choices.items():
        if seeds is None or np.any(positions(seeds.ids, among=names) >= 0):
            return name, names
    return next(iter(choices.items()))


def _attribute(attributes: Attributes, name: str, flag: str) -> pa.Array:
    if name not in attributes:
        choice = ", ".join(shown(str(key)) for key in list(attributes)[:12]) or "id"
        raise InputError(f"no node has the attribute {shown(name)}", f"give {flag} one of {choice}")
    cells = ("" if value is None else str(value) for value in attributes[name]())
    with as_input_error(f"the attribute {shown(name)} is not text", "correct it"):
        return texts(cell.strip(SPACES) for cell in cells)
