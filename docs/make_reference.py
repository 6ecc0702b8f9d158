"""Write docs/reference.md from the commands' own options and help."""

from collections import defaultdict
from pathlib import Path

import click

from graphreg_cli.cli.command import HEADINGS
from graphreg_cli.cli.flags import Flag
from graphreg_cli.cli.main import graphreg

PAGE = Path(__file__).with_name("reference.md")
OPENING = """\
# Command reference

Each command is listed with the options that only it has. The [shared options](#shared-options)
follow. `graphreg COMMAND --help` prints both kinds, and `make docs` writes this page.
"""


def reference() -> str:
    root = click.Context(
        graphreg, info_name="graphreg", terminal_width=100, **graphreg.context_settings
    )
    # An option is shared if several commands describe it in the same words.
    users = defaultdict(list)
    for name, command in graphreg.commands.items():
        for option in command.params:
            if isinstance(option, Flag):
                users[option.heading, *option.get_help_record(root)].append(name)

    sections = [OPENING, f"## graphreg\n\n```text\n{root.get_help()}\n```\n"]
    for name, command in graphreg.commands.items():
        context = click.Context(command, root, name)
        text = context.make_formatter()
        command.format_usage(context, text)
        command.format_help_text(context, text)
        sections.append(f"## graphreg {name}\n\n```text\n{text.getvalue()}```\n")
        if own := [record for (_, *record), names in users.items() if names == [name]]:
            sections.append(_table(["option", "meaning"], own))

    sections.append("## Shared options\n")
    for heading in HEADINGS:
        if shared := [
            [*record, _in_brief(names)]
            for (listed_under, *record), names in users.items()
            if listed_under == heading and len(names) > 1
        ]:
            sections += [f"### {heading}\n", _table(["option", "meaning", "commands"], shared)]
    return "\n".join(sections)


def _in_brief(names: list[str]) -> str:
    others = [name for name in graphreg.commands if name not in names]
    if len(others) >= len(names):
        return ", ".join(names)
    return f"all but {', '.join(others)}" if others else "all"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{flag}`", *rest] for flag, *rest in rows)]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
