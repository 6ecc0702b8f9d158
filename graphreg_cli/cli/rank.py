"""graphreg rank"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import SUMMARY, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.report import REPORT, write_report
from graphreg_cli.cli.running import interruptible
from graphreg_cli.cli.scheduler import SCHEDULER, runner_for
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import RankOptions

if TYPE_CHECKING:
    from graphreg_cli.ranking.ranking import Ranking


@command(RankOptions, *TABLE, SUMMARY, REPORT, *SCHEDULER)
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
    from graphreg_cli.runtime.far import by_rows

    place = runner_for(flags, inputs, options)
    with writing(flags, inputs.paths, console) as writer, place as runner:
        loaded = interruptible(lambda: runner.load(inputs, console))

        def answer() -> "Ranking":
            ranking = interruptible(lambda: job(loaded, options, console, runner))
            table = ranking.as_table(options.n)
            ids = by_rows(lambda rows: rows["node"].combine_chunks(), table)
            writer.table.check(len(table), 4, [ids], console)
            if report := writer.outputs.get("--report"):
                write_report(ranking, loaded.readings, report, console)
            sections = loaded.sections(ranking.as_summary()) | runner.as_summary()
            writer.finish(table, False, sections, loaded.dataset)
            return ranking

        ranking = runner.surviving(answer)
    written = "stdout" if flags["output"] == "-" else flags["output"]
    console.recap(_recap(ranking, written, console.elapsed))


def _recap(ranking: "Ranking", output: str, seconds: float) -> Iterator[str]:
    from graphreg_cli.data.say import in_words

    yield "Status: " + ", ".join(f"{n:,} {name}" for name, n in ranking.counts.items() if n)
    yield f"Method: {ranking.recipe.method}. {ranking.reliance}".rstrip()
    yield from in_words(ranking.problem.dataset.says, "left out")
    yield ranking.recovery.account
    yield f"Wrote {output} in {seconds:.1f} s"
