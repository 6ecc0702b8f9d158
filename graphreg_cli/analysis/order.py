"""Rankings that do not depend on the order of the input's rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.runtime.arrays import Floats, Ints, to_numpy

STEP = 1e-4
"""Values that differ by less than this share draw, so that rounding error decides nothing."""


def alphabetical(ids: pa.Array) -> Ints:
    """Each id's place in sorted order."""
    places = np.empty(len(ids), np.int64)
    places[to_numpy(pc.sort_indices(ids))] = np.arange(len(ids))
    return places


def tie_broken(values: Floats, places: Ints) -> Ints:
    """Distinct keys that rise with these values, none negative. The first place wins a draw."""
    logarithms = np.log(np.maximum(values, np.finfo(float).tiny, dtype=np.float64))
    return np.asarray((np.rint(logarithms / STEP).astype(np.int64) << 32) - places)
