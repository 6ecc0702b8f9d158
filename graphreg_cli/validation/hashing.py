"""Random numbers that depend on a node's id alone, so that the order of the input has no say."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.graph import Graph
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.far import by_rows

HASH_LIMIT = 2**62
"""The hashes are spread evenly from 0 up to this."""


def id_hashes(graph: Graph, nodes: Ints, random_seed: int) -> Ints:
    return _hashed(random_seed, graph.ids_of(nodes))


def all_id_hashes(graph: Graph, random_seed: int = 0) -> Ints:
    return by_rows(partial(_hashed, random_seed), graph.ids)


def moment_hashes(hashes: Ints, times: Floats | float) -> Ints:
    """For nodes that have these hashes, at these times."""
    mixed = _mixed(hashes.view(np.uint64) ^ _mixed(np.atleast_1d(times + 0.0).view(np.uint64)))
    return np.asarray(mixed.view(np.int64) & (HASH_LIMIT - 1))


def _hashed(random_seed: int, ids: pa.Array) -> Ints:
    """Each pass takes eight more bytes of every id that has any left."""
    _, offsets, characters = ids.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(ids) + 1, 8 * ids.offset)
    padded = bytes(characters[bounds[0] : bounds[-1]] if characters else b"") + bytes(8)
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    starts = bounds[:-1] - bounds[0]
    lengths = np.diff(bounds)
    hashes = _mixed(_mixed(np.array([random_seed % 2**64], np.uint64)) + lengths.view(np.uint64))
    rows = np.arange(len(ids))
    for done in range(0, lengths.max(initial=0), 8):
        rows = rows[lengths[rows] > done]
        excess = 8 * np.maximum(done + 8 - lengths[rows], 0).view(np.uint64)
        hashes[rows] = _mixed(hashes[rows] ^ (words[starts[rows] + done] << excess))
    return np.asarray(hashes.view(np.int64) & (HASH_LIMIT - 1))


def _mixed(x: Any) -> Any:
    """One step of the SplitMix64 generator (Steele, Lea and Flood, 2014)."""
    x = x + 0x9E3779B97F4A7C15
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    return x ^ x >> 31
