"""A saved model opens in every later release, and gives the same answer."""

import json
from dataclasses import is_dataclass

import pytest
from record_models import MODELS, check, layout

from graphreg_cli.auto import channels
from graphreg_cli.io.model_file import FORMAT_VERSION, STORED

FILES = sorted(MODELS.glob("*/*.graphreg"))


def test_the_layout_changes_only_with_the_format_s_version():
    recorded = json.loads((MODELS / str(FORMAT_VERSION) / "layout.json").read_text())
    assert layout() == recorded, "run python tests/promises/record_models.py"


def test_whatever_a_channel_may_keep_can_be_stored():
    kinds = [
        kind
        for module in vars(channels).values()
        for kind in getattr(module, "__dict__", {}).values()
    ]
    own = {k for k in kinds if isinstance(k, type) and k.__module__.startswith(channels.__name__)}
    assert own and {*filter(is_dataclass, own)} <= {*STORED.values()}


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_stored_model_gives_its_answer(file):
    check(file.parent, file.stem)
