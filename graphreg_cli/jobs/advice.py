"""Warnings about an answer that is right by the method, and unlikely to be what was wanted."""

import numpy as np

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import shown
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import Answer
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.model.verdict import Status, Verdict, decide
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.estimate import sets_apart
from graphreg_cli.validation.quality import LOPSIDED

MANY = 0.1
"""The share of unreachable nodes that draws a warning."""
NEARLY_ALL = 0.95
FEWEST_FOR_A_COLLAPSE = 20
SHARE_MISSED = 0.05


def review(result: Answer) -> None:
    problem, fit = result.problem, result.fit
    _tell_of_far_values(problem)
    review_reach(result)
    if (estimate := fit.estimate or fit.errors) and estimate.advice:
        problem.journal.advise("untypical-seeds", estimate.advice)
    if not isinstance(result, Classification):
        return
    # A bound changes the classes' shares on purpose, so they are judged without it.
    verdict = decide(fit) if fit.bound else result.verdict
    _check_labelled(result)
    if problem.journal.has_warned("unlike-seeds"):
        return  # That is the cause of any odd shares, and no option would cure it.
    if problem.target.priors is not None:
        _check_shares(problem, problem.target.priors, verdict)
    else:
        _check_collapse(problem, fit, verdict)


def review_reach(result: Prediction) -> None:
    """This alone is asked of a saved model's answer, as a small batch may well be of one class."""
    if result.problem.dataset.dates:
        return
    if not isinstance(result, Ranking):
        _check_reach(result.problem, result.fit, result.by_status["unreachable"])
        if isinstance(result, Classification) and result.fit.bound and result.fit.bound.reason:
            result.problem.journal.warn("unproved-bound", str(result.promise))
    elif not result.by_status["candidate"]:
        result.problem.journal.warn(
            "no-candidates", "no seed reaches a node outside the lists, so none has a rank"
        )


def _tell_of_far_values(problem: Problem) -> None:
    def far_values(table: Attributes) -> list[str]:
        return [
            f"{far:g} in {shown(column.name)}"
            for column in table.columns
            if column.kind in ("number", "vector") and isinstance(column.values, np.ndarray)
            for far in column.fences.far[~np.isnan(column.fences.far)][:1]
        ]

    if (attributes := problem.dataset.attributes) and (found := attributes.examined(far_values)):
        examples = ", ".join(found[:5])
        problem.journal.hint(f"values far from all others were taken as missing: {examples}")


def _check_labelled(result: Classification) -> None:
    graph, seeds, journal = result.problem.graph, result.problem.seeds, result.problem.journal
    predicted, ties, uncertain = map(
        result.verdict.count, (Status.predicted, Status.tie, Status.uncertain)
    )
    asked = ties + predicted + uncertain
    if 2 * ties > asked:
        remedy = "label more nodes, or try another --method"
        if graph.entries > graph.size * (graph.size - 1) / 2:
            remedy = "most pairs are linked, so give weights that differ, or keep only strong links"
        what = f"{ties:,} of the {asked:,} nodes to label are ties"
        journal.warn("mostly-ties", f"{what}, as close to one class as to another; {remedy}")
    elif predicted and 2 * (hidden := len(result.fit.undecided)) > asked:
        remedy = "lower --mu" if result.fit.settings.p else "try another --method"
        what = f"{hidden:,} of the {asked:,} nodes to label are uncertain"
        journal.warn("mostly-ties", f"{what}, as rounding error hides their best class; {remedy}")
    elif seeds.node_count == graph.row_count:
        commonest = shown(seeds.names[int(seeds.counts.argmax())])
        journal.warn(
            "nothing-predicted",
            "every node is a seed, so none was predicted; if a class means no label, name it"
            f" (--unlabelled {commonest}, say), and to check the labels use audit or evaluate",
        )
    elif not (predicted or any(map(journal.has_warned, ("unreachable", "unproved-bound")))):
        cause = "no seed reaches the other nodes; label a node in each component"
        if uncertain and len(result.fit.undecided):
            cause = "rounding error hides the best classes; try another --method"
        elif uncertain:
            cause = "every confidence is below --min-confidence; lower it"
            if result.fit.bound:
                cause = "none reaches the threshold that --max-error needs; raise --max-error"
        journal.warn("nothing-predicted", f"no node was predicted: {cause}")


def _check_reach(problem: Problem, fit: Fit, unreachable: int) -> None:
    size, via, backend = problem.graph.row_count, problem.graph.via, problem.backend
    if unreachable < MANY * size:
        return
    options = {"--method smooth2": backend.components()}
    if fit.settings.gamma in (0, 1):
        options = {"--gamma 0.5": backend.siblings("out", "in")} | options
    gains = {
        option: np.count_nonzero((problem.seeded(groups) & ~fit.reached)[via:])
        for option, groups in options.items()
    }
    remedies = [f"{option} would reach {gain:,}" for option, gain in gains.items() if gain]
    if stranded := unreachable - gains["--method smooth2"]:
        is_partial = any(not r.strength for r in problem.choice.relations)
        followed = " by the relations that count" * is_partial
        remedies.append(
            f"{stranded:,} lie in components with no seed{followed}: label a node in each"
            " (with --features, more --neighbors may join them)"
        )
    problem.journal.warn(
        "unreachable", f"{unreachable:,} of {size:,} nodes are unreachable; {'; '.join(remedies)}"
    )


def _check_shares(problem: Problem, wanted: Floats, verdict: Verdict) -> None:
    counts = np.bincount(verdict.labels + 1, minlength=len(wanted) + 1)[1:]
    misses = np.abs(counts - counts.sum() * wanted)
    worst = int(misses.argmax())
    if misses[worst] > max(1, SHARE_MISSED * counts.sum()):
        name = problem.seeds.names[worst]
        problem.journal.warn(
            "priors-missed",
            f"{name!r} has {counts[worst] / counts.sum():.0%} of the labels, not the"
            f" {wanted[worst]:.0%} of --priors: seeds keep their class, nodes with equal scores"
            " move together, and none takes a class whose score there is 0",
        )


def _check_collapse(problem: Problem, fit: Fit, verdict: Verdict) -> None:
    seeds = problem.seeds
    won = np.bincount(verdict.labels[verdict.status == Status.predicted], minlength=1)
    winner = int(won.argmax())
    if won.sum() < FEWEST_FOR_A_COLLAPSE or won[winner] < NEARLY_ALL * won.sum():
        return
    if _is_rightly_common(seeds, fit, winner, int(won.sum() - won[winner]) / int(won[winner])):
        return
    remedies = ["--balance", "--priors"]
    if fit.settings.mu:
        remedies.insert(0, "a larger --mu")
    problem.journal.warn(
        "collapse",
        f"nearly all predictions ({won[winner]:,} of {won.sum():,}) are {seeds.names[winner]!r},"
        f" which has {seeds.counts[winner]:,} of the {len(seeds):,} seeds;"
        f" if that is wrong, try {', '.join(remedies)} or another --method",
    )


def _is_rightly_common(seeds: Seeds, fit: Fit, winner: int, odds: float) -> bool:
    """Whether the other classes are rare, and not swamped. `odds` are theirs, as predicted."""
    share = seeds.counts[winner] / len(seeds)
    estimate = fit.estimate
    if share < LOPSIDED or (estimate and seeds.names[winner] in estimate.overrepresented):
        return False
    if estimate and estimate.typical:  # sound scores may make no node likelier rare than not
        return odds > 0 or bool(fit.held_out and sets_apart(seeds, fit.held_out, winner))
    # Their odds must not have shrunk as far as even odds do in a collapse.
    return bool(odds > (1 - share) / share * (1 - NEARLY_ALL) / NEARLY_ALL)
