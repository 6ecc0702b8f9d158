"""What it takes for a worker to read the user's files, and to speak of them as one machine would.

A worker has its own working folder, so it is given absolute paths. Messages have the user's.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from graphreg_cli.errors import InputError
from graphreg_cli.runtime.journal import Journal, Notice

Stamp = tuple[int, int] | None
"""A file's size and time of last change."""


class CollectingJournal(Journal):
    """It only collects. Whether a warning ends the run is for the client's journal to say."""

    def add(self, notice: Notice) -> None:
        self.notices.append(notice)


def for_workers(path: str) -> str:
    return path if Path(path).is_absolute() else _prefix() + path


def stamp_of(path: str) -> Stamp:
    with suppress(OSError):  # Reading it will say what is wrong.
        return (found := Path(path).stat()).st_size, found.st_mtime_ns
    return None


def require_unchanged(stamps: dict[str, Stamp]) -> None:
    """A task that is repeated after the loss of a worker must read what it read before."""
    for path, stamp in stamps.items():
        if stamp_of(path) != stamp:
            raise InputError("it changed during the run", "run again when it is complete", path)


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
    """The working folder, ending in `/./`, so that `as_given` never cuts a user's absolute path."""
    return os.sep.join([str(Path.cwd()), ".", ""])  # noqa: PTH118
