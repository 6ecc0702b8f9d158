"""Whether a solve converged, and how quickly."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from graphreg_cli.errors import NotConvergedError

ROUNDING = 1e-15
"""The relative error of a short sum in float64."""
FINEST = 1e-14
"""The smallest relative residual that float64 attains reliably."""


def fraction_done(reached: float, tol: float) -> float:
    """How far a solve has come, for a progress bar, if its measure falls geometrically from 1."""
    return min(1.0, max(0.0, math.log(reached + tol, min(tol, 0.5))))


@dataclass(frozen=True)
class Convergence:
    measure: Literal["residual", "gap"]
    """The worst column's relative residual, or its relative duality gap."""
    reached: float
    tol: float
    iterations: int
    history: tuple[float, ...] = ()
    """The measure after each iteration."""

    @classmethod
    def unsolved(cls, tol: float) -> "Convergence":
        """The account before any linear system has been solved."""
        return cls("residual", 0.0, tol, 0)

    @property
    def converged(self) -> bool:
        return self.reached <= self.tol  # This is false for NaN.

    def then(self, later: "Convergence") -> "Convergence":
        """Combine two solves that each gave part of the answer: the worse one counts."""
        worse = later if self.reached < later.reached or not later.converged else self
        return replace(worse, iterations=self.iterations + later.iterations)

    def as_summary(self) -> dict[str, object]:
        return {
            "converged": self.converged,
            "iterations": self.iterations,
            self.measure: self.reached if self.reached < float("inf") else None,
            "tol": self.tol,
        }

    def require(self) -> None:
        """Raise unless converged, so that no label is ever taken from an unfinished solve."""
        if not self.converged:
            raise NotConvergedError(
                f"not converged: the {self.measure} is {self.reached:.3g} after {self.iterations}"
                f" iterations, above the tolerance {self.tol:g}; raise --max-iter if that is its"
                " value, or else rounding is in the way: raise --tol, or choose another --method",
                self.as_summary(),
            )
