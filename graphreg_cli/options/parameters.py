"""The choice of a method, and of its parameters."""

from dataclasses import dataclass, field, replace
from functools import partial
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
"""A parameter that may be "auto", which has it chosen by cross-validation on the seeds."""

ONLY_FOR_CLASSES = "balance", "min_confidence", "max_error", "flag"

_option = partial(option, heading="Method")


@dataclass(frozen=True, kw_only=True)
class Iterative(Randomised):
    """The base of each group of options whose work includes an iterative solver."""

    max_iter: int | None = _option("Give up after N iterations (exit 4).", "N", within=AT_LEAST_ONE)


@dataclass(frozen=True)
class Parameters(Iterative):
    """A value of None leaves the choice to the method."""

    alpha: Tunable = _option(
        "How far labels spread, between 0 and 1.  [default: 0.9]", "X|auto", within=OPEN_FRACTION
    )
    mu: Tunable = _option(
        "How closely scores follow the seeds: another spelling of alpha = 1/(1+mu)."
        "  [default for smooth1 and smoothp: auto]",
        "X|auto",
        within=Range(lambda mu: 1 < 1 + mu < float("inf"), "a positive number, at least 1e-15"),
    )
    gamma: Tunable = _option(
        "For directed: 1 ties nodes that are linked from the same nodes, 0 those that link to the"
        " same nodes.  [default: 0.5]",
        "X|auto",
        within=FRACTION,
    )
    p: float | None = _option(
        "For smoothp: the exponent, at least 1.",
        "P",
        within=Range(lambda p: 1 <= p < float("inf"), "a finite number, at least 1"),
    )
    epsilon: float | None = _option(
        "For smooth1 and smoothp: the smoothing of the local variation.  [default: 1e-10]",
        "X",
        within=POSITIVE,
    )
    tol: float | None = _option(
        "The relative residual at which a solve stops; for smooth1 and smoothp, the relative"
        " duality gap.  [default: 1e-6; for a gap 1e-12; for auto, set from the seeds]",
        "X",
        within=OPEN_FRACTION,
    )
    balance: bool = _option("Weigh every class alike, however many seeds it has.", default=False)
    min_confidence: float = _option(
        "Leave nodes below this confidence unlabelled, as 'uncertain'.",
        "X",
        default=0.0,
        within=FRACTION,
    )
    max_error: float | None = _option(
        "Label only as many nodes as held-out seeds prove can be labelled with at most this share"
        " wrong. The others are 'uncertain'.",
        "X",
        within=Range(lambda share: 0.001 <= share < 1, "at least 0.001 and below 1, such as 0.05"),
    )
    coverage: float = _option(
        "For numbers: the share of true values that should lie between low and high.",
        "X",
        default=0.9,
        within=OPEN_FRACTION,
    )
    flag: str | None = _option(
        "With --max-error: give this class to as many of its top scores as keep the bound, even"
        " where another class is likelier. The bound is then on those alerts alone.",
        "CLASS",
        within=Range(bool, "a class's name"),
    )

    def check(self) -> None:
        if not self.max_error:
            self.refuse("needs --max-error, the share of its alerts that may be false", "flag")
        if self.alpha is not None and self.mu is not None:
            raise UsageError("--alpha and --mu are one parameter, α = 1/(1+μ); give only one")

    @property
    def as_alpha(self) -> Tunable:
        """α, whether it was given as --alpha or as --mu."""
        return 1 / (1 + self.mu) if isinstance(self.mu, float) else self.mu or self.alpha

    @property
    def as_mu(self) -> Tunable:
        """μ, whether it was given as --mu or as --alpha."""
        if isinstance(self.alpha, float):
            return (1 - self.alpha) / self.alpha
        return self.alpha or self.mu

    def unused_by(self, method: Method) -> list[str]:
        """The parameters that were given although the method has no use for them."""
        optional = dict.fromkeys(name for other in METHODS for name in other.takes)
        return [n for n in optional if getattr(self, n) is not None and n not in method.takes]


@dataclass(frozen=True)
class Recipe(Options):
    """A method, with its parameters."""

    method: str = _option(
        f"One of {', '.join(method.name for method in METHODS)}.",
        "NAME",
        default=DEFAULT_METHOD,
        choices=tuple(BY_NAME),
        tidy=lambda name: method_called(str(name)).name,
    )
    parameters: Parameters = field(default_factory=Parameters)

    @property
    def answering_all(self) -> "Recipe":
        """Without the options that withhold or overrule a label."""
        plain = replace(self.parameters, min_confidence=0.0, max_error=None, flag=None)
        return Recipe(self.method, plain)

    def check_for(self, numbers: bool) -> None:
        """Refuse what does not suit the kind of target, which only the labels may show."""
        if not numbers:
            self.parameters.refuse("is for labels that are numbers; drop it", "coverage")
        elif not method_called(self.method).regresses:
            raise UsageError(f"--method {self.method} cannot estimate numbers; choose another")
        else:
            self.parameters.refuse("is for classes, and the labels are numbers", *ONLY_FOR_CLASSES)

    def check(self) -> None:
        method = method_called(self.method)
        for unused in self.parameters.unused_by(method):
            users = [other.name for other in METHODS if unused in other.takes]
            raise UsageError(
                f"--method {method.name} does not use --{unused};"
                f" drop it, or choose --method {' or '.join(users)}"
            )
        if "p" in method.takes and self.parameters.p is None:
            raise UsageError(f"--method {method.name} needs --p, such as --p 1.5")
