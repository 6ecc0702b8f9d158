"""Hiding seeds, and what is claimed from the hidden ones."""

import numpy as np
import pytest
from graphs import problem_of, random_graph, seeds_of
from scipy.stats import binomtest

from graphreg_cli.fitting.fit import HeldOutScores
from graphreg_cli.validation.estimate import estimate_accuracy
from graphreg_cli.validation.folds import hold_out
from graphreg_cli.validation.intervals import wilson

GRAPH = random_graph(0)


def hidden_nodes(seeds, **choices):
    return [fold.hidden.nodes.tolist() for fold in hold_out(problem_of(GRAPH, seeds), 0, **choices)]


def test_folds_share_out_each_class_and_ignore_the_order_of_rows():
    seeds = seeds_of(np.arange(30), np.arange(30) % 3)
    folds = hold_out(problem_of(GRAPH, seeds), 0)
    assert [fold.hidden.counts.tolist() for fold in folds] == [[2, 2, 2]] * 5
    for fold in folds:
        assert sorted([*fold.hidden.nodes, *fold.trial.seeds.nodes]) == list(range(30))
    assert hidden_nodes(seeds.subset(np.arange(30)[::-1])) == hidden_nodes(seeds)


def test_a_node_with_several_classes_is_hidden_whole():
    seeds = seeds_of([*range(20), *range(10)], [0] * 20 + [1] * 10)
    for fold in hold_out(problem_of(GRAPH, seeds), 0):
        assert not np.isin(fold.hidden.nodes, fold.trial.seeds.nodes).any()


def test_a_lone_seed_is_hidden_only_on_request_and_few_seeds_only_on_request():
    seeds = seeds_of(range(5), [0, 0, 1, 1, 2])
    assert hidden_nodes(seeds) == []
    assert sorted(np.concatenate(hidden_nodes(seeds, every_fold=True))) == [0, 1, 2, 3]
    assert len(np.concatenate(hidden_nodes(seeds, every_fold=True, lone_seeds=True))) == 5


@pytest.mark.parametrize(("right", "trials"), [(0, 20), (13, 20), (20, 20), (900, 1000)])
def test_the_interval_is_wilsons(right, trials):
    expected = binomtest(right, trials).proportion_ci(method="wilson")
    assert wilson(right / trials, trials) == pytest.approx(list(expected), abs=1e-4)


def test_a_lone_seed_counts_as_a_miss():
    seeds = seeds_of(np.arange(40), [0, 1] * 15 + list(range(2, 12)))
    flawless = HeldOutScores(np.arange(30), np.eye(12)[seeds.classes[:30]], np.zeros(30, int))
    assert estimate_accuracy(seeds, flawless).accuracy == 30 / 40


def test_one_seed_less_in_a_large_class_moves_no_other_seed():
    graph, classes = random_graph(0, size=400, edges=800), [0] * 300 + [1] * 20

    def places(kept):
        folds = hold_out(problem_of(graph, seeds_of(range(320), classes).subset(kept)), 0)
        assert [fold.hidden.counts[1] for fold in folds] == [4] * 5
        assert all(40 < fold.hidden.counts[0] < 80 for fold in folds)
        return {
            (node, number, group)
            for number, fold in enumerate(folds)
            for node, group in zip(fold.hidden.nodes, fold.groups, strict=True)
        }

    assert places(np.arange(1, 320)) < places(np.arange(320)[::-1])


def test_the_first_seeds_of_a_fold_are_a_fair_sample_of_it():
    seeds = seeds_of(range(6000), (np.arange(6000) < 90).astype(int))
    fold = hold_out(problem_of(random_graph(0, size=6000), seeds), 0)[0]
    assert fold.hidden.counts[1] == 18 and 3 < fold.hidden.classes[:600].sum() < 15


@pytest.mark.parametrize(("rare", "folds"), [(3000, 1), (200, 5)])
def test_every_seed_of_a_rare_class_is_hidden(rare, folds):
    seeds = seeds_of(range(6000), (np.arange(6000) < rare).astype(int))
    assert len(hold_out(problem_of(random_graph(0, size=6000), seeds), 0)) == folds
