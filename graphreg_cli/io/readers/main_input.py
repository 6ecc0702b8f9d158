"""The edges or the features, handed to the reader of their format."""

from graphreg_cli.data.build import EdgeList, NumberedEdges
from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.detect import GRAPH_FORMATS, format_of
from graphreg_cli.io.readers.adjacency import read_named_matrix
from graphreg_cli.io.readers.edges import edge_columns, read_edges
from graphreg_cli.io.readers.features import Features, read_features
from graphreg_cli.io.readers.table_options import edge_table, feature_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, open_source
from graphreg_cli.io.tables.opening import open_table, table_at
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime import COMPILED_FROM_EDGES
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import in_background

Content = EdgeList | NumberedEdges | Features


def load_main(
    inputs: Inputs, seeds: Labels | None, journal: Journal
) -> tuple[Content, Labels | None, list[Reading]]:
    """Also the labels that the file itself holds, if they were asked for."""
    if inputs.shards is not None:
        from graphreg_cli.io.readers.spans import load_shards

        edges, readings = load_shards(inputs, journal)
        return edges, None, readings
    if inputs.main in inputs.parts:
        with table_at(inputs.main, inputs.parts, feature_table(inputs), journal) as (
            table,
            identify,
        ):
            features, labels, reading = _feature_rows(table, inputs, seeds)
            return features, labels, [identify(reading)]
    with open_source(inputs.main, journal.progress) as source:
        read = _edges if inputs.features is None else _features
        form = format_of(source, inputs.format)
        content, labels, reading = read(source, form, inputs, seeds, journal)
        return content, labels, [source.identify(reading)]


def _edges(
    source: Source | InMemory, form: str, inputs: Inputs, seeds: Labels | None, journal: Journal
) -> tuple[Content, Labels | None, Reading]:
    if isinstance(source, Source) and source.size > 40 * COMPILED_FROM_EDGES:
        in_background(_load_compiler)  # even with long ids, so large a file will need it
    if form in (*GRAPH_FORMATS, "networkx"):
        from graphreg_cli.io.readers.graph_files import read_graph_file

        return read_graph_file(source, form, inputs, seeds, journal)
    options = edge_table(inputs)
    if isinstance(source, InMemory) and form == "matrix":
        from graphreg_cli.io.readers.matrices import held_edges

        held = held_edges(source, weighted=not inputs.unweighted)
        return held, None, Reading(role="edges", format=form, rows=len(held.sources))
    table = open_table(source, options, journal)
    if (matrix := read_named_matrix(table, inputs.unweighted)) is not None:
        return matrix, None, table.reading()
    columns = edge_columns(table, inputs.unweighted)
    if (edges := read_edges(table, columns)) is None:
        raise InputError("the file holds no edges", "if its one row is an edge, add --no-header")
    return edges, None, table.reading(**vars(columns))


def _load_compiler() -> None:
    """Do the half second of loading that the first compiled kernel would otherwise wait for."""
    from graphreg_cli.data.ids.integers import number_integers

    number_integers([[texts(["0"])]])


def _features(
    source: Source | InMemory, form: str, inputs: Inputs, seeds: Labels | None, journal: Journal
) -> tuple[Content, Labels | None, Reading]:
    if form in ("npy", "npz", "matrix"):
        from graphreg_cli.io.readers.matrices import read_feature_array

        if inputs.ignore_column or (inputs.label_column and not seeds):
            raise UsageError("an array has no named columns: give labels in --labels")
        features = read_feature_array(source, form)
        rows, width = features.points.shape
        return features, None, Reading(role="features", format=form, rows=rows, features=width)
    return _feature_rows(open_table(source, feature_table(inputs), journal), inputs, seeds)


def _feature_rows(
    table: Table, inputs: Inputs, seeds: Labels | None
) -> tuple[Content, Labels | None, Reading]:
    label = inputs.label_column
    if seeds and not table.has_column(label):
        label = None  # it names a column of the label file only
    features, reading = read_features(table, inputs.id_column, label, inputs.ignore_column)
    return features, features.labels, reading
