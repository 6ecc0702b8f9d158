"""Gathers what the page shows, and fills in the template."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, cast

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graphreg_cli import __version__
from graphreg_cli.errors import NotConvergedError, amount, clipped, escaped
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.io.reading import Reading
from graphreg_cli.jobs.advice import review
from graphreg_cli.jobs.compare_rankings import RankingEvaluation
from graphreg_cli.jobs.compare_values import ValueEvaluation
from graphreg_cli.jobs.evaluate import Evaluation
from graphreg_cli.jobs.predict import table_of
from graphreg_cli.jobs.sources import given_to
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import fit_predict, label_nodes
from graphreg_cli.model.prediction import Prediction, describe_method
from graphreg_cli.model.priors import still_wanted
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.model.regression import Regression
from graphreg_cli.options.jobs import RankOptions
from graphreg_cli.options.relations import distinct
from graphreg_cli.report import charts, queue, tables
from graphreg_cli.report.columns import counted, to_explain
from graphreg_cli.report.held_out import held_out
from graphreg_cli.report.legend import SHAPES, Legend
from graphreg_cli.report.picture import LONGEST_TAG, picture
from graphreg_cli.report.trust import Trust
from graphreg_cli.report.values import shown_of
from graphreg_cli.runtime.journal import Journal, Notice, caveat
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE, reweighted
from graphreg_cli.validation.intervals import from_seeds
from graphreg_cli.validation.quality import Predictions
from graphreg_cli.validation.trade_offs import TradeOffs

Subject = Prediction | Evaluation | RankingEvaluation | ValueEvaluation


@dataclass(frozen=True)
class Origin:
    """How the run came about. It has no date or timing, so that a rerun gives the same bytes."""

    command: str
    inputs: Sequence[Reading]
    warnings: Sequence[Notice]
    hints: Sequence[str] = ()
    shortened: Callable[[str], str] = str
    """Drops the folders from any paths in a text."""

    @property
    def caveat(self) -> str:
        return caveat(self.hints)

    @property
    def subject(self) -> str:
        graph_file = next(file for file in self.inputs if file.role in ("edges", "features"))
        more = sum(file.role == graph_file.role for file in self.inputs) - 1
        name = PurePath(graph_file.path or graph_file.role).name
        return f"{name} and {more:,} more" if more else name


@dataclass(frozen=True)
class _Tests:
    """The method's predictions of labels that it was not shown."""

    names: tuple[str, ...]
    found: Predictions | None
    lone: float = 0.0
    converged: bool = True


@charts.house_style()
def page(subject: Subject, origin: Origin) -> str:
    if isinstance(subject, Forecast):
        first = []
        if isinstance(last := subject.parts[-1], Ranking):
            first = table_of(last, RankOptions(n=20, reasons=1), Journal()).to_pylist()
        return _rendered("forecast.html", subject, origin, first=first)
    if isinstance(subject, Regression):
        return _rendered("values.html", subject, origin, **shown_of(subject, None))
    if isinstance(subject, ValueEvaluation):
        result = cast(Regression, fit_predict(subject.best.recipe, subject.best.problem))
        return _rendered("values.html", result, origin, **shown_of(result, subject))
    if isinstance(subject, Ranking):
        test = subject.recovery
        finds = {
            subject.recipe.method: test.found,
            "degree": test.by_degree,
            "chance": test.by_chance,
        }
        return _ranking_page(subject, finds, test.top, origin)
    if isinstance(subject, RankingEvaluation):
        finds = {method.name: method.found for method in subject.methods}
        return _ranking_page(subject.best, finds, subject.design["top"], origin)
    if isinstance(subject, Evaluation):
        return _evaluation_page(subject, origin)
    assert isinstance(subject, Classification)
    return _classification_page(subject, origin)


def _ranking_page(
    result: Ranking, finds: dict[str, float | None], top: int | None, origin: Origin
) -> str:
    listed = queue.candidates(result)
    drawn = queue.queue_picture(result, listed)
    return _rendered(
        "ranking.html",
        result,
        origin,
        finds=finds,
        top=top,
        listed=listed,
        picture=drawn,
        marks=queue.MARKS,
    )


def _rendered(template: str, result: Prediction, origin: Origin, **own: Any) -> str:
    given = result.problem.choice.relations  # Two files of one name make relations named by path.
    names = distinct([origin.shortened(relation.name) for relation in given])
    relations = [replace(relation, name=name) for relation, name in zip(given, names, strict=True)]
    return (
        _environment()
        .get_template(template)
        .render(
            origin=origin,
            subject=origin.subject,
            result=result,
            graph=result.problem.dataset.graph,
            fit=result.fit,
            has_links=not result.is_applied or result.problem.dataset.edges,
            by_value=isinstance(result, Regression),
            relations=relations,
            edges=[result.problem.dataset.relations[relation.name].edges for relation in given],
            weighing=result.weighing(relations),
            settings=describe_method(result.problem, result.recipe, result.fit.settings),
            **own,
        )
    )


def _classification_page(result: Classification, origin: Origin) -> str:
    seeds = result.problem.seeds
    if result.is_applied:
        return _page(result, _Tests(seeds.names, None), origin)
    lone = 0.0 if result.sets else float(seeds.alone.mean())
    try:
        tests = _as_common(_Tests(seeds.names, held_out(result), lone), result)
    except NotConvergedError:  # the answer itself did converge, so it still gets its page
        tests = _Tests(seeds.names, None, lone, converged=False)
    return _page(result, tests, origin)


def _as_common(tests: _Tests, result: Classification) -> _Tests:
    """With `--priors`, each class's tests count by its share of the nodes, not of the seeds."""
    problem, found = result.problem, tests.found
    if found is None or problem.target.priors is None:
        return tests
    _, wanted = still_wanted(result.fit, problem.target.priors)
    if not wanted.any():
        return tests
    weights, untested = reweighted(found.truth.indices, wanted / wanted.sum())
    return replace(tests, found=replace(found, weights=weights), lone=untested)


def _evaluation_page(evaluation: Evaluation, origin: Origin) -> str:
    """The comparison, and then the answer that its winner gives from all the seeds."""
    best = evaluation.best.name
    recipe = evaluation.recipes[best]
    problem = replace(given_to(recipe, evaluation.problem), journal=Journal())
    result = label_nodes(recipe, problem)
    review(result)
    origin = replace(origin, warnings=[*origin.warnings, *problem.journal.warnings])
    return _page(result, _Tests(evaluation.names, evaluation.predictions[best]), origin, evaluation)


def _page(
    result: Classification, tests: _Tests, origin: Origin, comparison: Evaluation | None = None
) -> str:
    counts = result.counts
    names = tests.names
    multi_label = result.sets is not None
    legend = Legend.of(names, np.array([counts.by_class.get(name, 0) for name in names]))
    interval = comparison.design.interval if comparison else from_seeds
    trust = Trust.of(tests.found, tests.lone, interval, multi_label) if tests.found else None
    # An evaluation was asked for its counts, so it shows them however few they are.
    found = tests.found if trust or comparison else None
    classes = tables.class_rows(names, legend, counts, found)
    w = result.problem.backend.rows("out")
    via = result.problem.graph.via
    links, alike = tables.class_links(
        w[via:, via:] if via else w, result.verdict.labels[via:], legend
    )
    compared = comparison.methods[:-1] if comparison and trust else []
    by_truth = bool(comparison and not comparison.design.folds)
    estimate = result.fit.estimate
    parameters = result.recipe.parameters
    flag, max_error = parameters.flag, parameters.max_error
    cuts = tests.found and TradeOffs.of(tests.found, names, flag, multi_label)
    if cuts and max((cut.nodes for cut in cuts.answered), default=0) < FEWEST_TO_ESTIMATE:
        cuts = None
    return _rendered(
        "page.html",
        result,
        origin,
        counts=counts,
        comparison=comparison,
        by_truth=by_truth,
        multi_label=multi_label,
        tests=tests,
        trust=trust,
        advice=None if by_truth or not estimate else estimate.advice,
        micro_f1=found and found.micro_f1,
        legend=legend,
        classes=classes,
        explained=(explained := to_explain(result.fit)),
        counted=counted(result, explained),
        missed=tables.often_missed(classes),
        picture=picture(result.problem, result.verdict.labels, legend, parameters.random_seed),
        links=links,
        alike=alike,
        confusion=tables.confusion(found, legend) if found and not multi_label else None,
        reliability=trust and charts.reliability(trust.reliability),
        cuts=cuts,
        errors=cuts and charts.errors(cuts.answered, None if flag else max_error),
        precision=cuts
        and cuts.flag
        and charts.precision(cuts.flagged, max_error if flag else None),
        convergence=charts.convergence(result.fit.convergence),
        learning=charts.learning({m.name: m.learning_curve for m in compared}),
        doubtful=tables.least_certain(result, legend),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("graphreg_cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(n="{:,}".format, percent=_percent, clipped=clipped, amount=amount)
    environment.globals.update(
        VERSION=__version__,
        SHAPES=SHAPES,
        LONGEST_TAG=LONGEST_TAG,
        FEWEST_TO_ESTIMATE=FEWEST_TO_ESTIMATE,
    )
    return environment


def _visible(value: object) -> object:
    """Autoescaping disarms markup, but lets through what a browser would drop or reorder by."""
    return escaped(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _percent(share: float | None, digits: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return "–"
    least = 0.01 / 10**digits
    if 1e-12 < share < least / 2:
        return f"<{least:.{digits}%}"
    return f"{min(share, 1 - least) if share < 1 - 1e-12 else 1:.{digits}%}"
