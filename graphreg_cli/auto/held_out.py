"""What the channels say about seeds that were hidden from them."""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.channels import Evidence, Rows, gather
from graphreg_cli.auto.structure import Structure
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.validation.folds import shuffled
from graphreg_cli.validation.tuning import FEWEST_JUDGES, judging_folds, judging_groups

MOST_ROWS = 3000
"""A blend has few weights, so more rows of one fold would only cost time."""


@dataclass(frozen=True)
class HeldOut:
    seeds: Ints
    """Positions among the problem's seeds."""
    classes: Ints
    importance: Floats
    groups: Ints
    """A blend that judges one group is fitted on the others."""
    rows: Rows


def unlabelled(problem: Problem, structure: Structure) -> Mask:
    """The nodes that await a label, and can get one."""
    asked = problem.seeded(structure.components)
    asked[problem.seeds.nodes] = False
    return asked


def evidence_of(problem: Problem, structure: Structure, class_sizes: Ints) -> Evidence:
    return gather(structure, problem.seeds, unlabelled(problem, structure), class_sizes)


def hold_out(problem: Problem, structure: Structure, random_seed: int) -> HeldOut | None:
    """Hide each fold in turn. None if too few seeds can be hidden and still be reached."""
    seeds = problem.seeds
    order = shuffled(problem.graph, seeds, random_seed)
    folds = judging_folds(problem, random_seed)
    judges, parts = [], []
    for done, fold in enumerate(folds, 1):
        trial = problem.trial(fold)
        hidden = order[np.isin(order, fold)]
        hidden = hidden[trial.seeded(structure.components)[seeds.nodes[hidden]]]
        hidden = hidden[np.isin(seeds.nodes[hidden], seeds.nodes[hidden[:MOST_ROWS]])]
        judges.append(hidden)
        parts.append(evidence_of(trial, structure, seeds.counts).at(seeds.nodes[hidden]))
        problem.journal.progress(done / (len(folds) + 1))
    if sum(map(len, judges)) < FEWEST_JUDGES:
        return None
    held = np.concatenate(judges)
    rows = Rows(np.hstack([p.values for p in parts]), np.vstack([p.traits for p in parts]))
    groups = judging_groups(problem, random_seed)[held]
    return HeldOut(held, seeds.classes[held], seeds.strengths[held], groups, rows)
