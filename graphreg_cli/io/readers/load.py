"""From the files that the options name to a Dataset and a Target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.build import EdgeList, NumberedEdges, build_graph, number_nodes
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Relation
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.data.target import Target
from graphreg_cli.io.readers.features import Features
from graphreg_cli.io.readers.labels import load_labels, load_nodes, load_priors
from graphreg_cli.io.readers.main_input import load_main
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import reported_under
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory

ShardReader = Callable[[Inputs, Journal], tuple[EdgeList | Relation, list[Reading]]]


@dataclass(frozen=True)
class Loaded:
    dataset: Dataset
    target: Target
    truth: Labels | None = None
    readings: Sequence[Reading] = ()
    construction: dict[str, Any] = field(default_factory=dict)
    """How a graph was built from features."""

    def sections(self, answer: dict[str, Any]) -> dict[str, Any]:
        """A job's sections of the summary, after what was read and what was built from it."""
        built = {"construction": self.construction} if self.construction else {}
        return {"inputs": self.readings, "graph": self.dataset.graph.as_summary() | built} | answer


def load(
    inputs: Inputs,
    journal: Journal,
    fewest_classes: int = 2,
    read_shards: ShardReader | None = None,
) -> Loaded:
    nodes = priors = truth = None
    content: EdgeList | NumberedEdges | Features | Relation
    with journal.stage("read"):  # the small files first, so that a slip in one is found at once
        files = [load_labels(file, inputs, journal) for file in inputs.files("labels")]
        labels, readings = [found for found, _ in files], list[Reading]()
        if inputs.truth is not None:
            truth, reading = load_labels(inputs.truth, inputs, journal, role="truth")
            truth = truth.without(inputs.unlabelled)
            readings.append(reading)
        if inputs.nodes is not None:
            nodes, reading = load_nodes(inputs.nodes, inputs, journal)
            readings.append(reading)
        if read_shards:
            content, main = read_shards(inputs, journal)
        else:
            content, own_labels, main = load_main(inputs, next(iter(labels), None), journal)
            labels += [own_labels] if own_labels and not labels else []

    with journal.stage("build"):
        return_spare_memory()
        rows = number_nodes(content) if isinstance(content, EdgeList) else content
        del content
        return_spare_memory()
        graph, construction = (
            (rows, {}) if isinstance(rows, Relation) else _build(rows, inputs, journal)
        )
        attributes = _attributes(rows) if isinstance(rows, Features) else None
        del rows
        if nodes is not None:
            graph = graph.with_isolated(nodes.filter(to_arrow(graph.find(nodes) < 0)))
        seeds, corrected = Target().seeds, list[int]()
        if given := [file.without(inputs.unlabelled) for file in labels]:
            graph, seeds, corrected = match_labels(
                graph, given, journal, inputs.multi_label, fewest_classes
            )
        report_lookalikes(graph.ids, journal)
        return_spare_memory()
    counted = (replace(r, corrected=corrected[at]) if at else r for at, (_, r) in enumerate(files))
    readings[:0] = [*main, *counted]
    if seeds and inputs.priors is not None:
        priors, reading = load_priors(inputs.priors, seeds.names, inputs)
        readings.append(reading)
    dataset = Dataset({"edges": graph})
    if attributes:
        dataset = Dataset({"neighbours": graph}, attributes, inputs.similarity)
    return Loaded(dataset, Target(seeds, inputs.multi_label, priors), truth, readings, construction)


def _attributes(features: Features) -> Attributes:
    return Attributes(
        (Column("features", "vector", features.points),), np.arange(len(features.ids))
    )


def _build(
    content: NumberedEdges | Features, inputs: Inputs, journal: Journal
) -> tuple[Relation, dict[str, Any]]:
    with reported_under(inputs.main):
        if isinstance(content, Features):
            from graphreg_cli.neighbours.table import table_graph

            return table_graph(content.ids, _attributes(content), inputs.similarity, journal)
        edges = replace(content, directed=False) if inputs.undirected else content
        return build_graph(edges, inputs.duplicates, inputs.reverse), {}
