"""Sort keys that do not depend on the order of the input's rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.runtime.arrays import Floats, Ints, to_numpy

STEP = 1e-4
"""Values within this relative difference are tied, so that rounding error decides nothing."""


def alphabetical(ids: pa.Array) -> Ints:
    """Each id's place in sorted order."""
    return to_numpy(pc.rank(ids)).astype(np.int64) - 1


def tie_broken(values: Floats, places: Ints) -> Ints:
    """Distinct keys that rise with the non-negative `values`. In a tie, the lower place wins."""
    logarithms = np.log(np.maximum(values, np.finfo(float).tiny, dtype=np.float64))
    return np.asarray((np.rint(logarithms / STEP).astype(np.int64) << 32) - places)
