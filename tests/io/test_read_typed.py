"""Parquet, workbooks and data frames keep their meaning."""

import datetime
import io
from decimal import Decimal
from uuid import UUID

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet
from reading import Read, read, refusal

from graphreg_cli.api.arguments import as_options
from graphreg_cli.io.objects import Spelling, as_text
from graphreg_cli.io.readers.load import load
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.table import TableOutput
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

KEY = UUID("a8098c1a-f86e-41da-bd1a-00112444be1e")
PATH = "a,b\nb,c\nc,1\n1,2\n2,3\n"


def packed(table):
    file = io.BytesIO()
    table = pa.Table.from_pandas(table) if isinstance(table, pd.DataFrame) else pa.table(table)
    parquet.write_table(table, file)
    return file.getvalue()


def sheet(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def other_sheet(*rows):
    """With shared strings, as Excel has. A pair is a formula and its saved value."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        page = book.add_worksheet()
        for line, row in enumerate(rows):
            for at, cell in enumerate(row):
                page.write(line, at, *((cell[0], None, cell[1]) if type(cell) is tuple else [cell]))
    return file.getvalue()


@pytest.fixture(params=["parquet", "frame"])
def read_frames(request, tmp_path):
    def run(**given):
        frames = {role: data for role, data in given.items() if isinstance(data, pd.DataFrame)}
        if request.param == "parquet":
            return read(tmp_path, **given | {role: packed(f) for role, f in frames.items()})
        options, journal = as_options(given, Spelling("id"), Spelling("class")), Journal()
        return Read(load(Inputs(**options), journal), journal)

    return run


@pytest.mark.parametrize(
    ("value", "kind", "spelling"),
    [
        (12345678901.0, pa.float64(), "12345678901"),
        (1e-5, pa.float64(), "1e-05"),
        (np.float32(0.1), pa.float32(), "0.1"),
        (2**64 - 1, pa.uint64(), str(2**64 - 1)),
        (Decimal("0E-10"), pa.decimal128(38, 10), "0"),
        (Decimal(10**25 + 1), pa.decimal128(38, 2), str(10**25 + 1)),
        (Decimal("1.10"), pa.decimal128(5, 2), "1.10"),
        (KEY.bytes, pa.binary(16), str(KEY)),
        (b"\x00\x01", pa.binary(), "0001"),
        (b"\xff\x20", pa.binary(), "ff20"),
        ("é".encode(), pa.binary(), "é"),
        ("007", pa.dictionary(pa.int8(), pa.string()), "007"),
        (datetime.date(2020, 1, 2), pa.date32(), "2020-01-02"),
        (datetime.datetime(2020, 1, 2), pa.timestamp("ns"), "2020-01-02"),
        (datetime.datetime(2020, 1, 2, 3, 4), pa.timestamp("ms"), "2020-01-02 03:04:00"),
    ],
)
def test_an_id_keeps_its_digits(tmp_path, value, kind, spelling):
    got = read(tmp_path, packed({"source": pa.array([value], kind), "target": ["z"]}))
    assert (got.edges, got.codes, as_text(value)) == ({(spelling, "z"): 1}, [], spelling)


def test_an_id_that_has_been_rounded_is_named(tmp_path):
    rows = {"source": [1.0, 1234567890123456789.0], "target": ["y", "z"]}
    assert read(tmp_path, packed(rows)).codes == ["rounded-ids"]
    assert read(tmp_path, sheet(["from", "to"], [4111111111111110, 1])).codes == ["rounded-ids"]
    assert read(tmp_path, sheet(["from", "to"], [4111111111111111, 1])).codes == []


def test_nan_null_and_error_cells_are_missing(tmp_path):
    classes = pa.array([1.0, float("nan"), 2.0, None])
    got = read(tmp_path, PATH, labels=packed({"node": [*"abc1"], "label": classes}))
    assert got.seeds == [("a", "1"), ("c", "2")]
    rows = ["node", "label"], ["a", "x"], ["b", "#N/A"], ["c", "y"], [1, "#DIV/0!"]
    assert read(tmp_path, PATH, labels=sheet(*rows)).seeds == [("a", "x"), ("c", "y")]
    assert ("b", "#N/A") in read(tmp_path, PATH, labels=other_sheet(*rows)).seeds  # as text
    for edges in packed({"from": [1, np.nan], "to": [2, 3]}), sheet([1, 2], ["#REF!", 3]):
        assert "the first is line 2" in read(tmp_path, edges).said


@pytest.mark.parametrize("written", [sheet, other_sheet])
def test_a_formula_with_no_value_is_named_if_it_is_read(tmp_path, written):
    rows = ["a", "two\nlines", 1], ["b", "c", "=1+1"]
    assert "formula in cell C3" in refusal(tmp_path, written(["from", "to", "w"], *rows)).cause
    assert "formula in cell C2" in refusal(tmp_path, written(*rows)).cause
    got = read(tmp_path, written(["from", "to", "note"], ["a", "b", "=A2"]))
    assert (got.edges, got.codes) == ({("a", "b"): 1}, [])


def test_a_formula_with_a_value_is_that_value(tmp_path):
    rows = ["node", "label"], ["a", ("=1-1", 0)], ["b", ("=NA()", "#N/A")], ["c", ("=D1", "y")]
    assert read(tmp_path, PATH, labels=other_sheet(*rows)).seeds == [("a", "0"), ("c", "y")]


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_number_is_not_parsed_again(tmp_path, read_frames, decimal):
    rows = [["from", "to", "w"], ["a", "b\nc", 1.125], ["b", "c", "2,5"]]
    frame = pd.DataFrame([rows[1], ["b", "c", 2.5]], columns=rows[0])
    for got in (
        read(tmp_path, sheet(*rows), decimal=decimal),
        read_frames(edges=frame.assign(w=frame.w.map(Decimal)), decimal=decimal),
    ):
        assert got.edges == {("a", "b\nc"): 1.125, ("b", "c"): 2.5}
    points = pd.DataFrame({"x": [1.125, 2.125, 3.125], "y": ["1,5", "2,5", "4,5"]})
    got = read_frames(features=points, decimal=decimal, id_column="none")
    assert got.loaded.dataset.attributes.points().tolist() == [
        [1.125, 1.5],
        [2.125, 2.5],
        [3.125, 4.5],
    ]


def test_ids_come_back_from_a_workbook(tmp_path):
    ids = ["tile_x0012_y", "_x005F_", "a\x12b", "a\rb", "#N/A", "=A1", "007", "<r>x</r>", "# c"]
    destination = Destination(str(tmp_path / "out.xlsx"))
    TableOutput(destination).write(pa.table({"source": ids, "target": ["z"] * len(ids)}))
    destination.publish()
    assert {*read(tmp_path, (tmp_path / "out.xlsx").read_bytes()).ids} == {*ids, "z"}
    for written in sheet, other_sheet:
        assert read(tmp_path, written(["from", "to"], [ids[0], "z"])).ids == [ids[0], "z"]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(1, 4, name="id"),
        pd.RangeIndex(1, 4),
        pd.RangeIndex(30, 0, -10, name="plot"),
        pd.Index([9, 2, 7]),
        pd.Index([9, 2, 7], name="plot"),
        pd.Index([*"cab"]),
    ],
)
@pytest.mark.parametrize("width", [1, 2])
def test_the_index_of_features_is_their_ids(read_frames, index, width):
    points = [row[:width] for row in ([0.5, 1.0], [1.5, 3.0], [4.0, 2.0])]
    got = read_frames(features=pd.DataFrame(points, index, [*"xy"][:width]))
    assert (got.ids, got.codes) == ([*map(str, index)], [])
    assert got.loaded.dataset.attributes.points().tolist() == points


def test_a_plain_index_yields_to_a_column_of_ids(read_frames):
    frame = pd.DataFrame({"who": [*"abc"], "x": [0.5, 1.5, 4], "y": [1, 1, 2.5]}, [9, 2, 7])
    got = read_frames(features=frame)
    assert got.ids == [*"abc"] and got.loaded.dataset.attributes.points().shape == (3, 2)


LINKS = pd.DataFrame({"u": [*"aabc"], "v": [*"bcca"], "weight": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    "frame",
    [
        LINKS.set_index(["u", "v"]),
        LINKS.set_index("u"),
        LINKS.set_index("u").rename_axis(None),
        LINKS.assign(note=[*"wxyz"]).set_index("u"),
        LINKS.rename(columns={"u": "source", "v": "target"}).set_index("target"),
        LINKS.set_axis([7, 3, 3, 5]),
        LINKS.set_axis(pd.RangeIndex(1, 5, name="payment")),
        LINKS.set_axis(pd.Index([*"wxyz"], name="payment")),
        LINKS.set_axis(pd.date_range("2020", periods=4, name="day")),
        pd.concat([LINKS[:2], LINKS[2:]], keys=["old", "new"]),
    ],
)
def test_an_index_is_an_end_of_edges_only_if_they_lack_one(read_frames, frame):
    got = read_frames(edges=frame)
    assert (got.edges, got.codes) == ({(u, v): w for u, v, w in LINKS.to_numpy()}, [])


def test_numbers_in_an_index_are_not_taken_for_ends_by_chance(read_frames):
    links = pd.DataFrame({"u": [0, 0, 1, 1], "v": [5, 6, 7, 8]})
    batch = pd.Index([0, 0, 1, 1], name="batch")
    for index in batch, pd.MultiIndex.from_arrays([batch, range(4)], names=["batch", "row"]):
        assert [*read_frames(edges=links.set_axis(index)).edges] == [
            *zip("0011", "5678", strict=True)
        ]
    even = pd.MultiIndex.from_arrays([range(1, 3), range(2, 4)], names=["u", "v"])
    got = read_frames(edges=pd.DataFrame({"weight": [5, 6]}, even))
    assert got.edges == {("1", "2"): 5, ("2", "3"): 6}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"kind": [*"xy"]}, pd.RangeIndex(1, 3)),
        pd.DataFrame({"label": [*"xy"], "confidence": [0.5, 0.25]}, [1, 2]),
        pd.DataFrame({"note": [*"pq"], "label": [*"yx"]}, pd.Index([2, 1], name="who")),
        pd.DataFrame({"who": [2, 1], "label": [*"yx"]}, pd.RangeIndex(8, 10, name="row")),
        pd.DataFrame({"who": [1, 2], "kind": [*"xy"]}, [3, 1]),
        pd.DataFrame({"node": [1, 2]}, pd.Index([*"xy"], name="label")),
    ],
)
def test_the_index_of_labels(read_frames, frame):
    got = read_frames(edges=pd.DataFrame({"from": [1, 2], "to": [2, 3]}), labels=frame)
    assert (got.seeds, got.codes) == ([("1", "x"), ("2", "y")], [])
