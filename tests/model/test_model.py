"""A fit is a value, which can be kept apart from its data and applied to other data."""

import pickle
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
from graphs import graph_of, planted_graph, seeds_of
from scipy.sparse import issparse
from tables import attributes_of, mixed_columns

from graphreg_cli.auto import choosing, method, training
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Classes, LabelSets, Members
from graphreg_cli.encoding.table import Encoder
from graphreg_cli.errors import InputError
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.model.fitted import Model, fit
from graphreg_cli.neighbours.table import table_graph
from graphreg_cli.options.parameters import Parameters, Recipe
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.arrays import texts, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation import tuning

SIZE = 300
GRAPH, TRUTH = planted_graph(0, size=SIZE, within=0.6)
COLUMNS = mixed_columns(TRUTH)
SEEDS = seeds_of(np.arange(120), TRUTH[:120])
NOISE = graph_of(*np.random.default_rng(0).integers(SIZE, size=(2, 1500)), size=SIZE)


def table_of(rows=slice(None), **columns):
    attributes = attributes_of(**{name: values[rows] for name, values in columns.items()})
    graph, _ = table_graph(GRAPH.ids[rows], attributes, Similarity(), Journal())
    return Dataset({"neighbours": graph}, attributes, Similarity())


EDGES = Dataset({"edges": GRAPH})
EVERYTHING = Dataset({"edges": GRAPH, "noise": NOISE}, attributes_of(**COLUMNS))
TABLE = table_of(**COLUMNS)
MEMBERS = Members(seeds_of(range(0, 90, 3), [0] * 30), negatives=np.array([1, 2, 4]))
JOBS = {
    "edges": (EDGES, Classes(SEEDS), Recipe()),
    "relations and a table": (EVERYTHING, Classes(SEEDS), Recipe()),
    "trees": (EVERYTHING, Classes(seeds_of(range(200), TRUTH[:200])), Recipe()),
    "a table": (TABLE, Classes(SEEDS), Recipe()),
    "priors": (EDGES, Classes(SEEDS, np.array([0.6, 0.2, 0.2])), Recipe()),
    "a bound": (EDGES, Classes(SEEDS), Recipe("auto", Parameters(max_error=0.3))),
    "alerts": (EDGES, Classes(SEEDS), Recipe("poisson", Parameters(max_error=0.4, flag="c0001"))),
    "label sets": (EDGES, LabelSets(seeds_of([*range(60), 0], [*TRUTH[:60], 1])), Recipe()),
    "a ranking": (EVERYTHING, MEMBERS, Recipe()),
    "a ranking by poisson": (EDGES, MEMBERS, Recipe("poisson")),
    "a tuned method": (EDGES, Classes(SEEDS), Recipe("smooth2", Parameters(alpha="auto"))),
}


def leaves(value):
    if is_dataclass(value):
        assert vars(value).keys() == {field.name for field in fields(value)}
        value = vars(value)
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        return [leaf for part in value for leaf in leaves(part)]
    return [value]


@pytest.mark.parametrize("job", JOBS)
def test_a_model_is_plain_data_and_gives_back_the_answer_without_fitting(job, monkeypatch):
    dataset, target, recipe = JOBS[job]
    answer = fit_predict(recipe, Problem.in_process(dataset, target, Journal()))
    model = Model.of(recipe, answer.fit)
    for leaf in leaves(model):
        is_array = issparse(leaf) or (isinstance(leaf, np.ndarray) and leaf.dtype.kind in "biuf")
        assert is_array or isinstance(leaf, str | int | float | np.number | None), type(leaf)

    for owner, name in (training, "hold_out"), (tuning, "hold_out"), (method, "choose_graph"):
        monkeypatch.setattr(owner, name, None)
    again = pickle.loads(pickle.dumps(model)).predict(dataset).as_table().to_pandas()
    for name, column in answer.as_table().to_pandas().items():
        if column.dtype.kind == "f":
            assert again[name].to_numpy() == pytest.approx(column, abs=1e-6, nan_ok=True), name
        else:
            assert again[name].tolist() == column.tolist(), name


def test_the_seeds_are_found_by_id_in_a_graph_that_is_numbered_otherwise():
    model, order = fit(EDGES, Classes(SEEDS)), np.random.default_rng(0).permutation(SIZE)
    weights = GRAPH.weights[order][:, order].sorted_indices()
    moved = replace(GRAPH, ids=GRAPH.ids.take(to_arrow(order)), weights=weights)
    before, after = (model.predict(Dataset({"edges": g})).fit.scores for g in (GRAPH, moved))
    assert after == pytest.approx(before[order], abs=1e-3)


def test_new_nodes_are_labelled_and_those_without_links_change_no_other():
    model = fit(EVERYTHING, Classes(SEEDS))
    truth = np.r_[TRUTH, TRUTH[:90]]
    more = mixed_columns(TRUTH[:90], seed=1)
    columns = {
        name: values + more[name] if isinstance(values, list) else np.r_[values, more[name]]
        for name, values in COLUMNS.items()
    }
    ids = texts(f"new{v}" for v in range(90))
    relations = {name: graph.with_isolated(ids) for name, graph in EVERYTHING.relations.items()}
    before = model.predict(EVERYTHING)
    after = model.predict(Dataset(relations, attributes_of(**columns)))
    assert after.fit.scores[:SIZE] == pytest.approx(before.fit.scores, abs=1e-4)
    assert np.mean((after.verdict.labels == truth)[SIZE:]) > 0.8


@pytest.mark.parametrize("name", ["auto", "smooth2"])
def test_a_model_of_a_table_needs_only_the_new_rows(name):
    model = fit(table_of(slice(200), **COLUMNS), Classes(SEEDS), Recipe(name))
    new = model.predict(table_of(slice(200, None), **COLUMNS))
    whole = fit_predict(Recipe(name), Problem.in_process(TABLE, Classes(SEEDS), Journal()))
    assert new.by_status["predicted"] == 100
    right = (np.mean(answer.verdict.labels[-100:] == TRUTH[200:]) for answer in (new, whole))
    assert next(right) > next(right) - 0.08  # two standard errors


@pytest.mark.parametrize("name", ["auto", "smooth2"])
def test_columns_of_numbers_are_matched_by_name(name):
    a, b = np.random.default_rng(0).normal([TRUTH, -TRUTH])
    model, new = fit(table_of(slice(200), a=a, b=b), Classes(SEEDS), Recipe(name)), slice(200, None)
    same, moved = (table_of(new, **c) for c in ({"a": a, "b": b}, {"b": b, "more": a * b, "a": a}))
    assert np.array_equal(model.predict(same).fit.scores, model.predict(moved).fit.scores)
    with pytest.raises(InputError, match="called 'a'"):
        model.predict(table_of(new, b=b))


def test_relations_are_matched_by_name_unless_there_is_only_one():
    for one, other in [
        ({"edges": GRAPH, "noise": NOISE}, {"noise": NOISE, "edges": GRAPH}),
        ({"edges": GRAPH}, {"renamed": GRAPH}),
    ]:
        model = fit(Dataset(one), MEMBERS)
        assert np.array_equal(*(model.predict(Dataset(r)).scores for r in (one, other)))


def test_what_a_model_needs_and_is_not_given_is_named():
    model = fit(EVERYTHING, Classes(SEEDS))
    assert isinstance(model.learnt.blend.of_graph["encoder"], Encoder)
    strangers = replace(GRAPH, ids=texts(f"x{v}" for v in range(SIZE)))
    for dataset, fault in [
        (replace(EVERYTHING, relations={"edges": GRAPH}), "the relation 'noise'"),
        (replace(EVERYTHING, attributes=attributes_of(noise=COLUMNS["noise"])), "called 'amount'"),
        (Dataset({**EVERYTHING.relations, "more": NOISE}), "no relation 'more'"),
        (replace(EVERYTHING, attributes=None), "called 'amount'"),
        (Dataset({"edges": strangers, "noise": strangers}), "none of the model's seeds"),
    ]:
        with pytest.raises(InputError, match=fault):
            model.predict(dataset)


@pytest.mark.parametrize("job", ["classes", "members", "scaling"])
def test_the_choice_of_graph_never_sees_a_seed_that_it_is_tested_on(job, monkeypatch):
    numbers = table_of(a=COLUMNS["noise"], b=1000.0 * TRUTH + COLUMNS["noise"])
    dataset = numbers if job == "scaling" else replace(EVERYTHING, attributes=None)
    target, choose, seen = (
        MEMBERS if job == "members" else Classes(SEEDS),
        choosing.choose_graph,
        {},
    )

    def watched(problem, *more):
        seen[id(choice := choose(problem, *more))] = {*problem.seeds.nodes}
        return choice

    class Checked(training.HiddenSeeds):
        def __init__(self, own, folds, choices):
            tested.extend(zip(folds, choices, strict=True))
            super().__init__(own, folds, choices)

    monkeypatch.setattr(choosing, "choose_graph", watched)
    monkeypatch.setattr(training, "HiddenSeeds", Checked)
    tested = []
    fit(dataset, target)
    assert {node for fold, _ in tested for node in fold.hidden.nodes} == {*target.seeds.nodes}
    for fold, choice in tested:
        assert seen[id(choice)] and not seen[id(choice)] & {*fold.hidden.nodes}
