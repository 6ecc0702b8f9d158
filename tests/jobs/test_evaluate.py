"""`graphreg evaluate`, against scikit-learn's metrics on `classify`'s own output."""

import numpy as np
import pytest
from graphs import edge_text, label_text, planted_graph, seeds_of
from sklearn import metrics

EVALUATE = ["evaluate", "edges.tsv", "--labels", "seeds.csv"]


@pytest.fixture
def planted(write):
    def make(classes, seeds, labels=None):
        graph, truth = planted_graph(0, classes=classes, degree=5, within=0.6)
        write("edges.tsv", edge_text(graph))
        write(
            "seeds.csv",
            label_text(seeds_of(range(seeds), truth[:seeds] if labels is None else labels)),
        )
        write("truth.csv", label_text(seeds_of(range(graph.size), truth)))
        return {f"n{node}": f"c{truth[node]:04}" for node in range(seeds, graph.size)}

    return make


@pytest.mark.parametrize("classes", [2, 3])
def test_measures_match_scikit_learn(graphreg, planted, classes):
    truth, options = planted(classes, 31), ["--method", "directed", "--min-confidence", 0.55]
    rows = graphreg("classify", *EVALUATE[1:], *options).rows
    tested = [node for node in truth if node in rows]
    true, given = [truth[node] for node in tested], [rows[node]["label"] for node in tested]
    names = sorted(set(true))

    report = graphreg(*EVALUATE, *options, "--truth", "truth.csv", "--json").json
    method, baseline = report["methods"]
    assert (report["classes"], report["evaluation"]["tested"]) == (names, len(tested))
    assert method["accuracy"] == pytest.approx(metrics.accuracy_score(true, given))
    assert method["coverage"] == pytest.approx(1 - given.count("") / len(given)) != 1
    assert method["macro_f1"] == pytest.approx(
        metrics.f1_score(true, given, labels=names, average="macro")
    )
    expected = metrics.precision_recall_fscore_support(true, given, labels=names)
    ranked = [
        metrics.average_precision_score(
            np.array(true) == name, [float(rows[n][f"score_{name}"]) for n in tested]
        )
        for name in names
    ]
    assert [list(of.values()) for of in method["per_class"].values()] == pytest.approx(
        np.transpose([*expected, ranked]), abs=1e-4
    )
    assert (
        method["confusion"]
        == metrics.confusion_matrix(true, given, labels=[*names, ""])[:-1].tolist()
    )
    if classes == 2:
        lean = [float(rows[n]["score_c0001"]) - float(rows[n]["score_c0000"]) for n in tested]
        assert method["auc"] == pytest.approx(metrics.roc_auc_score(true, lean), abs=1e-4)
    else:
        assert method["auc"] is None
    assert baseline["accuracy"] == pytest.approx(true.count("c0000") / len(true))


def test_cross_validation_compares_methods_and_draws_a_curve(graphreg, planted):
    planted(3, 120)
    report = graphreg(*EVALUATE, "--json").json
    methods = {method["name"]: method for method in report["methods"]}
    assert list(methods) == ["auto", "directed", "smooth2", "poisson", "majority"]
    assert methods["smooth2"]["interval"][0] > methods["majority"]["interval"][1]
    curve = methods["smooth2"]["learning_curve"]
    assert [point["seeds"] for point in curve] == [24, 48, 96]
    assert curve[0]["accuracy"] < curve[-1]["accuracy"] == methods["smooth2"]["accuracy"]


def test_shuffled_labels_score_at_chance(graphreg, planted):
    planted(3, 300, np.random.default_rng(0).integers(3, size=300))
    options = "--method", "auto,smooth2", "--alpha", "auto", "--no-curve", "--json"
    assert max(m["accuracy"] for m in graphreg(*EVALUATE, *options).json["methods"]) < 0.43


@pytest.mark.parametrize(("shuffle", "least", "most"), [(False, 0.7, 1), (True, 0.26, 0.41)])
def test_a_curve_from_one_fold_learns_but_does_not_peek(graphreg, write, shuffle, least, most):
    graph, truth = planted_graph(0, 3600, classes=3, degree=5, within=0.6)
    labels = np.random.default_rng(0).permutation(truth) if shuffle else truth
    write("edges.tsv", edge_text(graph))
    write("seeds.csv", label_text(seeds_of(range(3000), labels[:3000])))
    curve = graphreg(*EVALUATE, "--method", "auto", "--json").json["methods"][0]["learning_curve"]
    assert len(curve) == 3
    assert all(least < point["accuracy"] <= most for point in curve), curve


def test_the_table_for_people(graphreg, write):
    write("edges.tsv", "a\tb\nb\tc\nx\ty\ny\tz\n")
    write("seeds.csv", "node,label\na,\x1b[31mred\nb,\x1b[31mred\nx,blue\ny,blue\n")
    text = graphreg(*EVALUATE, "--method", "smooth2").stdout
    assert "Tested on 4 of the 4 seeds" in text
    assert ["smooth2", "100.0%"] in [line.split()[:2] for line in text.splitlines()]
    assert "\x1b" not in text


def test_multi_label_by_hand(graphreg, write):
    write("edges.tsv", "a\tb\nx\ty\n")
    write("seeds.csv", "node,label\na,p\na,q\nx,r\n")
    write("truth.csv", "node,label\nb,p\nb,q\ny,r\ny,new\n")
    run = graphreg(
        *EVALUATE, "--multi-label", "--method", "smooth2", "--truth", "truth.csv", "--json"
    )
    assert (run.json["methods"][0]["accuracy"], run.json["methods"][0]["micro_f1"]) == (0.5, 6 / 7)
    assert [warning["code"] for warning in run.json["warnings"]] == ["unseeded-classes"]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ([], 3, "none can be held out"),
        (["--truth", "seeds.csv"], 3, "only seeds"),
        (["--method", "poisson,auto", "--alpha", "0.5"], 2, "--alpha"),
        (["--method", "magic"], 2, "no method 'magic'"),
    ],
)
def test_refusals(graphreg, planted, options, status, cause):
    planted(2, 2)
    assert cause in graphreg(*EVALUATE, *options, status=status).stderr


def test_the_baseline_of_balanced_seeds_is_chance(graphreg, planted):
    planted(2, 4)
    report = graphreg(*EVALUATE, "--method", "smooth2", "--no-curve", "--json").json
    assert report["methods"][-1]["accuracy"] == 0.5


def test_a_method_that_does_not_converge_is_left_out(graphreg, planted):
    planted(2, 20)
    options = "--alpha", 0.1, "--max-iter", 10, "--no-curve"
    report = graphreg(*EVALUATE, "--method", "poisson,smooth2", *options, "--json").json
    assert [method["name"] for method in report["methods"]] == ["smooth2", "majority"]
    assert report["warnings"][-1]["message"].startswith("poisson is left out")
    graphreg(*EVALUATE, "--method", "poisson", *options[2:], status=4)
