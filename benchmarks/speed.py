"""Time and memory of whole processes, file to file, beside the peers in the same run.

    speed.py [SUITE ...] [--repeats 3] [--work FOLDER] [--beside CHECKOUT]

Contenders take turns, so that a slow spell of the machine falls on all of them. A time is the
median of the repeats, and a memory figure the largest. Every suite checks its answers too, and the
exit status is 1 if any is wrong. Graphs are made once, in the work folder. With --beside, the
graphreg in another checkout takes a turn after each run of this one.
"""

import argparse
import compileall
import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import GRAPHREG, Bench, Command, Cost, agreement, column, ratio, run

HERE = Path(__file__).parent
CROWDED = "--nodes 15000 --edges 150000 --community 50 --one-seed-in 10"
GRAPHS = {
    "int": "",
    "text": "--text-ids",
    "hard": "--stray 0.5",
    "medium": "--nodes 100000 --edges 1000000",
    "huge": "--nodes 10000000 --edges 100000000",
    "10-classes": CROWDED,
    "300-classes": f"{CROWDED} --classes 300",
    "1000-classes": "--nodes 200000 --edges 2000000 --classes 1000",
}
SMOOTH1 = ["--method", "smooth1"]
SMOOTH2 = ["--method", "smooth2"]
LEAN = ["--no-scores"]


def graph(bench: Bench, name: str) -> Path:
    folder = bench.work / name
    if not (folder / "labels.csv").exists():
        run([sys.executable, HERE / "make_graph.py", folder, *GRAPHS[name].split()])
    return folder


def inputs(folder: Path, seeds: str = "seeds.csv") -> Command:
    return [folder / "edges.tsv", "--labels", folder / seeds, "--quiet"]


def classify(folder: Path, *options: object, seeds: str = "seeds.csv") -> Command:
    return [GRAPHREG, "classify", *inputs(folder, seeds), *options, "-o"]


def peer(folder: Path, name: str) -> Command:
    return [sys.executable, HERE / "peers.py", name, folder / "edges.tsv", folder / "seeds.csv"]


def times(costs: dict[str, Cost], one: str, other: str) -> None:
    ratio(f"{one} / {other}, time", costs[one].seconds / costs[other].seconds)


def against_peers(bench: Bench, name: str, more: dict[str, Command]) -> dict[str, Cost]:
    """Like the peers, auto and smooth2 write labels and no scores."""
    folder = graph(bench, name)
    options = {"auto": LEAN, "smooth2": SMOOTH2 + LEAN, **more}
    ours = {key: classify(folder, *own) for key, own in options.items()}
    costs = bench.race(ours | {key: peer(folder, key) for key in bench.peers})
    costs["fastest peer"] = min((costs[key] for key in bench.peers), key=lambda c: c.seconds)
    leanest = min(costs[key].gigabytes for key in bench.peers)
    for key in ("auto", "smooth2"):
        times(costs, "fastest peer", key)
        ratio(f"{key} / leanest peer, memory", costs[key].gigabytes / leanest)
    bench.require_accuracy(folder, {"auto": 0.999, "smooth2": 0.975})
    bench.require_accuracy(folder, dict.fromkeys(bench.peers, 0.5))
    if "scipy" in bench.peers:
        same = agreement(bench.output("scipy"), bench.output("smooth2"))
        bench.require("labels of smooth2 that are scipy's", same, 0.9999)
    return costs


def integers(bench: Bench) -> None:
    """The benchmark graph: 1M nodes, 9.3M edges, 10 classes, integer ids"""
    more = {
        "auto with scores": [],
        "smooth2 with scores": SMOOTH2,
        "directed": ["--method", "directed", *LEAN],
    }
    costs = against_peers(bench, "int", more)
    times(costs, "fastest peer", "auto with scores")
    times(costs, "smooth2 with scores", "smooth2")
    times(costs, "directed", "smooth2")
    bench.require_accuracy(graph(bench, "int"), dict(zip(more, (0.999, 0.975, 0.9), strict=True)))


def text(bench: Bench) -> None:
    """The same graph with text ids"""
    against_peers(bench, "text", {})


def hard(bench: Bench) -> None:
    """The benchmark graph with half of its edges made random, so that auto must try everything"""
    folder = graph(bench, "hard")
    commands = {"auto": classify(folder, *LEAN), "smooth2": classify(folder, *SMOOTH2, *LEAN)}
    costs = bench.race(commands | {"sknetwork": peer(folder, "sknetwork")})
    times(costs, "sknetwork", "auto")
    bench.require_accuracy(folder, {"auto": 0.79, "smooth2": 0.3, "sknetwork": 0.2})


def relations(bench: Bench) -> None:
    """Three relations against their merged file: 100,000 nodes, then the benchmark graph"""
    for folder in (graph(bench, "medium"), graph(bench, "int")):
        parts = [folder / f"{name}.tsv" for name in ("follows", "pays", "mails")]
        if not parts[-1].exists():
            rows = (folder / "edges.tsv").read_text().splitlines(keepends=True)
            for start, part in enumerate(parts):
                part.write_text("".join(rows[start::3]))
        command = classify(folder)
        costs = bench.race({"three": [*command[:2], *parts, *command[3:]], "merged": command})
        times(costs, "three", "merged")
        ratio("three / merged, memory", costs["three"].gigabytes / costs["merged"].gigabytes)
        bench.require_accuracy(folder, dict.fromkeys(costs, 0.99))


def threads(bench: Bench) -> None:
    """auto on one thread against two"""
    folder = graph(bench, "int")
    commands = {f"threads {n}": classify(folder, *LEAN, "--threads", n) for n in (1, 2)}
    one, two = (cost.stages["solve"] for cost in bench.race(commands).values())
    ratio("solve, one thread / two", one / two)
    bench.require_accuracy(folder, dict.fromkeys(commands, 0.999))
    bench.require("labels equal", agreement(*map(bench.output, commands)), 1)


def start(bench: Bench) -> None:
    """Starting up, and the sample graph"""
    bare = {"import click": [sys.executable, "-c", "import click"]}
    costs = bench.race(bare | {flag: [GRAPHREG, flag] for flag in ("--help", "--version")}, 21)
    for flag in ("--help", "--version"):
        times(costs, flag, "import click")
    sample = HERE.parent / "sample_data"
    ours = {"auto": classify(sample), "smooth2": classify(sample, *SMOOTH2)}
    costs = bench.race(ours | {"scipy": peer(sample, "scipy")}, 21)
    for name in ours:
        times(costs, name, "scipy")
    bench.require_accuracy(sample, dict.fromkeys(ours, 0.9))


def first_run(bench: Bench) -> None:
    """100,000 nodes, with nothing compiled yet and then again, once"""
    folder = graph(bench, "medium")
    for name, options in {"auto": [], "smooth2": SMOOTH2}.items():
        with TemporaryDirectory() as cache:
            command = ["env", f"NUMBA_CACHE_DIR={cache}", *classify(folder, *options)]
            runs = dict.fromkeys([f"{name} first", f"{name} again"], command)
            first, again = bench.race(runs, repeats=1).values()
        ratio(f"seconds of compiling for {name}", first.seconds - again.seconds)
        bench.require_accuracy(folder, dict.fromkeys(runs, 0.97))


def smooth1(bench: Bench) -> None:
    """smooth1 with its default mu: 100,000 nodes, 10 classes"""
    folder = graph(bench, "medium")
    commands = {"smooth1": classify(folder, *SMOOTH1), "smooth2": classify(folder, *SMOOTH2)}
    times(bench.race(commands), "smooth1", "smooth2")
    bench.require_accuracy(folder, dict.fromkeys(commands, 0.97))


def evaluate(bench: Bench) -> None:
    """evaluate against classify, both with no options: 15,000 nodes, 100,000, then a million"""
    for folder in (graph(bench, name) for name in ("10-classes", "medium", "int")):
        commands = {
            "evaluate": [GRAPHREG, "evaluate", *inputs(folder), "--json"],
            "classify": classify(folder),
        }
        times(bench.race(commands), "evaluate", "classify")
        bench.require_accuracy(folder, {"classify": 0.97})
        answer = json.loads(bench.output("evaluate").with_suffix(".summary.json").read_text())
        found = {method["name"]: method["accuracy"] for method in answer["methods"]}
        for name in ("auto", "smooth2", "poisson", "directed"):
            bench.require(f"hidden seeds right, {name}", found[name], 0.8)


def many_classes(bench: Bench) -> None:
    """auto on 15,000 nodes with 300 classes, against smooth2 and against 10 classes"""
    few, many = graph(bench, "10-classes"), graph(bench, "300-classes")
    commands = {"auto": classify(many), "smooth2": classify(many, *SMOOTH2)}
    costs = bench.race(commands | {"10 classes": classify(few)})
    times(costs, "auto", "smooth2")
    growth = costs["auto"].gigabytes - costs["10 classes"].gigabytes
    ratio("growth of memory, in matrices of scores", growth / (15_000 * 300 * 8 / 1e9))
    bench.require_accuracy(many, dict.fromkeys(commands, 0.9))
    bench.require_accuracy(few, {"10 classes": 0.97})


def paths(bench: Bench) -> None:
    """poisson, from a seed at each end, and cluster -k 4, on paths of 5,000 and 50,000 nodes"""
    folders = {size: bench.work / f"path-{size}" for size in (5_000, 50_000)}
    commands = {}
    for size, folder in folders.items():
        folder.mkdir(exist_ok=True)
        (folder / "edges.tsv").write_text("".join(f"{v}\t{v + 1}\n" for v in range(size - 1)))
        halves = pd.Series(np.repeat(["left", "right"], size // 2), name="label")
        halves.to_csv(folder / "labels.csv", index_label="node")
        halves.iloc[[0, -1]].to_csv(folder / "seeds.csv", index_label="node")
        commands[f"poisson {size}"] = classify(folder, "--method", "poisson")
        commands[f"cluster {size}"] = [GRAPHREG, "cluster", folder / "edges.tsv", "-qk4", "-o"]
    costs = bench.race(commands)
    for job in ("poisson", "cluster"):
        times(costs, f"{job} 50000", f"{job} 5000")
    for size, folder in folders.items():
        bench.require_accuracy(folder, {f"poisson {size}": 1})
        found = column(bench.output(f"cluster {size}"), "cluster")
        quarters = pd.crosstab(found.to_numpy(), found.index.astype(int) * 4 // size)
        share = quarters.max(axis=1).sum() / size
        bench.require(f"nodes in their cluster's quarter, of {size}", share, 0.9)


def rank(bench: Bench) -> None:
    """rank on the benchmark graph, from 1,000 seeds of one class"""
    folder, known = graph(bench, "int"), bench.work / "known.txt"
    truth = column(folder / "labels.csv")
    members = truth.index[truth == "c0"]
    known.write_text("\n".join(members[::100][:1000]))
    commands = {
        "rank": [GRAPHREG, "rank", folder / "edges.tsv", "--seeds", known, "--quiet", "-o"],
        "pagerank": [sys.executable, HERE / "pagerank.py", folder / "edges.tsv", known],
    }
    times(bench.race(commands), "rank", "pagerank")
    best = column(bench.output("rank"), "score").astype(float).nlargest(len(members))
    bench.require(f"members among the best {len(best):,}", best.index.isin(members).mean(), 0.8)


def attributes(bench: Bench) -> None:
    """auto on the benchmark graph with 32 numeric columns, beside LightGBM and predict, once"""
    folder = graph(bench, "int")
    table, many = folder / "features.csv", folder / "many-seeds.csv"
    edges, model = folder / "edges.tsv", bench.work / "both.graphreg"
    if not many.exists():
        truth, rng = pd.read_csv(folder / "labels.csv"), np.random.default_rng(0)
        classes = pd.factorize(truth["label"])[0]
        points = rng.normal(size=(len(truth), 32)) + rng.normal(0, 0.3, (10, 32))[classes]
        pd.DataFrame(points.round(4), truth["node"]).add_prefix("x").to_csv(table)
        truth.sample(100_000, random_state=0).to_csv(many, index=False)
    commands = {
        "edges": classify(folder, *LEAN),
        "both": classify(folder, *LEAN, "--features", table),
        "100000 seeds": classify(folder, *LEAN, "--features", table, seeds=many.name),
        "boosted": [sys.executable, HERE / "boosted.py", edges, table, folder / "seeds.csv"],
        "saving": classify(folder, *LEAN, "--features", table, "--save-model", model),
        "predict": [GRAPHREG, "predict", model, edges, "--features", table, *LEAN, "-q", "-o"],
    }
    costs = bench.race(commands, repeats=1)
    times(costs, "boosted", "both")
    times(costs, "predict", "both")
    times(costs, "both", "edges")
    times(costs, "100000 seeds", "both")
    bench.require_accuracy(folder, dict.fromkeys(commands, 0.999) | {"boosted": 0.95})


def regress(bench: Bench) -> None:
    """regress against classify on the benchmark graph. A seed's number is its class, with noise"""
    folder, numbers = graph(bench, "int"), bench.work / "numbers.csv"
    truth, known = (column(folder / f).str[1:].astype(int) for f in ("labels.csv", "seeds.csv"))
    (known + np.random.default_rng(0).normal(0, 0.3, len(known))).to_csv(numbers)
    command = [GRAPHREG, "regress", folder / "edges.tsv", "--labels", numbers, "-q", "-o"]
    costs = bench.race({"regress": command, "classify": classify(folder)})
    times(costs, "regress", "classify")
    ratio("regress / classify, memory", costs["regress"].gigabytes / costs["classify"].gigabytes)
    errors = column(bench.output("regress"), "value").astype(float) - truth
    bench.require("R²", 1 - (errors**2).mean() / truth.var(), 0.9)


def smooth1_large(bench: Bench) -> None:
    """smooth1 with its default mu on the benchmark graph, once"""
    folder = graph(bench, "int")
    commands = {"smooth1": SMOOTH1, "smooth2": SMOOTH2}
    costs = bench.race({k: classify(folder, *own, *LEAN) for k, own in commands.items()}, repeats=1)
    times(costs, "smooth1", "smooth2")
    bench.require_accuracy(folder, dict.fromkeys(commands, 0.97))


def huge(bench: Bench) -> None:
    """smooth2 on ten times the nodes and edges, once"""
    folders = {name: graph(bench, name) for name in ("int", "huge")}
    commands = {name: classify(folder, *SMOOTH2, *LEAN) for name, folder in folders.items()}
    costs = bench.race(commands, repeats=1)
    times(costs, "huge", "int")
    ratio("huge / int, memory", costs["huge"].gigabytes / costs["int"].gigabytes)
    for name, folder in folders.items():
        bench.require_accuracy(folder, {name: 0.97})


def classes(bench: Bench) -> None:
    """smooth2 on 200,000 nodes with 1,000 classes, once"""
    folder = graph(bench, "1000-classes")
    column(folder / "labels.csv")[50::100].to_csv(folder / "seeds.csv")  # two of every class
    bench.race({"smooth2": classify(folder, *SMOOTH2, *LEAN)}, repeats=1)
    bench.require_accuracy(folder, {"smooth2": 0.9})


def product(bench: Bench) -> None:
    """One sparse product with 10 float32 columns, against the memory's bandwidth"""
    from graphreg_cli.backends.numba.backend import NumbaBackend
    from graphreg_cli.io.readers.load import load
    from graphreg_cli.methods.smooth2 import similarity
    from graphreg_cli.options.inputs import Inputs
    from graphreg_cli.runtime.journal import Journal
    from graphreg_cli.runtime.threads import in_parallel, row_ranges

    def quickest(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, number=1, repeat=10))

    source, target = np.ones((2, 1 << 27), np.float32)
    pieces = row_ranges(len(source), 1 << 23)
    copy = quickest(lambda: in_parallel(lambda p: np.copyto(target[p], source[p]), pieces))
    bandwidth = 2 * source.nbytes / copy / 1e9

    read = load(Inputs(str(graph(bench, "int") / "edges.tsv")), Journal()).dataset.graph
    backend = NumbaBackend(read.weights, read.directed)
    s, root = similarity(backend), np.sqrt(backend.degrees("both"))
    x = backend.put(np.outer(root, np.arange(1, 11)), np.float32)
    out = np.empty_like(x)
    seconds = quickest(lambda: s(x, out=out))
    symmetric = (read.weights + read.weights.T).astype(np.float32)
    plain = min(timeit.repeat(lambda: symmetric @ x, number=1, repeat=3))
    gathered = (2 * read.edges * (4 + x[0].nbytes) + out.nbytes) / seconds / 1e9
    print(f"  copying: {bandwidth:.1f} GB/s")
    print(f"  product: {seconds * 1000:.0f} ms, {gathered:.1f} GB/s of indices and rows")
    ratio("product / copying", gathered / bandwidth)
    ratio("scipy's product / ours", plain / seconds)
    # The roots of the degrees are an eigenvector, with eigenvalue 1.
    bench.require("entries right", np.isclose(out, x, rtol=1e-4).mean(), 1)


USUAL = [integers, text, hard, relations, smooth1, evaluate, many_classes, paths, first_run]
USUAL += [rank, regress, threads, start, product]
SUITES = {suite.__name__: suite for suite in [*USUAL, attributes, smooth1_large, huge, classes]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--work", type=Path, default=HERE.parent / "out" / "bench")
    parser.add_argument("--peers", default="scipy,sknetwork", help="any of peers.py's")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another version")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for checkout in filter(None, (HERE.parent, args.beside)):
        compileall.compile_dir(checkout / "graphreg_cli", quiet=1)  # as pip did for the peers
    bench = Bench(args.work, args.repeats, args.peers.split(","), args.beside)
    for suite in [SUITES[name] for name in args.suites] or USUAL:
        print(suite.__doc__, flush=True)
        suite(bench)
    if bench.failures:
        sys.exit(f"wrong answers: {'; '.join(bench.failures)}")


if __name__ == "__main__":
    main()
