"""Record what a release promises, for the tests beside this file to hold later versions to.

    PYTHONPATH=a/checkout/of/it python tests/promises/record.py NAME

writes the folder NAME here. Record a release once: a test that fails later is a broken promise.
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
from observing import HERE, answer, arguments_of, call, outcome, run

import graphreg_cli
from graphreg_cli import errors, geometry
from graphreg_cli.cli.main import graphreg


@contextmanager
def copy_of_inputs(release):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield shutil.copytree(release / "inputs", Path(folder), dirs_exist_ok=True)


def flags():
    """Each flag once, with the commands that have it."""
    users = {}
    for name, command in graphreg.commands.items():
        for option in command.params:
            if isinstance(option, click.Option):
                long = next(flag for flag in option.opts if flag.startswith("--"))
                values = getattr(option.type, "choices", cases.FLAG_VALUES.get(long, ["2"]))
                facts = {
                    "flags": option.opts,
                    "opposites": option.secondary_opts,
                    "values": [] if option.is_flag else list(values),
                    "repeatable": option.multiple,
                    "required": option.required,
                    "variable": option.envvar,
                }
                users.setdefault(json.dumps(facts), []).append(name)
    return [json.loads(facts) | {"commands": names} for facts, names in users.items()]


def runs(release):
    for name, arguments in cases.RUNS.items():
        variables = cases.VARIABLES.get(name, {})
        with copy_of_inputs(release) as folder:
            seen = outcome(arguments, folder, variables)
        yield name, {"arguments": arguments, "variables": variables} | seen


def methods():
    for name, keywords in cases.METHODS.items():
        columns = {
            column: [float(f"{v:.6g}") if isinstance(v, float) else v for v in values]
            for column, values in answer(keywords).items()
        }
        yield name, {"keywords": keywords, "columns": columns}


def warning_codes():
    for code, (function, keywords) in cases.WARNINGS.items():
        assert code in call(function, keywords)[1], code
        yield code, {"function": function, "keywords": keywords}


def keyword_sets():
    for name, (shared, labelled) in cases.KEYWORDS.items():
        summary = call("classify", shared | labelled)[0].summary
        facts = {"graph": summary["graph"], "method": summary["method"]}
        yield name, {"shared": shared, "labelled": labelled, "summary": facts}


def functions():
    for name, own in cases.FUNCTIONS.items():
        data = {"edges": "edges.csv"} | ({} if name == "cluster" else {"labels": "seeds.csv"})
        result, _ = call(name, data | own)
        facts = {
            "data": data,
            "own": own,
            "columns": {name: kind.kind for name, kind in result.to_frame().dtypes.items()},
            "keys": list(result.summary),
        }
        yield name, facts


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
        "estimator": arguments_of(estimator) | {"defaults": estimator().get_params()},
    }


def store_checkpoint(release):
    with copy_of_inputs(release) as folder:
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


def write(release, topic, content):
    """A line for each entry, which keeps the files small and their diffs readable."""
    if isinstance(content, dict):
        lines = [json.dumps({key: value})[1:-1] for key, value in content.items()]
        text = "{\n" + ",\n".join(lines) + "\n}\n"
    else:
        text = "[\n" + ",\n".join(map(json.dumps, content)) + "\n]\n"
    (release / f"{topic}.json").write_text(text)


def main(name):
    release = HERE.resolve() / name
    (release / "inputs").mkdir(parents=True)
    cases.write_inputs(release / "inputs")
    write(release, "flags", flags())
    write(release, "names", names())
    with copy_of_inputs(release):
        write(release, "warnings", dict(warning_codes()))
        write(release, "methods", dict(methods()))
        write(release, "keywords", dict(keyword_sets()))
        write(release, "functions", dict(functions()))
        write(release, "runs", dict(runs(release)))
        write(release, "checkpoint", store_checkpoint(release))
        write(release, "estimator", store_estimator(release))


if __name__ == "__main__":
    main(*sys.argv[1:])
