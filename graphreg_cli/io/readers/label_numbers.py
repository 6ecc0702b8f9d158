"""Labels as numbers, and the rule that tells measurements from numbered classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import shown
from graphreg_cli.io.readers.cell_numbers import read_numbers
from graphreg_cli.io.readers.cells import are_missing, blanked
from graphreg_cli.io.source import reported_under
from graphreg_cli.io.tables.numbers import matching, parse_numbers
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Floats, texts, to_arrow, to_numpy

LARGEST = 1e150
"""The square of a larger number could overflow."""
_SCALED = r"(?i)\d ?(k|m|b|mn|bn)$"
"""Beside 850, the cell 1.2k is not 1.2."""
SEVERAL, MANY = 10, 20


def labels_in(table: Table, ids: pa.ChunkedArray, column: int, inputs: Inputs) -> Labels:
    are_numbers = inputs.label_kind == "numbers"
    cells = table.cells(column) if are_numbers else table.ids(column, "class", required=False)
    return Labels(ids, cells, table.title, table.line, origin=(table, column))


def as_numbers(labels: Labels, unlabelled: tuple[str, ...]) -> Labels:
    """Each number is spelt in one way, so that the rules for repeated classes hold for it too."""
    cells = labels.classes.cast(pa.string())
    # Without the words, the numbers show how they are written however few they are.
    table = Table.of_cells(blanked(cells, ~matching(cells, r"\d")))
    if labels.origin:
        source, column = labels.origin
        table.options, table.about, table.line = source.options, source.about, source.line
        if (stored := source.stored_numbers(column)) is not None:
            table.mixed[0] = stored
    with reported_under(labels.path or "labels"):
        values = _numbers(table)
    if 0 < (is_scaled := matching(cells, _SCALED)).sum() < np.isfinite(values).sum():
        values = np.where(is_scaled, np.nan, values)
    codes = parse_numbers(pa.chunked_array([texts(unlabelled)]), ".")
    blank = are_missing(cells) | np.isin(values, codes)
    if (bad := ~blank & ~(np.abs(values) <= LARGEST)).any():
        cell = shown(cells[row := int(bad.argmax())].as_py())
        fault = "is not a number" if np.isnan(values[row]) else f"is beyond ±{LARGEST:g}"
        cause = f"the label {cell} of {shown(labels.ids[row].as_py())} {fault}"
        remedy = f"correct it, or add --unlabelled {cell} if it means no label"
        if not (np.isfinite(values) & ~blank).any():
            remedy = "name the numbers' --label-column, or use graphreg classify"
        raise labels.error(cause, remedy, row)
    spelt = blanked(to_arrow(values + 0.0).cast(pa.string()), blank)
    return replace(labels, classes=pa.chunked_array([spelt]), are_numbers=True)


def are_measurements(files: Sequence[Labels]) -> bool:
    """Numbers that name classes are few, or shared by several seeds, or evenly spaced."""
    chunks = [chunk.cast(pa.string()) for file in files for chunk in file.classes.chunks]
    names, counts = pc.value_counts(pa.chunked_array(chunks, pa.string())).flatten()
    cells = pa.chunked_array([names.filter(to_arrow(given := ~are_missing(names)))])
    # Zeros in front, as in 00501, mark a code.
    if matching(cells, r"\d").sum() < 3 or matching(cells, r"^0\d").any():
        return False
    mark = "," if matching(cells, r",(\d\d?|\d{4,})(\D*$|e)").any() else "."
    numbers = _numbers(Table.of_cells(cells, mark))
    counts = to_numpy(counts)[given]
    numbers = np.unique(numbers[np.isfinite(numbers)])
    fewest = MANY if matching(cells, r"\pL\pL").mean() > 0.5 else 3  # A dose may be a class.
    if len(numbers) < max(fewest, 0.75 * len(cells)):
        return False
    unshared = 2 * len(cells) > counts.sum()
    if np.any(numbers % 1) or matching(cells, r"\p{Sc}").any():
        return bool(unshared or len(numbers) >= MANY)
    is_uneven = np.ptp(numbers) > 3 * len(numbers) and np.ptp(np.diff(numbers)) > 0
    return bool(is_uneven and len(numbers) >= SEVERAL and np.median(counts) < 3)


def _numbers(table: Table) -> Floats:
    return read_numbers(table, [0], required=[0])[0]
