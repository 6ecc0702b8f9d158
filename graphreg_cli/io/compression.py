"""Recognises compressed data by how it starts, and unpacks all of it or raises an error."""

import bz2
import lzma
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    # Either of the next two may start with a frame that holds no data.
    "lz4": rb"([P-_]\*M\x18.*?)?\x04\x22M\x18",
    "zstd": rb"[P-_]\*M\x18|\x28\xb5\x2f\xfd",
    "zip": rb"PK\x03\x04",
}
_HADOOP = {".deflate": rb"x[\x01\x5e\x9c\xda]", ".snappy": rb"\0", ".lz4": rb"\0"}
"""Spark writes these with no signature, so the name must agree."""
_DECODERS = {"bzip2": bz2.BZ2Decompressor, "xz": lzma.LZMADecompressor}
_PIECE_BYTES = 1 << 18


def compression_of(start: bytes, suffix: str) -> str | None:
    if suffix in _HADOOP and re.match(_HADOOP[suffix], start):
        return f"hadoop-{suffix[1:]}"
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start, re.S)), None)


def unpacker(packed: Any, compression: str) -> Any:
    """A function that takes a size and gives some more bytes, or none at the end."""
    codec = compression.removeprefix("hadoop-")
    if codec in _DECODERS:
        pieces = _streams(packed, _DECODERS[codec])
    elif compression in ("hadoop-snappy", "hadoop-lz4"):
        pieces = _hadoop_blocks(packed, codec.replace("lz4", "lz4_raw"))
    else:
        return pa.input_stream(packed, codec.replace("deflate", "gzip")).read
    return lambda _: next(filter(None, pieces), b"")


def _streams(packed: Any, new_decoder: Any) -> Iterator[bytes]:
    """One stream after another, with only zeros between them and after them.

    Arrow has no xz, and fails on an empty bzip2 stream among others. `bz2.open` and `lzma.open`
    stop in silence at padding or at a later stream that is damaged.
    """
    data = b""
    while data := data or packed.read(_PIECE_BYTES):
        if data := data.lstrip(b"\0"):
            decoder = new_decoder()
            while not decoder.eof:
                if decoder.needs_input and not (data := data or packed.read(_PIECE_BYTES)):
                    raise EOFError("it ends inside a stream")
                yield decoder.decompress(data, _PIECE_BYTES)
                data = decoder.unused_data


def _hadoop_blocks(packed: Any, codec: str) -> Iterator[bytes]:
    """Each block is its size, its packed size and its data."""
    while head := packed.read(4):
        if head == bytes(4):
            continue
        size = int.from_bytes(head)
        length = int.from_bytes(packed.read(4))
        if not size or max(size, length) >> 24 or len(data := packed.read(length)) < length:
            raise EOFError("a block is not of the size that it claims")
        # Arrow pads a short block in silence. A full one does not fit in less room.
        with suppress(OSError, pa.ArrowInvalid):
            pa.decompress(data, size - 1, codec)
            raise EOFError("a block holds less than it claims")
        yield pa.decompress(data, size, codec, asbytes=True)
