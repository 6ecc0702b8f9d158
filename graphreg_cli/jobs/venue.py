"""Where `classify` runs. This is the one process; `distributed` has the cluster."""

from collections.abc import Callable, Iterable
from typing import Any

from graphreg_cli.formats.parts import Part
from graphreg_cli.graph.types import Graph, Seeds
from graphreg_cli.jobs.classify import pose
from graphreg_cli.jobs.inputs import Inputs
from graphreg_cli.jobs.load import Loaded, load
from graphreg_cli.journal import Journal
from graphreg_cli.methods.types import Problem


class Venue:
    def load(self, inputs: Inputs, journal: Journal) -> Loaded:
        return load(inputs, journal)

    def pose(self, graph: Graph, seeds: Seeds, journal: Journal, needs_scores: bool) -> Problem:
        return pose(graph, seeds, journal, needs_scores)

    def map(self, write: Callable[[Part], str], parts: Iterable[Part]) -> Iterable[str]:
        return map(write, parts)

    def as_summary(self) -> dict[str, Any]:
        return {}
