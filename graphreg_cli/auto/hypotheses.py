"""The few kinds of data that `auto` knows, each as a sensible weighting of the channels."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Hypothesis:
    name: str
    claim: str
    weights: dict[str, float] = field(hash=False)
    """Where its blend starts, by channel."""
    prior_sd: float
    """How far held-out seeds may move each weight: the standard deviation of its prior."""
    trait_prior_sd: float = 0.0
    """The same for each entry of a trait-to-class matrix; 0 for no matrix."""
    others: float = 0.0
    """Where every channel that is not listed starts; 0 keeps them out of the blend."""


COMMUNITIES = Hypothesis(
    "communities",
    "linked nodes share a class",
    {"region": 0.7, "region_lift": 0.5, "vote": 0.1, "mixing": 0.05, "share": 0.7},
    prior_sd=0.25,
)
FIRST_GUESS = replace(
    COMMUNITIES, weights={"region": 0.7, "region_lift": 0.5, "columns": 0.5, "share": 0.7}
)
"""For a large graph whose links are enough. `columns` speaks for the nodes that have none."""
PATTERNS = Hypothesis(
    "patterns",
    "each class links to certain classes, not always its own",
    {"mixing": 1.0, "hub": 0.3, "authority": 0.3, "share": 0.7},
    prior_sd=0.25,
)
ROLES = Hypothesis(
    "roles",
    "a node's class shows in how many links it has, and with whom",
    {"links": 1.0, "degree": 0.3, "share": 0.0},
    prior_sd=0.1,
)

LINKS_AND_ATTRIBUTES = Hypothesis(
    "links_and_attributes",
    "linked nodes share a class, and attributes show it too",
    {"groups": 0.5, "smoothed": 0.35, "smoothed_groups": 0.3, "around": 0.2, "alike": 0.1}
    | {"rules": 0.15, "region": 0.2, "region_lift": 0.15, "links": 0.15, "share": 0.7},
    prior_sd=0.25,
)
NEIGHBOURS = Hypothesis(
    "neighbours",
    "a node's class shows in who its neighbours are, and what they are like",
    {"links": 0.6, "around": 0.4, "region": 0.3, "region_lift": 0.2, "vote": 0.3}
    | {"columns": 0.2, "rules": 0.1, "share": 0.7},
    prior_sd=0.25,
)
OWN_ATTRIBUTES = Hypothesis(
    "attributes",
    "a node's own attributes add up to its class",
    {"columns": 0.9, "alike": 0.5, "rules": 0.2, "share": 0.7},
    prior_sd=0.25,
)
THRESHOLDS = Hypothesis(
    "thresholds",
    "a few of a node's own attributes decide its class",
    {"rules": 0.9, "alike": 0.65, "share": 0.7},
    prior_sd=0.25,
)

BOOSTED = Hypothesis(
    "boosted",
    "rules about a node and the nodes around it decide its class",
    {"trees": 0.8, "share": 0.7},
    prior_sd=0.3,
    others=0.01,
)
BOOSTED_COLUMNS = replace(
    BOOSTED,
    name="boosted_columns",
    claim="rules about a node's own attributes decide its class",
    weights={"table_trees": 0.8, "share": 0.7},
)
MIXTURE = Hypothesis(
    "mixture", "several kinds of evidence count together", {"share": 0.7}, prior_sd=0.3, others=0.1
)
CLASS_RULES = replace(
    MIXTURE,
    name="class_rules",
    claim="each class has its own rule for degrees and for the classes around it",
    trait_prior_sd=0.15,
)
CLASS_HYPOTHESES = (
    *(COMMUNITIES, PATTERNS, ROLES),
    *(LINKS_AND_ATTRIBUTES, NEIGHBOURS, OWN_ATTRIBUTES, THRESHOLDS),
    *(BOOSTED, BOOSTED_COLUMNS, MIXTURE, CLASS_RULES),
)
"""One applies where all the channels that it lists do."""

LIKENESS = Hypothesis(
    "likeness",
    "the other members lie near the seeds, or resemble them",
    {"near": 0.7, "links": 0.9, "position": 0.45, "community": 0.35}
    | {"degree": 0.05, "popularity": 0.15, "company": 0.0}
    | {
        "columns": 1.0,
        "alike": 0.6,
        "smoothed": 0.5,
        "trees": 0.3,
        "table_trees": 0.3,
        "negatives": 0.0,
        "share": 0.7,
    },
    prior_sd=0.35,
)
"""For a ranking. It uses whichever of its channels apply."""

SMOOTH = Hypothesis(
    "smooth",
    "linked nodes have like numbers",
    {"field": 0.7, "grades": 0.3},
    prior_sd=0.2,
)
TREND = Hypothesis(
    "trend",
    "a node's links and attributes tell its number, and linked nodes stray from that alike",
    {"linear": 1.0, "errors": 0.7},
    prior_sd=0.2,
)
OWN_ROW = Hypothesis(
    "attributes",
    "a node's own attributes tell its number",
    {"columns": 0.4, "alike": 0.3, "rules": 0.3},
    prior_sd=0.2,
)
ENSEMBLE = replace(MIXTURE, weights={}, others=0.12, prior_sd=0.15)
VALUE_HYPOTHESES = SMOOTH, TREND, OWN_ROW, ENSEMBLE

PAST = Hypothesis(
    "past",
    "what a node and its partners did shows what comes next",
    {"past": 0.55, "past_rules": 0.45},
    prior_sd=0.03,
)
"""For dated seeds. Their tests overlap and so are worth less, and the weights move little."""
