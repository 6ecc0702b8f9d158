"""The graph, coloured by class, with the seeds marked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.sparse import triu
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.classification import Classification
from graphreg_cli.report.charts import INK, as_uri
from graphreg_cli.report.layout import ASPECT, backbone, layout, spacing
from graphreg_cli.report.legend import GREY, MARKED, SHAPES, Legend, Mark
from graphreg_cli.report.sample import Sample, sample
from graphreg_cli.runtime.arrays import Floats, Ints, Mask

INCHES = 9
FEW_NODES, FEW_EDGES = 40, 1500
"""Up to these, every node has its id beside it, and every edge is drawn."""
NEARBY = 12
"""A class is named where it holds most of so many nodes that lie together."""
LONGEST_TAG = 16


@dataclass(frozen=True)
class Picture:
    uri: str
    nodes: int
    seeds: int
    edges: int
    edges_drawn: int
    unlinked: int
    slots: list[int]
    """The legend's marks that occur in it."""
    kinds: list[Mark]
    """Those of the other kinds of node, likewise."""
    tags: list[tuple[Mark, Floats]]
    """Where the page sets classes' names over it, as shares of the way across and down."""
    ids: list[tuple[str, Floats]]


def picture(result: Classification, legend: Legend) -> Picture | None:
    """None for a graph with no edge."""
    if not result.problem.graph.edges:
        return None
    rng = np.random.default_rng(result.recipe.parameters.random_seed)
    slots = legend.slot[result.verdict.labels]
    # Hundreds of small classes, all in one grey, must not crowd out those that have a colour.
    quotas = np.bincount(slots, minlength=len(legend.marks))
    if legend.has_others:
        quotas[MARKED] = min(quotas[MARKED], quotas[:MARKED].sum() // 10)
    part = sample(result.problem, slots, quotas, rng)
    return drawn(result.problem, part, slots[part.nodes], legend, rng)


def drawn(
    problem: Problem,
    part: Sample,
    slots: Ints,
    legend: Legend,
    rng: np.random.Generator,
    arrange: Callable[[Floats], Floats] = np.asarray,
) -> Picture:
    """`slots` has the mark of each of the part's nodes."""
    with threadpool_limits(1):  # the layout magnifies rounding, which varies with the threads
        edges = backbone(part.weights)
        points = arrange(layout(edges, rng))
    is_seed, own = np.isin(part.nodes, problem.seeds.nodes), part.nodes >= problem.graph.via
    legend, slots = _with_kinds(problem.graph.kinds, legend, part.nodes, slots)
    pairs = np.column_stack(
        triu(part.weights if part.weights.nnz < 2 * FEW_EDGES else edges).coords
    )

    gap = spacing(len(points))
    centre, span = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0)
    span = np.maximum(span + max(0.07, 1.5 * gap), [ASPECT, 0.3])
    figure = Figure(figsize=(INCHES, INCHES * span[1] / span[0]))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.set_xlim(centre[0] - span[0] / 2, centre[0] + span[0] / 2)
    axes.set_ylim(centre[1] - span[1] / 2, centre[1] + span[1] / 2)

    diameter = min(0.8 * gap * 72 * INCHES / span[0], 17)
    _draw_edges(axes, points, pairs, slots, legend)
    for some, size in ((~own, 0.6), (own & ~is_seed, 1)):
        _draw_nodes(axes, points[some], slots[some], legend, size * diameter, outline=0)
    # Many seeds, drawn large, would hide everything else.
    larger = 1.25 if is_seed.sum() > 150 or diameter > 12 else 1.8
    _draw_nodes(
        axes,
        points[is_seed],
        slots[is_seed],
        legend,
        larger * diameter,
        max(0.7 * larger, diameter / 9),
    )
    places = 0.5 + (points - centre) / span * [1, -1]
    named = part.nodes.tolist() if len(points) <= FEW_NODES else []
    tagged = _tagged(points[own], slots[own], is_seed[own], legend)
    return Picture(
        as_uri(figure),
        int(own.sum()),
        int(is_seed.sum()),
        part.weights.nnz // 2,
        len(pairs),
        part.unlinked,
        np.unique(slots[own]).tolist(),
        [legend.marks[slot] for slot in np.unique(slots[~own])],
        [(mark, places[own][node]) for mark, node in tagged],
        [(problem.graph.ids[node].as_py(), places[i]) for i, node in enumerate(named)],
    )


def _with_kinds(
    kinds: dict[str, int], legend: Legend, nodes: Ints, slots: Ints
) -> tuple[Legend, Ints]:
    """Each other kind of node has a grey mark of its own."""
    marks = [Mark(kind, GREY, (3 + at) % len(SHAPES), False) for at, kind in enumerate(kinds)]
    kind = np.searchsorted(np.cumsum([*kinds.values()]), nodes, side="right")
    slots = np.where(kind < len(kinds), len(legend.marks) + kind, slots)
    return replace(legend, marks=[*legend.marks, *marks]), slots


def _draw_edges(axes: Axes, points: Floats, pairs: Ints, slots: Ints, legend: Legend) -> None:
    """An edge within a class has its colour. Each colour is one broken line, to save bytes."""
    tails, heads = slots[pairs].T
    within = np.where(tails == heads, tails, -1)
    crowding = float(np.clip(np.sqrt(len(pairs) / 150), 1, 4))
    for slot in np.unique(within):
        ends = np.pad(points[pairs[within == slot]], ((0, 0), (0, 1), (0, 0)), "constant")
        ends[:, 2] = np.nan
        colour, alpha = (GREY, 0.9 / crowding) if slot < 0 else (legend.marks[slot].colour, 0.35)
        axes.plot(*ends.reshape(-1, 2).T, color=colour, alpha=alpha, linewidth=1.6 / crowding)


def _draw_nodes(
    axes: Axes, points: Floats, slots: Ints, legend: Legend, diameter: float, outline: float
) -> None:
    for slot in np.unique(slots)[::-1]:
        mark = legend.marks[slot]
        shape = SHAPES[mark.shape]
        axes.plot(
            *points[slots == slot].T,
            linestyle="",
            marker=np.vstack([shape, shape[:2]]),  # round twice at the start, to join the outline
            markersize=diameter * np.abs(shape).max(),
            markerfacecolor=mark.colour,
            markeredgecolor=INK,
            markeredgewidth=outline,
            path_effects=[withStroke(linewidth=3 * outline, foreground="white")] if outline else [],
        )


def _tagged(
    points: Floats, slots: Ints, is_seed: Mask, legend: Legend
) -> Iterator[tuple[Mark, int]]:
    """The node at which to name each class, so that no reader depends on colour to find it."""
    if len(points) < 10 * NEARBY:
        return  # names would hide too many of so few nodes
    distances, near = KDTree(points).query(points, NEARBY)
    company = (slots[near] == slots[:, None]).mean(axis=1)
    free = company > 0.7
    # Best is a dense spot among the class's own, where the name covers no seed.
    clearance, _ = KDTree(points[is_seed]).query(points, distance_upper_bound=0.1)
    merit = company / 2 - 2 * distances[:, -1] + 3 * np.minimum(clearance, 0.1)
    for slot in np.unique(slots):
        mark, own = legend.marks[slot], slots == slot
        spots = np.flatnonzero(own & free)
        if mark.is_class and len(spots):
            astray = np.linalg.norm(points[spots] - np.median(points[own], axis=0), axis=1)
            node = int(spots[np.argmax(merit[spots] - astray)])
            room = [0.06 + 0.014 * min(len(mark.name), LONGEST_TAG), 0.06]
            free &= (np.abs(points - points[node]) > room).any(axis=1)
            yield mark, node
