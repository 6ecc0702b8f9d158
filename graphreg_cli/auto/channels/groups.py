"""Self-training: guess every node's class, and learn from all the guesses as if they were seeds.

The unlabelled nodes then show which attributes go together, which a few seeds cannot.
"""

from functools import partial

import numpy as np

from graphreg_cli.auto.channel import Model, SeededGraph
from graphreg_cli.auto.channels.columns import SMOOTHED
from graphreg_cli.auto.learning import Lesson, learnt, predicted
from graphreg_cli.auto.rowwise import NOISE
from graphreg_cli.auto.views import View, features, own, smoothed
from graphreg_cli.backends.protocol import Block

GUESS_GAIN = 3
RIDGE = 0.01
"""The penalty, as a share of the features' total variance."""


def _learn(view: View, rounds: int, seeded: SeededGraph, lesson: Lesson) -> Model:
    backend, focus, x = seeded.backend, lesson.focus(), features(seeded.graph, view).block
    gram = backend.sum_rows(lambda rows: (z := focus(rows)).T @ z, x).astype(float)
    inverse = np.linalg.inv(gram + (RIDGE * np.trace(gram) + NOISE) * np.eye(len(gram)))

    def learn_from(scores: Block) -> Model:
        guesses = seeded.beliefs(scores, GUESS_GAIN)
        found = inverse @ backend.sum_rows(lambda rows, y: focus(rows).T @ y, x, guesses)
        # Halfway to equal spreads, or large classes would swallow small ones.
        spreads = np.sqrt(np.abs(np.einsum("ic,ic->c", found, gram @ found)) / backend.size)
        found = (found / np.sqrt(spreads + NOISE)).astype(np.float32)
        return Model(lambda rows: focus(rows) @ found)

    model = learn_from(SMOOTHED.scores(seeded))
    for _ in range(rounds - 1):
        model = learn_from(predicted(seeded, view, model))
    return model


GROUPS = learnt(
    "groups",
    "the attributes that a node shares with the likely members of each class",
    own,
    partial(_learn, own, 1),
)
SMOOTHED_GROUPS = learnt(
    "smoothed_groups",
    "the attributes that are usual near the likely members of each class",
    smoothed,
    partial(_learn, smoothed, 2),
)
