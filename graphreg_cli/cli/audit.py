"""graphreg audit"""

from typing import TYPE_CHECKING, Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.findings import question_options, write_findings
from graphreg_cli.cli.output_options import output_options, summary_option
from graphreg_cli.cli.running import run_options
from graphreg_cli.jobs.options import Question

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.classify import Recipe
    from graphreg_cli.jobs.findings import Findings

EXAMPLES = """\b
Examples:
  graphreg audit edges.tsv --labels seeds.csv -n 20
  graphreg audit --features points.csv --label-column class -o suspects.xlsx
"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.option(
    "-n", "--count", type=click.IntRange(1), metavar="N", help="How many rows.  [default: all]"
)
@question_options
@output_options
@summary_option
@run_options
def audit(console: Console, count: int | None, **given: Any) -> None:
    """Find the given labels that look wrong.

    Each seed is hidden, and predicted from the others. The result has a row for each label, the
    most suspect first: node, label, likelier, suspicion, status.
    """
    from graphreg_cli.jobs import audit as job

    def work(loaded: "Loaded", recipe: "Recipe") -> "Findings":
        assert loaded.seeds is not None
        return job.audit(loaded.graph, loaded.seeds, recipe, console, count)

    counts = write_findings(work, Question(given), given, console).sections["audit"]
    console.recap("Labels: " + ", ".join(f"{counts[status]:,} {status}" for status in job.STATUSES))
