"""The walk-throughs in docs/architecture.md do what the page says."""

import re
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from conftest import ROOT
from graphs import planted_graph, seeds_of, solved

from graphreg_cli.api.call import Call
from graphreg_cli.auto import training
from graphreg_cli.cli.command import command
from graphreg_cli.errors import UsageError
from graphreg_cli.options import declaration
from graphreg_cli.options.jobs import SuggestOptions

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
CHANNEL, OPTION = re.findall(r"```python\n(.*?)```", PAGE, re.S)


def test_a_channel_is_one_file_and_one_row(monkeypatch):
    exec(CHANNEL, module := {})
    monkeypatch.setattr(training, "CHANNELS", (*training.CHANNELS, module["TWO_STEPS"]))
    monkeypatch.setattr(training, "HYPOTHESES", [h for h in training.HYPOTHESES if h.others])
    graph, truth = planted_graph(0)
    fit, _ = solved(graph, seeds_of(range(200), truth[:200]), "auto")
    assert {c["name"]: c["meaning"] for c in fit.reliance.channels}["two_steps"].endswith("away")


def test_an_option_is_one_line():
    module = vars(declaration) | {"Base": SuggestOptions}
    exec(f"class Own(Base):\n    {OPTION}", module)
    own, seen = dataclass(frozen=True)(module["Own"]), []
    made = command(own)(lambda console, options, inputs: seen.append(options.least_gain))
    for arguments, variables in (["--least-gain", "0.5"], {}), ([], {"GRAPHREG_LEAST_GAIN": "1"}):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("graphreg_cli.cli.running._set_up_libraries", lambda threads: None)
            CliRunner().invoke(made, ["edges", *arguments], env=variables)
    assert seen == [0.5, 1.0] and "lower gain" in CliRunner().invoke(made, ["--help"]).output
    assert Call(own, {"least_gain": 1}, edges="edges").options.least_gain == 1.0
    with pytest.raises(UsageError, match="--least-gain must be from 0 to 1"):
        Call(own, {"least_gain": 2}, edges="edges")
