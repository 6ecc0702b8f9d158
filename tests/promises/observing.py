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

import pandas as pd
import pytest

import graphreg_cli

HERE = Path(__file__).resolve().parent
NAMES = ["facf73b", "19533e1"]
"""The releases, oldest first. Each folder holds only what the earlier ones lack."""
RELEASES = [HERE / name for name in NAMES]
each_release = pytest.mark.parametrize("release", RELEASES, ids=NAMES)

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
    """A release's record, or the earlier one that it repeats.

    It is never empty, so a loop over it always tests something.
    """
    files = [folder / f"{topic}.json" for folder in RELEASES[: RELEASES.index(release) + 1]]
    content = json.loads([file for file in files if file.exists()][-1].read_text(encoding="utf-8"))
    assert content, f"{release.name} recorded nothing in {topic}.json"
    return content


def promises(topic, releases=RELEASES):
    """Each case by name. A later release records a case again only to promise more of it."""
    files = [release for release in releases if (release / f"{topic}.json").exists()]
    return {name: case for release in files for name, case in recorded(release, topic).items()}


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


def outcome(arguments, folder, done):
    """How a finished run ended, the columns that it wrote, and the keys of its JSON."""
    table, summary = folder / "out.csv", folder / "out.summary.json"
    text = table.read_text() if table.exists() else os.fsdecode(done.stdout)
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


def answer(function, keywords):
    """The columns of a function's result, each as a list."""
    frame = call(function, keywords)[0].to_frame()
    return json.loads(json.dumps(frame.astype(object).where(frame.notna(), None).to_dict("list")))


def arguments_of(function):
    """The names that can be given by position, in order, those that must be, and all."""
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return {
        "positional": [p.name for p in named if p.kind is p.POSITIONAL_OR_KEYWORD],
        "required": [p.name for p in named if p.default is p.empty],
        "keywords": [p.name for p in named],
    }


def mixed_frame(columns):
    """A frame with the types that JSON cannot hold."""
    kinds = {"plan": "category", "joined": "datetime64[ns]", "age": float}
    return pd.DataFrame(columns).astype(kinds)


def each(topic):
    """A pytest `case` for each promise on a topic."""
    cases = promises(topic)
    assert cases, f"no release recorded {topic}"
    named = [case | {"name": name} for name, case in cases.items()]
    return pytest.mark.parametrize("case", named, ids=list(cases))


def copy_inputs(folder):
    """The inputs of all releases. No two releases have a file of the same name."""
    for release in RELEASES:
        shutil.copytree(release / "inputs", folder, dirs_exist_ok=True)
    return folder
