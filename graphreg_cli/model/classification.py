"""From any method's scores to each node's label, confidence and status."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.errors import shown
from graphreg_cli.model.multilabel import ClassSets, decide_sets
from graphreg_cli.model.prediction import Prediction, named, status_column
from graphreg_cli.model.verdict import SHOWN, Verdict, bounded, decide
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.validation.risk import DOUBT

MOST_CLASSES_RECAPPED = 6


@dataclass(frozen=True)
class Counts:
    by_class: dict[str, int]
    """Labelled nodes, seeds included."""
    by_status: dict[str, int]
    seeds_by_class: dict[str, int]


@dataclass(frozen=True)
class Classification(Prediction):
    statuses = SHOWN

    @cached_property
    def _decided(self) -> tuple[Verdict, ClassSets | None]:
        fit = self.fit
        verdict = decide(fit, self.recipe.parameters.min_confidence)
        if fit.thresholds:
            return decide_sets(fit, verdict, fit.thresholds)
        return bounded(verdict, fit, fit.bound) if fit.bound else verdict, None

    @property
    def verdict(self) -> Verdict:
        return self._decided[0]

    @property
    def sets(self) -> ClassSets | None:
        """In a multi-label job, all of each node's classes."""
        return self._decided[1]

    @property
    def is_precise(self) -> bool:
        return self.fit.convergence.tol < 1e-7

    @property
    def status(self) -> Ints:
        return self.verdict.status

    @property
    def figures(self) -> list[Floats]:
        return [self.fit.scores, self.verdict.confidence.values]

    @cached_property
    def counts(self) -> Counts:
        seeds, verdict = self.problem.seeds, self.verdict
        labelled = np.bincount(verdict.labels + 1, minlength=len(seeds.names) + 1)[1:]
        if self.sets:
            labelled = self.sets.members.sum(axis=0)
        return Counts(
            dict(zip(seeds.names, labelled.tolist(), strict=True)),
            self.by_status,
            dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
        )

    def classes_of(self, node: int) -> Ints:
        """None, one, or in a multi-label job several."""
        if self.sets:
            return np.flatnonzero(self.sets.members[node])
        return np.flatnonzero(np.arange(len(self.problem.seeds.names)) == self.verdict.labels[node])

    @property
    def covered(self) -> int:
        """How many labels `--max-error` speaks for: the alerts, or else all that are predicted."""
        counts = self.counts
        if flag := self.recipe.parameters.flag:
            return counts.by_class[flag] - counts.seeds_by_class[flag]
        return counts.by_status["predicted"]

    @property
    def promise(self) -> str | None:
        """What became of `--max-error`, in words."""
        if not (bound := self.fit.bound):
            return None
        given, measure = "labelled", "confidence"
        if bound.flag:
            given = f"flagged as {shown(bound.flag)}"
            measure = "score"
        limit = f"at most {100 * bound.max_error:g}%"
        if bound.threshold is None:
            return f"No node is {given}, as an error of {limit} is not proved: {bound.reason}"
        proviso = ", if they are like those that were fitted" * self.is_applied
        return (
            f"Nodes {given}: {self.covered:,}, with a {measure} of {bound.threshold:g} or more."
            f" With {1 - DOUBT:.0%} certainty, {limit} of such nodes are wrong{proviso}. Of"
            f" {bound.held_out:,} held-out seeds, {bound.passed:,} reached that {measure}, and"
            f" {bound.wrong:,} of those were wrong"
        )

    def quality(self) -> Iterator[str]:
        estimate = self.fit.estimate
        if estimate and estimate.interval:
            low, high = estimate.interval
            weighted = ", weighted by --priors" * (self.problem.target.priors is not None)
            weighted += ", before --max-error" * bool(self.fit.bound)
            figures = f"{estimate.accuracy:.0%} ({low:.0%} to {high:.0%})"
            figures += ", but they are unlike the other nodes" * (estimate.typical is False)
            yield f"Accuracy on held-out seeds{weighted}: {figures}"
        elif estimate:
            yield f"Accuracy: unknown ({estimate.reason})"

    def outcome(self) -> Iterator[str]:
        counts = self.counts
        if len(counts.by_class) <= MOST_CLASSES_RECAPPED:
            each = (
                f"{n - counts.seeds_by_class[c]:,} {shown(c)}" for c, n in counts.by_class.items()
            )
            yield "Predicted: " + ", ".join(each)
        if self.fit.bound and self.fit.bound.threshold is not None:  # or else it is a warning
            yield str(self.promise)

    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        names, verdict = self.problem.seeds.names, self.verdict
        codes, labels = self.sets.spelt() if self.sets else (verdict.labels + 1, ["", *names])

        def table(codes: Ints, ids: pa.Array, confidence: Floats, status: Ints, f: Floats) -> Any:
            columns = {
                "node": ids,
                "label": named(codes, labels),
                "confidence": to_arrow(confidence),
                "status": status_column(status, SHOWN),
            }
            for number, name in enumerate(names if scores else ()):
                columns[f"score_{name}"] = to_arrow(f[:, number] + 0.0)  # no -0
            return pa.table(columns)

        graph = self.problem.graph
        arrays = codes, graph.ids, verdict.confidence.values, verdict.status, self.fit.scores
        return by_rows(table, *(array[graph.via :] for array in arrays))

    def as_summary(self) -> dict[str, Any]:
        fit, confidence = self.fit, self.verdict.confidence
        return self._sections(
            confidence={"meaning": confidence.meaning, "calibrated": confidence.calibrated},
            counts=self.counts,
            selection=fit.selection,
            relied_on=fit.reliance,
            validation=fit.estimate,
            bound=fit.bound and vars(fit.bound) | {"nodes": self.covered},
            multi_label=self.sets and self.sets.summary,
        )
