"""A sheet from `suggest` comes back as it was meant, or the run stops."""

import csv
from datetime import date, timedelta

import pandas as pd
import pytest

ROWS = [f"ticket about {['cards', 'loans'][n % 2]} number {n * 7},{n * 3.5}" for n in range(40)]
SEEDS = "node,label\n0,card_linking\n1,loan\n"
JOB = "--features", "t.csv", "--labels", "s.csv"


@pytest.fixture
def fill(graphreg, write, tmp_path):
    write("t.csv", "\n".join(["note,amount", *ROWS]))
    write("s.csv", SEEDS)
    graphreg("suggest", *JOB, "-n", 4, "-o", "sheet.csv")
    rows = [*csv.reader((tmp_path / "sheet.csv").read_text().splitlines())]

    def with_label(label):
        rows[1][rows[0].index("label")] = label
        write("sheet.csv", "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows))
        return "classify", *JOB, "--labels", "sheet.csv"

    return with_label


def test_a_table_that_has_gained_a_row_is_noticed(graphreg, write, fill):
    graphreg(*fill("loan"))
    write("t.csv", "\n".join(["note,amount", *ROWS, "a new ticket at the end,1"]))
    graphreg(*fill("loan"))
    write("t.csv", "\n".join(["note,amount", "a new ticket at the top,1", *ROWS]))
    assert "line 2 is not what row" in graphreg(*fill("loan"), status=3).stderr


@pytest.mark.parametrize("job", [(), ("--id-column", "none")])
@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("a,b,c,d,note", "{0},{0},{0},{0},ticket about item {1} is late"),
        ("embedding", '"[{1}.5, 0.25, 1]"'),
        ("plan,day", "{0},{2}"),
        ("plan,time", "{0},17000000{1:02}"),
    ],
)
def test_so_is_one_whose_neighbouring_rows_are_nearly_alike(
    graphreg, write, tmp_path, head, row, job
):
    rows = [row.format("pq"[n < 1], n, date(2024, 1, 1) + timedelta(n)) for n in range(41)]
    write("t.csv", "\n".join([head, *rows[:40]]))
    write("s.csv", SEEDS)
    graphreg("suggest", *JOB, *job, "-n", 2, "-o", "sheet.csv")
    sheet = pd.read_csv(tmp_path / "sheet.csv", dtype=str).drop(columns="gain").assign(label="loan")
    write("sheet.csv", sheet.to_csv(index=False))
    graphreg("classify", *JOB, *job, "--labels", "sheet.csv")
    write("t.csv", "\n".join([head, *rows[:2], rows[40], *rows[2:40]]))
    run = graphreg("classify", *JOB, *job, "--labels", "sheet.csv", status=3)
    assert "is not what row" in run.stderr


def test_a_slip_is_named_and_a_new_class_can_be_allowed(graphreg, fill):
    assert "did you mean 'card_linking'" in graphreg(*fill("card_linkin"), status=3).stderr
    assert "'skip'; if that is no answer" in graphreg(*fill("skip"), status=3).stderr
    assert "which no other row has" in graphreg(*fill("ask Bob"), status=3).stderr
    assert "mortgage" in graphreg(*fill("mortgage"), "--allow", "doubtful-class").labels.values()


def test_escaped_ids_come_back(graphreg, write, tmp_path):
    ids = ["=1+1", "@SUM(A1)", "+1+cmd|x", "@ann", "-7"]
    write("e.csv", "source,target\n" + "".join(f"{node},hub\n" for node in ids))
    graphreg("graph", "e.csv", "-o", "again.csv")
    assert "'=1+1" in (tmp_path / "again.csv").read_text()
    exact = "--no-escape-formulas"
    assert graphreg("graph", "again.csv", exact).stdout == graphreg("graph", "e.csv", exact).stdout
