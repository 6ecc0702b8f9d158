"""What a run reports besides its result: notices, timings and progress."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from graphreg_cli.errors import InputError

told_of_compiling: list[Callable[[bool], None]] = []
"""Callbacks that run before a kernel is compiled. Each is told whether the code will be cached."""

STOPS = ("doubtful-", "lookalike-ids", "class-case", "placeholder-class", "numeric-classes")
"""A warning whose code starts so ends the run, unless `--allow` accepts it: the input has two
readings, and they give different answers."""
NOT_FUTURE = "so the estimate of quality is not about the future"


def caveat(hints: Iterable[str]) -> str:
    """What goes with every estimate of quality, if the edges have times and the test had none."""
    is_undated = any(NOT_FUTURE in hint for hint in hints)
    return "This was no test on later dates, so it is not about the future." * is_undated


@dataclass(frozen=True)
class Notice:
    """Something that the user should know. Scripts match on `code`, so a code never changes.

    | severity | printed            | in the summary | fails --strict |
    |----------|--------------------|----------------|----------------|
    | warning  | at once            | `warnings`     | yes            |
    | hint     | in the final recap | `hints`        | no             |
    | advice   | in the final recap | not listed     | no             |

    The HTML report shows all three.
    """

    code: str
    message: str
    ids: tuple[str, ...] = ()
    """All the nodes concerned, since the message has room for only a few."""
    severity: Literal["warning", "hint", "advice"] = "warning"

    def as_summary(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value and name != "severity"}


class Journal:
    """Collects notices and timings silently. `Console` extends it to show them as they come."""

    def __init__(self, strict: bool = False, allowed: tuple[str, ...] = ()) -> None:
        self.strict, self.allowed = strict, allowed
        self.notices: list[Notice] = []
        self.timings: dict[str, float] = {}
        self._start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def warnings(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.severity == "warning"]

    def has_warned(self, code: str) -> bool:
        return any(notice.code == code for notice in self.warnings)

    @property
    def hints(self) -> list[str]:
        return [notice.message for notice in self.notices if notice.severity == "hint"]

    @property
    def remarks(self) -> list[str]:
        """The hints and the advice, for the recap and the report."""
        return [notice.message for notice in self.notices if notice.severity != "warning"]

    def warn(self, code: str, message: str, ids: tuple[str, ...] = ()) -> None:
        """Report that the input or the answer is probably not what the user wanted."""
        self.add(Notice(code, message, ids))

    def hint(self, message: str) -> None:
        """Suggest a better way to read an input that may well be fine as it is."""
        self.add(Notice("hint", message, severity="hint"))

    def advise(self, code: str, message: str) -> None:
        """Suggest what to do about an answer. It shows only in the recap and the report."""
        self.add(Notice(code, message, severity="advice"))

    def add(self, notice: Notice) -> None:
        """Record a notice, unless the same one has been recorded already."""
        if notice in self.notices:
            return
        self.notices.append(notice)
        if notice.severity == "warning" and (code := notice.code) not in self.allowed:
            if code.startswith(STOPS):
                raise InputError(notice.message, f"--allow {code} goes on regardless")
            if self.strict:
                raise InputError(
                    notice.message,
                    f"--strict makes this warning ({code}) an error, and --allow {code} accepts it",
                )
            self.announce(notice)

    def announce(self, warning: Notice) -> None:
        """Show a warning that `--allow` did not name. A plain journal shows nothing."""

    @contextmanager
    def stage(self, name: str, goes_on: bool = False) -> Iterator[None]:
        """Time one of the run's steps, such as `read` or `solve`. Stages do not nest.

        Set `goes_on` if the same step will be resumed later, so that only its total is shown.
        """
        start = time.perf_counter()
        try:
            yield
        finally:
            self.timings[name] = self.timings.get(name, 0.0) + time.perf_counter() - start

    def progress(self, done: float) -> None:
        """Report what fraction of the current stage is done."""
