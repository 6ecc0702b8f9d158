"""From the files that the options name to a Graph and its Seeds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from graphreg_cli.data.build import EdgeList, NumberedEdges, build_graph, number_nodes
from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.io.readers.features import Features
from graphreg_cli.io.readers.inputs import Inputs
from graphreg_cli.io.readers.labels import load_labels, load_nodes, load_priors
from graphreg_cli.io.readers.main_input import load_main
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import reported_under
from graphreg_cli.runtime.arrays import Floats, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory

__all__ = ["Inputs", "Loaded", "load"]

ShardReader = Callable[[Inputs, Journal], tuple[EdgeList | Graph, list[Reading]]]


@dataclass(frozen=True)
class Loaded:
    graph: Graph
    seeds: Seeds | None
    readings: list[Reading]
    construction: dict[str, Any]
    """How a graph was built from features; otherwise empty."""
    priors: Floats | None = None
    truth: Labels | None = None

    def sections(self, answer: dict[str, Any]) -> dict[str, Any]:
        """A job's sections of the summary, with what was read and how the graph was built."""
        built = {"construction": self.construction} if self.construction else {}
        inputs = [reading.as_summary() for reading in self.readings]
        return {"inputs": inputs} | answer | {"graph": answer["graph"] | built}


def load(
    inputs: Inputs,
    journal: Journal,
    fewest_classes: int = 2,
    read_shards: ShardReader | None = None,
) -> Loaded:
    labels = own_labels = nodes = priors = truth = None
    content: EdgeList | NumberedEdges | Features | Graph
    readings = []
    with journal.stage("read"):  # the small files first, so that a slip in one is found at once
        if inputs.labels is not None:
            labels, reading = load_labels(inputs.labels, inputs, journal)
            readings.append(reading)
        if inputs.truth is not None:
            truth, reading = load_labels(inputs.truth, inputs, journal, role="truth")
            readings.append(reading)
        if inputs.nodes is not None:
            nodes, reading = load_nodes(inputs.nodes, inputs, journal)
            readings.append(reading)
        if read_shards:
            content, readings[:0] = read_shards(inputs, journal)
        else:
            content, own_labels, readings[:0] = load_main(inputs, labels, journal)

    with journal.stage("build"):
        return_spare_memory()
        rows = number_nodes(content) if isinstance(content, EdgeList) else content
        del content
        return_spare_memory()
        graph, construction = (
            (rows, {}) if isinstance(rows, Graph) else _build(rows, inputs, journal)
        )
        del rows
        if nodes is not None:
            graph = graph.with_isolated(nodes.filter(to_arrow(graph.find(nodes) < 0)))
        seeds = None
        if given := labels or own_labels:
            graph, seeds = match_labels(graph, given, journal, inputs.multi_label, fewest_classes)
        report_lookalikes(graph.ids, journal)
        return_spare_memory()
    if seeds and inputs.priors is not None:
        priors, reading = load_priors(inputs.priors, seeds.names, inputs)
        readings.append(reading)
    return Loaded(graph, seeds, readings, construction, priors, truth)


def _build(
    content: NumberedEdges | Features, inputs: Inputs, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    with reported_under(inputs.main):
        if isinstance(content, Features):
            from graphreg_cli.neighbours.graph import similarity_graph

            return similarity_graph(content.ids, content.points, inputs.similarity, journal)
        edges = replace(content, directed=False) if inputs.undirected else content
        return build_graph(edges, inputs.duplicates, inputs.reverse), {}
