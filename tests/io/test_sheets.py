"""A sheet from `suggest` comes back as it was meant, or the run stops."""

import csv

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


def test_a_slip_is_named_and_a_new_class_is_not_one(graphreg, fill):
    assert "did you mean 'card_linking'" in graphreg(*fill("card_linkin"), status=3).stderr
    assert "'skip'; if that is no answer" in graphreg(*fill("skip"), status=3).stderr
    assert "mortgage" in graphreg(*fill("mortgage")).labels.values()


def test_escaped_ids_come_back(graphreg, write, tmp_path):
    ids = ["=1+1", "@SUM(A1)", "+1+cmd|x", "@ann", "-7"]
    write("e.csv", "source,target\n" + "".join(f"{node},hub\n" for node in ids))
    graphreg("graph", "e.csv", "-o", "again.csv")
    assert "'=1+1" in (tmp_path / "again.csv").read_text()
    exact = "--no-escape-formulas"
    assert graphreg("graph", "again.csv", exact).stdout == graphreg("graph", "e.csv", exact).stdout
