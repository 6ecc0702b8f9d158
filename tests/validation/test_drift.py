"""Columns that have changed, between the seeds and the rest, or between a fit and a later day."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from graphs import planted_graph, seeds_of
from tables import attributes_of

import graphreg_cli as gr
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Classes
from graphreg_cli.model.fitted import fit
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.options.similarity import Similarity
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.drift import profiles_of, report_drift

GRAPH, CLASSES = planted_graph(0)
CLASSIFY = "classify", "--features", "table.csv", "--labels", "seeds.csv", "-o", "out.csv"


def columns_of(size, seed):
    rng = np.random.default_rng(seed)
    return {
        "amount": rng.lognormal(5, 3, size),
        "change": rng.normal(size=size),
        "claims": rng.poisson(0.3, size) * 1.0,
        "seldom": np.where(rng.random(size) < 0.8, np.nan, rng.random(size)),
        "vector": rng.normal(size=(size, 4)),
        "country": rng.choice(["GB", "BR", "IN"], size, p=[0.6, 0.3, 0.1]).tolist(),
        "shop": [f"s{number}" for number in rng.integers(5000, size=size)],
    }


def dataset_of(columns):
    return Dataset({"neighbours": GRAPH}, attributes_of(**columns), Similarity())


def drift_in(columns, profiles=profiles_of(dataset_of(columns_of(2000, 0)))):  # noqa: B008
    report_drift(profiles, dataset_of(columns), journal := Journal())
    return "".join(warning.message for warning in journal.warnings)


@pytest.mark.parametrize("size", [1, 3, 10, 300])
def test_fair_samples_draw_no_warning(size):
    assert not any(drift_in(columns_of(size, seed)) for seed in range(1, 40))


@pytest.mark.parametrize("factor", [100, 0.01, 0, np.nan])
@pytest.mark.parametrize("name", ["amount", "change", "claims", "seldom", "vector"])
def test_a_changed_column_is_named_alone(name, factor):
    columns = columns_of(300, 1)
    message = drift_in(columns | {name: columns[name] * factor})
    assert f"column '{name}' was" in message
    assert message.count("column") == 1


def test_new_codes_are_a_change_and_so_are_a_few_empty_cells_but_not_one():
    renamed = drift_in(columns_of(30, 1) | {"country": ["GBR"] * 30})
    assert "'GB' and 59% the same, and is now most often 'GBR' and 100% the same" in renamed
    assert "is now 100% empty" in drift_in(columns_of(3, 1) | {"amount": np.full(3, np.nan)})
    assert not drift_in(columns_of(1, 1) | {"amount": np.full(1, np.nan)})


@pytest.mark.parametrize("name", ["amount", "change", "claims", "vector", "country", "shop"])
@pytest.mark.parametrize("stuck", [300, 240])
def test_a_column_that_is_stuck_at_a_usual_value_is_named_alone(name, stuck):
    columns = columns_of(300, 1)
    usual = {"amount": 150, "change": 0.5, "claims": 1, "country": "GB"}.get(name, columns[name][0])
    columns[name][:stuck] = [usual] * stuck
    message = drift_in(columns)
    assert f"column '{name}' was" in message and "% the same" in message.partition("is now")[2]
    assert message.count("column") == 1


def test_a_few_rows_may_share_a_value():
    assert not drift_in(columns_of(9, 1) | {"amount": np.full(9, 150.0)})


def test_a_model_watches_its_relations():
    target = Classes(seeds_of(np.arange(9), CLASSES[:9]))
    model = fit(Dataset({"edges": GRAPH}), target, Recipe("smooth2"))
    for graph, said in [
        (GRAPH, ""),
        (replace(GRAPH, weights=GRAPH.weights * 100), "the weight of a link was typically 1 "),
        (GRAPH.without(np.arange(100, GRAPH.size)), "a node's number of links was"),
    ]:
        model.predict(Dataset({"edges": graph}), journal := Journal())
        assert [said in warning.message for warning in journal.warnings] == [True] * bool(said)


def test_another_unit_is_a_warning_and_a_class_with_other_values_is_not(graphreg, tmp_path):
    rng, ids = np.random.default_rng(0), np.arange(500)
    bad, seeds = ids < 60, (ids < 50) | (ids >= 470)
    table = pd.DataFrame({"id": [f"n{at}" for at in ids], "noise": rng.normal(size=500)})
    table["age"] = np.where(bad, 3, 600) * rng.lognormal(0, 0.3, 500)
    table.to_csv(tmp_path / "table.csv", index=False)
    table[["id"]].assign(label=np.where(bad, "bad", "good"))[seeds].to_csv(
        tmp_path / "seeds.csv", index=False
    )
    table["id"][:50].to_csv(tmp_path / "known.csv", index=False)
    healthy = "--strict", "--allow", "giveaway-column", "--allow", "collapse"
    graphreg(*CLASSIFY, *healthy)
    graphreg("rank", "--features", "table.csv", "--seeds", "known.csv", *healthy)

    table["noise"] = np.where(seeds, 1, 100) * rng.uniform(4.999, 5.001, 500)
    table.to_csv(tmp_path / "table.csv", index=False)
    refusal = graphreg(*CLASSIFY, *healthy, status=3).stderr
    assert "'noise' is typically 5 on the seeds, but typically 500 on the rest" in refusal
    recap = graphreg(*CLASSIFY, "-v").stderr
    assert "Accuracy: unknown" in recap
    assert "--priors" not in recap


@pytest.mark.parametrize("method", ["auto", "smooth2"])
def test_a_row_of_a_group_that_was_never_seen_gets_a_low_confidence(method):
    rng, groups = np.random.default_rng(0), np.arange(600) % 3
    points = rng.normal(size=(600, 8)) + 8 * np.eye(8)[groups] * [1, 1, 0, 0, 0, 0, 0, 0]
    points[groups == 2] += [8, 0, 8, 8, 8, 0, 0, 0]  # nearer to the first group than to the second
    fitted = np.flatnonzero(groups[:450] < 2)
    labels = dict(enumerate(groups[fitted[:120]]))
    model = gr.classify(None, labels, features=points[fitted], method=method).model
    confidence = model.predict(features=points[450:]).to_frame()["confidence"]
    assert confidence[groups[450:] == 2].max() < 0.6
    assert confidence[groups[450:] < 2].median() > 0.95


def test_a_third_of_a_column_going_blank_is_drift():
    columns = columns_of(600, 1)
    columns["amount"][::3] = np.nan
    assert "33% empty" in drift_in(columns)
