"""The default method: several propagations, blended as held-out seeds advise. See docs/auto.md."""

from dataclasses import replace

import numpy as np

from graphreg_cli.auto.account import (
    FEWEST_TO_CALIBRATE,
    channel_parts,
    reliance,
    validation,
)
from graphreg_cli.auto.model import train
from graphreg_cli.data.graph import Seeds
from graphreg_cli.fitting.problem import Confidence, Fit, Problem, Unseen
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.leaders import Leaders


def fit(problem: Problem, parameters: Parameters) -> Fit:
    # When some seeds are hidden, as in an evaluation, a class may be left with none.
    names = problem.seeds.names
    present, classes = np.unique(problem.seeds.classes, return_inverse=True)
    seeds = replace(problem.seeds, classes=classes, names=tuple(names[c] for c in present))
    model = train(replace(problem, seeds=seeds), parameters)

    def widened(scores: Floats) -> Floats:
        if len(present) == len(names):
            return scores
        wide = np.zeros((len(scores), len(names)))
        wide[:, present] = scores
        return wide

    scores = widened(model.probabilities())
    ranking, structure, unseen = Leaders.of(scores), model.structure, model.unseen
    return Fit(
        scores,
        model.reached,
        {"tol": structure.tol, "max_iter": structure.max_iter},
        structure.convergence,
        {"relied_on": reliance(model), "validation": validation(seeds, unseen)},
        ranking,
        confidence=_confidence(ranking, seeds, unseen),
        unseen=unseen and replace(unseen, scores=widened(unseen.scores)),
        channels=tuple(
            replace(channel, logits=widened(channel.logits))
            for channel in channel_parts(model, problem.explained)
        ),
    )


def _confidence(ranking: Leaders, seeds: Seeds, unseen: Unseen | None) -> Confidence:
    if seeds.balanced:
        meaning = "the best class's probability, if all classes were equally common"
    elif unseen is None or len(unseen.seeds) < FEWEST_TO_CALIBRATE:
        meaning = (
            "the best class's probability; too few seeds to calibrate it"
            f" (that takes {FEWEST_TO_CALIBRATE} held out), so use it only to rank nodes"
        )
    else:
        meaning = "the probability that the label is right, fitted on held-out seeds"
        return Confidence(ranking.best, meaning, calibrated=True)
    return Confidence(ranking.best, meaning, calibrated=False)
