"""Random graphs in random dialects come back whole; random damage gives a result or InputError."""

import csv
import gzip
import io
import random
from collections import Counter
from contextlib import suppress

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from reading import read
from scipy import sparse
from test_read_features import POINTS, saved
from test_read_graph_files import GEXF, GML, GRAPHML, MTX, PAJEK

from graphreg_cli.errors import InputError
from graphreg_cli.io import source
from graphreg_cli.io.tables import delimited

AWKWARD = ["007", "7", "1.10", "NA", "C#", "#tag", "New York", "a,b", "a;b", "x|y", 'say "hi"', "é"]


def random_file(rng):
    """The bytes of an edge list, and its weights by edge."""
    ids = rng.choice([AWKWARD, [str(n) for n in range(12)], [f"p/{n}.html" for n in range(12)]])
    ring = list(zip(ids, ids[1:] + ids[:1], strict=True))
    pairs = ring + [tuple(rng.sample(ids, 2)) for _ in range(rng.randrange(40))]
    rng.shuffle(pairs)
    weighted, headed = rng.random() < 0.5, rng.random() < 0.5
    edges = {pair: rng.randrange(1, 99) / 4 if weighted else 1 for pair in pairs}
    delimiter, end = rng.choice("\t,;| "), rng.choice(["\n", "\r\n", "\r"])
    mark = "," if delimiter == ";" else "."
    rows = [[u, v, *[str(w).replace(".", mark)] * weighted] for (u, v), w in edges.items()]
    if headed:
        names = rng.choice([["source", "target", "weight"], ["From", "To", "WEIGHT"]])
        rows = [
            [*names[: 2 + weighted], "note"],
            *([*row, rng.choice(["x", "y z"])] for row in rows),
        ]
        order = rng.sample(range(len(rows[0])), len(rows[0]))
        rows = [[row[at] for at in order] for row in rows]
    text = io.StringIO()
    text.write(rng.choice(["", "\ufeff"]) + rng.choice(["", f"# made, by; me{end}% x{end}"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    blank_rate = rng.choice([0, 0.2])
    for row in rows:
        writer.writerow(row)
        text.write(end * (rng.random() < blank_rate))
    content = text.getvalue().removesuffix(rng.choice(["", end])).encode()
    return rng.choice([bytes, gzip.compress])(content), edges


def test_random_dialects(tmp_path, monkeypatch):
    for seed in range(200):
        rng = random.Random(seed)
        monkeypatch.setattr(source, "BLOCK_BYTES", rng.choice([7, 64, 1 << 20]))
        content, edges = random_file(rng)
        got = read(tmp_path, content)
        assert (got.edges, got.codes) == (edges, []), seed


def test_arrow_and_csv_agree_wherever_arrow_is_used():
    rng, compared = random.Random(0), 0
    for _ in range(5000):
        dialect = delimited.Dialect(rng.choice("\t, "), 2)
        parts = ["a", "a", "b", '"a"', '"', " ", "#", "\t", "\u00a0", "\ufeff"]
        cell = lambda: "".join(rng.choices(parts, k=rng.randrange(3)))  # noqa: B023, E731
        ends = rng.choices(["\n", "\r\n", "\r", "\n\n", ""], k=2)
        block = "".join(cell() + dialect.delimiter + cell() + end for end in ends).encode()
        if fast := delimited._parse_regular(block, dialect, [0, 1]):
            slow = delimited._parse_awkward(block, dialect, [0, 1])
            assert rows_in(fast) == rows_in(slow), block
            compared += 1
    assert compared > 1000


def rows_in(piece):
    rows = zip(piece.lines, *(column.to_pylist() for column in piece.columns), strict=True)
    return [row for row in rows if any(row[1:])]


def sound_files():
    """For each role, files that load."""
    book = openpyxl.Workbook()
    book.active.append(["a", "b", 1.5])
    table = pa.table({"id": ["a", "b", "c"], "to": ["b", "c", "a"], "weight": [1.0, 2, 3]})
    tables = [random_file(random.Random(seed))[0] for seed in range(12)]
    binary = [saved(book.save), saved(lambda file: pq.write_table(table, file))]
    graphs = [GRAPHML, GEXF, GML, PAJEK, MTX + "3 3 2\n1 2 1.5\n3 1 2\n"]
    arrays = [saved(np.save, POINTS), saved(sparse.save_npz, sparse.csr_array(POINTS))]
    mixed = [
        b'id,x,on,day,say,v\na,$1,yes,1/2/20,"so, it goes",[1 2]\nb,,no,13/2/20,and on,[3 4]\n',
        b'{"id": 1, "x": [1, 2], "y": {"z": "2020-01-02"}}\n{"id": 2, "x": [3, 1], "on": true}\n',
    ]
    return {
        "edges": [*tables, *binary, *map(str.encode, graphs)],
        "labels": [b"node,label\na,x\nb,y\n", b'# c\n"a";1\r\nb;2\r\nc;\r\n', *binary],
        "nodes": [b"id\na\nz\n", *binary],
        "features": [
            b"id,x,y\na,1,2\nb,3,4\nc,5,0\n",
            b"1,5;2\n3;4\n0;1\n",
            *arrays,
            *binary,
            *mixed,
        ],
    }


def damaged(content, rng):
    tokens = [*(bytes([byte]) for byte in b'\n\r\t ,;|"#%-.e0\0\xff<>[]*'), b"nan", b"9" * 30]
    tokens += [b"source", b"label", b"\xef\xbb\xbf", b"sep=", "٣".encode()]
    data = bytearray(content if rng.random() < 0.95 else rng.randbytes(rng.randrange(40)))
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(len(data) + 1)
        patch = rng.choice([b"", rng.choice(tokens), rng.choice(tokens), rng.randbytes(1)])
        data[at : at + rng.choice([0, 1, 1, len(patch), 9, 1000])] = patch
    return bytes(data)


def fuzz(folder, seeds):
    """How many damaged files were read, and how many refused. Any other exception escapes."""
    files, counts = sound_files(), Counter()
    for seed in seeds:
        rng = random.Random(seed)
        role = rng.choice(["edges", "edges", *files])
        options = {"edges": "a,b\nb,c\n"} if role in ("labels", "nodes") else {}
        options |= rng.choice([{}] * 8 + [{"header": True}, {"header": False}, {"decimal": ","}])
        options[role] = damaged(rng.choice(files[role]), rng)
        counts["tried"] += 1
        with suppress(InputError):
            weights = read(folder, **options).loaded.dataset.graph.weights.data
            assert np.all((weights > 0) & np.isfinite(weights)), seed
            counts["read"] += 1
    return counts


def test_any_bytes_give_a_result_or_bad_input(tmp_path):
    assert 100 < fuzz(tmp_path, range(1000))["read"] < 900
