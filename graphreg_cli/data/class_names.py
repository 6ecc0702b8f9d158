"""Warnings about classes that are probably measurements or blanks."""

import re
from collections.abc import Iterator

import numpy as np

from graphreg_cli.data.spelling import folded
from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import shown

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_NO_LABEL = re.compile(r"unknown|unlabell?ed|missing|none|null|nan|#?n/?a|\\n|[-?.]")
_WRITTEN_FOR_MISSING = {"NA", "NaN", "nan", "NULL", "<NA>", "#N/A", "\\N"}
"""What R, pandas, spreadsheets and databases write for a missing value."""
MANY_CLASSES = 20


def doubts_about(seeds: Seeds, nodes: int) -> Iterator[tuple[str, str]]:
    """Each warning's code and message."""
    if _are_measurements(seeds):
        yield (
            "numeric-classes",
            f"the {len(seeds.names):,} classes ({', '.join(map(shown, seeds.names[:3]))}, …) look"
            " like measurements, and each value was taken for a class of its own; sort the values"
            " into a few classes, or name another --label-column",
        )
    # Among other codes of two letters, NA is North America or Namibia.
    several = len(seeds.names) > 2 and not all(re.fullmatch("[A-Z]{2}", n) for n in seeds.names)
    for name, count in zip(seeds.names, seeds.counts, strict=True):
        # Beside one other class, -1 is the usual name of the negative one.
        is_vague = _NO_LABEL.fullmatch(folded(name)) or (name == "-1" and several)
        if (is_vague and 2 * count > nodes) or (several and name in _WRITTEN_FOR_MISSING):
            remedy = f"if so, add --unlabelled {shown(name)}"
            yield "placeholder-class", f"the class {shown(name)} may mean no label; {remedy}"


def _are_measurements(seeds: Seeds) -> bool:
    """Numbers that really name classes are few, or shared by several seeds, or consecutive."""
    bare = (name.strip("$€£% ") for name in seeds.names)
    numbers = np.array([float(n.replace(",", ".")) for n in bare if _NUMBER.fullmatch(n)])
    if len(numbers) < max(3, 0.75 * len(seeds.names)):
        return False
    unshared, many = 2 * len(seeds.names) > len(seeds), len(numbers) >= MANY_CLASSES
    if np.any(numbers % 1):
        return unshared or bool(many and np.median(seeds.counts) < 3)
    return bool(unshared and many and np.ptp(numbers) > 3 * len(numbers) and seeds.counts.max() > 1)
