"""Record what a release promises, for the tests beside this file to hold later versions to.

    PYTHONPATH=a/checkout/of/it python tests/promises/record.py NAME

writes the folder NAME here, once NAME is the last of `NAMES` in `observing.py`. It leaves out what
an earlier release recorded. Record a release once: a test that fails later is a broken promise.
"""

import json
import pickle
import shutil
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import click
import numpy as np
import promised_cases as cases
from observing import (
    HERE,
    RELEASES,
    answer,
    arguments_of,
    call,
    copy_inputs,
    mixed_frame,
    outcome,
    promises,
    recorded,
    run,
)

import graphreg_cli
from graphreg_cli import errors, geometry
from graphreg_cli.cli.main import graphreg

EARLIER = RELEASES[:-1]


@contextmanager
def copy_of_inputs():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield copy_inputs(Path(folder))


def unrecorded(topic, named_cases):
    known = promises(topic, EARLIER)
    return [(name, case) for name, case in named_cases.items() if name not in known]


def store_inputs(release):
    folder = release / "inputs"
    folder.mkdir(parents=True)
    cases.write_inputs(folder)
    for earlier in EARLIER:
        for path in (earlier / "inputs").iterdir():
            (folder / path.name).unlink(missing_ok=True)
    with copy_of_inputs() as copy:
        for name, arguments in cases.RESULTS.items():
            if not (copy / name).exists():
                run(f"{arguments} -o {name}", copy).check_returncode()
                shutil.copy(copy / name, folder)


def flags():
    """Each flag once, with the commands that have it."""
    users = {}
    known = [option for release in EARLIER for option in recorded(release, "flags")]
    for name, command in graphreg.commands.items():
        for option in command.params:
            if isinstance(option, click.Option):
                long = next(flag for flag in option.opts if flag.startswith("--"))
                values = getattr(option.type, "choices", cases.FLAG_VALUES.get(long, ["2"]))
                facts = {
                    "flags": option.opts,
                    "opposites": option.secondary_opts,
                    "values": [] if option.is_flag else list(values),
                    "repeatable": "be repeated" in option.help,
                    "required": option.required,
                    "variable": option.envvar,
                }
                if any(name in old["commands"] and facts.items() <= old.items() for old in known):
                    continue
                users.setdefault(json.dumps(facts), []).append(name)
    return [json.loads(facts) | {"commands": names} for facts, names in users.items()]


def runs():
    known = promises("runs", EARLIER)
    for name, arguments in cases.RUNS.items():
        variables = cases.VARIABLES.get(name, {})
        with copy_of_inputs() as folder:
            seen = outcome(arguments, folder, run(arguments, folder, **variables))
        # Whether one entry of a list happens to be null depends on the scores, which may improve.
        typed = {key.rpartition(" ")[0] for key in seen["keys"] if not key.endswith(" null")}
        keys = {key for key in seen["keys"] if key.removesuffix(" null") not in typed}
        keys = {key for key in keys if ".relations[].seeds." not in key}  # so does the runner-up
        seen["keys"] = sorted(keys.union(known.get(name, {}).get("keys", [])))
        if (case := {"arguments": arguments, "variables": variables} | seen) != known.get(name):
            yield name, case


def methods():
    for name, (function, keywords) in unrecorded("methods", cases.METHODS):
        columns = {
            column: [float(f"{v:.6g}") if isinstance(v, float) else v for v in values]
            for column, values in answer(function, keywords).items()
        }
        yield name, {"function": function, "keywords": keywords, "columns": columns}


def warning_codes():
    for code, (function, keywords) in unrecorded("warnings", cases.WARNINGS):
        assert code in call(function, keywords)[1], code
        yield code, {"function": function, "keywords": keywords}


def keyword_sets():
    for name, (shared, labelled) in unrecorded("keywords", cases.KEYWORDS):
        summary = call("classify", shared | labelled)[0].summary
        facts = {"graph": summary["graph"], "method": summary["method"]}
        users = [user for user in cases.FUNCTIONS if user not in cases.NOT_FOR[name]]
        yield name, {"shared": shared, "labelled": labelled, "summary": facts, "functions": users}


def functions():
    known = promises("functions", EARLIER)
    for name, (function, data, own) in cases.FUNCTIONS.items():
        result, _ = call(function, data | own)
        facts = {
            "data": data,
            "own": own,
            "columns": {name: kind.kind for name, kind in result.to_frame().dtypes.items()},
            "keys": list(result.summary),
        }
        if facts != {key: known.get(name, {}).get(key) for key in facts}:
            yield name, {"function": function} | facts


def names():
    kinds = {name: getattr(errors, name) for name in graphreg_cli.__all__ if hasattr(errors, name)}
    kinds = {name: kind for name, kind in kinds.items() if isinstance(kind, type)}
    estimator = graphreg_cli.GraphClassifier
    return {
        "package": [*graphreg_cli.__all__, "__version__"],
        "errors": {
            name: {
                "bases": [base.__name__ for base in kind.__mro__],
                "attributes": {
                    a: getattr(kind, a) for a in ("code", "exit_status") if hasattr(kind, a)
                },
            }
            for name, kind in kinds.items()
        },
        "geometry": {name: arguments_of(getattr(geometry, name)) for name in geometry.__all__},
        "functions": {
            function: arguments_of(getattr(graphreg_cli, function))
            for function, _, _ in cases.FUNCTIONS.values()
        },
        "estimator": arguments_of(estimator) | {"defaults": estimator().get_params()},
    }


def store_checkpoint(release):
    with copy_of_inputs() as folder:
        run(cases.CHECKPOINTED, folder).check_returncode()
        shutil.copytree(folder / "checkpoint", release / "stored/checkpoint")
        for name in ("out.csv", "out.summary.json"):
            shutil.copy(folder / name, release / "stored")
    return {"arguments": cases.CHECKPOINTED}


def store_estimator(release):
    X = np.loadtxt("points.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    y = np.where(np.arange(len(X)) < 12, np.arange(len(X)) % 3 * 10, -1)
    model = graphreg_cli.GraphClassifier("smooth2", neighbors=6, alpha=0.8).fit(X, y)
    (release / "stored/estimator.pickle").write_bytes(pickle.dumps(model))
    new = (X[::4] + 0.3).round(2)
    return {
        "X": X.tolist(),
        "y": y.tolist(),
        "new": new.tolist(),
        "predict": model.predict(new).tolist(),
        "predict_proba": model.predict_proba(new).round(8).tolist(),
        "parameters": model.get_params(),
        "fitted": [name for name in vars(model) if name.endswith("_")],
    }


def store_default_estimators(release):
    for name, (X, y, new, labels) in unrecorded("pickles", cases.estimator_data()):
        mixed = isinstance(X, dict)
        table = mixed_frame if mixed else np.array
        model = graphreg_cli.GraphClassifier().fit(table(X), y)
        assert mixed or model.summary_["method"]["rescaled"]
        probabilities = model.predict_proba(table(new))
        assert model.predict(table(new)).tolist() == labels
        assert probabilities.max(axis=1).min() > 0.8, "the new rows must be clear"
        path = release / f"stored/{name}.pickle"
        path.write_bytes(pickle.dumps(model))
        facts = {
            "file": path.relative_to(HERE).as_posix(),
            "classes": model.classes_.tolist(),
            "transduction": model.transduction_.tolist(),
            "distributions": model.label_distributions_.round(9).tolist(),
            "summary": model.summary_,
            "iterations": model.n_iter_,
            "predict": labels,
            "predict_proba": None if mixed else probabilities.round(8).tolist(),
        }
        yield name, {"mixed": mixed, "X": X, "y": y, "new": new} | facts


def write(release, topic, content):
    """A line for each entry, which keeps the files small and their diffs readable."""
    if not content:
        return
    if isinstance(content, dict):
        lines = [json.dumps({key: value})[1:-1] for key, value in content.items()]
        text = "{\n" + ",\n".join(lines) + "\n}\n"
    else:
        text = "[\n" + ",\n".join(map(json.dumps, content)) + "\n]\n"
    files = [earlier / f"{topic}.json" for earlier in EARLIER]
    if text not in [file.read_text() for file in files if file.exists()]:
        (release / f"{topic}.json").write_text(text)


def main(name):
    release = RELEASES[-1]
    assert release.name == name, f"first add {name} to NAMES in observing.py"
    store_inputs(release)
    write(release, "flags", flags())
    write(release, "names", names())
    with copy_of_inputs():
        write(release, "warnings", dict(warning_codes()))
        write(release, "methods", dict(methods()))
        write(release, "keywords", dict(keyword_sets()))
        write(release, "functions", dict(functions()))
        write(release, "runs", dict(runs()))
        write(release, "checkpoint", store_checkpoint(release))
        write(release, "estimator", store_estimator(release))
        write(release, "pickles", dict(store_default_estimators(release)))


if __name__ == "__main__":
    main(*sys.argv[1:])
