"""`auto` with a table about the nodes, as a user meets it."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from conftest import SAMPLES
from graphs import planted_graph
from sklearn.datasets import load_digits, load_wine
from tables import mixed_columns

import graphreg_cli

pytestmark = pytest.mark.filterwarnings("ignore:.*labelled nodes are not in the graph")

GRAPH, TRUTH = planted_graph(0, size=900, degree=4, within=0.6)
IDS = np.array([f"n{node}" for node in range(900)])
EDGES = pd.DataFrame(
    dict(zip(("source", "target"), IDS[np.array(GRAPH.weights.nonzero())], strict=True))
)
TABLE = pd.DataFrame({"id": IDS} | mixed_columns(TRUTH))
SEEDS = dict(zip(IDS[:120], TRUTH[:120].tolist(), strict=True))
NOISE = pd.DataFrame(np.random.default_rng(1).normal(size=(900, 50))).add_prefix("x")


def rows(edges=EDGES, features=TABLE, labels=SEEDS, **keywords):
    found = graphreg_cli.classify(edges, labels, features=features, **keywords)
    return found.to_frame().set_index("node").reindex(IDS)


def accuracy(*inputs):
    return np.mean(rows(*inputs)["label"].fillna(-1).to_numpy()[120:] == TRUTH[120:])


def test_edges_and_attributes_together_beat_either():
    assert accuracy() > max(accuracy(None), accuracy(EDGES, None)) + 0.01


def test_useless_inputs_cost_little():
    assert accuracy(EDGES, NOISE.assign(id=IDS)) > accuracy(EDGES, None) - 0.02
    assert accuracy(EDGES, TABLE.join(NOISE)) > accuracy() - 0.02
    shuffled = EDGES.assign(target=np.random.default_rng(0).permutation(EDGES["target"]))
    assert accuracy(shuffled) > accuracy(None) - 0.02


def test_a_node_needs_a_path_or_a_row_but_not_both():
    cut_off, undescribed = IDS[600:750], IDS[750:]
    edges = EDGES[~EDGES.isin(cut_off).any(axis=1)]
    edges = pd.concat([edges, pd.DataFrame({"source": ["a"], "target": ["b"]})])
    found = graphreg_cli.classify(edges, SEEDS, features=TABLE[:750]).to_frame().set_index("node")
    assert (found["status"][cut_off] == "predicted").all()
    assert np.mean(found["label"][cut_off] == TRUTH[600:750]) > 0.8
    assert np.mean(found["label"].reindex(undescribed).fillna(-1) == TRUTH[750:]) > 0.6
    assert found["status"][["a", "b"]].tolist() == ["unreachable"] * 2


def test_attributes_that_no_seed_has_reach_no_node():
    lone = pd.DataFrame(
        {"id": ["lone"], "amount": [1.0], "noise": [0.0], "kind": ["k1"], "note": ["w1 w2"]}
    )
    found = graphreg_cli.classify(EDGES, SEEDS, features=pd.concat([TABLE[120:], lone]))
    assert found.to_frame().set_index("node")["status"]["lone"] == "unreachable"


@pytest.mark.parametrize("edges", [EDGES, None], ids=["with edges", "alone"])
def test_the_order_of_the_rows_and_the_threads_change_no_label(edges):
    turned = edges if edges is None else edges.sample(frac=1, random_state=0)
    seeds = dict(reversed(SEEDS.items()))
    found = rows(turned, TABLE.sample(frac=1, random_state=0), seeds, threads=1)
    assert found["label"].equals(rows(edges, threads=2)["label"])


def test_one_seed_a_class_is_enough_to_use_the_attributes():
    few = dict(list(SEEDS.items())[:3])
    assert accuracy(EDGES, TABLE, few) > accuracy(EDGES, None, few) + 0.1


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, pd.DataFrame])
def test_a_bag_of_words_may_be_hundreds_of_columns(form):
    chances = np.where(np.arange(600) % 3 == TRUTH[:, None], 0.04, 0.01)
    bag = (np.random.default_rng(0).random(chances.shape) < chances).astype(float)
    found = graphreg_cli.classify(GRAPH.weights, dict(enumerate(TRUTH[:30])), features=form(bag))
    assert np.mean(found.to_frame().sort_values("node")["label"] == TRUTH) > 0.9


@pytest.mark.parametrize("per_class", [1, 5])
@pytest.mark.parametrize(("load", "rescaled"), [(load_wine, True), (load_digits, False)])
def test_numbers_are_scaled_only_where_their_units_differ(load, rescaled, per_class):
    x, y = (part[:600] for part in load(return_X_y=True))
    found = graphreg_cli.classify(features=x, labels=pd.Series(y).groupby(y).head(per_class))
    assert found.summary["method"].get("rescaled", False) == rescaled
    assert np.mean(found.to_frame()["label"] == y) > (0.9 if per_class > 1 else 0.75)


def test_the_seeds_can_overrule_the_look_of_the_units():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    small = rng.normal(size=(400, 10)) @ rng.normal(size=(10, 30))
    x = np.c_[100 * y + rng.normal(0, 10, 400), small]
    found = graphreg_cli.classify(features=x, labels=pd.Series(y[:40]))
    assert "rescaled" not in found.summary["method"]


def test_the_estimator_scales_new_points_as_it_did_the_fitted_ones():
    x, y = load_wine(return_X_y=True)
    given = np.where(np.arange(len(y)) % 8, -1, y)
    assert graphreg_cli.GraphClassifier().fit(x[::2], given[::2]).score(x[1::2], y[1::2]) > 0.9


def test_a_distance_that_the_user_chose_is_kept():
    x, y = load_wine(return_X_y=True)
    seeds = pd.Series(y).groupby(y).head(5)
    for keywords in ({"metric": "cosine"}, {"method": "smooth2"}):
        found = graphreg_cli.classify(features=x, labels=seeds, **keywords)
        assert "rescaled" not in found.summary["method"]


def test_each_stage_is_timed_once_although_two_files_are_read(graphreg):
    folder = SAMPLES / "customers"
    files = (
        folder / "edges.csv",
        "--features",
        folder / "features.csv",
        "--labels",
        folder / "seeds.csv",
    )
    said = graphreg("classify", *files, "--verbose", "--strict").stderr.splitlines()
    assert [line.split(":")[0] for line in said[:4]] == ["read", "build", "solve", "write"]


def test_a_node_may_have_several_classes():
    pairs = [(node, f"c{c}") for node, c in SEEDS.items()]
    pairs += [(node, "large") for node in IDS[:120][TABLE["noise"][:120] > 0]]
    found = rows(labels=pd.DataFrame(pairs, columns=["node", "label"]), multi_label=True)
    large = np.array(["large" in labels for labels in found["label"]])
    assert np.mean(large == (TABLE["noise"] > 0)) > 0.8


def test_a_table_that_gives_no_feature_is_no_evidence():
    edges = pd.DataFrame({"source": [0, 1, 3, 4], "target": [1, 2, 4, 5]})
    table = pd.DataFrame({"id": range(6), "tags": [f"k{n} m{n}" for n in range(6)]})
    found = graphreg_cli.classify(edges, features=table, labels={0: "x", 5: "y"}).to_frame()
    assert [*found["label"]] == [*"xxxyyy"]
