"""Reasons, against the data that they speak of, and against a dense solve."""

import re

import numpy as np
import pandas as pd
import pytest
from graphs import (
    dense_scores,
    dense_similarity,
    edge_text,
    label_text,
    planted_graph,
    random_graph,
    seeds_of,
)
from tables import attributes_of

import graphreg_cli as gr
from graphreg_cli.analysis.reasons import Reasons
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Seeds
from graphreg_cli.data.values import Values
from graphreg_cli.model.fitted import fit
from graphreg_cli.options.parameters import Recipe

SIZE, KNOWN = 400, 160
REASONS = ["reason_1", "reason_2", "reason_3"]


def accounts():
    """An account is bad if it is young, or if it mentions a prize. Its height says nothing."""
    rng = np.random.default_rng(0)
    young, prize = rng.random((2, SIZE)) < 0.15
    words = rng.choice(["paid", "rent", "lunch", "book", "taxi", "gift", "shop"], (SIZE, 4))
    table = pd.DataFrame({"id": [f"a{at}" for at in range(SIZE)]})
    table["age"] = [f"{n} days" for n in np.where(young, 1, 300) + rng.integers(2, 30, SIZE)]
    table["height"] = rng.normal(170, 9, SIZE).round(1)
    table["note"] = [
        " ".join([*row, *["prize"] * int(won)]) for row, won in zip(words, prize, strict=True)
    ]
    labels = pd.Series(np.where(young | prize, "bad", "good"), table["id"])
    return table, labels[:KNOWN], young, prize


@pytest.mark.parametrize("later", [False, True])
def test_a_row_is_told_the_cell_or_the_word_that_made_it_bad(later):
    table, labels, young, prize = accounts()
    result = gr.classify(None, labels, features=table[: 300 if later else SIZE], reasons=3)
    if later:
        result = result.model.predict(features=table, reasons=3)
    rows = result.to_frame().set_index("node").loc[table["id"]].reset_index(drop=True)
    assert (rows[REASONS][:KNOWN] == "").all(axis=None)
    new, said = np.arange(SIZE) >= 300, rows[REASONS].agg("; ".join, axis=1)
    for at in np.flatnonzero(new & young & ~prize):
        assert f"age = {table['age'][at]}" in said[at]
        assert "prize" not in said[at]
    assert said[new & prize & ~young].str.contains("note has 'prize'").all()
    assert not rows["reason_1"][new].str.contains("height").any()


def test_the_first_reason_of_a_linear_method_is_its_largest_kind_of_link(graphreg, write):
    graph, seeds = random_graph(1, size=120), seeds_of(np.arange(12), np.arange(12) % 3)
    write("edges.tsv", edge_text(graph))
    write("seeds.csv", label_text(seeds))
    job = "classify", "edges.tsv", "--labels", "seeds.csv", "--method", "smooth2", "--reasons", 1
    s, scores = dense_similarity(graph.weights.toarray()), dense_scores(graph, seeds, 0.9)
    rows = graphreg(*job, "--tol", 1e-10).rows
    predicted = [int(node[1:]) for node, row in rows.items() if row["status"] == "predicted"]
    assert len(predicted) > 80
    for node in predicted:
        own, rival = np.argsort(-scores[node])[:2]
        is_seed = np.isin(np.arange(graph.size), seeds.nodes[seeds.classes == own])
        beside = (s > 0) @ (1 * is_seed)
        parts = s[node] * (scores[:, own] - scores[:, rival]).clip(0)
        parts *= is_seed | ((s > 0).sum(axis=1) > 1)
        kinds = np.where(is_seed, 0, np.where(beside, 1, 2))
        kind = np.bincount(kinds, parts).argmax()
        end, known = (parts * (kinds == kind)).argmax(), f"nodes? known to be {seeds.names[own]}"
        expected = [
            f"is linked to {beside[node]} {known},( such as)? n{end}",
            f"is linked to n{end}, which is linked to {beside[end]} {known}",
            f"is linked to n{end}, which is near {known}",
        ]
        assert re.fullmatch(expected[kind], rows[f"n{node}"]["reason_1"])


def test_a_ranking_names_the_shared_device_and_explain_agrees_from_a_model(graphreg, write):
    rng = np.random.default_rng(0)
    logins = [(f"u{at}", f"d{at // 5}") for at in range(100)]
    logins += [(f"u{at}", f"d{rng.integers(20, 60)}") for at in range(100)]
    for name, rows in ("logins.csv", logins), ("shuffled.csv", rng.permutation(logins)):
        write(name, "user,device\n" + "".join(f"{user},{device}\n" for user, device in rows))
    write("known.txt", "u0\nu1\nu2\nu3\nu10\nu11\nu12\n")
    given = "--via", "device", "--seeds", "known.txt", "-n", 3, "--reasons", 3
    top = graphreg("rank", "logins.csv", *given, "--save-model", "model")
    assert {node: row["reason_1"] for node, row in top.rows.items()} == {
        "u4": "shares device d0 with 4 known members",
        "u13": "shares device d2 with 3 known members",
        "u14": "shares device d2 with 3 known members",
    }
    again = graphreg("predict", "model", "shuffled.csv", "-n", 3, "--reasons", 3).rows
    write("top.csv", top.stdout)
    explain = "explain", "model", "logins.csv"
    for account in graphreg(*explain, "--node-file", "top.csv", "--json").json["nodes"]:
        for rows in top.rows, again:
            assert account["reasons"] == [*filter(None, map(rows[account["node"]].get, REASONS))]
    assert "--node-file" in graphreg(*explain, status=2).stderr
    refusal = graphreg(*explain, "--node", "u4", "--method", "smooth2", status=2).stderr
    assert "its own method" in refusal


def test_a_new_row_is_explained_by_a_model_and_its_channels_add_up():
    table, labels, young, _ = accounts()
    model = gr.classify(None, labels, features=table[:300], priors={"bad": 0.3, "good": 0.7}).model
    row = table[300:][young[300:]][:1]
    (account,) = model.explain(features=row, node=row["id"]).summary["nodes"]
    best, second = (side["score"] for side in account["classes"])
    leads = [channel["lead"] for channel in account["channels"]]
    assert sum(leads) == pytest.approx(np.log(best / second), abs=1e-3)
    assert account["columns"][0]["value"] == f"age = {row['age'].item()}"


@pytest.mark.parametrize("method", ["auto", "smooth2"])
def test_a_number_is_told_what_makes_it_low_or_high(method):
    graph, groups = planted_graph(0, classes=2)
    size, noise = np.random.default_rng(0).normal(size=(2, graph.size))
    values, seeds = 2.0 * groups + size * (method == "auto"), np.arange(300)
    target = Values.of(Seeds(seeds, 0 * seeds, ("value",), values=values[seeds]))
    table = attributes_of(size=size, noise=noise) if method == "auto" else None
    dataset, nodes = Dataset({"edges": graph}, table), np.arange(300, graph.size)
    answer = fit(dataset, target, Recipe(method)).predict(dataset, explains=True)
    (first,) = Reasons(answer).of(nodes, 1)
    for node, words, value in zip(nodes, first, answer.fit.scores[nodes, 0], strict=True):
        if table and abs(size[node]) > 2:
            assert words.startswith("size = ")
        elif not table and abs(value - 1) > 0.3:
            assert f"known to be {'high' if value > 1 else 'low'}" in words
    assert np.mean([words.startswith("noise") for words in first]) < 0.02
