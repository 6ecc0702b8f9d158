"""The few kinds of graph that `auto` knows, each as a sensible weighting of the channels."""

from dataclasses import dataclass, field

from graphreg_cli.auto.channels import CHANNELS


@dataclass(frozen=True)
class Hypothesis:
    name: str
    claim: str
    weights: dict[str, float] = field(hash=False)
    """Where its blend starts. A channel that is not listed stays out of it."""
    leeway: float
    """How far held-out seeds may move each weight: the standard deviation of its prior."""
    trait_leeway: float = 0.0
    """The same for each entry of a trait-to-class matrix; 0 for no matrix."""
    fewest_seeds: int = 0
    """The held-out seeds that it takes to learn so many weights."""


COMMUNITIES = Hypothesis(
    "communities",
    "linked nodes share a class",
    {"region": 0.7, "region_lift": 0.5, "vote": 0.1, "mixing": 0.05, "share": 0.7},
    leeway=0.25,
)
PATTERNS = Hypothesis(
    "patterns",
    "each class links to certain classes, not always its own",
    {"mixing": 1.0, "hub": 0.3, "authority": 0.3, "share": 0.7},
    leeway=0.25,
)
ROLES = Hypothesis(
    "roles",
    "a node's class shows in how many links it has, and with whom",
    {"links": 1.0, "degree": 0.3, "share": 0.0},
    leeway=0.1,
)

_EVEN = dict.fromkeys(CHANNELS, 0.1) | {"share": 0.7}
_ENOUGH = 10 * len(CHANNELS)
HYPOTHESES = (
    COMMUNITIES,
    PATTERNS,
    ROLES,
    Hypothesis("mixture", "several kinds of evidence count together", _EVEN, 0.3, 0.0, _ENOUGH),
    Hypothesis(
        "class_rules",
        "each class has its own rule for degrees and for the classes around it",
        _EVEN,
        leeway=0.3,
        trait_leeway=0.15,
        fewest_seeds=_ENOUGH,
    ),
)
