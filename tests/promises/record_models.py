"""Store small models in today's format, with their answers: python tests/promises/record_models.py

Each format has a folder in `models`. A released one is never written again, so once the layout
has changed since a release, raise FORMAT_VERSION first.
"""

import json
import os
import warnings
from contextlib import chdir, suppress
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path

import pandas as pd

import graphreg_cli
from graphreg_cli.io.model_file import FORMAT_VERSION, STORED

RELEASED = 1
"""The last format that a release wrote."""
MODELS = Path(__file__).resolve().parent / "models"
EDGES, TABLE = {"edges": "paid.csv"}, {"features": "people.csv"}
RELATIONS = {"edges": ["paid.csv", "logins.csv"]}
FEW = {str(node): "ab"[node % 2] for node in range(24)}
MANY = {str(node): "ab"[node % 2] for node in range(150)}
CASES = {
    "trees": ("classify", EDGES | TABLE, {"labels": MANY}),
    "table": ("classify", TABLE, {"labels": FEW, "priors": {"a": 0.5, "b": 0.5}}),
    "label-sets": ("classify", EDGES, {"labels": FEW | {"0": ["a", "b"]}, "multi_label": True}
                   | {"method": "smooth2", "alpha": "auto"}),
    "ranking": ("rank", RELATIONS, {"seeds": [*FEW][::2], "negatives": ["1"], "via": "device"}),
}  # fmt: skip


def layout():
    """The fields of each stored class, and whether a file must hold each."""
    return {
        name: {f.name: f.default is f.default_factory is MISSING for f in fields(kind)}
        if is_dataclass(kind)
        else dict.fromkeys(getattr(kind, "_fields", ()), True)
        for name, kind in STORED.items()
    }


def check(folder, name):
    """The stored model still gives the stored answer."""
    with chdir(MODELS), warnings.catch_warnings(action="ignore"):
        now = graphreg_cli.load_model(folder / f"{name}.graphreg").predict(**CASES[name][1])
    then = pd.read_json(folder / f"{name}.json", dtype=False).set_index("node").sort_index()
    now = _steady(now).set_index("node").sort_index()[then.columns]
    pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=0, atol=5e-3)


def _steady(result):
    """Rounding may swap two ranks."""
    return result.to_frame().drop(columns="rank", errors="ignore")


def record():
    assert FORMAT_VERSION > RELEASED, "this format is released; raise FORMAT_VERSION"
    (folder := MODELS / str(FORMAT_VERSION)).mkdir(exist_ok=True)
    os.chdir(MODELS)
    lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in sorted(layout().items()))
    (folder / "layout.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for name, (function, data, options) in CASES.items():
        with suppress(Exception):
            check(folder, name)
            continue  # A file that still serves is kept, since it also tests the newer defaults.
        result = getattr(graphreg_cli, function)(**data, **options)
        result.model.save(folder / f"{name}.graphreg")
        _steady(result).to_json(folder / f"{name}.json", orient="records", double_precision=4)
        print(f"recorded {name}")


if __name__ == "__main__":
    record()
