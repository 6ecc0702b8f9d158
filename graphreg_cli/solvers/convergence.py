"""How a solve went."""

from dataclasses import dataclass
from typing import Literal

from graphreg_cli.errors import NotConvergedError

ROUNDING = 1e-15
"""The relative error of a short sum in float64."""


@dataclass(frozen=True)
class Convergence:
    measure: Literal["residual", "gap"]
    """The worst column's relative residual, or its relative duality gap."""
    reached: float
    tol: float
    iterations: int
    history: tuple[float, ...] = ()
    """The measure after each iteration."""

    @property
    def converged(self) -> bool:
        return self.reached <= self.tol  # false for NaN

    def then(self, later: "Convergence") -> "Convergence":
        """The account of two solves, one after the other, that each gave part of the answer."""
        worse = later if self.reached < later.reached or not later.converged else self
        steps = self.iterations + later.iterations
        return Convergence(self.measure, worse.reached, worse.tol, steps, worse.history)

    def as_summary(self) -> dict[str, object]:
        return {
            "converged": self.converged,
            "iterations": self.iterations,
            self.measure: self.reached if self.reached < float("inf") else None,
            "tol": self.tol,
        }

    def require(self) -> None:
        """Raise unless converged: no label is ever read off an unfinished solve."""
        if not self.converged:
            raise NotConvergedError(
                f"not converged: the {self.measure} is {self.reached:.3g} after {self.iterations}"
                f" iterations, above the tolerance {self.tol:g}; raise --max-iter if that is its"
                " value, or else rounding is in the way: raise --tol, or choose another --method",
                self.as_summary(),
            )
