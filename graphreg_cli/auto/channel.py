"""What a channel is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.auto.rowwise import centred, inverse_scale, row_sums, softmax
from graphreg_cli.auto.views import View
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, Mask


class SeededGraph:
    """A prepared graph and the seeds that are in sight: all of them, or all but one fold."""

    def __init__(
        self, graph: PreparedGraph, problem: Problem, class_sizes: Ints, hidden: Ints | None = None
    ) -> None:
        self.graph, self.backend, self.seeds = graph, graph.backend, problem.seeds
        self.hidden = hidden
        """In a fold, the only nodes whose scores are read."""
        self.is_explained = bool(problem.explained) and hidden is None
        """If so, the channels' models are needed after their scores."""
        self.class_sizes = class_sizes
        """Of all seeds, hidden or not. A fold's own counts would betray what it hides."""
        self.nodes, given = self.seeds.rows()
        self.given: Floats = np.sign(given).astype(graph.dtype)
        """A row for each of `nodes`, with 1 for each of its classes."""
        self.y = self.backend.scatter(self.nodes, self.given)
        self.connected = problem.seeded(graph.components)
        self.asked = self.connected.copy()
        """The nodes that await a label, and have a path to a seed."""
        self.asked[self.nodes] = False
        self._asked_rows, self.results = (
            self.backend.put(self.asked[:, None], bool),
            dict[Any, Any](),
        )

    def standardised(
        self, x: Block, transform: Callable[[Floats], Floats] = np.asarray, everywhere: bool = False
    ) -> Block:
        """Rows transformed and centred, and scaled by one factor to a mean square of 1.

        The mean is over the `asked` nodes, unless the scores mean something `everywhere`.
        """

        def squares(rows: Floats, asked: Mask) -> Any:
            counted = np.einsum("ij,ij->i", rows, rows)[asked[:, 0] | everywhere]
            return np.array([counted.sum(dtype=np.float64), counted.size * rows.shape[1]])

        x = self.backend.map_rows(lambda rows: centred(transform(rows)), x)
        total, count = self.backend.sum_rows(squares, x, self._asked_rows)
        mean_square = np.array([total / max(1, count)])
        self.backend.combine(0, x, float(inverse_scale(mean_square)[0]), x)
        return x

    def beliefs(self, logits: Block, gain: float) -> Block:
        """Probabilities, in which the seeds are certain. A higher gain makes the others surer."""
        beliefs = self.backend.map_rows(lambda rows: softmax(gain * rows), logits)
        self.backend.assign(beliefs, self.nodes, self.given / row_sums(self.given))
        return beliefs

    def class_sums(self, x: Block) -> Floats:
        """A row a class: the sum of its seeds' rows."""
        sums = np.zeros((len(self.seeds.names), x.shape[1]))
        np.add.at(sums, self.seeds.classes, self.backend.gather(x, self.seeds.nodes))
        return sums


def has_real_edges(dataset: Dataset) -> bool:
    """In the neighbour graph of a table, degree and direction mean nothing."""
    return dataset.similarity is None


def _connected(seeded: SeededGraph) -> Mask:
    return seeded.connected


@dataclass(frozen=True)
class Model:
    """What a channel has learnt about attributes."""

    predict: Callable[[Floats], Floats]
    """Scores for some rows of its view."""
    sparse: Floats | None = None
    """Feature × class: what the table's sparse features add to those."""


@dataclass(frozen=True)
class Channel:
    """One kind of evidence. Work that no seed affects belongs in a `once` function of the graph."""

    name: str
    meaning: str
    """In the user's words, to follow "it relied most on"."""
    scores: Callable[[SeededGraph], Block]
    """A row a node and a column a class, `standardised` so that channels' weights compare."""
    applies_to: Callable[[Dataset], bool] = lambda dataset: bool(dataset.relations)
    family: str = ""
    """Channels that share working blocks name one family. The blocks go once it is done."""
    reaches: Callable[[SeededGraph], Mask] = _connected
    """The nodes that it can speak about."""
    usual_weight: float = 0.0
    """If not 0, it starts with this weight under every hypothesis."""
    is_base_rate: bool = False
    """If so, `--balance` turns it off, and its weight may be negative to undo the others' bias."""
    needs_typical_seeds: bool = False
    """If so, it misleads when the seeds are mostly hubs."""
    view: View | None = None
    """Whose attributes it looks at."""
    model: Callable[[SeededGraph], Model | None] = lambda seeded: None
    """With the view, this lets `explain` say which columns counted."""

    @property
    def follows_edges(self) -> bool:
        """Whether it reaches just the nodes that have a path to a seed."""
        return self.reaches is _connected
