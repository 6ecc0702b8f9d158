"""Write docs/reference.md from the commands' own --help."""

from pathlib import Path

import click

from graphreg_cli.cli.main import graphreg

PAGE = Path(__file__).with_name("reference.md")


def reference() -> str:
    root = click.Context(
        graphreg, info_name="graphreg", terminal_width=100, **graphreg.context_settings
    )
    contexts = [root, *(click.Context(c, root, name) for name, c in graphreg.commands.items())]
    sections = (f"## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in contexts)
    return "\n".join(
        ["# Command reference\n", "`make docs` writes this page from `--help`.\n", *sections]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
