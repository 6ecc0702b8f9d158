"""The commands that answer with one table: suggest, audit, cluster and graph."""

from importlib import import_module
from typing import Any

from graphreg_cli.cli.command import SUMMARY, TABLE, Command, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.running import answered
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import AuditOptions, ClusterOptions, GraphOptions, SuggestOptions


def _table_command(name: str, job: Any, *own: Any, help: str) -> Command:
    """A command that writes the `TableAnswer` of the function `name` in the module `jobs.name`."""

    def action(console: Console, options: Any, inputs: Inputs, **flags: Any) -> None:
        from graphreg_cli.io.writers.run import writing

        work = getattr(import_module(f"graphreg_cli.jobs.{name}"), name)
        with writing(flags, inputs.paths, console) as writer:
            loaded, answer = answered(work, options, inputs, console)
            writer.table.check_table(answer.table)
            sections = loaded.sections(answer.sections)
            writer.finish(answer.table, answer.all_digits, sections, loaded.dataset, answer.classes)
        console.recap([answer.recap])

    action.__name__, action.__doc__ = name, help
    return command(job, *TABLE, *own)(action)


suggest = _table_command(
    "suggest",
    SuggestOptions,
    SUMMARY,
    help="""Choose the nodes to label next. It needs no labels to start.

    The result has a row for each, in the order chosen: node, predicted, confidence, gain, reason,
    an empty label, and its cells in the features. Fill in the labels, and give the file as a
    further --labels. For numbers, low and high stand in place of the confidence.

    Examples:
      graphreg suggest edges.tsv --labels seeds.csv -n 10
      graphreg suggest --features points.csv -n 20 -o to-label.csv
    """,
)

audit = _table_command(
    "audit",
    AuditOptions,
    SUMMARY,
    help="""Find the given labels that look wrong.

    Each seed is hidden, and predicted from the others. The result has a row for each label, the
    most suspect first: node, label, likelier, suspicion, status. Numbers also get low and high.

    Examples:
      graphreg audit edges.tsv --labels seeds.csv -n 20
      graphreg audit --features points.csv --label-column class -o suspects.xlsx
    """,
)

cluster = _table_command(
    "cluster",
    ClusterOptions,
    SUMMARY,
    help="""Divide the nodes into K groups, without labels.

    The result has a row for each node: node, cluster. Clusters are numbered from 0, the largest
    first. A node with no link has none.

    Examples:
      graphreg cluster edges.tsv -k 5 -o groups.csv
      graphreg cluster edges.tsv -k 5 --gamma 1
      graphreg cluster --features points.csv -k 10
    """,
)

graph = _table_command(
    "graph",
    GraphOptions,
    help="""Write the graph that would be classified, as an edge list.

    The columns are source, target, weight and type (directed or undirected). An isolated node
    stands as a loop of weight 0. Classifying this file gives the same answer. With several
    relations a fifth column names them, for --relation-column.

    Examples:
      graphreg graph --features points.csv -o edges.csv
      graphreg graph network.graphml -o edges.parquet
    """,
)
