"""Labels, memory and traffic on a Dask cluster of processes on this machine. Needs Linux.

    python benchmarks/dask_cluster.py FOLDER [--only memory|traffic|sample] [--jobs auto rank ...]
        [--nodes SMALL LARGE] [--workers 2 4 ...]

FOLDER keeps the generated graphs, and the model of the job `related`, which `predict` needs.
Traffic is read off the loopback interface, so nothing else should be using that.
The exit status is 1 if a check fails.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from support.clusters import Cluster  # noqa: E402

SMALL, LARGE, BILLION = 200_000, 2_000_000, 10**9
JOBS = {
    "auto": "classify edges.tsv --labels seeds.csv",
    "noisy": "classify edges.tsv --labels noisy.csv",
    "smooth2": "classify edges.tsv --labels seeds.csv --method smooth2",
    "poisson": "classify edges.tsv --labels seeds.csv --method poisson",
    "rank": "rank edges.tsv --seeds known.csv",
    "related": "classify paid.csv logins.csv --via device --labels seeds.csv --save-model model",
    "predict": "predict model paid.csv logins.csv",
    "regress": "regress edges.tsv --labels numbers.csv",
    "features": "classify edges.tsv --features table.csv --labels seeds.csv",
}
TOP, SAMPLE = 1000, HERE.parent / "sample_data"


class Run(NamedTuple):
    table: pd.DataFrame
    seconds: float
    traffic: int
    peaks: list[int]
    """In bytes: the client's, and then each worker's."""


def graph(work, nodes):
    """Ten edges drawn for each node, ten classes, and 1% of the nodes as seeds."""
    folder = work / str(nodes)
    if not (folder / "table.csv").exists():
        sizes = "--nodes", str(nodes), "--edges", str(10 * nodes)
        subprocess.run([sys.executable, HERE / "make_graph.py", folder, *sizes], check=True)
        seeds = pd.read_csv(folder / "seeds.csv")
        seeds.node[seeds.label == "c0"].to_csv(folder / "known.csv", index=False)
        # With a fifth of the labels mixed up, auto cannot stop early and tries every channel.
        seeds.loc[::5, "label"] = np.roll(seeds.label[::5], 1)
        seeds.to_csv(folder / "noisy.csv", index=False)
        further_inputs(folder)
    return folder


def further_inputs(folder):
    """Uneven weights, devices that ten nodes of a class share, numbers, and four columns."""
    rng, truth = np.random.default_rng(0), pd.read_csv(folder / "labels.csv")
    classes, count = truth.label.str[1:].astype(int), len(truth)
    edges = pd.read_csv(folder / "edges.tsv", sep="\t", names=["source", "target"])
    tables = {
        "paid": edges.assign(weight=1 + rng.lognormal(3, 1.5, len(edges)).astype(int)),
        "logins": truth[["node"]].assign(
            device=classes + 10 * rng.integers(count // 100, size=count)
        ),
        "numbers": truth.assign(label=classes + rng.normal(size=count)).sample(
            count // 100, random_state=0
        ),
        "table": truth[["node"]].assign(
            **{x: (classes + 3 * rng.normal(size=count)).round(2) for x in "abcd"}
        ),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)


@contextmanager
def cluster_of(workers):
    with TemporaryDirectory() as scratch, Cluster(Path(scratch)) as cluster:
        cluster.add_workers(workers, "--memory-limit", "0")
        yield cluster


def run(folder, job, cluster=None):
    with TemporaryDirectory() as scratch:
        command = [
            sys.executable,
            "-m",
            "graphreg_cli",
            *JOBS[job].split(),
            "-o",
            f"{scratch}/out/",
        ]
        command += ["--scheduler", cluster.address] if cluster else []
        sent, client = loopback_bytes(), subprocess.Popen(command, cwd=folder)
        peaks = dict.fromkeys([client, *(cluster.workers if cluster else [])], 0)
        while client.poll() is None:
            for process in peaks:
                with suppress(OSError, TypeError):  # it has just ended
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peaks[process] = int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024
            time.sleep(0.05)
        if client.returncode:
            sys.exit(f"{job} failed")
        sent, summary = loopback_bytes() - sent, Path(scratch, "out.summary.json")
        parts = sorted(Path(scratch).glob("out/part-*"))
        table = pd.concat(pd.read_csv(part, usecols=[0, 1], index_col=0) for part in parts)
        seconds = json.loads(summary.read_text())["timings"]["total"]
        return Run(table, seconds, sent, [*peaks.values()])


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def check(what, passed):
    print(f"  {what}" + "  FAILED" * (not passed))
    return passed


def same_answer(folder, job, here, there):
    if job == "rank":
        first, second = (set(t.index[t["rank"] <= TOP]) for t in (here, there))
        shared = len(first & second) / TOP
        return check(f"the top {TOP:,} agree on {shared:.1%}", shared >= 0.99)
    if job == "regress":
        gap = (here.value - there.value).abs().max() / here.value.std()
        return check(f"the values differ by at most {gap:.2g} of their deviation", gap < 0.01)
    truth = pd.read_csv(folder / "labels.csv", index_col=0).label
    here, there = (table.label.reindex(truth.index).fillna("") for table in (here, there))
    agreed, right, also_right = (
        (here == there).mean(),
        (here == truth).mean(),
        (there == truth).mean(),
    )
    what = f"labels agree on {agreed:.4%}; {right:.3%} are right here, and {also_right:.3%} there"
    return check(what, agreed >= 0.999 and abs(right - also_right) <= 0.001)


def memory(work, job, small, large):
    """Yields whether each check passed."""
    clients = []
    for nodes in (small, large):
        folder = graph(work, nodes)
        with cluster_of(2) as cluster:
            here, there = run(folder, job), run(folder, job, cluster)
        alone, client, *workers = (round(peak / 1e6) for peak in here.peaks + there.peaks)
        print(f"{job}, {nodes:,} nodes")
        print(f"  one process: {here.seconds:.1f} s, {alone:,} MB")
        print(f"  cluster: {there.seconds:.1f} s, client {client:,} MB, workers {workers} MB")
        yield same_answer(folder, job, here.table, there.table)
        clients.append(there.peaks[0])
    growth = (clients[1] - clients[0]) / (large - small)
    yield check(f"the client grows by {growth:.1f} bytes a node", growth < 50)


def sample():
    """On a small graph, `auto` should take little longer than the simplest method."""
    with cluster_of(2) as cluster:
        runs = [
            [run(SAMPLE, job, cluster).seconds for job in ("auto", "smooth2")] for _ in range(6)
        ]
    auto, smooth2 = np.median(runs[1:], axis=0)  # The first ones warm the workers up.
    what = f"on the sample, auto takes {auto:.2f} s, which is {auto / smooth2:.2f} times smooth2"
    return check(what, auto <= 1.6 * smooth2)


def copies(degrees, workers):
    """How many other workers hold a neighbour of the average node, and so are sent its row."""
    return (workers - 1) * np.mean(1 - (1 - 1 / workers) ** degrees)


def traffic(work, job, nodes, counts):
    """A whole run's traffic has a fixed part for each node, and one for each copy of its row."""
    folder = graph(work, nodes)
    edges = np.sort(pd.read_csv(folder / "edges.tsv", sep="\t", header=None).to_numpy(), axis=1)
    degrees, measured = np.bincount(np.unique(edges, axis=0).ravel()), []
    for workers in counts:
        with cluster_of(workers) as cluster:
            measured.append(run(folder, job, cluster).traffic / nodes)
    line = np.polynomial.Polynomial.fit([copies(degrees, w) for w in counts], measured, 1).convert()
    print(f"{job}: {line.coef[0]:,.0f} bytes a node, and {line.coef[1]:,.0f} for each copy")
    for workers, own in zip(counts, measured, strict=True):
        each = copies(degrees, workers)
        print(
            f"  {workers} workers: {each:.2f} copies, {own:,.0f} bytes; by that {line(each):,.0f}"
        )
    for workers in (32, 64, 128):
        total = BILLION * line(each := copies(degrees, workers))
        minutes = total / workers / (25e9 / 8) / 60
        print(
            f"  a billion nodes on {workers} workers: {each:.1f} copies, {total / 1e12:.0f} TB,"
            f" {minutes:.0f} minutes at 25 Gbit/s each"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["memory", "traffic", "sample"])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--nodes", nargs=2, type=int, default=[SMALL, LARGE])
    parser.add_argument("--workers", nargs="+", type=int, default=[2, 4, 12])
    given, checks = parser.parse_args(), []
    for job in given.jobs:
        if given.only in (None, "memory"):
            checks += memory(given.folder, job, *given.nodes)
        if given.only in (None, "traffic"):
            traffic(given.folder, job, given.nodes[0], given.workers)
    if given.only in (None, "sample"):
        checks.append(sample())
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
