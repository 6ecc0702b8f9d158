"""Several relations among the same nodes."""

from graphs import graph_of

from graphreg_cli.data.dataset import Dataset


def test_a_named_method_sees_the_sum_of_the_relations():
    pays, knows = graph_of([0], [1], [2], size=3), graph_of([0, 1], [1, 2], directed=False)
    total = Dataset({"pays": pays, "knows": knows}).graph
    assert total.directed and total.weights.toarray().tolist() == [[0, 3, 0], [1, 0, 1], [0, 1, 0]]
    assert Dataset({"knows": knows}).graph is knows
