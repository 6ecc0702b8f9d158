"""From a recipe and a problem to the answer, for every kind of target."""

from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, cast

from graphreg_cli.data.target import Members
from graphreg_cli.data.values import Values
from graphreg_cli.errors import InputError, shown
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.bound import fit_bound, withdrawn_if_changed
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.multilabel import fit_thresholds
from graphreg_cli.model.priors import match_shares
from graphreg_cli.model.ranking import Ranking, hidden_places, informative
from graphreg_cli.model.regression import Regression, with_errors
from graphreg_cli.options.methods import method_called
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import FEWER_SCORES, require_memory
from graphreg_cli.validation.drift import with_seeds_compared
from graphreg_cli.validation.tuning import as_chosen

Answer = Classification | Ranking | Regression


def fit_predict(recipe: Recipe, problem: Problem) -> Answer:
    """What a `Model` would predict. A fit scores every node, so they are not scored again."""
    found = with_seeds_compared(fit_method(recipe, problem))
    refit = partial(fit_method, recipe)
    random_seed = recipe.parameters.random_seed
    if isinstance(problem.target, Members):
        found = replace(found, places=hidden_places(found, problem, refit, random_seed))
    elif isinstance(problem.target, Values):
        refit = partial(fit_method, Recipe(recipe.method, as_chosen(recipe.parameters, found)))
        found = with_errors(found, refit, random_seed)
    elif problem.target.multi_label:
        found = replace(found, thresholds=fit_thresholds(found, refit, random_seed))
    elif recipe.parameters.max_error:
        found = replace(found, bound=fit_bound(found, refit, recipe.parameters))
    return answer_of(recipe, found)


def label_nodes(recipe: Recipe, problem: Problem) -> Classification:
    """For a target that is known to be classes."""
    return cast(Classification, fit_predict(recipe, problem))


def fit_method(recipe: Recipe, problem: Problem) -> Fit:
    """The method's scores, with the corrections that suit every method."""
    recipe.check_for(isinstance(problem.target, Values))
    names, flag = problem.seeds.names, recipe.parameters.flag
    if flag and flag not in names:
        known = ", ".join(map(shown, names[:10]))
        raise InputError(
            f"no seed has the class {shown(flag)}", f"--flag takes one such as {known}"
        )
    found = solve(recipe, problem)
    priors = problem.target.priors
    return found if priors is None else match_shares(found, priors)


def explained(answer: Answer, nodes: Ints) -> Answer:
    """With each channel's part in the scores of these nodes, if it is a blend's.

    A range stands for all the nodes, and so for an answer that has the parts already.
    """
    found = answer.fit
    if not found.blend or (isinstance(found.problem.explained, range) and found.problem.explained):
        return answer
    problem = replace(found.problem, explained=nodes.tolist(), journal=Journal())
    again = solve(Recipe(), problem, found.blend)
    parts = replace(found, problem=again.problem, channels=again.channels, effects=again.effects)
    return replace(answer, fit=parts)


def for_method(recipe: Recipe, problem: Problem) -> Problem:
    """With the seeds' strengths and the edges that this method uses."""
    problem = problem.with_seeds(replace(problem.seeds, balanced=recipe.parameters.balance))
    if recipe.method == "auto":
        return problem
    dataset = problem.dataset.without_opposed
    return replace(problem.on(dataset.graph), dataset=dataset)


def solve(recipe: Recipe, problem: Problem, blend: Any = None) -> Fit:
    """A `blend` that has been fitted is only applied."""
    problem = for_method(recipe, problem)
    compares_nodes = problem.target.multi_label or problem.target.priors is not None
    compares_nodes |= bool(recipe.parameters.max_error)
    if problem.needs_scores or compares_nodes:
        nodes = problem.graph.size
        classes = len(problem.seeds.names)
        what = f"the scores of {nodes:,} nodes in {classes:,} classes"
        if problem.backend.local or compares_nodes:
            require_memory(8 * nodes * classes, what, FEWER_SCORES)
        problem = replace(problem, needs_scores=True)
    used = informative(problem) if isinstance(problem.target, Members) else problem
    method = import_module(f"graphreg_cli.{method_called(recipe.method).module}")
    found: Fit = blend.apply(used) if blend else method.fit(used, recipe.parameters)
    found = replace(found, problem=replace(found.problem, target=problem.target))
    found = found.with_copies_alike()
    found.convergence.require()
    return found.fetched() if compares_nodes else found


def answer_of(recipe: Recipe, found: Fit) -> Answer:
    found = withdrawn_if_changed(found)
    if isinstance(found.problem.target, Values):
        return Regression(recipe, found)
    return (Ranking if isinstance(found.problem.target, Members) else Classification)(recipe, found)
