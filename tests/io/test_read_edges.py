"""Edge tables: a worked case for each rule."""

import bz2
import gzip
import hashlib
import io
import lzma
import pickle
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import read, refusal

from graphreg_cli.io import source
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.tables.delimited import parse_block
from graphreg_cli.io.tables.layout import find_layout
from graphreg_cli.options.inputs import Inputs

PLAIN = {("a", "b"): 1, ("b", "c"): 1, ("c", "a"): 1}
WEIGHTED = {("a", "b"): 1.5, ("b", "c"): 2, ("c", "a"): 3}
CSV = "source,target,weight\na,b,1.5\nb,c,2\nc,a,3\n"


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\nb\tc\nc\ta",
        "a,b\r\nb,c\r\nc,a\r\n",
        "a;b\rb;c\rc;a\r",
        "a|b\nb|c\nc|a\n",
        "  a   b \nb \t c\nc a\n",
        "a\tb\nb c\nc\ta\n",
        "\ufeffa,b\n\n,\nb,c\n   \nc,a\n\n",
        '"a","b"\n b , "c" \n"c" ,a\u00a0\n',
        "# made today\n% by me\n\na,b\n# half way\nb,c\nc,a\n",
        "# FromNodeId\tToNodeId\na\tb\nb\tc\nc\ta\n",
        "#target,source\nb,a\nc,b\na,c\n",
        "TARGET,Source\nb,a\nc,b\na,c\n",
        "Links of 2024\n\nfrom,to\na,b\nb,c\nc,a\n",
        "Links of 2024,,\n,,\nfrom,to,note\na,b,x\nb,c\nc,a,\n",
        "sep=;\na;b\nb;c\nc;a\n",
        'source,target,note\na,b,"two\nlines, ""quoted"""\nb,c,\nc,a,\n',
        "a,b,\nb,c,\nc,a,\n",
        "source,target,\na,b\nb,c\nc,a\n",
        "a b # first\nb c\nc a\n",
        "a b {}\nb c {}\nc a {}\n",
        ",left,right\n0,a,b\n1,b,c\n2,c,a\n",
        '"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n"3" "c" "a"\n',
        "source,target,year\na,b,2001\nb,c,2002\nc,a,2003\n",
        "node_1,node_2\na,b\nb,c\nc,a\n",
    ],
)
def test_every_spelling_of_a_triangle(tmp_path, text):
    got = read(tmp_path, text)
    assert (got.edges, got.codes) == (PLAIN, [])


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "a b 1.5\nb c 2\nc a 3e0\n",
        "a;b;1,5\nb;c;2,0\nc;a;3,0\n",
        "a b 1,5\nb c 2,0\nc a 3,0\n",
        'a,b,"1,5"\nb,c,2\nc,a,+3\n',
        "Weight;Kind;To;From\n1,5;x;b;a\n2;x;c;b\n3;y;a;c\n",
        "who\twhom\tscore\na\tb\t1.5\nb\tc\t2\nc\ta\t3\n",
        "a,b,1.5,1700000000\nb,c,2,1700000001\nc,a,3,1700000002\n",
        "Report\nu,v,w\na,b,1.5\nb,c,2\nc,a,3\n",
    ],
)
def test_every_spelling_of_weights(tmp_path, text):
    got = read(tmp_path, text)
    assert (got.edges, got.codes) == (WEIGHTED, [])


def test_ids_are_text(tmp_path):
    ids = ["007", "7", "1.1", "1.10", "NA", "null", "C#", "New York", "http://x.org/#top", "#"]
    ids += ["1234567890123456789", "1234567890123456788", '"Weird Al" Y', '5" disk', "%20", "Zoë"]
    text = "".join(f"{u}\t{v}\n" for u, v in zip(ids, ids[1:] + ids[:1], strict=True))
    assert read(tmp_path, text).ids == ids


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("#a\t#b\n#b\t#c\n", 2),
        ("# tags\n#a,ann\n#b,bob\nann,bob\n#c,ann\n", 4),
        ("#a ann\nann bob\n", 2),
        ("#source\t#target\n#target\t#c\n", 2),
        ("#edges here\n1 2\n2 3\n", 2),
        ("node1,node2\nnode2,node3\n", 2),
        ("source,a\na,sink\n", 2),
        ("root\t1\n1\t2\n", 2),
        ("a b\nfrom to\nto a\n", 3),
        ("PAR1\tPAR2\nPAR2\tPAR3\n", 2),
        ("John Smith,Jane Doe\nJane Doe,Al Bo\n", 2),
    ],
)
def test_no_row_is_lost_or_invented(tmp_path, text, edges):
    got = read(tmp_path, text)
    assert (len(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize(
    ("text", "code", "flag", "settled", "edges"),
    [
        ("who,whom\na,b\nb,c\n", "doubtful-header", "--header", {"header": True}, 2),
        ("who,whom\na,b\nb,c\n", "doubtful-header", "--no-header", {"header": False}, 3),
        ("(0,1) (0,2)\n(0,2) (0,1)\n", "doubtful-delimiter", "--delimiter", {"delimiter": " "}, 2),
        ("from,to\na,b\nfrom,to\nb,c\n", "repeated-header", "--header", {"header": True}, 3),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(tmp_path, text, code, flag, settled, edges):
    doubtful = read(tmp_path, text)
    assert code in doubtful.codes and flag in doubtful.said
    got = read(tmp_path, text, **settled)
    assert (len(got.edges), got.codes) == (edges, [])


@pytest.mark.parametrize(
    ("text", "weights", "hint"),
    [
        ("von;nach;Wert\na;b;1,5\nb;c;2\n", [1.5, 2], "--unweighted ignores it"),
        ("a,b,1700000000\nb,c,1700000009\n", [1, 1], "--weight-column 3"),
    ],
)
def test_a_third_column_is_weights_unless_it_is_times(tmp_path, text, weights, hint):
    got = read(tmp_path, text)
    assert ([*got.edges.values()], got.codes) == (weights, []) and hint in got.journal.hints[0]


def test_a_comment_shaped_like_a_row_is_reported(tmp_path):
    got = read(tmp_path, "a,b\n% of total,b\nb,a\n")
    assert "line 2 was skipped as a comment" in got.journal.hints[0]
    assert "% of total" in read(tmp_path, 'a,b\n"% of total",b\nb,a\n').ids


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# c\n\na,b,1\n\nb,c,-2\n", 5, "negative"),
        ("a,b,1\rb,c,\r", 2, "missing"),
        ("a b\nb c\nc d 1\n", 1, "missing"),
        ("a,b,1\nb,c,inf\n", 2, "finite"),
        ("a,b,nan\nb,c,1\n", 1, "finite"),
        ("a,b,1\nb,c,1e999\n", 2, "finite"),
        ("a,b,1\nb,c,heavy\n", 2, "'heavy'"),
        ('from,to,w\na,"x\ny",1\nb,c,\n', 4, "weight"),
        ("from,to\na,\nb,\n", 2, "target"),
        ('a,b\nb,"' + "c\n" * 1100 + '"\n', 2, "limit of 1,000 lines"),
        ("a,b\nb\nc,a\n", 2, "target"),
        ("a,b\nSmith, John,b\nc,a\n", 2, "3 cells"),
        ('a,b\nb,"c\nc,a\n', 2, "quote"),
        (b"a,b\nb,c\nZo\xeb,a\n", 3, "UTF-8"),
        ("a,b\nb,c\n".encode("utf-16"), 1, "UTF-8"),
        ("a\tb\t1\nb\tc\t1,234\n", 2, "thousands"),
        ("a;b;1\nb;c;1.234\n", 2, "thousands"),
        ("", None, "no rows"),
        ("# nothing\n", None, "no rows"),
        ("source,target\n", None, "no edges"),
        ('{"nodes": [], "links": []}', None, "JSON"),
    ],
)
def test_bad_input_names_its_line(tmp_path, text, line, cause):
    error = refusal(tmp_path, text)
    assert error.line == line and cause in error.cause


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_line_numbers_hold_across_blocks(tmp_path, monkeypatch, end):
    monkeypatch.setattr(source, "BLOCK_BYTES", 50_001)
    lines = ["# top", "source,target,weight"] + [f"n{n},n{n + 1},1" for n in range(120_000)]
    lines[70_000:70_000] = ["", "# note", f'"two{end}lines",n1,1']
    assert refusal(tmp_path, end.join([*lines, "x,y,-1"])).line == len(lines) + 2
    assert refusal(tmp_path, end.join([*lines, "x,y,1,1"])).line == len(lines) + 2


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.234,5", "1.000"], {}, [1234.5, 1000]),
        (["1,234", "2"], {}, [1.234, 2]),
        (["1,234.5", "1,000"], {}, [1234.5, 1000]),
        (["1 234,5", "1,5E-3"], {}, [1234.5, 0.0015]),
        (["0.125", "1.250"], {}, [0.125, 1.25]),
        (["1.234", "2"], {"decimal": "."}, [1.234, 2]),
        (["1.234", "2"], {"decimal": ","}, [1234, 2]),
    ],
)
def test_decimal_marks(tmp_path, cells, options, values):
    got = read(tmp_path, f"a;b;{cells[0]}\nb;c;{cells[1]}\n", **options)
    assert list(got.edges.values()) == values


def test_options_about_edges(tmp_path):
    text = "a,b,1\nb,a,2\na,b,4\nb,b,1\nb,c,0\n"
    got = read(tmp_path, text)
    assert (got.edges, got.ids) == ({("a", "b"): 5, ("b", "a"): 2}, ["a", "b", "c"])
    assert read(tmp_path, text, undirected=True).edges == {("a", "b"): 7, ("b", "a"): 7}
    assert read(tmp_path, text, reverse=True, duplicates="max").edges["b", "a"] == 4
    assert set(read(tmp_path, text, unweighted=True).edges.values()) == {1}
    by_number = read(
        tmp_path, "9,x,b,a\n8,y,c,b\n", source_column="4", target_column="3", weight_column="1"
    )
    assert by_number.edges == {("a", "b"): 9, ("b", "c"): 8}
    by_name = read(tmp_path, "kid,parent\nb,a\n", source_column="parent", target_column="kid")
    assert by_name.edges == {("a", "b"): 1}
    assert "'weight'" in refusal(tmp_path, CSV, weight_column="cost").remedy


def test_a_type_column_gives_the_direction(tmp_path):
    top = "Source,Target,Type\na,b,Undirected\n"
    assert not read(tmp_path, top + "b,c,Undirected\n").loaded.dataset.graph.directed
    assert set(read(tmp_path, top + "b,c,Directed\n").edges) == {("a", "b"), ("b", "a"), ("b", "c")}


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("edges.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, zipped]
    + [
        lambda data, codec=codec: pa.compress(data, codec, asbytes=True)
        for codec in ("zstd", "lz4")
    ],
)
def test_compression_is_found_by_content_and_truncation_is_refused(tmp_path, pack):
    packed = pack(CSV.encode())
    got = read(tmp_path, packed)
    assert got.edges == WEIGHTED
    assert got.loaded.readings[0].checksum == f"sha256:{hashlib.sha256(packed).hexdigest()}"
    assert "cut short" in refusal(tmp_path, packed[:-6]).cause


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(tmp_path, encoding):
    assert read(tmp_path, "Zoë,b\nb,€\n".encode(encoding), encoding=encoding).ids == [
        "Zoë",
        "b",
        "€",
    ]


def test_parquet(tmp_path):
    def parquet(**columns):
        packed = io.BytesIO()
        pq.write_table(pa.table(columns), packed)
        return packed.getvalue()

    got = read(
        tmp_path, parquet(tags=[[1], [2]], dst=[2**62 + 1, 7], src=["007", " 7"], w=[0.1, 2])
    )
    assert got.edges == {("007", str(2**62 + 1)): 0.1}
    assert "line 2" in read(tmp_path, parquet(src=["a", None], dst=["b", "c"])).said


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Our links"], [], ["From", "To", "Weight"], ["007", 7, 0.1], [7.0, "a,b", "2"]]:
        book.active.append(row)
    book.create_sheet("Notes", 0).append(["Read me first"])
    book.create_sheet("Bad").append(["a", "b", -1])
    packed = io.BytesIO()
    book.save(packed)
    assert read(tmp_path, packed.getvalue()).edges == {("007", "7"): 0.1, ("7", "a,b"): 2}
    assert refusal(tmp_path, packed.getvalue(), sheet="Bad").line == 1
    assert "'Bad'" in refusal(tmp_path, packed.getvalue(), sheet="Other").remedy


def test_a_settled_layout_travels_and_parses_any_part_of_the_file():
    lines = ["# note\n", "to;from\n", "a;b\n"]
    layout = find_layout(lines, edge_table(Inputs("edges")))
    layout = pickle.loads(pickle.dumps(layout))
    assert (layout.preamble, layout.names) == (lines[:2], ["to", "from"])
    assert parse_block(b"x,1;y\n", layout.dialect, [0]).columns[0].to_pylist() == ["x,1"]
