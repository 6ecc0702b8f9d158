"""Nodes and edges with named attributes, as GraphML, GEXF, GML and networkx hold them."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.text import SPACES

Values = dict[str, Any]
"""By attribute. An empty text is a missing value, and a list stands for several values."""


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    one_way: bool
    values: Values


def _as_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("a node has several values")
    return value.strip(SPACES)


@dataclass
class Elements:
    nodes: dict[Hashable, Values] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    node_defaults: Values = field(default_factory=dict)
    edge_defaults: Values = field(default_factory=dict)
    directed: bool = False
    """It decides only if there are no edges."""
    weight_names: tuple[str, ...] = ("weight",)
    spell: Callable[[Any], str] = _as_text

    def node_attributes(self) -> list[str]:
        every = (*self.nodes.values(), self.node_defaults)
        return list(dict.fromkeys(name for values in every for name in values))

    def node_values(self, name: str) -> list[Any]:
        default = self.node_defaults.get(name, "")
        return [values.get(name, default) for values in self.nodes.values()]

    def edge_attributes(self) -> list[str]:
        names = {*self.edge_defaults, *(name for edge in self.edges for name in edge.values)}
        return sorted(map(str, names))

    def weight_attribute(self, wanted: str) -> str | None:
        if wanted in (choices := self.edge_attributes()):
            return wanted
        if wanted == "weight":
            usual = (name for like in self.weight_names for name in choices if name.lower() == like)
            return next(usual, None)
        remedy = f"give --weight-column one of {', '.join(map(shown, choices))}"
        cause = f"no edge has the attribute {shown(wanted)}"
        raise InputError(cause, remedy if choices else "they have none")

    def numbered(self, ids: pa.Array, weight: str | None) -> NumberedEdges:
        """Among directed edges, an undirected one runs both ways. A missing weight is NaN."""
        edges = self.edges
        if directed := any(edge.one_way for edge in edges) if edges else self.directed:
            edges = edges + [Edge(v, u, True, values) for u, v, one, values in edges if not one]
        number = {node: at for at, node in enumerate(self.nodes)}
        ends = np.array([(number[u], number[v]) for u, v, *_ in edges], np.int64).reshape(-1, 2)
        weights = None
        if weight is not None:
            default = self.edge_defaults.get(weight, "")
            weights = np.array([self._weight(edge.values.get(weight, default)) for edge in edges])
        return NumberedEdges(ids, ends[:, 0], ends[:, 1], weights, directed)

    def _weight(self, value: Any) -> float:
        """What is no number becomes infinite, to be refused with the names of its edge's ends."""
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return math.inf if isinstance(value, list | dict) or self.spell(value) else math.nan


def held_elements(graph: Any) -> Elements:
    """A networkx graph."""
    from graphreg_cli.io.objects import as_text

    directed = graph.is_directed()
    edges = [Edge(u, v, directed, values) for u, v, values in graph.edges(data=True)]
    on_nodes, on_edges = (dict(graph.graph.get(f"{on}_default", {})) for on in ("node", "edge"))
    return Elements(dict(graph.nodes), edges, on_nodes, on_edges, directed, spell=as_text)


def add_value(values: Values, name: str, value: Any) -> None:
    known = values.setdefault(name, value)
    if isinstance(known, list):
        known.append(value)
    elif known is not value and (isinstance(value, dict) or known != value):
        values[name] = [known, value]


def number_text(word: str) -> str | None:
    """1 and 1.0 stay as written, 1e+05 gets its digits, and NaN is missing. None if no number."""
    if word.removeprefix("-").removesuffix(".0").isdecimal():
        return word
    try:
        number = Decimal(word)
    except InvalidOperation:
        return "" if word.strip() == "NA" else None
    if number.is_nan():
        return ""
    is_whole = number.is_finite() and number.adjusted() < 40 and number == number.to_integral()
    return str(int(number) if is_whole else float(number))
