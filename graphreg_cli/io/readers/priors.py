"""A table of each class's share of the nodes, as counts, fractions or percentages."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.profiles import profiles
from graphreg_cli.io.tables.table import Table
from graphreg_cli.runtime.arrays import Floats, positions, texts


def read_priors(table: Table, class_names: Sequence[str]) -> Floats:
    amount = table.find("share")
    name = table.find("label", None, [amount])
    free = (column.at for column in profiles(table, [name, amount]))
    name, amount = (next(free, 0) if at is None else at for at in (name, amount))
    names = table.ids(name, "class")
    if table.stored_numbers(amount) is None:
        table.columns[amount] = pc.utf8_rtrim(table.cells(amount), "% \u00a0")
    shares = table.numbers(amount, "share", "give a count, a fraction or a percentage")
    classes = positions(names, among=texts(class_names))
    for bad, fault, remedy in (
        (classes < 0, "has no seed", "spell it as the labels do, or remove the row"),
        (positions(names, among=names) < np.arange(len(names)), "is listed twice", "keep one row"),
        (shares <= 0, "has a share that is not positive", "give it a positive one"),
    ):
        if bad.any():
            cause = f"the class {shown(names[int(bad.argmax())].as_py())} {fault}"
            raise table.error(bad, cause, remedy)
    if absent := set(class_names) - set(names.to_pylist()):
        cause = f"the class {shown(min(absent))} has no share"
        raise InputError(cause, "add a row for it", table.title)
    ordered = shares[np.argsort(classes)] / shares.max()
    return np.asarray(ordered / ordered.sum())
