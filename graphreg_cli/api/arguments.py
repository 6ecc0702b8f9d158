"""A caller's data, in the forms that `jobs.load` reads: a path, or something InMemory."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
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
    """The arguments as the command would have them."""
    options = dict(arguments)

    def file(role: str, data: Any, name: str = "") -> Any:
        if isinstance(data, str | os.PathLike):
            return os.fsdecode(data)
        return InMemory(name or role, *_content(role, data), ids.branch(), classes)

    for role in (role for role in FILES if options.get(role) is not None):
        data = options[role]
        if role == "edges" and isinstance(data, Mapping) and data:
            names = distinct([escaped(str(name)) for name in data])
            given = zip(names, data.values(), strict=True)
            options[role] = {name: file(role, one, name) for name, one in given}
            continue
        if role == "edges" and isinstance(data, list | tuple) and data:
            options[role] = tuple(file(role, one, f"edges {n}") for n, one in enumerate(data, 1))
            continue
        several = role == "labels" and isinstance(data, list | tuple) and _are_label_tables(data)
        options[role] = tuple(file(role, one) for one in data) if several else file(role, data)
    if _has_ids_in_index(arguments.get("features")) and arguments.get("id_column") is None:
        options["id_column"] = "none"
    return options


def _are_label_tables(items: Sequence[Any]) -> bool:
    """And not a class for each node, as scikit-learn would take."""
    tables = os.PathLike | Mapping | pd.Series | pd.DataFrame
    return any(isinstance(x, tables) or (isinstance(x, str) and os.path.lexists(x)) for x in items)


def _content(role: str, data: Any) -> tuple[str, Any]:
    networkx = sys.modules.get("networkx")  # whoever has such a graph has imported it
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
            return "frame", _pairs([*data.items()], "node", "weight")
        case "nodes" | "ids" | "seeds" | "negatives" if isinstance(data, Iterable):
            return "frame", pd.DataFrame({"node": _objects(data)})
        case "labels" | "truth" if isinstance(data, Mapping | pd.Series):
            pairs = [(node, one) for node, label in data.items() for one in _each(label)]
            return "frame", _pairs(pairs, "node", "label")
        case "priors" if isinstance(data, Mapping | pd.Series):
            return "frame", _pairs([*data.items()], "class", "share")
    forms = _FORMS.get(role, "a DataFrame, a mapping or a Series")
    raise UsageError(f"{role} must be a path, {forms}, not {type(data).__name__}")


def _each(label: Any) -> Iterable[Any]:
    """A list or a set is several classes. A tuple is one, as it is a hashable name."""
    return label if isinstance(label, list | set | frozenset) else [label]


def _pairs(pairs: list[tuple[Any, Any]], *names: str) -> pd.DataFrame:
    return pd.DataFrame({n: _objects(pair[at] for pair in pairs) for at, n in enumerate(names)})


def _objects(values: Iterable[Any]) -> pd.Series:
    """Left to itself, pandas would turn integers into floats beside one None."""
    return pd.Series(list(values), dtype=object)


def _has_ids_in_index(features: Any) -> bool:
    """If not, the ids are sought among the columns, as in a file, and the index comes last."""
    if not isinstance(features, pd.DataFrame):
        return False
    index, unnamed_columns = features.index, features.columns.dtype.kind == "i"
    return index.name is not None or index.dtype.kind not in "iu" or unnamed_columns
