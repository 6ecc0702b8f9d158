"""A column has one template: what surrounds its numbers does not change them."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from attribute_tables import IDS, Read, as_parquet, one_column
from pyarrow import parquet
from reading import read, refusal

from graphreg_cli import GraphClassifier
from graphreg_cli.api.call import Call
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.columns import read_known_columns
from graphreg_cli.io.readers.table_options import feature_table
from graphreg_cli.io.tables.frames import FrameTable
from graphreg_cli.options.jobs import ClassifyOptions


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3,914.76", "(2,484.10)", "($5.00)"], [3914.76, -2484.1, -5]),
        (["CHF 1'130.47", "CHF -20.50", "CHF 7"], [1130.47, -20.5, 7]),
        (["1.130,47 EUR", "20,50- EUR"], [1130.47, -20.5]),
        (["R$ 1.130,47", "-R$ 2,50"], [1130.47, -2.5]),
        (["Rs. 12,34,567.5", "Rs.500"], [1234567.5, 500]),
        (["12.5 CR", "3.25 DR", "4-"], [12.5, -3.25, -4]),
        (["12.84 kmpl", "24kmpl", "NA"], [12.84, 24, None]),
        ([" 36 months", "60 months"], [36, 60]),
        (["54 m2", "71.5 m2"], [54, 71.5]),
        (["\u22123.5°C", "+12°C", ".5°C"], [-3.5, 12, 0.5]),
        (["1200円", "35円"], [1200, 35]),
        (["CHF 558.-", "CHF 12.50"], [558, 12.5]),
        (["kr 746,-", "kr 12,50"], [746, 12.5]),
        (["Rs.1743/-", "Rs.20/-"], [1743, 20]),
        (["65-year-old", "7-year-old", "30"], [65, 7, 30]),
        (["(120 reviews)", "(1 review)"], [120, 1]),
        (["5 kg (net)", "-2 kg (net)"], [5, -2]),
        (["-110 dBm", "-40 dBm"], [-110, -40]),
        (["▲1,084", "▼20", "0"], [1084, -20, 0]),
        (["34.678 €", "850 €"], [34678, 850]),
        (["1.125 kg", "2 kg"], [1.125, 2]),
        (["Rs. 58,900", "Rs. 1,200"], [58900, 1200]),
        (["RM626", "RM35"], [626, 35]),
        (["R13.50", "R120.00"], [13.5, 120]),
        (["4.6 out of 5 stars", "3 out of 5 stars"], [4.6, 3]),
        (["6.7/10", "10/10"], [6.7, 10]),
        (["5.3 l/100km", "11 l/100km"], [5.3, 11]),
        (["1 year", "6 years"], [1, 6]),
        (["191 kilometres per hour", "7 kilometres per hour"], [191, 7]),
        (["666 days 00:00:00", "1 day, 6:00:00", "-1 days +12:00:00"], [666, 1.25, -0.5]),
        (["12:00 AM", "6:00 PM", "NA", "09:00"], [0, 0.75, None, 0.375]),
    ],
)
def test_numbers(tmp_path, cells, values):
    got = one_column(tmp_path, cells)
    assert (got.kinds["x"], got.codes) == ("number", [])
    np.testing.assert_array_equal(got.values["x"][: len(values)], np.array(values, float))


@pytest.mark.parametrize(
    "cells",
    [
        ["C1", "C17"],
        ["store 4", "store 9"],
        ["1st", "2nd", "3rd"],
        ["18-24", "25-34"],
        ["5 kg", "9 lb"],
        ["10.0.0.1", "10.0.0.2"],
        ["192.168.100.112", "192.168.100.106"],
        ["$5", "€7", "¥900"],
        ["E13.3", "E11.9"],
        ["3.8.10", "3.9.13", "3.10.12"],
        ["+1 907 326 8411", "+44 20 7946 1958"],
        ["8277 8919 7327 2619", "7245 7941 5603 2567"],
        ["18-24"] * 29 + ["25-34"],
        ["<=50K"] * 29 + [">50K"],
        ["3:45", "1:02:03"],
        ["020 7946 0958", "020 7946 0111"],
    ],
)
def test_codes_stay_categories(tmp_path, cells):
    assert one_column(tmp_path, cells).kinds["x"] == "category"


@pytest.mark.parametrize(
    "form",
    ["{}, {}", "{} {}", "({}; {})", "POINT ({} {})", "array([{}, {}], dtype=float32)", "{{{},{}}}",
     "[np.float64({}), np.float64({})]"],
)  # fmt: skip
def test_several_numbers_are_a_vector(tmp_path, form):
    got = one_column(tmp_path, [form.format(0.5, -2e-07), form.format(1.5, 3.25)])
    assert got.values["x"][:2].tolist() == [[0.5, -2e-07], [1.5, 3.25]]


def test_measures_are_a_vector(tmp_path):
    assert one_column(tmp_path, ["157/98", "90/60"]).values["x"][0].tolist() == [157, 98]
    sizes = ["20 x 18.5 x 59 cm", "NA", "1 x 2 x 3 cm"]
    assert one_column(tmp_path, sizes).values["x"][0].tolist() == [20, 18.5, 59]
    assert one_column(tmp_path, ["6, 7.5, 9", "7.5", "6, 9"]).kinds["x"] == "category"


@pytest.mark.parametrize("step", [1, -1])
def test_a_word_among_vectors_is_a_stray_wherever_it_stands(tmp_path, step):
    cells = ["failed", *(f"[0.{n}, 1]" for n in range(28))]
    got = one_column(tmp_path, [*cells, "[]"][::step])
    assert (got.kinds["x"], got.codes) == ("vector", ["stray-values"])
    with pytest.raises(InputError, match="cut short"):
        one_column(tmp_path, [*cells, "[0.1, ..., 0.9]"][::step])


def test_lists_of_tags_are_text_and_a_cut_vector_is_an_error(tmp_path):
    assert (
        one_column(tmp_path, [f"[{n}, 70{', 9' * (n % 3)}]" for n in range(30)]).kinds["x"]
        == "text"
    )
    with pytest.raises(InputError, match=r"line 3: .* cut short"):
        one_column(tmp_path, ["[0.1 0.2 0.3]", "[0.1 0.2 ... 0.9]"])


@pytest.mark.parametrize(
    "cells",
    [
        ["Sat Mar 02 00:00:00 +0000 2024", "Tue Feb 13 00:00:00 +0000 2024"],
        ["Sat Mar  2 00:00:00 UTC 2024", "Tue Feb 13 00:00:00 UTC 2024"],
        ["Sat, 02 Mar 2024 00:00:00 GMT", "Tue, 13 Feb 2024 00:00:00 GMT"],
        ["2024-03-02", "13/02/2024"],
        ["02/03/2024", "13/02/2024", "2024-03-02"],
        ["March 2nd, 2024", "February 13th, 2024"],
        ["02MAR2024", "13FEB2024"],
        ["2024年3月2日", "2024年2月13日"],
        ["2024. 03. 02.", "2024. 02. 13."],
        ["02/Mar/2024:02:00:00 +0200", "13/Feb/2024:02:00:00 +0200"],
        ["Sat Mar 02 2024 01:00:00 GMT+0100 (CET)", "Tue Feb 13 2024 01:00:00 GMT+0100 (CET)"],
        ["02-Mar-24 12.00.00 AM", "13-Feb-24 12.00.00 AM"],
        ["20240302T000000", "20240213T000000"],
        ["2024-Mar-02", "2024-Feb-13"],
        ["2.3.24", "13.2.24"],
        ["Sat 02.03.24", "Tue 13.02.24"],
        ["24/03/02", "24/02/13", "23/12/30"],
    ],
)
def test_dates(tmp_path, cells):
    got = one_column(tmp_path, cells)
    days = [
        (datetime.date(2024, *day) - datetime.date(1970, 1, 1)).days for day in ((3, 2), (2, 13))
    ]
    assert (got.values["x"][:2].tolist(), got.codes) == (days, [])


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["01/10/2022", "01/03/2021", "01/04/2022"], "2022-10-01"),
        (["10/01/2022", "03/01/2021", "04/01/2022"], "2022-10-01"),
        (["28/06/36", "01/02/55", "13/02/80", "13/02/01"], "1936-06-28"),
        (["28/06/36", "01/02/24"], "2036-06-28"),
        (["Oct-18", "Jan-17"], "2018-10-01"),
    ],
)
def test_the_column_settles_the_order_and_the_century(tmp_path, cells, first):
    got = one_column(tmp_path, cells)
    assert (got.values["x"][0], got.codes) == (np.datetime64(first).astype(int), [])


@pytest.mark.parametrize(
    "cells",
    [
        ["(5)", "3", "7"],
        ["(5 votes)", "(3 votes)"],
        ["▲5", "▼3"],
        ["34.678 €", "850 €"],
        ["09:00", "NA", "10:30"],
        ["28/06/36", "01/02/55", "13/02/80", "13/02/01"],
        ["24/03/02", "23/12/30"],
        ["120 300", "NA", "5 17"],
        ["157/98", "90/60"],
    ],
)
def test_a_new_row_alone_is_read_as_it_was_among_the_others(tmp_path, cells):
    column, _ = one_column(tmp_path, cells).loaded.dataset.attributes.columns
    for row, cell in enumerate(cells):
        call = Call(ClassifyOptions, {}, features=pd.DataFrame({"x": [cell]}), labels={})
        table = FrameTable(call.inputs.features, feature_table(call.inputs), call.journal)
        table.load(table.own)
        (alone,) = read_known_columns(table, [column.type])
        assert alone.missing[0] if cell == "NA" else (alone.values[0] == column.values[row]).all()


def test_new_rows_are_read_by_the_fitted_template():
    frame = pd.DataFrame({"x": [f"{n},5 kg" for n in range(40)], "kind": ["p", "q"] * 20})
    model = GraphClassifier().fit(frame, np.arange(40) >= 20)
    new = pd.DataFrame({"x": ["2,125 kg", "38"], "kind": ["p", "p"]})
    assert model.predict(new).tolist() == [False, True]


def test_word2vec_has_words_that_look_like_comments(tmp_path):
    got = read(tmp_path, features="4 2\ncat 0.1 0.2\n# 0.2 0.1\n% 5.1 5.0\ndog 5.1 5.2\n")
    assert (got.ids, got.codes) == (["cat", "#", "%", "dog"], [])


def test_sparks_timestamps_reach_the_year_9999(tmp_path):
    table = pa.table({"source": ["a"], "target": [datetime.datetime(9999, 12, 31)]})
    parquet.write_table(table, tmp_path / "e", use_deprecated_int96_timestamps=True)
    assert read(tmp_path, (tmp_path / "e").read_bytes()).ids == ["a", "9999-12-31"]


@pytest.mark.parametrize("cell", [[{"k": "v"}], {"k": "v"}, [("k", "v")]])
def test_an_unused_column_may_hold_anything(tmp_path, cell):
    kind = pa.map_(pa.string(), pa.string()) if cell == [("k", "v")] else None
    extra = pa.array([cell] * len(IDS), kind)
    edges = {"user": IDS, "follows": IDS[1:] + IDS[:1], "extra": extra}
    features = as_parquet({"id": IDS, "x": np.sqrt(range(len(IDS))), "extra": extra})
    labels = as_parquet({"node": IDS, "label": ["p", "q"] * 15, "extra": extra})
    for held in (as_parquet(edges), pa.table(edges).to_pandas()):
        got = Read(tmp_path, features, held, labels=labels, ignore_column="extra")
        assert got.kinds == {"x": "number", "extra": "ignored"}


def test_a_sparse_column_of_a_frame_is_numbers(tmp_path):
    frame = pd.DataFrame({"id": IDS, "x": pd.arrays.SparseArray([0, 1.5] * 15)})
    assert Read(tmp_path, frame).values["x"][:2].tolist() == [0, 1.5]


def test_a_refusal_names_the_limit(tmp_path):
    row = '{"source": "a", "target": "b"}\n'
    deep = [row + row[:-2] + ', "x": ' + "[" * n + "]" * n + "}\n" for n in (199, 200, 5000)]
    assert read(tmp_path, deep[0]).ids == ["a", "b"]
    assert all("limit of 200 levels" in refusal(tmp_path, text).cause for text in deep[1:])
    long = row * 2 + '{"source": "' + "a" * (17 << 20) + '"}\n'
    assert "limit of 16 MiB" in refusal(tmp_path, long).cause
    cell = pd.DataFrame({"source": ["a" * (17 << 20)], "target": ["b"]}).to_parquet()
    assert "limit of 16 MiB" in refusal(tmp_path, cell).cause
