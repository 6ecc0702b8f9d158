"""A file or a pipe, read once from start to end: checksummed, decompressed and decoded."""

import codecs
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from graphreg_cli.errors import GraphregError, InputError
from graphreg_cli.io.compression import compression_of, unpacker
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.text import BYTE_ORDER_MARK
from graphreg_cli.runtime import limits

if TYPE_CHECKING:
    from graphreg_cli.io.objects import Spelling

BLOCK_BYTES = 4 << 20
MODEL_INDEX = "graphreg-model.json"
"""The first member of the zip that a model is saved as."""

_MARK = BYTE_ORDER_MARK.encode()


@contextmanager
def as_input_error(cause: str, remedy: str) -> Iterator[None]:
    """Around a library's parser: on a damaged file it may raise any exception at all."""
    try:
        yield
    except (GraphregError, MemoryError):
        raise
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{cause} ({detail})", remedy) from error


def not_read(kind: str) -> InputError:
    return InputError(
        f"this looks like {kind}, which is not a format that graphreg reads",
        "export it as delimited text, xlsx, Parquet, JSON Lines, GraphML, GEXF, GML, Pajek,"
        " Matrix Market, SIF, .npy or .npz, which may be compressed once or be alone in a zip",
    )


def is_model(path: object) -> bool:
    """A pipe is never one, since looking would use up its start."""
    if not isinstance(path, str) or not os.path.isfile(path):  # noqa: PTH113
        return False
    with reported_under(path), opened(path) as file:
        return file.read(100).startswith(MODEL_INDEX.encode(), 30)  # after a zip's first header


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * packed):
        cause = f"it unpacks to over {limits.EXPANSION_RATIO} times its size, which is the limit"
        raise InputError(cause, "if the file is sound, store it uncompressed")


class _Stream(io.RawIOBase):
    """Adds a look ahead, which a pipe lacks. A read is short only at the end."""

    def __init__(self, fetch: Callable[[int], bytes]) -> None:
        self.fetch, self.ahead, self.position = fetch, b"", 0

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        while len(self.ahead) < size and (more := self.fetch(size - len(self.ahead))):
            self.ahead += more
        return self.ahead[:size]

    def read(self, size: int = -1, /) -> bytes:
        """Without a size, this gives one block."""
        data = self.peek(BLOCK_BYTES if size < 0 else size)
        self.ahead = self.ahead[len(data) :]
        self.position += len(data)
        return data


class Source:
    """The content of one input. `-` is standard input."""

    def __init__(self, path: str, file: io.BufferedReader, progress: Callable[[float], None]):
        self.path = path
        self.name = display_name(path)
        self.suffix = PurePath(re.sub(r"\.(gz|bz2|xz|zst|lz4|zip)$", "", path.lower())).suffix
        self._file, self._progress = file, progress
        self.size = os.fstat(file.fileno()).st_size
        self._digest = hashlib.sha256()
        self._raw = self._content = _Stream(self._take)
        self.compression = compression_of(self._raw.peek(512), PurePath(path.lower()).suffix)
        with self._unpacking():
            if self.compression == "zip":
                self._content = _Stream(self._unzipped().read)
            elif self.compression:
                self._content = _Stream(unpacker(self._raw, self.compression))

    def peek(self, size: int) -> bytes:
        with self._unpacking():
            return self._content.peek(size)

    def opening(self) -> bytes:
        """Enough of the start to tell the format by."""
        return self.peek(1 << 14).removeprefix(_MARK)

    def blocks(self) -> Iterator[bytes]:
        with self._unpacking():
            yield from iter(self._content.read, b"")

    def whole(self) -> bytes:
        """For the formats that cannot be streamed."""
        content = io.BytesIO()
        for block in self.blocks():
            content.write(block)
            self.check_expansion()
        return content.getvalue()

    def check_expansion(self) -> None:
        """For a reader that keeps all that it has read."""
        check_expansion(self._raw.position, self._content.position)

    def utf8(self, encoding: str | None) -> Iterator[bytes]:
        """The text in pieces. UTF-8 passes through unchecked, as the parser checks it."""
        pieces = self.blocks()
        with as_input_error(f"the text is not {encoding}", "name its true encoding"):
            if encoding and codecs.lookup(encoding).name != "utf-8":
                pieces = map(str.encode, codecs.iterdecode(pieces, encoding))
            yield next(pieces, b"").removeprefix(_MARK)
            yield from pieces

    def utf8_between(self, encoding: str | None, start: int, stop: int) -> Iterator[bytes]:
        """Some of the bytes of `utf8`, from a file that is not a pipe."""
        if start and not self.compression and not encoding:
            self._file.seek(start + len(_MARK) * (self.peek(len(_MARK)) == _MARK))
            for place in range(start, stop, BLOCK_BYTES):
                yield self._file.read(min(BLOCK_BYTES, stop - place))
            return
        place = 0  # there is no way into the middle but from the start
        for piece in self.utf8(encoding):
            yield piece[max(0, start - place) : stop - place]
            if (place := place + len(piece)) >= stop:
                return

    def identify(self, reading: Reading) -> Reading:
        """Add this file's path, checksum and compression. Nothing can be read afterwards."""
        while self._raw.read():  # what follows the compressed data
            pass
        checksum = f"sha256:{self._digest.hexdigest()}"
        return replace(reading, path=self.path, checksum=checksum, compression=self.compression)

    def _take(self, size: int) -> bytes:
        try:
            data = self._file.read(size)
        except OSError as error:
            raise _unreadable(error) from error
        self._digest.update(data)
        if self.size:
            self._progress(min(1.0, (self._raw.position + len(data)) / self.size))
        return data

    def _unpacking(self) -> Any:
        cause = f"the {self.compression} stream is cut short or damaged, or other bytes follow it"
        return as_input_error(cause, "download or compress the file again")

    def _unzipped(self) -> Any:
        """The one file in an archive. A workbook or an .npz is itself a zip, and stays one."""
        import zipfile

        packed = b"".join(iter(self._raw.read, b""))
        archive = zipfile.ZipFile(io.BytesIO(packed))
        check_expansion(len(packed), sum(file.file_size for file in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
        if MODEL_INDEX in names:
            raise InputError("this is a saved model", "apply it with graphreg predict MODEL")
        workbook = "xl/workbook.xml" in names
        if workbook or all(name.endswith(".npy") for name in names):
            self.compression = None
            self.suffix = ".xlsx" if workbook else ".npz"
            return io.BytesIO(packed)
        if len(names) != 1:
            raise not_read(f"a zip of {len(names)} files")
        self.suffix = PurePath(names[0].lower()).suffix
        return archive.open(names[0])


@dataclass(frozen=True, eq=False)
class InMemory:
    """Data that a Python caller holds, in the place of a file. It is never written to."""

    name: str
    format: str
    """frame, networkx, matrix, or vector for a label a node."""
    content: Any
    ids: "Spelling"
    classes: "Spelling"
    row_ids: list[Any] = field(default_factory=list)
    """Those of a matrix of edges, if its rows are not simply numbered."""

    def identify(self, reading: Reading) -> Reading:
        return reading


@contextmanager
def open_file(path: str, progress: Callable[[float], None] = lambda _: None) -> Iterator[Source]:
    """Bad input met inside the block is reported under this file's name."""
    with reported_under(path), opened(path) as file:
        yield Source(path, file, progress)


def opened(path: str) -> io.BufferedReader:
    try:
        return open(0 if path == "-" else path, "rb", closefd=path != "-")
    except OSError as error:
        raise _unreadable(error) from error


@contextmanager
def open_source(
    path: str | InMemory, progress: Callable[[float], None] = lambda _: None
) -> Iterator[Source | InMemory]:
    opening = nullcontext(path) if isinstance(path, InMemory) else open_file(path, progress)
    with reported_under(path), opening as source:
        yield source


@contextmanager
def reported_under(path: str | InMemory) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not error.cause.startswith(f"{display_name(path)}: "):  # a warning, under --strict
            error.path = error.path or display_name(path)
        raise


def display_name(path: str | InMemory) -> str:
    if isinstance(path, InMemory):
        return path.name
    return "standard input" if path == "-" else path


def _unreadable(error: OSError) -> InputError:
    return InputError(f"cannot be read: {error.strerror}", "check the path and its permissions")
