"""The Python API: its names, its agreement with the command, and a caller's own objects."""

import copy
import inspect
import io
import json
import re
import subprocess
import sys
import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from conftest import ROOT, SAMPLES

import graphreg_cli as gr
from graphreg_cli.cli.main import graphreg as commands
from graphreg_cli.runtime.threads import thread_count

EDGES, SEEDS = SAMPLES / "edges.tsv", SAMPLES / "seeds.csv"
FUNCTIONS = ["audit", "classify", "cluster", "diff", "evaluate", "explain", "rank", "suggest"]
BARBELL = nx.barbell_graph(4, 0)
ENDS, SIDES = {0: "left", 7: "right"}, ["left"] * 4 + ["right"] * 4

pytestmark = pytest.mark.filterwarnings("error")


def labels_of(*data, **keywords):
    frame = gr.classify(*data, **{"method": "smooth2"} | keywords).to_frame()
    return dict(zip(frame["node"].tolist(), frame["label"].tolist(), strict=True))


def edge_frame(graph=BARBELL):
    return nx.to_pandas_edgelist(graph)


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_public_names():
    errors = ["GraphregError", "GraphregWarning", "InputError", "NotConvergedError", "UsageError"]
    errors.append("TooManyChangesError")
    assert sorted(gr.__all__) == sorted(
        [
            *FUNCTIONS,
            *errors,
            "regress",
            "GraphClassifier",
            "GraphRegressor",
            "Result",
            "Model",
            "load_model",
        ]
    )
    assert [getattr(gr, name).__name__ for name in gr.__all__] == gr.__all__
    result = gr.cluster(BARBELL, k=2)
    assert [name for name in dir(result) if name[0] != "_"] == [
        "model",
        "report",
        "summary",
        "to_frame",
    ]
    assert [*gr.GraphClassifier().get_params()] == [
        *("alpha", "balance", "max_iter", "method", "metric", "mu", "neighbors", "p"),
        *("random_seed", "tol"),
    ]
    assert not hasattr(gr, "nothing")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_keywords_are_the_commands_options(name):
    function = getattr(gr, name)
    keywords = inspect.signature(function).parameters
    flags = {
        option.opts[0].lstrip("-").removeprefix("no-").replace("-", "_")
        for option in commands.commands[name].params
    }
    only_for_processes = {
        *("o", "summary", "report", "json", "escape_formulas", "q", "v"),
        *("scheduler", "checkpoint", "output_format", "save_model", "node_file"),
    }
    assert {key.rstrip("_") for key in keywords} == flags - only_for_processes


@pytest.mark.parametrize(
    ("name", "flags", "keywords"),
    [
        ("classify", ["--labels", SEEDS], {"labels": SEEDS}),
        ("suggest", ["-n", 4], {"n": 4}),
        (
            "audit",
            ["--labels", SEEDS, "--method", "poisson"],
            {"labels": SEEDS, "method": "poisson"},
        ),
        ("cluster", ["-k", 5, "--gamma", 0.5], {"k": 5, "gamma": 0.5}),
    ],
)
def test_tables_are_the_commands(graphreg, tmp_path, name, flags, keywords):
    run = graphreg(name, EDGES, *flags, "--summary", "summary.json")
    result = getattr(gr, name)(EDGES, **keywords)
    frames = (
        pd.read_csv(io.StringIO(text))
        for text in (run.stdout, result.to_frame().to_csv(index=False))
    )
    pd.testing.assert_frame_equal(*frames, check_dtype=False, rtol=1e-5)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert result.summary | {"timings": 0, "output": 0} == summary | {"timings": 0, "output": 0}


@pytest.mark.parametrize(
    ("name", "flags", "keywords"),
    [
        ("evaluate", ["--folds", 3], {"folds": 3}),
        ("explain", ["--node", "scipy"], {"node": "scipy"}),
    ],
)
def test_accounts_are_the_commands(graphreg, name, flags, keywords):
    run = graphreg(name, EDGES, "--labels", SEEDS, "--method", "directed", *flags, "--json")
    summary = getattr(gr, name)(EDGES, SEEDS, method="directed", **keywords).summary
    assert summary | {"timings": 0} == run.json | {"timings": 0}


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_every_form_of_a_graph_gives_the_files_answer(write, kind):
    graph, rng = kind(nx.gnm_random_graph(40, 200, seed=0, directed=True)), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.lognormal() for edge in graph.edges}, "weight")
    frame, seeds = edge_frame(graph), dict(enumerate("abababab"))
    rows = {"undirected": kind is nx.Graph}

    def scores(edges, **keywords):
        method = "smooth2" if kind is nx.Graph else "directed"
        found = gr.classify(edges, seeds, method=method, tol=1e-12, **keywords).to_frame()
        return found.astype({"node": int}).sort_values("node")[["score_a", "score_b"]].to_numpy()

    path = write("edges.csv", frame.to_csv(index=False))
    for unweighted in (False, True):
        expected = scores(path, unweighted=unweighted, **rows)
        for edges, keywords in [
            (frame[["weight", "target", "source"]], rows),
            (pd.DataFrame([*graph.edges(data="weight")]), rows),
            (
                frame.set_axis(["u", "v", "km"], axis=1),
                rows | {"weight_column": None if unweighted else "km"},
            ),
            (graph, {}),
            (nx.to_scipy_sparse_array(graph, range(40)), {}),
            (sp.lil_matrix(nx.to_numpy_array(graph, range(40))), {}),
        ]:
            np.testing.assert_allclose(scores(edges, unweighted=unweighted, **keywords), expected)


def test_every_form_of_features_gives_the_files_answer():
    path, seeds = SAMPLES / "spirals/features.csv", {"a79": "a", "b79": "b"}
    expected, table = labels_of(labels=seeds, features=path), pd.read_csv(path)
    indexed = table.set_index(table.columns[0])
    points = indexed.to_numpy()
    for frame in (table, table.iloc[::-1], indexed, pd.DataFrame(points, [*indexed.index])):
        assert labels_of(labels=seeds, features=frame) == expected
    with_labels = indexed.assign(kind=indexed.index.map(seeds))
    assert labels_of(features=with_labels, label_column="kind") == expected
    for array in (points, sp.coo_matrix(points), pd.DataFrame(points)):
        found = labels_of(labels={79: "a", 159: "b"}, features=array)
        assert found == dict(enumerate(expected.values()))


@pytest.mark.parametrize("form", [lambda graph: graph, edge_frame])
def test_ids_and_classes_come_back_as_given(form):
    ids = [(0, 0), 1, "two", 2**70, 4.5, frozenset({5}), " six ", (7, "a")]
    edges = form(nx.relabel_nodes(BARBELL, dict(enumerate(ids))))
    seeds = {ids[0]: ("x", 1), ids[1]: ("x", 1), ids[6]: -1, ids[7]: -1}
    truth = dict(zip(ids, [("x", 1)] * 4 + [-1] * 4, strict=True))
    found = labels_of(edges, seeds)
    assert {repr(pair) for pair in found.items()} == {repr(pair) for pair in truth.items()}

    for node in (ids[0], [ids[0]]):
        why = gr.explain(edges, seeds, node=node, method="smooth2").to_frame()
        assert set(why["node"]) == {ids[0]} and set(why["seed"]) == set(seeds)
        assert set(why["class"]) == {("x", 1), -1}
    assert set(gr.suggest(edges, seeds, n=4).to_frame()["node"]) == set(ids[2:6])
    audited = gr.audit(edges, seeds, method="smooth2").to_frame()
    assert dict(zip(audited["node"], audited["label"], strict=True)) == seeds
    assert set(gr.cluster(edges, k=2).to_frame()["node"]) == set(ids)
    assert gr.evaluate(edges, seeds, truth=truth, method="smooth2").to_frame()["accuracy"][0] == 1


@pytest.mark.parametrize(
    "labels",
    [
        {0: 10, 1: None, 2: np.nan, 3: pd.NA, 4: "", np.int64(7): 2},
        pd.Series([10, *[np.nan] * 6, 2]),
        pd.Series([10, *[None] * 6, 2], dtype="Int64"),
        pd.Series([10, *[None] * 6, 2], dtype="category"),
        pd.DataFrame({"label": [10, None, 2], "node": [0.0, 3.0, 7.0]}),
    ],
)
def test_missing_labels_are_no_labels(labels):
    with pytest.warns(gr.GraphregWarning):
        frame = gr.classify(BARBELL, labels, method="smooth2", nodes=[99, 0]).to_frame()
    assert frame["label"].tolist() == [10] * 4 + [2] * 4 + [None]
    assert frame["status"].tolist() == ["seed", *["predicted"] * 6, "seed", "unreachable"]
    assert frame.columns.tolist()[4:] == ["score_10", "score_2"]
    assert frame["node"].dtype == np.int64


def test_files_and_objects_meet_by_their_text(write):
    edges = write("edges.csv", edge_frame().to_csv(index=False))
    assert labels_of(edges, ENDS) == dict(zip("01234567", SIDES, strict=True))
    seeds = write("seeds.csv", "node,label\n0,left\n7,right\n")
    assert labels_of(BARBELL, seeds) == dict(enumerate(SIDES))


def test_labels_may_be_an_attribute_of_the_nodes():
    graph = BARBELL.copy()
    nx.set_node_attributes(graph, {0: 1, 7: 2}, "side")
    assert labels_of(graph, label_column="side") == dict(enumerate([1] * 4 + [2] * 4))


def test_priors_and_several_classes_a_node():
    found = labels_of(nx.path_graph(20), {0: 1, 19: 2}, priors={1: 3, 2: 1})
    assert [*found.values()].count(1) == 15
    found = labels_of(BARBELL, {0: [1, 2], 1: {1, 2}, 6: 3, 7: [3]}, multi_label=True)
    assert (found[0], found[7], found[5]) == ([1, 2], [3], [3])


def with_cell(column, value):
    frame = edge_frame().assign(weight=1.0).astype({column: object} if column != "weight" else {})
    frame.iloc[2, frame.columns.get_loc(column)] = value
    return frame


@pytest.mark.parametrize(
    ("edges", "labels", "message"),
    [
        (with_cell("weight", -1), ENDS, "edges, line 3: the weight -1 is negative"),
        (with_cell("weight", np.nan), ENDS, "line 3: the weight in column weight is missing"),
        (edge_frame().assign(source=None), ENDS, "line 1: the source .* is missing"),
        (with_cell("source", "1"), ENDS, "are one id as text"),
        (BARBELL, {"\ud800": 1, 0: 2}, "not valid text"),
        (pd.DataFrame({"source": [{0: 1}], "target": [1]}), ENDS, "not hashable"),
        (edge_frame().iloc[:0], ENDS, "no edges"),
        (edge_frame()[["source"]], ENDS, "two columns of ids"),
        (nx.Graph([(0, 7, {"weight": -2})]), ENDS, "from '0' to '7' is negative"),
        (nx.Graph([(0, 7), ("0", 7)]), ENDS, "0 and '0' are one id"),
        (nx.Graph(), ENDS, "no nodes"),
        (sp.csr_array([[0, np.inf], [1, 0]]), {0: 1, 1: 2}, "not a finite number"),
        (sp.csr_array((2, 3)), ENDS, "not square"),
        (BARBELL, {0: 1, 7: "1"}, "1 and '1' are one class"),
        (BARBELL, {0: "a", 7: "a"}, "at least two classes"),
        (BARBELL, {}, "no node has a label"),
        (BARBELL, {20: "a", 21: "b"}, "no labelled node is in the graph"),
        (BARBELL, pd.Series(["a", "b"], [0, 0]), "has two classes"),
        ("absent.tsv", ENDS, "absent.tsv: cannot be read"),
    ],
)
def test_bad_data_is_refused_as_in_a_file(edges, labels, message):
    with pytest.raises(gr.InputError, match=message):
        gr.classify(edges, labels)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.array([[0, 1], [np.nan, 2]]), "row 1, column 0"),
        (np.ma.masked_equal([[0, 1], [9, 2]], 9), "row 1, column 0"),
        (np.zeros(3), "shape"),
        (pd.DataFrame({"x": [None, None]}), "'x' is left out as empty"),
        (pd.DataFrame({"x": [0.5, 1.5]}, ["a", "a"]), "'a' is also on line 1"),
        (pd.DataFrame({"x": [0.5, 1.5]}, ["a", None]), "the id .* is missing"),
    ],
)
def test_bad_features_are_refused_as_in_a_file(features, message):
    with pytest.raises(gr.InputError, match=message):
        gr.classify(features=features, labels={0: "a", 1: "b"})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"undirceted": True}, "did you mean undirected"),
        ({"method": "smooth2", "alpha": "0.5"}, "alpha must be float or 'auto'"),
        ({"method": "smooth2", "alpha": 1}, "between 0 and 1"),
        ({"method": "smooth2", "gamma": 1}, "does not use --gamma"),
        ({"method": "best"}, "there is no method"),
        ({"duplicates": "first"}, "'sum'"),
        ({"neighbors": 5}, "needs --features"),
        ({"features": np.eye(3), "method": "smooth2"}, "not both"),
        ({"labels": None}, "nothing to learn from"),
        ({"labels": 7}, "labels must be a path"),
        ({"edges": np.eye(8)}, "edges must be a path"),
        ({"threads": 0}, "at least 1"),
    ],
)
def test_wrong_usage(keywords, message):
    with pytest.raises(gr.UsageError, match=message):
        gr.classify(**{"edges": BARBELL, "labels": ENDS} | keywords)


def test_a_solve_that_stops_short_raises():
    with pytest.raises(gr.NotConvergedError):
        gr.classify(EDGES, SEEDS, method="smooth2", max_iter=np.int64(2))


def test_warnings_are_raised_at_the_callers_line_and_are_in_the_summary():
    labels = ENDS | {"elsewhere": "left"}
    with warnings.catch_warnings(record=True, action="always") as caught:
        summary = gr.classify(BARBELL, labels).summary
    (warning,) = caught
    assert (warning.category, warning.filename) == (gr.GraphregWarning, __file__)
    recorded = {"code": "missing-seeds", "message": str(warning.message), "ids": ["elsewhere"]}
    assert summary["warnings"] == [recorded]
    assert warning.message.code == "missing-seeds"
    with pytest.raises(gr.InputError, match="missing-seeds"):
        gr.classify(BARBELL, labels, strict=True)


def test_arguments_and_results_are_left_alone():
    untidy = sp.csr_array(([1.0, 2, 0, 1, 3], [2, 1, 0, 1, 0], [0, 4, 5, 5]), shape=(3, 3))
    frame, labels, threads = edge_frame(), pd.Series({0: "a", 2: "b"}), thread_count()
    before = copy.deepcopy((untidy, frame, labels))
    for data in ({"edges": untidy}, {"edges": untidy, "unweighted": True}, {"features": untidy}):
        gr.classify(labels=labels, method="smooth2", threads=threads + 1, **data)
    result = gr.classify(frame, labels, method="smooth2", allow="mostly-ties")
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(untidy, part), getattr(before[0], part))
    assert frame.equals(before[1]) and labels.equals(before[2]) and thread_count() == threads
    spoilt = result.to_frame()
    spoilt["label"] = None
    assert result.to_frame()["label"][0] == "a"


def test_importing_is_light_and_calling_leaves_the_process_alone():
    code = """if True:
        import os, signal, sys, graphreg_cli
        assert not {"numpy", "pandas", "sklearn", "click"} & set(sys.modules)
        import sklearn  # which sets variables of its own
        state = lambda: (dict(os.environ), [signal.getsignal(n) for n in signal.valid_signals()])
        before = state()
        graphreg_cli.classify("sample_data/edges.tsv", "sample_data/seeds.csv", threads=1)
        assert state() == before and "click" not in sys.modules
    """
    assert python(code) == ""


def test_the_examples_in_the_manual_run(monkeypatch, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})
