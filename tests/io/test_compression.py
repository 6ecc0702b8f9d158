"""Compressed files are read to their last byte, or refused."""

import bz2
import gzip
import lzma
import zlib
from functools import partial

import pyarrow as pa
import pytest

from graphreg_cli.errors import InputError
from graphreg_cli.io.source import open_file

FIRST, SECOND = b"".join(b"%d,x\n" % n for n in range(60_000)), b"x,y\ny,z\n"
SKIPPABLE = b"\x50\x2a\x4d\x18\x04\0\0\0note"


def hadoop(data, codec):
    packed = pa.compress(data, codec, asbytes=True)
    return len(data).to_bytes(4) + len(packed).to_bytes(4) + packed


PACKERS = {
    "gz": partial(gzip.compress, compresslevel=1),
    "bz2": bz2.compress,
    "xz": partial(lzma.compress, preset=0),
    "zst": partial(pa.compress, codec="zstd", asbytes=True),
    "lz4": partial(pa.compress, codec="lz4", asbytes=True),
    "deflate": zlib.compress,
    "snappy": partial(hadoop, codec="snappy"),
    "spark.lz4": partial(hadoop, codec="lz4_raw"),
}


@pytest.fixture
def unpacked(write):
    def unpack(suffix, content):
        with open_file(str(write(f"edges.{suffix}", content))) as source:
            return source.whole()

    return unpack


@pytest.mark.parametrize("suffix", PACKERS)
def test_joined_streams_are_all_read(unpacked, suffix):
    gap = SKIPPABLE if suffix in ("zst", "lz4") else bytes(4)
    if suffix in ("gz", "deflate"):  # these formats have no padding
        gap = b""
    first, empty, second = map(PACKERS[suffix], (FIRST, b"", SECOND))
    if suffix in ("snappy", "spark.lz4"):
        empty = b""
    start = gap if gap == SKIPPABLE else b""
    assert unpacked(suffix, start + first + gap + empty + second + gap) == FIRST + SECOND


@pytest.mark.parametrize("suffix", PACKERS)
def test_damage_after_a_sound_stream_is_an_error(unpacked, suffix):
    sound = PACKERS[suffix](SECOND)
    cuts = [sound[:end] for end in range(1, len(sound))]
    for tail in [*cuts, b"a,b\n", b"?" + sound[1:]]:
        with pytest.raises(InputError, match="cut short or damaged"):
            unpacked(suffix, sound + tail)


@pytest.mark.parametrize("suffix", ["snappy", "spark.lz4"])
def test_a_block_that_holds_less_than_it_claims(unpacked, suffix):
    with pytest.raises(InputError, match="less than it claims"):
        unpacked(suffix, (99).to_bytes(4) + PACKERS[suffix](SECOND)[4:])
