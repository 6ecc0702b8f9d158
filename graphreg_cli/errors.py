"""The failures that a user can act on. Each has a stable code and an exit status."""

import re
import signal
import sys
from importlib.util import find_spec

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, line separators, changes of writing direction, and lone surrogates."""
_OUT_OF_MEMORY = re.compile(
    "failed to map segment|Cannot allocate memory|can't start new thread|bad_alloc"
)
"""The ways in which native code says that memory has run out."""


class GraphregError(Exception):
    """The job could not finish, because of a full disk or too little memory, say."""

    code = "failed"
    exit_status = 1


class UsageError(GraphregError, ValueError):
    """The options contradict each other, or one is out of range."""

    code = "usage"
    exit_status = 2


class InputError(GraphregError, ValueError):
    """A file, or data in memory, cannot be used. It prints as `path, line 7: cause; remedy`."""

    code = "bad-input"
    exit_status = 3

    def __init__(
        self, cause: str, remedy: str = "", path: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, remedy, path, line)
        self.cause, self.remedy, self.path, self.line = cause, remedy, path, line

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.path, self.line and f"line {self.line}") if part)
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
    """A warning from the Python API. Its `code` is the one in the summary, and never changes."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Stopped(BaseException):
    """A signal arrived. This is not an Exception, so that no handler swallows it."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def require_extra(option: str, extra: str, *modules: str) -> None:
    """Refuse an option whose optional libraries are not installed."""
    for module in modules:
        if not find_spec(module):
            raise GraphregError(f"{option} needs {module}; install graphreg with its {extra} extra")


def explain(cause: BaseException) -> GraphregError:
    """Turn any failure into an error with a message, a code and an exit status."""
    match cause:
        case GraphregError():
            return cause
        case Stopped(signal_number=number):
            code = "interrupted" if number == signal.SIGINT else "terminated"
            return _error(code, code, 128 + number)
        case BrokenPipeError():
            return _error("the reader closed the pipe", "pipe-closed", 141)
        case _ if _is_out_of_memory(cause):
            return _error(
                "out of memory; give the job more, or fewer edges or classes", "memory", 1
            )
        case OSError():
            return GraphregError(str(cause))
    message = f"{type(cause).__name__}: {cause}; this is a bug, and --verbose shows where"
    return _error(message, "internal", 1)


def _is_out_of_memory(cause: BaseException) -> bool:
    if isinstance(cause, SystemError) and sys.platform != "win32":
        import resource

        # Under `ulimit -v`, a library that cannot allocate may fail without saying why.
        return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    message = f"{cause} {cause.__context__}"
    return isinstance(cause, MemoryError) or bool(_OUT_OF_MEMORY.search(message))


def _error(message: str, code: str, exit_status: int) -> GraphregError:
    error = GraphregError(message)
    error.code, error.exit_status = code, exit_status
    return error


def escaped(text: str) -> str:
    """A user's text, with an escape for each character that could control a terminal."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(text: str, longest: int = 120) -> str:
    """Shorten a text in the middle, since long ids such as URLs tend to differ at either end."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def amount(number: float, digits: int = 3, sign: str = "") -> str:
    """In any unit, to so many significant digits."""
    return f"{float(f'{number:.{digits}g}'):{sign}z,.12g}"


def shown(cell: str) -> str:
    """Text from a file, quoted, escaped and shortened for a one-line message."""
    return repr(clipped(cell, 80))
