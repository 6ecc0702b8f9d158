"""The kinds of column in a table of attributes, in every format."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
from attribute_tables import (
    COLUMNS,
    IDS,
    RING,
    SEEDS,
    SIZE,
    Read,
    as_array,
    as_csv,
    as_european_csv,
    as_json_lines,
    as_parquet,
    as_workbook,
    one_column,
)

import graphreg_cli as gr
from graphreg_cli.errors import InputError


def days(date):
    return (date - datetime.date(1970, 1, 1)).days


@pytest.mark.parametrize(
    "form", [as_csv, as_european_csv, as_json_lines, as_parquet, as_workbook, pd.DataFrame]
)
def test_every_format_gives_the_same_columns(tmp_path, form):
    got = Read(tmp_path, form(COLUMNS))
    assert got.kinds == {
        **{"amount": "number", "open": "boolean", "since": "date", "region": "category"},
        **{"note": "text", "token": "id", "row": "id", "version": "constant", "spare": "empty"},
    }
    assert (got.ids, got.codes, [*got.values]) == (IDS, [], [*COLUMNS][1:6])
    assert [column.missing for column in got.reading.attributes[:5]] == [1, 1, 1, 7, 0]
    for name in ("amount", "open"):
        np.testing.assert_array_equal(got.values[name], np.array(COLUMNS[name], float))
    dates = [date and days(date) for date in COLUMNS["since"]]
    np.testing.assert_array_equal(got.values["since"], np.array(dates, float))
    for name in ("region", "note"):
        assert got.values[name].to_pylist() == COLUMNS[name]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1.5", "NA", "?", "#N/A", "2"], "number", [1.5, None, None, None, 2]),
        (["$1,200.50", "-$3", "12%"], "number", [1200.5, -3, 12]),
        (["Yes", "no", "NULL"], "boolean", [1, 0, None]),
        (["t", "f"], "boolean", [1, 0]),
        (["1970-01-02T12:00:00Z", "1970-01-03T00:00:00+06:00"], "date", [1.5, 1.75]),
        (["1/13/1970", "2/1/1970"], "date", [12, 31]),
        (["13/01/70 12:00", "01/02/70 06:00"], "date", [12.5, 31.25]),
        (["1/13/1970 6:00 PM", "2/1/1970 6:00 AM"], "date", [12.75, 31.25]),
        (["1970/01/02", "1970/02/01"], "date", [1, 31]),
        (["02-May-70", "01-Feb-70"], "date", [121, 31]),
        (["May 2, 1970", "February 1, 1970"], "date", [121, 31]),
        (["02/01/1970", "13/01/1970 12:00"], "date", [1, 12.5]),
        (["1970-01-02 12:00:00 UTC", "1970-01-03 00:00:00 UTC"], "date", [1.5, 2]),
        (["9999-12-31", "1970-01-02"], "date", [days(datetime.date.max), 1]),
        (["40-47-84", "20-00-00"], "category", ["40-47-84", "20-00-00"]),
        (["0", "1", "2", "3+"], "category", ["0", "1", "2", "3+"]),
        (["00501", "10001"], "category", ["00501", "10001"]),
        (["F", "M"], "category", ["F", "M"]),
        (["x", ""], "category", ["x", None]),
        (["1.2.3", "1.10.0"], "category", ["1.2.3", "1.10.0"]),
        ([f"{row}号の注文が遅れました" for row in range(SIZE)], "text", ["0号の注文が遅れました"]),
        ([f"red|tag{row}" for row in range(SIZE)], "text", ["red|tag0"]),
    ],
)
def test_cells_as_people_write_them(tmp_path, cells, kind, values):
    got = one_column(tmp_path, cells)
    assert (got.kinds["x"], got.codes) == (kind, [])
    if kind in ("category", "text"):
        assert got.values["x"].to_pylist()[: len(values)] == values
    else:
        np.testing.assert_array_equal(got.values["x"][: len(values)], np.array(values, float))


def test_dates_that_fit_either_order_are_doubted(tmp_path):
    got = one_column(tmp_path, ["01/02/1970", "03/04/1970"])
    assert got.codes == ["doubtful-column"] and got.values["x"][0] == 1


@pytest.mark.parametrize("form", [as_csv, as_json_lines, as_workbook, pd.DataFrame])
def test_stray_words_among_numbers_are_reported_and_missing(tmp_path, form):
    cells = [row % 4 + 0.5 for row in range(SIZE)]
    cells[7], cells[9], cells[11] = "pending", "inf", "see note"
    got = Read(tmp_path, form({"id": IDS, "x": cells}))
    line = 9 if form in (as_csv, as_workbook) else 8
    assert got.codes == ["stray-values"]
    assert all(part in got.said for part in ("'x'", f"line {line},", "'pending'", "'see note'"))
    assert np.flatnonzero(np.isnan(got.values["x"])).tolist() == [7, 9, 11]
    told = Read(tmp_path, form({"id": IDS, "x": cells}), category_column="x")
    assert (told.kinds, told.codes) == ({"x": "category"}, [])


def test_a_name_tells_codes_from_amounts(tmp_path):
    assert one_column(tmp_path, [17, 4, 9], "store_id").values["store_id"][0].as_py() == "17"
    assert one_column(tmp_path, range(900, 990, 3), "orderId").kinds["orderId"] == "id"
    assert one_column(tmp_path, range(900, 990, 3), "paid").kinds["paid"] == "number"


def test_options_override_the_guess(tmp_path):
    told = {"text_column": ["region"], "category_column": ["token", "2"], "ignore_column": "note"}
    kinds = Read(tmp_path, as_csv(COLUMNS), **told).kinds
    assert [kinds[name] for name in ("region", "token", "amount", "note")] == [
        *("text", "category", "category", "ignored")
    ]
    with pytest.raises(gr.UsageError, match="two uses"):
        Read(tmp_path, as_csv(COLUMNS), text_column="note", ignore_column="note")


def test_typed_columns_keep_their_meaning(tmp_path):
    times = pd.date_range("1970-01-02 13:00", periods=SIZE, tz="Europe/Paris")
    frame = pd.DataFrame({"id": IDS, "grade": pd.Categorical([1, 2, 3] * 10), "seen": times})
    frame["tags"] = [["red", f"t{row}"] for row in range(SIZE)]
    frame["wait"] = pd.to_timedelta([3, 5] * 15, unit="s")
    for features in (frame, frame.to_parquet()):
        got = Read(tmp_path, features)
        assert got.kinds == {"grade": "category", "seen": "date", "tags": "text", "wait": "number"}
        assert (got.values["seen"][0], got.values["tags"][1].as_py()) == (1.5, "red t1")


@pytest.mark.parametrize("form", [as_csv, as_json_lines, as_parquet, pd.DataFrame])
def test_a_column_of_lists_is_a_vector(tmp_path, form):
    points = np.random.default_rng(0).normal(size=(SIZE, 3))
    lists = points.tolist()
    lists[2], points[2] = None, np.nan
    got = Read(tmp_path, form({"embedding": lists, "id": IDS}))
    np.testing.assert_array_equal(got.values["embedding"], points)
    assert (got.reading.attributes[0].length, got.reading.attributes[0].missing) == (3, 1)
    lists[5] = [1.0, 2.0]
    with pytest.raises(InputError, match=r"line [67]: .*list of 2 numbers among lists of 3"):
        Read(tmp_path, form({"embedding": lists, "id": IDS}))


def test_word2vec_text_and_an_array_with_ids(tmp_path):
    points = np.arange(2.0 * SIZE).reshape(SIZE, 2) ** 2
    ids = IDS[::-1]
    lines = "".join(f"{name} {x} {y}\n" for name, (x, y) in zip(ids, points, strict=True))
    for got in (
        Read(tmp_path, f"{SIZE} 2\n{lines}"),
        Read(tmp_path, as_array(points), ids="\n".join(ids)),
        Read(tmp_path, as_array(points), ids="\n".join(["id", *ids]), edges=None),
        Read(tmp_path, points, ids=ids),
    ):
        assert (got.ids, got.kinds, got.codes) == (ids, {"features": "vector"}, [])
        np.testing.assert_array_equal(got.values["features"], points)
    for wrong, cause in ((ids[1:], "29 ids for 30 rows"), ([*ids[1:], "n0"], "also on line")):
        with pytest.raises(InputError, match=cause):
            Read(tmp_path, as_array(points), ids="\n".join(wrong))


def test_json_lines_keep_long_ids_and_name_a_bad_line(tmp_path):
    lines = [f'{{"id": {2**70 + row}, "at": {{"x": {row}.5}}}}' for row in range(3)]
    got = Read(tmp_path, "\n\n".join(lines), edges=None)
    assert got.ids == [str(2**70 + row) for row in range(3)]
    assert got.values["at.x"].tolist() == [0.5, 1.5, 2.5]
    with pytest.raises(InputError, match="line 4: this is not a JSON object"):
        Read(tmp_path, "\n".join([*lines, '{"id": 1']))


def test_a_table_of_nothing_but_numbers_keeps_every_column(tmp_path):
    columns = {name: COLUMNS[name] for name in ("id", "version", "row")}
    got = Read(tmp_path, as_parquet(columns | {"open": [True, False] * 15}), edges=None)
    points = got.loaded.dataset.attributes.points()
    assert got.loaded.dataset.attributes.is_numeric and got.codes == []
    assert points[:2].tolist() == [[2, 1, 1], [2, 2, 0]]


def test_a_wide_table_is_reported_in_a_few_entries(tmp_path):
    numbers = {f"x{n}": [None, *range(n, n + 58, 2)] for n in range(500)}
    got = Read(tmp_path, as_csv({"id": IDS, **numbers, "region": COLUMNS["region"]}))
    assert [column.as_summary() for column in got.reading.attributes] == [
        {"name": "region", "kind": "category", "used": True, "missing": 7},
        {
            "name": "x0",
            "kind": "number",
            "used": True,
            "missing": 500,
            "count": 500,
            "last": "x499",
        },
    ]


def test_the_command_says_how_each_column_was_read(graphreg, write, tmp_path):
    write("e.csv", RING + "n0,far\n"), write("t.csv", as_csv(COLUMNS)), write("s.csv", SEEDS)
    both = "e.csv", "--features", "t.csv", "--labels", "s.csv", "--category-column", "row"
    shown = graphreg("inspect", *both).stdout
    assert "Category      region (7 missing), row\n" in shown
    assert "Left out      token (id), version (constant), spare (empty)\n" in shown
    assert "Unmatched     1 nodes have no row; 0 rows have no edge\n" in shown
    graphreg("classify", *both, "-o", "out.csv")
    read = json.loads((tmp_path / "out.summary.json").read_text())["inputs"][1]
    assert read["attributes"][0] == {"name": "amount", "kind": "number", "used": True, "missing": 1}
    assert (read["nodes_without_row"], read["rows_without_edge"]) == (1, 0)
    graphreg("classify", *both, "-o", "t.csv", status=2)
    assert (tmp_path / "t.csv").read_bytes() == as_csv(COLUMNS).encode()


@pytest.mark.parametrize(
    "command",
    [
        "classify --method smooth2",
        "explain --node a --method poisson",
        "cluster -k 2",
        "graph",
    ],
)
def test_only_auto_takes_edges_and_attributes(graphreg, command):
    run = graphreg(*command.split(), "e", "--features", "f", "--labels", "s", status=2)
    assert "auto" in run.stderr
