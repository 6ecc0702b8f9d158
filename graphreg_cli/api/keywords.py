"""The keywords that the functions share. Each is the command's option of the same name."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from types import UnionType
from typing import (
    Any,
    Literal,
    Protocol,
    TypeAlias,
    TypedDict,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from graphreg_cli.data.build import Duplicates
from graphreg_cli.errors import UsageError
from graphreg_cli.options.parameters import Tunable
from graphreg_cli.options.similarity import Kernel, Metric


class _Shaped(Protocol):
    """A pandas frame or Series, a NumPy array or a SciPy matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class _Networkx(Protocol):
    def is_directed(self) -> bool: ...


Path: TypeAlias = str | os.PathLike[str]
Edges: TypeAlias = Path | _Shaped | _Networkx
Features: TypeAlias = Path | _Shaped
Labels: TypeAlias = Path | Mapping[Any, Any] | _Shaped

DATA = ("edges", "features", "labels", "nodes", "priors", "truth")
"""The arguments that are a file or its content. `arguments` checks those."""


class InputKeywords(TypedDict, total=False):
    features: Features | None
    nodes: Path | Iterable[Hashable] | None
    multi_label: bool
    undirected: bool
    reverse: bool
    unweighted: bool
    duplicates: Duplicates | None

    neighbors: int | Literal["all"] | None
    metric: Metric | None
    standardize: bool
    kernel: Kernel | None
    lambda_: float | None
    exact_neighbors: bool

    format: str | None
    header: bool | None
    delimiter: str | None
    sheet: str | None
    encoding: str | None
    decimal: Literal[".", ","] | None
    labels_header: bool | None
    labels_delimiter: str | None
    labels_sheet: str | None
    labels_encoding: str | None
    source_column: str | int | None
    target_column: str | int | None
    weight_column: str | int | None
    id_column: str | int | None
    label_column: str | int | None
    ignore_column: str | int | Sequence[str | int] | None
    node_attribute: str | None

    threads: int | None
    random_seed: int
    strict: bool


class SolverKeywords(InputKeywords, total=False):
    gamma: Tunable
    tol: float | None
    max_iter: int | None


class MethodKeywords(SolverKeywords, total=False):
    alpha: Tunable
    mu: Tunable
    p: float | None
    epsilon: float | None
    balance: bool
    priors: Labels | None
    min_confidence: float


def checked(keywords: Mapping[str, Any], accepted: type) -> dict[str, Any]:
    """What click does for the command: known names, and values of the declared types."""
    hints = get_type_hints(accepted)
    for name in keywords.keys() - hints.keys():
        guess = "".join(f"; did you mean {near}?" for near in get_close_matches(name, hints, 1))
        raise UsageError(f"there is no keyword {name!r}{guess}")
    return {
        name: value if name in DATA else typed(name, value, hints[name])
        for name, value in keywords.items()
    }


def typed(name: str, value: Any, hint: Any) -> Any:
    """The value as a plain Python one, if it is of that type."""
    value = value.item() if isinstance(value, np.generic) else value
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if type(value) is int and float in kinds:
        return float(value)
    literals = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    classes = [get_origin(kind) or kind for kind in kinds if get_origin(kind) is not Literal]
    if isinstance(value, tuple(classes)) or (isinstance(value, str) and value in literals):
        return value
    wanted = [*(kind.__name__.removesuffix("Type") for kind in classes), *map(repr, literals)]
    raise UsageError(f"{name} must be {' or '.join(wanted)}, not {value!r:.80}")
