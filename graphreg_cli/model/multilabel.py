"""Several classes a node: its best, and every other whose score passes that class's threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import InputError
from graphreg_cli.fitting.fit import Fit, Thresholds
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.verdict import Status, Verdict, decide
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.leaders import TIE
from graphreg_cli.validation.folds import held_out_scores, hold_out

SEPARATORS = "|;+&/"
FEWEST_HIDDEN = 20
"""Held-out nodes, to choose a threshold that all classes share."""
FEWEST_OF_A_CLASS = 50
"""Held-out members, for a class to have a threshold of its own."""


@dataclass(frozen=True)
class ClassSets:
    members: Mask
    """A row a node, a column a class."""
    names: tuple[str, ...]
    separator: str
    summary: dict[str, Any]

    def spelt(self) -> tuple[Ints, list[str]]:
        """The distinct sets as text, and which of them each node has."""
        packed = np.packbits(self.members, axis=1)
        keys = packed.view(f"V{packed.shape[1]}")[:, 0]
        _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
        sets = (np.flatnonzero(row) for row in self.members[first])
        return codes, [self.separator.join(self.names[c] for c in classes) for classes in sets]


def fit_thresholds(fit: Fit, refit: Callable[[Problem], Fit], random_seed: int) -> Thresholds:
    """`refit` is the method that gave `fit`, to be run with some seeds hidden."""
    seeds, held_out = fit.problem.seeds, fit.held_out
    if held_out is None and (folds := hold_out(fit.problem, random_seed)):
        held_out = held_out_scores(folds, refit)
    hidden, first = np.unique(seeds.nodes[held_out.seeds if held_out else []], return_index=True)
    if held_out is None or len(hidden) < FEWEST_HIDDEN:
        asked = np.isin(decide(fit).status, (Status.predicted, Status.tie))
        values = _matching_thresholds(_strength(fit.scores[asked], fit.signed), seeds)
        rule = "as many classes a node as the seeds have: too few seeds to hold out"
        return Thresholds(values, rule, len(hidden), None)
    strength = _strength(held_out.scores[first], fit.signed)
    truth = _given(fit)[hidden]
    score = _cross_validated(strength, truth, held_out.groups[first])
    rule = "best micro-F1 on held-out seeds"
    return Thresholds(choose_thresholds(strength, truth), rule, len(hidden), score)


def decide_sets(fit: Fit, verdict: Verdict, thresholds: Thresholds) -> tuple[Verdict, ClassSets]:
    names = fit.problem.seeds.names
    members = _given(fit)
    # Classes that tie for first place are all given, so here a tie is an answer.
    status = np.where(verdict.status == Status.tie, Status.predicted, verdict.status)
    asked = status == Status.predicted
    members[asked] = _passing(_strength(fit.scores[asked], fit.signed), thresholds.values)
    summary = {
        "separator": (separator := separator_for(names)),
        "rule": thresholds.rule,
        "thresholds_on": "the score" if fit.signed else "the score's share of the node's total",
        "thresholds": {
            name: None if np.isinf(threshold) else threshold
            for name, threshold in zip(names, thresholds.values.tolist(), strict=True)
        },
        "held_out": thresholds.held_out,
        "micro_f1": thresholds.micro_f1,
    }
    labels = np.where(verdict.status == Status.tie, fit.scores.argmax(axis=1), verdict.labels)
    confidence = verdict.confidence
    if confidence.calibrated:  # for one label drawn from the node's, which is not what is shown
        meaning = "the best class's expected share of the node's classes"
        confidence = replace(confidence, meaning=meaning, calibrated=False)
    return Verdict(labels, status, confidence), ClassSets(members, names, separator, summary)


def _given(fit: Fit) -> Mask:
    given = np.zeros(fit.scores.shape, bool)
    given[fit.problem.seeds.nodes, fit.problem.seeds.classes] = True
    return given


def micro_f1(chosen: Mask, truth: Mask) -> float:
    return float(2 * (chosen & truth).sum() / max(1, chosen.sum() + truth.sum()))


def choose_thresholds(strength: Floats, truth: Mask) -> Floats:
    """One for all classes; then each common class's own, with the others held still."""
    shared = _best_cut(strength.ravel(), truth.ravel(), hits=0, size=int(truth.sum()))
    thresholds = np.full(strength.shape[1], shared)
    chosen = _passing(strength, thresholds)
    for c in np.flatnonzero(truth.sum(axis=0) >= FEWEST_OF_A_CLASS):
        chosen[:, c] = False
        hits = int((chosen & truth).sum())
        size = int(chosen.sum() + truth.sum())
        thresholds[c] = _best_cut(strength[:, c], truth[:, c], hits, size)
        chosen[:, c] = _passing(strength[:, c], thresholds[c])
    return thresholds


def _best_cut(strength: Floats, truth: Mask, hits: int, size: int) -> float:
    """The threshold with the best F1, which is 2·hits/size before any of these is chosen."""
    certain = np.isposinf(strength)
    hits = hits + int(truth[certain].sum())
    size = size + int(certain.sum())
    open_ = np.isfinite(strength)
    levels, level = np.unique(-strength[open_], return_inverse=True)
    gained = np.r_[0, np.cumsum(np.bincount(level, truth[open_]))]
    taken = np.r_[0, np.cumsum(np.bincount(level))]
    best = int(np.argmax((hits + gained) / np.maximum(size + taken, 1)))
    if best == 0:
        return float(-levels[0]) if len(levels) else np.inf
    if best == len(levels):
        return float(np.nextafter(-levels[-1], -np.inf))
    return float(-(levels[best - 1] + levels[best]) / 2)


def _strength(scores: Floats, signed: bool) -> Floats:
    """What thresholds apply to. Best classes always pass, and those never heard of never do."""
    best = scores.max(axis=1, keepdims=True)
    strength = scores.copy()
    if not signed:
        strength = np.full(scores.shape, -np.inf)
        np.divide(scores, scores.sum(axis=1, keepdims=True), out=strength, where=scores > 0)
    strength[scores >= best - TIE * np.abs(best)] = np.inf
    return strength


def _passing(strength: Floats, thresholds: Floats) -> Mask:
    return (strength > thresholds) | np.isposinf(strength)


def _matching_thresholds(strength: Floats, seeds: Seeds) -> Floats:
    per_node = len(seeds) / seeds.node_count
    threshold = np.inf
    if per_node > 1 and strength.size:
        barred = max(0, round(strength.size - per_node * len(strength)) - 1)
        threshold = np.partition(strength.ravel(), barred)[barred]
    return np.full(len(seeds.names), 0.0 if threshold == -np.inf else threshold)


def _cross_validated(strength: Floats, truth: Mask, groups: Ints) -> float:
    """Micro-F1, each group judged by thresholds that were chosen on the others."""
    chosen = np.empty_like(truth)
    for group in np.unique(groups):
        own = groups == group
        chosen[own] = _passing(strength[own], choose_thresholds(strength[~own], truth[~own]))
    return micro_f1(chosen, truth)


def separator_for(names: Sequence[str]) -> str:
    """The first that no class's name holds, so that a cell can always be split again."""
    for mark in SEPARATORS:
        if not any(mark in name for name in names):
            return mark
    cause = f"the classes' names hold each of {' '.join(SEPARATORS)}, so none can join them"
    raise InputError(cause, "rename the classes so that none holds a |")
