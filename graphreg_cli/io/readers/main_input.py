"""The features, handed to the reader of their format."""

from dataclasses import replace

import pyarrow as pa

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import UsageError
from graphreg_cli.io.detect import format_of
from graphreg_cli.io.readers.features import Features, account_of, read_features
from graphreg_cli.io.readers.labels import load_row_ids
from graphreg_cli.io.readers.table_options import feature_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, open_source
from graphreg_cli.io.tables.opening import open_table, table_at
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal


def load_features(
    inputs: Inputs, seeds: Labels | None, nodes: pa.Array | None, journal: Journal
) -> tuple[Features, list[Reading]]:
    """`nodes` are the ids in the edges, if there are any."""
    options = feature_table(inputs)
    if inputs.features in inputs.parts:
        with table_at(inputs.features, inputs.parts, options, journal) as (table, identify):
            features, reading = _table_rows(table, inputs, seeds, nodes)
            return features, [identify(reading)]
    with open_source(inputs.features, journal.progress) as source:
        if (form := format_of(source, options.format)) not in ("npy", "npz", "matrix"):
            table = open_table(source, options, journal)
            features, reading = _table_rows(table, inputs, seeds, nodes)
            return features, [source.identify(reading)]
        features, reading = _array_rows(source, form, inputs, seeds)
        reading = source.identify(reading)
    if inputs.ids is None:
        return replace(features, numbered=inputs.id_column != "none"), [reading]
    ids, of_ids = load_row_ids(inputs.ids, len(features.ids), inputs, journal)
    return replace(features, ids=ids, numbered=False), [reading, of_ids]


def _array_rows(
    source: Source | InMemory, form: str, inputs: Inputs, seeds: Labels | None
) -> tuple[Features, Reading]:
    from graphreg_cli.io.readers.matrices import read_feature_array

    named = inputs.ignore_column or inputs.text_column or inputs.category_column
    if named or (inputs.label_column and not seeds):
        raise UsageError("an array has no named columns: give labels in --labels")
    features = read_feature_array(source, form)
    account = account_of(features.columns[0])
    reading = Reading(role="features", format=form, rows=len(features.ids))
    return features, replace(reading, features=account.length, attributes=(account,))


def _table_rows(
    table: Table, inputs: Inputs, seeds: Labels | None, nodes: pa.Array | None
) -> tuple[Features, Reading]:
    if inputs.ids is not None:
        raise UsageError("--ids is for an array; a table has its ids in a column, see --id-column")
    return read_features(table, inputs, seeds, nodes)
