"""A method, and the user's choices for it."""

from dataclasses import dataclass, field
from typing import Literal

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import (
    AT_LEAST_ONE,
    FRACTION,
    OPEN_FRACTION,
    POSITIVE,
    Options,
    Range,
    option,
)
from graphreg_cli.options.methods import BY_NAME, DEFAULT_METHOD, METHODS, Method, method_called
from graphreg_cli.options.running import Randomised

Tunable = float | Literal["auto"] | None


@dataclass(frozen=True, kw_only=True)
class Iterative(Randomised):
    max_iter: int | None = option("Give up after N iterations (exit 4).", "N", within=AT_LEAST_ONE)


@dataclass(frozen=True)
class Parameters(Iterative):
    """None leaves a choice to the method."""

    alpha: Tunable = option(
        "How far labels spread, between 0 and 1.  [default: 0.9]", "X|auto", within=OPEN_FRACTION
    )
    mu: Tunable = option(
        "How closely scores follow the seeds: another spelling of alpha = 1/(1+mu)."
        "  [default for smooth1 and smoothp: auto]",
        "X|auto",
        within=Range(lambda mu: 1 < 1 + mu < float("inf"), "a positive number, at least 1e-15"),
    )
    gamma: Tunable = option(
        "For directed: 1 ties nodes that are linked from the same nodes, 0 those that link to the"
        " same nodes.  [default: 0.5]",
        "X|auto",
        within=FRACTION,
    )
    p: float | None = option(
        "For smoothp: the exponent, at least 1.",
        "P",
        within=Range(lambda p: 1 <= p < float("inf"), "a finite number, at least 1"),
    )
    epsilon: float | None = option(
        "For smooth1 and smoothp: the smoothing of the local variation.  [default: 1e-10]",
        "X",
        within=POSITIVE,
    )
    tol: float | None = option(
        "The relative residual at which a solve stops; for smooth1 and smoothp, the relative"
        " duality gap.  [default: 1e-6; for a gap 1e-12; for auto, set from the seeds]",
        "X",
        within=OPEN_FRACTION,
    )
    balance: bool = option("Weigh every class alike, however many seeds it has.", default=False)
    min_confidence: float = option(
        "Leave nodes below this confidence unlabelled, as 'uncertain'.",
        "X",
        default=0.0,
        within=FRACTION,
    )

    def check(self) -> None:
        if self.alpha is not None and self.mu is not None:
            raise UsageError("--alpha and --mu are one parameter, α = 1/(1+μ); give only one")

    @property
    def as_alpha(self) -> Tunable:
        """α, however it was spelt."""
        return 1 / (1 + self.mu) if isinstance(self.mu, float) else self.mu or self.alpha

    @property
    def as_mu(self) -> Tunable:
        """μ, however it was spelt."""
        if isinstance(self.alpha, float):
            return (1 - self.alpha) / self.alpha
        return self.alpha or self.mu

    def unused_by(self, method: Method) -> list[str]:
        """The names of those that were given although the method has no use for them."""
        optional = dict.fromkeys(name for other in METHODS for name in other.takes)
        return [n for n in optional if getattr(self, n) is not None and n not in method.takes]


@dataclass(frozen=True)
class Recipe(Options):
    """How to classify."""

    method: str = option(
        f"One of {', '.join(method.name for method in METHODS)}.",
        "NAME",
        default=DEFAULT_METHOD,
        choices=tuple(BY_NAME),
        tidy=lambda name: method_called(str(name)).name,
    )
    parameters: Parameters = field(default_factory=Parameters)

    def check(self) -> None:
        method = method_called(self.method)
        for unused in self.parameters.unused_by(method):
            users = [other.name for other in METHODS if unused in other.takes]
            raise UsageError(
                f"--method {method.name} does not use --{unused};"
                f" drop it, or choose --method {' or '.join(users)}"
            )
        for needed in method.needs:
            if getattr(self.parameters, needed) is None:
                raise UsageError(f"--method {method.name} needs --{needed}, such as --{needed} 1.5")
