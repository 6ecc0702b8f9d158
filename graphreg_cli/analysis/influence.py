"""How much each seed adds to one node's scores.

The linear methods are F = K Y with K symmetric, so one solve from a node gives its row of K.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphreg_cli.analysis.paths import Paths
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods import directed, smooth2
from graphreg_cli.methods.laplacian import Laplacian
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.solvers.diffusion import MAX_ITER, Coupling, Diffusion
from graphreg_cli.solvers.marching import march

TOL = 1e-12
POISSON_TOL = 1e-8
PRECISION = 1e-4
"""The two best scores are held to this relative error by a bound, and do far better in truth."""


@dataclass(frozen=True)
class Spreading:
    """K = (1-α) (I - αS)⁻¹, with `directed`'s S, or with no γ that of `smooth2`."""

    problem: Problem
    alpha: float
    gamma: float | None = None

    @cached_property
    def coupling(self) -> Coupling:
        if self.gamma is None:
            return smooth2.coupling(self.problem.backend)
        return directed.coupling(self.problem.backend, self.gamma)

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.problem, self.alpha, self.gamma)

    def contributions(self, node: int) -> Floats:
        """What each seed adds to the node's score for the seed's class."""
        backend, seeds, groups = self.problem.backend, self.problem.seeds, self.coupling.groups
        strengths = seeds.strengths * (groups[seeds.nodes] == groups[node])
        if not strengths.any():
            return np.zeros(len(seeds))
        diffusion = Diffusion(backend, self.coupling.apply, self.alpha)
        solution = diffusion.solve(backend.put(_unit(len(groups), node)), TOL)
        parts = (1 - self.alpha) * strengths * backend.gather(solution.x, seeds.nodes)[:, 0]

        # K has norm at most 1, so its row errs by no more than the residual.
        error = max(solution.convergence.reached, TOL) * np.linalg.norm(strengths)
        heard = np.bincount(seeds.classes, parts)[np.unique(seeds.classes[strengths > 0])]
        if error > PRECISION * np.sort(heard)[-2:][0]:
            parts = (1 - self.alpha) * strengths * self._faint_row(node)[seeds.nodes]
        return np.asarray(np.maximum(parts, 0))

    def _faint_row(self, node: int) -> Floats:
        """The node's row of (I - αS)⁻¹, with a small relative error however far it has faded."""
        groups = self.coupling.groups
        group = np.flatnonzero(groups == groups[node])
        m, norm = self.coupling.among(group, self.alpha)
        source = _unit(m.shape[0], int(np.searchsorted(group, node)))
        row = np.zeros(len(groups))
        row[group] = march(m, norm, source, np.zeros(len(source)))[0][: len(group), 0]
        return row


def poisson_contributions(problem: Problem, node: int) -> Floats:
    """The same for `poisson`. A seed counts by how much closer it is than the average seed."""
    backend, seeds = problem.backend, problem.seeds
    components, degrees = backend.components(), backend.degrees("both")
    home = components == components[node]
    strengths = seeds.strengths * home[seeds.nodes]
    # A current from the node drains by degree, as the scores have a degree-weighted mean of 0.
    current = _unit(backend.size, node) - (degrees * home / degrees[home].sum())[:, None]
    potential = Laplacian(problem, components, POISSON_TOL, MAX_ITER).solve(current)[0]
    potential = potential[seeds.nodes, 0]
    return np.asarray(strengths * (potential - np.average(potential, weights=strengths)))


def _unit(size: int, node: int) -> Floats:
    column = np.zeros((size, 1))
    column[node] = 1
    return column
