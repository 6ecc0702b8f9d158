"""What a fit leaves behind, and how that is applied to other data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.target import Target
from graphreg_cli.errors import InputError, shown
from graphreg_cli.fitting.fit import Fit, Learnt, RowScores, Settings
from graphreg_cli.fitting.graph_choice import GraphChoice
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.model.engine import Answer, answer_of, fit_predict, solve
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.model.priors import apply_offsets, with_offsets, with_priors_part
from graphreg_cli.model.rows import FittedRows, KnownRows
from graphreg_cli.model.verdict import usual_lead
from graphreg_cli.neighbours.table import table_graph
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints, Mask, texts, to_arrow
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.solvers.convergence import Convergence
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.drift import (
    ColumnProfile,
    profiles_of,
    report_drift,
    with_far_rows_doubted,
)
from graphreg_cli.validation.tuning import as_chosen

MOST_LOST = 0.1
"""A bound was proved with at least this share of the seeds hidden, so it bears their loss."""
Posing = Callable[[Dataset, Target, Journal], Problem]


@dataclass(frozen=True)
class Model:
    """Arrays and plain values. It refers to no dataset, and holds no function."""

    recipe: Recipe
    """Any parameter that was tuned is fixed at its chosen value."""
    target: Target
    """Its nodes are positions in `ids`."""
    ids: list[str]
    relations: dict[str, bool]
    """By name, in the fit's order: whether each is directed."""
    choice: GraphChoice
    settings: Settings
    learnt: Learnt
    rows: FittedRows | None
    """If it was fitted on a table alone, what it needs to score new rows."""
    profiles: tuple[ColumnProfile, ...]
    strays: tuple[str, ...] = ()
    """The seeds and negatives that were in no file but their own list."""

    @classmethod
    def of(cls, recipe: Recipe, fit: Fit, values: Floats | None = None) -> "Model":
        """`values` are what a table's rows give to new rows near them, if not their scores."""
        problem, target = fit.problem, fit.problem.target
        nodes = np.union1d(target.seeds.nodes, target.negatives)
        return cls(
            Recipe(recipe.method, as_chosen(recipe.parameters, fit)),
            target.renumbered(lambda some: np.searchsorted(nodes, some)),
            problem.graph.ids_of(nodes).to_pylist(),
            {name: edges.directed for name, edges in problem.dataset.relations.items()},
            problem.choice.fixed_on(problem.dataset),
            fit.settings,
            replace(fit.learnt, lead=usual_lead(fit) if fit.signed else None),
            FittedRows.of(fit, values) if problem.dataset.similarity else None,
            profiles_of(problem.dataset),
            (*problem.graph.ids_of(nodes[~problem.with_data[nodes]]).to_pylist(),),
        )

    @cached_property
    def _id_array(self) -> pa.Array:
        return texts(self.ids)

    def predict(
        self,
        dataset: Dataset,
        journal: Journal | None = None,
        newer: Target | None = None,
        explains: bool = False,
        posed: Posing = Problem.in_process,
    ) -> Prediction:
        """Spread the seeds, and any `newer` ones, over this dataset. Nothing is chosen or tuned."""
        journal = journal or Journal()
        if self.rows:
            return self._predict_table(self.rows, dataset, journal, newer, explains)
        dataset = self._with_own_relations(dataset)
        strays = texts(self.strays)
        if len(strays := strays.filter(to_arrow(dataset.graph.find(strays) < 0))):
            relations = {name: r.with_isolated(strays) for name, r in dataset.relations.items()}
            dataset = replace(dataset, relations=relations)
        nodes = dataset.graph.find(self._id_array)
        return self._spread(dataset, nodes, newer, journal, explains, posed)

    def _spread(
        self,
        dataset: Dataset,
        nodes: Ints,
        newer: Target | None,
        journal: Journal,
        explains: bool,
        posed: Posing,
    ) -> Answer:
        """`nodes` has today's node for each of the `ids`, or -1."""
        learnt = self.learnt
        own = self.target.renumbered(nodes.take)
        target = own.updated(newer) if newer else own
        remedy = "give the known nodes together with the new ones"
        if not len(target.seeds):
            raise InputError("none of the model's seeds is in the graph", remedy)
        lost = np.count_nonzero(nodes < 0)
        loss = f"{lost:,} of the model's {len(nodes):,} known nodes are not in the graph"
        if is_thin := 2 * lost > len(nodes) or not target.seeds.counts.all():
            journal.warn("missing-seeds", f"{loss}, so some evidence is lost; {remedy}")
        elif lost:
            journal.hint(loss)
        if learnt.bound and not learnt.bound.reason:
            if _pairs(own) != _pairs(target):
                cause = "newer labels would move the scores for which --max-error was proved"
                raise InputError(cause, "leave them out, or fit again with them")
            if is_thin or lost > MOST_LOST * len(nodes):
                learnt = replace(learnt, bound=learnt.bound.withdrawn(f"{loss}; {remedy}"))
        problem = posed(dataset, target, journal).following(self.choice)
        problem = replace(problem, explained=range(problem.graph.size * explains))
        found = solve(self.recipe, problem, learnt.blend)
        return self._answer(apply_offsets(replace(found, **vars(learnt))))

    def _answer(self, found: Fit) -> Answer:
        report_drift(self.profiles, found.problem.dataset, found.problem.journal)
        found = with_far_rows_doubted(found, self.profiles)
        return replace(answer_of(self.recipe, found), is_applied=True).checked()

    def _unsolved(self, problem: Problem, judged: RowScores, reached: Mask, **more: Any) -> Fit:
        """For rows that were scored one by one."""
        return Fit(
            problem,
            judged.scores,
            Leaders.of(judged.scores),
            reached,
            self.settings,
            Convergence.unsolved(self.settings.tol),
            channels=judged.channels,
            effects=judged.effects,
            **vars(self.learnt) | more,
        )

    def score_rows(self, attributes: Attributes) -> RowScores:
        """For a model of a table: the scores of new rows, each of which is judged by itself."""
        rows, blend, offsets = self.rows, self.learnt.blend, self.learnt.offsets
        assert rows
        attributes = attributes.select(rows.columns)
        table = rows.encoder.transform(attributes) if rows.encoder else None
        points = table.points() if table and rows.is_encoded else attributes.points(rows.fences)
        weights, familiarity = rows.neighbours(points)
        nearby = weights @ rows.values
        usual = rows.values.mean(axis=0)
        if not blend:
            return RowScores(nearby, familiarity=familiarity)
        scores, channels, effects, _ = blend.score_rows(self.target, table, nearby, usual)
        if offsets is not None:
            scores = with_offsets(scores, offsets, False)
            channels = with_priors_part(channels, offsets)
        return RowScores(scores, channels, effects, familiarity)

    def _with_own_relations(self, dataset: Dataset) -> Dataset:
        """They are matched by name, unless there is only one."""
        given = (dataset if self.recipe.method == "auto" else dataset.without_opposed).relations
        if len(given) == len(self.relations) == 1:
            given = dict(zip(self.relations, given.values(), strict=True))
        for name in {**self.relations, **given}:
            if name not in self.relations:
                raise InputError(f"the model has no relation {shown(name)}", "leave it out")
            if name not in given:
                raise InputError(f"the model needs the relation {shown(name)}", "give its edges")
            if given[name].directed > self.relations[name]:
                cause = f"the model needs undirected edges in {shown(name)}"
                raise InputError(cause, "give them in the format that it was fitted on")
        # An undirected edge is a directed one each way.
        own = {name: replace(given[name], directed=way) for name, way in self.relations.items()}
        return replace(dataset, relations=own)

    def _predict_table(
        self,
        rows: FittedRows,
        dataset: Dataset,
        journal: Journal,
        newer: Target | None,
        explains: bool,
    ) -> Answer:
        """The rows are linked again only if there are newer labels to spread."""
        if not dataset.attributes:
            raise InputError("the model was fitted on a table", "give the new rows as features")
        attributes = dataset.attributes.select(rows.columns)
        graph = dataset.graph
        places = rows.known.find(graph.ids, attributes)
        nodes = graph.find(self._id_array)
        if rows.known.numbered or attributes.numbered:  # row 7 is another row, unless unchanged
            nodes[places[nodes] < 0] = -1
        own = self.target.renumbered(nodes.take)
        target = own.updated(newer) if newer else own
        if newer and _pairs(own) != _pairs(target):
            if 2 * np.count_nonzero(nodes >= 0) > len(nodes):
                linked, _ = table_graph(graph.ids, attributes, rows.similarity, journal)
                dataset = Dataset({"neighbours": linked}, attributes, rows.similarity)
                return self._spread(dataset, nodes, newer, journal, explains, Problem.in_process)
            journal.warn(
                "missing-seeds",
                "the newer seeds say nothing of other rows, since most of the model's are not in"
                " the table; give the fitted rows together with the new ones",
            )
        problem = Problem.in_process(dataset, target, journal)
        problem = replace(problem, explained=range(len(attributes.nodes)))  # A row is a node here.
        return self._answer(self._row_by_row(problem, attributes, rows.known, places, explains))

    def _row_by_row(
        self, problem: Problem, table: Attributes, known: KnownRows, places: Ints, explains: bool
    ) -> Fit:
        """A row that has a place among the `known` keeps its answer. Any other is judged afresh."""
        has_new = (places[table.nodes] < 0).any()
        if has_new and self.learnt.bound and not self.learnt.blend:  # they are on another scale
            cause = f"--method {self.recipe.method} does not prove --max-error for new rows"
            raise InputError(cause, "fit the model with --method auto")
        scores = np.zeros((len(places), known.scores.shape[1]))
        familiarity = np.ones(len(places))
        judged = RowScores(scores)
        if has_new or explains:
            judged = self.score_rows(table)
            scores[table.nodes] = judged.scores
            familiarity[table.nodes] = judged.familiarity
        reached = table.rows_of(np.arange(len(places))) >= 0
        old = places >= 0
        scores[old] = known.scores[places[old]]
        reached[old] = known.reached[places[old]]
        familiarity[old] = 1
        return self._unsolved(
            problem,
            judged._replace(scores=scores),
            reached,
            undecided=np.flatnonzero(np.isin(places, known.undecided)),
            signed=known.signed,
            familiarity=familiarity,
        )


def _pairs(target: Target) -> set[tuple[int, int]]:
    seeds = target.seeds
    return {
        *zip(seeds.nodes, seeds.labels, strict=True),
        *((node, -1) for node in target.negatives),
    }


def fit(dataset: Dataset, target: Target, recipe: Recipe | None = None) -> Model:
    answer = fit_predict(recipe or Recipe(), Problem.in_process(dataset, target, Journal()))
    return Model.of(answer.recipe, answer.fit)
