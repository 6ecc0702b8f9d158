"""Diffusion scores whose winners are certified to be those of the exact solution.

A solve that meets its tolerance can still hide the winner of a node that lies far from every seed,
or between two classes. Error bounds show which nodes those are, and only they cost more work.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, row_maxima
from graphreg_cli.runtime.threads import Progress
from graphreg_cli.solvers.cg import Solution
from graphreg_cli.solvers.convergence import FINEST, Convergence
from graphreg_cli.solvers.diffusion import Coupling, Diffusion, class_blocks
from graphreg_cli.solvers.leaders import TIE, Leaders
from graphreg_cli.solvers.marching import SETTLED, march


@dataclass(frozen=True)
class Estimate:
    scores: Floats
    leaders: Leaders
    residual: Floats
    """For each node, a bound on its residual in every column, rounding included."""
    convergence: Convergence


class ScoreColumns:
    """Solves for F by blocks of classes. A lone block is kept, for a finer solve to resume."""

    def __init__(
        self, diffusion: Diffusion, seeds: Seeds, keep_scores: bool, progress: Progress, asked: int
    ) -> None:
        """`asked` is the number of nodes whose labels will be certified."""
        self.diffusion, self.backend, self.seeds = diffusion, diffusion.backend, seeds
        self.keep_scores, self.progress = keep_scores, progress
        self.blocks = list(class_blocks(self.backend.size, len(seeds.names)))
        self.iterations = 0
        self.history: tuple[float, ...] = ()
        self._kept: Solution | None = None
        # The smallest margin among n nodes is about 1/n, so aim lower, as far as float32 allows.
        self._overshoot = min(max(1, asked / 50_000), 20)

    def source(self, classes: range) -> Block:
        """The right-hand side, (1-α) Y."""
        nodes, y = self.seeds.rows(classes)
        return self.backend.scatter(nodes, (1 - self.diffusion.alpha) * y)

    def solutions(self, tol: float) -> Iterator[tuple[range, Solution]]:
        for number, classes in enumerate(self.blocks):

            def progress(done: float, before: int = number) -> None:
                self.progress((before + done) / len(self.blocks))

            solution = self.diffusion.solve(
                self.source(classes),
                tol,
                start=self._kept,
                progress=progress,
                overshoot=self._overshoot,
            )
            self.iterations += solution.convergence.iterations
            if number == 0:
                self.history += solution.convergence.history
            if len(self.blocks) == 1:
                self._kept = solution
            yield classes, solution

    def estimate(self, tol: float) -> Estimate:
        backend = self.backend
        scores = backend.blank(len(self.seeds.names) * self.keep_scores)
        residual = backend.blank()
        leaders = Leaders.blank_like(residual)
        convergence = Convergence.unsolved(tol)
        for classes, solution in self.solutions(tol):
            peaks = backend.map_rows(lambda r: row_maxima(np.abs(r)), solution.residual)
            np.maximum(residual, backend.get(peaks)[:, 0], out=residual)
            # The exact scores are not negative, so clipping can only bring them closer.
            f = backend.get(solution.x)
            np.maximum(f, 0, out=f)
            leaders.enter(f, classes.start)
            if self.keep_scores:
                scores[:, classes.start : classes.stop] = f
            convergence = convergence.then(solution.convergence)
        residual += 8 * np.finfo(float).eps * leaders.best
        return Estimate(scores, leaders, residual, convergence)

    def finer(self, estimate: Estimate, nodes: Mask, error: Floats | float) -> Estimate:
        """Solve again, to a tolerance that should separate the two best scores at these nodes."""
        enough = (estimate.leaders.rows(nodes).margin / (3 * error)).min()
        tol = estimate.convergence.reached * float(np.clip(enough, 1e-4, 0.25))
        return self.estimate(max(tol, FINEST))

    def solve_region(
        self, coupling: Coupling, region: Ints, error: Floats, tol: float
    ) -> tuple[Floats, Floats]:
        """Some nodes' scores to a small relative error, with the others fixed, and its bound."""
        backend, alpha = self.backend, self.diffusion.alpha

        def inflow(x: Block, source: Block | None = None) -> Floats:
            """What the region receives from its own seeds and from the nodes around it."""
            outside = backend.map_rows(np.copy, x)
            backend.assign(outside, region, 0)
            return backend.gather(self.diffusion.similarity(outside, alpha, source), region)

        b = [inflow(solution.x, self.source(classes)) for classes, solution in self.solutions(tol)]
        b.append(inflow(backend.put(error[:, None])))
        return march(*coupling.among(region, alpha), np.hstack(b))


def certify(
    columns: ScoreColumns, coupling: Coupling, estimate: Estimate, asked: Mask
) -> tuple[Estimate, Ints]:
    """Refine until each node asked about has a certain winner or tie. Also returns those without.

    A narrow margin needs a finer solve of the whole graph. A node with tiny scores needs `march`,
    which starts from the nodes around it and inherits their error. That needs the edges, so it is
    not done on a cluster.
    """
    diffusion, groups, local = columns.diffusion, coupling.groups, columns.backend.local
    loose = diffusion.error_bound(estimate.residual)
    doubtful = asked & _in_doubt(estimate.leaders, loose)
    in_small_group = (
        (np.bincount(groups) <= sizes.RESOLVED_UP_TO_NODES)[groups]
        if local
        else np.zeros_like(asked)
    )

    # If a margin is narrower than even a typical error, a tighter bound cannot help. Skip its cost.
    typical = float(estimate.residual.mean()) / (1 - diffusion.alpha)
    narrow = doubtful & (estimate.leaders.best > loose) & ~in_small_group
    if (estimate.leaders.rows(narrow).margin < 2 * typical).any():
        estimate = columns.finer(estimate, narrow, typical)

    revisions = []
    while doubtful.any():
        leaders, tol = estimate.leaders, estimate.convergence.tol
        finest = tol <= FINEST or not estimate.convergence.converged
        error = diffusion.error_bounds(estimate.residual)
        doubtful[doubtful.copy()] = _in_doubt(leaders.rows(doubtful), error[doubtful])

        if local and len(
            region := _region(doubtful, leaders.best, error, groups, in_small_group, finest)
        ):
            rows, row_error = columns.solve_region(coupling, region, error, tol)
            certain = ~_in_doubt(Leaders.of(rows), row_error)
            revisions.append((region[certain], rows[certain].clip(0)))
            doubtful[region[certain]] = False
        if finest or not doubtful.any():
            break
        estimate = columns.finer(estimate, doubtful, error[doubtful])

    for nodes, rows in revisions:
        estimate.leaders.revise(nodes, rows)
        estimate.scores[nodes] = rows[:, : estimate.scores.shape[1]]
    return estimate, np.flatnonzero(doubtful)


def _in_doubt(leaders: Leaders, error: Floats | float) -> Mask:
    """Where there is neither a certain winner, nor a tie between two accurate scores."""
    wins = leaders.margin > 2 * error + TIE * leaders.best
    accurate = error < 1000 * SETTLED * leaders.best
    return ~(wins | (leaders.tied & accurate))


def _region(
    doubtful: Mask, best: Floats, error: Floats, groups: Ints, in_small_group: Mask, finest: bool
) -> Ints:
    """The nodes that are worth solving for again, apart from the rest."""
    in_doubtful_group = np.isin(groups, groups[doubtful], kind="table")
    region = in_doubtful_group & in_small_group
    if finest:
        region |= in_doubtful_group & (error > SETTLED * best)
    elif doubtful.mean() <= 0.05 and np.any(best[doubtful] < 4 * error[doubtful]):
        region |= doubtful  # If they were more, a finer solve of the whole would be cheaper.
    return np.flatnonzero(region)
