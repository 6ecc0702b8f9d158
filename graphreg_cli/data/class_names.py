"""Warnings about classes that are probably misspellings, measurements or blanks."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from graphreg_cli.data.spelling import folded
from graphreg_cli.data.target import Seeds
from graphreg_cli.errors import shown

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_NO_LABEL = re.compile(r"unknown|unlabell?ed|missing|none|null|nan|#?n/?a|\\n|[-?.]")
MANY_CLASSES = 20


def doubts_about(seeds: Seeds, nodes: int) -> Iterator[tuple[str, str]]:
    """Each warning's code and message."""
    spellings = defaultdict(list)
    for name in seeds.names:
        spellings[re.sub(r"^(-?\d+)\.0$", r"\1", folded(name))].append(shown(name))
    if twins := [" and ".join(group) for group in spellings.values() if len(group) > 1]:
        how = "differ only in letter case, in unseen characters or by .0"
        yield "class-case", f"the classes {', '.join(twins[:3])} {how}, and were kept apart"
    if _are_measurements(seeds):
        yield (
            "numeric-classes",
            f"the {len(seeds.names):,} classes ({', '.join(map(shown, seeds.names[:3]))}, …) look"
            " like measurements, and each value was taken for a class of its own; sort the values"
            " into a few classes, or name another --label-column",
        )
    if seeds and 2 * seeds.counts.max() > nodes:
        name = seeds.names[int(seeds.counts.argmax())]
        # Beside one other class, -1 is the usual name of the negative one.
        if _NO_LABEL.fullmatch(folded(name)) or (name == "-1" and len(seeds.names) > 2):
            yield (
                "placeholder-class",
                f"most nodes are seeds of the class {shown(name)};"
                f" if that means no label, add --unlabelled {shown(name)}",
            )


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
