"""From the files that the options name to a Dataset and a Target.

The small tables are loaded first, and say what the seeds seem to be called. The edges are read so
as to agree with that. Each other table is then read so as to agree with the graph's nodes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphreg_cli.data.attributes import Attributes, ColumnType
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.giveaway import report_giveaways
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.join import Features, join_rows
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.marks import without_marks
from graphreg_cli.data.relations import ids_by_kind
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.data.target import Target
from graphreg_cli.errors import InputError, shown
from graphreg_cli.events.examples import with_summaries
from graphreg_cli.events.summaries import Plan
from graphreg_cli.io.readers.events import check_events
from graphreg_cli.io.readers.features import load_features
from graphreg_cli.io.readers.habits import Habits, Recalled
from graphreg_cli.io.readers.keys import first_ids
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.relations import ShardReader, load_relations
from graphreg_cli.io.readers.slips import check_own_kind
from graphreg_cli.io.readers.table_options import side_table
from graphreg_cli.io.readers.targets import SeedFiles
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, display_name, reported_under
from graphreg_cli.io.tables.opening import load_table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Mask, positions, to_arrow
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory

_ORDER = "edges features text_model ids labels seeds negatives truth nodes priors".split()
"""Of the files in a summary, and in a checkpoint."""


@dataclass(frozen=True)
class Loaded:
    dataset: Dataset
    target: Target
    truth: Labels | None = None
    readings: Sequence[Reading] = ()
    construction: dict[str, Any] = field(default_factory=dict)
    """How a graph was built from features."""
    columns: tuple[ColumnType, ...] = ()
    """How the features were read."""
    plan: Plan | None = None
    """Which summaries of the edges were added to them."""

    def sections(self, answer: dict[str, Any]) -> dict[str, Any]:
        """A job's sections of the summary, after what was read and what was built from it."""
        built = {"construction": self.construction} if self.construction else {}
        return {"inputs": self.readings, "graph": self.dataset.as_summary() | built} | answer


class Joined(NamedTuple):
    """A table about the nodes, and the graph with a node for each of its rows."""

    graph: Graph
    attributes: Attributes
    features: Features
    types: list[ColumnType]
    """Of the columns that were read, and so not of those that a text model adds."""
    readings: list[Reading]


def load(
    inputs: Inputs,
    journal: Journal,
    fewest_classes: int = 2,
    habits: Habits | None = None,
    read_shards: ShardReader | None = None,
    read_table: Callable[..., Joined] | None = None,
) -> Loaded:
    """With a model's `habits`, a table is left unlinked, since its rows are judged one by one."""
    with journal.stage("read", goes_on=True):
        seed_files = SeedFiles(inputs, journal, fewest_classes, optional=bool(habits))
        clues = replace(seed_files.clues(), habits=habits)
    attributes = features = labels = None
    readings = list[Reading]()
    construction = dict[str, Any]()
    types = list[ColumnType]()
    if inputs.edges is not None:
        relations, readings, labels, seed_files.history = load_relations(
            inputs, clues, seed_files.clock, journal, read_shards
        )
        graph = next(iter(relations.values()))  # It gathers the nodes that other files add.
        classes = pc.unique(labels.classes) if labels else clues.classes
        clues = replace(clues, ids=graph.row_ids, classes=classes)
    if inputs.attributed:
        joined = (read_table or _beside)(relations, inputs, clues, _headings(readings), journal)
        graph, attributes, features, types, own = joined
    elif inputs.features is not None:
        features, types, own = _features(inputs, clues, [], journal)
        attributes = Attributes(features.columns, np.arange(len(features.ids)), features.numbered)
        graph = Graph.unlinked(features.ids)
        if not habits:
            graph, construction = _linked(features.ids, attributes, inputs, journal)
        relations = {"neighbours": graph}
    if features:
        readings = readings + own
        labels = features.labels or labels

    with journal.stage("build"):
        headings = _headings(readings)
        if inputs.nodes is not None:
            table = load_table(inputs.nodes, inputs.parts, side_table(inputs, "nodes"), journal)
            nodes = pc.unique(table.ids(column := first_ids(table), "node")).cast(pa.large_string())
            graph = graph.with_isolated(nodes.filter(to_arrow(graph.find(nodes) < 0)))
            readings.append(table.reading(id=column))
        graph, target = seed_files.match(graph, headings, labels, features)
        for ids in ids_by_kind(graph):
            report_lookalikes(ids, journal)
        return_spare_memory()
    history = seed_files.history
    plan = habits.plan if habits else None
    is_dated = bool(history and not plan and (habits or history.outcomes))
    kept = attributes and not (habits or is_dated) and without_marks(attributes, target, journal)
    if kept and kept is not attributes:
        types = [type for type in kept.types if type in types]
        attributes = kept if kept.types else None
        if inputs.edges is None:
            relations["neighbours"], construction = _linked(graph.ids, attributes, inputs, journal)
    for name, relation in relations.items():
        if relation.size < graph.size:
            padded = relation.with_isolated(graph.ids[relation.size :])
            relations[name] = replace(padded, ids=graph.ids)
    dataset = Dataset(relations, attributes, inputs.similarity if inputs.edges is None else None)
    if not (habits or is_dated):
        report_giveaways(dataset, target, journal)
    if history:
        with journal.stage("build"):
            check_events(inputs, readings, is_dated, journal)
            dataset = replace(dataset, history=history)
            if not is_dated:
                dataset = with_summaries(dataset, plan := plan or Plan.of(history, history.now))
    readings = sorted(readings + seed_files.readings, key=lambda file: _ORDER.index(file.role))
    return Loaded(dataset, target, seed_files.truth, readings, construction, (*types,), plan)


def _headings(readings: list[Reading]) -> list[str]:
    """What the files call their columns of nodes."""
    columns = (pair for file in readings if file.header for pair in (file.columns or {}).items())
    return [name for role, name in columns if role in ("source", "target", "id")]


def _features(
    inputs: Inputs, clues: Clues, headings: list[str], journal: Journal
) -> tuple[Features, list[ColumnType], list[Reading]]:
    with journal.stage("read", goes_on=True):
        features, readings = load_features(inputs, clues, headings, journal)
    types = [column.type for column in features.columns]
    if inputs.text_model:
        features, network = _with_meanings(features, inputs.text_model, clues.habits, journal)
        readings.append(network)
    return features, types, readings


def _with_meanings(
    features: Features, name: str, habits: Habits | None, journal: Journal
) -> tuple[Features, Reading]:
    """Each text keeps its words too, since a model blurs the codes and names among them."""
    from graphreg_cli.encoding.language_model import LanguageModel

    texts = [c for c in features.columns if c.kind == "text"]
    if not texts:
        raise InputError("--text-model has no column of text to read", "name one in --text-column")
    with journal.stage("embed"):
        model = _text_model_of(habits, name) if habits else LanguageModel(name)
        meanings = [model.embed(column, journal.progress) for column in texts]
    reading = Reading(role="text_model", path=name, checksum=model.checksum, format="onnx")
    return replace(features, columns=(*features.columns, *meanings)), reading


@once
def _text_model_of(habits: Habits, name: str) -> Any:
    from graphreg_cli.encoding.language_model import LanguageModel

    # A model's file may come from a stranger, so the name in it never starts a download.
    model = LanguageModel(name, offline=isinstance(name, Recalled))
    if model.checksum != habits.text_model:
        cause = f"the text model {shown(name)} is not the one that the model was fitted with"
        raise InputError(cause, "name that one in --text-model, or fit again")
    return model


def _linked(
    ids: pa.Array, attributes: Attributes | None, inputs: Inputs, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    """The graph of a table that came without edges."""
    with journal.stage("build", goes_on=True), reported_under(inputs.features):
        from graphreg_cli.neighbours.table import table_graph

        if not attributes:
            cause = "every column shows only which rows are seeds"
            raise InputError(cause, "add columns that are filled in alike for all rows")
        if len(ids) < 2:
            raise InputError(
                "there are fewer than two rows of features", "give a row for each node"
            )
        return_spare_memory()
        return table_graph(ids, attributes, inputs.similarity, journal)


def with_ends(linked: Mask, w: csr_array, first: int = 0) -> Mask:
    """Also true at both ends of these edges. `w` has the matrix's rows from `first` on."""
    linked = linked.copy()
    linked[w.indices] = linked[first + np.flatnonzero(np.diff(w.indptr))] = True
    return linked


def _beside(relations: dict[str, Graph], *reading: Any) -> Joined:
    graph = next(iter(relations.values()))
    weights = (relation.weights for relation in relations.values())
    return join_table(graph, reduce(with_ends, weights, np.zeros(graph.size, bool)), *reading)


def join_table(
    graph: Graph, linked: Mask, inputs: Inputs, clues: Clues, headings: list[str], journal: Journal
) -> Joined:
    """`linked` has the nodes that have an edge in any relation."""
    clues = replace(clues, ids=graph.row_ids)
    features, types, (reading, *others) = _features(inputs, clues, headings, journal)
    check_own_kind([reading], graph.kinds)
    with journal.stage("read", goes_on=True), reported_under(inputs.features):
        # A Python caller's matrix numbers its nodes as an array does its rows.
        held = isinstance(inputs.features, InMemory)
        unsure = features.numbered and inputs.id_column != "none"
        if unsure and not (held and (positions(graph.row_ids, features.ids) >= 0).all()):
            way = "name the --id-column" if reading.header is not None else "give --ids FILE"
            remedy = f"{way}, or, if the nodes are the rows' numbers from 0, add --id-column none"
            raise InputError("the rows have no ids to match with the graph's nodes", remedy)
        graph, nodes = join_rows(graph, features.ids, display_name(inputs.features), journal)
    reading = replace(
        reading,
        nodes_without_row=graph.row_count - len(nodes),
        rows_without_edge=len(nodes) - int(np.count_nonzero(linked[nodes[nodes < len(linked)]])),
    )
    return Joined(graph, Attributes(features.columns, nodes), features, types, [reading, *others])
