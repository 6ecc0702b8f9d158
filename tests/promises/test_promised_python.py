"""A program written against a release keeps working, and its named methods keep their answers."""

import sys

import numpy as np
import pandas as pd
import pytest
from observing import (
    RELEASES,
    answer,
    arguments_of,
    call,
    copy_inputs,
    each,
    each_release,
    promises,
    recorded,
)

import graphreg_cli
from graphreg_cli import errors, geometry
from graphreg_cli.runtime.journal import STOPS


@pytest.fixture(autouse=True)
def among_the_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_inputs(tmp_path))


def assert_callable_as_before(function, promised):
    now = arguments_of(function)
    assert now["positional"][: len(promised["positional"])] == promised["positional"], function
    assert set(now["required"]) <= set(promised["required"]), function
    assert set(promised.get("keywords", [])) <= set(now["keywords"]), function


def assert_holds(now, promised):
    if isinstance(promised, dict):
        for key, value in promised.items():
            assert_holds(now[key], value)
    elif isinstance(promised, list):
        for item, promised_item in zip(now, promised, strict=True):
            assert_holds(item, promised_item)
    else:
        assert now == pytest.approx(promised)


@each_release
def test_public_names(release):
    names = recorded(release, "names")
    assert [name for name in names["package"] if not hasattr(graphreg_cli, name)] == []
    for name, promised in names["geometry"].items():
        assert_callable_as_before(getattr(geometry, name), promised)
    for name, promised in names.get("functions", {}).items():
        assert_callable_as_before(getattr(graphreg_cli, name), promised)
    assert_callable_as_before(graphreg_cli.GraphClassifier, names["estimator"])
    assert_holds(graphreg_cli.GraphClassifier().get_params(), names["estimator"]["defaults"])
    for name, promised in names["errors"].items():
        kind = getattr(errors, name)
        assert kind is getattr(graphreg_cli, name)
        assert set(promised["bases"]) <= {base.__name__ for base in kind.__mro__}
        assert {a: getattr(kind, a) for a in promised["attributes"]} == promised["attributes"]


def test_what_errors_carry():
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
    with pytest.raises(errors.TooManyChangesError):
        graphreg_cli.diff("old-labels.csv", "new-labels.csv", max_changed=0)


@each("functions")
def test_positional_arguments_and_the_result(case):
    function = getattr(graphreg_cli, case.get("function", case["name"]))
    result = function(*case["data"].values(), **case["own"])
    assert isinstance(result, graphreg_cli.Result) and isinstance(result.to_frame(), pd.DataFrame)
    columns = [(name, kind.kind) for name, kind in result.to_frame().dtypes.items()]
    assert columns[: len(case["columns"])] == list(case["columns"].items())
    assert set(case["keys"]) <= set(result.summary)


@each("keywords")
def test_every_function_obeys_its_keywords(case):
    functions = promises("functions")
    for name in case.get("functions") or recorded(RELEASES[0], "functions"):
        function = functions[name]
        seeds = {key: value for key, value in function["data"].items() if key == "seeds"}
        labelled = case["labelled"] if "labels" in function["data"] else seeds
        keywords = case["shared"] | labelled | function["own"]
        summary = call(function.get("function", name), keywords)[0].summary
        assert_holds(summary["graph"], case["summary"]["graph"])
        if name == "classify" and labelled["method"] != "auto":  # auto sets its own
            assert_holds(summary["method"], case["summary"]["method"])


READ_RIGHTLY = {
    "doubtful-column": {"source": "1", "target": "3"},
    "doubtful-comment": {"source": "1", "target": "2"},
    "doubtful-weights": {"source": "from", "target": "to"},
}


@each("warnings")
def test_warning_codes(case):
    """As the changelog says, a doubt is now a stop that `allow` lifts, or the right reading."""
    code, function, keywords = case["name"], case["function"], case["keywords"]
    if code in READ_RIGHTLY:
        result, _ = call(function, keywords | {"allow": code})
        assert result.summary["inputs"][0]["columns"].items() >= READ_RIGHTLY[code].items()
        return
    if code.startswith(STOPS):
        with pytest.raises(errors.InputError, match=f"--allow {code}"):
            call(function, keywords)
        result, _ = call(function, keywords | {"allow": [code, "doubtful-column"]})
    else:
        result, raised = call(function, keywords)
        assert code in raised
    assert code in [warning["code"] for warning in result.summary["warnings"]]


def test_the_code_of_a_slow_search(monkeypatch):
    """Its input is too large to store, and `strict` ends the call before the search."""
    monkeypatch.setitem(sys.modules, "faiss", None)
    points = np.random.default_rng(0).normal(size=(30_000, 32))
    with pytest.raises(errors.InputError, match="slow-search"):
        graphreg_cli.classify(features=points, labels={0: "a", 1: "b"}, strict=True)


@each("methods")
def test_named_methods_give_the_same_labels_and_scores(case):
    now = answer(case.get("function", "classify"), case["keywords"])
    for name, promised in case["columns"].items():
        if name.endswith(("confidence", "_score")) or name.startswith("score_"):
            # A hundred times the solvers' tolerance, so that another solver may take their place.
            got, wanted = np.array(now[name], float), np.array(promised, float)
            margin = 1e-4 * np.nanmax(np.abs(wanted))
            np.testing.assert_allclose(got, wanted, rtol=0, atol=margin, err_msg=name)
        else:
            assert now[name] == promised, name
