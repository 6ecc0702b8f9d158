"""A random forest, for thresholds and for columns that count only together."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphreg_cli.auto.boosting import check_tree
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.learning import TrainingRows, learning_channel
from graphreg_cli.auto.views import own
from graphreg_cli.data.target import Classes
from graphreg_cli.data.values import Values
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.threads import in_parallel

TREES = 40
MOST_DENSE, MOST_COMPONENTS, LEAST_RELEVANCE = 48, 16, 0.1
"""These limit the features that the trees may use."""
MOST_TRIED = 12
"""A split tries half of those features, up to this many."""
MOST_DRAWN, MOST_LEAVES = 3000, 200
"""The seeds that one tree sees, and its size unless the classes are many. These bound its cost."""


class Tree(NamedTuple):
    """Each array has an entry for each of its nodes. A leaf's children are -1."""

    left_child: Ints
    right_child: Ints
    feature: Ints
    threshold: Floats
    votes: Floats


@dataclass(frozen=True, eq=False)
class Forest:
    features: Ints
    trees: tuple[Tree, ...]
    shares: Floats | None
    """Each class's share of the seeds. None for numbers."""

    def check_format(self) -> None:
        for tree in self.trees:
            check_tree(tree.left_child, tree.right_child, tree.feature, len(self.features))

    def __call__(self, rows: Floats) -> Floats:
        rows = rows.take(self.features, axis=1).astype(np.float32, copy=False)
        each = zip(self.trees, walkers(self), strict=True)
        votes = sum(tree.votes.take(walker.apply(rows), axis=0) for tree, walker in each)
        if self.shares is None:
            return np.asarray(votes / len(self.trees))
        return np.log(self.smoothed(votes / len(self.trees)) / (self.shares + 1e-3))

    def smoothed(self, votes: Any) -> Floats:
        assert self.shares is not None
        return np.asarray(votes + 0.1 * self.shares + 1e-3)


@once
def walkers(forest: Forest) -> list[Any]:
    """scikit-learn's compiled trees find a row's leaf several times faster than NumPy can."""
    from sklearn.tree import _tree

    def walker(tree: Tree) -> Any:
        nodes = np.zeros(count := len(tree.feature), _tree.NODE_DTYPE)
        for name in Tree._fields[:-1]:
            nodes[name] = getattr(tree, name)
        made = _tree.Tree(len(forest.features), np.ones(1, np.intp), 1)
        values = np.zeros((count, 1, 1))
        made.__setstate__(
            {"max_depth": count, "node_count": count, "nodes": nodes, "values": values}
        )
        return made

    return [*map(walker, forest.trees)]


def _learn(seeded: SeededGraph, rows: TrainingRows) -> Forest | None:
    """The trees are grown one by one, since scikit-learn's forest spends longer on checking its
    input, at every call, than small trees take to grow."""
    if rows.y.shape[1] > sizes.MOST_CLASSES_IN_PAIRS:
        return None
    from sklearn.tree import DecisionTreeRegressor

    kept = rows.leading(MOST_DENSE, LEAST_RELEVANCE, MOST_COMPONENTS)
    x, y, tried = rows.x.take(kept, axis=1), rows.y, min(MOST_TRIED, (len(kept) + 1) // 2)
    leaves = max(MOST_LEAVES, 8 * y.shape[1])

    def grown(number: int) -> Tree:
        drawn = np.random.default_rng(number).integers(len(y), size=min(len(y), MOST_DRAWN))
        drawn, times = np.unique(drawn, return_counts=True)
        grower = DecisionTreeRegressor(
            max_features=tried, max_leaf_nodes=leaves, random_state=number
        )
        tree = grower.fit(x[drawn], y[drawn], times, check_input=False).tree_
        splits = tree.children_left, tree.children_right, tree.feature, tree.threshold
        left, right, feature, threshold = map(np.array, splits)  # copies, so that the grower can go
        return Tree(left, right, feature, threshold, tree.value[:, :, 0].astype(np.float32))

    count = sizes.model_size(TREES, TREES // 2, seeded.backend.size)
    shares = y.mean(axis=0).astype(np.float32) if isinstance(seeded.target, Classes) else None
    return Forest(kept, (*in_parallel(grown, range(count)),), shares)


RULES = learning_channel(
    "rules",
    "thresholds and combinations of a node's own attributes",
    own,
    _learn,
    serves=Classes | Values,
)
