"""Warnings about labels that probably stand for blanks."""

import re
from collections.abc import Iterator

import numpy as np

from graphreg_cli.data.fences import Fences
from graphreg_cli.data.spelling import folded
from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import Floats

_NO_LABEL = re.compile(r"unknown|unlabell?ed|missing|none|null|nan|#?n/?a|\\n|[-?.]")
_WRITTEN_FOR_MISSING = {"NA", "NaN", "nan", "NULL", "<NA>", "#N/A", "\\N"}
"""What R, pandas, spreadsheets and databases write for a missing value."""
_NINES = [-99, *(sign * (10**digits - 1) for digits in range(3, 13) for sign in (-1, 1))]


def doubts_about(seeds: Seeds, nodes: int) -> Iterator[tuple[str, str]]:
    """Each warning's code and message."""
    # Among other codes of two letters, NA is North America or Namibia.
    several = len(seeds.names) > 2 and not all(re.fullmatch("[A-Z]{2}", n) for n in seeds.names)
    for name, count in zip(seeds.names, seeds.counts, strict=True):
        # Beside one other class, -1 is the usual name of the negative one.
        is_vague = _NO_LABEL.fullmatch(folded(name)) or (name == "-1" and several)
        if (is_vague and 2 * count > nodes) or (several and name in _WRITTEN_FOR_MISSING):
            remedy = f"if so, add --unlabelled {shown(name)}"
            yield "placeholder-class", f"the class {shown(name)} may mean no label; {remedy}"


def doubts_about_numbers(values: Floats) -> Iterator[tuple[str, str]]:
    """The same, for a number such as -9999 that lies well apart from the others."""
    distinct = np.unique(values)
    is_far = np.isnan(Fences.fit(values[:, None]).masked(distinct[:, None])[:, 0])
    is_vast = np.abs(distinct) > 1e6 * np.median(np.abs(distinct))
    is_nines = np.isin(np.trunc(distinct), _NINES)
    is_suspect = is_nines | (is_far & (is_vast | (distinct < 0)) & (distinct % 1 == 0))
    if len(rest := distinct[~is_suspect]) < 2:
        return
    for code in distinct[is_suspect].tolist():
        if code < 0 <= rest[0] or np.abs(rest - code).min() > 3 * np.ptp(rest):
            spelt = repr(code).removesuffix(".0")
            yield (
                "doubtful-number",
                f"the label {spelt} lies far from the others ({rest[0]:g} to {rest[-1]:g}), and may"
                f" mean no label; if so, add --unlabelled {spelt}",
            )
