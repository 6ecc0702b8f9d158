"""The failures that a user can act on. Each has a stable code and an exit status."""

import re
import signal
import sys

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NO_ROOM = re.compile(
    "failed to map segment|Cannot allocate memory|can't start new thread|bad_alloc"
)
"""How native code says that memory has run out."""


class GraphregError(Exception):
    """The job could not finish: a full disk, too little memory."""

    code = "failed"
    exit_status = 1


class UsageError(GraphregError, ValueError):
    """The options contradict each other, or one is out of range."""

    code = "usage"
    exit_status = 2


class InputError(GraphregError, ValueError):
    """A file, or data passed in, cannot be used. Reads `path, line 7: cause; remedy`."""

    code = "bad-input"
    exit_status = 3

    def __init__(
        self, cause: str, remedy: str = "", path: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, remedy, path, line)
        self.cause, self.remedy, self.path, self.line = cause, remedy, path, line

    def __str__(self) -> str:
        place = [self.path, self.line and f"line {self.line}"]
        where = ", ".join(part for part in place if part)
        what = "; ".join(filter(None, (self.cause, self.remedy)))
        return f"{where}: {what}" if where else what


class NotConvergedError(GraphregError):
    """A solve stopped short of its tolerance."""

    code = "not-converged"
    exit_status = 4

    def __init__(self, message: str, solver: dict[str, object]) -> None:
        super().__init__(message, solver)
        self.message, self.solver = message, solver

    def __str__(self) -> str:
        return self.message


class TooManyChangesError(GraphregError):
    """Two results differ by more than `max_changed` allows."""

    code = "too-many-changes"
    exit_status = 5


class GraphregWarning(UserWarning):
    """How the Python API raises a warning. `code` is the one in the summary, and never changes."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Stopped(BaseException):
    """A signal arrived. Not an Exception, so that nothing swallows it on its way out."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def explain(cause: BaseException) -> GraphregError:
    """Any ending, in the terms that the user and the summary are given."""
    match cause:
        case GraphregError():
            return cause
        case Stopped(signal_number=number):
            code = "interrupted" if number == signal.SIGINT else "terminated"
            return _ending(code, code, 128 + number)
        case BrokenPipeError():
            return _ending("the reader closed the pipe", "pipe-closed", 141)
        case _ if _is_lack_of_room(cause):
            return _ending(
                "out of memory; give the job more, or fewer edges or classes", "memory", 1
            )
        case OSError():
            return GraphregError(str(cause))
    message = f"{type(cause).__name__}: {cause}; this is a bug, and --verbose shows where"
    return _ending(message, "internal", 1)


def _is_lack_of_room(cause: BaseException) -> bool:
    if isinstance(cause, SystemError) and sys.platform != "win32":
        import resource

        # Under `ulimit -v`, a library that cannot allocate may fail without saying why.
        return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    said = f"{cause} {cause.__context__}"
    return isinstance(cause, MemoryError) or bool(_NO_ROOM.search(said))


def _ending(message: str, code: str, exit_status: int) -> GraphregError:
    error = GraphregError(message)
    error.code, error.exit_status = code, exit_status
    return error


def escaped(text: str) -> str:
    """Users' text, with whatever could steer a terminal or break a line spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, longest: int = 120) -> str:
    """Long ids, such as URLs, tend to differ at either end."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def shown(cell: str) -> str:
    """Text from a file, fit for a one-line message: quoted, escaped and cut short."""
    return repr(clipped(cell, 80))
