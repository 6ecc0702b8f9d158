"""The choices that turn a table of features into a graph."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from graphreg_cli.errors import UsageError

Metric = Literal["euclidean", "cosine", "manhattan"]
Kernel = Literal["local", "exponential"]


@dataclass(frozen=True)
class Similarity:
    neighbors: int | Literal["all"] = 10
    metric: Metric = "euclidean"
    standardize: bool = False
    kernel: Kernel = "local"
    lambda_: float | None = None
    """The exponential kernel's rate: a weight is exp(-λ · distance)."""
    exact: bool = False
    """Never search approximately."""
    random_seed: int = 0

    def __post_init__(self) -> None:
        if self.neighbors != "all" and not (isinstance(self.neighbors, int) and self.neighbors > 0):
            raise UsageError(f"--neighbors is a positive whole number or all, not {self.neighbors}")
        if self.metric not in get_args(Metric):
            raise UsageError(f"--metric is one of {', '.join(get_args(Metric))}")
        if self.kernel not in get_args(Kernel):
            raise UsageError(f"--kernel is one of {', '.join(get_args(Kernel))}")
        if (self.kernel == "exponential") != (self.lambda_ is not None):
            raise UsageError("--kernel exponential and --lambda go together; give both or neither")
        if self.lambda_ is not None and not 0 < self.lambda_ < math.inf:
            raise UsageError(f"--lambda is a positive number, not {self.lambda_}")
