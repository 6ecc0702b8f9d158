"""graphreg cluster"""

from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.findings import write_findings
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.output_options import output_options, summary_option
from graphreg_cli.cli.running import run_options

EXAMPLES = """\b
Examples:
  graphreg cluster edges.tsv -k 5 -o groups.csv
  graphreg cluster edges.tsv -k 5 --gamma 1
  graphreg cluster --features points.csv -k 10
"""


@click.command(cls=Command, epilog=EXAMPLES)
@click.option("-k", "--clusters", type=int, required=True, metavar="K", help="How many groups.")
@click.option(
    "--gamma",
    type=float,
    metavar="X",
    help="Use the edges' directions: 1 groups nodes that are linked from the same nodes, 0 those"
    " that link to the same nodes.  [default: group nodes that are linked to each other]",
)
@click.option(
    "--tol",
    type=float,
    metavar="X",
    help="The eigenvectors' residual, relative to the spread of their values.  [default: 0.001]",
)
@click.option("--max-iter", type=int, metavar="N", help="Give up after N iterations (exit 4).")
@input_options
@output_options
@summary_option
@run_options
def cluster(console: Console, clusters: int, **given: Any) -> None:
    """Divide the nodes into K groups, without labels.

    The result has a row for each node: node, cluster. Clusters are numbered from 0, the largest
    first. A node with no link has none.
    """
    from graphreg_cli.jobs import cluster as job

    question, goal = job.posed(clusters, given)
    findings = write_findings(
        lambda loaded, _: job.cluster(loaded.graph, goal, console), question, given, console
    )
    sizes = findings.sections["counts"]["by_cluster"]
    console.recap(f"{len(sizes):,} clusters, of {sizes[-1]:,} to {sizes[0]:,} nodes")
