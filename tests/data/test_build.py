"""The rules for loops, repeats and zero weights."""

import numpy as np
import pytest

from graphreg_cli.data.build import NumberedEdges, build_graph
from graphreg_cli.errors import InputError
from graphreg_cli.runtime.arrays import texts

SOURCES, TARGETS = np.array([[0, 1, 0, 2, 1], [1, 0, 1, 2, 2]])
WEIGHTS = np.array([1.0, 8.0, 3.0, 5.0, 0.0])


def built(weights, directed, rule=None):
    return build_graph(NumberedEdges(texts("abc"), SOURCES, TARGETS, weights, directed), rule)


@pytest.mark.parametrize(
    ("rule", "directed", "undirected"),
    [(None, 4, 12), ("max", 3, 8), ("min", 1, 1), ("mean", 2, 4), ("once", 1, 1)],
)
def test_repeated_weights_merge_by_the_rule(rule, directed, undirected):
    one_way = built(WEIGHTS, True, rule)
    back = 1 if rule == "once" else 8
    assert one_way.weights.toarray().tolist() == [[0, directed, 0], [back, 0, 0], [0, 0, 0]]
    assert one_way.cleaned == {"self_loops": 1, "zero_weights": 1, "duplicates": 1}

    both = built(WEIGHTS, False, rule)
    assert both.weights.toarray().tolist() == [[0, undirected, 0], [undirected, 0, 0], [0, 0, 0]]
    assert (both.edges, both.cleaned["duplicates"]) == (1, 2)


@pytest.mark.parametrize(("rule", "weight"), [(None, 1), ("sum", 2)])
def test_an_unweighted_repeat_counts_once_unless_told(rule, weight):
    graph = built(None, True, rule)
    assert graph.weights.toarray().tolist() == [[0, weight, 0], [1, 0, 1], [0, 0, 0]]


def test_weights_that_overflow_are_refused():
    with pytest.raises(InputError, match="infinity"):
        built(np.full(5, 1e308), True)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_any_number_of_threads_builds_the_same_matrix(count, monkeypatch):
    monkeypatch.setattr("graphreg_cli.data.build.ROWS_PER_BATCH", 7)
    monkeypatch.setattr("graphreg_cli.runtime.threads._chosen", count)
    sources, targets = np.random.default_rng(0).integers(30, size=(2, 501))
    expected = np.zeros((30, 30))
    np.add.at(expected, (sources, targets), sources != targets)
    edges = NumberedEdges(texts(map(str, range(30))), sources, targets, None, True)
    assert np.array_equal(build_graph(edges, "sum").weights.toarray(), expected)
