"""--report, for the commands that can describe their run in a page."""

import logging
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from graphreg_cli.cli.console import Console
from graphreg_cli.cli.flags import PATH, Flag
from graphreg_cli.cli.running import interruptible
from graphreg_cli.io.reading import Reading
from graphreg_cli.options.running import OUTPUT

if TYPE_CHECKING:
    from graphreg_cli.io.writers.atomic import Destination
    from graphreg_cli.report.page import Subject

REPORT = Flag(
    "--report",
    metavar="FILE",
    type=PATH,
    help="Also write an HTML page: the result, how far to trust it, and pictures.",
    heading=OUTPUT,
)


def write_report(
    subject: "Subject",
    inputs: Sequence[Reading],
    destination: "Destination",
    console: Console,
) -> None:
    from graphreg_cli.report.paths import folder_remover

    shortened = folder_remover([*_given_paths(), *(file.path or "" for file in inputs)])
    command = _command(shortened)

    def draw() -> str:
        from graphreg_cli.report.page import Origin, page

        return page(subject, Origin(command, inputs, console.warnings, console.remarks, shortened))

    with console.stage("report"):
        with _matplotlib_isolated():
            html = interruptible(draw)
        with destination.open() as file:
            file.write(html.encode())


def _given_paths() -> Iterator[str]:
    context = click.get_current_context()
    for option in context.command.params:
        if option.type is PATH:
            yield from context.params[option.name or ""]


def _command(shortened: Callable[[str], str]) -> str:
    """The command line, quoted for a shell, after any variables that stood for options."""
    context = click.get_current_context()
    variables = [
        f"{variable}={shlex.quote(shortened(os.environ[variable]))}"
        for option in context.command.params
        if isinstance(option, Flag)
        and context.get_parameter_source(option.name or "") == ParameterSource.ENVIRONMENT
        for variable in option.variables
        if variable in os.environ
    ]
    return " ".join([*variables, shlex.join(["graphreg", *map(shortened, sys.argv[1:])])])


@contextmanager
def _matplotlib_isolated() -> Iterator[None]:
    """Keep matplotlib out of the home folder, where it would cache a list of every font.

    The browser draws the page's text, so a temporary list of matplotlib's own fonts is enough.
    """
    logging.getLogger("matplotlib").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory(prefix="graphreg-", ignore_cleanup_errors=True) as scratch:
        os.environ.update(MPLCONFIGDIR=scratch, MPL_IGNORE_SYSTEM_FONTS="1", MPLBACKEND="svg")
        yield
