"""graphreg suggest"""

from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.findings import question_options, write_findings
from graphreg_cli.cli.output_options import output_options, summary_option
from graphreg_cli.cli.running import run_options
from graphreg_cli.jobs.options import Question

EXAMPLES = """\b
Examples:
  graphreg suggest edges.tsv --labels seeds.csv -n 10
  graphreg suggest --features points.csv -n 20 -o to-label.csv
"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="How many nodes.",
)
@question_options
@output_options
@summary_option
@run_options
def suggest(console: Console, count: int, **given: Any) -> None:
    """Choose the nodes to label next. It needs no labels to start.

    The result has a row for each, in the order chosen: node, predicted, confidence, gain, reason.
    """
    from graphreg_cli.jobs import suggest as job

    findings = write_findings(
        lambda loaded, recipe: job.suggest(loaded.graph, loaded.seeds, recipe, console, count),
        Question(given, labelled=False),
        given,
        console,
    )
    console.recap(f"Suggested {findings.table.num_rows:,} nodes; label them, and run this again")
