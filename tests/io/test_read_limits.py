"""Input past a limit is refused by a real process whose memory is capped."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
BOMB = f'<?xml version="1.0"?>\n<!DOCTYPE g [<!ENTITY e0 "ha">{LAUGHS}]>\n<FORM>&e12;</FORM>'
MTX = "%%MatrixMarket matrix "


def cap():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def npy_claim():
    packed = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**10, 64)}
    np.lib.format.write_array_header_1_0(packed, header)
    return packed.getvalue()


def parquet_bomb():
    """Its one long id is stored once, and named by every row."""
    ids = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 100_000])
    packed = io.BytesIO()
    pq.write_table(pa.table({"source": ids, "target": ids}), packed, store_schema=False)
    return packed.getvalue()


CASES = {
    "graphml entities": (lambda: BOMB.replace("FORM", "graphml"), "line 2: the XML declares"),
    "gexf entities": (lambda: BOMB.replace("FORM", "gexf"), "entity"),
    "mtx rows": (
        lambda: MTX + "coordinate real general\n4000000000 4000000000 1\n1 2 1\n",
        "claims",
    ),
    "mtx entries": (lambda: MTX + "coordinate real general\n9 9 9000000000\n1 2 1\n", "do not fit"),
    "mtx dense": (lambda: MTX + "array real general\n900000 900000\n1\n", "do not fit"),
    "pajek vertices": (lambda: "*Vertices 4000000000\n*Arcs\n1 2\n", "claims"),
    "gzip line": (lambda: gzip.compress(b"a" * (1 << 20)) * 4000, "longer than the limit"),
    "gzip xml": (
        lambda: gzip.compress(b"<graphml>") + gzip.compress(b" " * (1 << 20)) * 4000,
        "unpacks",
    ),
    "columns": (lambda: "1," * 5_000_000, "columns"),
    "parquet ids": (parquet_bomb, "unpacks"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_small_file_cannot_ask_for_much(graphreg, write, case):
    content, message = CASES[case]
    run = graphreg("inspect", write("input", content()), "--threads", 2, status=3, preexec_fn=cap)
    assert message in run.stderr and run.stderr.count("\n") == 1


def test_an_array_that_claims_terabytes(graphreg, write):
    run = graphreg("inspect", "--features", write("x.npy", npy_claim()), status=3, preexec_fn=cap)
    assert "claims" in run.stderr


def test_a_class_for_each_node(graphreg, write):
    edges = write("edges", "".join(f"{n},{n + 1}\n" for n in range(100_000)))
    labels = write("labels", "".join(f"{n},c{n}\n" for n in range(100_000)))
    run = graphreg("classify", edges, "--labels", labels, "--threads", 2, status=3, preexec_fn=cap)
    assert "100,000 classes" in run.stderr


@pytest.mark.parametrize("sound_lines", [2, 400_000])
def test_an_endless_line(sound_lines):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    command = [*COMMAND, "inspect", "-", "--threads", "2"]
    with subprocess.Popen(command, preexec_fn=cap, **pipes) as process:
        with pytest.raises(BrokenPipeError):
            process.stdin.write(b"a,b\n" * sound_lines)
            for _ in range(4000):
                process.stdin.write(b"x" * (1 << 20))
        assert process.wait() == 3
        assert f"line {sound_lines + 1}: the line is longer" in process.stderr.read().decode()
