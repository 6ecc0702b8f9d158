"""The graph, coloured by class, with the seeds marked."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.sparse import triu
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from graphreg_cli.arrays import Floats, Ints
from graphreg_cli.jobs.classify import Result
from graphreg_cli.report.charts import INK, as_uri
from graphreg_cli.report.layout import ASPECT, backbone, layout, spacing
from graphreg_cli.report.legend import GREY, SHAPES, Legend
from graphreg_cli.report.sample import sample

INCHES = 9
NEARBY = 12
"""A class gets its number where it holds most of so many nodes that lie together."""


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


def picture(result: Result, legend: Legend) -> Picture | None:
    """None for a graph with no edge."""
    if not result.problem.graph.edges:
        return None
    rng = np.random.default_rng(result.recipe.parameters.random_seed)
    slots = legend.slot[result.verdict.labels]
    part = sample(result.problem, slots, rng)
    with threadpool_limits(1):  # the layout magnifies rounding, which varies with the threads
        edges = backbone(part.weights)
        points = layout(edges, rng)
    slots, is_seed = slots[part.nodes], np.isin(part.nodes, result.problem.seeds.nodes)
    pairs = np.column_stack(triu(edges).coords)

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
    _draw_nodes(axes, points[~is_seed], slots[~is_seed], legend, diameter, outline=0)
    # Many seeds, drawn large, would hide everything else.
    larger = 1.25 if is_seed.sum() > 150 or diameter > 12 else 1.8
    _draw_nodes(axes, points[is_seed], slots[is_seed], legend, larger * diameter, 0.7 * larger)
    if len(points) > 10 * NEARBY:
        _draw_numbers(axes, points, slots, legend)
    return Picture(
        as_uri(figure),
        len(points),
        int(is_seed.sum()),
        part.weights.nnz // 2,
        len(pairs),
        part.unlinked,
        np.unique(slots).tolist(),
    )


def _draw_edges(axes: Axes, points: Floats, pairs: Ints, slots: Ints, legend: Legend) -> None:
    """An edge within a class has its colour. Each colour is one broken line, to save bytes."""
    tails, heads = slots[pairs].T
    within = np.where(tails == heads, tails, -1)
    crowding = float(np.clip(np.sqrt(len(pairs) / 150), 1, 4))
    for slot in np.unique(within):
        ends = np.pad(points[pairs[within == slot]], ((0, 0), (0, 1), (0, 0)), "constant")
        ends[:, 2] = np.nan
        colour, alpha = (GREY, 0.6 / crowding) if slot < 0 else (legend.marks[slot].colour, 0.35)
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
        )


def _draw_numbers(axes: Axes, points: Floats, slots: Ints, legend: Legend) -> None:
    """So that no reader depends on colour to find a class."""
    distances, near = KDTree(points).query(points, NEARBY)
    company = (slots[near] == slots[:, None]).mean(axis=1)
    free = company > 0.5
    for slot in np.unique(slots):
        mark, own = legend.marks[slot], slots == slot
        spots = np.flatnonzero(own & free)
        if mark.number is None or not len(spots):
            continue
        astray = np.linalg.norm(points[spots] - np.median(points[own], axis=0), axis=1)
        spot = points[spots[np.argmin(astray + 2 * distances[spots, -1] - company[spots] / 2)]]
        free &= np.linalg.norm(points - spot, axis=1) > 0.06
        badge = {"boxstyle": "circle,pad=0.25", "fc": "white", "ec": mark.colour, "lw": 1.5}
        axes.text(
            *spot, str(mark.number), ha="center", va="center_baseline",
            color=INK, size=11, weight="bold", bbox=badge,
        )  # fmt: skip
