"""Turns a Python caller's data into what `load` reads: a path, or an `InMemory`."""

import os
import sys
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array, issparse

from graphreg_cli.errors import UsageError, escaped
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.source import InMemory
from graphreg_cli.options.inputs import FILES
from graphreg_cli.options.relations import distinct
from graphreg_cli.runtime.limits import UNLISTED_NODES

_FORMS = {
    "edges": "a DataFrame, a list of pairs, a 2 × m array, a networkx graph or a sparse matrix,"
    " or a list or a dict of those",
    "labels": "a DataFrame, a mapping, a Series or an array",
    "features": "a DataFrame, a list of dicts, an array or a sparse matrix",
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
        return InMemory(name or role, *_content(role, _native(data), size), ids.branch(), classes)

    def files(role: str, data: Any) -> Any:
        match role, data:
            case "edges", Mapping() if data:
                names = distinct([escaped(str(name)) for name in data])
                given = zip(names, data.values(), strict=True)
                return {name: file(role, one, name) for name, one in given}
            case "edges", list() | tuple() if data and not _is_pair(data[0]):
                return tuple(file(role, one, f"edges {n}") for n, one in enumerate(data, 1))
            case "labels", list() | tuple() if any(map(_is_label_table, data)):
                return tuple(file(role, one) for one in data)
        return file(role, data)

    options = dict(arguments)
    # An edge index does not show its last nodes, if those have no links.
    beside = (_native(options.get(role)) for role in ("ids", "labels"))
    size = max(len(data) if isinstance(data, list | np.ndarray) else 0 for data in beside)
    for role in FILES:
        if options.get(role) is not None:
            options[role] = files(role, options[role])
    if isinstance(horizon := options.get("horizon"), timedelta | np.timedelta64):
        options["horizon"] = f"{pd.Timedelta(horizon).total_seconds():.15g}s"
    if options.get("flag") is not None:
        options["flag"] = classes.branch().of(options["flag"])
    if _has_ids_in_index(arguments.get("features")) and arguments.get("id_column") is None:
        options["id_column"] = "none"
    return _with_matrices_named(options)


def _with_matrices_named(options: dict[str, Any]) -> dict[str, Any]:
    """`ids` names the rows of matrices of edges, unless it places an array's rows among them."""
    ids, edges, features = map(options.get, ("ids", "edges", "features"))
    edges = [*edges.values()] if isinstance(edges, dict) else edges
    every = edges if isinstance(edges, list | tuple) else [edges]
    matrices: list[Any] = [held for held in every if getattr(held, "format", "") == "matrix"]
    if matrices and isinstance(ids, InMemory):
        names = ids.content.iloc[:, 0].tolist()
        size = matrices[0].content.shape[0]
        is_array = getattr(features, "format", "") == "matrix"
        if not (is_array and {*map(str, names)} <= {*map(str, range(size))}):
            for held in matrices:
                held.row_ids[:] = names
            options["ids"] = ids if is_array else None
    return options


def _native(data: Any) -> Any:
    """Another library's frame as pandas', and its column or tensor as a list or an array."""
    if isinstance(data, pd.DataFrame | pd.Series | pd.Index | np.ndarray):
        return data
    if hasattr(data, "__arrow_c_stream__") or isinstance(data, pa.Array):
        rows = pa.chunked_array(data)
        if not pa.types.is_struct(rows.type):
            return rows.to_pylist()
        return pa.Table.from_struct_array(rows).to_pandas(integer_object_nulls=True)
    return np.asarray(data) if hasattr(data, "__array__") else data


def _is_pair(item: Any) -> bool:
    """Tells an edge, perhaps with its weight, from a relation in a list of those."""
    is_flat = isinstance(item, tuple) or (isinstance(item, list) and all(map(np.isscalar, item)))
    return is_flat and len(item) in (2, 3)


def _edge_index(ends: Any, size: int) -> tuple[str, Any]:
    """Numbers from 0 are rows, as in a matrix, so that the result is in their order."""
    most = ends.size + UNLISTED_NODES
    if ends.dtype.kind not in "iu" or not 0 <= ends.min() <= ends.max() < most:
        return _content("edges", ends.T.tolist())
    size = max(size, ends.max() + 1)
    return "matrix", csr_array((np.ones(ends.shape[1], bool), (*ends,)), (size, size))


def _is_label_table(item: Any) -> bool:
    """Tells a list of tables from a list with a class for each node, as scikit-learn takes."""
    tables = os.PathLike | Mapping | pd.Series | pd.DataFrame
    return os.path.lexists(item) if isinstance(item, str) else isinstance(item, tables)


def _content(role: str, data: Any, size: int = 0) -> tuple[str, Any]:
    """The format of some data, and the data as the reader of that format takes it."""
    networkx = sys.modules.get("networkx")  # A caller who has such a graph has imported it.
    shape = data.shape if isinstance(data, np.ndarray) else ()
    match role:
        case _ if isinstance(data, pd.DataFrame):
            return "frame", data
        case "edges" if networkx and isinstance(data, networkx.Graph):
            return "networkx", data
        case "edges" | "features" if issparse(data):
            return "matrix", data
        case "edges" if isinstance(data, list | tuple) and data and all(map(_is_pair, data)):
            return _frame(data, *("source", "target", "weight")[: max(map(len, data))])
        # A square array may as well be a matrix of weights.
        case "edges" if len(shape) == 2 and shape.count(2) == 1 and data.size:
            return _edge_index(data, size) if len(data) == 2 else _content(role, data.tolist())
        case "labels" if isinstance(data, list | tuple) or len(shape) == 1:
            return "vector", data.tolist() if shape else data
        case "features" if isinstance(data, list) and data and isinstance(data[0], Mapping):
            return "frame", pd.DataFrame(data)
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
    index = features.index
    unnamed_columns = features.columns.dtype.kind == "i"
    return index.name is not None or index.dtype.kind not in "iu" or unnamed_columns
