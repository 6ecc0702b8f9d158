"""The picture of the graph, coloured by class, with the seeds outlined."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.sparse import triu
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from graphreg_cli.fitting.problem import Problem
from graphreg_cli.report.charts import INK, as_uri
from graphreg_cli.report.layout import ASPECT, backbone, layout, spacing
from graphreg_cli.report.legend import GREY, MARKED, MARKERS, Legend, Mark
from graphreg_cli.report.sample import Sample, sample
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.sizes import DRAWN_UP_TO_EDGES

INCHES = 6
"""The picture's height."""
FEW_NODES = 40
"""In a picture of up to this many nodes, each has its id beside it."""
NEARBY = 12
"""A class's name is written only where it has most of this many neighbouring nodes."""
LONGEST_TAG = 16


@dataclass
class Picture:
    uri: str
    nodes: int
    seeds: int
    edges: int
    edges_drawn: int
    unlinked: int
    slots: list[int]
    """The indices of the legend's marks that occur in the picture."""
    kinds: list[Mark]
    """The marks of the other kinds of node that occur in it."""
    tags: list[tuple[Mark, Floats]]
    """Where the page writes the classes' names over it, as fractions of its width and height."""
    ids: list[tuple[str, Floats]]


def picture(problem: Problem, labels: Ints, legend: Legend, random_seed: int) -> Picture | None:
    """A graph with no edge has no picture."""
    if not problem.graph.edges:
        return None
    rng = np.random.default_rng(random_seed)
    slots = legend.slot[labels]
    quotas = np.bincount(slots, minlength=len(legend.marks))
    if legend.has_others:  # Hundreds of grey classes must not crowd out the coloured ones.
        quotas[MARKED] = min(quotas[MARKED], quotas[:MARKED].sum() // 10)
    part = sample(problem, slots, quotas, rng)
    return drawn(problem, part, slots[part.nodes], legend, rng)


def drawn(
    problem: Problem,
    part: Sample,
    slots: Ints,
    legend: Legend,
    rng: np.random.Generator,
    arrange: Callable[[Floats], Floats] = np.asarray,
) -> Picture:
    """`slots` has the index of the mark of each node in `part`. `arrange` may move the nodes."""
    with threadpool_limits(1):  # The layout magnifies rounding, which varies with the threads.
        edges = backbone(part.weights)
        points = arrange(layout(edges, rng))
    every_pair = triu(part.weights)
    pairs = np.transpose(
        (every_pair if every_pair.nnz <= DRAWN_UP_TO_EDGES else triu(edges)).coords
    )

    # The nodes of other kinds come first in the graph. Each such kind gets a small grey mark.
    graph = problem.graph
    marks = legend.marks.copy()
    kind = np.searchsorted(np.cumsum([*graph.kinds.values()]), part.nodes, side="right")
    own = part.nodes >= graph.via
    is_seed = np.isin(part.nodes, problem.seeds.nodes)
    slots = np.where(own, slots, len(marks) + kind)
    marks += [Mark(name, GREY, (3 + at) % len(MARKERS)) for at, name in enumerate(graph.kinds)]

    # The places run from 0 to 1, across and down, with a margin all round.
    gap = spacing(len(points))
    margin = max(0.035, 0.75 * gap)
    places = (points - points.min(axis=0) + margin) / (np.ptp(points, axis=0) + 2 * margin)
    figure = Figure(figsize=(INCHES * ASPECT, INCHES))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(1, 0))
    axes.set_axis_off()
    _draw_edges(axes, places[pairs], slots[pairs], marks)

    diameter = min(52 * gap * INCHES, 17)
    # Seeds are drawn last, and larger, unless they would then hide everything else.
    larger = 1.25 if is_seed.sum() > 150 or diameter > 12 else 1.8
    for chosen, scale, outline in (~own, 0.6, 0), (own & ~is_seed, 1, 0), (is_seed, larger, larger):
        for slot in np.unique(slots[chosen]):
            axes.plot(
                *places[chosen & (slots == slot)].T,
                MARKERS[marks[slot].shape],
                color=marks[slot].colour,
                markersize=scale * diameter,
                markeredgecolor=INK,
                markeredgewidth=0.8 * outline,
            )
    named = part.nodes.tolist() if len(points) <= FEW_NODES else []
    return Picture(
        as_uri(figure),
        own.sum(),
        is_seed.sum(),
        every_pair.nnz,
        len(pairs),
        part.unlinked,
        np.unique(slots[own]).tolist(),
        [marks[slot] for slot in np.unique(slots[~own])],
        [*_tags(places[own], slots[own], marks)],
        [(graph.ids[node].as_py(), places[at]) for at, node in enumerate(named)],
    )


def _draw_edges(axes: Axes, ends: Floats, slots: Ints, marks: list[Mark]) -> None:
    """An edge within a class has that class's colour, and any other edge is grey."""
    within = np.where(slots[:, 0] == slots[:, 1], slots[:, 0], -1)
    crowding = np.clip(np.sqrt(len(ends) / 150), 1, 4)
    for slot in np.unique(within):
        # All edges of one colour are one line, broken by NaNs, which takes far fewer bytes.
        line = np.insert(ends[within == slot], 2, np.nan, axis=1).reshape(-1, 2)
        colour, alpha = (GREY, 0.9 / crowding) if slot < 0 else (marks[slot].colour, 0.35)
        axes.plot(*line.T, color=colour, alpha=alpha, linewidth=1.6 / crowding)


def _tags(places: Floats, slots: Ints, marks: list[Mark]) -> Iterator[tuple[Mark, Floats]]:
    """Where to write each class's name, so that no reader depends on colour to find the class."""
    if len(places) < 10 * NEARBY:
        return  # The names would hide too many of so few nodes.
    _, near = KDTree(places).query(places, NEARBY)
    free = (slots[near] == slots[:, None]).mean(axis=1) > 0.7
    for slot, mark in enumerate(marks):
        spots = places[free & (slots == slot)]
        if mark.is_class and len(spots):
            spot = spots[np.linalg.norm(spots - np.median(spots, axis=0), axis=1).argmin()]
            room = 0.04 + 0.009 * min(len(mark.name), LONGEST_TAG), 0.06
            free &= (abs(places - spot) > room).any(axis=1)
            yield mark, spot
