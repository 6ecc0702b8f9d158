"""Time `graphreg diff` on two results whose rows are in different orders, and check its count.

python benchmarks/diff.py [ROWS [FORMAT...]]
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pyarrow as pa
from scipy.sparse import eye_array

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.graph import Graph
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput

CLASSES = list("abcde")


def main(rows: int, forms: list[str]) -> None:
    rng = np.random.default_rng(0)
    ids = pa.array([f"acct-{n:08x}" for n in rng.permutation(rows)], pa.large_string())
    dataset = Dataset({"next": Graph(ids, eye_array(rows, k=1, format="csr"), directed=True)})
    old = rng.integers(len(CLASSES), size=rows)
    new = np.where(rng.random(rows) < 0.03, 0, old)
    for form in forms:
        for name, classes in ("old", old), ("new", new):
            columns = {"node": ids, "label": pa.array(CLASSES).take(classes)}
            columns |= {"confidence": rng.random(rows), "status": pa.repeat("predicted", rows)}
            columns |= {f"score_{label}": rng.random(rows) for label in CLASSES}
            file = Destination(f"{name}.{form}")
            TableOutput(file).write(pa.table(columns).take(rng.permutation(rows)), False, dataset)
            file.publish()
        command = [sys.executable, "-m", "graphreg_cli", "diff", f"old.{form}", f"new.{form}"]
        start, before = time.perf_counter(), sum(os.times()[2:4])
        printed = subprocess.check_output([*command, "--json", "-o", "changes.csv"])
        wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
        assert json.loads(printed)["counts"]["changed"] == np.sum(old != new)
        print(f"{form:8} {wall:6.1f} s, {cpu:6.1f} s of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        size = int(sys.argv[1]) if sys.argv[1:] else 10**6
        main(size, sys.argv[2:] or ["csv", "parquet", "jsonl", "graphml"])
