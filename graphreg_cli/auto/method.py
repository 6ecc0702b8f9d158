"""Channels, folds and blends, put together. docs/auto.md describes the method."""

from dataclasses import replace

import numpy as np

from graphreg_cli.auto import account
from graphreg_cli.auto.averaging import BlendAverage, pruned
from graphreg_cli.auto.blend import Blend
from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.choosing import choices_for, choose_graph
from graphreg_cli.auto.favourite import favourite
from graphreg_cli.auto.scoring import FittedBlend, keeping_classes, scored, steady_rounding
from graphreg_cli.auto.training import Training
from graphreg_cli.data.target import Classes
from graphreg_cli.fitting.fit import Fit, HeldOutScores, Profile, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.memory import return_spare_memory
from graphreg_cli.validation.estimate import estimate_accuracy


def fit(problem: Problem, parameters: Parameters) -> Fit:
    """The pass that scores every node also measures the channels, so a fit comes with scores."""
    classes, random_seed = np.unique(problem.seeds.classes), parameters.random_seed
    with steady_rounding(problem):
        training = Training(keeping_classes(problem, classes), parameters)
        folds, held_out = training.folds(), None
        choices, shared = choices_for(training.problem, folds, random_seed)
        choice = shared or choose_graph(training.problem, random_seed)
        channels = training.channels(choice)
        hidden = training.hide(folds, choices, channels) if folds else None
        seeded = SeededGraph(graph := training.graph(choice), training.target.seeds)
        preferred, reason = favourite(seeded, random_seed)
        # Seeds that are too few to hide say nothing about the sizes of their classes.
        average = BlendAverage((Blend.assuming(preferred, channels, balanced=True),))
        if hidden and (examples := hidden.examples()):
            average, unseen = training.blended(examples, graph, preferred)
            profiles = tuple(
                Profile(
                    average.scores(rows, training.target),
                    rows["degrees"].astype(float),
                    rows["nearness"],
                )
                for rows in (examples.evidence, hidden.others())
                if "degrees" in rows
            )
            held_out = HeldOutScores(examples.seeds, unseen, examples.groups, profiles=profiles)
            if training.prunes:
                average = pruned(average, examples, training.target)
        if training.ranks:  # a base rate would move every score alike
            del average.blends[0].weights["share"]
        hidden = examples = None
        return_spare_memory()
        settings = Settings(tol=graph.tol, max_iter=graph.max_iter)
        blend = FittedBlend(average, classes, settings, graph.statistics, seeded.statistics)
        found = scored(replace(graph.problem, target=problem.target, choice=choice), blend, seeded)
    if held_out:
        held_out = replace(
            held_out, scores=blend.widened(held_out.scores, len(problem.seeds.names))
        )
    return replace(
        found,
        held_out=held_out,
        estimate=estimate_accuracy(problem.seeds, held_out)
        if isinstance(problem.target, Classes)
        else None,
        reliance=account.reliance(average, training.target.seeds, held_out, reason),
    )
