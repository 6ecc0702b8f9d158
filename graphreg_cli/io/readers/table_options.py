"""The columns that each input's table should have, and the options that apply to it."""

from graphreg_cli.errors import UsageError
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.options.inputs import FOR_RANKING, Inputs


def edge_table(inputs: Inputs) -> TableOptions:
    if inputs.label_column and not (inputs.labels or inputs.features or inputs.several):
        raise UsageError("an edge list holds no labels: --label-column needs --labels FILE")
    named = tuple(inputs.column(f"{role}_column") for role in ("source", "target", "weight"))
    return _table(inputs, "edges", ("source", "target"), named)


def feature_table(inputs: Inputs) -> TableOptions:
    node = None if inputs.id_column == "none" else inputs.id_column
    named = node, inputs.label_column, *inputs.ignore_column
    named += inputs.text_column + inputs.category_column
    return _table(inputs, "features", ("id",), named, "features_" * inputs.attributed)


def label_table(inputs: Inputs, role: str) -> TableOptions:
    required = ("id",) if role in FOR_RANKING or inputs.seeds is not None else ("id", "label")
    named = inputs.id_column, inputs.label_column, inputs.seed_weight_column
    return _table(inputs, role, required, named, "labels_")


def side_table(inputs: Inputs, role: str, required: tuple[str, ...] = ("id",)) -> TableOptions:
    encoding = inputs.labels_encoding or inputs.encoding
    return TableOptions(
        role, required, likely_delimiter=inputs.delimiter, encoding=encoding, decimal=inputs.decimal
    )


def _table(
    inputs: Inputs,
    role: str,
    required: tuple[str, ...],
    named: tuple[str | None, ...],
    prefix: str = "",
) -> TableOptions:
    """With a `prefix`, the table has options of its own, such as --labels-header."""
    return TableOptions(
        role,
        required,
        named,
        **{name: getattr(inputs, prefix + name) for name in ("header", "delimiter", "sheet")},
        likely_delimiter=inputs.delimiter,
        encoding=getattr(inputs, f"{prefix}encoding", None) or inputs.encoding,
        format=None if prefix else inputs.format,
        decimal=inputs.decimal,
        prefix=prefix.replace("_", "-"),
    )
