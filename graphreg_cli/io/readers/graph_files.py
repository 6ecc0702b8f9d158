"""Files that describe a graph, with their own direction flag and their own list of nodes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import checked
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.relations import Links
from graphreg_cli.errors import InputError, escaped, shown
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import relations_among
from graphreg_cli.io.readers.graph_elements import Elements, held_elements
from graphreg_cli.io.readers.graph_gml import read_gml
from graphreg_cli.io.readers.graph_lines import read_pajek, read_sif
from graphreg_cli.io.readers.graph_xml import read_xml
from graphreg_cli.io.readers.matrices import read_matrix_market
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, as_input_error, warn_about
from graphreg_cli.io.text import check_is_text, decoded, line_blocks, lines_after
from graphreg_cli.runtime.arrays import positions, texts
from graphreg_cli.runtime.journal import Journal


def read_graph_file(
    source: Source | InMemory,
    form: str,
    name: str,
    options: ColumnOptions,
    seeds: Labels | None,
    journal: Journal,
) -> tuple[list[Links], Labels | None, Reading]:
    """`seeds` show whether the user calls the nodes by id or by name."""
    inputs, graph, ids = options.inputs, Elements(), None
    weighted, signed = not inputs.unweighted, bool(inputs.signed)
    given, parting = inputs.column("weight_column"), None
    if isinstance(source, InMemory) or form in ("graphml", "gexf", "gml"):
        graph, ids = _elements(source, form, inputs.encoding)
    if inputs.related:
        given, parting = (
            options.one(name, f"{use}_column", graph.edge_attributes())
            for use in ("weight", "relation")
        )
    weight = (given or "weight") if weighted else None
    if ids is not None or isinstance(source, InMemory):
        weight = weight and graph.weight_attribute(weight)
        edges = graph.numbered(ids, weight)
    elif weight not in (None, "weight"):
        raise InputError(f"a {form} file has no named attributes", "leave out --weight-column")
    elif form == "pajek":
        edges, labels = read_pajek(_text(source, inputs.encoding), weighted, signed)
        graph = Elements({vertex: {"label": label} for vertex, label in enumerate(labels)})
    elif form == "sif":
        edges = read_sif(_text(source, inputs.encoding))
    else:
        edges = read_matrix_market(_text(source, inputs.encoding), weighted, signed)
    if not len(edges.ids):
        raise InputError("the graph has no nodes", "check the program that wrote it")

    if edges.weights is not None and (bare := np.isnan(edges.weights)).any():
        edges.weights[bare] = 1
        message = f"{bare.sum():,} edges have no {weight} and were given 1"
        warn_about(source, journal, "doubtful-weights", f"{message}; --unweighted gives all 1")
    naming, ids = _naming(edges.ids, graph, form, inputs.node_attribute, seeds)
    edges = checked(replace(edges, ids=ids))
    own, label = None, None if seeds else inputs.label_column
    if (inputs.attributed or inputs.several) and label not in graph.node_attributes():
        label = None  # it is in another file
    if label:
        classes = _attribute(graph, label, "--label-column")
        if isinstance(source, InMemory):
            classes = source.classes.of_each(graph.node_values(label))
        own = Labels(pa.chunked_array([ids]), pa.chunked_array([classes]), source.name)
    used = {"id": naming, "weight": None if edges.weights is None else weight, "label": label}
    columns = {use: column for use, column in (used | {"relation": parting}).items() if column}
    links = [Links(name, edges)]
    if parting:
        links = [
            Links(escaped(f"{name} ({value})" if inputs.several else value), part)
            for value, part in _parted(graph, parting, ids, weight)
        ]
    return links, own, Reading(role="edges", format=form, columns=columns, rows=len(edges.sources))


def _parted(
    graph: Elements, attribute: str, ids: pa.Array, weight: str | None
) -> Iterator[tuple[str, NumberedEdges]]:
    """The edges that have each value of the attribute."""
    default = graph.edge_defaults.get(attribute, "")
    with as_input_error(f"the attribute {shown(attribute)} is not text", "correct it"):
        values = [graph.spell(edge.values.get(attribute, default)) for edge in graph.edges]
    if not values or not all(values):
        raise InputError(f"not every edge has a {shown(attribute)}", "give each its relation")
    for value, rows in relations_among(texts(values), attribute):
        edges = replace(graph, edges=[*compress(graph.edges, rows)]).numbered(ids, weight)
        yield (
            value,
            replace(
                edges,
                weights=None if edges.weights is None else np.nan_to_num(edges.weights, nan=1),
            ),
        )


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


def _elements(
    source: Source | InMemory, form: str, encoding: str | None
) -> tuple[Elements, pa.Array]:
    """Also the nodes' own ids."""
    with as_input_error(f"this is not a sound {form} file", "correct it, or export it again"):
        if isinstance(source, InMemory):
            return held_elements(source.content), source.ids.of_each(source.content)
        if form == "gml":
            graph = read_gml(_text(source, encoding))
        else:
            graph = read_xml(_text(source, encoding) if encoding else source.whole(), form)
        return graph, texts(map(graph.spell, graph.nodes))


def _naming(
    ids: pa.Array, graph: Elements, form: str, given: str | None, seeds: Labels | None
) -> tuple[str, pa.Array]:
    """Which attribute names the nodes. In GML and Pajek, ids are only serial numbers."""
    if given:
        return given, ids if given == "id" else _attribute(graph, given, "--node-attribute")
    if form == "networkx":  # a caller's own nodes are its ids, whatever attributes they have
        return "id", ids
    choices = {"id": ids}
    for name in ("label", "name"):
        with suppress(InputError):
            names = _attribute(graph, name, "")
            if len(distinct := set(names.to_pylist())) == len(ids) and "" not in distinct:
                choices[name] = names
    if form in ("gml", "pajek"):
        choices["id"] = choices.pop("id")

    def seeds_found(name: str) -> int:
        return int(np.sum(positions(seeds.ids, among=choices[name]) >= 0)) if seeds else 0

    best = max(choices, key=seeds_found)
    return best, choices[best]


def _attribute(graph: Elements, name: str, flag: str) -> pa.Array:
    if name not in (names := graph.node_attributes()):
        choice = ", ".join(shown(str(key)) for key in names[:12]) or "id"
        raise InputError(f"no node has the attribute {shown(name)}", f"give {flag} one of {choice}")
    with as_input_error(f"the attribute {shown(name)} is not text", "correct it"):
        return texts(map(graph.spell, graph.node_values(name)))
