"""Cells of delimited text that a spreadsheet would run. A leading apostrophe makes them text.

A cell that already has apostrophes before a formula gets one more, so the escape can be undone.
"""

import pyarrow as pa
import pyarrow.compute as pc

START = r"^'*\s*[=+\-@]"
_HARMLESS = r"^'*\s*([+-]+|[+-]\.?\d[\d., ]*([eE][+-]?\d+)?%?|@[\pL\pM\pN_.@/-]*)$"
"""Signs alone, a signed number, or a handle such as @ann."""


def escaped(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.if_else(_are_formulas(cells), pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unescaped(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    was_escaped = pc.and_(pc.starts_with(cells, "'"), _are_formulas(cells))
    return pc.if_else(was_escaped, pc.utf8_replace_slice(cells, 0, 1, ""), cells)


def _are_formulas(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.and_not(*(pc.match_substring_regex(cells, p) for p in (START, _HARMLESS)))
