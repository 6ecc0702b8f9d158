"""graphreg diff"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import JSON, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.running import interruptible
from graphreg_cli.cli.tables import aligned, first_few
from graphreg_cli.errors import UsageError
from graphreg_cli.options.diff import Compared, DiffOptions

if TYPE_CHECKING:
    from graphreg_cli.jobs.diff import Difference

MOST_MOVES = 20


@command(DiffOptions, *TABLE, JSON, arguments=("old", "new"))
def diff(console: Console, options: DiffOptions, files: Compared, **flags: Any) -> None:
    """Show what changed between two results of classify, rank, regress or cluster.

    OLD and NEW may be in any format that graphreg writes, and one may be - for stdin. The result
    has a row for each node that is new, gone or changed, with its old and new values. The changed
    share is those nodes' share of all that are in either file. For rankings it is the share of
    the top that was replaced. A value has changed if it moved by over a quarter of its old
    interval. --json prints the counts, and the rows then go only to -o FILE.

    Examples:
      graphreg diff yesterday.csv today.csv
      graphreg diff yesterday.parquet today.parquet --max-changed 0.02 -o changes.csv
      graphreg diff old-ranks.csv new-ranks.csv -n 50 --json
    """
    from graphreg_cli.io.writers.atomic import Destination
    from graphreg_cli.io.writers.run import writing
    from graphreg_cli.io.writers.summary import summarise, write_json
    from graphreg_cli.jobs.diff import diff as job

    with writing(flags, files.paths, console) as writer:
        if writer.table.is_graph:
            raise UsageError(f"diff has no graph to write as {writer.table.format}; write CSV")
        found = interruptible(lambda: job(files, options, console))
        if not (flags["as_json"] and flags["output"] == "-"):
            writer.table.check_table(found.changes.table)
            writer.finish(found.changes.table, found.new.kind == "regression", {})
    if flags["as_json"]:
        write_json(summarise(found.as_summary(), console), Destination("-"))
    console.recap(_recap(found))
    found.check_limit()


def _recap(found: "Difference") -> Iterator[str]:
    changes, details = found.changes, found.changes.details
    if not isinstance(details, list):
        for way, ids in ("Entered", details.entered), ("Left", details.left):
            yield f"{way} the top {details.size:,}: {len(ids):,} ({first_few(ids) or 'none'})"
    elif details:
        rows = [
            (
                move.old or ("(new)" if move.change == "new" else "(none)"),
                move.new or ("(gone)" if move.change == "gone" else "(none)"),
                f"{move.nodes:,}",
            )
            for move in details[:MOST_MOVES]
        ]
        yield from aligned([("from", "to", "nodes"), *rows], left=2).split("\n")
        if more := len(details[MOST_MOVES:]):
            yield f"and {more:,} rarer moves, which --json lists"
    yield "Nodes: " + ", ".join(f"{n:,} {name}" for name, n in changes.counts.items())
    yield f"Changed share: {changes.share if found.old else 'none, as there is no old result'}"
