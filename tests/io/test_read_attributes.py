"""The kinds of column in a table of attributes, in every format, and its join to a graph."""

import csv
import datetime
import io
import json
import uuid
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphreg_cli as gr
from graphreg_cli.api.arguments import as_options
from graphreg_cli.errors import InputError
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.readers.load import load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

SIZE = 30
IDS = [f"n{row}" for row in range(SIZE)]
RING = "source,target\n" + "".join(f"{IDS[row - 1]},{IDS[row]}\n" for row in range(SIZE))
SEEDS = "node,label\nn0,p\nn1,q\nn2,p\n"
DAY = datetime.date(2024, 2, 20)
COLUMNS = {
    "id": IDS,
    "amount": [None if row == 3 else 1000.25 * row - 7 for row in range(SIZE)],
    "open": [None if row == 4 else row % 3 == 0 for row in range(SIZE)],
    "since": [None if row == 5 else DAY + datetime.timedelta(row) for row in range(SIZE)],
    "region": [["EU", "NA", "New York", None][row % 4] for row in range(SIZE)],
    "note": [f'order {row} was late, and "nobody" called' for row in range(SIZE)],
    "token": [str(uuid.UUID(int=row * 10**30)) for row in range(SIZE)],
    "row": [*range(1, SIZE + 1)],
    "version": [2] * SIZE,
    "spare": [None] * SIZE,
}


def as_csv(columns, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([[*columns], *zip(*columns.values(), strict=True)])
    return text.getvalue()


def as_european_csv(columns):
    def spelt(value):
        if isinstance(value, float):
            return f"{value:,} €".translate(str.maketrans(",.", ".,"))
        return f"{value:%d.%m.%Y}" if isinstance(value, datetime.date) else value

    return as_csv({name: [*map(spelt, cells)] for name, cells in columns.items()}, delimiter=";")


def as_json_lines(columns):
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
    return "".join(json.dumps(dict(row), default=str) + "\n" for row in rows)


def as_parquet(columns):
    pq.write_table(pa.table(columns), packed := io.BytesIO())
    return packed.getvalue()


def as_workbook(columns):
    book = openpyxl.Workbook()
    for row in [[*columns], *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def as_array(points):
    np.save(packed := io.BytesIO(), points)
    return packed.getvalue()


class Read:
    def __init__(self, folder, features, edges=RING, **options):
        """Text and bytes become files, and anything else is passed as it is."""
        files = {"features": features, "edges": edges}
        files |= {role: options.get(role) for role in ("labels", "ids")}
        for role, content in files.items():
            options[role] = content
            if isinstance(content, str | bytes):
                options[role] = folder / role
                options[role].write_bytes(content.encode() if isinstance(content, str) else content)
        journal = Journal()
        self.loaded = load(Inputs(**as_options(options, *map(Spelling, "ic"))), journal)
        self.codes = [warning.code for warning in journal.warnings]
        self.said = " ".join(warning.message for warning in journal.warnings)
        self.reading = next(r for r in self.loaded.readings if r.role == "features")
        self.kinds = {column.name: column.kind for column in self.reading.attributes}
        attributes, nodes = self.loaded.dataset.attributes, self.loaded.dataset.graph.ids
        self.ids = nodes.take(attributes.nodes).to_pylist()
        self.values = {column.name: column.values for column in attributes.columns}


def one_column(folder, cells, name="x", **options):
    cells = [cells[row % len(cells)] for row in range(SIZE)]
    return Read(folder, as_csv({"id": IDS, name: cells, "y": [0.5, 2] * 15}), **options)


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
    with pytest.raises(InputError, match=r"line [67]: .*list of 2 numbers after one of 3"):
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


@pytest.mark.parametrize("first", ["note", "region", "since"])
def test_what_describes_a_row_is_not_its_id(tmp_path, first):
    columns = {first: COLUMNS[first], "colour": ["red", "blue"] * 15, "team": [*"ab", ""] * 10}
    got = Read(tmp_path, as_csv(columns), edges=None, label_column="team")
    assert got.ids == [*map(str, range(SIZE))] and [*got.values] == [first, "colour"]


def test_phrases_are_ids_if_the_labels_use_them(tmp_path):
    titles = [f"On the theory of part {row}" for row in range(SIZE)]
    seeds = as_csv({"node": titles[:2], "label": [*"ab"]})
    table = as_csv({"title": titles, "x": [0.5, 2, 7] * 10})
    assert Read(tmp_path, table, edges=None, labels=seeds).ids == titles
    assert Read(tmp_path, table, edges=None).kinds["title"] == "text"


def test_the_labels_heading_names_the_ids(tmp_path):
    table, seeds = "x,account\n0.5,2\n1.5,0\n2.5,1\n", "account,label\n0,a\n1,b\n"
    assert Read(tmp_path, table, edges=None, labels=seeds).ids == [*"201"]


def test_a_header_is_found_above_words_alone(tmp_path):
    table = as_csv({"account": IDS, "colour": ["red", "blue"] * 15})
    got = Read(tmp_path, table)
    assert (got.ids, got.kinds, got.codes) == (IDS, {"colour": "category"}, [])
    assert Read(tmp_path, "n0,green\n" + table.split("\n", 2)[2]).ids == IDS
    bare, edges = "ann,green\nbob,red\ncy,red\ndee,blue\n", "from,to\nann,bob\ncy,dee\n"
    assert "--no-features-header" in Read(tmp_path, bare, edges).said
    assert len(Read(tmp_path, bare, edges, features_header=False).ids) == 4
    alone = Read(tmp_path, as_csv({"body": COLUMNS["note"]}), edges=None)
    assert alone.values["body"].to_pylist() == COLUMNS["note"]


def test_a_note_below_the_table_is_doubted(tmp_path):
    assert Read(tmp_path, as_csv(COLUMNS) + "Source: our books\n").codes == ["doubtful-row"]


def test_a_column_called_class_is_a_feature_unless_it_holds_the_answers(tmp_path):
    got = one_column(tmp_path, ["First", "Third"], "class", labels=SEEDS)
    assert (got.kinds["class"], got.codes) == ("category", [])
    got = one_column(tmp_path, ["p", "q"], "class", labels=SEEDS)
    assert (got.kinds["class"], got.codes) == ("labels", ["doubtful-column"])
    assert one_column(tmp_path, [*"pq"], "class", labels=SEEDS, category_column="class").codes == []


def test_either_side_may_have_nodes_that_the_other_lacks(tmp_path):
    table = "id,x,team\nc,1,p\nz,2,q\na,3,\n"
    got = Read(tmp_path, table, edges="a,b\nb,c\nc,d\n", label_column="team")
    graph, seeds = got.loaded.dataset.graph, got.loaded.target.seeds
    assert (graph.ids.to_pylist(), got.ids, got.codes) == ([*"abcdz"], [*"cza"], [])
    assert (got.reading.nodes_without_row, got.reading.rows_without_edge) == (2, 1)
    assert graph.ids.take(seeds.nodes).to_pylist() == [*"cz"]


NUMBERED = "from,to\n1,2\n2,3\n3,7\n"


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("id,x\n001,1\n007,2\n", "the table has '001' and the graph '1'"),
        ("id,x\na,1\nb,2\n", "no row's id is a node"),
        ("id,x\n1,1\n1,2\n", "also on line 2"),
        ("x,y\n0.5,1\n1.5,1\n2.5,9\n", "name the --id-column"),
        (",x\n0,0.5\n1,1.5\n2,2.5\n3,1.5\n", "name the --id-column"),
        ("x,account\n0.5,1\n1.5,2\n2.5,7\n", "add --id-column 'account'"),
        (as_array(np.eye(8)), "give --ids"),
    ],
    ids=["zeros", "disjoint", "repeat", "no ids", "row numbers", "other column", "array"],
)
def test_a_join_that_cannot_be_trusted_is_refused(tmp_path, features, message):
    with pytest.raises(InputError, match=f"features.*{message}"):
        Read(tmp_path, features, NUMBERED)


@pytest.mark.parametrize(
    ("features", "options", "ids", "codes"),
    [
        ("account,x\n7,1\n1,2\n3,5\n", {}, "7 1 3", []),
        (",account,x\n0,7,1\n1,1,2\n2,3,5\n", {}, "7 1 3", []),
        (",x\n3,0.5\n1,1.5\n7,2.5\n", {}, "3 1 7", []),
        (",x\n" + "".join(f"{n},{n}.5\n" for n in range(8)), {}, "0 1 2 3 4 5 6 7", []),
        ("id,x\n1,1\n2,2\n007,5\n", {}, "1 2 007", ["lookalike-ids"]),
        ("id,x,y\n0,7,0\n1,1,0\n2,2,1\n3,3,1\n", {}, "0 1 2 3", ["doubtful-column"]),
        (as_array(np.eye(4)), {"id_column": "none"}, "0 1 2 3", []),
    ],
    ids=["first", "after an index", "index", "whole index", "zeros", "rival", "array"],
)
def test_the_graph_shows_which_column_holds_the_ids(tmp_path, features, options, ids, codes):
    got = Read(tmp_path, features, NUMBERED, **options)
    assert (got.ids, got.codes) == (ids.split(), codes)


def test_python_objects_come_back_from_both_sides():
    edges = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 4]})
    table = pd.DataFrame({"colour": ["red", "red", "blue", "blue"]}, index=[1, 2, 4, 9])
    with warnings.catch_warnings(action="ignore"):
        result = gr.classify(edges, {1: "a", 4: "b"}, features=table)
    assert result.to_frame()["node"].tolist() == [1, 2, 3, 4, 9]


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
        "classify --scheduler local",
        "cluster -k 2",
        "graph",
    ],
)
def test_only_auto_takes_edges_and_attributes(graphreg, command):
    run = graphreg(*command.split(), "e", "--features", "f", "--labels", "s", status=2)
    assert "auto" in run.stderr
