"""The program's entry point, and the one place that turns a failure into an exit status."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import Any, NoReturn

import click

from graphreg_cli import __version__
from graphreg_cli.cli.console import tell
from graphreg_cli.cli.diff import diff
from graphreg_cli.cli.evaluate import evaluate
from graphreg_cli.cli.explain import explain as explain_command
from graphreg_cli.cli.inspect import inspect
from graphreg_cli.cli.predict import classify, predict, rank, regress
from graphreg_cli.cli.table_commands import audit, cluster, graph, suggest
from graphreg_cli.errors import Stopped, UsageError, explain

EXAMPLES = """\b
Examples:
  graphreg classify edges.tsv --labels seeds.csv -o out.csv
  graphreg classify edges.tsv --labels seeds.csv --undirected --report page.html
  graphreg classify --features points.csv --labels seeds.csv -o out.csv
  graphreg rank edges.tsv --seeds known.txt -n 100
  graphreg regress roads.csv --labels traffic.csv -o out.csv

Any option can come from a variable, such as GRAPHREG_THREADS=4.
"""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # They are listed in order of use, not alphabetically.

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError) as error:  # click would silently exit 1 on both.
            raise explain(error) from error


COMMANDS = (
    classify, rank, regress, predict, evaluate, explain_command, suggest, audit, cluster,
    diff, inspect, graph,
)  # fmt: skip

graphreg = Commands(
    "graphreg",
    COMMANDS,
    help="Label every node of a graph, or every row of a table, from a few labelled ones.",
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, message="graphreg %(version)s")(graphreg)

_STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


def main() -> NoReturn:
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup, for one, has us ignore a signal.
            signal.signal(number, _stop)
    # Imports make many objects and no garbage, so frequent collections would be wasted.
    gc.set_threshold(100_000)
    # By default, a thread that returns from native code may wait 5 ms behind another's import.
    sys.setswitchinterval(2e-4)
    try:
        status = graphreg(prog_name="graphreg", standalone_mode=False, windows_expand_args=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.UsageError as error:
        help_command = f"{error.ctx.command_path if error.ctx else 'graphreg'} --help"
        message = " ".join(error.format_message().split()).rstrip(".")
        if isinstance(error, click.NoSuchOption) and error.option_name in ("--labels", "--seeds"):
            message = f"no such option {error.option_name}: classify takes --labels, rank --seeds"
        if isinstance(error, click.NoSuchOption) and error.option_name == "--scheduler":
            message = "only classify, rank, regress and predict run on a cluster; drop --scheduler"
        status = _report(UsageError(f"{message}; see {help_command}"))
    except (Exception, Stopped) as error:
        status = _report(error)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now. An orderly exit would wait for work that a signal has abandoned.
    os._exit(status or 0)


def _report(cause: BaseException) -> int:
    """Print why the run failed, and return its exit status."""
    error = explain(cause)
    if error.code != "pipe-closed":
        tell(str(error), "error")
    return error.exit_status


def _stop(number: int, _: object) -> NoReturn:
    for later in _STOP_SIGNALS:  # A second signal must not cut the clean-up short.
        signal.signal(later, signal.SIG_IGN)
    raise Stopped(number)
