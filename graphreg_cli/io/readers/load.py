"""From the files that the options name to a Dataset and a Target."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.dataset import Dataset, local
from graphreg_cli.data.giveaway import report_giveaways
from graphreg_cli.data.graph import Relation
from graphreg_cli.data.join import join_rows
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.members import match_members
from graphreg_cli.data.relations import ids_by_kind
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.data.target import NO_SEEDS, Classes, LabelSets, Target
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.features import Features
from graphreg_cli.io.readers.labels import load_labels, load_nodes, load_priors
from graphreg_cli.io.readers.main_input import load_features
from graphreg_cli.io.readers.members import load_members
from graphreg_cli.io.readers.relations import ShardReader, load_relations
from graphreg_cli.io.readers.slips import check_own_kind
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, display_name, reported_under
from graphreg_cli.io.tables.options import folded
from graphreg_cli.options.inputs import FOR_RANKING, Inputs
from graphreg_cli.runtime.arrays import positions, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory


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
        return {"inputs": self.readings, "graph": self.dataset.as_summary() | built} | answer


def load(
    inputs: Inputs,
    journal: Journal,
    fewest_classes: int = 2,
    read_shards: ShardReader | None = None,
) -> Loaded:
    nodes = priors = truth = None
    with journal.stage("read", goes_on=True):
        # The small files first, so that a slip in one is found at once.
        files = [load_labels(file, inputs, journal) for file in inputs.files("labels")]
        labels, readings = [found for found, _ in files], list[Reading]()
        lists = {}
        for role in filter(inputs.files, FOR_RANKING):
            lists[role], reading = load_members(getattr(inputs, role), role, inputs, journal)
            readings.append(reading)
        if inputs.truth is not None:
            truth, reading = load_labels(inputs.truth, inputs, journal, role="truth")
            truth = truth.without(inputs.unlabelled)
            readings.append(reading)
        if inputs.nodes is not None:
            nodes, reading = load_nodes(inputs.nodes, inputs, journal)
            readings.append(reading)

    # A --label-column that no file of labels has must be in the features or the graph file.
    shared = folded(inputs.label_column or "label") == "label"
    first, attributes = (
        next((f for f in labels if shared or not f.further), lists.get("seeds")),
        None,
    )
    construction: dict[str, Any] = {}
    if inputs.edges is None:
        with journal.stage("read", goes_on=True):
            features, main = load_features(inputs, first, None, journal)
        own_labels = features.labels
        graph, attributes, construction = _linked(features, inputs, journal)
        relations = {"neighbours": graph}
    else:
        read = load_relations(inputs, first, journal, read_shards)
        relations, own_labels, main = read.relations, read.labels, read.readings
        graph = next(iter(relations.values()))  # it gathers the nodes that other files add
        check_own_kind([*(reading for _, reading in files), *readings], graph.kinds)
    if inputs.attributed:
        with journal.stage("read", goes_on=True):
            features, beside = load_features(inputs, first or own_labels, graph.row_ids, journal)
            check_own_kind(beside, graph.kinds)
            own_labels = features.labels or own_labels
            graph, attributes, beside[0] = _joined(
                [*relations.values()], features, beside[0], inputs, journal
            )
        main += beside
    if own_labels and all(file.further for file in labels):
        labels.insert(0, own_labels)

    with journal.stage("build"):
        if nodes is not None:
            graph = graph.with_isolated(nodes.filter(to_arrow(graph.find(nodes) < 0)))
        seeds, corrected = NO_SEEDS, list[int]()
        if given := [file.without(inputs.unlabelled) for file in labels]:
            graph, seeds, corrected = match_labels(
                graph, given, journal, inputs.multi_label, fewest_classes
            )
        target: Target = (LabelSets if inputs.multi_label else Classes)(seeds)
        if lists:
            graph, target = match_members(graph, lists["seeds"], lists.get("negatives"), journal)
        for ids in ids_by_kind(graph):
            report_lookalikes(ids, journal)
        return_spare_memory()
    numbered = enumerate(files, len(labels) - len(files))
    counted = (replace(r, corrected=corrected[at]) if at else r for at, (_, r) in numbered)
    readings[:0] = [*main, *counted]
    if seeds and inputs.priors is not None:
        priors, reading = load_priors(inputs.priors, seeds.names, inputs)
        readings.append(reading)
    for name, relation in relations.items():
        if relation.size < graph.size:
            relations[name] = replace(
                relation.with_isolated(graph.ids[relation.size :]), ids=graph.ids
            )
    dataset = Dataset(relations, attributes, inputs.similarity if inputs.edges is None else None)
    report_giveaways(dataset, target, journal)
    return Loaded(dataset, replace(target, priors=priors), truth, readings, construction)


def _linked(
    features: Features, inputs: Inputs, journal: Journal
) -> tuple[Relation, Attributes, dict[str, Any]]:
    """The graph of a table that came without edges."""
    attributes = Attributes(features.columns, np.arange(len(features.ids)))
    with journal.stage("build", goes_on=True), reported_under(inputs.features):
        from graphreg_cli.neighbours.table import table_graph

        return_spare_memory()
        graph, construction = table_graph(features.ids, attributes, inputs.similarity, journal)
    return graph, attributes, construction


def _joined(
    relations: Sequence[Relation],
    features: Features,
    reading: Reading,
    inputs: Inputs,
    journal: Journal,
) -> tuple[Relation, Attributes, Reading]:
    graph = relations[0]
    with reported_under(inputs.features):
        # A Python caller's matrix numbers its nodes as an array does its rows.
        held = isinstance(inputs.features, InMemory)
        if features.numbered and not (held and (positions(graph.row_ids, features.ids) >= 0).all()):
            way = "name the --id-column" if reading.header is not None else "give --ids FILE"
            remedy = f"{way}, or, if the nodes are the rows' numbers from 0, add --id-column none"
            raise InputError("the rows have no ids to match with the graph's nodes", remedy)
        graph, nodes = join_rows(graph, features.ids, display_name(inputs.features), journal)
    linked = np.zeros(graph.size, bool)
    for w in (local(relation).weights for relation in relations):
        linked[np.flatnonzero(np.diff(w.indptr))] = linked[w.indices] = True
    reading = replace(
        reading,
        nodes_without_row=graph.row_count - len(nodes),
        rows_without_edge=int(np.count_nonzero(~linked[nodes])),
    )
    return graph, Attributes(features.columns, nodes), reading
