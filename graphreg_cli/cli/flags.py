"""A click option for each of a job's declared options. Each may come from a variable too."""

import os
from dataclasses import MISSING, Field
from typing import Any

import click

from graphreg_cli.options.declaration import OTHER, alternatives, flag_of
from graphreg_cli.options.files import File
from graphreg_cli.runtime.journal import Journal

# click does not check that a file can be read, since that is bad input and not wrong usage.
PATH = click.Path(allow_dash=True, readable=False)


class Flag(click.Option):
    """An option that collects every value given, so that none is dropped without a warning."""

    def __init__(
        self,
        *flags: str,
        heading: str = OTHER,
        repeatable: bool = False,
        for_each_file: bool = False,
        **more: Any,
    ) -> None:
        long = next(flag for flag in flags if flag.startswith("--"))
        self.variables = ["GRAPHREG_" + f[2:].upper().replace("-", "_") for f in long.split("/")]
        """The option's environment variable, and then that of its --no- form if it has one."""
        self.heading, self.repeatable, self.for_each_file = heading, repeatable, for_each_file
        super().__init__(flags, envvar=self.variables[0], multiple=not more.get("is_flag"), **more)

    def value_from_envvar(self, ctx: click.Context) -> Any:
        own, *opposite = map(os.getenv, self.variables)
        if not own and any(opposite):
            return [not click.BOOL(opposite[0], self, ctx)]
        if own and self.multiple and (self.type is PATH or not self.repeatable):
            return [own]  # click would split the value at its spaces.
        return super().value_from_envvar(ctx)

    def value(self, typed: dict[str, Any], journal: Journal) -> Any:
        """Pick this option's value from what click parsed, and warn if others are dropped."""
        given = typed[self.name]
        if given == ():
            return None
        if not self.multiple or self.repeatable or (self.for_each_file and typed["edges"][1:]):
            return given
        if len(set(given)) > 1:
            name = "/".join([self.opts[-1], *self.secondary_opts])
            journal.warn(
                "repeated-option",
                f"{name} takes one value, and was given {', '.join(repr(str(v)) for v in given)};"
                " only the last was used",
            )
        return given[-1]


def flag_for(declared: Field[Any]) -> Flag:
    """The field's type and default decide what kind of flag it gets."""
    rules = declared.metadata["option"]
    default = declared.default
    flags = rules.flags or [flag_of(declared.name)]
    kinds, words = alternatives(declared.type)
    negated = f"--no-{flags[0][2:]}"
    settings: dict[str, Any] = {}
    if declared.type is File:
        settings = {"type": PATH, "repeatable": rules.repeatable}
    elif bool in kinds and default is None:
        flags = [f"{flags[0]}/{negated}"]
    elif bool in kinds:
        flags = [negated] if default else flags
        settings = {"is_flag": True, "callback": lambda context, flag, given: given != default}
    elif tuple in kinds:
        settings = {"repeatable": not rules.for_each_file, "for_each_file": rules.for_each_file}
    elif words and {int, float} & {*kinds}:
        settings["type"] = _number_or_word(kinds[0], *words)
    elif choices := words or rules.choices:
        settings["type"] = click.Choice(choices, case_sensitive=False)
    else:
        settings["type"] = kinds[0]
    shown_default = f"  [default: {default}]" if type(default) in (int, float, str) else ""
    return Flag(
        *flags,
        declared.name,
        help=rules.help + shown_default,
        metavar=rules.metavar,
        heading=rules.heading,
        required=default is MISSING,
        **settings,
    )


def _number_or_word(number: type, word: str) -> Any:
    """A click type for an option such as `--mu X|auto`."""

    def convert(typed: str) -> Any:
        try:
            return word if typed.lower() == word else number(typed)
        except ValueError:
            kind = "a whole number" if number is int else "a number"
            raise click.BadParameter(f"{typed!r} is neither {kind} nor {word!r}") from None

    return convert
