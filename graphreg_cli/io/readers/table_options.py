"""The columns that each input's table should have, and the options that apply to it."""

from dataclasses import replace

from graphreg_cli.errors import UsageError
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.options.inputs import Inputs

_NODE_WORDS = ("node", "vertex", "id", "protein", "gene", "user")


def _ends(words: str, *marks: str) -> list[str]:
    plain = [word + tail for word in words.split() for tail in ("", "id", "node", "nodeid", "name")]
    return plain + [word + mark for word in _NODE_WORDS for mark in marks]


_FAMILIAR = {
    "source": _ends("source src from start origin sender citing", "1", "a", "from"),
    "target": _ends(
        "target tgt dst dest destination to end receiver recipient cited", "2", "b", "to"
    ),
    "weight": [
        *("weight", "weights", "edgeweight", "wt", "w", "strength", "similarity", "score"),
        *("combinedscore", "value", "count", "frequency", "rating"),
    ],
    "direction": ["type", "direction"],
    "id": ["node", "id", "nodeid", "nodes", "vertex", "vertexid", "name", "nodename", "sample"],
    "label": [
        *("label", "labels", "class", "classlabel", "category", "group", "community"),
        *("cluster", "topic", "type", "target"),
    ],
    "share": ["share", "prior", "fraction", "proportion", "percent", "percentage", "count"],
}

_NEVER_DATA = {"node", "id", "nodeid", "label", "class", "category", "weight"}
"""Except in an edge list, where `node` or `class` may well be an id."""


def edge_table(inputs: Inputs) -> TableOptions:
    if inputs.label_column and not (inputs.labels or inputs.features or inputs.several):
        raise UsageError("an edge list holds no labels: --label-column needs --labels FILE")
    named = tuple(inputs.column(f"{role}_column") for role in ("source", "target", "weight"))
    options = _main_table(inputs, "edges", ("source", "target"), named)
    return replace(options, never_data=(), unnamed_if_numbered=True, signed=inputs.signed)


def feature_table(inputs: Inputs) -> TableOptions:
    node = None if inputs.id_column == "none" else inputs.id_column
    named = node, inputs.label_column, *inputs.ignore_column
    named += inputs.text_column + inputs.category_column
    options = _main_table(inputs, "features", ("id",), named)
    if not inputs.attributed:
        return options
    return replace(
        options,
        header=inputs.features_header,
        delimiter=inputs.features_delimiter,
        likely_delimiter=inputs.delimiter,
        sheet=inputs.features_sheet,
        format=None,
        prefix="features-",
    )


def label_table(inputs: Inputs, role: str) -> TableOptions:
    return replace(
        side_table(inputs, role, ("id", "label")),
        named=(inputs.id_column, inputs.label_column),
        header=inputs.labels_header,
        delimiter=inputs.labels_delimiter,
        sheet=inputs.labels_sheet,
        prefix="labels-",
    )


def result_table() -> TableOptions:
    return TableOptions("results", ("id",), _FAMILIAR, named=("node",), header=True)


def side_table(inputs: Inputs, role: str, required: tuple[str, ...]) -> TableOptions:
    options = TableOptions(role, required, _FAMILIAR, _NEVER_DATA, decimal=inputs.decimal)
    encoding = inputs.labels_encoding or inputs.encoding
    return replace(options, likely_delimiter=inputs.delimiter, encoding=encoding)


def _main_table(
    inputs: Inputs, role: str, required: tuple[str, ...], named: tuple[str | None, ...]
) -> TableOptions:
    shared = ("header", "delimiter", "encoding", "format", "sheet", "decimal")
    given = {name: getattr(inputs, name) for name in shared}
    return TableOptions(role, required, _FAMILIAR, _NEVER_DATA, named=named, **given)
