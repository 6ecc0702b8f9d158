"""How numbers are spelt in a delimited table."""

import io

import numpy as np
import pyarrow as pa

from graphreg_cli.io.writers.text import write_text


def spelt(numbers):
    file = io.BytesIO()
    write_text(pa.table({"x": numbers}), file, ",", all_digits=False, escape_formulas=True)
    return file.getvalue().decode().split()[1:]


def test_numbers_get_the_shortest_digits_of_float32():
    numbers = [0, 1, -0.5, 1 / 3, 1.25e-6, 1.25e-7, -1e-30]
    assert spelt(numbers) == ["0", "1", "-0.5", "0.33333334", "0.00000125", "1.25e-7", "-1e-30"]


def test_numbers_beyond_the_range_of_float32_keep_their_value():
    numbers = np.random.default_rng(0).normal(size=601) * 10.0 ** np.arange(-300, 301)
    np.testing.assert_allclose([*map(float, spelt(numbers))], numbers, rtol=2e-7)
