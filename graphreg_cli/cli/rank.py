"""graphreg rank"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import SUMMARY, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.report import REPORT, write_report
from graphreg_cli.cli.running import answered
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import RankOptions

if TYPE_CHECKING:
    from graphreg_cli.ranking.ranking import Ranking


@command(RankOptions, *TABLE, SUMMARY, REPORT)
def rank(console: Console, options: RankOptions, inputs: Inputs, **flags: Any) -> None:
    """Find more nodes like the seeds, from one seed up. It needs no counter-examples.

    The result has a row for each node, the best first: node, rank, score, status. A score orders
    the nodes, and is not a probability.

    Examples:
      graphreg rank edges.tsv --seeds known.txt -n 100
      graphreg rank edges.tsv --features nodes.csv --seeds known.txt -o queue.csv
      graphreg rank edges.tsv --seeds known.txt --negatives cleared.txt
    """
    from graphreg_cli.io.writers.run import writing
    from graphreg_cli.jobs.rank import rank as job

    with writing(flags, inputs.paths, console) as writer:
        loaded, ranking = answered(job, options, inputs, console)
        table = ranking.as_table(options.n)
        writer.table.check(
            table.num_rows, table.num_columns, [table["node"].combine_chunks()], console
        )
        if report := writer.outputs.get("--report"):
            write_report(ranking, loaded.readings, report, console)
        writer.finish(table, False, loaded.sections(ranking.as_summary()), loaded.dataset)
    written = "stdout" if flags["output"] == "-" else flags["output"]
    console.recap(_recap(ranking, written, console.elapsed))


def _recap(ranking: "Ranking", output: str, seconds: float) -> Iterator[str]:
    from graphreg_cli.data.say import in_words

    yield "Status: " + ", ".join(f"{n:,} {name}" for name, n in ranking.counts.items() if n)
    yield f"Method: {ranking.recipe.method}. {ranking.reliance}".rstrip()
    yield from in_words(ranking.problem.dataset.says)
    yield ranking.recovery.account
    yield f"Wrote {output} in {seconds:.1f} s"
