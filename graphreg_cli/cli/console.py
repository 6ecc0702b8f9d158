"""What people see. Data goes to stdout; all else goes to stderr, and only a terminal gets chat."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from graphreg_cli.errors import escaped
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import Journal, Notice

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {"error": "1;31", "warning": "1;33"}
_DOING = {
    "read": "reading",
    "build": "building the graph",
    "solve": "solving",
    "compare": "comparing",
    "report": "drawing the report",
    "write": "writing",
}


def show(text: str) -> None:
    """Write a command's answer to stdout, as UTF-8 whatever the locale."""
    from graphreg_cli.io.writers.atomic import STANDARD_STREAM, Destination

    with Destination(STANDARD_STREAM).open() as stdout:
        stdout.write(f"{text}\n".encode(errors="backslashreplace"))


def tell(message: str, kind: str | None = None) -> None:
    """One line on stderr. A closed or full stderr must not fail the run."""
    if kind and on_terminal() and not os.environ.get("NO_COLOR"):
        kind = f"\x1b[{_COLOURS[kind]}m{kind}\x1b[0m"
    prefix = f"graphreg: {kind}: " if kind else ""
    with suppress(OSError):
        if sys.__stderr__:
            print(prefix + escaped(message), file=sys.__stderr__, flush=True)


def on_terminal() -> bool:
    return bool(sys.__stderr__ and sys.__stderr__.isatty())


class Console(Journal):
    """A journal that also speaks: warnings as they arise, and progress on a terminal."""

    def __init__(self, options: Running, quiet: bool, verbose: bool) -> None:
        super().__init__(options.strict, options.allow)
        self.quiet, self.verbose = quiet, verbose
        self._bar: Progress | None = None
        self._untold: dict[str, float] = {}
        self._has_compiled = False

    def announce(self, warning: Notice) -> None:
        if not self.quiet:
            with self._above_the_bar():
                tell(f"{warning.message} [{warning.code}]", "warning")

    def compiling(self, kept: bool) -> None:
        if not self._has_compiled:
            self._has_compiled = True
            later = "later runs reuse it" if kept else "set NUMBA_CACHE_DIR to a folder to keep it"
            with self._above_the_bar():
                self.recap([f"Compiling code for this machine, which takes some seconds; {later}"])

    @contextmanager
    def _above_the_bar(self) -> Iterator[None]:
        if bar := self._bar:
            bar.stop()
        yield
        if bar and bar is self._bar:  # another thread may have ended the stage
            bar.start()

    def recap(self, lines: Iterable[str]) -> None:
        if self.verbose or (on_terminal() and not self.quiet):
            for line in (*lines, *(f"Hint: {hint}" for hint in self.remarks)):
                tell(line)

    @contextmanager
    def stage(self, name: str, goes_on: bool = False) -> Iterator[None]:
        # A bar would be drawn over by rows that go to the same terminal.
        if on_terminal() and not self.quiet and not (name == "write" and os.isatty(1)):
            self._bar = _started_bar(_DOING.get(name, name))
        try:
            with super().stage(name):
                yield
        finally:
            self.close()
        self._untold[name] = self.timings[name]
        if self.verbose and not goes_on:
            for step, seconds in self._untold.items():
                tell(f"{step}: {seconds:.2f} s")
            self._untold.clear()

    def progress(self, done: float) -> None:
        if bar := self._bar:
            bar.update(bar.task_ids[0], total=1, completed=min(done, 0.999))

    def close(self) -> None:
        """Take down the bar, and give the terminal its cursor back."""
        bar, self._bar = self._bar, None
        if bar:
            bar.stop()


def _started_bar(doing: str) -> "Progress":
    from rich import console, progress

    columns: tuple[Any, ...] = (
        progress.TextColumn(doing),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    terminal = console.Console(file=sys.__stderr__)
    bar = progress.Progress(
        *columns,
        console=terminal,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=terminal.is_dumb_terminal,
    )
    bar.add_task(doing, total=None)
    bar.start()
    return bar
