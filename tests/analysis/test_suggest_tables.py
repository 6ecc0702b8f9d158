"""What `suggest` shows of a table, and its file's way back in."""

import csv
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import rows_of

import graphreg_cli

OWN = ["node", "predicted", "confidence", "gain", "reason", "label"]


def as_csv(rows, **layout):
    text = io.StringIO()
    csv.writer(text, **layout).writerows(rows)
    return text.getvalue()


@pytest.fixture
def tickets(write):
    """Forty rows, of which the first twelve have a team."""

    def make(team="team", extra="size"):
        topics = ["the invoice is wrong", "the printer is jammed"]
        rows = [
            [f"t{n}", f"Hello, {topics[n % 2]} again in room {n}", n % 3, "ab"[n % 2] * (n < 12)]
            for n in range(40)
        ]
        write("tickets.csv", as_csv([["id", "subject", extra, team], *rows]))
        return ["--features", "tickets.csv", "--id-column", "id", "--label-column", team]

    return make


def test_each_kind_of_cell_is_shown_as_harmless_text(graphreg, write):
    header = ["id", "=note", "Reason", "amount", "paid", "due"]
    cells = [
        ["=HYPERLINK(1) is what it says", "+x", "-12.5", "True", "2024-02-29"],
        ["two lines\nand a \x1b[31m colour", "y", "", "False", "2024-03-01 08:30:00"],
        ["long " * 2000, "", "7", "", ""],
    ]
    write("table.csv", as_csv([header, *([f"r{n}", *cells[n % 3]] for n in range(9))]))
    write("edges.csv", "source,target\nr0,r1\nr1,bare\n")
    given = "edges.csv", "--features", "table.csv", "--text-column", "=note"
    rows = graphreg("suggest", *given, "--strict").rows
    assert [*rows["r0"]] == [*OWN, "'=note", "table_Reason", "amount", "paid", "due"]
    shown = {node: [*row.values()][5:] for node, row in rows.items()}
    assert shown["r0"] == ["", "'" + cells[0][0], "'+x", *cells[0][2:]]
    assert shown["r1"] == ["", r"two lines and a \x1b[31m colour", *cells[1][1:]]
    assert (len(shown["r2"][1]), shown["r2"][2:]) == (2000, ["", "7", "", ""])
    assert shown["bare"] == [""] * 6


def test_a_wide_table_shows_its_words_first():
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 200))).add_prefix("x")
    frame["colour"] = ["red", "blue"] * 15
    shown = graphreg_cli.suggest(features=frame, n=2).to_frame()
    assert [*shown] == [*OWN, *frame.columns[:29], "colour"]
    assert [*shown["colour"]] == [*frame["colour"][shown["node"].astype(int)]]
    assert [*graphreg_cli.suggest(features=np.eye(30), n=2).to_frame()] == [*OWN, "features"]


@pytest.mark.parametrize(
    ("team", "extra", "layout"),
    [
        ("team", "size", {}),
        ("label", "node", {}),
        ("Label", "size", {}),
        ("class", "predicted", {"delimiter": ";"}),
        ("4", "size", {}),
    ],
)
def test_the_filled_file_adds_to_the_tables_labels(graphreg, tickets, write, team, extra, layout):
    given = tickets(team, extra)
    if team == "4":
        given = [*tickets()[:-1], team]
    header, *rows = csv.reader(io.StringIO(graphreg("suggest", *given, "-n", 6).stdout))
    for row, label in zip(rows, "abcd", strict=False):  # as many classes as labels
        row[5] = label
    write("next.csv", "\ufeff" + as_csv([header, *rows], **layout))
    given += "--labels", "next.csv", "--allow", "doubtful-class"
    run = graphreg("classify", *given, "--method", "smooth2")
    seeds = {node: row["label"] for node, row in run.rows.items() if row["status"] == "seed"}
    assert seeds == {f"t{n}": "ab"[n % 2] for n in range(12)} | {r[0]: r[5] for r in rows[:4]}


def test_a_workbook_goes_back_filled_or_not(graphreg, tickets, tmp_path):
    given = tickets()
    graphreg("suggest", *given, "-n", 3, "-o", "next.xlsx")
    book = openpyxl.load_workbook(tmp_path / "next.xlsx")
    book.active["F2"] = "b"
    book.save(tmp_path / "filled.xlsx")
    for name, seeds in ("next.xlsx", 12), ("filled.xlsx", 13):
        assert graphreg("inspect", *given, "--labels", name, "--strict").stdout.count(
            f"{seeds} in 2"
        )


def test_a_workbook_offers_the_classes_and_holds_every_cell_as_it_is(graphreg, write, tmp_path):
    classes = ["007", "=1+1", "a, b", "long" * 100]
    write("t.csv", as_csv([["id", "=n"], *([f"r{n}", "+x" * (n % 2)] for n in range(20))]))
    write("seeds.csv", as_csv([["node", "label"], *([f"r{n}", classes[n]] for n in range(4))]))
    graphreg("suggest", "--features", "t.csv", "--labels", "seeds.csv", "-n", 16, "-o", "next.xlsx")
    table, listed = book = openpyxl.load_workbook(tmp_path / "next.xlsx")
    assert book.active is table and (table.sheet_state, listed.sheet_state) == ("visible", "hidden")
    assert [(cell.value, cell.data_type) for cell in listed["A"]] == [(c, "s") for c in classes]
    (rule,) = table.data_validations.dataValidation
    assert (rule.type, str(rule.sqref), rule.formula1) == ("list", "F2:F17", "classes!$A$1:$A$4")
    assert rule.errorStyle == "warning" and table.column_dimensions["F"].number_format == "@"
    assert {cell.value for cell in table["G"]} == {"=n", "+x", None}


def test_other_files_columns_do_not_apply_to_it(graphreg, write, tmp_path):
    write("edges.csv", "source,target\na,b\nb,c\nc,d\n")
    write("seeds.csv", "name,group\na,x\nd,y\n")
    given = ["edges.csv", "--labels", "seeds.csv", "--id-column", 1, "--label-column", 2]
    write("next.csv", graphreg("suggest", *given, "-n", 1).stdout.removesuffix("\n") + "y\n")
    graphreg("classify", *given, "--labels", "next.csv", "-o", "out.csv", "--strict")
    (node,) = rows_of((tmp_path / "next.csv").read_text())
    assert rows_of((tmp_path / "out.csv").read_text())[node]["label"] == "y"


def test_a_plain_file_corrects_the_table_and_a_misspelt_column_is_refused(graphreg, tickets, write):
    given = tickets()
    write("more.csv", "node,label\nt0,b\nt20,a\n")
    summary = json.loads(graphreg("inspect", *given, "--labels", "more.csv", "--json").stdout)
    assert summary["inputs"][-1]["corrected"] == 1
    run = graphreg("classify", *given[:-1], "tema", "--labels", "more.csv", status=3)
    assert "no column 'tema'" in run.stderr
