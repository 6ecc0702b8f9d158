"""Gathers what the page shows, and fills in the template."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graphreg_cli import __version__
from graphreg_cli.analysis.quality import Predictions, measure
from graphreg_cli.errors import escaped
from graphreg_cli.jobs.advice import review
from graphreg_cli.jobs.classify import Result
from graphreg_cli.jobs.evaluate import Evaluation, best_of
from graphreg_cli.jobs.held_out import held_out
from graphreg_cli.journal import Journal, Notice
from graphreg_cli.methods.auto.account import FEWEST_TO_ESTIMATE
from graphreg_cli.report import charts, tables
from graphreg_cli.report.legend import SHAPES, Legend
from graphreg_cli.report.picture import picture
from graphreg_cli.report.trust import Trust


@dataclass(frozen=True)
class Origin:
    """How the run came about. It has no date or timing, so that a rerun gives the same bytes."""

    command: str
    inputs: Sequence[dict[str, Any]]
    warnings: Sequence[Notice]


def page(subject: Result | Evaluation, origin: Origin) -> str:
    if isinstance(subject, Evaluation):
        return _evaluation_page(subject, origin)
    return _classification_page(subject, origin)


def _classification_page(result: Result, origin: Origin) -> str:
    seeds = result.problem.seeds
    lone = 0.0 if result.sets else float(np.mean(seeds.counts[seeds.classes] == 1))
    return _page(result, seeds.names, held_out(result), lone, origin, comparison=None)


def _evaluation_page(evaluation: Evaluation, origin: Origin) -> str:
    """The comparison, and then the answer that its winner gives from all the seeds."""
    comparison = evaluation.as_summary()
    best = best_of(comparison)
    problem = replace(evaluation.problem, journal=Journal())
    result = evaluation.recipes[best["name"]].apply(problem)
    review(problem, result.fit, result.verdict)
    origin = replace(origin, warnings=[*origin.warnings, *problem.journal.warnings])
    found = evaluation.predictions[best["name"]]
    return _page(result, evaluation.names, found, 0.0, origin, comparison | {"best": best})


def _page(
    result: Result,
    names: tuple[str, ...],
    found: Predictions | None,
    lone: float,
    origin: Origin,
    comparison: dict[str, Any] | None,
) -> str:
    summary = result.as_summary()
    sizes = np.array([summary["counts"]["by_class"].get(name, 0) for name in names])
    legend, multi_label = Legend.of(names, sizes), result.sets is not None
    trust = found and Trust.of(found, lone)
    judged = found if trust or comparison else None
    links, alike = tables.class_links(result.problem.graph, result.verdict.labels, legend)
    curves = (
        {m["name"]: m["learning_curve"] for m in comparison["methods"][:-1]} if comparison else {}
    )
    with charts.house_style():
        drawings = {
            "picture": picture(result, legend),
            "reliability": trust and charts.reliability(trust.reliability),
            "coverage": trust and charts.coverage(trust.coverage),
            "convergence": charts.convergence(result.fit.convergence),
            "learning": trust and any(c[1:] for c in curves.values()) and charts.learning(curves),
        }
    graphs = [file for file in origin.inputs if file["role"] in ("edges", "features")]
    return (
        _environment()
        .get_template("page.html")
        .render(
            **drawings,
            version=__version__,
            origin=origin,
            subject=PurePath(graphs[0]["path"]).name if graphs else "-",
            run=summary,
            comparison=comparison,
            class_count=len(names),
            multi_label=multi_label,
            legend=legend,
            trust=trust,
            lone=lone,
            answered=int(found.answered.sum()) if found else 0,
            micro_f1=measure(judged, names, True)["micro_f1"] if judged and multi_label else None,
            classes=tables.class_rows(names, legend, summary["counts"], judged),
            links=links,
            alike=alike,
            confusion=tables.confusion(judged, legend) if judged and not multi_label else None,
            doubtful=tables.least_certain(result, legend),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("graphreg_cli.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"n": "{:,}".format, "percent": _percent, "clipped": _clipped}
    environment.globals |= {"SHAPES": SHAPES, "FEWEST_TO_ESTIMATE": FEWEST_TO_ESTIMATE}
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


def _clipped(text: str, longest: int = 120) -> str:
    """Long ids, such as URLs, tend to differ at either end."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"
