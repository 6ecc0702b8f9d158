"""What a release stored keeps opening: a summary, a checkpoint and a fitted estimator."""

import json
import pickle
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from observing import each_release, enter, key_paths, recorded, run
from sklearn.base import clone

import graphreg_cli

pytestmark = each_release


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """The folder as the release's run left it."""
    enter(release, tmp_path, monkeypatch)
    return shutil.copytree(release / "stored", tmp_path, dirs_exist_ok=True)


def read(path):
    return json.loads(path.read_text())


def resume(release, folder, **changes):
    manifest = folder / "checkpoint/checkpoint.json"
    manifest.write_text(json.dumps(read(manifest) | changes))
    return run(recorded(release, "checkpoint")["arguments"], folder)


def test_a_failed_run_carries_the_summary_over(stored):
    [schema] = Path(graphreg_cli.__file__).parent.rglob("summary.schema.json")
    old = read(stored / "out.summary.json")
    assert run("classify negative.csv --labels ends.csv -o out.csv", stored).returncode == 3
    new = read(stored / "out.summary.json")
    assert (new["status"], new["previous"]) == ("error", old)
    for summary in (old, new):
        jsonschema.validate(summary, read(schema))


@pytest.mark.parametrize(
    "changes",
    [
        pytest.param({}, id="as-stored"),
        pytest.param({"version": "0.0.1"}, id="other-version"),
    ],
)
def test_a_checkpoint_resumes(release, stored, changes):
    old, labels = read(stored / "out.summary.json"), pd.read_csv("out.csv")[["node", "label"]]
    done = resume(release, stored, **changes)
    assert done.returncode == 0, done.stderr
    new = read(stored / "out.summary.json")
    assert new["dask"]["checkpoint"]["resumed"] is True
    assert new["solver"]["iterations"] < old["solver"]["iterations"]
    assert pd.read_csv("out.csv")[["node", "label"]].equals(labels)
    assert key_paths(old["dask"]) <= key_paths(new["dask"])


def test_a_checkpoint_in_an_unknown_format_is_refused(release, stored):
    done = resume(release, stored, format_version=999)
    assert done.returncode == 3 and "999" in done.stderr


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
