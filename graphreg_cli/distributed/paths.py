"""A worker has its own working folder, so it is given absolute paths. Messages have the user's."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from graphreg_cli.errors import InputError
from graphreg_cli.runtime.journal import Journal, Notice


def for_workers(path: str) -> str:
    return path if Path(path).is_absolute() else _prefix() + path


def as_given(text: str) -> str:
    return text.replace(_prefix(), "")


def pass_on(notices: Iterable[Notice], journal: Journal) -> None:
    for notice in notices:
        journal.add(replace(notice, message=as_given(notice.message)))


@contextmanager
def errors_as_given() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.cause, error.remedy = as_given(error.cause), as_given(error.remedy)
        for place in error, error.line:  # A line of a table in parts names its own file.
            if path := getattr(place, "path", None):
                vars(place)["path"] = as_given(path)
        raise


def _prefix() -> str:
    """The needless dot tells it from the start of a path that the user gave in full."""
    return os.sep.join([str(Path.cwd()), ".", ""])  # noqa: PTH118
