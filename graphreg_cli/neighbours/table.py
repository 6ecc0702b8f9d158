"""The graph of a table that came without edges."""

from typing import Any

import pyarrow as pa

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph
from graphreg_cli.encoding.table import encoded
from graphreg_cli.neighbours.graph import similarity_graph
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.journal import Journal


def table_graph(
    ids: pa.Array, attributes: Attributes, similarity: Similarity, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    """`ids` are those of the table's rows. A table of numbers alone is taken as it stands."""
    points = attributes.points() if attributes.is_numeric else encoded(attributes).points()
    return similarity_graph(ids, points, similarity, journal)
