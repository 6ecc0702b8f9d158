"""graphreg graph"""

from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.output_options import output_options
from graphreg_cli.cli.running import interruptible, run_options
from graphreg_cli.jobs.options import inputs_from

EXAMPLES = """\b
Examples:
  graphreg graph --features points.csv -o edges.csv
  graphreg graph network.graphml -o edges.parquet
"""


@click.command(cls=Command, epilog=EXAMPLES)
@input_options
@output_options
@click.option(
    "--keep-order", is_flag=True, help="Add loops where needed to keep the nodes' order exactly."
)
@run_options
def graph(console: Console, keep_order: bool, **given: Any) -> None:
    """Write the graph that would be classified, as an edge list.

    The columns are source, target, weight and type (directed or undirected). An isolated node
    stands as a loop of weight 0. Classifying this file gives the same answer.
    """
    from graphreg_cli.io.readers.load import load
    from graphreg_cli.io.writers.atomic import Outputs
    from graphreg_cli.io.writers.table import TableOutput
    from graphreg_cli.jobs.export import edge_table

    inputs = inputs_from(given)
    with Outputs({"-o": given["output"]}, inputs.paths) as outputs:
        output = TableOutput(outputs["-o"], given["escape_formulas"])
        built = interruptible(lambda: load(inputs, console).graph)
        table = interruptible(lambda: edge_table(built, keep_order))
        output.check(table.num_rows, table.num_columns, [built.ids], console)
        with console.stage("write"):
            output.write(table, all_digits=True)
        outputs.publish()
    kind = "directed" if built.directed else "undirected"
    console.recap(f"Wrote {built.size:,} nodes and {built.edges:,} {kind} edges")
