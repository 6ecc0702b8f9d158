"""Where `classify` runs. This is the one process; `distributed` has the cluster."""

from collections.abc import Callable, Iterable
from typing import Any

from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.inputs import Inputs
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.io.writers.parts import Part
from graphreg_cli.jobs.classify import pose
from graphreg_cli.runtime.journal import Journal


class Venue:
    def load(self, inputs: Inputs, journal: Journal) -> Loaded:
        return load(inputs, journal)

    def pose(self, graph: Graph, seeds: Seeds, journal: Journal, needs_scores: bool) -> Problem:
        return pose(graph, seeds, journal, needs_scores)

    def map(self, write: Callable[[Part], str], parts: Iterable[Part]) -> Iterable[str]:
        return map(write, parts)

    def as_summary(self) -> dict[str, Any]:
        return {}
