"""Tables of attributes to test on."""

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Attributes, Column


def column_of(name, values):
    """Strings with spaces are text, other strings categories, and a matrix is vectors."""
    if isinstance(values, list):
        kind = "text" if any(" " in (value or "") for value in values) else "category"
        return Column(name, kind, pa.array(values, pa.large_string()))
    return Column(name, "number" if values.ndim == 1 else "vector", values.astype(float))


def attributes_of(nodes=None, **columns):
    found = tuple(column_of(name, values) for name, values in columns.items())
    size = np.shape(next(iter(columns.values())))[0]
    return Attributes(found, np.arange(size) if nodes is None else np.asarray(nodes))


def sentences(classes, rng, telling=0.3):
    """Six words each. A word is one of its class's five with that chance, or else a common one."""

    def word(c):
        return f"c{c}w{rng.integers(5)}" if rng.random() < telling else f"w{rng.integers(40)}"

    return [" ".join(word(c) for _ in range(6)) for c in classes]


def mixed_columns(classes, seed=0):
    """Each column says a little about the class, except `noise`."""
    rng, size = np.random.default_rng(seed), len(classes)
    amount = np.exp(classes + rng.normal(size=size)) * 1e6
    told = np.where(rng.random(size) < 0.4, classes, rng.integers(3, size=size))
    return {
        "amount": np.where(rng.random(size) < 0.1, np.nan, amount),
        "noise": rng.normal(size=size),
        "kind": [f"k{c}" for c in told],
        "note": sentences(classes, rng),
    }
