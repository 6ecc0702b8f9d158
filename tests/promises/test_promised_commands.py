"""A script written against a release keeps working. Additions pass; removals and changes fail."""

import os

import pytest
from conftest import clean_environment
from forked import run_forked
from observing import RELEASES, copy_inputs, each, outcome, recorded, run

from graphreg_cli.cli.main import graphreg


@pytest.fixture(autouse=True)
def among_the_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_inputs(tmp_path))


def promised_options():
    """The options of each command. A command is listed only through an option that it has."""
    options = {}
    for release in RELEASES:
        for option in recorded(release, "flags"):
            for command in option["commands"]:
                options.setdefault(command, []).append(option)
    return options


OPTIONS = promised_options()
RETIRED_WARNINGS = {"formula"}
"""Their causes are gone. `--allow` still takes their codes."""


def parsed(command, words):
    files = ["old.csv", "new.csv"] if command == "diff" else ["edges.csv"]
    with graphreg.make_context("graphreg", [command]) as group:
        found = graphreg.get_command(group, command)
        return found.make_context(command, [*files, *words], parent=group).params


@pytest.mark.parametrize("command", OPTIONS)
def test_flags_and_their_variables(command, monkeypatch):
    for variable in [name for name in os.environ if name.startswith("GRAPHREG_")]:
        monkeypatch.delenv(variable)
    options = OPTIONS[command]
    for option in options:
        first, values = option["flags"][0], option["values"]
        others = [o for o in options if o["required"] and first not in o["flags"]]
        needed = [word for o in others for word in (o["flags"][0], o["values"][0])]
        meanings, default = [], None if option["required"] else parsed(command, needed)
        for value in [[value] for value in values] or [[]]:
            meanings.append(parsed(command, [*needed, first, *value]))
            for flag in option["flags"][1:]:
                assert parsed(command, [*needed, flag, *value]) == meanings[-1], flag
            with monkeypatch.context() as patch:
                patch.setenv(option["variable"], value[0] if value else "1")
                assert parsed(command, needed) == meanings[-1], option["variable"]
        if not option["required"]:
            assert any(meaning != default for meaning in meanings), first
        for flag in option["opposites"]:
            assert parsed(command, [*needed, flag]) not in [*meanings, default]
        if option["repeatable"]:
            twice = parsed(command, [*needed, first, values[-1], first, values[-1]])
            assert twice != meanings[-1], first


def test_no_command_is_gone():
    assert {"classify", "rank", "diff"} <= set(OPTIONS) <= set(graphreg.commands)


@pytest.mark.parametrize(
    ("words", "start"),
    [("--version", "graphreg "), ("-h", "Usage:"), ("classify --help", "Usage:")],
)
def test_version_and_help(words, start, tmp_path):
    done = run(words, tmp_path)
    assert done.returncode == 0 and done.stdout.startswith(start)


@each("runs")
def test_status_columns_and_keys(case, tmp_path):
    done = run_forked(case["arguments"].split(), tmp_path, clean_environment() | case["variables"])
    now = outcome(case["arguments"], tmp_path, done)
    assert (now["status"], now["error"]) == (case["status"], case["error"])
    assert set(case["warnings"]) - RETIRED_WARNINGS <= set(now["warnings"])
    # A script may cut a column by its position, so new ones go last.
    assert now["columns"][: len(case["columns"])] == case["columns"]
    whole_numbers = {key.replace(" integer", " number") for key in now["keys"]}
    gone = set(case["keys"]) - set(now["keys"]) - whole_numbers
    assert not {key for key in gone if now["warnings"] or not key.startswith(".warnings[]")}
