"""The lists that `rank` starts from: ids, perhaps with a weight beside each."""

import re
from collections.abc import Collection
from dataclasses import replace

import pyarrow as pa

from graphreg_cli.data.labels import Labels
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.first_rows import Known, settle_header
from graphreg_cli.io.readers.listings import Listing
from graphreg_cli.io.readers.profiles import Profile, profiles, typed_name
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.tables.headings import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import texts


def read_members(
    listing: Listing, inputs: Inputs, known: Known, headings: Collection[str], clock: Clock
) -> tuple[Labels, Reading]:
    table = listing.table
    if listing.ids is None and (words := _on_one_line(table, known)):
        ids = pa.chunked_array([texts(words)])
        return Labels(ids, ids, table.title), replace(table.reading(), rows=len(words))
    node = listing.find_ids(known, headings)
    settle_header(table, node, known)
    beside = [c for c in profiles(table, [node, listing.time]) if not c.is_margin]
    for column in beside if listing.ids is None and not table.headed else ():
        if column.kind != "integer" and 2 * known(column.values) > len(column.values):
            cause = f"column {column} names nodes too"
            raise InputError(cause, "give one id a line, or name the --id-column", table.title)
    _doubt_classes(table, beside)
    weight = _weight_column(table, beside, inputs) if table.options.role == "seeds" else None
    reading = table.reading(id=node, weight=weight, time=listing.time)
    table = table.unnested(node)
    weights = None
    if weight is not None:
        weights = table.numbers(weight, "weight", "give each seed a positive number")
        if (weights <= 0).any():
            remedy = "remove the row, or list a node that does not belong in --negatives"
            raise table.error(weights <= 0, "the weight is not positive", remedy)
    ids = table.ids(node, "node")
    members = Labels(ids, ids, table.title, table.line, weights=weights)
    return listing.with_times(members, table, clock), reading


def _on_one_line(table: Table, known: Known) -> list[str]:
    """The ids of a list that is written across. A gene set starts with its name and a note."""
    if len(table) != 1 or table.about.format not in ("text", "xlsx"):
        return []
    cells = [*filter(None, table.sample[0])]
    if table.title.lower().endswith(".gmt"):
        return cells[2:]
    if not (cells[1:] or known(texts(cells))):
        cells = re.split(r"[\s,;]+", " ".join(cells))
    is_row = all(table.names[1:2]) and len(table.names) > 1  # under a heading for each cell
    is_weighted = len(cells) == 2 and cells[1].isdecimal()
    are_nodes = 2 * known(texts({*cells})) > len(cells) > 1
    return cells if are_nodes and not (is_row or is_weighted) else []


def _doubt_classes(table: Table, beside: list[Profile]) -> None:
    """A file of labels is easily given as a list, and then every class would be sought at once."""
    for column in beside:
        is_named = table.find("label") == column.at
        recur = len(beside) == 1 and column.kind == "text" and column.is_category(())
        if (is_named or recur) and len(column.values) > 1:
            table.warn(
                "doubtful-column",
                f"column {column} holds {len(column.values):,} classes, but every row would count"
                f" as one of the {table.options.role}; keep only the rows that are meant, or only"
                " the ids",
            )


def _weight_column(table: Table, beside: list[Profile], inputs: Inputs) -> int | None:
    """A number beside a seed may as well be a p-value or a rank, so something must say so."""
    if given := inputs.seed_weight_column:
        return None if given == "none" else table.find("seed-weight", given)
    if (named := table.find("weight")) in [c.at for c in beside if folded(c.name) != "value"]:
        return named
    for column in [c for c in beside if c.kind in ("amount", "integer")][:1]:
        option = f"--seed-weight-column {typed_name(table, column.at)}"
        if table.headed:
            table.hint(f"all seeds weigh the same; {option} weighs them by {shown(column.name)}")
        else:
            message = f"column {column} may hold the seeds' weights"
            table.warn("doubtful-weights", f"{message}; add {option}, or --seed-weight-column none")
    return None
