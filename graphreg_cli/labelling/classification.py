"""Any method by name, with the corrections that suit them all, and the labels that result."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.fitting.fit import Fit, Settings
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.labelling.multilabel import LabelSets, decide_sets
from graphreg_cli.labelling.priors import match_shares
from graphreg_cli.labelling.verdict import SHOWN, Verdict, decide
from graphreg_cli.options.methods import method_called
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow
from graphreg_cli.runtime.far import by_rows
from graphreg_cli.runtime.memory import FEWER_SCORES, require_memory


@dataclass(frozen=True)
class Counts:
    by_class: dict[str, int]
    """Labelled nodes, seeds included."""
    by_status: dict[str, int]
    seeds_by_class: dict[str, int]


@dataclass(frozen=True)
class Classification:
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

    def classes_of(self, node: int) -> Ints:
        """None, one, or in a multi-label job several."""
        if self.sets:
            return np.flatnonzero(self.sets.members[node])
        return np.flatnonzero(np.arange(len(self.problem.seeds.names)) == self.verdict.labels[node])

    def as_table(self, scores: bool = True) -> pa.Table:
        names, verdict = self.problem.seeds.names, self.verdict
        codes, labels = self.sets.spelt() if self.sets else (verdict.labels + 1, ["", *names])

        def table(codes: Ints, ids: pa.Array, confidence: Floats, status: Ints, f: Floats) -> Any:
            columns = {
                "node": ids,
                "label": _named(codes, labels),
                "confidence": to_arrow(confidence),
                "status": _named(status, [kind.name for kind in SHOWN]),
            }
            for number, name in enumerate(names if scores else ()):
                columns[f"score_{name}"] = to_arrow(f[:, number] + 0.0)  # no -0
            return pa.table(columns)

        graph = self.problem.graph
        arrays = codes, graph.ids, verdict.confidence.values, verdict.status, self.fit.scores
        return by_rows(table, *(array[graph.via :] for array in arrays))

    def as_summary(self) -> dict[str, Any]:
        fit, confidence = self.fit, self.verdict.confidence
        sections = {
            "method": describe_method(self.problem, self.recipe, fit.settings),
            "solver": fit.convergence.as_summary() | {"backend": self.problem.backend.name},
            "confidence": {"meaning": confidence.meaning, "calibrated": confidence.calibrated},
            "counts": self.counts,
            "selection": fit.selection,
            "relied_on": fit.reliance,
            "validation": fit.estimate,
            "multi_label": self.sets and self.sets.summary,
        }
        return {name: section for name, section in sections.items() if section}


def label_nodes(recipe: Recipe, problem: Problem) -> Classification:
    problem = prepared(recipe, problem)
    fit, parameters, sets = _fit(recipe, problem), recipe.parameters, None
    verdict = decide(fit, problem.seeds, parameters.min_confidence, problem.graph.via)
    if problem.target.multi_label:
        refit = partial(fit_method, recipe)
        verdict, sets = decide_sets(problem, fit, verdict, refit, parameters.random_seed)
    return Classification(problem, recipe, fit, verdict, sets)


def fit_method(recipe: Recipe, problem: Problem) -> Fit:
    return _fit(recipe, prepared(recipe, problem))


def _fit(recipe: Recipe, problem: Problem) -> Fit:
    priors = problem.target.priors
    compares_nodes = problem.target.multi_label or priors is not None
    if problem.needs_scores or compares_nodes:
        nodes, classes = problem.graph.size, len(problem.seeds.names)
        what = f"the scores of {nodes:,} nodes in {classes:,} classes"
        if problem.backend.local or compares_nodes:
            require_memory(8 * nodes * classes, what, FEWER_SCORES)
        problem = replace(problem, needs_scores=True)
    module = import_module(f"graphreg_cli.{method_called(recipe.method).module}")
    fit: Fit = module.fit(problem, recipe.parameters)
    fit.convergence.require()
    fit = fit.fetched() if compares_nodes else fit
    return fit if priors is None else match_shares(problem.seeds, fit, priors, problem.graph.via)


def prepared(recipe: Recipe, problem: Problem) -> Problem:
    """With the graph that this method works on, and the seeds' strengths. Twice is as once."""
    problem = problem.with_seeds(replace(problem.seeds, balanced=recipe.parameters.balance))
    if recipe.method != "auto":
        friendly = problem.dataset.friendly
        return problem if friendly is problem.dataset else problem.on(friendly)
    from graphreg_cli.auto.scaling import best_scaled
    from graphreg_cli.auto.weighing import best_weighed

    return best_weighed(best_scaled(problem), recipe.parameters.random_seed)


def describe_method(problem: Problem, recipe: Recipe, used: Settings | None) -> dict[str, Any]:
    """The summary's `method`."""
    described = {"name": recipe.method} | (used.as_summary() if used else {})
    if (priors := problem.target.priors) is not None:
        described["priors"] = dict(zip(problem.seeds.names, priors.tolist(), strict=True))
    if problem.dataset.rescaled:
        described["rescaled"] = True
    if problem.dataset.says:
        described["relations"] = problem.dataset.says
    shared = "balance", "min_confidence", "random_seed"
    return described | {name: getattr(recipe.parameters, name) for name in shared}


def _named(codes: Ints, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(codes.astype(np.int32)), texts(names))
