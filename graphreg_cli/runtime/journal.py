"""What a run has to say besides its result: warnings, timings and progress."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphreg_cli.errors import InputError


@dataclass(frozen=True)
class Notice:
    """A warning. Scripts match on `code`, so a code never changes; the message may."""

    code: str
    message: str


class Journal:
    """Collects quietly. The console subclasses it to show things as they happen."""

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.warnings: list[Notice] = []
        self.timings: dict[str, float] = {}
        self._start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code, message))
        if self.strict:
            raise InputError(message, f"--strict makes this warning ({code}) an error")

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time one of the run's steps, such as `read` or `solve`. Stages do not nest."""
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - start

    def progress(self, done: float) -> None:
        """Say what fraction of the current stage is done."""
