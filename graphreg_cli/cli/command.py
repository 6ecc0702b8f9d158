"""A click command from a job's declared options. Each may come from a variable too."""

import os
from collections.abc import Callable
from dataclasses import MISSING, Field
from inspect import cleandoc
from typing import Any

import click

from graphreg_cli.cli.running import running
from graphreg_cli.errors import shown
from graphreg_cli.options.declaration import alternatives, build, flag_of, option_of
from graphreg_cli.options.diff import DiffOptions
from graphreg_cli.options.inputs import File
from graphreg_cli.options.jobs import JobOptions
from graphreg_cli.options.running import OUTPUT_FORMATS, RUNNING, Running
from graphreg_cli.runtime.journal import Journal

_OWN = "Options"
_HEADINGS = ("Input", _OWN, "Graphs from features", "Reading files", RUNNING)
# Whether a file can be read is for the reader to say: that is bad input, not wrong usage.
PATH = click.Path(allow_dash=True, readable=False)


class Flag(click.Option):
    """An option that keeps every value given, so that none is dropped in silence."""

    def __init__(
        self, *flags: str, heading: str = _OWN, repeatable: bool = False, **more: Any
    ) -> None:
        long = next(flag for flag in flags if flag.startswith("--"))
        self.variables = ["GRAPHREG_" + f[2:].upper().replace("-", "_") for f in long.split("/")]
        """That of the option, and of its opposite if it has one."""
        self.heading, self.repeatable, self.unset = heading, repeatable, more.pop("default", None)
        self.for_each_file = more.pop("for_each_file", False)
        super().__init__(flags, envvar=self.variables[0], multiple=not more.get("is_flag"), **more)

    def value_from_envvar(self, ctx: click.Context) -> Any:
        own, *opposite = (os.environ.get(variable) for variable in self.variables)
        if not own and any(opposite):
            return [not click.BOOL.convert(opposite[0], self, ctx)]
        if own and self.multiple and (self.type is PATH or not self.repeatable):
            return [own]  # whole, spaces and all
        return super().value_from_envvar(ctx)

    def value(self, given: Any, journal: Journal, edge_files: int) -> Any:
        if not self.multiple or (given and self.for_each_file and edge_files > 1):
            return given
        if len(set(given)) > 1 and not self.repeatable:
            name = "/".join([self.opts[-1], *self.secondary_opts])
            journal.warn(
                "repeated-option",
                f"{name} takes one value, and was given {', '.join(shown(str(v)) for v in given)};"
                " only the last was used",
            )
        return self.unset if not given else given if self.repeatable else given[-1]


class NumberOrWord(click.ParamType):  # type: ignore[type-arg]  # generic only in newer releases
    def __init__(self, number: type, word: str) -> None:
        self.number, self.word, self.name = number, word, f"number or {word}"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self.word if str(value).lower() == self.word else self.number(value)
        except ValueError:
            number = "a whole number" if self.number is int else "a number"
            self.fail(f"{value!r} is neither {number} nor {self.word!r}", param, ctx)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                groups[getattr(option, "heading", _OWN)].append(record)
        for heading in filter(groups.get, groups):
            with formatter.section(heading):
                formatter.write_dl(groups[heading], col_max=22)


JSON = Flag("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
TABLE = (
    Flag(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        type=PATH,
        help="CSV, or the format that its suffix names, perhaps with .gz.  [default: stdout]",
    ),
    Flag(
        "--output-format",
        metavar="NAME",
        type=click.Choice(OUTPUT_FORMATS, False),
        help=f"For stdout, or a name with no suffix: {', '.join(OUTPUT_FORMATS)}.",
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
_QUIET = Flag("-q", "--quiet", is_flag=True, help="Print errors only.", heading=RUNNING)
_VERBOSE = Flag(
    "-v", "--verbose", is_flag=True, help="Print timings, and tracebacks.", heading=RUNNING
)


def command(
    job: type[JobOptions | DiffOptions], *own: Flag, arguments: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], Command]:
    """The function is given the console, the job's options, the inputs, and its `own` flags.

    Its docstring is the help, and ends with the examples. Its `arguments` replace EDGES.
    """

    def decorate(action: Callable[..., None]) -> Command:
        def run(quiet: bool, verbose: bool, **typed: Any) -> None:
            early = Journal()  # the console itself depends on some of the options
            files = len(typed.get("edges", ()))
            given = {f.name: f.value(typed[f.name], early, files) for f in (*flags, *own)}
            with running(build(Running, given), quiet, verbose) as console:
                options = job.with_inputs(typed | given)
                for warning in early.warnings:
                    console.warn(warning.code, warning.message)
                action(console, *options, **{flag.name: given[flag.name] for flag in own})

        flags = [_flag(declared) for name, declared in job.offered().items() if name != "edges"]
        flags.sort(key=lambda flag: not (flag.required or len(flag.opts) > 1))  # the main ones
        edges = click.Argument(["edges"], False, type=PATH, nargs=-1)
        files = [click.Argument([name], type=PATH) for name in arguments] or [edges]
        help, _, examples = cleandoc(action.__doc__ or "").partition("Examples:")
        return Command(
            action.__name__,
            callback=run,
            params=[*files, *flags, *own, _QUIET, _VERBOSE],
            help=help,
            epilog=f"\b\nExamples:{examples}",
        )

    return decorate


def _flag(declared: "Field[Any]") -> Flag:
    rules, default = option_of(declared), declared.default
    flags, (kinds, words) = rules.flags or (flag_of(declared.name),), alternatives(declared.type)
    settings: dict[str, Any] = {"metavar": rules.metavar, "required": default is MISSING}
    negated = f"--no-{flags[0][2:]}"
    if declared.type is File:
        settings |= {"type": PATH, "repeatable": rules.repeatable}
    elif bool in kinds and default is None:
        flags, settings = (f"{flags[0]}/{negated}",), {}
    elif bool in kinds:
        flags = (negated,) if default else flags
        settings = {"is_flag": True, "callback": lambda context, flag, given: given != default}
    elif rules.for_each_file:
        settings["for_each_file"] = True
    elif tuple in kinds:
        settings["repeatable"] = True
    elif words := words or [*rules.choices]:
        number = next((kind for kind in kinds if kind in (int, float)), None)
        settings["type"] = NumberOrWord(number, *words) if number else click.Choice(words, False)
    else:
        settings["type"] = kinds[0]
    usual = f"  [default: {default}]" if type(default) in (int, float, str) else ""
    return Flag(*flags, declared.name, help=rules.help + usual, heading=rules.heading, **settings)
