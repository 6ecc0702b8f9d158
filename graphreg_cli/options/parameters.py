"""The user's choices for a method, checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from graphreg_cli.errors import UsageError
from graphreg_cli.options.methods import BY_NAME, METHODS, Method

Tunable = float | Literal["auto"] | None

_RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "alpha": (lambda alpha: 0 < alpha < 1, "between 0 and 1, both excluded"),
    "mu": (lambda mu: 1 < 1 + mu < math.inf, "a positive number, at least 1e-15"),
    "gamma": (lambda gamma: 0 <= gamma <= 1, "from 0 to 1"),
    "p": (lambda p: 1 <= p < math.inf, "a finite number, at least 1"),
    "epsilon": (lambda epsilon: 0 < epsilon < math.inf, "a positive number"),
    "tol": (lambda tol: 0 < tol < 1, "between 0 and 1, both excluded"),
    "max_iter": (lambda steps: steps >= 1, "at least 1"),
    "random_seed": (lambda seed: 0 <= seed < 2**31, "from 0 to 2147483647"),
}


@dataclass(frozen=True)
class Parameters:
    """None leaves a choice to the method."""

    alpha: Tunable = None
    mu: Tunable = None
    gamma: Tunable = None
    p: float | None = None
    epsilon: float | None = None
    tol: float | None = None
    max_iter: int | None = None
    random_seed: int = 0

    def __post_init__(self) -> None:
        if self.alpha is not None and self.mu is not None:
            raise UsageError("--alpha and --mu are one parameter, α = 1/(1+μ); give only one")
        for name, (holds, wanted) in _RANGES.items():
            value = getattr(self, name)
            if value not in (None, "auto") and not holds(value):
                raise UsageError(f"--{name.replace('_', '-')} must be {wanted}, not {value}")

    @property
    def as_alpha(self) -> Tunable:
        """α, however it was spelt."""
        return 1 / (1 + self.mu) if isinstance(self.mu, int | float) else self.mu or self.alpha

    @property
    def as_mu(self) -> Tunable:
        """μ, however it was spelt."""
        if isinstance(self.alpha, int | float):
            return (1 - self.alpha) / self.alpha
        return self.alpha or self.mu

    def unused_by(self, method: Method) -> list[str]:
        """The names of those that were given although the method has no use for them."""
        optional = dict.fromkeys(name for other in METHODS for name in other.takes)
        return [n for n in optional if getattr(self, n) is not None and n not in method.takes]


def check_parameters(name: str, parameters: Parameters) -> None:
    """Raise unless the method exists and the parameters suit it."""
    if name not in BY_NAME:
        raise UsageError(f"there is no method {name!r}; choose from {', '.join(BY_NAME)}")
    method = BY_NAME[name]
    for unused in parameters.unused_by(method):
        users = [other.name for other in METHODS if unused in other.takes]
        raise UsageError(
            f"--method {method.name} does not use --{unused};"
            f" drop it, or choose --method {' or '.join(users)}"
        )
    if "p" in method.takes and parameters.p is None:
        raise UsageError(f"--method {method.name} needs --p, such as --p 1.5")
