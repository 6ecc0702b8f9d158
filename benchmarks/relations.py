"""The accuracy of `graphreg classify` on several relations, beside one file merged by hand.

    python benchmarks/relations.py DATA [--draws 3] [--first-draw 0]

DATA holds a folder for each data set, with labels.csv and a .csv.gz file for each relation, whose
header names its two kinds of node. The last word of SOURCE.txt is the kind that has labels. The
column "with noise" adds a relation of random edges, as many as all the others have.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import TEXT, classify, draw_seeds


def runs(folder: Path, draws: range, scratch: Path) -> Iterator[dict[str, object]]:
    files, own = (
        sorted(folder.glob("*.csv.gz")),
        (folder / "SOURCE.txt").read_text().split()[-1][:-1],
    )
    tables = [pd.read_csv(file, **TEXT) for file in files]
    truth = pd.read_csv(folder / "labels.csv", **TEXT).set_index("node")["label"]
    via = sorted({f"--via={kind}" for table in tables for kind in table if kind != own})

    merged, noise = scratch / "merged.csv", scratch / "noise.csv"
    named = (t.apply(lambda ids: ids if ids.name == own else ids.name + ":" + ids) for t in tables)
    edges = pd.concat(table.set_axis(["source", "target"], axis=1) for table in named)
    edges.to_csv(merged, index=False)
    ends = np.random.default_rng(0).choice(truth.index, edges.shape)
    pd.DataFrame(ends, columns=edges.columns).to_csv(noise, index=False)

    ways = {
        "graphreg": [*files, *via],
        "merged": [merged, "--undirected"],
        "with noise": [*files, noise, *via],
    }
    for budget in ("5/class", "10%"):
        for draw in draws:
            seeds = draw_seeds(truth, budget, draw)
            rest, row = truth.drop(seeds.index), {"data": folder.name, "seeds": budget}
            for name, source in ways.items():
                labels = classify([*map(str, source)], seeds.reset_index())[0]["label"]
                row[name] = 100 * np.mean(labels.reindex(rest.index) == rest)
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--first-draw", type=int, default=0)
    args = parser.parse_args()
    draws = range(args.first_draw, args.first_draw + args.draws)
    folders = sorted(path.parent for path in args.data.glob("*/labels.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for folder in folders for row in runs(folder, draws, Path(scratch))]
    table = pd.DataFrame(rows).groupby(["data", "seeds"], sort=False).mean()
    print(table.round(1), table.mean().round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
