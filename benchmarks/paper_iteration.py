"""The paper's iteration for 1-smoothness, raced against graphreg's solver to the same objective.

    python benchmarks/paper_iteration.py FOLDER... [--mu 1 10 100] [--within 1e-6] [--patience 100]

A folder holds labels.csv, and edges.tsv or features.csv. The task is its first class against the
rest. Both sides run on one thread, timed by the CPU. Newton has to prove that it is
within reach of the optimum; the iteration is told the optimum, and stops once it is there.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from graphreg_cli.backends.edges import Edges
from graphreg_cli.io.readers.load import load
from graphreg_cli.methods.smoothp import EPSILON, MAX_ITER, TOL
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.newton import Objective, minimise
from graphreg_cli.validation.folds import shuffled


def sweeps(w, y, mu, epsilon=EPSILON):
    """The objective at each iterate of eq. 3.11, from f = y.

    Its sums over edges are expanded into four sparse products, so a sweep builds no matrix.
    """
    degrees = w.sum(axis=1)
    mass = np.where(degrees > 0, degrees, 1)
    root = np.sqrt(mass)
    x, source = y / root, mu * root * y
    while True:
        f, around = root * x, w @ x
        squares = x * (degrees * x - 2 * around) + w @ (x * x)
        variation = np.sqrt(np.maximum(squares, 0) + epsilon)
        yield variation.sum() + mu / 2 * ((f - y) @ (f - y))
        c = 1 / variation
        x = (c * around + w @ (c * x) + source) / (c * degrees + w @ c + mu * mass)


def race(w, y, mu, within, patience):
    """Newton's steps and time, then the iteration's sweeps, time and relative excess."""
    objective = Objective(Edges(w), 1, mu, EPSILON)
    optimum = minimise(objective, y[:, None], TOL, MAX_ITER)
    optimum.convergence.require()

    start = time.process_time()
    steps = minimise(objective, y[:, None], within, MAX_ITER).convergence.iterations
    newton = time.process_time() - start

    start = time.process_time()
    iterates, count, excess, paper = sweeps(w, y, mu), -1, np.inf, 0.0
    while excess > within and paper < patience * newton:
        count, excess = count + 1, next(iterates) / optimum.value[0] - 1
        paper = time.process_time() - start
    return steps, newton, count, paper, excess


def tasks(folder):
    """The folder's symmetric weights, with y for each budget of seeds."""
    kind = "edges" if (folder / "edges.tsv").exists() else "features"
    source = folder / {"edges": "edges.tsv", "features": "features.csv"}[kind]
    loaded = load(Inputs(**{kind: str(source)}, labels=str(folder / "labels.csv")), Journal())
    graph, known = loaded.dataset.graph, loaded.target.seeds
    w = graph.weights + graph.weights.T if graph.directed else graph.weights
    order = shuffled(graph, known, random_seed=0)
    few = np.concatenate([order[known.classes[order] == c][:5] for c in range(len(known.names))])
    for budget, picked in (("5 a class", few), ("10%", order[: len(order) // 10])):
        y = np.zeros(graph.size)
        y[known.nodes[picked]] = np.where(known.classes[picked] == 0, 1, -1)
        yield budget, w, y


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--mu", type=float, nargs="+", default=[1, 10, 100])
    parser.add_argument("--within", type=float, default=1e-6, help="of the optimum, relatively")
    parser.add_argument("--patience", type=float, default=100, help="give up at this ratio")
    args = parser.parse_args()

    print("| data | seeds | μ | Newton steps | time | sweeps | time | excess | ratio |")
    print("|---" * 9 + "|")
    ratios = []
    for folder in args.folders:
        for (budget, w, y), mu in product(tasks(folder), args.mu):
            steps, newton, count, paper, excess = race(w, y, mu, args.within, args.patience)
            ratios.append(paper / newton)
            bound = ">" if excess > args.within else ""
            print(
                f"| {folder.name} | {budget} | {mu:g} | {steps} | {newton:.3f} s | {count:,}"
                f" | {paper:.3f} s | {excess:.0e} | {bound}{ratios[-1]:.3g}× |",
                flush=True,
            )
    print(f"\nMedian ratio: {np.median(ratios):.3g}×")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
