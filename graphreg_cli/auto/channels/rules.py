"""A random forest, for thresholds and for columns that count only together."""

import numpy as np

from graphreg_cli.auto.channel import Model, SeededGraph
from graphreg_cli.auto.learning import Lesson, afforded, learnt
from graphreg_cli.auto.views import own
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.runtime.threads import in_parallel

TREES = 40
MOST_CLASSES = 50
"""With more, a forest is slow, large and far behind the other channels."""
MOST_PLAIN, MOST_COMPONENTS, LEAST_WEIGHT = 48, 16, 0.1
"""Which features the trees may use."""
MOST_TRIED = 12
"""A split tries half of those, up to this many."""
MOST_DRAWN, MOST_LEAVES = 3000, 200
"""The seeds that one tree sees, and its size unless the classes are many. These bound its cost."""


def _learn(seeded: SeededGraph, lesson: Lesson) -> Model | None:
    """The trees are grown one by one, since scikit-learn's forest spends longer on checking its
    input, at every call, than small trees take to grow."""
    if lesson.y.shape[1] > MOST_CLASSES:
        return None
    from sklearn.tree import DecisionTreeRegressor

    kept = lesson.leading(MOST_PLAIN, LEAST_WEIGHT)
    kept = kept[kept < lesson.plain + MOST_COMPONENTS]
    x, y, tried = lesson.rows.take(kept, axis=1), lesson.y, min(MOST_TRIED, (len(kept) + 1) // 2)

    most_leaves = max(MOST_LEAVES, 8 * y.shape[1])

    def grown(number: int) -> DecisionTreeRegressor:
        drawn = np.random.default_rng(number).integers(len(y), size=min(len(y), MOST_DRAWN))
        drawn, times = np.unique(drawn, return_counts=True)
        tree = DecisionTreeRegressor(
            max_features=tried, max_leaf_nodes=most_leaves, random_state=number
        )
        return tree.fit(x[drawn], y[drawn], times, check_input=False)

    trees = [tree.tree_ for tree in in_parallel(grown, range(afforded(seeded, TREES)))]
    leaves = [tree.value[:, :, 0].astype(np.float32) / len(trees) for tree in trees]
    share = y.mean(axis=0).astype(np.float32)

    def predict(rows: Floats) -> Floats:
        rows = rows.take(kept, axis=1).astype(np.float32, copy=False)
        votes = sum(v.take(tree.apply(rows), axis=0) for tree, v in zip(trees, leaves, strict=True))
        return np.asarray(np.log((votes + 0.1 * share + 1e-3) / (share + 1e-3)))

    return Model(predict)


RULES = learnt(
    "rules", "thresholds and combinations of a node's own attributes", own, _learn, costly=True
)
