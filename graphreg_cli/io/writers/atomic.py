"""Output files that appear whole or not at all."""

import hashlib
import io
import os
import secrets
import signal
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from graphreg_cli.errors import GraphregError, UsageError

STANDARD_STREAM = "-"
_DESCRIPTOR_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")


class Destination:
    """A file, written beside its target and renamed over it; or a stream, written directly."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.target = Path(os.path.realpath(path))
        self.is_stream = path == STANDARD_STREAM or _is_stream(path)
        self.checksum: str | None = None
        self._draft: Path | None = None

    def check(self) -> None:
        """Refuse now what would otherwise fail after the work is done."""
        if self.path == STANDARD_STREAM:
            return
        try:
            self._probe()
        except OSError as error:
            raise UsageError(
                f"cannot write {self.path}: {error.strerror}; choose a folder that you can write to"
            ) from error
        finally:
            self.discard()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._explained(), self._open() as file:
            hashed = _Hashed(file)
            yield cast(BinaryIO, hashed)
            if not self.is_stream:
                os.fsync(file.fileno())  # else a crash could leave the new name on no data
        self.checksum = f"sha256:{hashed.digest.hexdigest()}"

    def publish(self) -> None:
        if self._draft:
            with self._explained():
                self._draft.replace(self.target)
            self._draft = None

    def discard(self) -> None:
        if self._draft:
            with suppress(OSError):
                self._draft.unlink()
            self._draft = None

    def _probe(self) -> None:
        if self.path.endswith(os.sep) or self.target.is_dir():
            raise UsageError(f"cannot write {self.path}: it is a folder; name a file")
        if (self.is_stream or self.target.exists()) and not os.access(self.path, os.W_OK):
            raise UsageError(f"cannot write {self.path}: it is read-only; name another file")
        if not self.is_stream:
            self._new_draft().close()

    def _open(self) -> io.FileIO:
        if self.path == STANDARD_STREAM:
            return io.FileIO(1, "w", closefd=False)
        return io.FileIO(self.path, "a") if self.is_stream else self._new_draft()

    def _new_draft(self) -> io.FileIO:
        self.discard()
        self._draft = self.target.with_name(f".graphreg-{secrets.token_hex(8)}.tmp")
        file = io.FileIO(self._draft, "x")
        with suppress(OSError):  # a new file, or one that we may not give away
            old = self.target.stat()
            self._draft.chmod(stat.S_IMODE(old.st_mode))
            if sys.platform != "win32":
                os.chown(self._draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        return file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            name = "the standard output" if self.path == STANDARD_STREAM else self.path
            raise GraphregError(f"cannot write {name}: {error.strerror or error}") from error


class Outputs(dict[str, Destination]):
    """A run's destinations, by the option that names each. Unpublished drafts vanish on exit."""

    def __init__(
        self, paths: Mapping[str, str | Destination | None], inputs: Iterable[str | None]
    ) -> None:
        taken = {_identity(path, 0): "an input" for path in inputs if path}
        for flag, path in paths.items():
            if path is None:
                continue
            self[flag] = destination = Destination(path) if isinstance(path, str) else path
            identity = _identity(destination.path, 1)
            if identity is not None and identity in taken:
                raise UsageError(
                    f"{flag} {destination.path} is also {taken[identity]}; name another file"
                )
            taken[identity] = f"the file for {flag}"
            destination.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def discard(self) -> None:
        for destination in self.values():
            destination.discard()

    def publish(self) -> None:
        """Rename every draft as one step, so that an output and its summary belong together."""
        files = [destination for destination in self.values() if not destination.is_stream]
        with _undisturbed(files[-1].target.parent) if files else ExitStack():
            for destination in files:
                destination.publish()


class _Hashed(io.RawIOBase):
    def __init__(self, file: io.FileIO) -> None:
        self.file = file
        self.digest = hashlib.sha256()
        self.written = 0

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self.file.isatty()

    def tell(self) -> int:
        return self.written

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        self.digest.update(whole)
        while rest:
            rest = rest[self.file.write(rest) or 0 :]
        self.written += len(whole)
        return len(whole)


@contextmanager
def _undisturbed(folder: Path) -> Iterator[None]:
    """Hold off other runs that publish in this folder, and our own signals."""
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some file systems have no locks; each rename is still atomic
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        with suppress(ValueError):  # only the main thread gets signals
            for number in (signal.SIGINT, signal.SIGTERM):
                held.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield


def _is_stream(path: str) -> bool:
    """A device, a FIFO or an open descriptor, none of which may be renamed over."""
    with suppress(OSError):
        mode = Path(path).stat().st_mode
        return not stat.S_ISREG(mode) or str(Path(path).parent) in _DESCRIPTOR_FOLDERS
    return False


def _identity(path: str, standard_descriptor: int) -> object:
    """Equal for two names of one file. None for a device, which many may share."""
    try:
        found = os.fstat(standard_descriptor) if path == STANDARD_STREAM else Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    shared = stat.S_ISCHR(found.st_mode) or stat.S_ISSOCK(found.st_mode)
    return None if shared else (found.st_dev, found.st_ino)
