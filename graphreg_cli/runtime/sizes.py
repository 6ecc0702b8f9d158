"""Every switch on size: the thresholds at which the code takes another path, or does less work.

A few more nodes or seeds must never change an answer much. So each switch is either harmless, with
the same answer on both sides, or gradual. The tests cross every one of them.
"""

# The default method.


# Reading, solving and drawing.

COMPILED_FROM_EDGES = 500_000
"""From this many edges, compiled kernels number the ids and multiply by the graph. With fewer,
NumPy, SciPy and Arrow finish before numba has loaded. Harmless: the ids get the same numbers, and
both back ends solve to the same tolerance."""

RESOLVED_UP_TO_NODES = 1000
"""A component of up to this many nodes is solved again on its own if one of its labels is in doubt.
A larger one is refined with the whole graph. Harmless: both ways certify the exact labels."""

CAUTIOUS_UP_TO_ENTRIES = 20_000
"""Up to this many entries of W, Poisson learning bounds its error rigorously behind links that are
only moderately weak, because that costs next to nothing. Harmless: a larger graph still has its
residual checked, and is solved again if that check fails."""

APPROXIMATE_FROM_POINTS = 30_000
"""From this many distinct points, the neighbour search is approximate. With fewer, the exact search
takes a few seconds. Nearly harmless: it is tuned to find at least 96% of the true neighbours, and
those that it misses are replaced by points that are almost as near."""

TREE_UP_TO_COLUMNS = 10
"""Up to this many columns, a k-d tree finds the neighbours. With more, it can be slower than
comparing all pairs. Harmless: both searches are exact."""

COPIES_LINKED_UP_TO_LINKS = 1_000_000
"""If identical rows would take a feature graph past this many links, and more than double them,
then one copy of each point carries the links of all its copies. Nearly harmless: the total weight
between any two points stays the same."""

DRAWN_UP_TO_NODES = 2000
"""The report draws all of a graph with up to this many linked nodes, and a sample of this many from
a larger one. Harmless: it changes only the picture, and the caption says which it is."""

DRAWN_UP_TO_EDGES = 1500
"""Up to this many linked pairs, the picture has every edge. With more, it has only each node's
strongest. Harmless: the layout is the same, and the caption says how many are drawn."""
