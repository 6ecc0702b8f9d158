"""What is claimed from hidden seeds must be true of the other nodes."""

import numpy as np
import pandas as pd
import pytest
from graphs import graph_of, seeds_of
from tables import attributes_of

import graphreg_cli as gr
from graphreg_cli.auto.ceilings import capped, fit_ceilings
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.marks import without_marks
from graphreg_cli.data.target import Classes, Members
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.advantages import originals

SIZE = 900
IS_SEED = np.arange(SIZE) < 60
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(SIZE, 6))


def table(points):
    return pd.DataFrame(points).add_prefix("x").assign(id=[f"n{i:03}" for i in range(len(points))])


def problem_with(points, seeds):
    dataset = Dataset({"": graph_of([0], [1], size=SIZE)}, attributes_of(x=points))
    target = Classes(seeds_of(range(seeds), np.arange(seeds) % 2))
    return Problem.in_process(dataset, target, Journal())


def stand_ins(points, seeds):
    return originals(problem_with(points, seeds))


@pytest.mark.parametrize("blur", [0, 0.02])
@pytest.mark.parametrize("copies", [5, 40])
def test_copies_among_the_seeds_are_one_group(blur, copies):
    points = NOISE.copy()
    points[:200] = np.tile(NOISE[: 200 // copies], (copies, 1)) + blur * NOISE[200:400]
    found = stand_ins(points, 200).reshape(copies, -1)
    assert (found == found[0]).all() and len(set(found[0])) == 200 // copies


def test_a_trial_keeps_the_groups_and_each_has_a_stand_in_that_it_shows():
    points = NOISE.copy()
    points[:200] = np.tile(NOISE[:40], (5, 1))
    problem = problem_with(points, 200)
    found = originals(problem.trial(problem.seeds.subset(np.arange(120, 200)))).reshape(2, 40)
    assert (found == found[0]).all() and len(set(found[0])) == 40 and found.min() >= 120


@pytest.mark.parametrize("points", [NOISE, NOISE[:, :1], NOISE[RNG.integers(300, size=SIZE)]])
def test_a_random_sample_is_not_grouped_even_if_rows_repeat(points):
    assert stand_ins(points, 400).tolist() == [*range(400)]


def test_noise_is_not_learnt_from_copies():
    points, labels = NOISE.copy(), np.tile(RNG.choice([*"abc"], 80), 3)
    points[:240] = np.tile(NOISE[:80], (3, 1))
    rows = table(points)
    seeds = dict(zip(rows.id, labels, strict=False))
    estimate = gr.classify(labels=seeds, features=rows).summary["validation"]
    assert estimate["accuracy"] < 0.5 and estimate["held_out"] == 80


@pytest.mark.parametrize("method", ["auto", "smooth2"])
def test_low_ids_are_no_evidence_among_identical_rows(method):
    kinds = np.arange(SIZE) % 4
    rows = table(NOISE[kinds])
    result = gr.rank(seeds=rows.id[:40], features=rows, method=method)
    scores = result.to_frame().set_index("node").score[rows.id[40:]]
    assert scores.groupby(kinds[40:]).nunique().max() == 1
    assert result.summary["ranking"]["recovery"]["found"] <= 10


MARKS = {
    "note": [f"seen by {i}" if seed or i % 20 == 0 else None for i, seed in enumerate(IS_SEED)],
    "loss": np.where(IS_SEED, NOISE[:, 0], np.nan),
    "login": np.where(IS_SEED, np.nan, NOISE[:, 0]),
    "status": ["banned" if seed else "open" for seed in IS_SEED],
    "flag": IS_SEED * 1.0,
}
EVIDENCE = {
    "gappy": np.where(IS_SEED | (NOISE[:, 0] > 0), NOISE[:, 1], np.nan),
    "likelier": np.where(RNG.random(SIZE) < np.where(IS_SEED, 0.8, 0.2), 1, np.nan),
    "rare value": ["x" if node < 90 else "y" for node in range(SIZE)],
}


def test_only_the_columns_that_mark_the_seeds_are_left_out():
    members = Members(seeds_of(range(60), [0] * 60))
    kept = without_marks(attributes_of(**MARKS, **EVIDENCE), members, journal := Journal())
    assert [column.name for column in kept.columns] == [*EVIDENCE]
    assert [remark.split()[0] for remark in journal.remarks] == [*map(repr, MARKS)]


def test_a_marking_column_changes_no_rank_and_a_model_does_not_need_it():
    rows = table(NOISE)
    marked = gr.rank(seeds=rows.id[:40], features=rows.assign(blocked=rows.index < 40))
    assert marked.to_frame().equals(gr.rank(seeds=rows.id[:40], features=rows).to_frame())
    assert len(marked.model.predict(features=rows[100:110]).to_frame()) == 10


@pytest.mark.filterwarnings("ignore")
def test_rows_that_only_the_seeds_have_are_not_counted():
    edges = pd.DataFrame(RNG.integers(SIZE, size=(4000, 2)), columns=["source", "target"])
    classes = np.arange(SIZE) % 2
    rows = pd.DataFrame({"id": range(SIZE), "x": 9 * classes + NOISE[:, 0]})[:130]
    seeds = dict(enumerate(classes[:120]))
    assert gr.classify(edges, seeds, features=rows).summary["validation"]["accuracy"] < 0.65
    tested = gr.evaluate(edges, seeds, features=rows, method="auto", folds=2).summary
    assert max(method["accuracy"] for method in tested["methods"]) < 0.65
    ranking = gr.rank(edges, range(40), features=rows[:45]).summary["ranking"]
    assert ranking["recovery"]["recall"] < 0.3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("job", [gr.classify, gr.regress])
def test_no_figure_is_claimed_from_seeds_that_lie_in_cliques(job):
    rng = np.random.default_rng(2)
    cliques = [(a, b) for a in range(200) for b in range(a) if a // 5 == b // 5]
    edges = pd.DataFrame([*cliques, *rng.integers(3000, size=(6000, 2))], columns=["from", "to"])
    found = job(edges, dict(enumerate(rng.integers(3, size=40).repeat(5)))).summary["validation"]
    assert found["typical"] is False and "tell much more about each other" in found["reason"]
    assert found.get("accuracy") is None and found.get("r2") is None


def test_a_ceiling_stands_at_the_precision_of_the_top_and_keeps_the_order():
    claimed = np.sort((rng := np.random.default_rng(1)).random(20_000))
    truth = (rng.random(20_000) < np.minimum(claimed, 0.75)).astype(int)
    scores = np.c_[1 - claimed, claimed]
    found = capped(scores, fit_ceilings(scores, truth))
    assert found[claimed > 0.8, 1].mean() == pytest.approx(0.75, abs=0.05)
    assert found[claimed < 0.6] == pytest.approx(scores[claimed < 0.6], abs=0.02)
    assert (np.diff(found[:, 1]) > 0).all() and found.sum(axis=1) == pytest.approx(1)
    assert fit_ceilings(scores, scores.argmax(axis=1)) == pytest.approx([1, 1], abs=1e-4)


def ranked_with(column, job=gr.rank, **keywords):
    """The first 30 of 600 rows are the seeds, and nothing but `column` sets them apart."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 3)), columns=[*"abc"])
    table = table.assign(mark=column).rename_axis("id")
    return job(features=table, seeds=range(30), **keywords).summary


def test_a_default_value_hides_no_mark_and_the_user_may_keep_the_column():
    losses = np.r_[np.linspace(1, 99, 30), np.zeros(570)]
    summary = ranked_with(losses)
    assert summary["ranking"]["recovery"]["recall"] < 0.3 and "'mark'" in summary["hints"][0]
    kept = ranked_with(losses, allow=["seeds-only-column", "giveaway-column"])
    assert kept["ranking"]["recovery"]["recall"] > 0.9


def test_a_ranking_claims_nothing_if_a_word_gives_its_seeds_away():
    words = np.random.default_rng(0).choice("red green blue fast slow big".split(), (600, 8))
    notes = [" ".join(w) + " confirmed" * (n < 30) for n, w in enumerate(words)]
    with pytest.warns(gr.GraphregWarning, match="read off 'mark'"):
        assert ranked_with(notes)["ranking"]["recovery"]["recall"] is None
    with pytest.raises(gr.InputError, match="gives the seeds away"):
        ranked_with(notes, gr.evaluate)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("job", "options"),
    [(gr.classify, {}), (gr.regress, {}), (gr.classify, {"method": "smooth2", "max_error": 0.1})],
)
def test_seeds_from_a_few_communities_do_not_speak_for_the_others(job, options):
    rng = np.random.default_rng(0)
    sources, anywhere = rng.integers(3000, size=(2, 36_000))
    targets = np.where(rng.random(36_000) < 0.6, sources // 300 * 300 + anywhere % 300, anywhere)
    edges = pd.DataFrame({"from": sources, "to": targets})
    for among in (3000, 1200):
        seeds = {node: node // 300 % 2 for node in rng.choice(among, 200, replace=False).tolist()}
        result = job(edges, seeds, **options)
        if options:
            assert (result.to_frame()["status"] == "predicted").any() == (among == 3000)
        else:
            assert result.summary["validation"]["typical"] == (among == 3000)
