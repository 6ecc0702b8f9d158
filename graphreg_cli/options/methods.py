"""Methods state problems; `solvers` solve them. A new method is one module and one row here.

The command line reads this table for `--help`, so it imports nothing heavy.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """The module of the same name has `fit(problem, parameters) -> Fit`."""

    name: str
    takes: tuple[str, ...]
    """Its parameters, besides those of every method."""
    aliases: tuple[str, ...] = ()
    on_cluster: bool = False
    """Whether it can do without the edges, given a back end."""

    @property
    def module(self) -> str:
        return self.name if self.name == "auto" else f"methods.{self.name}"


METHODS = (
    Method("auto", ()),
    Method("directed", ("alpha", "mu", "gamma"), on_cluster=True),
    Method("smooth2", ("alpha", "mu"), aliases=("2-smoothness",), on_cluster=True),
    Method("smooth1", ("alpha", "mu", "epsilon"), aliases=("1-smoothness",)),
    Method("smoothp", ("alpha", "mu", "epsilon", "p")),
    Method("poisson", (), on_cluster=True),
)
DEFAULT_METHOD = "auto"
BY_NAME = {name: method for method in METHODS for name in (method.name, *method.aliases)}
