"""What a run has to say besides its result: warnings, hints, timings and progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphreg_cli.errors import InputError

told_of_compiling: list[Callable[[bool], None]] = []
"""Each is called before a kernel is compiled, with whether the code will be kept on disk."""


@dataclass(frozen=True)
class Notice:
    """A warning. Scripts match on `code`, so a code never changes; the message may."""

    code: str
    message: str
    ids: tuple[str, ...] = ()
    """All the nodes concerned, where the message has room for only a few."""

    def as_summary(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value}


class Journal:
    """Collects quietly. The console subclasses it to show things as they happen."""

    def __init__(self, strict: bool = False, allowed: tuple[str, ...] = ()) -> None:
        self.strict, self.allowed = strict, allowed
        self.warnings: list[Notice] = []
        self.hints: list[str] = []
        """Advice about a run that may well be sound. Unlike a warning, it never stops one."""
        self.timings: dict[str, float] = {}
        self._start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    def warn(self, code: str, message: str, ids: tuple[str, ...] = ()) -> None:
        if (notice := Notice(code, message, ids)) in self.warnings:
            return
        self.warnings.append(notice)
        if code in self.allowed:
            return
        if self.strict:
            remedy = f"--strict makes this warning ({code}) an error, and --allow {code} accepts it"
            raise InputError(message, remedy)
        self.announce(notice)

    def announce(self, warning: Notice) -> None:
        """Tell the user of a warning that was not expected."""

    @contextmanager
    def stage(self, name: str, goes_on: bool = False) -> Iterator[None]:
        """Time one of the run's steps, such as `read` or `solve`. Stages do not nest.

        If the step `goes_on` later, its time is not yet shown.
        """
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - start

    def progress(self, done: float) -> None:
        """Say what fraction of the current stage is done."""
