"""Every switch on size: the thresholds at which the code takes another path, or does less work.

A few more nodes or seeds must never change an answer much. So each switch is either harmless, with
the same answer on both sides, or gradual. The tests cross every one of them.
"""

# The default method.

PRUNED_FROM_EDGES = 500_000
"""From this many edges, or ten times as many edges × classes, `auto` hides half as many seeds and
leaves out the channels that those show to be needless. `evaluate` and `smooth1` test fewer
too. Harmless: those seeds bound the loss."""

FINE_FOLDS_UP_TO_ENTRIES = 2_000_000
"""Up to this many entries of W, the seeds of a rare class are hidden in nine folds, not five.
Harmless: more folds only make the result depend less on `--random-seed`."""

FULL_SIZE_UP_TO_NODES = 200_000
"""Beyond this many nodes, the forest, the kernel's landmarks, the spectral axes and the folds of a
ranking shrink in proportion, each down to a floor. Gradual: see `model_size`."""

MOST_CLASSES_IN_PAIRS = 50
"""With more classes, nothing is learnt about each pair of them, and no forest is grown. Harmless:
such models are by then far behind the others, so the blend would give them little weight."""

FAVOURITE_UP_TO_SEEDS = 500
"""With more seeds, no hypothesis is sought to favour. Harmless: hidden seeds would overrule it."""

FAVOURITE_FROM_NODES = 100
"""With fewer nodes, any sign against communities may be an accident, so none is sought. With six
seeds or more this is harmless, as the hidden seeds then decide."""

ALL_CHANNELS_FROM_SEEDS = 100
"""With fewer hidden seeds, no blend of every channel is tried. Harmless: it would not win."""

CALIBRATED_FROM_SEEDS = 100
"""With fewer hidden seeds, probabilities get no ceiling, and are not called calibrated. Harmless:
a ceiling moves no label."""

TREES_FROM_SEEDS_A_CLASS = 50
"""With fewer seeds for each class on average, no trees are boosted. Harmless: they would get next
to no weight."""

TREES_UP_TO_CLASSES = 12
"""The trees' cost grows with the square of the number of classes. Not harmless if rules decide
among more classes than this. With 5 to 8 classes, the trees add under a point on the boards."""

MOST_EXAMPLES = 3000
"""A blend is fitted on this many seeds of a fold at most, and `evaluate` tests a larger fold by a
fit of its own. Harmless: a blend has few weights, so more seeds would only cost time."""

SHORT_REACH_FROM_SEEDS_A_CLASS = 100
"""From this many seeds for each class on average, `region` reaches less far if a seed is close to
nearly every node. Nearly harmless: the short reach is as accurate or more so, but has lost 2 points
on a spatial graph in which every node also links to a few hubs."""

LOOSE_FROM_SEEDS_A_CLASS = 500
"""From this many seeds in each class, solves are looser. Harmless: little rests on faint scores."""

SPARE_SEEDS = 300
"""If this many seeds outside the largest class are never hidden, the graph is chosen once, from the
seeds that are never hidden. Otherwise each batch of folds chooses its own. Harmless: neither way
lets a tested seed take part."""

THOROUGH_UP_TO_ENTRIES = 50_000
"""Up to this many entries of W, the relations are weighed for more batches of folds, and with more
passes. Harmless: the final fit weighs them in the same way on both sides."""

MOST_DATED_ROWS = 100_000
"""A model of events is fitted on a sample of this many dated labels. All of them are still spread
over the graph. Not harmless for a class that is rarer than about one label in a thousand."""

MOST_DENSE_CATEGORIES = 32
"""A column with more categories is kept sparse. Harmless: `columns` sees every one either way."""

MOST_DENSE_FEATURES = 256
"""More dense features than this are reduced to principal components, as sparse ones always are.
Harmless: `columns` and the learners of a node's own row still see each by itself."""

INDEXED_FROM_NEW_ROWS = 20
"""Fewer new rows are compared with every fitted one, which finds the same neighbours sooner."""


def model_size(most: int, least: int, nodes: int) -> int:
    """The size of a model whose cost grows with the number of nodes."""
    return max(least, min(most, round(most * FULL_SIZE_UP_TO_NODES / nodes)))


# Reading, solving and drawing.

COMPILED_FROM_EDGES = 500_000
"""From this many edges, compiled kernels number the ids and multiply by the graph. With fewer,
NumPy, SciPy and Arrow finish before numba has loaded. Harmless: the ids get the same numbers, and
both back ends solve to the same tolerance."""

SHARED_FROM_ENTRIES = 200_000
"""With fewer nodes and entries of W than this, and under ten times as many scores and cells, a
cluster's client solves alone: a product takes less time than a round trip. Harmless: only the
rounding of sums differs."""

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

AUDITED_UP_TO_EDGES = 2_000_000
"""`audit` fits once for each fold, so it takes from ten folds down to three to keep edges × folds
within this. Gradual: each fold less hides a few more seeds at a time."""

DRAWN_UP_TO_NODES = 2000
"""The report draws all of a graph with up to this many linked nodes, and a sample of this many from
a larger one. Harmless: it changes only the picture, and the caption says which it is."""

DRAWN_UP_TO_EDGES = 1500
"""Up to this many linked pairs, the picture has every edge. With more, it has only each node's
strongest. Harmless: the layout is the same, and the caption says how many are drawn."""
