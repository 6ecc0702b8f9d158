"""graphreg evaluate"""

import json
from collections.abc import Iterator
from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.method_options import parameter_options
from graphreg_cli.cli.report_option import report_option, write_report
from graphreg_cli.cli.running import interruptible, run_options
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.jobs.options import inputs_from

EXAMPLES = """\b
Examples:
  graphreg evaluate edges.tsv --labels seeds.csv
  graphreg evaluate edges.tsv --labels seeds.csv --truth labels.csv --json
  graphreg evaluate edges.tsv --labels seeds.csv --method directed,smooth2 --alpha 0.5
"""

WIDEST_CONFUSION = 15


@click.command(cls=Command, epilog=EXAMPLES)
@input_options
@click.option(
    "--method",
    multiple=True,
    metavar="NAMES",
    help="The methods to compare, separated by commas.  [default: auto, smooth2, poisson, and"
    " directed if the graph is]",
)
@parameter_options
@click.option("--truth", metavar="FILE", help="Test on these labels, not by cross-validation.")
@click.option("--folds", type=click.IntRange(2), metavar="N", help="Of the seeds.  [default: 5]")
@click.option("--no-curve", is_flag=True, help="Skip the learning curve, and most of the time.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@report_option
@run_options
def evaluate(console: Console, as_json: bool, no_curve: bool, **given: Any) -> None:
    """Compare methods on labels that they were not shown.

    By default each fifth of the seeds is hidden in turn. A node left unlabelled counts as wrong.
    """
    from graphreg_cli.io.readers.load import load
    from graphreg_cli.io.writers.atomic import STANDARD_STREAM, Outputs
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs.contest import Contest

    contest = Contest(given, curve=not no_curve)
    inputs = inputs_from(given, labelled=True)

    paths = {"stdout": STANDARD_STREAM, "--report": given["report"]}
    with Outputs(paths, inputs.paths) as outputs:
        loaded = interruptible(lambda: load(inputs, console))
        evaluation = interruptible(lambda: contest.run(loaded, console))
        if report := outputs.get("--report"):
            write_report(evaluation, loaded.readings, report, console)
        summary = summarise(loaded.sections(evaluation.as_summary()), console)
        show(json.dumps(summary, indent=2) if as_json else "\n\n".join(_sections(summary)))
        outputs.publish()


def _sections(summary: dict[str, Any]) -> Iterator[str]:
    from graphreg_cli.jobs.evaluate import best_of

    design, methods = summary["evaluation"], summary["methods"]
    if design["folds"]:
        yield (
            f"Tested on {design['tested']:,} of the {design['seeds']:,} seeds,"
            f" hidden in {design['folds']} folds"
        )
    else:
        yield f"Tested on {design['tested']:,} true labels, with {design['seeds']:,} seeds"
    yield aligned(_comparison(methods, design["multi_label"]))

    best = best_of(summary)
    yield f"By class, for {best['name']}\n" + aligned(_by_class(best))
    if best["confusion"]:
        yield _confusion(best, summary["classes"])
    if len(best["learning_curve"]) > 1:
        yield "Accuracy by number of seeds\n" + aligned(_curves(methods[:-1]))
        yield _outlook(best, design["tested"])


def _comparison(methods: list[dict[str, Any]], multi_label: bool) -> Iterator[list[str]]:
    columns = {"macro-F1": "macro_f1", "coverage": "coverage"}
    if multi_label:
        columns = {"micro-F1": "micro_f1"} | columns
    if methods[0]["auc"] is not None:
        columns["AUC"] = "auc"
    yield ["method", "exact match" if multi_label else "accuracy", "95% interval", *columns]
    for method in methods:
        interval = "{:.1%} to {:.1%}".format(*method["interval"])
        rest = (f"{method[k]:.3f}" if k == "auc" else percent(method[k]) for k in columns.values())
        yield [method["name"], percent(method["accuracy"]), interval, *rest]


def _by_class(method: dict[str, Any]) -> Iterator[list[str]]:
    yield ["class", "precision", "recall", "F1", "tested"]
    for name, of in method["per_class"].items():
        yield [
            name,
            *(percent(of[key]) for key in ("precision", "recall", "f1")),
            f"{of['support']:,}",
        ]


def _confusion(method: dict[str, Any], names: list[str]) -> str:
    matrix = method["confusion"]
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


def _curves(methods: list[dict[str, Any]]) -> Iterator[list[str]]:
    yield ["method", *(f"{point['seeds']:,}" for point in methods[0]["learning_curve"])]
    for method in methods:
        yield [method["name"], *(percent(point["accuracy"]) for point in method["learning_curve"])]


def _outlook(method: dict[str, Any], tested: int) -> str:
    before, after = method["learning_curve"][-2:]
    gain = after["accuracy"] - before["accuracy"]
    low, high = method["interval"]
    if gain > max(0.01, (high - low) / 2):
        outlook = "more labels should help"
    elif high - low > 0.1:
        outlook = f"{tested:,} tests are too few to tell whether more labels would help"
    else:
        outlook = "expect little from a few more labels"
    change = f"{method['name']} changed by {100 * gain:+.1f} points"
    return f"From {before['seeds']:,} seeds to {after['seeds']:,}, {change}: {outlook}."
