"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from graphreg_cli.arrays import Floats, Mask
from graphreg_cli.backends.protocol import Backend
from graphreg_cli.graph.types import Graph, Seeds
from graphreg_cli.journal import Journal
from graphreg_cli.solvers.convergence import Convergence

Tunable = float | Literal["auto"] | None


@dataclass(frozen=True)
class Parameters:
    """The user's choices. None leaves one to the method."""

    alpha: Tunable = None
    mu: Tunable = None
    gamma: Tunable = None
    p: float | None = None
    epsilon: float | None = None
    tol: float | None = None
    max_iter: int | None = None
    random_seed: int = 0


@dataclass(frozen=True)
class Problem:
    graph: Graph
    seeds: Seeds
    backend: Backend
    journal: Journal


@dataclass(frozen=True)
class Fit:
    scores: Floats
    """A row a node, a column a class."""
    reached: Mask
    """The nodes that some seed influences, decided from the graph."""
    parameters: dict[str, Any]
    """Every value that was used, for the summary."""
    convergence: Convergence
    notes: dict[str, Any] = field(default_factory=dict)
    """More sections for the summary."""
