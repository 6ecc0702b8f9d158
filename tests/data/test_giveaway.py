"""The warning about a column that holds the answer."""

import numpy as np
import pytest
from graphs import graph_of, seeds_of
from tables import attributes_of, mixed_columns

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.giveaway import report_giveaways
from graphreg_cli.data.target import Classes
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.journal import Journal

RNG, TRUTH = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
LEAKS = {
    "name": [f"class {c}" for c in TRUTH],
    "code": TRUTH * 10,
    "score": TRUTH + RNG.uniform(size=300) / 2,
    "nearly": [f"k{c}" for c in np.where(np.arange(300) % 75, TRUTH, 1)],
    "gaps": np.where(TRUTH == 1, np.nan, TRUTH + RNG.uniform(size=300)),
}
INNOCENT = {
    "unique": [f"u{node}" for node in range(300)],
    "mostly empty": [None] * 290 + ["x"] * 10,
    "one class only": np.where(TRUTH == 0, 1, 0),
    "strong": TRUTH + RNG.normal(size=300) / 3,
}


def warnings(columns, nodes=range(300), similarity=None):
    dataset = Dataset({"": graph_of([0], [1], size=300)}, attributes_of(**columns), similarity)
    report_giveaways(dataset, Classes(seeds_of(nodes, TRUTH[nodes])), journal := Journal())
    return [notice.message for notice in journal.warnings]


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_that_holds_the_class_is_named(name):
    (message,) = warnings(mixed_columns(TRUTH) | {name: LEAKS[name]})
    assert message.endswith(f"--ignore-column {name!r}")


def test_useful_and_useless_columns_are_not():
    assert not warnings(mixed_columns(TRUTH) | INNOCENT)


def test_a_few_seeds_prove_nothing():
    assert not warnings(mixed_columns(TRUTH) | {"code": LEAKS["code"]}, range(0, 300, 20))


def test_among_plain_points_only_a_code_is_a_fault():
    noise = {"x": RNG.normal(size=300), "y": RNG.normal(size=300)}
    assert not warnings(noise | {"score": LEAKS["score"]}, similarity=Similarity())
    assert warnings(noise | {"code": LEAKS["code"]}, similarity=Similarity())
