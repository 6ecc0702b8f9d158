"""Label every node of a graph from a few labelled ones."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphreg_cli.errors import (
    GraphregError,
    GraphregWarning,
    InputError,
    NotConvergedError,
    TooManyChangesError,
    UsageError,
)

__version__ = "0.2.0"

__all__ = [
    "GraphClassifier",
    "GraphRegressor",
    "GraphregError",
    "GraphregWarning",
    "InputError",
    "Model",
    "NotConvergedError",
    "Result",
    "TooManyChangesError",
    "UsageError",
    "audit",
    "classify",
    "cluster",
    "diff",
    "evaluate",
    "explain",
    "load_model",
    "rank",
    "regress",
    "suggest",
]

if TYPE_CHECKING:
    from graphreg_cli.api.diff import diff
    from graphreg_cli.api.estimator import GraphClassifier, GraphRegressor
    from graphreg_cli.api.functions import (
        audit,
        classify,
        cluster,
        evaluate,
        explain,
        rank,
        regress,
        suggest,
    )
    from graphreg_cli.api.model import Model, load_model
    from graphreg_cli.api.result import Result
else:
    # The command imports this package too, and must not wait for pandas or scikit-learn.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = {"GraphClassifier": "estimator", "Result": "result", "diff": "diff"}
        homes |= {"Model": "model", "load_model": "model", "GraphRegressor": "estimator"}
        return getattr(import_module(f"graphreg_cli.api.{homes.get(name, 'functions')}"), name)

    def __dir__():
        return [*__all__, "__version__"]
