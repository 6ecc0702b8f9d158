"""What a user would run instead of graphreg rank: personalised PageRank with SciPy.

pagerank.py EDGES.tsv KNOWN.txt OUT.csv
"""

import sys

import numpy as np
import pandas as pd
import scipy.sparse as sp

ALPHA, TOL = 0.85, 1e-6


def main():
    edge_file, known, out = sys.argv[1:]
    edges = pd.read_csv(edge_file, sep="\t", header=None, engine="pyarrow")
    codes, nodes = pd.factorize(pd.concat([edges[0], edges[1]]))
    w = sp.csr_matrix((np.ones(len(edges)), tuple(codes.reshape(2, -1))), shape=(len(nodes),) * 2)
    del edges, codes
    w = (w + w.T).tocsr()
    degree = np.asarray(w.sum(1)).ravel()

    start = nodes.isin(pd.read_csv(known, header=None)[0]).astype(float)
    start /= start.sum()
    scores, change = start, 1.0
    while change > TOL:
        before, scores = scores, ALPHA * (w @ (scores / degree)) + (1 - ALPHA) * start
        change = np.abs(scores - before).sum()
    order = np.argsort(-scores)
    pd.DataFrame({"node": nodes[order], "score": scores[order]}).to_csv(out, index=False)


if __name__ == "__main__":
    main()
