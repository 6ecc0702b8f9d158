"""A file of a kind that is not read is refused with the list of those that are."""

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
    "ARROW1": arrow(),
    "binary data": tar(),
    "zip of 2 files": spreadsheet(),
    "DUCK": b"checksumDUCK\xe7\x03\0\0\0\0\0\0",
    "RDX3": gzip.compress(b"RDX3\nX\n\0\0\0\x03"),
    "JSON": b'[{"source": "a", "target": "b"}]',
    "XML or HTML": b"<html>\n<p>a,b</p>\n<p>b,c</p>\n",
    "Graphviz": b"/* Created by igraph */\ngraph {\n 0 -- 1;\n}\n",
    "GDF": b"nodedef> name VARCHAR,label VARCHAR\na,b\n",
    "DIMACS": b"c note\np edge 2 1\ne 1 2\n",
    "LGL": b"".join(b"# n%d\nn7 1.5\nn8\n" % n for n in range(5)),
    "adjacency list": b"# GMT\nlone 0\na 1\nb {'weight': 2}\nb 0\n",
    "tuples": b"(1, 2)\n(2, 3)\n",
}


@pytest.mark.parametrize("kind", KINDS)
def test_another_kind_of_file_is_named(tmp_path, kind):
    for error in refusal(tmp_path, KINDS[kind]), refusal(tmp_path, "a,b\n", labels=KINDS[kind]):
        assert kind in error.cause and "not a format that graphreg reads" in error.cause
        assert "Parquet, JSON Lines, GraphML" in error.remedy


@pytest.mark.parametrize(
    "content",
    [random.Random(0).randbytes(5000), gzip.compress(gzip.compress(b"a,b\n"))],
    ids=["noise", "compressed twice"],
)
def test_other_binary_data_is_not_taken_for_text(tmp_path, content):
    assert "binary data" in refusal(tmp_path, content).cause


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_not_taken_for_binary_data(tmp_path, encoding):
    assert read(tmp_path, "a,一\n一,a\n".encode(encoding), encoding=encoding).ids == ["a", "一"]


def test_text_with_no_signature_is_named_by_its_suffix(tmp_path):
    assert ".tgf" in refusal(tmp_path, "1 a\n2 b\n#\n1 2\n", name="graph.tgf").cause
    assert read(tmp_path, "(0, 0)\t(0, 1)\n(0, 1)\t(1, 1)\n").ids[0] == "(0, 0)"


@pytest.mark.parametrize("first", ["ORC1", "ARROW1", "FEA1", "Obj", "RDX3", "x^", "dl", "MATLAB"])
def test_text_that_starts_like_a_signature_is_text(tmp_path, first):
    assert read(tmp_path, f"{first},b\nb,{first}\n").ids == [first, "b"]
