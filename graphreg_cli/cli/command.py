"""How a command is declared: its options come from variables too, and `--help` groups them."""

from collections.abc import Callable
from typing import Any

import click

Action = Callable[..., None]
Decorator = Callable[[Action], Action]

_OWN = "Options"
_HEADINGS = ("Input", _OWN, "Graphs from features", "Reading files", "Running")


def options(*decorators: Decorator, heading: str | None = None) -> Decorator:
    """Several click options as one decorator. `--help` lists them in this order."""

    def decorate(action: Action) -> Action:
        for decorator in reversed(decorators):
            action = decorator(action)
            if heading:
                action.__click_params__[-1].heading = heading  # type: ignore[attr-defined]
        return action

    return decorate


class Command(click.Command):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        for option in self.params:
            if isinstance(option, click.Option):
                flag = next(flag for flag in option.opts if flag.startswith("--"))
                option.envvar = "GRAPHREG_" + flag[2:].upper().replace("-", "_")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                groups[getattr(option, "heading", _OWN)].append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=22)
