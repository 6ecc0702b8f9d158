"""The options that say where a table of results goes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import PATH, Flag
from graphreg_cli.cli.console import Console
from graphreg_cli.errors import GraphregError, Stopped, explain

if TYPE_CHECKING:
    from graphreg_cli.io.writers.atomic import Outputs

TABLE = (
    Flag(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        type=PATH,
        help="CSV, or by its name .tsv, .gz, .parquet or .xlsx.  [default: stdout]",
    ),
    Flag(
        "--escape-formulas",
        is_flag=True,
        help="Put ' before any id or label that a spreadsheet would run as a formula.",
    ),
)
SUMMARY = Flag(
    "--summary",
    metavar="FILE",
    help="A JSON account of the run.  [default: out.summary.json beside out.csv]",
)


def table_paths(output: str, summary: str | None) -> dict[str, Any]:
    """Where the table and its summary go, by option."""
    from graphreg_cli.io.writers.summary import default_path

    return {"-o": output, "--summary": summary or default_path(output)}


@contextmanager
def recorded(outputs: "Outputs", console: Console) -> Iterator[None]:
    """On any failure, leave the previous output alone and say in the summary what went wrong."""
    from graphreg_cli.io.writers.summary import summarise_failure, write_json

    try:
        yield
    except BaseException as failure:
        outputs.discard()
        destination = outputs.get("--summary")
        # A stream may block, and after a signal nothing may.
        if destination and not (destination.is_stream and isinstance(failure, Stopped)):
            with suppress(GraphregError, OSError):  # the first failure is the one to report
                write_json(summarise_failure(explain(failure), console, destination), destination)
                outputs.publish()
        raise
