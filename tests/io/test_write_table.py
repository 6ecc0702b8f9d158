"""An output's name gives its format, or is refused."""

import bz2
import lzma
import os
import sys

import pyarrow as pa
import pytest

from graphreg_cli.errors import UsageError
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.summary import default_path
from graphreg_cli.io.writers.table import TableOutput, named_format

TABLE = pa.table({"node": ["a\x1b[2J"], "label": ["x"]})
CSV = b"node,label\na\x1b[2J,x\n"


def written(path):
    destination = Destination(str(path))
    TableOutput(destination).write(TABLE)
    destination.publish()
    return path


@pytest.mark.parametrize(
    "name", ["out", "o.txt", "o.dat", "o.2024-01-01", "o.json.csv", "o.csv.tmp", "tmp.kQzXwPbnLd"]
)
def test_a_name_that_promises_no_other_format_gets_csv(tmp_path, name):
    assert written(tmp_path / name).read_bytes() == CSV


def test_numbers_have_float32s_digits_within_its_range(tmp_path):
    table = pa.table({"x": [1 / 3, 1.25e-7, 1e-300, -1e300, None], "n": [1, None, 3, 4, None]})
    TableOutput(destination := Destination(str(tmp_path / "o.csv"))).write(table)
    destination.publish()
    expected = "x,n 0.33333334,1 1.25e-7, 1e-300,3 -1e+300,4 ,"
    assert (tmp_path / "o.csv").read_text().split() == expected.split()


def test_compression_follows_the_name(tmp_path):
    assert bz2.decompress(written(tmp_path / "out.csv.bz2").read_bytes()) == CSV
    assert lzma.decompress(written(tmp_path / "o.TSV.XZ").read_bytes()) == CSV.replace(b",", b"\t")
    for name, codec in {"out.csv.zst": "zstd", "out.lz4": "lz4"}.items():
        with pa.input_stream(written(tmp_path / name), codec) as stream:
            assert stream.read() == CSV
    assert default_path("out.csv.zst") == "out.summary.json"


@pytest.mark.parametrize("name", ["o.json", "o.JSON.gz", "o.sif", "o.xls", "o.html", "o.csv.zip"])
def test_other_formats_are_refused_unless_one_is_named(name):
    with pytest.raises(UsageError, match="is not written"):
        named_format(name)
    assert named_format(name, "tsv") == "tsv"


@pytest.mark.parametrize(("name", "delimiter"), [("o.csv", ","), ("o.tsv", "\t")])
def test_formulas_are_escaped_in_headers_and_cells(tmp_path, name, delimiter):
    classes = pa.array(["-2+3", "-7"]).dictionary_encode()
    table = pa.table({"=a": ['=HYPERLINK("x")', "\r=1"], "b": classes, "c": [-1.5, -2e-9]})
    TableOutput(destination := Destination(str(tmp_path / name))).write(table)
    destination.publish()
    expected = """'=a,b,c\n"'=HYPERLINK(""x"")",'-2+3,-1.5\n"'\r=1",-7,-2e-9\n"""
    assert (tmp_path / name).read_bytes().decode() == expected.replace(",", delimiter)


@pytest.mark.parametrize("name", ["o.parquet/", "o.csv.gz/"])
def test_a_folder_of_csv_does_not_take_the_name_of_another_format(name):
    with pytest.raises(UsageError, match="plain CSV"):
        named_format(name)


@pytest.mark.parametrize("command", ["classify --labels absent.csv --summary s", "graph"])
def test_the_refusal_comes_before_any_work(graphreg, tmp_path, command):
    run = graphreg(*command.split(), "absent.csv", "-o", "out.feather", status=2)
    assert ".feather format" in run.stderr and not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")
def test_a_terminal_gets_escape_sequences_spelt_out():
    screen, terminal = os.openpty()
    written(os.ttyname(terminal))
    shown = b""
    while shown.count(b"\n") < 2:
        shown += os.read(screen, 99)
    os.close(terminal)
    os.close(screen)
    assert shown.split() == [b"node,label", rb"a\x1b[2J,x"]
