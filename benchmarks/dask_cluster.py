"""Memory, traffic and time on a Dask cluster of processes on this machine. Needs Linux.

    python benchmarks/dask_cluster.py FOLDER [--only memory|traffic|time] [--graph GRAPH]

FOLDER keeps the generated graphs, so a second run starts at once. GRAPH is the output of
make_graph.py at its default size. Traffic is read off the loopback interface, so nothing else
should be using that.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np
import psutil
import pyarrow as pa
from make_graph import COMMUNITY, draw_edges
from pyarrow import parquet

NODES, CLASSES, SHARDS, DRAWN_PER_SHARD = 200_000, 10, 20, 2_000_000
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def make_shards(folder):
    """Many edges a node, as it is the edges that a cluster shares out."""
    if (folder / "seeds.csv").exists():
        return
    rng = np.random.default_rng(0)
    for shard in range(SHARDS):
        sources, targets = draw_edges(rng, NODES, DRAWN_PER_SHARD, CLASSES)
        table = pa.table({"source": sources, "target": targets})
        parquet.write_table(table, folder / f"part-{shard:02}.parquet")
    seeds = rng.choice(NODES, NODES // 100, replace=False)
    rows = "".join(f"{node},c{node // COMMUNITY % CLASSES}\n" for node in seeds)
    (folder / "seeds.csv").write_text("node,label\n" + rows)


@contextmanager
def cluster(workers, limit):
    """Yields the address, and the scheduler's and the workers' processes."""
    with TemporaryDirectory() as scratch, ExitStack() as stack:

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        def await_line(process, pattern):
            return next(filter(None, (re.search(pattern, line) for line in process.stderr)))

        scheduler = start("scheduler", "--port", "0")
        address = await_line(scheduler, r"Scheduler at:\s+(\S+)")[1]
        options = "--nthreads", "1", "--memory-limit", f"{limit}MB", "--local-directory", scratch
        processes = [start("worker", address, "--no-nanny", *options) for _ in range(workers)]
        for process in processes:
            await_line(process, "Registered to")
        for process in (scheduler, *processes):  # a full pipe would stop it
            Thread(target=process.stderr.read, daemon=True).start()
        yield address, [scheduler, *processes]


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 // 10**6


def classify(edges, seeds, *options, others=(), limit=float("inf")):
    """Seconds, bytes on loopback, each process's peak, and the summary. Enforces the limit."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "graphreg_cli", "classify", edges, "--labels", seeds]
        command += ["--method", "directed", "-o", f"{scratch}/out/", *options]
        began, sent = time.perf_counter(), loopback_bytes()
        client = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        peaks = dict.fromkeys([client, *others], 0)
        while client.poll() is None:
            for process in peaks:
                with suppress(OSError, TypeError):  # it has just ended
                    peaks[process] = peak_megabytes(process)
            if max(peaks.values()) > limit:
                client.kill()
            time.sleep(0.05)
        seconds, file = time.perf_counter() - began, Path(scratch, "out.summary.json")
        summary = json.loads(file.read_text()) if file.exists() else {"status": "killed"}
        return seconds, loopback_bytes() - sent, list(peaks.values()), summary


def loopback_bytes():
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def memory(folder, limit):
    print(f"Peak MB of the client, the scheduler and each worker. The limit is {limit} MB.")
    for pattern, workers in (("*", 0), ("*", 2), ("*", 4), ("0[0-4]", 2)):
        files = folder / f"part-{pattern}.parquet", folder / "seeds.csv"
        if workers:
            with cluster(workers, limit) as (address, others):
                run = classify(*files, "--scheduler", address, others=others, limit=limit)
        else:
            run = classify(*files)  # left to finish, to show what it needs
        seconds, _, peaks, summary = run
        edges = summary.get("graph", {}).get("edges", 0)
        print(
            f"  {workers} workers, {edges:,} edges: {peaks}, {seconds:.0f} s, {summary['status']}"
        )


def traffic(folder):
    print("MB an iteration: the difference between two runs that stop early")
    files = folder / "part-00.parquet", folder / "seeds.csv"
    for workers in (2, 4):
        with cluster(workers, 0) as (address, _):
            options = "--scheduler", address, "--alpha", "0.99", "--max-iter"
            few, more = (classify(*files, *options, count) for count in ("2", "6"))
        assert more[3]["status"] == "error", "it converged, and went on to other work"
        steps = more[3]["solver"]["iterations"] - few[3]["solver"]["iterations"]
        measured = (more[1] - few[1]) / steps
        model = (3 * workers - 1) * NODES * CLASSES * 4
        print(f"  {workers} workers: {measured / 1e6:.1f}, and by the model {model / 1e6:.1f}")


def timing(graph):
    if not (graph / "seeds.csv").exists():
        script = Path(__file__).with_name("make_graph.py")
        subprocess.run([sys.executable, script, graph], check=True)
    files = graph / "edges.tsv", graph / "seeds.csv"
    classify(*files)  # compiles the kernels
    here, there = classify(*files), classify(*files, "--scheduler", "local")
    print(f"One process: {here[0]:.1f} s {here[3]['timings']}")
    print(f"--scheduler local: {there[0]:.1f} s {there[3]['timings']}, client {there[2][0]} MB")
    print(f"Ratio: {there[0] / here[0]:.1f} ({here[3]['status']}, {there[3]['status']})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["memory", "traffic", "time"])
    parser.add_argument("--graph", type=Path)
    parser.add_argument("--limit", type=int, default=1200, help="MB a process")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.only != "time":
        make_shards(given.folder)
    if given.only in (None, "memory"):
        memory(given.folder, given.limit)
    if given.only in (None, "traffic"):
        traffic(given.folder)
    if given.only in (None, "time"):
        timing(given.graph or given.folder / "million")


if __name__ == "__main__":
    main()
