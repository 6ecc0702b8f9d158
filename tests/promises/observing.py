"""What a user can see of a release. `record.py` stores it, and the tests look again."""

import csv
import inspect
import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import graphreg_cli

HERE = Path(__file__).parent
RELEASES = sorted(folder.parent for folder in HERE.glob("*/inputs"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)

_JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


def recorded(release, topic):
    return json.loads((release / f"{topic}.json").read_text(encoding="utf-8"))


def run(arguments, folder, **variables):
    """The command, from the same package as this process has imported."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GRAPHREG_")}
    environment["PYTHONPATH"] = str(Path(graphreg_cli.__file__).parent.parent)
    return subprocess.run(
        [sys.executable, "-m", "graphreg_cli", *arguments.split()],
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def key_paths(value, path=""):
    """Each key with its type, such as `.inputs[].role string`."""
    kind = next(name for known, name in _JSON_TYPES.items() if isinstance(value, known))
    found = {f"{path} {kind}"}
    if kind == "object":
        return found.union(*(key_paths(item, f"{path}.{key}") for key, item in value.items()))
    if kind == "array":
        return found.union(*(key_paths(item, f"{path}[]") for item in value))
    return found


def outcome(arguments, folder, variables):
    """How a run ended, the columns that it wrote, and the keys of its JSON."""
    done = run(arguments, folder, **variables)
    table, summary = folder / "out.csv", folder / "out.summary.json"
    text = table.read_text() if table.exists() else done.stdout
    if "--json" in arguments:
        text, document = "", json.loads(done.stdout)
    else:
        document = json.loads(summary.read_text()) if summary.exists() else {}
    return {
        "status": done.returncode,
        "error": document.get("error", {}).get("code"),
        "warnings": [warning["code"] for warning in document.get("warnings", [])],
        "columns": next(csv.reader(text.splitlines()), []),
        "keys": sorted(key_paths(document)),
    }


def call(function, keywords):
    """A function's result, and the codes of the warnings that it raised."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", graphreg_cli.GraphregWarning)
        result = getattr(graphreg_cli, function)(**keywords)
    ours = [w.message for w in caught if isinstance(w.message, graphreg_cli.GraphregWarning)]
    return result, [warning.code for warning in ours]


def answer(keywords):
    """The columns of `classify`, each as a list."""
    frame = call("classify", keywords)[0].to_frame()
    return json.loads(json.dumps(frame.astype(object).where(frame.notna(), None).to_dict("list")))


def arguments_of(function):
    """The names that can be given by position, in order, and those that must be given."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return {
        "positional": [p.name for p in named if p.kind is p.POSITIONAL_OR_KEYWORD],
        "required": [p.name for p in named if p.default is p.empty],
    }


def each(topic):
    """A pytest case, `release, case`, for each entry that any release recorded on a topic."""
    return pytest.mark.parametrize(
        ("release", "case"),
        [
            pytest.param(release, case | {"name": name}, id=f"{release.name}-{name}")
            for release in RELEASES
            for name, case in recorded(release, topic).items()
        ],
    )


def enter(release, folder, monkeypatch):
    """Work in a copy of the release's inputs."""
    monkeypatch.chdir(shutil.copytree(release / "inputs", folder, dirs_exist_ok=True))
