"""Hashes depend on an id and the random seed alone, and are spread evenly."""

from dataclasses import replace

import numpy as np
from graphs import path
from scipy.stats import kstest

from graphreg_cli.runtime.arrays import texts
from graphreg_cli.validation.hashing import HASH_LIMIT, all_id_hashes, id_hashes


def test_a_hash_depends_on_the_whole_id_and_on_nothing_around_it():
    ids = ["", "a", "a\0", "ab", "12345678", "123456789", "123456780", "é" * 40, "é" * 39 + "e"]
    graph = replace(path(len(ids)), ids=texts(["before", *ids])[1:])
    found = all_id_hashes(graph)
    assert len({*found}) == len(ids)
    assert [id_hashes(graph, np.array([node]), 0)[0] for node in range(len(ids))] == found.tolist()
    assert not (found == all_id_hashes(graph, 1)).any()


def test_consecutive_ids_get_unrelated_hashes():
    found = all_id_hashes(path(20_000))
    assert kstest(found / HASH_LIMIT, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(found[1:] % 5, found[:-1] % 5)[0, 1]) < 0.03
