"""Label every node: a graph and seeds in, a result out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.backends import backend_for
from graphreg_cli.data.graph import Graph, Seeds
from graphreg_cli.errors import UsageError
from graphreg_cli.fitting.problem import Fit, Problem
from graphreg_cli.jobs.advice import review
from graphreg_cli.labelling.multilabel import LabelSets, decide_sets
from graphreg_cli.labelling.priors import match_shares
from graphreg_cli.labelling.verdict import Status, Verdict, decide
from graphreg_cli.options.methods import BY_NAME, DEFAULT_METHOD, Method
from graphreg_cli.options.parameters import Parameters, check_parameters
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import require_memory


@dataclass(frozen=True)
class Recipe:
    """How to classify: a method, its parameters, and the corrections that suit any method."""

    method_name: str = DEFAULT_METHOD
    parameters: Parameters = field(default_factory=Parameters)
    balance: bool = False
    priors: Floats | None = None
    """Each class's share of all nodes."""
    min_confidence: float = 0.0
    multi_label: bool = False

    def __post_init__(self) -> None:
        check_parameters(self.method_name, self.parameters)
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"--min-confidence must be from 0 to 1, not {self.min_confidence}")
        if self.multi_label and self.priors is not None:
            raise UsageError("--priors shares out one class a node, so it excludes --multi-label")

    @property
    def method(self) -> Method:
        return BY_NAME[self.method_name]

    def as_summary(self, used: dict[str, Any]) -> dict[str, Any]:
        """The summary's `method`, given the parameters that a fit used."""
        return {
            "name": self.method.name,
            **used,
            "balance": self.balance,
            "min_confidence": self.min_confidence,
            "random_seed": self.parameters.random_seed,
        }

    def apply(self, problem: Problem) -> "Result":
        fit = self.fit(problem)
        verdict, sets = decide(fit, problem.seeds, self.min_confidence), None
        if self.multi_label:
            random_seed = self.parameters.random_seed
            verdict, sets = decide_sets(problem, fit, verdict, self.fit, random_seed)
        return Result(problem, self, fit, verdict, sets)

    def fit(self, problem: Problem) -> Fit:
        problem = replace(
            problem,
            seeds=replace(problem.seeds, balanced=self.balance),
            needs_scores=problem.needs_scores or self.multi_label or self.priors is not None,
        )
        if problem.needs_scores:
            nodes, classes = problem.graph.size, len(problem.seeds.names)
            what = f"the scores of {nodes:,} nodes in {classes:,} classes"
            require_memory(8 * nodes * classes, what, "use --no-scores, or fewer classes")
        module = import_module(f"graphreg_cli.{self.method.module}")
        fit: Fit = module.fit(problem, self.parameters)
        fit.convergence.require()
        return fit if self.priors is None else match_shares(problem, fit, self.priors)


@dataclass(frozen=True)
class Result:
    problem: Problem
    recipe: Recipe
    fit: Fit
    verdict: Verdict
    sets: LabelSets | None = None
    """In a multi-label job, all of each node's classes."""

    @property
    def is_precise(self) -> bool:
        """Whether the scores were asked for to more digits than float32 shows."""
        return self.fit.convergence.tol < 1e-7

    def as_table(self, scores: bool = True) -> pa.Table:
        names, verdict = self.problem.seeds.names, self.verdict
        labels = self.sets.spelt() if self.sets else (verdict.labels + 1, ["", *names])
        columns = {
            "node": self.problem.graph.ids,
            "label": _named(*labels),
            "confidence": to_arrow(verdict.confidence.values),
            "status": _named(verdict.status, [status.name for status in Status]),
        }
        for number, name in enumerate(names if scores else ()):
            columns[f"score_{name}"] = to_arrow(self.fit.scores[:, number] + 0.0)  # no -0
        return pa.table(columns)

    def as_summary(self) -> dict[str, Any]:
        """The sections of the summary that describe the answer."""
        seeds, verdict, recipe = self.problem.seeds, self.verdict, self.recipe
        labelled = np.bincount(verdict.labels + 1, minlength=len(seeds.names) + 1)[1:]
        if self.sets:
            labelled = self.sets.members.sum(axis=0)
        return {
            "graph": self.problem.graph.as_summary(),
            "method": recipe.as_summary(self.fit.parameters),
            "solver": self.fit.convergence.as_summary() | {"backend": self.problem.backend.name},
            "confidence": {
                "meaning": verdict.confidence.meaning,
                "calibrated": verdict.confidence.calibrated,
            },
            "counts": {
                "by_class": dict(zip(seeds.names, labelled.tolist(), strict=True)),
                "by_status": {status.name: verdict.count(status) for status in Status},
                "seeds_by_class": dict(zip(seeds.names, seeds.counts.tolist(), strict=True)),
            },
            **self.fit.notes,
            **({"multi_label": self.sets.summary} if self.sets else {}),
        }


def _named(codes: Ints, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(codes.astype(np.int32)), texts(names))


def pose(graph: Graph, seeds: Seeds, journal: Journal, needs_scores: bool = True) -> Problem:
    return Problem(graph, seeds, backend_for(graph.weights, graph.directed), journal, needs_scores)


def classify(
    graph: Graph,
    seeds: Seeds,
    recipe: Recipe,
    journal: Journal,
    needs_scores: bool = True,
    pose: Callable[[Graph, Seeds, Journal, bool], Problem] = pose,
) -> Result:
    with journal.stage("solve"):
        result = recipe.apply(pose(graph, seeds, journal, needs_scores))
        review(result.problem, result.fit, result.verdict)
    return result
