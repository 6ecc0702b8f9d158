"""Several relations through the command and the Python functions."""

import json

import jsonschema
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, SAMPLES
from graphs import dense_similarity
from pages import Page
from scipy.sparse import csr_array

import graphreg_cli

PAYMENTS, LOGINS, SEEDS = (
    SAMPLES / "payments" / f"{name}.csv" for name in ("payments", "logins", "seeds")
)
EXACT = "--alpha", 0.9, "--tol", "1e-12", "--labels", "seeds.csv"


def drawn(seed, rows, columns):
    """Weights, a quarter of which are not 0."""
    rng = np.random.default_rng(seed)
    return rng.integers(1, 9, (rows, columns)) * (rng.random((rows, columns)) < 0.25)


def as_text(header, w, sides=("", "")):
    rows = (f"{sides[0]}{u},{sides[1]}{v},{w[u, v]}\n" for u, v in zip(*w.nonzero(), strict=True))
    return f"{header},weight\n{''.join(rows)}"


def solved(s, seeds):
    y = np.zeros((len(s), 2))
    y[seeds, np.arange(len(seeds)) % 2] = 1
    return 0.1 * np.linalg.solve(np.eye(len(s)) - 0.9 * s, y)


def scores(run, nodes):
    return [[float(run.rows[str(node)][f"score_{name}"]) for name in "ab"] for node in nodes]


@pytest.mark.parametrize("gamma", [None, 0.3])
def test_a_named_method_sees_the_sum(graphreg, write, gamma):
    pays, calls = (drawn(seed, 12, 12) * (1 - np.eye(12, dtype=int)) for seed in (0, 1))
    uses = drawn(2, 12, 5)
    files = [
        write("pays.csv", as_text("payer,payee", pays)),
        write("calls.csv", as_text("target,source", calls.T)),
        write("uses.csv", as_text("account,device", uses)),
    ]
    write("seeds.csv", "0,a\n1,b\n")
    method = ("--method", "directed", "--gamma", gamma) if gamma else ("--method", "smooth2")
    run = graphreg("classify", *files, "--via", "device", *method, *EXACT)
    w = np.block([[pays + calls, uses], [uses.T, np.zeros((5, 5))]])
    expected = solved(dense_similarity(w, gamma), [0, 1])[:12]
    np.testing.assert_allclose(scores(run, range(12)), expected, atol=1e-9)


def test_a_bipartite_file_is_the_first_paper_s_case(graphreg, write):
    """Each side diffuses on its own: users by T Tᵀ, and items by Tᵀ T."""
    b = drawn(3, 14, 9) + np.eye(14, 9, dtype=int) + np.eye(14, 9, -5, dtype=int)
    t = b / np.sqrt(np.outer(b.sum(axis=1), b.sum(axis=0)))
    users, items = [f"u{n}" for n in range(14)], [f"i{n}" for n in range(9)]
    given = "classify", write("buys.csv", as_text("user,item", b, "ui")), "--method", "directed"
    write("seeds.csv", "u0,a\nu1,b\ni2,a\ni3,b\n")
    run = graphreg(*given, "--gamma", 0.3, *EXACT, "--strict")
    np.testing.assert_allclose(scores(run, users), solved(0.7 * t @ t.T, [0, 1]), atol=1e-9)
    np.testing.assert_allclose(scores(run, items), solved(0.3 * t.T @ t, [2, 3]), atol=1e-9)

    write("seeds.csv", "u0,a\nu1,b\n")
    run = graphreg(*given, "--via", "item", *EXACT, "--strict")
    np.testing.assert_allclose(scores(run, users), solved(t @ t.T, [0, 1]), atol=1e-9)


def test_a_named_method_takes_no_foe_for_a_friend(graphreg, write):
    write("seeds.csv", "1,a\n2,b\n")
    given = write("e.csv", "1,3,-9\n2,3,1\n1,4,1\n"), "--signed"
    for rule, label in {"size": "a", "relation": "b"}.items():
        assert (
            graphreg("classify", *given, rule, "--method", "smooth2", *EXACT).labels["3"] == label
        )
    groups = graphreg("cluster", *given, "relation", "-k", 2).rows
    assert groups["3"]["cluster"] == groups["2"]["cluster"] != groups["1"]["cluster"]


def test_each_remedy_for_a_refund_gives_a_clean_run(graphreg, tmp_path):
    given = "classify", PAYMENTS, LOGINS, "--via", "device_id", "--labels", SEEDS, "-o", "out.csv"
    error = graphreg(*given, status=3).stderr.splitlines()[-1]
    schema = json.loads((ROOT / "graphreg_cli/io/writers/summary.schema.json").read_text())
    for remedy in ("--unweighted", "--signed size", "--signed relation"):
        assert remedy in error
        assert graphreg(*given, *remedy.split()).stderr == ""
    summary = json.loads((tmp_path / "out.summary.json").read_text())
    jsonschema.validate(summary, schema)
    paid, logins = pd.read_csv(PAYMENTS), pd.read_csv(LOGINS)
    parts = paid[paid.amount > 0], paid[paid.amount < 0], logins
    counts = [len(part.iloc[:, :2].drop_duplicates()) for part in parts]
    listed = [(r["name"], r["directed"], r["edges"]) for r in summary["graph"]["relations"]]
    names = "payments", "payments (negative)", "logins"
    assert listed == [*zip(names, (True, True, False), counts, strict=True)]


def test_the_order_of_files_and_rows_has_no_say(graphreg, write):
    more = "--via", "device_id", "--signed", "size", "--labels", SEEDS
    shuffled = [
        write(path.name, pd.read_csv(path).sample(frac=1, random_state=0).to_csv(index=False))
        for path in (LOGINS, PAYMENTS)
    ]
    expected = graphreg("classify", PAYMENTS, LOGINS, *more).labels
    assert graphreg("classify", *shuffled, *more).labels == expected


def test_inspect_describes_each_relation(graphreg, write):
    write("pay.csv", "payer,payee,weight\n1,2,5\n2,1,1\n1,3,2\n")
    write("logins.csv", "account,device\n1,1\n2,1\n3,1\n4,1\n5,2\n6,\n")
    write("seeds.csv", "1,a\n2,a\n3,b\n")
    given = "inspect", "pay.csv", "logins.csv", "--via", "device", "--labels", "seeds.csv"
    found = graphreg(*given, "--json").json
    assert (found["nodes"], found["kinds"], found["isolated"]) == (6, {"device": 2}, 1)
    assert found["components"] == {"count": 3, "largest": 4}
    assert found["labels"]["coverage"] == 4 / 6 and found["reciprocity"] == 2 / 3
    keys = "name", "edges", "nodes", "kinds", "linked_pairs", "agreement"
    assert [[relation[key] for key in keys] for relation in found["relations"]] == [
        ["pay", 3, 3, {}, 3, 2 / 3],
        ["logins", 5, 5, {"device": 2}, 3, 1 / 3],
    ]
    said = " ".join(graphreg(*given).stdout.split())
    assert "Relation logins Edges 5, undirected, among 5 nodes and 2 of device" in said
    assert "33.3% of the 3 links between seeds; chance gives 33.3%" in said
    assert "1 with an empty --via cell" in said


def test_a_hint_is_shown_and_stops_nothing(graphreg, tmp_path):
    assert "--via device_id" in graphreg("inspect", LOGINS, "--strict").stdout
    assert "--via device_id" in graphreg("inspect", LOGINS, "--json").json["hints"][0]
    assert "Hint" not in graphreg("inspect", LOGINS, "--via", "device_id").stdout
    given = "classify", LOGINS, "--labels", SEEDS, "-o", "out.csv", "--allow", "unreachable"
    assert graphreg(*given, "--strict", "--report", "out.html").stderr == ""
    assert "--via device_id" in json.loads((tmp_path / "out.summary.json").read_text())["hints"][0]
    assert "--via device_id" in Page((tmp_path / "out.html").read_text()).text("command")
    assert "--via device_id" in graphreg(*given, "-v").stderr


def test_a_column_option_is_repeated_only_for_several_files(graphreg, write):
    write("a.csv", "source,target,Amount USD,fee\n1,2,5,1\n")
    write("b.csv", "source,target,minutes\n2,3,7\n")
    both = "--weight-column", "Amount USD", "--weight-column", "minutes"
    rows = graphreg("graph", "a.csv", "b.csv", *both, "--strict").stdout.splitlines()
    assert rows[1:] == ["1,2,5,directed,a", "2,3,7,directed,b"]
    assert "repeated-option" in graphreg("graph", "b.csv", *both).stderr
    variable = {"GRAPHREG_WEIGHT_COLUMN": "Amount USD"}
    assert "1,2,5," in graphreg("graph", "a.csv", "b.csv", env=variable).stdout


def test_a_second_file_of_labels_needs_its_own_option(graphreg, write):
    more = write("more.csv", "7,fraud\n")
    run = graphreg("classify", PAYMENTS, "--unweighted", "--labels", SEEDS, more, status=3)
    assert "more.csv: this looks like labels" in run.stderr and run.stderr.count("\n") == 1


def test_python_takes_a_list_or_a_dict(graphreg):
    more = "--via", "device_id", "--signed", "size", "--labels", SEEDS
    expected = graphreg("classify", PAYMENTS, LOGINS, *more).labels
    paid, logins, seeds = map(pd.read_csv, (PAYMENTS, LOGINS, SEEDS))
    for edges, names in [
        ([paid, logins], ["edges 1", "edges 2"]),
        ({"payments": paid, "logins": LOGINS}, ["payments", "logins"]),
    ]:
        result = graphreg_cli.classify(edges, seeds, via="device_id", signed="size")
        frame = result.to_frame()
        assert frame["node"].dtype.kind == "i"
        assert dict(zip(frame["node"].astype(str), frame["label"], strict=True)) == expected
        assert [relation["name"] for relation in result.summary["graph"]["relations"]] == names


def test_python_mixes_graphs_matrices_and_frames():
    logins = pd.DataFrame({"account": [3, 4, 5], "device": [0.0, 0.0, None]})
    edges = {
        "kin": nx.Graph([(0, 2)]),
        "paid": csr_array(([1.0], ([1], [3])), (4, 4)),
        "on": logins,
    }
    with pytest.warns(graphreg_cli.GraphregWarning, match="1 of 6 nodes are unreachable"):
        result = graphreg_cli.classify(edges, {0: "a", 1: "b"}, via="device", method="smooth2")
    frame = result.to_frame().set_index("node")
    assert frame.index.dtype.kind == "i"
    assert frame["label"].dropna().to_dict() == {0: "a", 2: "a", 1: "b", 3: "b", 4: "b"}
