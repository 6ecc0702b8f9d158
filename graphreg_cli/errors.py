"""The failures that a user can act on. Each has a stable code and an exit status."""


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
