"""From several lists of edges to graphs over the same nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import (
    EdgeList,
    NumberedEdges,
    build_graph,
    check_size,
    number_columns,
)
from graphreg_cli.data.graph import Graph, Relation
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Ints, Mask, text, texts

OWN = ""
"""The kind of the nodes that get a row."""


@dataclass(frozen=True)
class Links:
    """One relation, as it was read."""

    name: str
    edges: EdgeList | NumberedEdges
    kinds: tuple[str, str] = (OWN, OWN)
    """Of its sources, and of its targets."""
    lone: pa.ChunkedArray | None = None
    """The ids in rows whose --via cell is empty. They are nodes all the same."""
    empty: int = 0
    """How many rows had such a cell."""


def number_together(relations: Sequence[Links]) -> tuple[list[NumberedEdges], dict[str, int]]:
    """Each relation's edges among the nodes of all, and how many nodes each other kind has."""
    if len(relations) == 1 and isinstance(only := relations[0].edges, NumberedEdges):
        return [only], {}
    cells = [(at, *found) for at, links in enumerate(relations) for found in _cells(links)]
    kinds = dict.fromkeys([*(kind for _, kind, _, _ in cells if kind != OWN), OWN], 0)
    ids, numbers = [], dict[tuple[int, str], Ints]()
    for kind in kinds:
        own = {(at, part): columns for at, its, columns, part in cells if its == kind}
        found, numbered = number_columns([*own.values()])
        check_size((before := sum(kinds.values())) + len(found))
        numbers |= {k: n + before if before else n for k, n in zip(own, numbered, strict=True)}
        kinds[kind] = len(found)
        ids.append(pc.binary_join_element_wise(text(kind), found, text(":")) if kind else found)
    del kinds[OWN]
    every = pa.concat_arrays(ids) if kinds else ids[0]

    def renumbered(at: int, edges: EdgeList | NumberedEdges) -> NumberedEdges:
        if isinstance(edges, NumberedEdges):
            ends = numbers[at, "nodes"][edges.sources], numbers[at, "nodes"][edges.targets]
        elif (both := numbers.get((at, "both"))) is not None:
            ends = both[0::2], both[1::2]
        else:
            ends = numbers[at, "sources"], numbers[at, "targets"]
        return NumberedEdges(every, *ends, edges.weights, edges.directed)

    return [renumbered(at, links.edges) for at, links in enumerate(relations)], kinds


def ids_by_kind(graph: Relation) -> Iterator[pa.Array]:
    """As the files spell them."""
    yield graph.row_ids
    for (kind, count), end in zip(
        graph.kinds.items(), accumulate(graph.kinds.values()), strict=True
    ):
        yield pc.utf8_slice_codeunits(graph.ids[end - count : end], len(kind) + 1)


def _cells(links: Links) -> Iterator[tuple[str, list[pa.ChunkedArray], str]]:
    """Each group of columns that holds one kind of node: the kind, the ids, and which group."""
    edges = links.edges
    if isinstance(edges, NumberedEdges):
        yield OWN, [pa.chunked_array([texts([]), edges.ids])], "nodes"
    elif links.kinds == (OWN, OWN):
        yield OWN, [edges.sources, edges.targets], "both"
    else:
        yield links.kinds[0], [edges.sources], "sources"
        yield links.kinds[1], [edges.targets], "targets"
    if links.lone is not None:
        yield OWN, [links.lone], "lone"


def graphs_of(links: Links, kinds: dict[str, int], inputs: Inputs) -> Iterator[tuple[str, Graph]]:
    """Of numbered links: one graph, and a second if there are negative weights to keep apart."""
    edges, through = links.edges, links.kinds != (OWN, OWN)
    assert isinstance(edges, NumberedEdges)
    edges = replace(edges, directed=edges.directed and not (inputs.undirected or through))

    def built(part: NumberedEdges) -> Graph:
        return replace(build_graph(part, inputs.duplicates, inputs.reverse), kinds=kinds)

    negative = None
    if inputs.signed and edges.weights is not None:
        negative, edges = edges.weights < 0, replace(edges, weights=np.abs(edges.weights))
    apart = negative if inputs.signed == "relation" and np.any(negative) else None
    graph = built(edges if apart is None else some_edges(edges, ~apart))
    empty = {"empty_via": links.empty} if through else {}
    yield links.name, replace(graph, cleaned=graph.cleaned | empty)
    if apart is not None:
        yield f"{links.name} (negative)", replace(built(some_edges(edges, apart)), opposed=True)


def some_edges(edges: NumberedEdges, kept: Mask) -> NumberedEdges:
    weights = None if edges.weights is None else edges.weights[kept]
    return replace(edges, sources=edges.sources[kept], targets=edges.targets[kept], weights=weights)
