"""The paper's figure: two spirals, one seed each, labelled by 2-smoothness and by 1-smoothness.

python benchmarks/spirals.py [docs/images/spirals.png]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import label_nodes
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal

ARM = 80
STYLES = ({"color": "#0072b2", "marker": "o"}, {"color": "#e69f00", "marker": "^"})
RECIPES = {
    "smooth2, μ = 1": Recipe("smooth2", Parameters(mu=1.0)),
    "smooth1, μ = 1": Recipe("smooth1", Parameters(mu=1.0)),
    "smooth2, α = 0.99": Recipe("smooth2", Parameters(alpha=0.99)),
}


def spirals():
    t = np.linspace(0.5, 3 * np.pi, ARM)
    arm = np.column_stack([t * np.cos(t), t * np.sin(t)]) / (3 * np.pi)
    points = np.vstack([arm, -arm])
    weights = csr_array(squareform(np.exp(-45 * pdist(points))))
    graph = Graph(texts(map(str, range(2 * ARM))), weights, directed=False)
    return points, graph, Seeds(np.array([ARM - 1, 2 * ARM - 1]), np.arange(2), ("a", "b"))


def draw(axes, title, points, labels, seeds):
    axes.scatter(*points[labels < 0].T, s=14, color="0.7")
    for number, style in enumerate(STYLES):
        axes.scatter(*points[labels == number].T, s=16, **style)
        axes.scatter(*points[seeds.nodes[number]], s=110, edgecolor="black", **style)
    axes.set(title=title, aspect="equal", xlim=(-1.1, 1.1), ylim=(-1, 1))
    axes.set_axis_off()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    default = Path(__file__).parent.parent / "docs/images/spirals.png"
    parser.add_argument("picture", type=Path, nargs="?", default=default)
    picture = parser.parse_args().picture

    points, graph, seeds = spirals()
    figure = Figure(figsize=(12, 3.1), layout="constrained")
    first, *panels = figure.subplots(1, 1 + len(RECIPES))
    draw(first, "two seeds", points, np.full(len(points), -1), seeds)
    for axes, (name, recipe) in zip(panels, RECIPES.items(), strict=True):
        labels = label_nodes(
            recipe, Problem.in_process(Dataset({"edges": graph}), Classes(seeds), Journal())
        ).verdict.labels
        title = f"{name}: {np.count_nonzero(labels != np.repeat([0, 1], ARM))} errors"
        print(title)
        draw(axes, title, points, labels, seeds)
    picture.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main()
