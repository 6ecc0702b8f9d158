"""A placeholder that many nodes share is not followed, and a large real group is."""

import numpy as np
import pandas as pd
import pytest

import graphreg_cli

SIZE = 1500
CLASSES = np.arange(SIZE) % 3
SEEDS = dict(enumerate(CLASSES[:30]))
RNG = np.random.default_rng(0)
LOTS = RNG.random(SIZE)


def logins(accounts, devices):
    return pd.DataFrame({"account": accounts, "device": devices}).astype({"device": str})


OWNERS = np.tile(np.arange(SIZE), 2)
USUAL = np.where(RNG.random(2 * SIZE) < 0.85, CLASSES[OWNERS], RNG.integers(3, size=2 * SIZE))
DEVICES = logins(OWNERS, USUAL + 3 * RNG.integers(200, size=2 * SIZE))
AT_RANDOM = logins(OWNERS, RNG.integers(600, size=2 * SIZE))


def classify(edges, **options):
    return graphreg_cli.classify(edges, labels=SEEDS, via="device", **options)


def rank(edges):
    return graphreg_cli.rank(edges, seeds=[*range(0, 60, 3)], via="device")


def sharing(edges, who, name="0 or none"):
    return pd.concat([edges, logins(np.flatnonzero(who), name)])


@pytest.mark.parametrize("job", [classify, rank])
@pytest.mark.parametrize("share", [1, 1 / 2, 1 / 3])
def test_a_placeholder_changes_no_answer(job, share):
    clean, found = job(DEVICES), job(sharing(DEVICES, share > LOTS))
    assert found.summary["method"]["ignored_hubs"] == ["device:0 or none"]
    one, other = (result.to_frame().set_index("node").iloc[:, 0] for result in (clean, found))
    agree = one.index[:300].isin(other.index[:300]) if job is rank else one == other[one.index]
    assert agree.mean() > 0.99


def test_nor_is_one_followed_that_is_only_commoner_in_one_class():
    found = classify(sharing(DEVICES, np.where(CLASSES, 0.3, 0.6) > LOTS))
    assert found.summary["method"]["ignored_hubs"]


def test_a_named_method_follows_it():
    found = classify(sharing(DEVICES, LOTS < 1), method="smooth2")
    assert "ignored_hubs" not in found.summary["method"]


def test_a_hub_that_the_other_links_bear_out_stays_although_it_has_no_seed():
    group = (CLASSES == 0) & (np.arange(SIZE) >= len(SEEDS))
    assert "ignored_hubs" not in classify(sharing(DEVICES, group)).summary["method"]


@pytest.mark.parametrize("job", [classify, rank])
def test_a_hub_that_only_the_seeds_bear_out_stays(job):
    assert "ignored_hubs" not in job(sharing(AT_RANDOM, CLASSES == 0)).summary["method"]


def test_a_placeholder_does_not_hide_a_real_hub_of_its_kind():
    shops = np.where(LOTS < 0.7, "none", np.where(CLASSES > 0, np.arange(SIZE) % 50, "real"))
    edges = [DEVICES, pd.DataFrame({"account": np.arange(SIZE), "shop": shops})]
    found = graphreg_cli.classify(edges, labels={0: 0, 1: 1, 2: 2}, via=["device", "shop"])
    assert found.summary["method"]["ignored_hubs"] == ["shop:none"]


@pytest.mark.filterwarnings("ignore::graphreg_cli.GraphregWarning")
def test_a_node_with_no_other_link_keeps_its_hub():
    edges = logins(np.arange(SIZE), np.where(CLASSES > 0, "large", np.arange(SIZE) % 30))
    found = graphreg_cli.classify(edges, labels={0: "a", 1: "b"}, via="device").to_frame()
    assert (found["label"][CLASSES > 0] == "b").all()


def test_a_seed_whose_only_relation_is_left_out_is_still_tested():
    accounts = OWNERS >= 12
    edges = {"devices": DEVICES[accounts], "noise": AT_RANDOM.rename(columns={"device": "ip"})}
    found = graphreg_cli.rank(edges, seeds=[*range(0, 600, 3)], via=["device", "ip"]).summary
    assert [relation["weight"] for relation in found["method"]["relations"]] == [1, 0]


def test_the_recap_names_the_hub(graphreg, write):
    write("logins.csv", sharing(DEVICES, LOTS < 1, "unknown").to_csv(index=False))
    write("seeds.csv", "node,label\n" + "".join(f"{n},c{c}\n" for n, c in SEEDS.items()))
    given = "logins.csv", "--via", "device", "--labels", "seeds.csv", "--report", "page.html"
    assert "through 'device:unknown' join" in graphreg("classify", *given, "-v").stderr


def test_the_recap_counts_each_edge_once_and_names_no_hub_of_an_unused_relation(graphreg, write):
    noise = sharing(AT_RANDOM, LOTS < 1, "unknown").drop_duplicates()
    pairs = pd.DataFrame({"source": OWNERS, "target": (OWNERS + np.repeat([3, 6], SIZE)) % SIZE})
    given = (
        write("logins.csv", noise.to_csv(index=False)),
        write("pairs.csv", pairs.to_csv(index=False)),
    )
    write("seeds.txt", "".join(f"{node}\n" for node in range(0, 600, 3)))
    recap = graphreg("rank", *given, "--via", "device", "--seeds", "seeds.txt", "-v").stderr
    assert (
        f"{len(noise) - SIZE + len(pairs):,} edges" in recap
        and "say nothing of who belongs" in recap
    )
    assert "device:unknown" not in recap and "best account" not in recap
