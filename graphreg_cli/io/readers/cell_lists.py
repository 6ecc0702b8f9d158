"""The lists of numbers in a column, as vectors."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import shown
from graphreg_cli.io.readers.cells import are_missing, blanked, mostly
from graphreg_cli.io.tables.numbers import (
    matching,
)
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.io.typed import floats, lengths
from graphreg_cli.runtime.arrays import (
    Floats,
    Mask,
    to_arrow,
)

_WRAPPING = r"np\.\w+|\w+=[\w.':<>]+|^[A-Za-z]+ ?[(\[]|[\[\](){},;|\s]"
"""What a list of numbers may be written with, as in `array([1, 2], dtype=int64)`."""
_LIST = r"^(([-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|nan|inf)|\.\.\.|…)( +|$))*$"


def written_lists(
    table: Table, at: int, missing: Mask, some: pa.Array, told: bool
) -> pa.ChunkedArray | None:
    """From cells such as `[0.5, 1]`, `0.5 1` or `20 x 18 cm`. `some` are a sample of them."""
    cells = table.cells(at)
    number = r"(\d+(?:\.\d+)?)"
    forms = (pc.unique(pc.replace_substring_regex(c, number, "#")) for c in (some[:20], cells))
    if all(map(_are_measures, forms)):
        cells = pc.replace_substring_regex(cells, rf"\D*{number}\D*", r"\1 ")
    elif not (told or matching(_unwrapped(some[:: len(some) // 20 + 1]), _LIST).any()):
        return None
    bare = _unwrapped(cells)
    is_list = matching(bare, _LIST) & ~missing
    if not (told or mostly(cells, is_list)):
        return None
    if (cut := is_list & matching(bare, r"\d\.? +(\.\.\.|…)")).any():
        cause = f"the list in column {shown(table.name(at))} is cut short with '...'"
        raise table.error(cut, cause, "save every number, as in Parquet, or add --ignore-column")
    if not told and (_are_dialled(some) or matching(bare, r"(^| )0\d").any()):
        return None
    with suppress(pa.ArrowInvalid):
        bare = blanked(bare, ~is_list | is_empty(bare), pa.nulls(1, bare.type)[0])
        return pc.ascii_split_whitespace(bare).cast(pa.large_list(pa.float64()))
    return None


def _are_dialled(cells: pa.Array) -> bool:
    """The number of a telephone or a card starts with +, or is groups of a fixed width."""
    widths = pc.binary_length(cells.filter(to_arrow(matching(cells, r"^[\d ()]*\d{3}[\d ]*$"))))
    is_fixed = 2 * len(widths) > len(cells) and len(pc.unique(widths)) == 1
    return is_fixed or bool(matching(cells, r"^\+[\d ()]+$").any())


def _are_measures(forms: pa.Array) -> bool:
    """Whether all cells differ only in numbers that are parted as in `157/98`."""
    forms = forms.filter(to_arrow(~are_missing(forms)))
    return len(forms) == 1 and bool(matching(forms, r"^#([\pL ]{0,9}[x×/] ?#)+[\pL ]{0,9}$")[0])


def _unwrapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    spaced = pc.replace_substring_regex(cells.cast(pa.large_string()), _WRAPPING, " ")
    return pc.utf8_trim_whitespace(spaced)


def read_vectors(table: Table, at: int, lists: pa.ChunkedArray) -> Floats | None:
    """A row for each list. Lists in many lengths, of whole or recurring numbers, are tags."""
    counts = lengths(lists)
    numbers = floats(pc.list_flatten(lists))
    name = shown(table.name(at))
    present = counts > 0
    width = int(np.bincount(counts[present], minlength=1).argmax())
    if (odd := present & (counts != width)).any():
        are_tags = not (numbers % 1).any() or 2 * len(np.unique(numbers)) <= len(numbers)
        if 10 * odd.sum() > present.sum() and are_tags:
            return None
        cause = f"column {name} has a list of {counts[odd][0]:,} numbers among lists of {width:,}"
        remedy = f"give every list the same length, or add --ignore-column {name}"
        raise table.error(odd, cause, remedy)
    vectors = numbers.reshape(int(present.sum()), width)
    if not present.all():
        given = vectors
        vectors = np.full((len(lists), width), np.nan, vectors.dtype)
        vectors[present] = given
    if (bad := ~np.isfinite(vectors).all(axis=1) & ~np.isnan(vectors).all(axis=1)).any():
        cause = f"a list in column {name} holds a value that is not a finite number"
        raise table.error(np.asarray(bad), cause, "correct it, or leave the whole cell empty")
    return vectors
