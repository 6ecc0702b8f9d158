"""The options that turn a table of features into a graph."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import AT_LEAST_ONE, POSITIVE, option
from graphreg_cli.options.running import Randomised

Metric = Literal["euclidean", "cosine", "manhattan"]

_option = partial(option, heading="Graphs from features")


@dataclass(frozen=True)
class Similarity(Randomised):
    neighbors: int | Literal["all"] = _option(
        "Link each point to its K nearest, or to all others.",
        "K|all",
        default=10,
        within=AT_LEAST_ONE,
    )
    metric: Metric = _option("The distance between two points.", default="euclidean")
    standardize: bool = _option(
        "Give every feature variance 1 first. Use it when their units differ.", default=False
    )
    kernel: Literal["local", "exponential"] = _option(
        "From distance to weight: a bell as wide as each point's neighbourhood, or"
        " exp(-L * distance).",
        default="local",
    )
    lambda_: float | None = _option("The exponential kernel's rate.", "L", within=POSITIVE)
    exact_neighbors: bool = _option("Search exactly, even where the table is large.", default=False)

    def check(self) -> None:
        if (self.kernel == "exponential") != (self.lambda_ is not None):
            raise UsageError("--kernel exponential and --lambda go together; give both or neither")
