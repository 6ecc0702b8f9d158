"""Fisher's discriminant between the seeds and all nodes."""

import numpy as np

from graphreg_cli.auto.rowwise import NOISE
from graphreg_cli.backends.protocol import Block
from graphreg_cli.ranking.trials import Trials
from graphreg_cli.runtime.arrays import Floats


def coefficients(trials: Trials, x: Block) -> tuple[Floats, Floats]:
    """The features' means, and their coefficients with a column a trial.

    The covariance is shrunk halfway to a sphere, so that a faint direction does not magnify noise.
    """
    backend = trials.backend
    mean = trials.graph.column_sums(x) / backend.size
    covariance = backend.sum_rows(lambda rows: (rows - mean).T @ (rows - mean), x) / backend.size
    covariance += (np.trace(covariance) / len(mean) + NOISE) * np.eye(len(mean))
    return mean, np.linalg.solve(covariance, trials.mean_of_seeds(x) - mean[:, None])


def discriminant(trials: Trials, x: Block) -> Block:
    (mean, found), dtype = coefficients(trials, x), trials.graph.dtype
    return trials.backend.map_rows(lambda rows: ((rows - mean) @ found).astype(dtype), x)
