"""A model that is fitted to what was known at one moment, and answers about later ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphreg_cli.auto.scoring import steady_rounding
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.history import History, Moments, Outcomes
from graphreg_cli.data.target import NO_SEEDS, Members, Target
from graphreg_cli.data.values import Values
from graphreg_cli.errors import InputError, shown
from graphreg_cli.events import examples
from graphreg_cli.events.backtest import Backtest
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.events.summaries import Plan
from graphreg_cli.fitting.fit import Places, RowScores
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import Answer, answer_of, fit_predict
from graphreg_cli.model.fitted import Model, Posing
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.validation.drift import profiles_of, report_drift

FEWEST_MEMBERS = 10
"""With fewer confirmed after a past cut-off, it is better to rank by nearness, as without dates."""
ODDS = np.array([1.0, -1.0])
"""From the logits of the classes `next` and `other` to a ranking's score."""


@dataclass(frozen=True, kw_only=True)
class Forecaster(Model):
    """Its `target` has the dated labels, which stay evidence about their nodes and those near."""

    times: Floats
    """The date of each of those."""
    fitted_at: float
    span: float
    """How long the log was then."""
    plan: Plan
    fitted: Target
    """The kind of answer that the blend gives. It has no seeds."""

    @classmethod
    def at(
        cls, now: float, dataset: Dataset, recipe: Recipe, journal: Journal
    ) -> tuple[Self, Backtest] | None:
        """None if too little was known by then to learn from."""
        history = dataset.log
        given = history.labels
        horizon = history.horizon or 0
        ranks = isinstance(given.target, Members)
        past = examples.cut_offs(dataset, given, horizon) if ranks else given
        past = past.take(np.flatnonzero(ranks | (history.known_from(past.times) <= now)))
        # The hashes give a sample, in an order that owes nothing to that of the files.
        keys, order = np.unique(examples.row_hashes(dataset, past.moments), return_index=True)
        most = None if ranks else sizes.MOST_DATED_ROWS
        past = past.take(order[:most])
        seeds = past.target.seeds
        has_few_members = ranks and seeds.subset(seeds.classes == 0).node_count < FEWEST_MEMBERS
        if has_few_members or len(np.unique(seeds.labels)) < 2:
            return None
        plan = Plan.of(history, now, NO_SEEDS if ranks else seeds)
        table = examples.described(dataset, given, plan, past.moments)
        table = replace(table, columns=(*filter(examples.varies, table.columns),))
        if not table.columns:
            return None
        seeds = replace(seeds, nodes=table.nodes, weights=None)
        target = replace(past.target, seeds=seeds) if seeds.values is None else Values.of(seeds)
        unlinked = examples.unlinked(
            to_arrow(keys[:most]), examples.squashed(table), past.times, horizon
        )
        fit = fit_predict(recipe, Problem.in_process(unlinked, target, journal)).fit
        nodes = np.union1d(given.target.seeds.nodes, given.target.negatives)
        model = cls(
            Recipe(recipe.method, recipe.parameters),
            given.target.renumbered(lambda some: np.searchsorted(nodes, some)),
            dataset.graph.ids.take(to_arrow(nodes)).to_pylist(),
            {events.name: events.directed for events in history.events},
            fit.problem.choice,
            fit.settings,
            replace(fit.learnt, held_out=None, places=Places(np.empty(0), None, 0)),
            None,
            profiles_of(examples.lately(dataset, plan, now)),
            times=given.times,
            fitted_at=now,
            span=now - history.start,
            plan=plan,
            fitted=replace(target, seeds=seeds.subset(order[:0])),
        )
        return model, Backtest.of_fit(fit, dataset, past, plan)

    def predict(
        self,
        dataset: Dataset,
        journal: Journal | None = None,
        newer: Target | None = None,
        explains: bool = False,
        posed: Posing = Problem.in_process,
    ) -> Forecast:
        history = dataset.log
        journal = journal or Journal()
        rows = examples.asked(dataset)
        if history.dated != self.plan.dated or rows.times.min() < self.fitted_at:
            fitted = replace(history, dated=self.plan.dated).spell(self.fitted_at)
            cause = f"the model knows what happened until {fitted}, and answers only about later"
            raise InputError(cause, "give later events, or fit a model with an earlier --as-of")
        if newer and len(newer.seeds) and not history.outcomes:
            raise InputError(
                "the model's seeds have dates, and these have none", "add a column of times"
            )
        if history.now - history.start < self.span / 2:
            message = "the log is under half as long as the model's was, so nodes seem newer"
            journal.warn("drift", f"{message}; give the earlier events too")
        doubt_silence(history, self.plan, rows, journal)
        outcomes = self._outcomes(dataset, newer, journal)
        report_drift(self.profiles, examples.lately(dataset, self.plan, history.now), journal)
        part = self.answer(dataset, outcomes, rows, np.arange(len(rows.nodes)), journal)
        return Forecast(self.recipe, part.fit, [part.checked()], dataset, self, is_applied=True)

    def _outcomes(self, dataset: Dataset, newer: Target | None, journal: Journal) -> Outcomes:
        """Its own, of the nodes that are there today, and the `newer` ones that correct them."""
        nodes = dataset.graph.find(texts(self.ids))
        own = Outcomes(
            self.target.renumbered(nodes.take), self.times[nodes[self.target.seeds.nodes] >= 0]
        )
        if np.mean(nodes < 0) > 0.5:
            message = "most of the model's known nodes are not in the log, so some evidence is lost"
            journal.warn("missing-seeds", f"{message}; give the earlier events too")
        return own.updated(dataset.log.outcomes or Outcomes(newer, np.empty(0))) if newer else own

    def answer(
        self, dataset: Dataset, outcomes: Outcomes, rows: Moments, which: Ints, journal: Journal
    ) -> Answer:
        """For some of the rows, which then go by their numbers. A ranking's keep their ids."""
        graph = dataset.graph
        blend = self.learnt.blend
        rows = rows.take(which)
        table = examples.described(dataset, outcomes, self.plan, rows)
        if ranks := isinstance(self.target, Members):
            ids = graph.row_ids
            target = outcomes.target.renumbered(lambda nodes: nodes - graph.via)
            reached = examples.first_seen(dataset)[rows.nodes] < np.inf
        else:
            ids = to_arrow(which)
            target = self.fitted
            reached = rows.times >= self.fitted_at
        problem = Problem.in_process(examples.unlinked(ids, table, rows.times, 0), target, journal)
        with steady_rounding(problem):
            encoder = blend.of_graph["encoder"]
            encoded = encoder.transform(examples.squashed(table))
            encoded = replace(encoded, attributes=table)
            nothing = np.zeros((len(ids), len(blend.classes)))
            judged = blend.score_rows(self.fitted, encoded, nothing, nothing[0])
        judged = _as_odds(judged) if ranks else judged
        judged = judged._replace(scores=judged.scores * reached[:, None])
        problem = replace(problem, explained=range(len(ids)))
        return answer_of(self.recipe, self._unsolved(problem, judged, reached))


def doubt_silence(history: History, plan: Plan, rows: Moments, journal: Journal) -> bool:
    """After a log that was cut short, every node seems idle. Returns whether all of it was."""
    goes_on = False
    for events in history.timed:
        pause = np.diff(events.times).max(initial=plan.usual_window)
        if rows.times.max() - (last := events.times[-1]) > pause:
            message = f"{shown(events.name)} ends at {history.spell(last)}, long before the answers"
            journal.warn("drift", f"{message}, so its nodes seem idle; give the later events too")
        else:
            goes_on = True
    return not goes_on


def _as_odds(judged: RowScores) -> RowScores:
    effects = judged.effects
    odds = ODDS[:, None]
    assert effects
    parts = [
        replace(p, logits=p.logits @ odds, usual=p.usual @ odds if p.usual.size > 1 else p.usual)
        for p in judged.channels
    ]
    return RowScores(
        np.log(judged.scores + 1e-300) @ odds,
        (*parts,),
        lambda nodes, signs: effects(nodes, signs * ODDS),
    )
