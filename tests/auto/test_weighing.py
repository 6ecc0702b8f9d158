"""What `auto` and `rank` make of relations and weights whose worth is known by construction."""

import json

import numpy as np
import pandas as pd
import pytest
from conftest import rows_of

import graphreg_cli as gr
from graphreg_cli.auto.agreement import Agreement, Estimate
from graphreg_cli.fitting.relation_weights import RelationWeight, in_words

SIZE, CLASSES = 1500, 3
TRUTH = np.arange(SIZE) % CLASSES
SEEDS = {node: "abc"[TRUTH[node]] for node in range(150)}


def links(seed, degree, within, step=0):
    """That share of the links go `step` classes on, and the rest anywhere."""
    rng = np.random.default_rng(seed)
    sources = np.repeat(np.arange(SIZE), degree)
    anywhere = rng.integers(SIZE, size=len(sources))
    chosen = anywhere // CLASSES * CLASSES + (sources + step) % CLASSES
    targets = np.where(rng.random(len(sources)) < within, chosen, anywhere)
    return pd.DataFrame({"source": sources, "target": targets}).drop_duplicates()


def towns(seed):
    """Tight groups that have nothing to do with the classes."""
    rng = np.random.default_rng(seed)
    members = rng.permutation(SIZE).reshape(-1, 25)
    ends = [rng.choice(town, (100, 2)) for town in members]
    return pd.DataFrame(np.vstack(ends), columns=["source", "target"])


def classified(edges, **options):
    result = gr.classify(edges, labels=SEEDS, **options)
    rows = result.to_frame().query("status != 'seed'")
    right = rows.label.astype(object) == np.array([*"abc"])[TRUTH[rows.node.astype(int)]]
    return right.mean(), {one["name"]: one for one in result.summary["method"].get("relations", [])}


FRIENDS = links(0, 2, 0.6)


@pytest.fixture(scope="module")
def alone():
    return classified(FRIENDS)[0]


@pytest.mark.parametrize("useless", [links(1, 4, 0), towns(2)], ids=["random", "towns"])
def test_a_useless_relation_is_not_followed(useless, alone):
    accuracy, relations = classified({"friends": FRIENDS, "useless": useless})
    assert [(one["joins"], one["weight"]) for one in relations.values()] == [
        ("alike", 1),
        ("nothing", 0),
    ]
    assert accuracy > alone - 0.02 > classified(pd.concat([FRIENDS, useless]))[0]


def test_among_many_random_relations_none_is_trusted_by_luck():
    for seed in range(4):
        edges = links(seed, 2, 0)
        edges["kind"] = np.random.default_rng(seed).integers(40, size=len(edges))
        _, relations = classified(edges, relation_column="kind")
        assert {one["joins"] for one in relations.values()} == {"unknown"}


def test_the_surer_relation_counts_more():
    _, relations = classified({"weak": links(3, 4, 0.35), "sure": links(4, 2, 0.8)})
    assert relations["sure"]["weight"] == 1
    assert 0.02 < relations["weak"]["weight"] < 0.3


def test_a_relation_of_unlike_nodes_adds_to_the_others(alone):
    accuracy, relations = classified({"friends": FRIENDS, "foes": links(5, 2, 0.8, step=1)})
    assert (relations["foes"]["joins"], relations["foes"]["weight"]) == ("unlike", 0)
    assert accuracy > alone + 0.1


def test_a_lone_relation_of_unlike_nodes_is_the_one_followed():
    accuracy, relations = classified({"noise": links(6, 3, 0), "foes": links(7, 5, 0.95, step=1)})
    assert [one["weight"] for one in relations.values()] == [0, 1]
    assert accuracy > 0.95


def test_weights_are_used_only_if_they_help(alone):
    rng, edges = np.random.default_rng(8), links(10, 3, 0.7)
    accuracy, relations = classified(edges.assign(weight=rng.lognormal(3, 1.5, len(edges))))
    assert [one["weights"] for one in relations.values()] == ["ignored"]
    assert accuracy == pytest.approx(classified(edges)[0], abs=0.01)

    same = TRUTH[FRIENDS.source] == TRUTH[FRIENDS.target]
    telling = rng.lognormal(0, 0.5, len(FRIENDS)) * np.where(same, 5, 1)
    accuracy, relations = classified(FRIENDS.assign(weight=telling))
    assert [one["weights"] for one in relations.values()] == ["given"]
    assert accuracy > alone + 0.05


def test_a_relation_may_tell_by_its_weights_alone(alone):
    pairs = links(11, 12, 0)
    similar = pairs.assign(weight=np.where(TRUTH[pairs.source] == TRUTH[pairs.target], 1, 0.02))
    accuracy, relations = classified({"friends": FRIENDS, "similar": similar})
    assert [relations["similar"][key] for key in ("joins", "weight", "weights")] == [
        "alike",
        1,
        "given",
    ]
    assert accuracy > 0.98 > alone


def test_one_freak_weight_does_not_silence_its_relation():
    sure, weak = links(4, 3, 0.8), links(3, 4, 0.35)
    freak = sure.assign(weight=np.where(np.arange(len(sure)) == 4000, 1e12, 1))
    usual, found = (classified({"sure": edges, "weak": weak})[0] for edges in (sure, freak))
    assert found > usual - 0.05


def test_weights_stay_as_given_when_nothing_can_be_learnt():
    edges = [("a", "x", 100.0), ("x", "b", 1.0), ("b", "y", 100.0), ("y", "a", 1.0)]
    edges = pd.DataFrame(edges, columns=["source", "target", "weight"])
    result = gr.classify(edges, labels={"a": "first", "b": "second"}, undirected=True)
    assert result.summary["method"]["relations"][0]["weights"] == "given"
    labels = result.to_frame().set_index("node").label
    assert (labels["x"], labels["y"]) == ("first", "second")


def test_neither_row_order_nor_units_have_a_say():
    relations = {"sure": links(4, 2, 0.8), "weak": links(3, 4, 0.35)}
    other = {
        "weak": relations["weak"].sample(frac=1, random_state=0).assign(weight=1e6),
        "sure": relations["sure"].sample(frac=1, random_state=1),
    }
    assert classified(relations) == classified(other)


def test_a_ranking_weighs_them_too():
    relations = {"friends": links(9, 3, 0.8), "noise": links(1, 6, 0)}
    result = gr.rank(relations, seeds=[*range(0, 120, CLASSES)])
    assert [one["weight"] for one in result.summary["method"]["relations"]] == [1, 0]
    top = result.to_frame().query("status == 'candidate'").head(200)
    assert (TRUTH[top.node.astype(int)] == 0).mean() > 0.95


def test_the_summary_explain_and_the_page_say_which_mattered(graphreg, write, tmp_path):
    noise = pd.concat([links(1, 4, 0), pd.DataFrame({"source": ["loner"], "target": [7]})])
    files = (
        write("friends.csv", FRIENDS.to_csv(index=False)),
        write("<b>.csv", noise.to_csv(index=False)),
    )
    seeds = write("seeds.csv", "node,label\n" + "".join(f"{n},{c}\n" for n, c in SEEDS.items()))
    graphreg("classify", *files, "--labels", seeds, "-o", "out.csv", "--report", "page.html")
    rows = rows_of((tmp_path / "out.csv").read_text())
    assert rows["loner"]["status"] == "unreachable"
    page = (tmp_path / "page.html").read_text()
    assert "The links in &#39;&lt;b&gt;&#39; say nothing of the classes" in page
    assert "friends.csv and 1 more" in page
    assert "Only the relations that labels spread along are counted." in page

    told = graphreg(
        "explain", *files, "--labels", seeds, "--node", "loner", "--node", 200, "--json"
    )
    loner, other = json.loads(told.stdout)["nodes"]
    assert "its links in '<b>' were not followed" in loner["reason"]
    linked = {*FRIENDS.target[FRIENDS.source == 200], *FRIENDS.source[FRIENDS.target == 200]}
    assert [(r["relation"], r["weight"]) for r in other["relations"]] == [
        ("friends", 1),
        ("<b>", 0),
    ]
    assert other["relations"][0]["nodes"] == len(linked)


def test_a_relation_that_is_kept_apart_is_not_said_to_count_nothing(graphreg, write):
    tables = {"friends.csv": links(9, 3, 0.9), "foes.csv": links(5, 2, 0.8, step=1)}
    files = [write(name, table.to_csv(index=False)) for name, table in tables.items()]
    seeds = write("seeds.csv", "node,label\n" + "".join(f"{n},{c}\n" for n, c in SEEDS.items()))
    told = graphreg("explain", *files, "--labels", seeds, "--node", 200).stdout
    assert ["foes", "apart"] in [line.split()[:2] for line in told.splitlines()]


def test_the_words_are_true_of_each_case_and_few():
    def words(*kinds, **more):
        return [
            *in_words(
                [RelationWeight(name, joins, 0, w, "given") for name, joins, w in kinds], **more
            )
        ]

    assert words(("friends", "alike", 0), ("foes", "unlike", 1), ranks=True) == [
        "The links in 'friends' join like nodes, but would cancel links that say more,"
        " so they were left out.",
        "The links in 'foes' join unlike nodes.",
    ]
    assert words(("votes", "unknown", 1), ("foes", "unknown", 0)) == [
        "The links in 'foes' were not shown to help, so they were kept apart."
    ]
    many = [
        (f"{kind}{n}", kind, kind == "alike") for kind in ("alike", "nothing") for n in range(30)
    ]
    counted, dropped = words(*many)
    assert counted.endswith("1 in 'alike4' and no more in 25 others.")
    assert "'nothing4' and 25 others say nothing" in dropped


def test_no_one_file_is_blamed_if_none_has_weights_to_sign():
    with pytest.raises(gr.InputError, match=r"^--signed is for weights"):
        classified({"friends": FRIENDS, "others": links(1, 1, 0)}, signed="size")


def test_likeness_is_a_correlation_and_its_error_is_honest():
    rng, found = np.random.default_rng(0), []
    for _ in range(200):
        near, weights = rng.normal(size=(400, 2)), rng.lognormal(size=400)
        far = 0.6 * near + 0.8 * rng.normal(size=near.shape)
        found.append(Agreement.of(np.arange(400), weights, near, far))
    assert found[-1].likeness.value == pytest.approx(
        np.corrcoef(near.flat, far.flat)[0, 1], abs=0.01
    )
    for name, true in ("likeness", 0.6), ("slope", 0):
        each = [getattr(agreement, name) for agreement in found]
        assert np.std([(e.value - true) / e.error for e in each]) == pytest.approx(1, abs=0.15)


def test_a_pattern_is_seen_where_the_correlation_is_nil():
    rng = np.random.default_rng(1)
    near, owners = rng.normal(size=(2000, 2)), np.arange(2000)
    turned = Agreement.of(owners, np.ones(2000), near, near[:, ::-1] * [1, -1])
    assert (turned.likeness.value, turned.pattern) == pytest.approx((0, 1), abs=0.01)
    assert Agreement.of(owners, np.ones(2000), near, rng.permutation(near)).pattern == 0


def test_estimates_count_by_their_precision():
    both = Estimate(0, 1) & Estimate(10, 0.5)
    assert (both.value, both.error) == pytest.approx((8, 5**-0.5))
    assert Estimate() & Estimate(3, 2) == Estimate(3, 2)


@pytest.mark.parametrize("job", [gr.classify, gr.evaluate, gr.audit, gr.suggest])
def test_a_relation_may_have_no_edges(job):
    foes = links(5, 2, 0.8, step=1).assign(weight=-1.0)  # so its positive relation is empty
    result = job({"friends": FRIENDS, "votes": foes}, labels=SEEDS, signed="relation")
    assert [r["edges"] > 0 for r in result.summary["graph"]["relations"]] == [True, False, True]


@pytest.mark.parametrize("draw", range(4))
def test_the_only_way_to_the_labelled_nodes_survives_a_flood_of_noise(draw):
    wrote, cites = links(draw, 2, 0.95), links(10 + draw, 6, 0.9)
    relations = {
        "wrote": wrote.set_axis(["author", "paper"], axis=1),
        "about": cites.set_axis(["paper", "term"], axis=1),
        "noise": links(20 + draw, 30, 0),
    }
    seeds = {node: SEEDS[node] for node in range(12)}
    result = gr.classify(relations, labels=seeds, via=["paper", "term"])
    rows = result.to_frame()
    assert np.mean(rows.label.astype(object) == np.array([*"abc"])[TRUTH[rows.node]]) > 0.9


def test_a_dozen_edges_that_all_differ_by_chance_are_not_clear():
    # With three classes, one such sample in 130 has no edge within a class.
    near = np.eye(3)[np.arange(12) % 3] - 1 / 3
    likeness = Agreement.of(np.arange(12), np.ones(12), near, np.roll(near, 1, axis=1)).likeness
    assert likeness.value == pytest.approx(-0.5)
    assert likeness.error > 0.15  # chance alone gives 1 / √24


@pytest.mark.parametrize(("count", "least"), [(1, 5), (10, 7)])
def test_a_few_members_tell_a_real_relation_from_noise(count, least):
    edges, right = {"real": links(0, 4, 0.85), "noise": links(1, 7, 0)}, 0
    for draw in range(8):
        seeds = [*range(30 * draw, 30 * draw + 3 * count, 3)]
        found = gr.rank(edges, seeds, random_seed=draw, undirected=True)
        real, noise = found.summary["method"]["relations"]
        assert real["weight"] == 1 and real["joins"] != "unlike"
        right += real["weight"] > noise["weight"]
    assert right >= least
