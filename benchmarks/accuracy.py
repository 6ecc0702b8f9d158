"""The accuracy of `graphreg classify` beside the best of its peers, on the same seeds.

    python benchmarks/accuracy.py DATA [--only cora,webkb] [--draws 3] [-- more graphreg options]
    python benchmarks/accuracy.py DATA --multi-label
    python benchmarks/accuracy.py DATA --useless

DATA holds a folder for each data set, with labels.csv and either features.csv or edges.tsv, and a
SOURCE.txt that says "Directed: no" for an undirected graph. DATA/peers.csv has the peers' accuracy
on draws 0 to 2. A data set with attributes has nodes.csv.gz and perhaps edges.tsv.gz instead;
--useless measures what columns of noise and shuffled edges cost on those.
With --multi-label, DATA is one such folder. The table goes to standard output.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

BUDGETS = ("1/class", "5/class", "10%")
BINS = 10
TEXT = {"dtype": str, "keep_default_na": False}


def load(folder: Path) -> tuple[pd.Index, pd.DataFrame, list[str]]:
    """The nodes in the order that seeds are drawn from, the labels, and graphreg's arguments."""
    labels = pd.read_csv(folder / "labels.csv", **TEXT)
    if (features := folder / "features.csv").exists():
        return pd.Index(pd.read_csv(features, **TEXT)["id"]), labels, ["--features", str(features)]
    undirected = "Directed: no" in (folder / "SOURCE.txt").read_text()
    if (table := folder / "nodes.csv.gz").exists():
        links = [str(folder / "edges.tsv.gz"), *["--undirected"] * undirected]
        source = [*links * Path(links[0]).exists(), "--features", str(table)]
        return pd.Index(pd.read_csv(table, **TEXT)["id"]), labels, source
    edges = read_edges(folder)
    source = [str(folder / "edges.tsv"), *["--undirected"] * undirected]
    return pd.Index(pd.concat([edges[0], edges[1]]).unique()), labels, source


def read_edges(folder: Path) -> pd.DataFrame:
    edges = pd.read_csv(folder / "edges.tsv", sep="\t", header=None, **TEXT)
    return edges[edges[0] != edges[1]].drop_duplicates()


def draw_seeds(truth: pd.Series, budget: str, draw: int) -> pd.Series:
    # The legacy generator gives the same stream in every version of NumPy.
    shuffled = truth.iloc[np.random.RandomState(draw).permutation(len(truth))]
    if budget == "10%":
        return shuffled.iloc[: len(truth) // 10]
    return shuffled[shuffled.groupby(shuffled).cumcount() < int(budget[0])]


def classify(arguments: list[str], seeds: pd.DataFrame) -> tuple[pd.DataFrame, dict]:
    """The rows and the summary of one real run."""
    with tempfile.TemporaryDirectory() as scratch:
        given, out = Path(scratch, "seeds.csv"), Path(scratch, "out.csv")
        seeds.to_csv(given, index=False)
        command = [sys.executable, "-m", "graphreg_cli", "classify", "--quiet", *arguments]
        subprocess.run([*command, "--labels", given, "-o", out], check=True)
        summary = json.loads(out.with_suffix(".summary.json").read_text())
        return pd.read_csv(out, **TEXT).set_index("node"), summary


def judge(
    truth: pd.Series, seeds: pd.Series, source: list[str], options: list[str]
) -> dict[str, float]:
    """Scored on the unseeded nodes whose component holds a seed. A blank label is wrong."""
    given = seeds.rename_axis("node").reset_index(name="label")
    rows, summary = classify([*source, *options, "--no-scores"], given)
    reach = rows
    if summary["method"]["name"] == "directed":  # its reach is less than the component
        reach = classify([*source, "--method", "smooth2", "--no-scores"], given)[0]
    scored = truth.index[~reach["status"][truth.index].isin(["seed", "unreachable"])]
    right = (rows["label"][scored] == truth[scored]).to_numpy()
    confidence = rows["confidence"][scored].to_numpy(float)
    gaps = np.bincount(np.minimum(confidence * BINS, BINS - 1).astype(int), confidence - right)
    reported = summary.get("validation", {}).get("accuracy")
    return {
        "graphreg": 100 * right.mean(),
        "reported": np.nan if reported is None else 100 * reported,
        "ECE": np.abs(gaps).sum() / len(right) if summary["confidence"]["calibrated"] else np.nan,
    }


def board(data: Path, only: list[str] | None, draws: range, options: list[str]) -> None:
    runs = []
    for folder in sorted(path.parent for path in data.glob("*/labels.csv")):
        if only and folder.name not in only:
            continue
        nodes, labels, source = load(folder)
        truth = labels.drop_duplicates("node").set_index("node")["label"].reindex(nodes).dropna()
        runs += [
            {"data": folder.name, "seeds": budget}
            | judge(truth, draw_seeds(truth, budget, draw), source, options)
            for budget in BUDGETS[(folder / "nodes.csv.gz").exists() :]
            for draw in draws
        ]
    table = pd.DataFrame(runs).groupby(["data", "seeds"], sort=False).mean()
    if (data / "peers.csv").exists() and draws == range(3):
        peers = pd.read_csv(data / "peers.csv", index_col=[0, 1]).loc[table.index]
        table["best peer"], table["which"] = peers.max(axis=1), peers.idxmax(axis=1)
        table["lead"] = table["graphreg"] - table["best peer"]
    digits = dict.fromkeys(table.columns, 1) | {"ECE": 3}
    print(table.round(digits).to_string(na_rep=""), end="\n\n")
    compared = table.filter(["graphreg", "best peer", "lead"])
    print(compared.groupby("seeds", sort=False).agg(["mean", "min"]).round(1), end="\n\n")
    print(compared.mean().round(1).to_string())


def useless(data: Path, draws: range, scratch: Path) -> None:
    """The points lost at 10% seeds, against the same run without the useless input."""
    rng, runs = np.random.default_rng(0), []
    noisy, noise_only, shuffled = (str(scratch / f"{name}.csv") for name in "abc")
    for folder in sorted(path.parent for path in data.glob("*/nodes.csv.gz")):
        nodes, labels, (*links, option, table) = load(folder)
        truth = labels.set_index("node")["label"].reindex(nodes).dropna()
        noise = pd.DataFrame(rng.normal(size=(len(nodes), 50)), nodes).add_prefix("noise")
        noise.to_csv(noise_only)
        pd.read_csv(table, index_col="id", **TEXT).join(noise).to_csv(noisy)
        pairs = {"noise added": ([*links, option, table], [*links, option, noisy])}
        if links:
            other = pd.Series(rng.permutation(nodes), nodes)
            ends = pd.read_csv(links[0], sep="\t", names=["source", "target"], **TEXT)
            ends.apply(lambda end, other=other: end.map(other)).to_csv(shuffled, index=False)
            pairs["noise alone"] = links, [*links, option, noise_only]
            pairs["shuffled edges"] = [option, table], [shuffled, *links[1:], option, table]
        for draw in draws:
            seeds = draw_seeds(truth, "10%", draw)
            given, rest = seeds.rename_axis("node").reset_index(), truth.drop(seeds.index)
            for name, pair in pairs.items():
                found = (classify(source, given)[0]["label"].reindex(rest.index) for source in pair)
                without, burdened = (100 * np.mean(labels == rest) for labels in found)
                runs.append({"data": folder.name, name: without - burdened})
    losses = pd.DataFrame(runs).groupby("data").mean()
    print(losses.round(1), losses.mean().round(2).to_string(), sep="\n\n")


def multi_label(folder: Path, draws: range) -> None:
    """Micro-F1 from 10% of the nodes: as labelled, and if told how many classes each node has."""
    nodes, labels, source = load(folder)
    truth = pd.crosstab(labels["node"], labels["label"]).reindex(nodes).dropna() > 0
    runs = []
    for draw in draws:
        known = draw_seeds(truth.iloc[:, 0], "10%", draw).index
        rest = truth.drop(known)
        answers = {"link": link_regression(folder, nodes, truth.loc[known], rest)}
        for method in ("smooth2", "auto"):
            arguments = [*source, "--multi-label", "--method", method]
            rows, summary = classify(arguments, labels[labels["node"].isin(known)])
            rows = rows.loc[rest.index]
            chosen = rows["label"].str.get_dummies(summary["multi_label"]["separator"])
            scores = rows.reindex(columns="score_" + truth.columns, fill_value=0).to_numpy(float)
            answers[method] = chosen.reindex(columns=truth.columns, fill_value=0), scores
        for name, (chosen, scores) in answers.items():
            top = (-scores).argsort(axis=1).argsort(axis=1) < rest.sum(axis=1).to_numpy()[:, None]
            runs.append((name, micro_f1(rest, chosen), micro_f1(rest, top)))
    table = pd.DataFrame(runs, columns=["method", "micro-F1", "told how many"])
    print(table.groupby("method").mean().round(1))


def link_regression(
    folder: Path, nodes: pd.Index, known: pd.DataFrame, rest: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """LINK, one class against the rest, at the threshold that suits it best in hindsight."""
    edges = read_edges(folder)
    ends = [nodes.get_indexer(edges[side]).astype(np.int32) for side in (0, 1)]
    w = csr_array((np.ones(len(edges)), tuple(ends)), shape=(len(nodes),) * 2)
    undirected = "--undirected" in load(folder)[2]
    x = (w + w.T if undirected else hstack([w, w.T], format="csr")).sign()
    train, test = (x[nodes.get_indexer(part.index)] for part in (known, rest))
    scores = np.zeros(rest.shape)
    for c in np.flatnonzero(known.any()):
        model = LogisticRegression(max_iter=500).fit(train, known.iloc[:, c])
        scores[:, c] = model.predict_proba(test)[:, 1]
    best = scores == scores.max(axis=1, keepdims=True)
    choices = (best | (scores > threshold) for threshold in np.arange(0.05, 0.55, 0.05))
    return max(choices, key=lambda chosen: micro_f1(rest, chosen)), scores


def micro_f1(truth: pd.DataFrame, chosen: pd.DataFrame | np.ndarray) -> float:
    return 100 * f1_score(truth, chosen, average="micro")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("options", nargs="*")
    parser.add_argument("--only", type=lambda names: names.split(","))
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--first-draw", type=int, default=0)
    parser.add_argument("--multi-label", action="store_true")
    parser.add_argument("--useless", action="store_true")
    args = parser.parse_intermixed_args()
    draws = range(args.first_draw, args.first_draw + args.draws)
    if args.multi_label:
        multi_label(args.data, draws)
    elif args.useless:
        with tempfile.TemporaryDirectory() as scratch:
            useless(args.data, draws, Path(scratch))
    else:
        board(args.data, args.only, draws, args.options)


if __name__ == "__main__":
    main()
