"""From the files that the options name to a Graph and its Seeds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.build import EdgeList, NumberedEdges, build_graph, number_nodes
from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.data.labels import Labels, match_labels
from graphreg_cli.data.spelling import report_lookalikes
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.detect import GRAPH_FORMATS, format_of
from graphreg_cli.io.readers.edges import edge_columns, read_edges
from graphreg_cli.io.readers.features import Features, read_features
from graphreg_cli.io.readers.inputs import Inputs
from graphreg_cli.io.readers.labels import label_columns, read_labels, read_nodes, read_shares
from graphreg_cli.io.source import InMemory, Source, display_name, open_source
from graphreg_cli.io.tables.header import Expected, folded
from graphreg_cli.io.tables.table import open_table
from graphreg_cli.runtime import COMPILED_FROM_EDGES
from graphreg_cli.runtime.arrays import Floats, texts, to_arrow
from graphreg_cli.runtime.journal import Journal, Notice
from graphreg_cli.runtime.memory import return_spare_memory
from graphreg_cli.runtime.threads import in_background

if TYPE_CHECKING:
    from graphreg_cli.io.readers.spans import Form

__all__ = ["Inputs", "Loaded", "load", "load_labels", "load_priors"]

Reading = dict[str, Any]
ShardReader = Callable[[Inputs, Journal], tuple[EdgeList | Graph, list[Reading]]]

_NO_LABELS = "an edge list holds no labels: --label-column needs --labels FILE"


@dataclass(frozen=True)
class Loaded:
    graph: Graph
    seeds: Seeds | None
    readings: list[Reading]
    """The summary's `inputs`: each file's role, path and checksum, and how it was read."""
    construction: dict[str, Any]
    """How a graph was built from features; otherwise empty."""
    priors: Floats | None = None
    truth: Labels | None = None

    def sections(self, answer: dict[str, Any]) -> dict[str, Any]:
        """A job's sections of the summary, with what was read and how the graph was built."""
        built = {"construction": self.construction} if self.construction else {}
        return {"inputs": self.readings} | answer | {"graph": answer["graph"] | built}


def load(
    inputs: Inputs,
    journal: Journal,
    fewest_classes: int = 2,
    read_shards: ShardReader | None = None,
) -> Loaded:
    labels = own_labels = nodes = priors = truth = None
    content: EdgeList | Features | Graph
    readings = []
    with journal.stage("read"):  # the small files first, so that a slip in one is found at once
        if inputs.labels is not None:
            labels, reading = load_labels(inputs.labels, inputs, journal)
            readings.append(reading)
        if inputs.truth is not None:
            truth, reading = load_labels(inputs.truth, inputs, journal, role="truth")
            readings.append(reading)
        if inputs.nodes is not None:
            nodes, reading = _load_nodes(inputs.nodes, inputs, journal)
            readings.append(reading)
        if read_shards or inputs.shards is not None:
            content, readings[:0] = (read_shards or _load_shards)(inputs, journal)
        else:
            read = _load_edges if inputs.features is None else _load_features
            content, own_labels, reading = read(inputs, labels, journal)
            readings.insert(0, reading)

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


def load_labels(
    path: str | InMemory, inputs: Inputs, journal: Journal, role: str = "labels"
) -> tuple[Labels, Reading]:
    """A label file's rows, for `match_labels`. Any such file is read with the same options."""
    node, label = inputs.id_column, inputs.label_column
    expected = replace(
        _side_table(inputs, "id", "label"),
        named=(node, label),
        header=inputs.labels_header,
        delimiter=inputs.labels_delimiter,
        sheet=inputs.labels_sheet,
        prefix="labels-",
    )
    with open_source(path) as source:
        table = open_table(source, expected, journal)
        # With features, --id-column is theirs; a label file may happen to share the name.
        if inputs.features and folded(node or "") not in map(folded, table.header or ()):
            node = None
        ids, classes = label_columns(table, node, label)
        return read_labels(table, ids, classes), table.reading(role, id=ids, label=classes)


def load_priors(
    path: str | InMemory, class_names: Sequence[str], inputs: Inputs
) -> tuple[Floats, Reading]:
    """Each class's share of the nodes, from a table of counts, fractions or percentages."""
    with open_source(path) as source:
        table = open_table(source, _side_table(inputs, "label", "share"), Journal())
        return read_shares(table, class_names), table.reading("priors")


def _side_table(inputs: Inputs, *roles: str) -> Expected:
    encoding = inputs.labels_encoding or inputs.encoding
    return Expected(
        roles, likely_delimiter=inputs.delimiter, encoding=encoding, decimal=inputs.decimal
    )


def _main_table(
    inputs: Inputs, form: str | None, roles: tuple[str, ...], *named: str | None
) -> Expected:
    return Expected(
        roles,
        named,
        header=inputs.header,
        delimiter=inputs.delimiter,
        encoding=inputs.encoding,
        format=form,
        sheet=inputs.sheet,
        decimal=inputs.decimal,
    )


def _load_nodes(path: str | InMemory, inputs: Inputs, journal: Journal) -> tuple[pa.Array, Reading]:
    with open_source(path) as source:
        table = open_table(source, _side_table(inputs, "id"), journal)
        ids, column = read_nodes(table)
        return pc.unique(ids.cast(pa.large_string())), table.reading("nodes", id=column)


def _format(inputs: Inputs, source: Source | InMemory) -> str:
    return source.format if isinstance(source, InMemory) else inputs.format or format_of(source)


def _load_edges(
    inputs: Inputs, labels: Labels | None, journal: Journal
) -> tuple[EdgeList | Features, Labels | None, Reading]:
    label_attribute = None if labels else inputs.label_column
    with open_source(inputs.main, journal.progress) as source:
        if isinstance(source, Source) and source.size > 40 * COMPILED_FROM_EDGES:
            in_background(_load_compiler)  # even with long ids, so large a file will need it
        form = _format(inputs, source)
        if form in (*GRAPH_FORMATS, "networkx"):
            from graphreg_cli.io.readers.graph_files import Request, read_graph_file

            weight = None if inputs.unweighted else inputs.weight_column or "weight"
            request = Request(
                weight, inputs.node_attribute, label_attribute, inputs.encoding, labels
            )
            return read_graph_file(source, form, request, journal)
        if label_attribute:
            raise UsageError(_NO_LABELS)
        if isinstance(source, InMemory) and form == "matrix":
            from graphreg_cli.io.readers.matrices import held_edges

            edges, reading = held_edges(source, weighted=not inputs.unweighted)
            return edges, None, reading
        named = inputs.source_column, inputs.target_column, inputs.weight_column
        table = open_table(source, _main_table(inputs, form, ("source", "target"), *named), journal)
        columns = edge_columns(table, *named, inputs.unweighted)
        edges = read_edges(table, columns, weight_named=inputs.weight_column is not None)
        return edges, None, table.reading("edges", **vars(columns))


def _load_compiler() -> None:
    """Do the half second of loading that the first compiled kernel would otherwise wait for."""
    from graphreg_cli.data.ids.integers import number_integers

    number_integers([[texts(["0"])]])


def shard_form(inputs: Inputs, journal: Journal) -> "Form":
    from graphreg_cli.io.readers.spans import settle_form

    if inputs.label_column and inputs.labels is None:
        raise UsageError(_NO_LABELS)
    named = inputs.source_column, inputs.target_column, inputs.weight_column
    expected = _main_table(inputs, inputs.format, ("source", "target"), *named)
    return settle_form(str(inputs.edges), inputs.edge_files, expected, inputs.unweighted, journal)


def warn_once(notices: Iterable[Notice], journal: Journal) -> None:
    """A thousand shards may share one fault. The first stands for all."""
    told = set()
    for notice in notices:
        if notice.code not in told:
            told.add(notice.code)
            journal.warn(notice.code, notice.message)


def _load_shards(inputs: Inputs, journal: Journal) -> tuple[EdgeList, list[Reading]]:
    from graphreg_cli.io.readers.spans import Span, joined, no_edges, open_shard, read_span

    form, notes = shard_form(inputs, journal), Journal()
    lists, readings = [], []
    for number, path in enumerate(inputs.edge_files, 1):
        with open_shard(path) as source:
            found, rows = read_span(form, source, Span(path), notes)
            readings.append(source.reading("edges", form.how | {"rows": rows}))
        lists += found
        journal.progress(number / len(inputs.edge_files))
    warn_once(notes.warnings, journal)
    if not lists:
        raise no_edges(str(inputs.edges))
    return joined(lists), readings


def _load_features(
    inputs: Inputs, labels: Labels | None, journal: Journal
) -> tuple[EdgeList | Features, Labels | None, Reading]:
    with open_source(inputs.main, journal.progress) as source:
        form = _format(inputs, source)
        if form in ("npy", "npz", "matrix"):
            from graphreg_cli.io.readers.matrices import held_features, read_feature_array

            if inputs.ignore_column or (inputs.label_column and not labels):
                raise UsageError("an array has no named columns: give labels in --labels")
            features, reading = (
                held_features(source)
                if isinstance(source, InMemory)
                else read_feature_array(source, form)
            )
            return features, None, reading
        node, label = inputs.id_column, inputs.label_column
        named = (None if node == "none" else node, label, *inputs.ignore_column)
        table = open_table(source, _main_table(inputs, form, ("id",), *named), journal)
        if labels and folded(label or "") not in map(folded, table.header or ()):
            label = None  # it names a column of the label file only
        features, reading = read_features(table, node, label, inputs.ignore_column)
        return features, features.labels, reading


def _build(
    content: NumberedEdges | Features, inputs: Inputs, journal: Journal
) -> tuple[Graph, dict[str, Any]]:
    try:
        if isinstance(content, Features):
            from graphreg_cli.neighbours.graph import similarity_graph

            return similarity_graph(content.ids, content.points, inputs.similarity, journal)
        edges = replace(content, directed=False) if inputs.undirected else content
        return build_graph(edges, inputs.duplicates, inputs.reverse), {}
    except InputError as error:
        error.path = error.path or display_name(inputs.main)
        raise
