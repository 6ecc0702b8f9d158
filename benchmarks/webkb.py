"""The experiments of *Semi-supervised Learning on Directed Graphs*, on the WebKB pages.

    python benchmarks/webkb.py DATA [--draws 100] [--images docs/images]

DATA holds the folders webkb-cornell, webkb-texas, webkb-washington and webkb-wisconsin. Each has
the links in edges.tsv and every page's category in labels.csv. The table goes to standard output.
"""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure
from scipy.sparse import block_diag
from scipy.stats import rankdata

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import load
from graphreg_cli.model.engine import fit_method
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.runtime.journal import Journal

UNIVERSITIES = ("Cornell", "Texas", "Washington", "Wisconsin")
PAPERS_ERRORS = (0.03, 0.02, 0.01, 0.02)
SEED_COUNTS = (2, 4, 6, 8, 10, 12, 14, 16, 18, 20)
ALPHAS = np.linspace(0.1, 0.9, 9)
GAMMAS = np.linspace(0, 1, 11)
# Okabe and Ito's colours, with a marker and a dash each, so that colour is never the only cue.
STYLES = {
    "directed": {"color": "#0072B2", "marker": "o", "label": "directed, γ = 1"},
    "smooth2": {"color": "#D55E00", "marker": "s", "linestyle": "--", "label": "smooth2"},
}


def recipe(method, alpha=0.1, gamma=1.0):
    return Recipe(method, Parameters(alpha=alpha, gamma=gamma if method == "directed" else None))


@dataclass
class Task:
    """Tell the positive pages of a graph from the rest."""

    graph: Graph
    positive: np.ndarray
    draws: int

    def trials(self, method, count):
        """The paper's f on the unseeded pages, and their truth, for each draw of the seeds."""
        rng = np.random.default_rng(count)
        for _ in range(self.draws):
            nodes = rng.choice(self.graph.size, count, replace=False)
            while len(set(self.positive[nodes])) < 2:
                nodes = rng.choice(self.graph.size, count, replace=False)
            seeds = Seeds(nodes, self.positive[nodes].astype(int), ("negative", "positive"))
            scores = fit_method(
                method,
                Problem.in_process(Dataset({"edges": self.graph}), Classes(seeds), Journal()),
            ).scores
            yield np.delete(scores[:, 1] - scores[:, 0], nodes), np.delete(self.positive, nodes)

    def error(self, method, count):
        """As in the paper, a page that no seed reaches counts as negative."""
        return estimate([np.mean((f > 0) != truth) for f, truth in self.trials(method, count)])

    def auc(self, method, count=10):
        return estimate([area_under_curve(f, truth) for f, truth in self.trials(method, count)])


def area_under_curve(f, truth):
    positives, negatives = truth.sum(), (~truth).sum()
    return (rankdata(f)[truth].mean() - (positives + 1) / 2) / negatives


def estimate(values):
    """The mean, and its standard error."""
    return np.mean(values), np.std(values, ddof=1) / math.sqrt(len(values))


def student_task(folder, draws):
    inputs = Inputs(str(folder / "edges.tsv"), str(folder / "labels.csv"))
    loaded = load(inputs, Journal())
    seeds, student = loaded.target.seeds, np.zeros(loaded.dataset.graph.size, bool)
    student[seeds.nodes] = seeds.classes == seeds.names.index("student")
    return Task(loaded.dataset.graph, student, draws)


def university_tasks(graphs, draws):
    ids = pa.concat_arrays([graph.ids for graph in graphs])
    whole = Graph(ids, block_diag([graph.weights for graph in graphs], "csr"), directed=True)
    home = np.arange(len(graphs)).repeat([graph.size for graph in graphs])
    return [Task(whole, home == university, draws) for university in range(len(graphs))]


def print_row(title, cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def plot(axes, x, estimates, method):
    mean, error = np.transpose(estimates)
    axes.plot(x, mean, markersize=4, **STYLES[method])
    low, high = mean - 2 * error, mean + 2 * error
    axes.fill_between(x, low, high, color=STYLES[method]["color"], alpha=0.2, linewidth=0)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def seeds_figure(curves):
    figure = Figure((10, 3.2), layout="constrained")
    panels = figure.subplots(1, len(UNIVERSITIES), sharey=True)
    for axes, university in zip(panels, UNIVERSITIES, strict=True):
        for method in STYLES:
            plot(axes, SEED_COUNTS, curves[method][university], method)
        axes.set(title=university, xlabel="seeds", xticks=SEED_COUNTS[1::2])
    panels[0].set(ylabel="AUC, student or not", ylim=(0.5, 1))
    panels[0].legend(loc="lower right", frameon=False)
    return figure


def parameters_figure(task):
    figure = Figure((8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    plot(left, ALPHAS, [task.auc(recipe("directed", alpha=a)) for a in ALPHAS], "directed")
    plot(right, GAMMAS, [task.auc(recipe("directed", gamma=g)) for g in GAMMAS], "directed")
    left.set(title="Cornell, 10 seeds, γ = 1", xlabel="α", ylabel="AUC, student or not")
    right.set(title="Cornell, 10 seeds, α = 0.1", xlabel="γ (0: hubs, 1: authorities)")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--images", type=Path, default=Path(__file__).parents[1] / "docs/images")
    args = parser.parse_args()
    tasks = {u: student_task(args.data / f"webkb-{u.lower()}", args.draws) for u in UNIVERSITIES}

    def cells(estimates):
        return [f"{mean:.3f} ± {error:.3f}" for mean, error in estimates]

    print_row("", UNIVERSITIES)
    print_row("---", ["---"] * len(UNIVERSITIES))
    print_row("Which university: error in the paper", map(str, PAPERS_ERRORS))
    which = university_tasks([task.graph for task in tasks.values()], args.draws)
    errors = [task.error(recipe("directed", alpha=0.95, gamma=0.5), 2) for task in which]
    print_row("Which university: error of `directed`", cells(errors))
    curves = {}
    for method in STYLES:
        curves[method] = {
            university: [task.auc(recipe(method), count) for count in SEED_COUNTS]
            for university, task in tasks.items()
        }
        at_ten = [curve[SEED_COUNTS.index(10)] for curve in curves[method].values()]
        print_row(f"Student or not: AUC of `{method}`", cells(at_ten))

    args.images.mkdir(parents=True, exist_ok=True)
    seeds_figure(curves).savefig(args.images / "webkb-seeds.png", dpi=120)
    parameters_figure(tasks["Cornell"]).savefig(args.images / "webkb-parameters.png", dpi=120)


if __name__ == "__main__":
    main()
