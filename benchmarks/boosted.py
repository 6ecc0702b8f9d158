"""What a user with numeric attributes would run instead: LightGBM on neighbourhood means.

    boosted.py EDGES.tsv FEATURES.csv SEEDS.csv OUT.csv

The trees see each node's columns, and their means one link away and two. Nothing is tuned.
"""

import sys

import lightgbm
import numpy as np
import pandas as pd
from scipy.sparse import coo_array


def main(edge_file, table_file, seed_file, out):
    table = pd.read_csv(table_file, engine="pyarrow").set_index("node")
    pairs = pd.read_csv(edge_file, sep="\t", header=None, engine="pyarrow")
    rows = [table.index.get_indexer(pairs[side]) for side in pairs]
    links = coo_array((np.ones(len(pairs), np.float32), rows), (len(table), len(table))).tocsr()
    links = links + links.T
    counts = links.sum(axis=1).clip(1)[:, None]
    views = [table.to_numpy(np.float32)]
    for _ in range(2):
        views.append(links @ views[-1] / counts)
    x, seeds = np.hstack(views), pd.read_csv(seed_file)
    trees = lightgbm.LGBMClassifier(verbose=-1)
    trees.fit(x[table.index.get_indexer(seeds["node"])], seeds["label"])
    pd.Series(trees.predict(x), table.index, name="label").to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
