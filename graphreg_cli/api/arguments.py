"""Turns a Python caller's data into what `load` reads: a path, or an `InMemory`."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from graphreg_cli.errors import UsageError, escaped
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.source import InMemory
from graphreg_cli.options.inputs import FILES
from graphreg_cli.options.relations import distinct

_FORMS = {
    "edges": "a DataFrame, a networkx graph or a sparse matrix, or a list or a dict of those",
    "features": "a DataFrame, an array or a sparse matrix",
    "nodes": "a collection of ids",
    "seeds": "a collection of ids, or a mapping from id to weight",
    "negatives": "a collection of ids",
    "ids": "a sequence of ids",
}


def as_options(arguments: Mapping[str, Any], ids: Spelling, classes: Spelling) -> dict[str, Any]:
    """The arguments, with each input in the form that the options take."""

    def file(role: str, data: Any, name: str = "") -> Any:
        if isinstance(data, str | os.PathLike):
            return os.fsdecode(data)
        return InMemory(name or role, *_content(role, data), ids.branch(), classes)

    def files(role: str, data: Any) -> Any:
        match role, data:
            case "edges", Mapping() if data:
                names = distinct([escaped(str(name)) for name in data])
                given = zip(names, data.values(), strict=True)
                return {name: file(role, one, name) for name, one in given}
            case "edges", list() | tuple() if data:
                return tuple(file(role, one, f"edges {n}") for n, one in enumerate(data, 1))
            case "labels", list() | tuple() if any(map(_is_label_table, data)):
                return tuple(file(role, one) for one in data)
        return file(role, data)

    options = dict(arguments)
    for role in FILES:
        if options.get(role) is not None:
            options[role] = files(role, options[role])
    if options.get("flag") is not None:
        options["flag"] = classes.branch().of(options["flag"])
    if _has_ids_in_index(arguments.get("features")) and arguments.get("id_column") is None:
        options["id_column"] = "none"
    return options


def _is_label_table(item: Any) -> bool:
    """Tells a list of tables from a list with a class for each node, as scikit-learn takes."""
    tables = os.PathLike | Mapping | pd.Series | pd.DataFrame
    return os.path.lexists(item) if isinstance(item, str) else isinstance(item, tables)


def _content(role: str, data: Any) -> tuple[str, Any]:
    """The format of some data, and the data as the reader of that format takes it."""
    networkx = sys.modules.get("networkx")  # A caller who has such a graph has imported it.
    match role:
        case _ if isinstance(data, pd.DataFrame):
            return "frame", data
        case "edges" if networkx and isinstance(data, networkx.Graph):
            return "networkx", data
        case "edges" | "features" if issparse(data):
            return "matrix", data
        case "features" if isinstance(data, np.ndarray):
            return "matrix", data
        case "seeds" if isinstance(data, Mapping):
            return _frame(data.items(), "node", "weight")
        case "nodes" | "ids" | "seeds" | "negatives" if isinstance(data, Iterable):
            return _frame(zip(data), "node")
        case "labels" | "truth" if isinstance(data, Mapping | pd.Series):
            pairs = ((node, one) for node, label in data.items() for one in _classes_in(label))
            return _frame(pairs, "node", "label")
        case "priors" if isinstance(data, Mapping | pd.Series):
            return _frame(data.items(), "class", "share")
    forms = _FORMS.get(role, "a DataFrame, a mapping or a Series")
    raise UsageError(f"{role} must be a path, {forms}, not {type(data).__name__}")


def _classes_in(label: Any) -> Iterable[Any]:
    """A list or a set is several classes. A tuple is one class, since it is a hashable name."""
    return label if isinstance(label, list | set | frozenset) else [label]


def _frame(rows: Iterable[Any], *columns: str) -> tuple[str, pd.DataFrame]:
    """The cells stay objects, because one None would make pandas turn integers into floats."""
    return "frame", pd.DataFrame(rows, columns=columns, dtype=object)


def _has_ids_in_index(features: Any) -> bool:
    """If not, the ids are sought among the columns, as in a file, and only then in the index."""
    if not isinstance(features, pd.DataFrame):
        return False
    index, unnamed_columns = features.index, features.columns.dtype.kind == "i"
    return index.name is not None or index.dtype.kind not in "iu" or unnamed_columns
