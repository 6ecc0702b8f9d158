"""Where a notice of each severity goes."""

import pytest

from graphreg_cli.cli import console
from graphreg_cli.errors import InputError
from graphreg_cli.io.writers.summary import summarise
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import Journal


def test_only_a_warning_fails_a_strict_run():
    journal = Journal(strict=True)
    journal.hint("try --via")
    journal.advise("atypical", "add --priors")
    with pytest.raises(InputError, match="--allow collapse"):
        journal.warn("collapse", "all alike")


def test_each_severity_has_its_place_and_a_repeat_is_dropped(monkeypatch):
    printed = []
    monkeypatch.setattr(console, "tell", lambda message, kind=None: printed.append(message))
    journal = console.Console(Running(), quiet=False, verbose=True)
    for _ in range(2):
        journal.hint("try --via")
        journal.advise("atypical", "add --priors")
        journal.warn("missing-seeds", "one is lost", ("a",))
    assert printed == ["one is lost [missing-seeds]"]
    journal.recap(["Done"])
    assert printed[1:] == ["Done", "Hint: try --via", "Hint: add --priors"]

    summary = summarise({}, journal)
    assert summary["warnings"] == [
        {"code": "missing-seeds", "message": "one is lost", "ids": ["a"]}
    ]
    assert summary["hints"] == ["try --via"]
    assert "--priors" not in str(summary)
