"""From a coupling S to scores whose winners are those of the exact solution.

A solve that meets its tolerance can still hide the winner of a node that lies far from every seed,
or between two classes. Error bounds show which nodes those are, and only they cost more work.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from graphreg_cli.backends.protocol import Block
from graphreg_cli.data.target import Seeds
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, row_maxima
from graphreg_cli.solvers.cg import Solution
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.diffusion import Coupling, Diffusion, class_blocks
from graphreg_cli.solvers.leaders import TIE, Leaders
from graphreg_cli.solvers.marching import FINEST, FIRM, march

_NO_NODES = np.empty(0, int)


@dataclass(frozen=True)
class Estimate:
    scores: Floats
    leaders: Leaders
    residual: Floats
    """For each node, a bound on its residual in every column, rounding included."""
    convergence: Convergence


class ScoreColumns:
    """F, a block of classes at a time. A lone block is kept, for a finer solve to go on from."""

    def __init__(
        self,
        diffusion: Diffusion,
        seeds: Seeds,
        keep_scores: bool,
        progress: Callable[[float], None],
        calls: int,
    ) -> None:
        self.diffusion, self.backend, self.seeds = diffusion, diffusion.backend, seeds
        self.keep_scores, self.progress = keep_scores, progress
        self.blocks = list(class_blocks(self.backend.size, len(seeds.names)))
        self.iterations = 0
        self.history: tuple[float, ...] = ()
        self._kept: Solution | None = None
        # The closest call among n nodes is about 1/n wide. Float32 sets the limit.
        self._overshoot = min(max(1, calls / 50_000), 20)

    def source(self, classes: range) -> Block:
        """(1-α) Y."""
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
        scores, residual = backend.blank(len(self.seeds.names) * self.keep_scores), backend.blank()
        leaders, convergence = Leaders.blank_like(residual), Convergence("residual", 0.0, tol, 0)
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
        """An estimate that should tell the two leaders apart at these nodes."""
        enough = (estimate.leaders.rows(nodes).margin / (3 * error)).min()
        tol = estimate.convergence.reached * float(np.clip(enough, 1e-4, 0.25))
        return self.estimate(max(tol, FINEST))

    def inflow(self, region: Ints, error: Floats, tol: float) -> tuple[Floats, Floats]:
        """What a region receives from its seeds and the nodes around it, and that term's error."""
        backend = self.backend

        def received(x: Block, source: Block | None = None) -> Floats:
            outside = backend.map_rows(np.copy, x)
            backend.assign(outside, region, 0)
            spread = self.diffusion.similarity(outside, self.diffusion.alpha, source)
            return backend.gather(spread, region)

        parts = [received(f.x, self.source(c)) for c, f in self.solutions(tol)]
        return np.hstack(parts), received(backend.put(error[:, None]))[:, 0]


def certify(
    columns: ScoreColumns, coupling: Coupling, estimate: Estimate, asked: Mask
) -> tuple[Estimate, Ints]:
    """Refine until every node asked about has a certain winner or tie. Returns those that have not.

    A close call needs a finer solve of the whole graph. A faint node needs `march`, which starts
    from the nodes around it and inherits their error. That takes the edges, so a cluster cannot.
    """
    diffusion, groups, local = columns.diffusion, coupling.groups, columns.backend.local
    loose = diffusion.error_bound(estimate.residual)
    doubtful = asked & _in_doubt(estimate.leaders, loose)
    small = (
        (np.bincount(groups) <= sizes.RESOLVED_UP_TO_NODES)[groups]
        if local
        else np.zeros_like(asked)
    )

    # A call that is closer than even a typical error needs no costlier bound to show it.
    typical = float(estimate.residual.mean()) / (1 - diffusion.alpha)
    close = doubtful & (estimate.leaders.best > loose) & ~small
    if (estimate.leaders.rows(close).margin < 2 * typical).any():
        estimate = columns.finer(estimate, close, typical)

    revisions: list[tuple[Ints, Floats]] = []
    while doubtful.any():
        leaders, tol = estimate.leaders, estimate.convergence.tol
        finest = tol <= FINEST or not estimate.convergence.converged
        error = diffusion.error_bounds(estimate.residual)
        doubtful[doubtful.copy()] = _in_doubt(leaders.rows(doubtful), error[doubtful])

        region = _region(doubtful, leaders, error, groups, small, finest) if local else _NO_NODES
        if len(region):
            rows, row_error = _solve_region(columns, coupling, region, error, tol)
            revised = Leaders.of(rows)
            certain = ~_in_doubt(revised, row_error)
            revisions.append((region[certain], rows[certain]))
            doubtful[region[certain]] = False
        if finest or not doubtful.any():
            break
        estimate = columns.finer(estimate, doubtful, error[doubtful])

    for nodes, rows in revisions:
        np.maximum(rows, 0, out=rows)
        estimate.leaders.revise(nodes, rows)
        estimate.scores[nodes] = rows[:, : estimate.scores.shape[1]]
    return estimate, np.flatnonzero(doubtful)


def _in_doubt(leaders: Leaders, error: Floats | float) -> Mask:
    """Neither a certain winner, nor a tie between two scores that are known well."""
    wins = leaders.margin > 2 * error + TIE * leaders.best
    known = error < 1000 * FIRM * leaders.best
    return ~(wins | (leaders.tied & known))


def _region(
    doubtful: Mask, leaders: Leaders, error: Floats, groups: Ints, small: Mask, finest: bool
) -> Ints:
    """The nodes that are worth solving for again, apart from the rest."""
    troubled = np.zeros(len(groups), bool)
    troubled[groups[doubtful]] = True
    region = troubled[groups] & small
    if finest:
        region |= troubled[groups] & (error > FIRM * leaders.best)
    elif (
        np.count_nonzero(doubtful) <= len(groups) // 20
    ):  # for more, a finer solve of the whole is cheaper
        region[doubtful] |= bool(np.any(leaders.best[doubtful] < 4 * error[doubtful]))
    return np.flatnonzero(region)


def _solve_region(
    columns: ScoreColumns, coupling: Coupling, region: Ints, error: Floats, tol: float
) -> tuple[Floats, Floats]:
    m, norm = coupling.among(region, columns.diffusion.alpha)
    b, b_error = columns.inflow(region, error, tol)
    auxiliary = (0, m.shape[0] - len(region))
    rows, row_error = march(m, norm, np.pad(b, (auxiliary, (0, 0))), np.pad(b_error, auxiliary))
    return rows[: len(region)], row_error[: len(region)]
