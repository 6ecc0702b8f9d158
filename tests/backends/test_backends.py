"""Each compiled kernel against its NumPy, SciPy or Arrow twin."""

import threading

import numpy as np
import pyarrow as pa
import pytest
from graphs import graph_of, random_graph
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from graphreg_cli.backends.numba import adjacency
from graphreg_cli.backends.numba import backend as compiled
from graphreg_cli.backends.numba.backend import NumbaBackend
from graphreg_cli.backends.scipy import ScipyBackend, components_of
from graphreg_cli.data import numbering
from graphreg_cli.data.ids import number_columns
from graphreg_cli.runtime import threads


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(adjacency, "ROWS_PER_PIECE", 37)
    monkeypatch.setattr(compiled, "NUMBERS_PER_PIECE", 500)


def twins(graph):
    return [kind(graph.weights, graph.directed) for kind in (ScipyBackend, NumbaBackend)]


@pytest.mark.parametrize("links", ["out", "in", "both"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("columns", "dtype"), [(1, np.float64), (3, np.float32), (19, np.float64)])
def test_products_and_degrees(links, directed, weighted, columns, dtype):
    graph, rng = random_graph(0, 300, 900, weighted, directed), np.random.default_rng(1)
    (left, right), (x, y) = rng.random((2, 300)), rng.normal(size=(2, 300, columns))
    w = graph.weights.toarray()
    w = {"out": w, "in": w.T, "both": w + w.T if directed else w}[links]
    expected = y - 0.7 * (left[:, None] * w * right) @ x
    for backend in twins(graph):
        plus = backend.put(y, dtype)
        product = backend.operator(links, left, right)(backend.put(x, dtype), -0.7, plus, plus)
        assert product.dtype == dtype
        assert backend.get(product) == pytest.approx(expected, abs=200 * float(np.finfo(dtype).eps))
        assert backend.degrees(links) == pytest.approx(w.sum(axis=1))


@pytest.mark.parametrize("columns", [1, 3, 40])
def test_block_arithmetic(columns):
    rng = np.random.default_rng(0)
    (x, y), a = rng.normal(size=(2, 300, columns)), rng.normal(size=columns)
    for backend in twins(random_graph(0, 300)):
        xs, ys = backend.put(x, np.float32), backend.put(y)
        assert backend.dots(ys, ys) == pytest.approx((y * y).sum(axis=0))
        backend.combine(a, xs, 2.0, ys)
        assert backend.get(ys) == pytest.approx(a * x + 2 * y, abs=1e-5)


@pytest.mark.parametrize("edges", [0, 1000, 2000, 9000, "a shuffled path"])
def test_components_are_scipys(edges):
    if edges == "a shuffled path":
        nodes = np.random.default_rng(0).permutation(2000)
        w = graph_of(nodes[:-1], nodes[1:]).weights
    else:
        w = random_graph(0, 2000, edges).weights
    assert np.array_equal(components_of(w), connected_components(w, directed=False)[1])


def test_pieces_run_on_every_thread_and_come_back_in_order(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", 3)
    all_three = threading.Barrier(3, timeout=60)

    def square(piece):
        all_three.wait()
        return piece**2

    assert threads.in_parallel(square, range(30)) == [piece**2 for piece in range(30)]


def test_a_helpers_failure_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", 2)
    caller, both = threading.current_thread(), threading.Barrier(2, timeout=60)

    def work(piece):
        both.wait()
        if threading.current_thread() is not caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        threads.in_parallel(work, range(2))


def test_parallel_work_may_hand_out_work_of_its_own(monkeypatch):
    monkeypatch.setattr(threads, "_chosen", 2)

    def count_leaves(depth):
        return sum(threads.in_parallel(count_leaves, [depth - 1] * 3)) if depth else 1

    assert threads.in_background(lambda: count_leaves(5)).result(60) == 3**5


def test_sums_do_not_depend_on_the_thread_count(monkeypatch):
    x, sums = np.random.default_rng(0).normal(size=(5000, 3)), []
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "_chosen", count)
        sums.append(compiled.NumbaArithmetic().dots(x, x).tobytes())
    assert len(set(sums)) == 1


@pytest.mark.parametrize("links", ["in", "both"])
def test_products_do_not_depend_on_the_thread_count(monkeypatch, links):
    graph, products = random_graph(0, 300, 3000, weighted=True, directed=True), set()
    x, ones = np.random.default_rng(0).normal(size=(300, 3)), np.ones(300)
    for count in (1, 2, 5, 64):
        monkeypatch.setattr(threads, "_chosen", count)
        backend = NumbaBackend(graph.weights, directed=True)
        products.add(backend.operator(links, ones, ones)(backend.put(x, np.float32)).tobytes())
    assert len(products) == 1


@pytest.mark.parametrize("size", [0, 1, 1001])
def test_sorting(size):
    keys = np.random.default_rng(0).integers(50, size=size, dtype=np.uint32) << 26
    assert np.array_equal(adjacency.stable_order(keys), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("links", [(), ("out",), ("in",), ("out", "in")])
def test_groups(seed, links):
    plain, fast = (
        backend.siblings(*links) if links else backend.components()
        for backend in twins(random_graph(seed, 200, 170))
    )
    assert np.array_equal(plain[:, None] == plain, fast[:, None] == fast)
    assert max(plain.max(), fast.max()) < 200


def test_community_order_brings_neighbours_together():
    rng = np.random.default_rng(0)
    hidden, sources = rng.permutation(5000), rng.integers(5000, size=50_000)
    targets = sources // 50 * 50 + rng.integers(50, size=50_000)
    w = graph_of(hidden[sources], hidden[targets]).weights
    rows = adjacency.Adjacency.of(w)
    rank = np.argsort(adjacency.community_order(rows, np.bincount(w.indices, minlength=5000)))
    assert np.median(np.abs(rank[w.tocoo().row] - rank[w.tocoo().col])) < 50


def in_order_of_appearance(pairs):
    ids = list(dict.fromkeys(node for pair in pairs for node in pair))
    number = {node: position for position, node in enumerate(ids)}
    return ids, [number[u] for u, _ in pairs], [number[v] for _, v in pairs]


def numbered(pairs, compiled_from):
    columns = [pa.chunked_array([["pad", *column]])[1:] for column in zip(*pairs, strict=True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphreg_cli.runtime.sizes.COMPILED_FROM_EDGES", compiled_from)
        patch.setattr("graphreg_cli.data.ids.ROWS_PER_BATCH", max(3, len(pairs) // 7))
        ids, (numbers,) = number_columns([columns])
    return ids.to_pylist(), numbers[0::2].tolist(), numbers[1::2].tolist()


awkward_ids = st.text("07é\0", min_size=1, max_size=3) | st.text("ab", min_size=6, max_size=18)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(awkward_ids, awkward_ids), min_size=1, max_size=40))
def test_ids_are_numbered_exactly(pairs):
    pairs += [(v, u) for u, v in pairs[::2]]
    assert numbered(pairs, 0) == numbered(pairs, 10**9) == in_order_of_appearance(pairs)


def test_numbering_survives_the_table_growing():
    ends = np.random.default_rng(0).integers(150_000, size=(100_000, 2))
    pairs = [(str(u), f"page/{v}.html") for u, v in ends]
    assert numbered(pairs, 0) == in_order_of_appearance(pairs)


def test_small_integers_are_numbered_by_table(monkeypatch):
    monkeypatch.delattr(numbering, "_number_by_key")
    ends = np.random.default_rng(0).integers(150_000, size=(2, 100_000)).astype(str)
    ids, numbers = numbering.number_ids([[pa.array(column) for column in ends]])
    assert ids.to_pylist() == list(dict.fromkeys(ends.T.flat))
    assert ids.take(numbers).to_pylist() == list(ends.T.flat)


@pytest.mark.parametrize(
    "odd", ["007", "00", "+7", "-7", "7.0", " 7", "7 ", "", ":", "/", "1:", "?7", "\u0667", "7\0"]
)
def test_what_only_resembles_an_integer_is_another_id(odd):
    pairs = [(str(u), str(u + 1)) for u in range(1000)] + [("7", odd)]
    assert numbered(pairs, 0) == in_order_of_appearance(pairs)


@pytest.mark.parametrize("large", [99_999_999, 100_000_007, 2**32 + 7, 10**30])
def test_large_integers_keep_their_digits(large):
    pairs = [(str(u), str(u + 1)) for u in range(10)] + [("7", str(large))]
    assert numbered(pairs, 0) == in_order_of_appearance(pairs)


def test_ids_that_share_a_hash_stay_distinct(monkeypatch):
    monkeypatch.setattr(
        numbering, "_keys", lambda batch: np.full(len(batch) * len(batch[0]), numbering.HASHED)
    )
    pairs = [("long id number 1", "long id number 2"), ("long id number 2", "long id number 22")]
    assert numbered(pairs, 0) == in_order_of_appearance(pairs)


@pytest.mark.parametrize(
    ("groups", "files", "most"),
    [
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("2:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "250000\n"}, 3),
        ("2:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
    ],
)
def test_threads_default_to_the_cpu_quota(tmp_path, monkeypatch, groups, files, most):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    files = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n", **files}
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert threads.usable_cpus(tmp_path) == most


def test_numbering_reads_the_distinct_ids_once_and_not_once_a_batch(monkeypatch):
    read, buffers = [], numbering._buffers
    monkeypatch.setattr(numbering, "_buffers", lambda ids: read.append(len(ids)) or buffers(ids))
    batches = [[pa.array([f"a long id {batch} {i}" for i in range(10)])] for batch in range(100)]
    ids, _ = numbering.number_ids(batches)
    assert len(ids) == 1000
    assert sum(read) == 4000  # to parse, hash and check each cell, and the distinct ids
