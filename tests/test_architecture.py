"""The walk-throughs in docs/architecture.md do what the page says."""

import re
from dataclasses import dataclass

import pytest
from click.testing import CliRunner
from conftest import ROOT
from graphs import members_of, planted_graph, seeds_of, solved

from graphreg_cli.api.call import Call
from graphreg_cli.auto.channels import CHANNELS
from graphreg_cli.cli.command import command
from graphreg_cli.errors import UsageError
from graphreg_cli.model.engine import fit_predict
from graphreg_cli.options import declaration
from graphreg_cli.options.jobs import SuggestOptions
from graphreg_cli.options.parameters import Recipe

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
CHANNEL, OPTION = re.findall(r"```python\n(.*?)```", PAGE, re.S)


@pytest.mark.parametrize("seeds", [3, 30, 200])
def test_a_channel_is_one_file_and_one_row_and_counts_with_any_number_of_seeds(seeds, monkeypatch):
    graph, truth = planted_graph(0)
    given = seeds_of(range(seeds), truth[:seeds])

    def fits():
        ranking = fit_predict(Recipe(), members_of(graph, range(0, 3 * seeds // 2, 3)))
        return solved(graph, given, "auto")[0], ranking.fit

    without = fits()
    exec(CHANNEL, module := {})
    monkeypatch.setitem(CHANNELS, "two_steps", module["TWO_STEPS"])
    for before, after in zip(without, fits(), strict=True):
        [new] = [channel for channel in after.reliance.channels if channel["name"] == "two_steps"]
        assert new["meaning"].endswith("away") and new["weight"] > 0
        assert after.scores != pytest.approx(before.scores, abs=1e-3)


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
