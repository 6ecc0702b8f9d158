"""A worker reads the table about the nodes, and matches its rows to them."""

from copy import copy
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from graphreg_cli.data.attributes import Attributes
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.join import Features
from graphreg_cli.data.labels import Labels
from graphreg_cli.distributed.attributes import DistributedAttributes
from graphreg_cli.distributed.files import (
    CollectingJournal,
    Stamp,
    as_given,
    errors_as_given,
    for_workers,
    pass_on,
    require_unchanged,
    stamp_of,
)
from graphreg_cli.distributed.rows import TaskRows
from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.load import Joined, join_table, with_ends
from graphreg_cli.io.tables.table import Table, is_empty
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import Mask, texts
from graphreg_cli.runtime.journal import Journal


@errors_as_given()
def read_table(
    relations: dict[str, Graph], inputs: Inputs, clues: Clues, headings: list[str], journal: Journal
) -> Joined:
    graph = next(iter(relations.values()))
    session = graph.ids.session
    linked = session.submit(np.zeros, graph.size, bool)
    for w in (relation.weights for relation in relations.values()):
        for piece, first in zip(w.pieces, w.starts, strict=True):
            linked = session.submit(with_ends, linked, piece, first)
    sent = _for_workers(inputs)
    paths = sent.parts.get(path := str(sent.features), [path])
    stamps = dict(zip(paths, session.compute(stamp_of, paths), strict=True))
    read = partial(_read, stamps, sent, replace(clues, ids=None), headings, graph.kinds)
    with journal.stage("read", goes_on=True):
        task = session.submit(read, graph.ids.joined(), linked)
        notices, outcome = session.result(itemgetter(0), task)
    pass_on(notices, journal)
    if isinstance(outcome, InputError):
        raise outcome
    labels, read_types, readings, types, added = outcome
    _, new, whole = session.split(task, 3)
    return Joined(
        graph.with_isolated(TaskRows(session, [new], [added])),
        cast(Attributes, DistributedAttributes(session, whole, types)),
        Features(texts([]), (), labels and replace(labels, path=as_given(labels.path))),
        read_types,
        [replace(reading, path=as_given(reading.path)) for reading in readings],
    )


def _for_workers(inputs: Inputs) -> Inputs:
    sent = copy(inputs)
    for name in "features", "ids", "text_model":
        if (path := getattr(inputs, name)) and (name != "text_model" or Path(path).is_dir()):
            vars(sent)[name] = type(path)(for_workers(path))
    vars(sent)["parts"] = {for_workers(k): [*map(for_workers, v)] for k, v in inputs.parts.items()}
    return sent


def _read(
    stamps: dict[str, Stamp],
    inputs: Inputs,
    clues: Clues,
    headings: list[str],
    kinds: dict[str, int],
    ids: pa.Array,
    linked: Mask,
) -> list[Any]:
    """What the client is told, the new nodes' ids, and the table."""
    require_unchanged(stamps)
    journal, graph = CollectingJournal(), replace(Graph.unlinked(ids), kinds=kinds)
    try:
        graph, table, features, *told = join_table(graph, linked, inputs, clues, headings, journal)
    except InputError as error:  # The warnings before it still count.
        return [(journal.notices, error)]
    labels = features.labels and _labelled(features.labels, inputs.unlabelled)
    new = pa.concat_arrays([graph.ids[len(ids) :]])
    return [(journal.notices, (labels, *told, table.types, len(new))), new, table]


def _labelled(labels: Labels, unlabelled: tuple[str, ...]) -> Labels:
    """The rows that have a label, with no reference to the others."""
    assert labels.origin
    rows = np.flatnonzero(~is_empty(labels.without(unlabelled).classes))
    some, column = labels.origin[0].take(rows), labels.origin[1]
    table = Table(some.title, some.options, Journal(), some.about.format)
    table.about, table.columns, table.mixed = some.about, some.columns, some.mixed
    table.line = [*map(some.line, range(len(rows)))].__getitem__
    return replace(labels.take(rows), line=table.line, origin=(table, column))
