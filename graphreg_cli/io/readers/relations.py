"""Every input of edges, handed to the reader of its format, and built into graphs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import check_signs
from graphreg_cli.data.graph import Relation
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.relations import Links, graphs_of, number_together
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.detect import GRAPH_FORMATS, format_of
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import read_relations
from graphreg_cli.io.readers.slips import check_arguments, check_count
from graphreg_cli.io.readers.table_options import edge_table
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, display_name, open_source, reported_under
from graphreg_cli.io.tables.opening import open_table, table_at
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.relations import distinct
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory
from graphreg_cli.runtime.threads import in_background

ShardReader = Callable[[Inputs, Journal], tuple[Relation, list[Reading]]]


@dataclass(frozen=True)
class Related:
    relations: dict[str, Relation]
    readings: list[Reading]
    labels: Labels | None = None
    """Those that a graph file holds, if they were asked for."""


@dataclass(frozen=True)
class _File:
    links: list[Links]
    readings: list[Reading]
    labels: Labels | None = None


def load_relations(
    inputs: Inputs, seeds: Labels | None, journal: Journal, read_shards: ShardReader | None
) -> Related:
    with journal.stage("read", goes_on=True):
        if read_shards:
            graph, readings = read_shards(inputs, journal)
            return Related(dict.fromkeys(inputs.relations, graph), readings)
        if inputs.several:
            check_arguments(inputs, journal)
        options = ColumnOptions(inputs)
        files = {name: _read(name, options, seeds, journal) for name in inputs.relations}
        if inputs.related:
            options.check()
    with journal.stage("build", goes_on=True):
        return_spare_memory()
        kinds = _number(files, inputs)
        return_spare_memory()
        built = []
        for name, file in files.items():
            with reported_under(inputs.relations[name]):
                built += [pair for links in file.links for pair in graphs_of(links, kinds, inputs)]
    names = distinct([name for name, _ in built])
    labels = next((file.labels for file in files.values() if file.labels), None)
    if inputs.label_column and not (labels or inputs.labels or inputs.features):
        raise UsageError("no graph file holds those labels: --label-column needs --labels FILE")
    readings = [reading for file in files.values() for reading in file.readings]
    return Related(dict(zip(names, (graph for _, graph in built), strict=True)), readings, labels)


def _number(files: dict[str, _File], inputs: Inputs) -> dict[str, int]:
    """In place, so that the text of the ids is freed. Returns the count of each other kind."""
    every = [links for file in files.values() for links in file.links]
    check_count(len(every))
    if inputs.signed and all(links.edges.weights is None for links in every):
        cause = "--signed is for weights, and no column was read as weights"
        where = display_name(inputs.main) if len(files) == 1 else None
        raise InputError(cause, "name it with --weight-column", where)
    with reported_under(inputs.main):
        numbered, kinds = number_together(every)
        if kinds and sum(kinds.values()) == len(numbered[0].ids):
            cause = "every node is of a kind that --via names, so none would get a row"
            raise InputError(cause, "leave the nodes to be labelled out of --via")
    for file in files.values():
        file.links[:] = [replace(links, edges=numbered.pop(0), lone=None) for links in file.links]
    return kinds


def _read(name: str, options: ColumnOptions, seeds: Labels | None, journal: Journal) -> _File:
    inputs, path = options.inputs, options.inputs.relations[name]
    if path in inputs.parts and not inputs.related:
        from graphreg_cli.io.readers.spans import load_shards

        shards, readings = load_shards(inputs, journal)
        return _File([Links(name, shards)], readings)
    if path in inputs.parts:
        with table_at(path, inputs.parts, _layout(name, options), journal) as (table, identify):
            links, reading = read_relations(table, name, options, seeds)
            return _File(links, [identify(reading)])
    with open_source(path, journal.progress) as source:
        links, labels, reading = _content(source, name, options, seeds, journal)
        for edges in (each.edges for each in links if not inputs.signed):
            if isinstance(edges, NumberedEdges):
                check_signs(edges)
        return _File(links, [source.identify(reading)], labels)


def _content(
    source: Source | InMemory,
    name: str,
    options: ColumnOptions,
    seeds: Labels | None,
    journal: Journal,
) -> tuple[list[Links], Labels | None, Reading]:
    inputs = options.inputs
    if isinstance(source, Source) and source.size > 40 * sizes.COMPILED_FROM_EDGES:
        in_background(_load_compiler)  # even with long ids, so large a file will need it
    if (form := format_of(source, inputs.format)) in (*GRAPH_FORMATS, "networkx"):
        from graphreg_cli.io.readers.graph_files import read_graph_file

        ids = seeds.ids.unique() if seeds else None
        return read_graph_file(source, form, name, options, ids, journal)
    layout = _layout(name, options)
    if isinstance(source, InMemory) and form == "matrix":
        from graphreg_cli.io.readers.matrices import held_edges

        held = held_edges(source, weighted=not inputs.unweighted)
        return [Links(name, held)], None, Reading(role="edges", format=form, rows=len(held.sources))
    links, reading = read_relations(open_table(source, layout, journal), name, options, seeds)
    return links, None, reading


def _layout(name: str, options: ColumnOptions) -> TableOptions:
    layout = edge_table(options.inputs)
    return replace(layout, named=options.names(name)) if options.inputs.related else layout


def _load_compiler() -> None:
    """Do the half second of loading that the first compiled kernel would otherwise wait for."""
    from graphreg_cli.data.numbering import number_ids

    number_ids([[texts(["0"])]])
