"""Time and memory of whole processes, file to file, beside the peers in the same run.

    speed.py [SUITE ...] [--repeats 3] [--work FOLDER] [--beside CHECKOUT]

Contenders take turns, so that a slow spell of the machine falls on all of them. A time is the
median of the repeats, and a memory figure the largest. Graphs are made once, in the work folder.
With --beside, the graphreg in another checkout takes a turn after each run of this one.
"""

import argparse
import json
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
GRAPHREG = str(Path(sys.executable).with_name("graphreg"))
GRAPHS = {
    "int": [],
    "text": ["--text-ids"],
    "small": ["--nodes", 100_000, "--edges", 1_000_000, "--classes", 2],
    "huge": ["--nodes", 10_000_000, "--edges", 100_000_000],
    "classes": ["--nodes", 200_000, "--edges", 2_000_000, "--classes", 1000],
}
SMOOTH2 = ["--method", "smooth2", "--alpha", 0.9]
LEAN = [*SMOOTH2, "--no-scores"]

Command = list[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    stages: dict[str, float]


@dataclass(frozen=True)
class Bench:
    work: Path
    repeats: int
    peers: list[str]
    beside: Path | None

    def graph(self, name: str) -> Path:
        folder = self.work / name
        if not (folder / "labels.csv").exists():
            run([sys.executable, HERE / "make_graph.py", folder, *GRAPHS[name]])
        return folder

    def ours(self, folder: Path, *options: object) -> Command:
        files = [folder / "edges.tsv", "--labels", folder / "seeds.csv"]
        return [GRAPHREG, "classify", *files, "--quiet", *options, "-o"]

    def peer(self, folder: Path, name: str) -> Command:
        return [sys.executable, HERE / "peers.py", name, folder / "edges.tsv", folder / "seeds.csv"]

    def output(self, name: str) -> Path:
        return self.work / f"{name.replace(' ', '-')}.csv"

    def race(self, commands: dict[str, Command], repeats: int = 0) -> dict[str, Cost]:
        """Each command gets its output file as a last argument."""
        twins = {name: f"{name} beside" for name in commands if commands[name][0] == GRAPHREG}
        if self.beside:
            own, commands = commands, {}
            for name, command in own.items():
                commands[name] = command
                if name in twins:
                    commands[twins[name]] = [
                        sys.executable,
                        "-c",
                        other_main(self.beside),
                        *command[1:],
                    ]
        runs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(repeats or self.repeats):
            for name, command in commands.items():
                summary = self.output(name).with_suffix(".summary.json")
                seconds, gigabytes = run([*command, self.output(name)])
                stages = json.loads(summary.read_text())["timings"] if summary.exists() else {}
                runs[name].append(Cost(seconds, gigabytes, stages))
        costs = {}
        for name, own in runs.items():
            times = sorted(cost.seconds for cost in own)
            stages = {s: statistics.median(cost.stages[s] for cost in own) for s in own[0].stages}
            cost = Cost(statistics.median(times), max(cost.gigabytes for cost in own), stages)
            parts = "  ".join(f"{stage} {seconds:.2f}" for stage, seconds in stages.items())
            spread = f"({times[0]:.2f} to {times[-1]:.2f})"
            print(
                f"  {name:<22}{cost.seconds:8.3f} s {spread:<18}{cost.gigabytes:6.2f} GB  {parts}"
            )
            costs[name] = cost
        for name, twin in twins.items() if self.beside else ():
            ours, theirs = costs[name], costs.pop(twin)
            files = self.output(name), self.output(twin)
            print(
                f"  {name} / beside: time {ours.seconds / theirs.seconds:.2f},"
                f" memory {ours.gigabytes / theirs.gigabytes:.2f}"
                + (f", labels equal {self.agreement(*files):.4%}" if files[0].exists() else "")
            )
        return costs

    def agreement(self, one: Path, other: Path) -> float:
        import pandas as pd

        options = {"usecols": ["node", "label"], "index_col": "node", "dtype": str}
        first, second = (pd.read_csv(path, **options)["label"] for path in (one, other))
        return float((first == second.reindex(first.index)).mean())

    def against_peers(self, name: str, more: dict[str, list[object]]) -> dict[str, Cost]:
        folder = self.graph(name)
        ours = {
            key: self.ours(folder, *options) for key, options in {"smooth2": LEAN, **more}.items()
        }
        self.race({"warm-up": ours["smooth2"]}, repeats=1)  # compiles, if that is still to do
        costs = self.race(ours | {peer: self.peer(folder, peer) for peer in self.peers})
        costs["fastest"] = min((costs[peer] for peer in self.peers), key=lambda c: c.seconds)
        leanest = min(costs[peer].gigabytes for peer in self.peers)
        ratio("fastest peer / smooth2, time", costs["fastest"].seconds / costs["smooth2"].seconds)
        ratio("smooth2 / leanest peer, memory", costs["smooth2"].gigabytes / leanest)
        if "scipy" in self.peers:
            same = self.agreement(self.output("scipy"), self.output("smooth2"))
            print(f"  labels equal to scipy's: {same:.4%}")
        return costs


def other_main(checkout: Path) -> str:
    path = f"import sys; sys.path.insert(0, {str(checkout.resolve())!r})"
    return f"{path}; from graphreg_cli.cli.main import main; main()"


def run(command: Command) -> tuple[float, float]:
    """Wall time and peak memory. A launcher keeps this process's own memory out of the figure."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", launcher, *map(str, command)])
    seconds, peak = map(float, printed.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def ratio(what: str, value: float) -> None:
    print(f"  {what}: {value:.2f}")


def integers(bench: Bench) -> None:
    """1M nodes, 9.3M edges, 10 classes, integer ids"""
    more = {
        "with scores": SMOOTH2,
        "directed": ["--method", "directed", "--no-scores"],
        "auto": ["--no-scores"],
    }
    costs = bench.against_peers("int", more)
    for name in ("with scores", "directed"):
        ratio(f"{name} / smooth2", costs[name].seconds / costs["smooth2"].seconds)
    ratio("auto / fastest peer", costs["auto"].seconds / costs["fastest"].seconds)
    for name in ("smooth2", "auto"):
        right = bench.agreement(bench.graph("int") / "labels.csv", bench.output(name))
        print(f"  accuracy of {name}: {right:.2%}")


def text(bench: Bench) -> None:
    """The same graph with text ids"""
    bench.against_peers("text", {})


def threads(bench: Bench) -> None:
    """One thread against two, with more repeats: a busy host slows a single run by a third"""
    folder = bench.graph("int")
    commands = {f"threads {n}": bench.ours(folder, *LEAN, "--threads", n) for n in (1, 2)}
    one, two = (cost.stages["solve"] for cost in bench.race(commands, 3 * bench.repeats).values())
    ratio("solve, one thread / two", one / two)


def start(bench: Bench) -> None:
    """Starting up, and the sample graph"""
    bare = {"import click": [sys.executable, "-c", "import click"]}
    costs = bench.race(bare | {flag: [GRAPHREG, flag] for flag in ("--help", "--version")}, 21)
    for flag in ("--help", "--version"):
        ratio(f"{flag} / import click", costs[flag].seconds / costs["import click"].seconds)
    sample = HERE.parent / "sample_data"
    ours = {"sample auto": bench.ours(sample), "sample smooth2": bench.ours(sample, *SMOOTH2)}
    costs = bench.race(ours | {"sample scipy": bench.peer(sample, "scipy")}, 21)
    for name in ours:
        ratio(f"{name} / scipy", costs[name].seconds / costs["sample scipy"].seconds)


def smooth1(bench: Bench) -> None:
    """100,000 nodes, 1M edges, two classes"""
    folder = bench.graph("small")
    commands = {"smooth1": bench.ours(folder, "--method", "smooth1", "--mu", 10)}
    bench.race({"warm-up": commands["smooth1"]}, repeats=1)
    costs = bench.race(commands | {"smooth2": bench.ours(folder, *SMOOTH2)})
    ratio("smooth1 / smooth2", costs["smooth1"].seconds / costs["smooth2"].seconds)


def rank(bench: Bench) -> None:
    """rank on the 1M-node graph, from 1,000 seeds of one class"""
    folder, known = bench.graph("int"), bench.work / "known.txt"
    rows = (row.split(",") for row in (folder / "labels.csv").read_text().splitlines())
    known.write_text("".join([f"{node}\n" for node, label in rows if label == "c0"][::100][:1000]))
    ours = [GRAPHREG, "rank", folder / "edges.tsv", "--seeds", known, "--quiet", "-o"]
    peer = [sys.executable, HERE / "pagerank.py", folder / "edges.tsv", known]
    bench.race({"warm-up": ours}, repeats=1)
    costs = bench.race({"rank": ours, "pagerank": peer})
    ratio("rank / pagerank, time", costs["rank"].seconds / costs["pagerank"].seconds)


def smooth1_large(bench: Bench) -> None:
    """smooth1 on the 1M-node graph, once"""
    options = "--method", "smooth1", "--mu", 10, "--no-scores"
    bench.race({"smooth1": bench.ours(bench.graph("int"), *options)}, repeats=1)


def attributes(bench: Bench) -> None:
    """auto on the 1M-node graph: alone, with 32 numeric columns, and with 100,000 seeds, once"""
    import numpy as np
    import pandas as pd

    folder = bench.graph("int")
    table, many = folder / "features.csv", folder / "many-seeds.csv"
    if not many.exists():
        truth, rng = pd.read_csv(folder / "labels.csv"), np.random.default_rng(0)
        classes = pd.factorize(truth["label"])[0]
        points = rng.normal(size=(len(truth), 32)) + rng.normal(0, 0.3, (10, 32))[classes]
        pd.DataFrame(points.round(4), truth["node"]).add_prefix("x").to_csv(table)
        truth.sample(100_000, random_state=0).to_csv(many, index=False)
    alone, described = bench.ours(folder, "--no-scores"), ["--no-scores", "--features", table]
    both = bench.ours(folder, *described)
    more = [many if part == folder / "seeds.csv" else part for part in both]
    bench.race({"warm-up": both}, repeats=1)
    costs = bench.race({"edges": alone, "both": both, "100000 seeds": more}, repeats=1)
    ratio("both / edges", costs["both"].seconds / costs["edges"].seconds)
    ratio("100,000 seeds / 10,000", costs["100000 seeds"].seconds / costs["both"].seconds)
    for name in costs:
        right = bench.agreement(folder / "labels.csv", bench.output(name))
        print(f"  accuracy with {name}: {right:.2%}")


def huge(bench: Bench) -> None:
    """Ten times the nodes and edges, once"""
    commands = {name: bench.ours(bench.graph(name), *LEAN) for name in ("int", "huge")}
    bench.race({"warm-up": commands["int"]}, repeats=1)
    costs = bench.race(commands, repeats=1)
    ratio("time", costs["huge"].seconds / costs["int"].seconds)
    ratio("memory", costs["huge"].gigabytes / costs["int"].gigabytes)


def classes(bench: Bench) -> None:
    """200,000 nodes, 1,000 classes, once"""
    folder = bench.graph("classes")
    header, *rows = (folder / "labels.csv").read_text().splitlines()
    (folder / "seeds.csv").write_text("\n".join([header, *rows[50::100]]))  # two of every class
    bench.race({"smooth2": bench.ours(folder, *LEAN)}, repeats=1)


def product(bench: Bench) -> None:
    """One sparse product with 10 float32 columns, against the memory's bandwidth"""
    import numpy as np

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

    graph = load(Inputs(str(bench.graph("int") / "edges.tsv")), Journal()).dataset.graph
    s = similarity(NumbaBackend(graph.weights, graph.directed))
    x, out = np.ones((2, graph.size, 10), np.float32)
    seconds = quickest(lambda: s(x, out=out))
    symmetric = (graph.weights + graph.weights.T).astype(np.float32)
    plain = min(timeit.repeat(lambda: symmetric @ x, number=1, repeat=3))
    gathered = (2 * graph.edges * (4 + x[0].nbytes) + out.nbytes) / seconds / 1e9
    print(f"  copying: {bandwidth:.1f} GB/s")
    print(f"  product: {seconds * 1000:.0f} ms, {gathered:.1f} GB/s of indices and rows")
    ratio("product / copying", gathered / bandwidth)
    ratio("scipy's product / ours", plain / seconds)


USUAL = [integers, text, rank, threads, start, smooth1, product]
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
    bench = Bench(args.work, args.repeats, args.peers.split(","), args.beside)
    for suite in [SUITES[name] for name in args.suites] or USUAL:
        print(suite.__doc__, flush=True)
        suite(bench)


if __name__ == "__main__":
    main()
