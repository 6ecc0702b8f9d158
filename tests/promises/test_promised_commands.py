"""A script written against a release keeps working. Additions pass; removals and changes fail."""

import os

import pytest
from observing import each, each_release, enter, outcome, recorded, run

from graphreg_cli.cli.main import graphreg


def parsed(command, words):
    with graphreg.make_context("graphreg", [command]) as group:
        found = graphreg.get_command(group, command)
        return found.make_context(command, ["edges.csv", *words], parent=group).params


@each_release
@pytest.mark.parametrize("command", graphreg.commands)
def test_flags_and_their_variables(release, command, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    for variable in [name for name in os.environ if name.startswith("GRAPHREG_")]:
        monkeypatch.delenv(variable)
    options = [o for o in recorded(release, "flags") if command in o["commands"]]
    for option in options:
        first, values = option["flags"][0], option["values"]
        others = [o for o in options if o["required"] and o is not option]
        needed = [word for o in others for word in (o["flags"][0], o["values"][0])]
        meanings = []
        for value in [[value] for value in values] or [[]]:
            meanings.append(parsed(command, [*needed, first, *value]))
            for flag in option["flags"][1:]:
                assert parsed(command, [*needed, flag, *value]) == meanings[-1], flag
            with monkeypatch.context() as patch:
                patch.setenv(option["variable"], value[0] if value else "1")
                assert parsed(command, needed) == meanings[-1], option["variable"]
        if not option["required"]:
            assert any(meaning != parsed(command, needed) for meaning in meanings), first
        for flag in option["opposites"]:
            assert parsed(command, [*needed, flag]) not in [*meanings, parsed(command, needed)]
        if option["repeatable"]:
            twice = parsed(command, [*needed, first, values[-1], first, values[-1]])
            assert twice != meanings[-1], first


@each_release
def test_no_command_is_gone(release):
    promised = {name for option in recorded(release, "flags") for name in option["commands"]}
    assert promised <= set(graphreg.commands)


@pytest.mark.parametrize(
    ("words", "start"),
    [("--version", "graphreg "), ("-h", "Usage:"), ("classify --help", "Usage:")],
)
def test_version_and_help(words, start, tmp_path):
    done = run(words, tmp_path)
    assert done.returncode == 0 and done.stdout.startswith(start)


@each("runs")
def test_status_columns_and_keys(release, case, tmp_path, monkeypatch):
    enter(release, tmp_path, monkeypatch)
    now = outcome(case["arguments"], tmp_path, case["variables"])
    assert (now["status"], now["error"]) == (case["status"], case["error"])
    assert set(case["warnings"]) <= set(now["warnings"])
    # A script may cut a column by its position, so new ones go last.
    assert now["columns"][: len(case["columns"])] == case["columns"]
    whole_numbers = {key.replace(" integer", " number") for key in now["keys"]}
    assert set(case["keys"]) - set(now["keys"]) - whole_numbers == set()
