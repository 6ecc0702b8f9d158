"""NumPy sorts plain integers with vector code, several times faster than it finds their order."""

import numpy as np

from graphreg_cli.runtime.arrays import Ints
from graphreg_cli.runtime.threads import in_parallel, thread_count

FEWEST_TO_SPLIT = 1 << 18


def sort_in_parallel(keys: Ints) -> None:
    """In place. Splits at medians give each thread a range of values."""

    def halves(part: Ints) -> list[Ints]:
        part.partition(len(part) // 2)
        return np.split(part, [len(part) // 2])

    parts = [keys]
    while len(parts) < thread_count() and len(parts[0]) >= FEWEST_TO_SPLIT:
        parts = [half for pair in in_parallel(halves, parts) for half in pair]
    in_parallel(lambda part: part.sort(), parts)


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of 32-bit keys."""
    packed = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    sort_in_parallel(packed)
    return packed.astype(np.uint32)
