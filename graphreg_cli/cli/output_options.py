"""The options that say where a table of results goes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from graphreg_cli.cli.command import options
from graphreg_cli.cli.console import Console
from graphreg_cli.errors import GraphregError, Stopped, explain

if TYPE_CHECKING:
    from graphreg_cli.io.writers.atomic import Outputs

output_options = options(
    click.option(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        type=click.Path(readable=False, allow_dash=True),
        help="CSV, or by its name .tsv, .gz, .parquet or .xlsx.  [default: stdout]",
    ),
    click.option(
        "--escape-formulas",
        is_flag=True,
        help="Put ' before any id or label that a spreadsheet would run as a formula.",
    ),
)

summary_option = click.option(
    "--summary",
    metavar="FILE",
    help="A JSON account of the run.  [default: out.summary.json beside out.csv]",
)


def table_paths(given: dict[str, Any]) -> dict[str, str | None]:
    """Where the table and its summary go, by option."""
    from graphreg_cli.io.writers.summary import default_path

    return {"-o": given["output"], "--summary": given["summary"] or default_path(given["output"])}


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
