"""graphreg on fixed splits: many labels, numbers, or an event log.

    python benchmarks/splits.py DATA

DATA has a folder for each task, and peers.csv with the peers' scores. In a folder, task.toml gives
the `command` to run there and the `metric`. labels.csv.gz has the columns node, label and perhaps
time, and then one named BUDGET/DRAW for each split, which marks each row as `seed` or `test`.
"""

import shlex
import subprocess
import sys
import tomllib
from io import StringIO
from pathlib import Path

import pandas as pd
from sklearn.metrics import average_precision_score, r2_score, roc_auc_score
from timing import GRAPHREG

TEXT = {"dtype": str, "keep_default_na": False}


def answered(folder: Path, command: str, rows: pd.DataFrame, roles: pd.Series) -> pd.DataFrame:
    """The tested rows beside graphreg's answers. Dated ones are put to it as questions."""
    tested, given = rows[roles == "test"], rows[roles == "seed"]
    if "time" in rows:
        given = pd.concat([given, tested.assign(label="")])
    arguments = [GRAPHREG, *shlex.split(command), "--labels", "-", "--quiet"]
    out = subprocess.check_output(arguments, cwd=folder, input=given.to_csv(index=False), text=True)
    answers = pd.read_csv(StringIO(out), **TEXT)
    keys = [*rows.columns.drop("label")]
    return tested.rename(columns={"label": "truth"}).merge(answers, "left", keys)


def measured(metric: str, rows: pd.DataFrame) -> dict[str, float]:
    if metric == "accuracy":
        return {"graphreg": (rows["label"] == rows["truth"]).mean()}
    x = rows.drop(columns="node").apply(pd.to_numeric, errors="coerce")
    if metric == "r2":
        within = x["truth"].between(x["low"], x["high"]).mean()
        r2 = r2_score(x["truth"], x["value"].fillna(x["truth"].mean()))
        return {"graphreg": r2, "within intervals": within}
    measure = roc_auc_score if metric == "auc" else average_precision_score
    return {"graphreg": measure(x["truth"], x["score_1"].fillna(0))}


def main(data: Path) -> None:
    found = []
    for file in sorted(data.glob("*/task.toml")):
        task, folder = tomllib.loads(file.read_text()), file.parent
        labels = pd.read_csv(folder / "labels.csv.gz", **TEXT)
        splits = labels.filter(like="/")
        for split, roles in splits.items():
            rows = answered(folder, task["command"], labels.drop(columns=splits.columns), roles)
            cell = {"data": folder.name, "budget": split.partition("/")[0]}
            found.append(cell | measured(task["metric"], rows))
    table = 100 * pd.DataFrame(found).groupby(["data", "budget"]).mean()
    table["best peer"] = pd.read_csv(data / "peers.csv", index_col=[0, 1]).max(axis=1)
    print(table.round(1).to_string(), table.mean().round(1).to_string(), sep="\n\n")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
