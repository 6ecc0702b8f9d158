"""From several lists of edges to graphs over the same nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Column
from graphreg_cli.data.build import EdgeList, NumberedEdges, build_graph
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.ids import check_size, number_columns
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Floats, Mask, text
from graphreg_cli.runtime.far import by_rows

OWN = ""
"""The kind of the nodes that get a row."""


@dataclass(frozen=True)
class Links:
    """One relation, as it was read."""

    name: str
    edges: EdgeList | NumberedEdges
    kinds: tuple[str, str] = (OWN, OWN)
    """The kind of node of its sources, and that of its targets."""
    lone: pa.ChunkedArray | None = None
    """The ids in rows whose --via cell is empty. They are nodes all the same."""
    empty: int = 0
    """How many rows had such a cell."""
    times: Floats | None = None
    columns: tuple[Column, ...] = ()
    """The edges' further cells, if those are evidence."""

    @property
    def has_via(self) -> bool:
        return self.kinds != (OWN, OWN)


def number_together(relations: Sequence[Links]) -> tuple[list[NumberedEdges], dict[str, int]]:
    """Each relation's edges among the nodes of all, and how many nodes each other kind has."""
    if len(relations) == 1 and isinstance(only := relations[0].edges, NumberedEdges):
        return [only], {}
    groups = [[*_id_columns(links)] for links in relations]
    tables = defaultdict(list)
    for kind, columns in chain(*groups):
        tables[kind].append(columns)
    tables[OWN] = tables.pop(OWN, [])  # The nodes that get a row come last.

    ids = []
    counts = dict[str, int]()
    numbers = {}
    for kind in tables:
        found, parts = number_columns(tables[kind])
        check_size((before := sum(counts.values())) + len(found))
        numbers[kind] = [part + before for part in parts] if before else parts
        counts[kind] = len(found)
        ids.append(pc.binary_join_element_wise(text(kind), found, text(":")) if kind else found)
    del counts[OWN]
    all_ids = pa.concat_arrays(ids) if counts else ids[0]
    numbered = []
    for links, own in zip(relations, groups, strict=True):
        edges = links.edges
        first, *others = [numbers[kind].pop(0) for kind, _ in own]
        if isinstance(edges, NumberedEdges):
            ends = first[edges.sources], first[edges.targets]
        else:
            ends = (first, others[0]) if links.has_via else (first[0::2], first[1::2])
        numbered.append(NumberedEdges(all_ids, *ends, edges.weights, edges.directed))
    return numbered, counts


def _id_columns(links: Links) -> Iterator[tuple[str, list[pa.ChunkedArray]]]:
    """Each group of columns whose ids are numbered together, with their kind of node."""
    edges = links.edges
    if isinstance(edges, NumberedEdges):
        yield OWN, [edges.ids]
    elif links.has_via:
        yield from zip(links.kinds, ([edges.sources], [edges.targets]), strict=True)
    else:
        yield OWN, [edges.sources, edges.targets]
    if links.lone is not None:
        yield OWN, [links.lone]


def ids_by_kind(graph: Graph) -> Iterator[pa.Array]:
    """The ids of each kind of node, as the files spell them."""
    yield graph.row_ids
    start = 0
    for kind, count in filter(itemgetter(1), graph.kinds.items()):
        yield by_rows(
            partial(pc.utf8_slice_codeunits, start=len(kind) + 1), graph.ids[start : start + count]
        )
        start += count


def signed_parts(links: Links, inputs: Inputs) -> Iterator[tuple[str, NumberedEdges, bool]]:
    """Numbered links, then any negative ones that are kept apart: name, edges, whether opposed."""
    edges = links.edges
    assert isinstance(edges, NumberedEdges)
    directed = edges.directed and not (inputs.undirected or links.has_via)

    def part(rows: Mask | slice) -> NumberedEdges:
        weights = None if edges.weights is None else edges.weights[rows]
        if inputs.signed and weights is not None:
            weights = np.abs(weights)
        return NumberedEdges(edges.ids, edges.sources[rows], edges.targets[rows], weights, directed)

    split = (
        inputs.signed == "relation"
        and edges.weights is not None
        and (negative := edges.weights < 0).any()
    )
    yield links.name, part(~negative if split else slice(None)), False
    if split:
        yield f"{links.name} (negative)", part(negative), True


def graphs_of(links: Links, kinds: dict[str, int], inputs: Inputs) -> Iterator[tuple[str, Graph]]:
    for name, edges, opposed in signed_parts(links, inputs):
        graph = build_graph(edges, inputs.duplicates, inputs.reverse)
        if links.has_via and not opposed:
            graph.cleaned["empty_via"] = links.empty
        yield name, replace(graph, kinds=kinds, opposed=opposed)
