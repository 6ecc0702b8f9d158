"""A file of a kind that is not read is named as that."""

import gzip
import io
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pyarrow as pa
import pytest
from pyarrow import feather
from reading import read, refusal


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table edges (source, target)")
        return connection.serialize()


def arrow():
    feather.write_feather(pa.table({"source": ["a"]}), packed := io.BytesIO())
    return packed.getvalue()


def tar():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("edges.csv"))
    return packed.getvalue()


def spreadsheet():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ("mimetype", "content.xml"):
            archive.writestr(name, "")
    return packed.getvalue()


KINDS = {
    "SQLite": database(),
    "Feather": arrow(),
    "tar archive": tar(),
    "OpenDocument": spreadsheet(),
    "DuckDB": b"checksumDUCK\xe7\x03\0\0",
    "RData": gzip.compress(b"RDX3\nX\n\0\0\0\x03"),
    "compressed twice": gzip.compress(gzip.compress(b"a,b\n")),
    "Graphviz": b"/* Created by igraph */\ngraph {\n 0 -- 1;\n}\n",
    "GDF": b"nodedef> name VARCHAR,label VARCHAR\na,b\n",
    "DIMACS": b"c note\np edge 2 1\ne 1 2\n",
    "LGL": b"".join(b"# n%d\nn7 1.5\nn8\n" % n for n in range(5)),
    "adjacency list": b"# GMT\nlone 0\na 1\nb {'weight': 2}\nb 0\n",
    "tuples": b"(1, 2)\n(2, 3)\n",
    "binary data": random.Random(0).randbytes(5000),
}


@pytest.mark.parametrize("kind", KINDS)
def test_another_kind_of_file_is_named(tmp_path, kind):
    assert kind in refusal(tmp_path, KINDS[kind]).cause
    assert kind in refusal(tmp_path, "a,b\n", labels=KINDS[kind]).cause


def test_text_with_no_signature_is_named_by_its_suffix(tmp_path):
    assert ".tgf" in refusal(tmp_path, "1 a\n2 b\n#\n1 2\n", name="graph.tgf").cause
    assert read(tmp_path, "(0, 0)\t(0, 1)\n(0, 1)\t(1, 1)\n").ids[0] == "(0, 0)"


def test_a_false_name_does_not_hide_the_kind(tmp_path):
    assert "Feather" in refusal(tmp_path, arrow(), name="edges.parquet").cause


@pytest.mark.parametrize("first", ["ORC1", "ARROW1", "FEA1", "Obj", "RDX3", "x^", "dl", "MATLAB"])
def test_text_that_starts_like_a_signature_is_text(tmp_path, first):
    assert read(tmp_path, f"{first},b\nb,{first}\n").ids == [first, "b"]
