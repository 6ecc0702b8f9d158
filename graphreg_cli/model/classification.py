"""From any method's scores to each node's label, confidence and status."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.errors import shown
from graphreg_cli.model.multilabel import ClassSets, decide_sets
from graphreg_cli.model.prediction import Prediction, named
from graphreg_cli.model.verdict import SHOWN, Status, Verdict, decide
from graphreg_cli.runtime.arrays import Floats, Ints, to_arrow
from graphreg_cli.runtime.far import by_rows

MOST_CLASSES_RECAPPED = 6


@dataclass(frozen=True)
class Counts:
    by_class: dict[str, int]
    """Labelled nodes, seeds included."""
    by_status: dict[str, int]
    seeds_by_class: dict[str, int]


@dataclass(frozen=True)
class Classification(Prediction):
    @cached_property
    def _decided(self) -> tuple[Verdict, ClassSets | None]:
        verdict, thresholds = (
            decide(self.fit, self.recipe.parameters.min_confidence),
            self.fit.thresholds,
        )
        return decide_sets(self.fit, verdict, thresholds) if thresholds else (verdict, None)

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
    def by_status(self) -> dict[str, int]:
        return self.counts.by_status

    @cached_property
    def counts(self) -> Counts:
        seeds, verdict = self.problem.seeds, self.verdict
        labelled = np.bincount(verdict.labels + 1, minlength=len(seeds.names) + 1)[1:]
        if self.sets:
            labelled = self.sets.members.sum(axis=0)
        return Counts(
            dict(zip(seeds.names, labelled.tolist(), strict=True)),
            {status.name: verdict.count(status) for status in SHOWN},
            dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
        )

    def status_of(self, node: int) -> Status:
        return Status(self.verdict.status[node])

    def classes_of(self, node: int) -> Ints:
        """None, one, or in a multi-label job several."""
        if self.sets:
            return np.flatnonzero(self.sets.members[node])
        return np.flatnonzero(np.arange(len(self.problem.seeds.names)) == self.verdict.labels[node])

    def quality(self) -> Iterator[str]:
        estimate, counts = self.fit.estimate, self.counts
        if estimate and estimate.interval:
            low, high = estimate.interval
            weighted = ", weighted by --priors" * (self.problem.target.priors is not None)
            figures = f"{estimate.accuracy:.0%} ({low:.0%} to {high:.0%})"
            yield f"Accuracy on held-out seeds{weighted}: {figures}"
        elif estimate:
            yield f"Accuracy: unknown ({estimate.reason})"
        if len(counts.by_class) <= MOST_CLASSES_RECAPPED:
            each = (
                f"{n - counts.seeds_by_class[c]:,} {shown(c)}" for c, n in counts.by_class.items()
            )
            yield "Predicted: " + ", ".join(each)

    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        names, verdict = self.problem.seeds.names, self.verdict
        codes, labels = self.sets.spelt() if self.sets else (verdict.labels + 1, ["", *names])

        def table(codes: Ints, ids: pa.Array, confidence: Floats, status: Ints, f: Floats) -> Any:
            columns = {
                "node": ids,
                "label": named(codes, labels),
                "confidence": to_arrow(confidence),
                "status": named(status, [kind.name for kind in SHOWN]),
            }
            for number, name in enumerate(names if scores else ()):
                columns[f"score_{name}"] = to_arrow(f[:, number] + 0.0)  # no -0
            return pa.table(columns)

        graph = self.problem.graph
        arrays = codes, graph.ids, verdict.confidence.values, verdict.status, self.fit.scores
        return by_rows(table, *(array[graph.via :] for array in arrays))

    def as_summary(self) -> dict[str, Any]:
        fit, confidence = self.fit, self.verdict.confidence
        sections = super().as_summary() | {
            "confidence": {"meaning": confidence.meaning, "calibrated": confidence.calibrated},
            "counts": self.counts,
            "selection": fit.selection,
            "relied_on": fit.reliance,
            "validation": fit.estimate,
            "multi_label": self.sets and self.sets.summary,
        }
        return {name: section for name, section in sections.items() if section}
