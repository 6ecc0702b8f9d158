"""Self-training: guess every node's class, and learn from all the guesses as if they were seeds.

The unlabelled nodes then show which attributes go together, which a few seeds cannot.
"""

from functools import partial

import numpy as np

from graphreg_cli.auto.channel import SeededGraph
from graphreg_cli.auto.channels.columns import learn_smoothed
from graphreg_cli.auto.learning import (
    Linear,
    TrainingRows,
    learning_channel,
    predictions,
    training_rows,
    with_scale,
)
from graphreg_cli.auto.views import View, features, own, smoothed
from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Classes
from graphreg_cli.runtime.caching import once
from graphreg_cli.runtime.rowwise import NOISE

GUESS_GAIN = 3
RIDGE = 0.01
"""The penalty, as a share of the features' total variance."""


def _guesses(seeded: SeededGraph, view: View, model: Linear) -> Block:
    return seeded.beliefs(predictions(seeded, view, with_scale(seeded, view, model)), GUESS_GAIN)


@once
def _first_guesses(seeded: SeededGraph) -> Block:
    rows = training_rows(seeded, smoothed)
    assert rows
    return _guesses(seeded, smoothed, learn_smoothed(seeded, rows))


def _learn(view: View, rounds: int, seeded: SeededGraph, rows: TrainingRows) -> Linear:
    backend, project, x = seeded.backend, rows.projection(), features(seeded.graph, view)
    gram = backend.sum_rows(lambda x: (z := project(x)).T @ z, x).astype(float)
    inverse = np.linalg.inv(gram + (RIDGE * np.trace(gram) + NOISE) * np.eye(len(gram)))

    def learn_from(guesses: Block) -> Linear:
        found = inverse @ backend.sum_rows(lambda x, y: project(x).T @ y, x, guesses)
        # This goes halfway to equal spreads, or large classes would swallow small ones.
        spreads = np.sqrt(np.abs(np.einsum("ic,ic->c", found, gram @ found)) / backend.size)
        return Linear(project, (found / np.sqrt(spreads + NOISE)).astype(np.float32))

    model = learn_from(_first_guesses(seeded))
    for _ in range(rounds - 1):
        model = learn_from(_guesses(seeded, view, model))
    return model


GROUPS = learning_channel(
    "groups",
    "the attributes that a node shares with the likely members of each class",
    own,
    partial(_learn, own, 1),
    serves=Classes,
)
SMOOTHED_GROUPS = learning_channel(
    "smoothed_groups",
    "the attributes that are usual near the likely members of each class",
    smoothed,
    partial(_learn, smoothed, 2),
    serves=Classes,
)
