"""The top of a ranking: each candidate with the seeds that it is tied to, listed and drawn."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from graphreg_cli.analysis.reasons import Reasons
from graphreg_cli.errors import clipped
from graphreg_cli.model.engine import explained
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.report.layout import ASPECT
from graphreg_cli.report.legend import COLOURS, PALE, Legend, Mark
from graphreg_cli.report.picture import Picture, drawn
from graphreg_cli.report.sample import Sample, among
from graphreg_cli.runtime.arrays import Floats, Ints

LISTED, DRAWN, SEEDS_EACH = 20, 10, 2
MARKS = [
    Mark("seed", COLOURS[0]),
    Mark("candidate", COLOURS[1], 1),
    Mark("a link between them", PALE, 0, False),
]


@dataclass(frozen=True)
class Candidate:
    node: int
    score: float
    reason: str
    seeds: list[int]
    """Those that it is linked to, or else that `via` is."""
    via: int | None


def candidates(ranking: Ranking) -> list[Candidate]:
    problem = ranking.problem
    nodes = ranking.candidates[:LISTED]
    backend = problem.backend
    (reasons,) = Reasons(explained(ranking, nodes)).of(nodes, 1)
    seed_links = backend.rows("both", problem.seeds.nodes).T.tocsr()
    links = backend.rows("both", nodes)

    def strongest(others: Ints, weights: Floats) -> list[int]:
        ids = problem.graph.ids_of(others).to_pylist()
        return [node for *_, node in sorted(zip(-weights, ids, others.tolist(), strict=True))]

    def seeds_of(node: int) -> list[int]:
        row = seed_links[[node]]
        return strongest(problem.seeds.nodes[row.indices], row.data)

    # The best go-between is the one that gives the largest share of its links to seeds.
    shares = seed_links.sum(axis=1) / np.maximum(backend.degrees("both"), np.finfo(float).tiny)
    found = []
    for at, node in enumerate(nodes.tolist()):
        seeds = seeds_of(node)
        via = None
        near = links[[at]].indices
        if not seeds and len(near := near[shares[near] > 0]):
            via = strongest(near, shares[near])[0]
            seeds = seeds_of(via)
        found.append(Candidate(node, float(ranking.scores[node]), reasons[at], seeds, via))
    return found


def queue_picture(ranking: Ranking, listed: list[Candidate]) -> Picture | None:
    """None if no candidate among the first is within two links of a seed."""
    problem = ranking.problem
    slots = dict[int, int]()
    if not any(candidate.seeds for candidate in listed[:DRAWN]):
        return None
    for candidate in listed[:DRAWN]:
        # Seeds that are already drawn come first: they show which candidates belong together.
        seeds = sorted(candidate.seeds, key=lambda seed: seed not in slots)[:SEEDS_EACH]
        slots |= dict.fromkeys(seeds, 0) | {candidate.node: 1}
        if candidate.via is not None:
            slots.setdefault(candidate.via, 2)
    nodes = np.array([*slots])
    part = Sample(nodes, among(problem.backend.rows("out"), nodes), 0)
    legend = Legend(np.arange(2), MARKS, np.arange(3))
    rng = np.random.default_rng(0)
    picture = drawn(problem, part, np.array([*slots.values()]), legend, rng, _with_room_for_names)
    names = [
        (f"#{ranking.ranks[node]}: " * (slots[node] == 1) + clipped(name, 24), place)
        for node, (name, place) in zip(slots, picture.ids, strict=True)
    ]
    return replace(picture, ids=names)


def _with_room_for_names(points: Floats) -> Floats:
    """Move each to its own place on a bent grid, where an edge seldom crosses a third node."""
    rows, columns = np.divmod(np.arange(DRAWN * (SEEDS_EACH + 2)), 5)
    places = np.c_[
        (columns + 0.4 * np.sin(2.4 * rows)) * ASPECT / 4, rows / 7 + 0.03 * np.sin(2.4 * columns)
    ]
    return np.asarray(places[linear_sum_assignment(cdist(points, places, "sqeuclidean"))[1]])
