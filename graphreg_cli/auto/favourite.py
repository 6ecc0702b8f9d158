"""Which hypothesis to prefer before any held-out seed has spoken. With one seed a class, none will.

Linked nodes usually share a class, so it takes clear signs to prefer anything else.
"""

import numpy as np

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.mixing import MIXING
from graphreg_cli.auto.channels.region import REGION_LIFT
from graphreg_cli.auto.hypotheses import (
    COMMUNITIES,
    ENSEMBLE,
    LIKENESS,
    LINKS_AND_ATTRIBUTES,
    OWN_ATTRIBUTES,
    OWN_ROW,
    PAST,
    PATTERNS,
    ROLES,
    SMOOTH,
    Hypothesis,
)
from graphreg_cli.auto.prepared import PreparedGraph
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.data.values import Values
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Mask
from graphreg_cli.runtime.rowwise import NOISE

LEAST_INFORMATION = 0.07
"""Classes that tell less than this share about their neighbours' do not describe the links."""
FALSE_ALARMS = 0.02
"""How often the test on degrees may raise a false alarm."""
FEW_CROSSING = 0.1
"""Communities that fewer links than this leave take still more evidence to doubt."""
DEGREE_RATIO = 3
"""Degrees within this factor of each other, as in a neighbour or complete graph, mark no roles."""
DRAWS = 2000
USUAL = "that is the usual case, and nothing speaks against it"


def mostly_hubs(graph: PreparedGraph) -> bool:
    """People often label the best-known nodes. What their degrees show holds for no other node."""
    links, seeds = graph.total_links, graph.problem.seeds
    degrees, counts = np.unique_counts(links[graph.problem.seeded(graph.components)])
    ninth_decile = degrees[np.searchsorted(counts.cumsum(), 0.9 * (counts.sum() - 1), "right")]
    well_linked = links[seeds.nodes] > ninth_decile
    return bool(well_linked.mean() >= 0.75 and well_linked.sum() >= 4)  # fewer may be so by chance


def favourite(seeded: SeededGraph, random_seed: int) -> tuple[Hypothesis, str]:
    """The hypothesis, and the reason for it."""
    problem, dataset, found, why = seeded.graph.problem, seeded.graph.dataset, COMMUNITIES, USUAL
    if isinstance(problem.target, Members):
        return LIKENESS, USUAL
    if dataset.dates:
        return PAST, USUAL
    if isinstance(problem.target, Values):
        return (ENSEMBLE if dataset.has_edges else OWN_ROW) if dataset.attributes else SMOOTH, USUAL
    if dataset.has_edges and len(problem.seeds.names) <= sizes.MOST_CLASSES_IN_PAIRS:
        found, why = _by_links(seeded, random_seed)
    # Points in one unit, such as pixels, lie on shapes that their neighbour graph follows best.
    if dataset.attributes is None or (dataset.is_point_cloud and not problem.choice.rescaled):
        return found, why
    if found is COMMUNITIES:
        return LINKS_AND_ATTRIBUTES, why
    return OWN_ATTRIBUTES, "linked nodes do not seem to share a class"


def _by_links(seeded: SeededGraph, random_seed: int) -> tuple[Hypothesis, str]:
    graph, seeds, reached = seeded.graph, seeded.target.seeds, seeded.connected
    if (
        np.count_nonzero(reached) < sizes.FAVOURITE_FROM_NODES
        or len(seeds) > sizes.FAVOURITE_UP_TO_SEEDS
    ):
        return COMMUNITIES, USUAL
    by_region, by_mixing = (
        _link_table(graph, channel.scores(seeded), reached) for channel in (REGION_LIFT, MIXING)
    )
    if np.count_nonzero(by_region) < 2:  # one class has all the links
        return COMMUNITIES, USUAL

    links = [graph.link_counts(side)[seeds.nodes] + 1 for side in graph.sides]
    unequal = any(side.max() >= DEGREE_RATIO * side.min() for side in links)
    unequal = unequal and not mostly_hubs(graph)
    crossing = 1 - np.trace(by_region)
    level = FALSE_ALARMS * min(1, crossing / FEW_CROSSING)
    if unequal and _spread_by_chance(graph, seeds, reached, random_seed) < level:
        return ROLES, "the seeds differ in their numbers of links far more than random nodes do"
    if _information(by_mixing) > max(LEAST_INFORMATION, 2 * _information(by_region)):
        return PATTERNS, "such classes explain the links far better than communities do"
    if unequal and _information(by_region) < LEAST_INFORMATION:
        return ROLES, "the graph shows no communities around the seeds"
    return COMMUNITIES, USUAL


def _link_table(graph: PreparedGraph, scores: Block, reached: Mask) -> Floats:
    """The share of links from each class to each, if every node took its best class."""
    backend, classes = graph.backend, np.arange(scores.shape[1])
    labels = backend.map_rows(
        lambda x, counted: (x.argmax(axis=1)[:, None] == classes) * counted,
        scores,
        graph.column(reached * 1.0),
    )
    linked = graph.neighbour_sum(labels, graph.sides[0])
    table = backend.sum_rows(lambda tails, heads: tails.T @ heads.astype(float), labels, linked)
    return np.asarray(table / max(1, table.sum()))


def _information(table: Floats) -> float:
    """The mutual information between the classes at a link's ends, over their entropy."""
    ends = _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1))
    return 2 * (ends - _entropy(table)) / ends if ends else 0.0


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-shares @ np.log(shares))


def _spread_by_chance(graph: PreparedGraph, seeds: Seeds, reached: Mask, random_seed: int) -> float:
    """How often as many random nodes vary in degree as much as the seeds do.

    It is 1 if the seeds vary mostly within their classes.
    """
    links = np.column_stack([*map(graph.link_counts, graph.sides)])
    logs = np.log1p(links)
    unit = np.sqrt(np.square(logs - logs.mean(axis=0)).mean(axis=0)) + NOISE
    own = logs[seeds.nodes] / unit
    spread = own.var(axis=0).sum()
    within = sum(own[seeds.classes == c].var(axis=0).sum() * n for c, n in enumerate(seeds.counts))
    if within / len(seeds) > spread / 2:
        return 1.0
    # The draws are from a sorted tally, so that the order of the nodes has no say.
    shifts = 32 * np.arange(len(graph.sides))
    keys = (links.astype(np.int64) << shifts).sum(axis=1)
    kinds, counts = np.unique_counts(keys[reached])
    draws = np.random.default_rng(random_seed).choice(counts.sum(), (DRAWS, len(seeds)))
    pool = np.log1p(kinds[:, None] >> shifts & 0xFFFFFFFF) / unit
    drawn = pool[np.searchsorted(counts.cumsum(), draws, "right")]
    return float(np.mean(drawn.var(axis=1).sum(axis=1) >= spread * (1 - 1e-6)))
