"""The table of methods. Each is a module with `fit(problem, parameters) -> Fit`, and a row here."""

from dataclasses import dataclass

from graphreg_cli.errors import UsageError


@dataclass(frozen=True)
class Method:
    name: str
    module: str
    takes: tuple[str, ...] = ()
    """Its own parameters, besides those that every method takes."""
    aliases: tuple[str, ...] = ()
    on_cluster: bool = False
    """Whether it runs on a Dask cluster."""
    compared: bool = True
    """Whether it is quick enough for `evaluate` to compare it by default."""
    needs_direction: bool = False
    """Whether `evaluate` compares it by default only on a directed graph."""
    ranks: bool = True
    """Whether its scores for one class put the nodes in order. p-smoothness forms plateaus."""
    regresses: bool = True


_SPREAD = "alpha", "mu"
METHODS = (
    Method("auto", "auto.method", on_cluster=True),
    Method(
        "directed", "methods.directed", (*_SPREAD, "gamma"), on_cluster=True, needs_direction=True
    ),
    Method("smooth2", "methods.smooth2", _SPREAD, aliases=("2-smoothness",), on_cluster=True),
    Method(
        "smooth1",
        "methods.smoothp",
        (*_SPREAD, "epsilon"),
        aliases=("1-smoothness",),
        compared=False,
        ranks=False,
    ),
    Method(
        "smoothp",
        "methods.smoothp",
        (*_SPREAD, "epsilon", "p"),
        compared=False,
        ranks=False,
    ),
    Method("poisson", "methods.poisson", on_cluster=True, regresses=False),
)
DEFAULT_METHOD = "auto"
BY_NAME = {name: method for method in METHODS for name in (method.name, *method.aliases)}


def method_called(name: str) -> Method:
    if method := BY_NAME.get(name.strip().lower()):
        return method
    raise UsageError(f"there is no method {name!r}; choose from {', '.join(BY_NAME)}")
