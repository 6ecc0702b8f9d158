"""The lists that `rank` starts from: ids, perhaps with a weight beside each."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.data.members import NodeList
from graphreg_cli.errors import shown
from graphreg_cli.io.readers.table_options import label_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.tables.layout import NoRowsError
from graphreg_cli.io.tables.looks import Looks
from graphreg_cli.io.tables.numbers import is_number
from graphreg_cli.io.tables.opening import table_at
from graphreg_cli.io.tables.options import folded
from graphreg_cli.io.tables.table import Table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal

_HEADING = re.compile(
    r"[a-z _-]*(id|name|symbol|node|seed|negative|member|account|user|customer|gene|protein|host"
    r"|domain|url|email|address|page|paper|item)s?",
    re.IGNORECASE,
)
"""Above ids that are words too, only this and its absence from the graph mark a header."""


def load_members(
    path: str | InMemory, role: str, inputs: Inputs, journal: Journal
) -> tuple[NodeList, Reading]:
    """Until the first review, a query for the negatives finds none."""
    try:
        return _listed(path, role, inputs, journal)
    except NoRowsError:
        if role == "seeds":
            raise
        nobody, name = pa.chunked_array([], pa.string()), path if isinstance(path, str) else None
        form = path.format if isinstance(path, InMemory) else "text"
        return NodeList(nobody, nobody), Reading(role=role, path=name, format=form)


def _listed(
    path: str | InMemory, role: str, inputs: Inputs, journal: Journal
) -> tuple[NodeList, Reading]:
    options = replace(label_table(inputs, role), required=("id",), named=(inputs.id_column,))
    with table_at(path, inputs.parts, options, journal) as (table, identify):
        # With features, --id-column is theirs; the list may happen to share the name.
        theirs = inputs.features and not table.has_column(inputs.id_column)
        columns = [at for at in table.positions if not _numbers_the_rows(table, at)]
        node = table.find("id", None if theirs else inputs.id_column)
        node = columns[0] if node is None else node
        beside = [at for at in columns if at != node]
        classes = _class_column(table, node, beside)
        beside = [at for at in beside if at != classes]
        weight = _weight_column(table, beside) if role == "seeds" else None
        table.load([at for at in (node, weight, classes) if at is not None])
        if not table.loaded_rows:
            raise NoRowsError("the list is empty", "give one id a line")
        if classes is not None:
            _doubt_classes(table, classes)
        ids, weights = table.ids(node, "node"), None
        if weight is not None:
            weights = table.numbers([weight], "weight", "give each seed a positive number")[0]
            if (weights <= 0).any():
                remedy = "remove the row, or list a node that does not belong in --negatives"
                raise table.error(weights <= 0, "the weight is not positive", remedy)
        guessed = options.header is None and not isinstance(path, InMemory)
        first = ids[0].as_py()
        members = NodeList(
            ids,
            pc.utf8_slice_codeunits(ids, 0, 0),
            table.source.name,
            table.line,
            may_have_header=guessed and not table.header and bool(_HEADING.fullmatch(first)),
            heading=table.header[node] if table.header else None,
            guessed_header=guessed,
            weights=weights,
        )
        return members, identify(table.reading(id=node, weight=weight))


def _numbers_the_rows(table: Table, at: int) -> bool:
    """Whether this is the index of a data frame, saved before the ids."""
    unnamed = table.header and folded(table.names[at]) in ("", "unnamed0")
    if not (unnamed and at == 0 and table.width > 1):
        return False
    index, rival = Looks.of(table, 0), Looks.of(table, 1)
    return index.numeric and len(rival.values) == len(rival.cells) and not rival.fractional


def _is_numeric(table: Table, at: int) -> bool:
    """A stray bad cell is for the reader to report."""
    cells = [row[at] for row in table.sample if row[at]]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _class_column(table: Table, node: int, beside: list[int]) -> int | None:
    """One that is named so, or else the only other column if it holds words."""
    if (named := table.find("label", None, [node])) is not None or len(beside) != 1:
        return named
    cells = Looks.of(table, beside[0])
    worded = not cells.dated and not _is_numeric(table, beside[0])
    return beside[0] if worded and table.find("weight") is None else None


def _doubt_classes(table: Table, at: int) -> None:
    """A file of labels is easily given as a list, and then every class would be sought at once."""
    count = len(pc.unique(table.cells(at)))
    if count > 1 and (table.find("label") == at or 2 * count <= table.loaded_rows):
        table.warn(
            "doubtful-column",
            f"column {shown(table.name(at))} holds {count:,} classes, but every row was taken for"
            f" one of the {table.options.role}; keep only the rows that are meant, or only the ids",
        )


def _weight_column(table: Table, beside: list[int]) -> int | None:
    numeric = [at for at in beside if _is_numeric(table, at)]
    if (named := table.find("weight")) in beside:
        return named
    if len(numeric) > 1:
        message = "there are several columns of numbers, so all seeds weigh the same"
        table.warn("doubtful-column", f"{message}; head one of them weight, or remove them")
    return numeric[0] if len(numeric) == 1 else None
