"""Which hypothesis to prefer before any held-out seed has spoken. With one seed a class, none will.

Linked nodes usually share a class, so it takes clear signs to prefer anything else.
"""

import numpy as np

from graphreg_cli.auto.channels import Evidence
from graphreg_cli.auto.hypotheses import (
    COMMUNITIES,
    HYPOTHESES,
    PATTERNS,
    ROLES,
    Hypothesis,
)
from graphreg_cli.auto.structure import Structure
from graphreg_cli.data.graph import Seeds
from graphreg_cli.runtime.arrays import Floats, Mask

FEWEST_NODES = 100
"""On a smaller graph, any of the signs can be an accident."""
SHAPELESS = 0.07
"""Classes that tell less than this share about their neighbours' do not describe the links."""
LEVEL = 0.02
"""How often the test on degrees may raise a false alarm."""
CRISP = 0.1
"""Communities that fewer links than this leave take still more evidence to doubt."""
WIDE = 3
"""Degrees within this factor of each other, as in a neighbour or complete graph, mark no roles."""
DRAWS = 2000


def admissible(structure: Structure, seeds: Seeds, reached: Mask) -> list[Hypothesis]:
    """People often label the best-known nodes. What their degrees show holds for no other node."""
    links = np.sum([*structure.counts.values()], axis=0)
    well_linked = links[seeds.nodes] > np.quantile(links[reached], 0.9)
    famous = well_linked.mean() >= 0.75 and well_linked.sum() >= 4  # fewer may be so by chance
    return [h for h in HYPOTHESES if not (famous and "degree" in h.weights)]


def favourite(
    structure: Structure, evidence: Evidence, seeds: Seeds, reached: Mask, random_seed: int
) -> tuple[Hypothesis, str]:
    """The hypothesis, and the reason for it."""
    usual = COMMUNITIES, "that is the usual case, and nothing speaks against it"
    if np.count_nonzero(reached) < FEWEST_NODES:
        return usual
    by_region, by_mixing = (
        _link_table(structure, evidence.channels[name], reached)
        for name in ("region_lift", "mixing")
    )
    if np.count_nonzero(by_region) < 2:  # one class has all the links
        return usual

    links = [counts[seeds.nodes] + 1 for counts in structure.counts.values()]
    unequal = any(side.max() >= WIDE * side.min() for side in links)
    unequal = unequal and ROLES in admissible(structure, seeds, reached)
    crossing = 1 - np.trace(by_region)
    level = LEVEL * min(1, crossing / CRISP)
    if unequal and _spread_by_chance(structure, seeds, reached, random_seed) < level:
        return ROLES, "the seeds differ in their numbers of links far more than random nodes do"
    if _explained(by_mixing) > max(SHAPELESS, 2 * _explained(by_region)):
        return PATTERNS, "such classes explain the links far better than communities do"
    if unequal and _explained(by_region) < SHAPELESS:
        return ROLES, "the graph shows no communities around the seeds"
    return usual


def _link_table(structure: Structure, scores: Floats, reached: Mask) -> Floats:
    """The share of links from each class to each, if every node took its best class."""
    classes, pattern = scores.shape[1], structure.pattern
    labels, out_links = scores.argmax(axis=1), np.diff(pattern.indptr)
    pairs = labels.repeat(out_links) * classes + labels[pattern.indices]
    table = np.bincount(pairs[reached.repeat(out_links)], minlength=classes**2)
    return np.asarray(table.reshape(classes, classes) / max(1, table.sum()))


def _explained(table: Floats) -> float:
    """The mutual information between the classes at a link's ends, over their entropy."""
    ends = _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1))
    return 2 * (ends - _entropy(table)) / ends if ends else 0.0


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-shares @ np.log(shares))


def _spread_by_chance(structure: Structure, seeds: Seeds, reached: Mask, random_seed: int) -> float:
    """How often as many random nodes vary in degree as much as the seeds do.

    It is 1 if the seeds vary mostly within their classes.
    """
    degrees = structure.traits[:, : len(structure.sides)]
    own = degrees[seeds.nodes]
    spread = own.var(axis=0).sum()
    within = sum(own[seeds.classes == c].var(axis=0).sum() * n for c, n in enumerate(seeds.counts))
    if within / len(seeds) > spread / 2:
        return 1.0
    pool = degrees[reached]
    pool = pool[np.lexsort(pool.T)]  # the draws must not depend on the order of the nodes
    drawn = np.random.default_rng(random_seed).choice(pool, (DRAWS, len(seeds)))
    return float(np.mean(drawn.var(axis=1).sum(axis=1) >= spread * (1 - 1e-6)))
