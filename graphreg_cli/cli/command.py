"""Makes a click command from a job's declared options, and lays out its help."""

from collections.abc import Callable
from inspect import cleandoc
from math import inf
from typing import Any

import click

from graphreg_cli.cli.flags import PATH, Flag, flag_for
from graphreg_cli.cli.running import running
from graphreg_cli.options.declaration import OTHER, build
from graphreg_cli.options.jobs import JobOptions
from graphreg_cli.options.running import OUTPUT, OUTPUT_FORMATS, RUNNING, Running
from graphreg_cli.runtime.journal import Journal

COMMON = "Common options"
HEADINGS = (
    COMMON, OTHER, "Input", "Method", OUTPUT, "Graphs from features", "Reading files", RUNNING,
)  # fmt: skip

JSON = Flag("--json", "as_json", is_flag=True, help="Print JSON, for programs.", heading=OUTPUT)
TABLE = (
    Flag(
        "-o",
        "--output",
        default=["-"],
        metavar="FILE",
        type=PATH,
        help="CSV, or the format that its suffix names, perhaps with .gz.  [default: stdout]",
        heading=OUTPUT,
    ),
    Flag(
        "--output-format",
        metavar="NAME",
        type=click.Choice(OUTPUT_FORMATS, False),
        help=f"For stdout, or a name with no known suffix: {', '.join(OUTPUT_FORMATS)}.",
        heading=OUTPUT,
    ),
    Flag(
        "--escape-formulas/--no-escape-formulas",
        default=None,
        help="In CSV and TSV, put ' before any cell that a spreadsheet would run.  [default: on]",
        heading=OUTPUT,
    ),
)
SUMMARY = Flag(
    "--summary",
    metavar="FILE",
    type=PATH,
    help="A JSON account of the run.  [default: out.summary.json beside out.csv]",
    heading=OUTPUT,
)
_VERBOSITY = (
    Flag("-q", "--quiet", is_flag=True, help="Print errors only.", heading=RUNNING),
    Flag("-v", "--verbose", is_flag=True, help="Print timings, and tracebacks.", heading=RUNNING),
)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the options by heading. Those that the examples use come first, as `COMMON`."""
        examples = str(self.help).partition("Examples:")[2].split()

        def first_use(option: click.Parameter) -> float:
            return min((examples.index(f) for f in option.opts if f in examples), default=inf)

        groups: dict[str, list[Any]] = {heading: [] for heading in HEADINGS}
        for option in sorted(self.get_params(ctx), key=first_use):
            if isinstance(option, click.Option):
                heading = COMMON if first_use(option) < inf else getattr(option, "heading", RUNNING)
                groups[heading].append(option.get_help_record(ctx))
        for heading in filter(groups.get, groups):
            with formatter.section(heading):
                formatter.write_dl(groups[heading], col_max=22)


def _model_apart(files: tuple[str, ...]) -> dict[str, Any]:
    from graphreg_cli.io.source import is_model

    return {"model": files[0], "edges": files[1:]} if files and is_model(files[0]) else {}


def command(
    job: type[JobOptions], *own: Flag, arguments: tuple[str, ...] = ("edges",)
) -> Callable[[Callable[..., None]], Command]:
    """Turn a function into a command, whose positional `arguments` are EDGES unless named here.

    The function is called with the console, the job's options, its inputs, and the values of its
    `own` flags as keywords. Its docstring is the help, and ends with "Examples:".
    """

    def decorate(action: Callable[..., None]) -> Command:
        def run(quiet: bool, verbose: bool, **typed: Any) -> None:
            # The console depends on some options, so warnings about options must wait for it.
            early = Journal()
            given = typed | {flag.name: flag.value(typed, early) for flag in (*flags, *own)}
            with running(build(Running, given), quiet, verbose) as console:
                # A model supplies the options that are not given, so its command builds the inputs.
                if job.takes_model:
                    given |= _model_apart(typed["edges"])
                is_late = "model" in given
                options, inputs = (build(job, given), given) if is_late else job.with_inputs(given)
                for notice in early.notices:
                    console.add(notice)
                action(console, options, inputs, **{flag.name: given[flag.name] for flag in own})

        edges = click.Argument(["edges"], False, type=PATH, nargs=-1)
        files = [edges if n == "edges" else click.Argument([n], type=PATH) for n in arguments]
        offered = job.offered()
        flags = [flag_for(offered[name]) for name in offered if name not in arguments]
        return Command(
            action.__name__,
            callback=run,
            params=[*files, *flags, *own, *_VERBOSITY],
            # click keeps the lines of a paragraph that starts with \b.
            help=cleandoc(action.__doc__ or "").replace("Examples:", "\b\nExamples:"),
        )

    return decorate
