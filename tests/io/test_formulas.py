"""A cell that a spreadsheet would run is escaped, and the escape can always be undone."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphreg_cli.io.formulas import escaped, unescaped

RUN = ["=1+1", "@SUM(A1)", "+1+cmd|' /C calc'!A0", "-2+3", "-e5", "\t=1", "\r@SUM(A1)", "-7\n+1"]
EXACT = ["@ann", "@анна_7", "-7", "+1.5e3", "-", "+4412345", "'t Hooft", "'-7", "a=b", "", None]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("make", [pa.array, lambda cells, kind: pa.chunked_array([cells], kind)])
def test_only_formulas_are_escaped(kind, make):
    cells = make([*RUN, "'=1", *EXACT], kind)
    written = make([*(f"'{cell}" for cell in RUN), "''=1", *EXACT], kind)
    assert escaped(cells).equals(written) and unescaped(written).equals(cells)


def test_a_formula_that_was_not_escaped_is_read_as_it_stands():
    assert unescaped(pa.array(RUN)).to_pylist() == RUN


@given(st.lists(st.text("'=+-@ \t\r\n1e.(é", max_size=6)))
def test_any_text_comes_back(cells):
    assert unescaped(escaped(pa.array(cells, pa.string()))).to_pylist() == cells
