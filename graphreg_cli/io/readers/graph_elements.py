"""Nodes and edges with named attributes, as graph files and networkx hold them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.errors import shown
from graphreg_cli.io.source import as_input_error
from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime.arrays import texts

Values = dict[str, Any]
"""By attribute. An empty text is a missing value, and a list stands for several values."""
Edge = tuple[Any, Any, bool, Values]
"""The source, the target, whether it is directed, and its attributes."""


def _as_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it has several values")
    return value.strip(SPACES)


@dataclass
class Elements:
    nodes: dict[Any, Values] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    spell: Callable[[Any], str] = _as_text

    def column(self, name: str, rows: Iterable[Values]) -> pa.Array:
        """An attribute of some nodes or edges, as text."""
        with as_input_error(f"the attribute {shown(name)} is not text", "correct it"):
            return texts(self.spell(values.get(name, "")) for values in rows)

    def numbered(self, edges: list[Edge], ids: pa.Array, weight: str | None) -> NumberedEdges:
        """Among directed edges, an undirected one runs both ways. A missing weight is NaN."""
        if directed := any(one_way for _, _, one_way, _ in edges):
            edges = edges + [(v, u, True, values) for u, v, one_way, values in edges if not one_way]
        number = {node: at for at, node in enumerate(self.nodes)}
        ends = np.array([(number[u], number[v]) for u, v, _, _ in edges], int).reshape(-1, 2)
        weights = np.array([self._weight(e[-1].get(weight, "")) for e in edges]) if weight else None
        return NumberedEdges(ids, ends[:, 0], ends[:, 1], weights, directed)

    def _weight(self, value: Any) -> float:
        """What is no number becomes infinite, to be refused with the names of its edge's ends."""
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return np.inf if isinstance(value, list | dict) or self.spell(value) else np.nan


def attributes(rows: Iterable[Values]) -> list[str]:
    return sorted({str(name) for values in rows for name in values})


def held_elements(graph: Any) -> Elements:
    """A networkx graph."""
    from graphreg_cli.io.objects import as_text

    on_nodes, on_edges = graph.graph.get("node_default", {}), graph.graph.get("edge_default", {})
    nodes = {node: on_nodes | values for node, values in graph.nodes.items()}
    edges = [(u, v, graph.is_directed(), on_edges | own) for u, v, own in graph.edges.data()]
    return Elements(nodes, edges, as_text)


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
