"""The compiled spelling of scores, against Arrow's."""

import io

import numpy as np
import pyarrow as pa
import pytest

from graphreg_cli.io.writers import text as output_text
from graphreg_cli.io.writers.decimals import LARGEST, SMALLEST, spell_rows


def awkward_floats():
    bounds = np.array([SMALLEST, LARGEST], np.float32).view(np.uint32)
    anywhere = np.random.default_rng(0).integers(*bounds, 200_000, dtype=np.uint32)
    short = [float(f"{digits}e-{shift}") for digits in range(1, 100) for shift in range(1, 38)]
    edges = np.array([*short, *2.0 ** np.arange(-125, 4)], np.float32).view(np.uint32)
    bits = np.concatenate([[0], anywhere, edges - 1, edges, edges + 1]).astype(np.uint32)
    return np.concatenate([bits.view(np.float32), -bits.view(np.float32)])


def test_every_kind_of_float_is_spelt_as_arrow_spells_it():
    values = awkward_floats()
    assert spell_rows(values[:, None], ",").equals(pa.array(values).cast(pa.large_string()))


def test_a_row_worked_by_hand():
    row = np.array([[0, 1, -0.5, 1 / 3, 1.25e-6, 1.25e-7, -1e-30]])
    assert spell_rows(row, "|").to_pylist() == ["0|1|-0.5|0.33333334|0.00000125|1.25e-7|-1e-30"]


@pytest.mark.parametrize("outlier", [0.5, 10, -1e300, 1e-40, 1e-300, np.inf, np.nan])
def test_a_table_has_the_same_bytes_either_way(monkeypatch, outlier):
    scores = np.random.default_rng(0).normal(size=(3, 100)) ** 9 / 1e5
    scores[2, -1] = outlier
    table = pa.table({"a": scores[0], "node": ["x,y"] * 100, "b": scores[1], "c": scores[2]})
    monkeypatch.setattr(output_text, "CELLS_PER_PIECE", 120)

    def written(compiled_from):
        monkeypatch.setattr(output_text, "COMPILED_FROM_NUMBERS", compiled_from)
        file = io.BytesIO()
        output_text.write_text(table, file, ",", all_digits=False, escape_formulas=True)
        return file.getvalue()

    assert written(0) == written(10**9)
