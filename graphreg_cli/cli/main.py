"""The program's entry point, and the one place that turns an ending into an exit status."""

import gc
import os
import signal
import sys
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NoReturn

import click

from graphreg_cli import __version__
from graphreg_cli.cli.classify import classify
from graphreg_cli.cli.console import tell
from graphreg_cli.cli.diff import diff
from graphreg_cli.cli.evaluate import evaluate
from graphreg_cli.cli.explain import explain as explain_command
from graphreg_cli.cli.inspect import inspect
from graphreg_cli.cli.rank import rank
from graphreg_cli.cli.table_commands import audit, cluster, graph, suggest
from graphreg_cli.errors import GraphregError, Stopped, UsageError, explain

EXAMPLES = """\b
Examples:
  graphreg classify edges.tsv --labels seeds.csv -o out.csv
  graphreg classify edges.tsv --labels seeds.csv --method directed --gamma 0.5
  graphreg classify --features points.csv --labels seeds.csv -o out.csv
  graphreg rank edges.tsv --seeds known.txt -n 100

Any option can come from a variable, such as GRAPHREG_THREADS=4.
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError) as error:  # click would exit 1 on both, in silence
            raise explain(error) from error


@click.group(
    cls=Commands,
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="graphreg %(version)s")
def graphreg() -> None:
    """Label every node of a graph, or every row of a table, from a few labelled ones."""


for command in (
    classify,
    rank,
    evaluate,
    explain_command,
    suggest,
    audit,
    cluster,
    diff,
    inspect,
    graph,
):
    graphreg.add_command(command)


def main() -> NoReturn:
    for number in _stop_signals():
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    gc.set_threshold(100_000)  # imports make many objects and no garbage; arrays need no collector
    sys.setswitchinterval(2e-4)  # or a thread between two native calls waits 5 ms for an import
    settings = SimpleNamespace(verbose=False)
    try:
        status = (
            graphreg.main(
                prog_name="graphreg", standalone_mode=False, obj=settings, windows_expand_args=False
            )
            or 0
        )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.UsageError as error:
        help_command = f"{error.ctx.command_path if error.ctx else 'graphreg'} --help"
        message = " ".join(error.format_message().split()).rstrip(".")
        if isinstance(error, click.NoSuchOption) and error.option_name in ("--labels", "--seeds"):
            message = f"no such option {error.option_name}: classify takes --labels, rank --seeds"
        status = _report(UsageError(f"{message}; see {help_command}"))
    except (Exception, Stopped) as error:
        if settings.verbose:
            sys.excepthook(type(error), error, error.__traceback__)
        status = _report(explain(error))
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now. An orderly exit would wait for work that a signal has abandoned.
    os._exit(status)


def _report(error: GraphregError) -> int:
    if error.code != "pipe-closed":
        tell(str(error), "error")
    return error.exit_status


def _stop_signals() -> list[int]:
    return [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


def _stop(number: int, _: object) -> NoReturn:
    for later in _stop_signals():  # a second signal must not cut the clean-up short
        signal.signal(later, signal.SIG_IGN)
    raise Stopped(number)
