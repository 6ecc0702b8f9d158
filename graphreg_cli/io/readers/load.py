"""From the files that the options name to a Dataset and a Target.

The small tables are loaded first, and say what the seeds seem to be called. The edges are read so
as to agree with that. Each other table is then read so as to agree with the graph's nodes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.dataset import Dataset, local
from graphreg_cli.data.giveaway import report_giveaways
from graphreg_cli.data.graph import Relation
from graphreg_cli.data.join import Features, join_rows
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.members import match_members
from graphreg_cli.data.relations import ids_by_kind
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.data.target import NO_SEEDS, Classes, LabelSets, Target
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.features import load_features
from graphreg_cli.io.readers.labels import Listing, first_ids, read_labels, read_priors
from graphreg_cli.io.readers.members import read_members
from graphreg_cli.io.readers.profiles import Profile, profiles
from graphreg_cli.io.readers.relations import Clues, ShardReader, load_relations
from graphreg_cli.io.readers.sheets import check_sheet
from graphreg_cli.io.readers.slips import check_own_kind
from graphreg_cli.io.readers.table_options import label_table, side_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, display_name, reported_under
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.layout import NoRowsError
from graphreg_cli.io.tables.opening import load_table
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
    with journal.stage("read", goes_on=True):
        listings = [*_listings(inputs, journal)]
        clues = _clues(listings, inputs)
    attributes = features = own_labels = None
    readings, construction = list[Reading](), dict[str, Any]()
    if inputs.edges is not None:
        relations, readings, own_labels = load_relations(inputs, clues, journal, read_shards)
        graph = next(iter(relations.values()))  # It gathers the nodes that other files add.
    if inputs.features is not None:
        nodes = graph.row_ids if inputs.attributed else clues.ids
        classes = pc.unique(own_labels.classes) if own_labels else clues.classes
        with journal.stage("read", goes_on=True):
            features, own = load_features(
                inputs, nodes, classes, [clues.heading, *_headings(readings)], journal
            )
            if inputs.attributed:
                check_own_kind(own, graph.kinds)
                graph, attributes, own[0] = _joined(
                    [*relations.values()], features, own[0], inputs, journal
                )
        if not inputs.attributed:
            graph, attributes, construction = _linked(features, inputs, journal)
            relations = {"neighbours": graph}
        readings, own_labels = readings + own, features.labels or own_labels

    with journal.stage("build"):
        extra = []
        if inputs.nodes is not None:
            table = load_table(inputs.nodes, inputs.parts, side_table(inputs, "nodes"), journal)
            nodes = pc.unique(table.ids(column := first_ids(table), "node")).cast(pa.large_string())
            graph = graph.with_isolated(nodes.filter(to_arrow(graph.find(nodes) < 0)))
            extra.append(table.reading(id=column))
        found: dict[str, list[Any]] = {role: [] for role in ("labels", "truth", *FOR_RANKING)}
        headings, first = _headings(readings), len(readings)
        for listing in listings:
            role = listing.table.options.role
            with reported_under(listing.table.title):
                reader = read_members if role in FOR_RANKING else read_labels
                rows, reading = reader(listing, inputs, graph.count_of, headings)
            check_own_kind([reading], graph.kinds)
            found[role].append(rows if role in FOR_RANKING else rows.without(inputs.unlabelled))
            readings.append(reading)
        labels = found["labels"]
        if own_labels and all(listing.further for listing in listings[: len(labels)]):
            labels, first = [own_labels.without(inputs.unlabelled), *labels], first - 1
        for listing, sheet in zip(listings, found["labels"], strict=False):
            if listing.is_sheet:
                check_sheet(
                    listing.table, sheet, [file for file in labels if file is not sheet], features
                )

        seeds, priors = NO_SEEDS, None
        if labels:
            graph, seeds, corrected = match_labels(
                graph, labels, journal, inputs.multi_label, fewest_classes
            )
            for at, count in enumerate(corrected[1:], first + 1):
                readings[at] = replace(readings[at], corrected=count)
        if seeds and inputs.priors is not None:
            options = side_table(inputs, "priors", ("label", "share"))
            table = load_table(inputs.priors, inputs.parts, options, journal)
            priors = read_priors(table, seeds.names)
            extra.append(table.reading())
        target: Target = (LabelSets if inputs.multi_label else Classes)(seeds, priors)
        if found["seeds"]:
            graph, target = match_members(
                graph, found["seeds"][0], next(iter(found["negatives"]), None), journal
            )
        for ids in ids_by_kind(graph):
            report_lookalikes(ids, journal)
        return_spare_memory()
    for name, relation in relations.items():
        if relation.size < graph.size:
            relations[name] = replace(
                relation.with_isolated(graph.ids[relation.size :]), ids=graph.ids
            )
    dataset = Dataset(
        relations, attributes, None if inputs.edges is not None else inputs.similarity
    )
    report_giveaways(dataset, target, journal)
    return Loaded(dataset, target, next(iter(found["truth"]), None), readings + extra, construction)


def _listings(inputs: Inputs, journal: Journal) -> Iterator[Listing]:
    for role in ("labels", *FOR_RANKING, "truth"):
        for file in inputs.files(role):
            try:
                table = load_table(file, inputs.parts, label_table(inputs, role), journal)
                if role in FOR_RANKING and not len(table):
                    raise NoRowsError("the list is empty", "give one id a line", table.title)
                yield Listing.of(table, inputs)
            except NoRowsError:
                if role != "negatives":  # Until the first review, a query for those finds none.
                    raise


def _clues(listings: list[Listing], inputs: Inputs) -> Clues:
    """A --label-column that no file of labels has must be in the features or the graph file."""
    shared = folded(inputs.label_column or "label") == "label"
    for listing in listings:
        if listing.table.options.role in ("labels", "seeds") and (shared or not listing.further):
            ids = listing.likeliest_ids()
            others = [*profiles(listing.table, [ids.at]), ids]
            classes = (
                others[0] if listing.classes is None else Profile(listing.table, listing.classes)
            )
            return Clues(
                ids.values, classes.values if classes is not ids else ids.values[:0], ids.name
            )
    return Clues()


def _headings(readings: list[Reading]) -> list[str]:
    """What the files call their columns of nodes."""
    roles = "source", "target", "id"
    return [
        name
        for r in readings
        if r.header
        for role, name in (r.columns or {}).items()
        if role in roles
    ]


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
