"""What people see. Data goes to stdout and all else to stderr. Only a terminal gets progress."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from graphreg_cli.errors import escaped
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import Journal, Notice

_COLOURS = {"error": "1;31", "warning": "1;33"}
_DOING = {
    "read": "reading",
    "embed": "embedding the texts",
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
    """Print one line on stderr. A closed or full stderr must not fail the run."""
    if kind and on_terminal() and not os.getenv("NO_COLOR"):
        kind = f"\x1b[{_COLOURS[kind]}m{kind}\x1b[0m"
    prefix = f"graphreg: {kind}: " if kind else ""
    with suppress(OSError):
        if sys.__stderr__:
            print(prefix + escaped(message), file=sys.__stderr__, flush=True)


def on_terminal() -> bool:
    return os.isatty(2)


class Console(Journal):
    """A journal that also prints: each warning as it arises, and progress on a terminal."""

    _bar: Any = None
    """rich's `Progress` for the current stage. rich is imported only if there is a terminal."""
    _has_compiled = False

    def __init__(self, options: Running, quiet: bool, verbose: bool) -> None:
        super().__init__(options.strict, options.allow)
        self.quiet, self.verbose = quiet, verbose
        self._untold: dict[str, float] = {}
        """The timings that --verbose has yet to print."""

    def announce(self, warning: Notice) -> None:
        if not self.quiet:
            self._tell(f"{warning.message} [{warning.code}]", "warning")

    def compiling(self, cached: bool) -> None:
        later = "later runs reuse it" if cached else "set NUMBA_CACHE_DIR to a folder to keep it"
        if self._is_talkative and not self._has_compiled:
            self._tell(f"Compiling code for this machine, which takes some seconds; {later}")
        self._has_compiled = True

    def recap(self, lines: Iterable[str]) -> None:
        """Print a few lines about the finished run, and then the hints and the advice."""
        if self._is_talkative:
            for line in (*lines, *(f"Hint: {remark}" for remark in self.remarks)):
                tell(line)

    @property
    def _is_talkative(self) -> bool:
        return self.verbose or (on_terminal() and not self.quiet)

    def _tell(self, message: str, kind: str | None = None) -> None:
        """Print a line above the progress bar."""
        if bar := self._bar:
            bar.stop()
        tell(message, kind)
        if bar and bar is self._bar:  # Another thread may have ended the stage meanwhile.
            bar.start()

    @contextmanager
    def stage(self, name: str, goes_on: bool = False) -> Iterator[None]:
        # Rows that are written to the same terminal would overwrite a bar.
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
            bar.update(0, total=1, completed=min(done, 0.999))

    def close(self) -> None:
        """Remove the progress bar, and give the terminal its cursor back."""
        bar, self._bar = self._bar, None
        if bar:
            bar.stop()


def _started_bar(doing: str) -> Any:
    from rich import console, progress

    terminal = console.Console(file=sys.__stderr__)
    bar = progress.Progress(
        doing,
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=terminal,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=terminal.is_dumb_terminal,
    )
    bar.add_task(doing, total=None)
    bar.start()
    return bar
