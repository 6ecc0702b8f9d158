"""Each of the default method's switches on size, from both sides."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from graphs import graph_of, members_of, planted_graph, problem_of, seeds_of
from sklearn.metrics import average_precision_score
from tables import attributes_of, mixed_columns

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.data.values import Values
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes

NEVER = 10**12


@cache
def task(name):
    """The problem, and each node's class."""
    size, seeds = {"many": (9000, 5400), "rare": (4000, 1500), "numbers": (1500, 600)}.get(
        name, (1500, 150)
    )
    graph, truth = planted_graph(0, size=size, classes=10 if name == "rare" else 3, within=0.6)
    truth = np.minimum(truth, 1) if name == "rare" else truth
    problem = problem_of(graph, seeds_of(range(seeds), truth[:seeds]))
    if name == "members":
        problem = members_of(graph, range(0, 90, 3))
    if name == "numbers":
        known = Seeds(
            np.arange(seeds), np.zeros(seeds, int), ("value",), values=truth[:seeds] * 1.0
        )
        problem = replace(problem, target=Values.of(known))
    noise = graph_of(*np.random.default_rng(0).integers(size, size=(2, 2 * size)), size=size)
    relations = {"edges": graph} | ({"noise": noise} if name in ("many", "relations") else {})
    attributes = attributes_of(**mixed_columns(truth)) if name == "table" else None
    return replace(problem, dataset=Dataset(relations, attributes)), truth


def quality(name):
    problem, truth = task(name)
    if attributes := problem.dataset.attributes:  # a copy, which has no encoding yet
        problem = replace(problem, dataset=replace(problem.dataset, attributes=replace(attributes)))
    answer = fit_predict(Recipe(), problem.on(problem.dataset.graph))
    if name == "members":
        nodes = answer.candidates
        return average_precision_score(truth[nodes] == 0, answer.scores[nodes]), answer.fit
    if name == "numbers":
        return np.corrcoef(answer.fit.scores[:, 0], truth)[0, 1], answer.fit
    return np.delete(answer.verdict.labels == truth, problem.seeds.nodes).mean(), answer.fit


usual = cache(quality)

OTHER_SIDES = [
    ("PRUNED_FROM_EDGES", 0, "edges"),
    ("PRUNED_FROM_EDGES", 0, "numbers"),
    ("FINE_FOLDS_UP_TO_ENTRIES", 0, "rare"),
    ("FULL_SIZE_UP_TO_NODES", 1, "table"),
    ("FULL_SIZE_UP_TO_NODES", 1400, "members"),
    ("MOST_CLASSES_IN_PAIRS", 0, "table"),
    ("FAVOURITE_UP_TO_SEEDS", 0, "edges"),
    ("FAVOURITE_FROM_NODES", NEVER, "edges"),
    ("ALL_CHANNELS_FROM_SEEDS", NEVER, "table"),
    ("TREES_FROM_SEEDS_A_CLASS", NEVER, "table"),
    ("TREES_UP_TO_CLASSES", 0, "table"),
    ("SHORT_REACH_FROM_SEEDS_A_CLASS", 0, "edges"),
    ("LOOSE_FROM_SEEDS_A_CLASS", 0, "edges"),
    ("MOST_EXAMPLES", 15, "edges"),
    ("SPARE_SEEDS", NEVER, "many"),
    ("THOROUGH_UP_TO_ENTRIES", 0, "relations"),
    ("MOST_DENSE_CATEGORIES", 0, "table"),
    ("MOST_DENSE_FEATURES", 2, "table"),
]


@pytest.mark.parametrize(("switch", "value", "name"), OTHER_SIDES)
def test_the_answer_is_as_good_on_the_other_side(switch, value, name, monkeypatch):
    before, _ = usual(name)
    monkeypatch.setattr(sizes, switch, value)
    assert quality(name)[0] == pytest.approx(before, abs=0.02) and before > 0.85


def test_a_model_shrinks_gradually_down_to_its_floor():
    found = [sizes.model_size(60, 16, nodes) for nodes in range(1, 2_000_000, 2000)]
    assert (found[0], found[-1], np.diff(found).min(), np.diff(found).max()) == (60, 16, -1, 0)
