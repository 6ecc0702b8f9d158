"""graphreg evaluate"""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.report import REPORT, write_report
from graphreg_cli.cli.running import answered
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.errors import shown
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import EvaluateOptions
from graphreg_cli.runtime.journal import caveat

if TYPE_CHECKING:
    from graphreg_cli.events.forecast import Forecast
    from graphreg_cli.jobs.compare_rankings import RankingEvaluation
    from graphreg_cli.jobs.compare_values import ValueEvaluation
    from graphreg_cli.jobs.evaluate import Evaluation
    from graphreg_cli.jobs.trials import Design
    from graphreg_cli.validation.quality import ClassMeasures, Measures

WIDEST_CONFUSION = 15


@command(EvaluateOptions, JSON, REPORT)
def evaluate(
    console: Console, options: EvaluateOptions, inputs: Inputs, as_json: bool, report: str | None
) -> None:
    """Compare methods on labels that they were not shown.

    By default each fifth of the seeds is hidden in turn. A node left unlabelled counts as wrong.
    Given EDGES and --features, it also tests each alone, and says whether each is worth keeping.
    Numbers are judged by R², the mean absolute error, and how many lie in their intervals.
    With --seeds it compares ways of ranking, by how many hidden seeds come back near the top.
    With --time-column and dated labels or seeds, it tests on later dates, and shows each.

    Examples:
      graphreg evaluate edges.tsv --labels seeds.csv
      graphreg evaluate edges.tsv --labels seeds.csv --truth labels.csv --json
      graphreg evaluate edges.tsv --labels seeds.csv --method directed,smooth2 --alpha 0.5
      graphreg evaluate edges.tsv --seeds known.txt
    """
    from graphreg_cli.io.writers.atomic import STANDARD_STREAM, Outputs
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs.evaluate import evaluate as job

    with Outputs({"stdout": STANDARD_STREAM, "--report": report}, inputs.paths) as outputs:
        loaded, evaluation = answered(job, options, inputs, console)
        sections: Any = _sections if loaded.target.seeds.values is None else _value_sections
        if loaded.dataset.history:
            sections = _dated_sections
        elif inputs.seeds is not None:
            sections = _ranking_sections
        if page := outputs.get("--report"):
            write_report(evaluation, loaded.readings, page, console)
        summary = summarise(loaded.sections(evaluation.as_summary()), console)
        tested, *tables = sections(evaluation)
        text = "\n\n".join(filter(None, [tested, caveat(console.hints), *tables]))
        show(json.dumps(summary, indent=2) if as_json else text)
        outputs.publish()
    console.recap([])  # The hints may say that the labels were numbers, or the dates ignored.


def _tested(design: "Design") -> str:
    if not design.folds:
        return f"Tested on {design.tested:,} true labels, with {design.seeds:,} seeds"
    seeds = f"{design.tested:,} of the {design.seeds:,} seeds"
    return f"Tested on {seeds}, hidden in {design.folds} fold" + "s" * (design.folds > 1)


def _value_sections(evaluation: "ValueEvaluation") -> Iterator[str]:
    yield _tested(evaluation.design)
    yield aligned(evaluation.cells())
    coverage = evaluation.best.recipe.parameters.coverage
    yield "\n".join(
        [f"Intervals should hold {100 * coverage:g}% of the values.", *evaluation.sources.verdicts]
    )


def _sections(evaluation: "Evaluation") -> Iterator[str]:
    design, best = evaluation.design, evaluation.best
    yield _tested(design)
    if sources := evaluation.sources:
        yield aligned(_comparison("auto, from", sources.measures, design.multi_label))
        yield "\n".join(sources.verdicts)
    note = "Of the methods, only auto uses the attributes\n" * bool(sources)
    yield note + aligned(_comparison("method", evaluation.methods, design.multi_label))
    if evaluation.dominant:
        yield _rare_class(evaluation, evaluation.dominant)
    yield f"By class, for {best.name}\n" + aligned(_by_class("class", best.per_class))
    if best.confusion:
        yield _confusion(best.confusion, evaluation.names)
    yield from _trade_offs(evaluation)
    if len(best.learning_curve) > 1:
        yield "Accuracy by number of seeds\n" + aligned(_curves(evaluation.methods[:-1]))
        yield _outlook(best, design.tested)


def _dated_sections(answer: "Forecast") -> Iterator[str]:
    yield "\n".join(answer.quality())
    if answer.backtest and answer.backtest.periods:
        yield aligned(answer.backtest.rows())


def _trade_offs(evaluation: "Evaluation") -> Iterator[str]:
    best, cuts = evaluation.best, evaluation.trade_offs
    rows = [["confidence from", "answered", "share", "error"]]
    for cut in cuts.answered:
        shares = map(percent, (cut.share, 1 - cut.precision))
        rows.append([f"{cut.threshold:.4g}", f"{cut.nodes:,}", *shares])
    yield f"Error among the answered nodes, the surest first, for {best.name}\n" + aligned(rows)
    if cuts.flag:
        rows = [["score from", "flagged", "precision"]]
        rows += ([f"{c.threshold:.4g}", f"{c.nodes:,}", percent(c.precision)] for c in cuts.flagged)
        yield f"Precision for {shown(cuts.flag)}, the highest scores first\n" + aligned(rows)
    parameters = evaluation.recipes[best.name].parameters
    found = evaluation.predictions[best.name]
    if parameters.max_error:
        covered = evaluation.names.index(parameters.flag) if parameters.flag else slice(None)
        given, right = (x[covered].sum() for x in (found.chosen.sum(axis=0), found.hits))
        yield (
            f"With --max-error {parameters.max_error:g}, proved on the shown seeds alone,"
            f" {best.name} {'flagged' if parameters.flag else 'labelled'} {given:,} of the tested"
            f" nodes, and {given - right:,} of them wrongly."
        )


def _ranking_sections(evaluation: "RankingEvaluation") -> Iterator[str]:
    design = evaluation.design
    yield "Ranked {tested:,} seeds, hidden in {folds} folds, among {candidates:,} nodes".format(
        **design
    )
    rows = [["method", f"in the top {design['top']:,}", "share", "95% interval", "median rank"]]
    for m in evaluation.methods:
        interval = "{:.1%} to {:.1%}".format(*m.interval) if m.interval else "-"
        rows.append(
            [m.name, f"{round(m.found, 1):,}", percent(m.recall), interval, f"{m.median_rank:,.0f}"]
        )
    yield aligned(rows)


def _comparison(
    title: str, methods: "Sequence[Measures]", multi_label: bool
) -> Iterator[list[str]]:
    first = (
        ["exact match", "95% interval", "micro-F1"] if multi_label else ["accuracy", "95% interval"]
    )
    yield [title, *first, "macro-F1", "coverage", *["AUC"] * (methods[0].auc is not None)]
    for m in methods:
        shares = map(percent, [*[m.micro_f1] * multi_label, m.macro_f1, m.coverage])
        auc = [] if m.auc is None else [f"{m.auc:.3f}"]
        yield [m.name, percent(m.accuracy), "{:.1%} to {:.1%}".format(*m.interval), *shares, *auc]


def _rare_class(evaluation: "Evaluation", dominant: str) -> str:
    classes = evaluation.best.per_class
    rare = max((name for name in classes if name != dominant), key=lambda n: classes[n].support)
    rows = {method.name: method.per_class[rare] for method in evaluation.methods}
    opening = f"Most nodes are {shown(dominant)}, so accuracy says little. For {shown(rare)}"
    return f"{opening}\n{aligned(_by_class('method', rows))}"


def _by_class(title: str, rows: "dict[str, ClassMeasures]") -> Iterator[list[str]]:
    yield [title, "precision", "recall", "F1", "tested", "average precision"]
    for name, of in rows.items():
        shares = map(percent, (of.precision, of.recall, of.f1))
        yield [name, *shares, f"{of.support:,}", percent(of.average_precision)]


def _confusion(matrix: list[list[int]], names: tuple[str, ...]) -> str:
    if len(names) <= WIDEST_CONFUSION:
        header = ["", "true class", *range(1, len(names) + 1), "none"]
        rows = ([c + 1, name, *matrix[c]] for c, name in enumerate(names))
        return "Confusion: columns are the predicted class\n" + aligned([header, *rows], left=2)
    mistakes = sorted(
        (-count, names[c], given)
        for c, row in enumerate(matrix)
        for other, (given, count) in enumerate(zip([*names, "(none)"], row, strict=True))
        if count and other != c
    )
    worst = [[true, given, -count] for count, true, given in mistakes[:WIDEST_CONFUSION]]
    table = aligned([["true class", "predicted", "nodes"], *worst], left=2)
    return f"The commonest confusions (--json has them all)\n{table}"


def _curves(methods: "list[Measures]") -> Iterator[list[str]]:
    yield ["method", *(f"{point.seeds:,}" for point in methods[0].learning_curve)]
    for method in methods:
        yield [method.name, *(percent(point.accuracy) for point in method.learning_curve)]


def _outlook(method: "Measures", tested: int) -> str:
    before, after = method.learning_curve[-2:]
    gain = after.accuracy - before.accuracy
    low, high = method.interval
    if gain > max(0.01, (high - low) / 2):
        outlook = "more labels should help"
    elif high - low > 0.1:
        outlook = f"{tested:,} tests are too few to tell whether more labels would help"
    else:
        outlook = "expect little from a few more labels"
    change = f"{method.name} changed by {100 * gain:+.1f} points"
    return f"From {before.seeds:,} seeds to {after.seeds:,}, {change}: {outlook}."
