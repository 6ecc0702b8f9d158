"""How much `suggest` and `audit` help, and what the loop's commands cost beside `classify`.

    python benchmarks/loop.py DATA [--only cora,citeseer] [--draws 6] [--start 0] [--method auto]
    python benchmarks/loop.py DATA --audit [--only cora]
    python benchmarks/loop.py FOLDER --time [--method auto]

DATA holds a folder for each data set, with labels.csv; a table (features.csv or nodes.csv),
edges.tsv or both, perhaps compressed; and a SOURCE.txt that says "Directed: no" for an undirected
graph. FOLDER holds edges.tsv and seeds.csv.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.jobs.audit import audit
from graphreg_cli.jobs.predict import predict as classify
from graphreg_cli.jobs.suggest import suggest
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import AuditOptions, ClassifyOptions, SuggestOptions
from graphreg_cli.runtime.journal import Journal

ROUNDS, BATCH = 3, 10
SEEDS, WRONG = 600, 30


def read(folder: Path) -> tuple[Dataset, Seeds]:
    """The data, and the true labels of its nodes."""
    tables = [*folder.glob("features.csv*"), *folder.glob("nodes.csv*")]
    source = {"features": str(tables[0])} if tables else {}
    for path in folder.glob("edges.tsv*"):
        undirected = "Directed: no" in (folder / "SOURCE.txt").read_text()
        source |= {"edges": str(path), "undirected": undirected}
    loaded = load(Inputs(labels=str(folder / "labels.csv"), **source), Journal())
    return loaded.dataset, loaded.target.seeds


def found_in(table, data: Dataset, truth: Seeds) -> np.ndarray:
    """Which of the true labels are those of the table's nodes."""
    return np.isin(truth.nodes, data.graph.find(table["node"].combine_chunks()))


def given(data: Dataset, seeds: Seeds) -> Loaded:
    return Loaded(data, Classes(seeds))


def accuracy(data: Dataset, truth: Seeds, known: np.ndarray, method: str) -> float:
    """On every node that is not a seed. One that is left unlabelled counts as wrong."""
    labels = classify(
        given(data, truth.subset(known)), ClassifyOptions(method), Journal()
    ).verdict.labels
    return 100 * np.mean(labels[truth.nodes[~known]] == truth.classes[~known])


def suggest_trial(
    data: Dataset, truth: Seeds, method: str, draw: int, start: int = 0
) -> list[float]:
    """The accuracy after random labels (the mean of two sets), and after as many suggested ones.

    Both begin with one seed a class, and `start` more at random.
    """
    order = np.random.default_rng(draw).permutation(len(truth))
    known = np.zeros(len(truth), bool)
    known[order[np.unique(truth.classes[order], return_index=True)[1]]] = True
    rest = order[~known[order]]
    known[rest[:start]] = True
    before = np.mean(
        [
            accuracy(data, truth, known | np.isin(np.arange(len(truth)), added), method)
            for added in rest[-2 * ROUNDS * BATCH :].reshape(2, -1)
        ]
    )
    for _ in range(ROUNDS):
        table = suggest(
            given(data, truth.subset(known)), SuggestOptions(method, n=BATCH), Journal()
        ).table
        known |= found_in(table, data, truth)
    after = accuracy(data, truth, known, method)
    return [before, after, after - before]


def audit_trial(data: Dataset, truth: Seeds, method: str, draw: int) -> list[float]:
    """The planted labels' share of the top rows, and the share of those with the true class."""
    rng = np.random.default_rng(draw)
    seeds = truth.subset(rng.permutation(len(truth))[:SEEDS])
    true, classes = seeds.classes[:WRONG].copy(), len(truth.names)
    seeds.classes[:WRONG] = (true + rng.integers(1, classes, WRONG)) % classes
    planted = {
        data.graph.ids[node].as_py(): truth.names[c]
        for node, c in zip(seeds.nodes, true, strict=False)
    }
    rows = audit(given(data, seeds), AuditOptions(method, n=WRONG), Journal()).table.to_pylist()
    mended = [planted[row["node"]] == row["likelier"] for row in rows if row["node"] in planted]
    return [100 * len(mended) / WRONG, 100 * np.mean(mended or [0])]


def quality(folders: list[Path], trial, columns: list[str], method: str, draws: int) -> None:
    """A mean ± its standard error, with the worst draw in brackets."""
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    means = []
    for folder in folders:
        data, truth = read(folder)
        figures = np.array([trial(data, truth, method, draw) for draw in range(draws)])
        errors = figures.std(axis=0) / np.sqrt(max(1, draws - 1))
        means.append(figures.mean(axis=0))
        cells = map("{:.1f} ± {:.1f} ({:.1f})".format, means[-1], errors, figures.min(axis=0))
        print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)
    print(f"| mean | {' | '.join(f'{mean:.1f}' for mean in np.mean(means, axis=0))} |")


def timings(folder: Path, method: str) -> None:
    """Whole runs of the command, each the quicker of two."""
    shared = [folder / "edges.tsv", "--labels", folder / "seeds.csv", "--method", method, "-q"]

    def seconds(*arguments: object) -> float:
        start = time.perf_counter()
        command = [sys.executable, "-m", "graphreg_cli", *arguments, *shared]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out.csv")
        base = min(seconds("classify", "-o", out) for _ in range(2))
        with out.open(newline="") as file:
            node = next(row["node"] for row in csv.DictReader(file) if row["status"] == "predicted")
    print(f"classify: {base:.1f} s", flush=True)
    for arguments in (["explain", "--node", node], ["suggest", "-n", "10"], ["audit"]):
        taken = min(seconds(*arguments) for _ in range(2))
        print(f"{arguments[0]}: {taken:.1f} s, {taken / base:.1f}×", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="cora,citeseer,lastfm-asia,pendigits")
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--start", type=int, default=0)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--audit", action="store_true")
    parser.add_argument("--time", action="store_true")
    args = parser.parse_args()

    folders, method = [args.data / name for name in args.only.split(",")], args.method
    if args.time:
        timings(args.data, args.method)
    elif args.audit:
        columns = [f"planted, % of the top {WRONG}", "true class named, % of those"]
        quality(folders, audit_trial, columns, method, args.draws)
    else:
        trial = partial(suggest_trial, start=args.start)
        quality(folders, trial, ["random", "suggested", "gain"], method, args.draws)


if __name__ == "__main__":
    main()
