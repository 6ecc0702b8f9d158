"""`--max-error`: the threshold above which the held-out seeds prove that few labels are wrong."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from graphreg_cli.errors import shown
from graphreg_cli.fitting.fit import Bound, Fit, HeldOutScores, Profile
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.priors import still_wanted
from graphreg_cli.model.verdict import distributions, probable_strengths, strengths
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.far import fetched
from graphreg_cli.validation.estimate import estimate_accuracy, reweighted
from graphreg_cli.validation.folds import Fold, hold_out
from graphreg_cli.validation.hashing import HASH_LIMIT, id_hashes
from graphreg_cli.validation.likeness import nearness
from graphreg_cli.validation.risk import fewest_tests, proved_top

UNTYPICAL = (
    "the seeds are not typical of the other nodes, so they prove nothing about those; label a"
    " random sample, or give each class's share of all nodes with --priors"
)


def fit_bound(fit: Fit, refit: Callable[[Problem], Fit], parameters: Parameters) -> Bound:
    """`refit` is the method that gave `fit`, to be run with some seeds hidden."""
    max_error = parameters.max_error
    assert max_error
    problem, seeds, flag = fit.problem, fit.problem.seeds, parameters.flag
    bound = Bound(max_error, flag)
    estimate = fit.estimate
    shares = None
    if problem.target.priors is not None:
        _, wanted = still_wanted(fit, problem.target.priors)
        shares = wanted / max(1, wanted.sum())
    if held_out := fit.held_out:
        strength = probable_strengths(held_out.scores, flag, seeds.names)
    elif folds := hold_out(problem, parameters.random_seed, enough=len(seeds)):
        held_out, strength = _tested(fit, folds, refit, flag)
        estimate = estimate_accuracy(seeds, held_out, shares)
    if not held_out or not len(held_out.seeds):
        return _too_few(bound, "none")

    classes = seeds.classes[held_out.seeds]
    untested = float(seeds.alone.mean())
    wrong = classes != seeds.names.index(flag) if flag else ~held_out.right(seeds)
    kept = strength > -np.inf
    if shares is not None:
        # Seeds of the classes that have too many are left out, until the rest are a fair sample.
        weights, untested = reweighted(classes, shares)
        lots = id_hashes(problem.graph, seeds.nodes[held_out.seeds], parameters.random_seed)
        kept &= lots / HASH_LIMIT < weights / weights.max()
    bound = replace(bound, held_out=int(kept.sum()))
    if (usable := np.sum(kept & ~wrong if flag else kept)) < fewest_tests(max_error):
        return _too_few(bound, f"{usable:,}" + " in the shares of --priors" * (shares is not None))
    if estimate and estimate.typical is False:
        return replace(bound, reason=UNTYPICAL)
    if not flag:
        kept &= strength >= parameters.min_confidence
    strength, wrong = strength[kept], wrong[kept]

    def top_at(error: float) -> Ints:
        """The nodes of classes that could not be tested are taken to be wrong."""
        return proved_top(strength, wrong, max(error - untested, 1e-9))

    if len(top := top_at(max_error)):
        threshold = float(strength[top[-1]])
        return replace(bound, threshold=threshold, passed=len(top), wrong=int(wrong[top].sum()))
    looser = [percent / 100 for percent in range(100) if percent / 100 > max_error]
    provable = looser[bisect_left(looser, True, key=lambda error: len(top_at(error)) > 0) :]
    remedy = "label more nodes" + " or lower --min-confidence" * bool(parameters.min_confidence)
    remedy += f", or give --max-error {provable[0]:g}, which they do prove" if provable else ""
    return replace(bound, reason=f"{bound.held_out:,} held-out seeds do not prove it; {remedy}")


def withdrawn_if_changed(fit: Fit) -> Fit:
    """A bound says nothing of nodes whose data is known to differ from the seeds'."""
    for notice in fit.problem.journal.warnings:
        if fit.bound and notice.code in ("drift", "unlike-seeds"):
            reason = f"the nodes' data is not like the seeds'; do as the warning {notice.code} says"
            return replace(fit, bound=fit.bound.withdrawn(reason))
    return fit


def _too_few(bound: Bound, usable: str) -> Bound:
    needed = fewest_tests(bound.max_error)
    kind = f" of {shown(bound.flag)}" if bound.flag else ""
    reason = (
        f"that takes at least {needed:,} held-out seeds{kind}, even with no error, and there are"
        f" {usable}; label more nodes, or raise --max-error"
    )
    return replace(bound, needed=needed, reason=reason)


def _tested(
    fit: Fit, folds: list[Fold], refit: Callable[[Problem], Fit], flag: str | None
) -> tuple[HeldOutScores, Floats]:
    """The hidden seeds' scores, and their strengths on the scale of `fit`.

    A named method's scores change scale with the number of seeds. So a hidden seed's strength is
    that of the node which stands as high in `fit` as the seed did among its fold's other nodes.
    """
    problem = fit.problem
    ladder = np.sort(own := strengths(fit, flag))
    degrees = np.log1p(fetched(problem.backend.degrees("both")))[:, None]
    unlabelled = np.flatnonzero(own > -np.inf)
    turns = id_hashes(problem.graph, unlabelled, 0) % len(folds)

    def judged(turn: int, fold: Fold) -> tuple[Any, ...]:
        found = refit(fold.trial)
        strength = strengths(found, flag)
        rows = distributions(found)
        kept = np.flatnonzero(strength[fold.hidden.nodes] > -np.inf)[: sizes.MOST_EXAMPLES]
        hidden = fold.hidden.nodes[kept]
        others = unlabelled[turns == turn]
        others = others[strength[others] > -np.inf]
        of_hidden = strength[hidden]
        strength[fold.hidden.nodes] = -np.inf
        matched = ladder.take(np.searchsorted(np.sort(strength), of_hidden), mode="clip")
        near = nearness(problem.backend, fold.trial.seeds.nodes)
        profiles = (
            Profile(rows[nodes], degrees[nodes], problem.backend.gather(near, nodes))
            for nodes in (hidden, others)
        )
        return fold.positions[kept], matched, *profiles

    *arrays, of_seeds, of_others = zip(*map(judged, range(len(folds)), folds), strict=True)
    positions, strength = map(np.concatenate, arrays)
    profiles = _joined(of_seeds), _joined(of_others)
    return HeldOutScores(positions, profiles[0].scores, 0 * positions, profiles=profiles), strength


def _joined(profiles: tuple[Profile, ...]) -> Profile:
    return Profile(
        np.concatenate([profile.scores for profile in profiles]),
        np.concatenate([profile.degrees for profile in profiles]),
        np.concatenate([profile.nearness for profile in profiles]),
    )
