"""The commands that answer with one table: suggest, audit, cluster and graph."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import SUMMARY, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.running import Own, answered
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import AuditOptions, ClusterOptions, GraphOptions, SuggestOptions

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.answer import TableAnswer


@command(SuggestOptions, *TABLE, SUMMARY)
def suggest(console: Console, options: SuggestOptions, inputs: Inputs, **flags: Any) -> None:
    """Choose the nodes to label next. It needs no labels to start.

    The result has a row for each, in the order chosen: node, predicted, confidence, gain, reason,
    an empty label, and its cells in the features. Fill in the labels, and give the file as a
    further --labels.

    Examples:
      graphreg suggest edges.tsv --labels seeds.csv -n 10
      graphreg suggest --features points.csv -n 20 -o to-label.csv
    """
    from graphreg_cli.jobs.suggest import suggest as job

    _write_answer(job, console, options, inputs, flags)


@command(AuditOptions, *TABLE, SUMMARY)
def audit(console: Console, options: AuditOptions, inputs: Inputs, **flags: Any) -> None:
    """Find the given labels that look wrong.

    Each seed is hidden, and predicted from the others. The result has a row for each label, the
    most suspect first: node, label, likelier, suspicion, status.

    Examples:
      graphreg audit edges.tsv --labels seeds.csv -n 20
      graphreg audit --features points.csv --label-column class -o suspects.xlsx
    """
    from graphreg_cli.jobs.audit import audit as job

    _write_answer(job, console, options, inputs, flags)


@command(ClusterOptions, *TABLE, SUMMARY)
def cluster(console: Console, options: ClusterOptions, inputs: Inputs, **flags: Any) -> None:
    """Divide the nodes into K groups, without labels.

    The result has a row for each node: node, cluster. Clusters are numbered from 0, the largest
    first. A node with no link has none.

    Examples:
      graphreg cluster edges.tsv -k 5 -o groups.csv
      graphreg cluster edges.tsv -k 5 --gamma 1
      graphreg cluster --features points.csv -k 10
    """
    from graphreg_cli.jobs.cluster import cluster as job

    _write_answer(job, console, options, inputs, flags)


@command(GraphOptions, *TABLE)
def graph(console: Console, options: GraphOptions, inputs: Inputs, **flags: Any) -> None:
    """Write the graph that would be classified, as an edge list.

    The columns are source, target, weight and type (directed or undirected). An isolated node
    stands as a loop of weight 0. Classifying this file gives the same answer. With several
    relations a fifth column names them, for --relation-column.

    Examples:
      graphreg graph --features points.csv -o edges.csv
      graphreg graph network.graphml -o edges.parquet
    """
    from graphreg_cli.jobs.graph import graph as job

    _write_answer(job, console, options, inputs, flags)


def _write_answer(
    job: "Callable[[Loaded, Own, Console], TableAnswer]",
    console: Console,
    options: Own,
    inputs: Inputs,
    flags: dict[str, Any],
) -> None:
    from graphreg_cli.io.writers.run import writing

    with writing(flags, inputs.paths, console) as writer:
        loaded, answer = answered(job, options, inputs, console)
        writer.table.check_table(answer.table, console)
        sections = loaded.sections(answer.sections)
        writer.finish(answer.table, answer.all_digits, sections, loaded.dataset)
    console.recap([answer.recap])
