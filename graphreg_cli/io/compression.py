"""Unpacking that accounts for every byte.

Python's `bz2.open` and `lzma.open` take a later stream that they cannot read for the file's end.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "zip": rb"PK\x03\x04",
}
_SKIPPABLE = rb"[\x50-\x5f]\x2a\x4d\x18"
"""A frame of zstd or lz4 that holds no data."""
_HADOOP = {".deflate": rb"x[\x01\x5e\x9c\xda]", ".snappy": rb"\0", ".lz4": rb"\0"}
"""Spark writes these with no signature, so the name must agree."""
_PIECE_BYTES = 1 << 18


def compression_of(peek: Callable[[int], bytes], suffix: str) -> str | None:
    start = peek(10)
    if re.match(_SKIPPABLE, start):
        skipped = 8 + min(int.from_bytes(start[4:8], "little"), _PIECE_BYTES)
        return "lz4" if re.match(SIGNATURES["lz4"], peek(skipped + 4)[skipped:]) else "zstd"
    if suffix in _HADOOP and re.match(_HADOOP[suffix], start):
        return f"hadoop-{suffix[1:]}"
    return next((name for name, pattern in SIGNATURES.items() if re.match(pattern, start)), None)


def unpacker(packed: Any, compression: str) -> Callable[[int], bytes]:
    """A function that gives at least so many more bytes, or all that are left."""
    import bz2
    import lzma

    if compression in ("zstd", "lz4"):
        read: Callable[[int], bytes]
        read = pa.CompressedInputStream(pa.PythonFile(packed, "r"), compression).read
        return read
    decoders: dict[str, Callable[[], Any]] = {
        "gzip": partial(zlib.decompressobj, 16 + zlib.MAX_WBITS),
        "hadoop-deflate": zlib.decompressobj,
        "bzip2": bz2.BZ2Decompressor,
        "xz": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
    }
    if compression in decoders:
        pieces = _streams(packed, decoders[compression])
    else:
        pieces = _hadoop_blocks(packed, "snappy" if "snappy" in compression else "lz4_raw")

    def fetch(size: int) -> bytes:
        taken = []
        while size > 0 and (piece := next(pieces, b"")):
            taken.append(piece)
            size -= len(piece)
        return b"".join(taken)

    return fetch


def _streams(packed: Any, new_decoder: Callable[[], Any]) -> Iterator[bytes]:
    """One stream after another, with only zeros between them and after them."""
    data = b""
    while data := data or packed.read(_PIECE_BYTES):
        if not (data := data.lstrip(b"\0")):
            continue
        decoder = new_decoder()
        while not decoder.eof:
            piece = decoder.decompress(data, _PIECE_BYTES)
            data = getattr(decoder, "unconsumed_tail", b"")  # the others keep it themselves
            if piece:
                yield piece
            elif not decoder.eof and not (data := data or packed.read(_PIECE_BYTES)):
                raise EOFError("it ends inside a stream")
        data = decoder.unused_data


def _hadoop_blocks(packed: Any, codec: str) -> Iterator[bytes]:
    """Each block is its size, its packed size and its data."""
    while head := packed.read(4):
        if head == bytes(4):
            continue
        size, length = int.from_bytes(head), int.from_bytes(packed.read(4))
        if not size or max(size, length) >> 24 or len(data := packed.read(length)) < length:
            raise EOFError("a block is not of the size that it claims")
        # Arrow pads a short block in silence. A full one does not fit in less room.
        with suppress(OSError, pa.ArrowInvalid):
            pa.decompress(data, size - 1, codec)
            raise EOFError("a block holds less than it claims")
        yield pa.decompress(data, size, codec, asbytes=True)
