"""A program written against a release keeps working, and its named methods keep their answers."""

import sys

import numpy as np
import pandas as pd
import pytest
from observing import answer, arguments_of, call, each, each_release, enter, recorded

import graphreg_cli
from graphreg_cli import errors, geometry


def assert_callable_as_before(function, promised):
    now = arguments_of(function)
    assert now["positional"][: len(promised["positional"])] == promised["positional"], function
    assert set(now["required"]) <= set(promised["required"]), function


def assert_holds(now, promised):
    if isinstance(promised, dict):
        for key, value in promised.items():
            assert_holds(now[key], value)
    else:
        assert now == pytest.approx(promised)


@each_release
def test_public_names(release):
    names = recorded(release, "names")
    assert [name for name in names["package"] if not hasattr(graphreg_cli, name)] == []
    for name, promised in names["geometry"].items():
        assert_callable_as_before(getattr(geometry, name), promised)
    assert_callable_as_before(graphreg_cli.GraphClassifier, names["estimator"])
    assert_holds(graphreg_cli.GraphClassifier().get_params(), names["estimator"]["defaults"])
    for name, promised in names["errors"].items():
        kind = getattr(errors, name)
        assert kind is getattr(graphreg_cli, name)
        assert set(promised["bases"]) <= {base.__name__ for base in kind.__mro__}
        assert {a: getattr(kind, a) for a in promised["attributes"]} == promised["attributes"]


@each_release
def test_what_errors_carry(release, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    with pytest.raises(errors.InputError) as caught:
        graphreg_cli.classify("negative.csv", "ends.csv")
    error = caught.value
    assert (error.path, error.line) == ("negative.csv", 3)
    assert str(error) == f"negative.csv, line 3: {error.cause}; {error.remedy}"
    with pytest.raises(errors.NotConvergedError) as caught:
        graphreg_cli.classify("edges.csv", "seeds.csv", method="smooth2", max_iter=1)
    assert caught.value.message == str(caught.value)
    assert caught.value.solver["converged"] is False
    with pytest.raises(errors.UsageError):
        graphreg_cli.classify("edges.csv", "seeds.csv", no_such_keyword=1)


@each("functions")
def test_positional_arguments_and_the_result(release, case, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    result = getattr(graphreg_cli, case["name"])(*case["data"].values(), **case["own"])
    assert isinstance(result, graphreg_cli.Result) and isinstance(result.to_frame(), pd.DataFrame)
    columns = [(name, kind.kind) for name, kind in result.to_frame().dtypes.items()]
    assert columns[: len(case["columns"])] == list(case["columns"].items())
    assert set(case["keys"]) <= set(result.summary)


@each("keywords")
def test_every_function_obeys_its_keywords(release, case, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    for name, function in recorded(release, "functions").items():
        labelled = case["labelled"] if "labels" in function["data"] else {}
        summary = call(name, case["shared"] | labelled | function["own"])[0].summary
        assert_holds(summary["graph"], case["summary"]["graph"])
        if name == "classify" and labelled["method"] != "auto":  # auto sets its own
            assert_holds(summary["method"], case["summary"]["method"])


@each("warnings")
def test_warning_codes(release, case, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    result, raised = call(case["function"], case["keywords"])
    assert case["name"] in raised
    assert case["name"] in [warning["code"] for warning in result.summary["warnings"]]


def test_the_code_of_a_slow_search(monkeypatch):
    """Its input is too large to store, and `strict` ends the call before the search."""
    monkeypatch.setitem(sys.modules, "faiss", None)
    points = np.random.default_rng(0).normal(size=(30_000, 32))
    with pytest.raises(errors.InputError, match="slow-search"):
        graphreg_cli.classify(features=points, labels={0: "a", 1: "b"}, strict=True)


@each("methods")
def test_named_methods_give_the_same_labels_and_scores(release, case, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    now = answer(case["keywords"])
    for name, promised in case["columns"].items():
        if name == "confidence" or name.startswith("score_"):
            # A hundred times the solvers' tolerance, so that another solver may take their place.
            got, wanted = np.array(now[name], float), np.array(promised, float)
            margin = 1e-4 * np.nanmax(np.abs(wanted))
            np.testing.assert_allclose(got, wanted, rtol=0, atol=margin, err_msg=name)
        else:
            assert now[name] == promised, name
