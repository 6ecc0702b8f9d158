"""What a release stored keeps opening: a summary, a checkpoint and a fitted estimator."""

import json
import pickle
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from observing import (
    HERE,
    RELEASES,
    copy_inputs,
    each,
    each_release,
    key_paths,
    mixed_frame,
    recorded,
    run,
)
from sklearn.base import clone

import graphreg_cli


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """The folder as the release's run left it."""
    monkeypatch.chdir(copy_inputs(tmp_path))
    return shutil.copytree(release / "stored", tmp_path, dirs_exist_ok=True)


def read(path):
    return json.loads(path.read_text())


def resume(release, folder, **changes):
    manifest = folder / "checkpoint/checkpoint.json"
    manifest.write_text(json.dumps(read(manifest) | changes))
    return run(recorded(release, "checkpoint")["arguments"], folder)


@each_release
def test_a_failed_run_carries_the_summary_over(stored):
    [schema] = Path(graphreg_cli.__file__).parent.rglob("summary.schema.json")
    old = read(stored / "out.summary.json")
    assert run("classify negative.csv --labels ends.csv -o out.csv", stored).returncode == 3
    new = read(stored / "out.summary.json")
    assert (new["status"], new["previous"]) == ("error", old)
    for summary in (old, new):
        jsonschema.validate(summary, read(schema))


@each_release
def test_a_checkpoint_resumes(release, stored):
    old, labels = read(stored / "out.summary.json"), pd.read_csv("out.csv")[["node", "label"]]
    done = resume(release, stored, version="0.0.1")  # whichever version made it
    assert done.returncode == 0, done.stderr
    new = read(stored / "out.summary.json")
    assert new["dask"]["checkpoint"]["resumed"] is True
    assert new["solver"]["iterations"] < old["solver"]["iterations"]
    assert pd.read_csv("out.csv")[["node", "label"]].equals(labels)
    assert key_paths(old["dask"]) <= key_paths(new["dask"])


@pytest.mark.parametrize("release", RELEASES[-1:], ids=["latest"])
def test_a_checkpoint_in_an_unknown_format_is_refused(release, stored):
    done = resume(release, stored, format_version=999)
    assert done.returncode == 3 and "999" in done.stderr


@each_release
def test_a_pickled_estimator_predicts_the_same_and_can_be_fitted_again(release):
    then = recorded(release, "estimator")
    model = pickle.loads((release / "stored/estimator.pickle").read_bytes())
    assert isinstance(model, graphreg_cli.GraphClassifier)
    assert then["parameters"].items() <= model.get_params().items()

    def assert_as_then(fitted):
        assert [name for name in then["fitted"] if not hasattr(fitted, name)] == []
        assert fitted.predict(then["new"]).tolist() == then["predict"]
        probabilities = fitted.predict_proba(then["new"])
        np.testing.assert_allclose(probabilities, then["predict_proba"], atol=1e-4)

    assert_as_then(model)
    assert_as_then(clone(model).fit(then["X"], then["y"]))
    assert_as_then(model.fit(then["X"], then["y"]))


@each("pickles")
def test_a_pickled_default_estimator_opens_whole_and_labels_clear_rows(case):
    """The default method may improve, so a new fit need only agree on rows that are clear."""
    model = pickle.loads((HERE / case["file"]).read_bytes())
    X, new = (mixed_frame(case[key]) if case["mixed"] else case[key] for key in ("X", "new"))
    assert model.classes_.tolist() == case["classes"]
    assert model.transduction_.tolist() == case["transduction"]
    np.testing.assert_allclose(model.label_distributions_, case["distributions"], atol=1e-8)
    assert (model.summary_, model.n_iter_) == (case["summary"], case["iterations"])
    assert model.predict(new).tolist() == case["predict"]
    if not case["mixed"]:  # that release fitted a mixed frame again on every call
        np.testing.assert_allclose(model.predict_proba(new), case["predict_proba"], atol=1e-4)
    for fitted in (pickle.loads(pickle.dumps(model)), model.fit(X, case["y"])):
        assert fitted.predict(new).tolist() == case["predict"]
