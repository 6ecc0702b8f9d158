"""Every input of edges, handed to the reader of its format, and built into graphs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import check_signs
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.history import History
from graphreg_cli.data.labels import Labels
from graphreg_cli.data.relations import Links, graphs_of, number_together
from graphreg_cli.data.spelling import doubt_case, doubt_twin_names
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.detect import GRAPH_FORMATS, format_of
from graphreg_cli.io.readers.edge_options import ColumnOptions
from graphreg_cli.io.readers.edge_tables import EdgeTable
from graphreg_cli.io.readers.events import Clock
from graphreg_cli.io.readers.listings import Clues
from graphreg_cli.io.readers.slips import check_arguments, check_count, check_signed
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.source import InMemory, Source, display_name, open_source, reported_under
from graphreg_cli.io.tables.opening import load_table, read_table
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.relations import distinct
from graphreg_cli.runtime import sizes
from graphreg_cli.runtime.arrays import texts
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.memory import return_spare_memory
from graphreg_cli.runtime.threads import in_background

Built = list[tuple[str, Graph]]
ShardReader = Callable[[list[EdgeTable], Clues, Journal], tuple[Built, list[Reading]]]


@dataclass(frozen=True)
class _File:
    links: list[Links]
    readings: list[Reading]
    labels: Labels | None = None


def load_relations(
    inputs: Inputs, clues: Clues, clock: Clock, journal: Journal, read_shards: ShardReader | None
) -> tuple[dict[str, Graph], list[Reading], Labels | None, History | None]:
    """The labels are those that a graph file holds, if they were asked for."""
    if inputs.several:
        check_arguments(inputs, journal)
    options = ColumnOptions(inputs)
    known = clues.habits.edges if clues.habits else {}
    readers = [EdgeTable(name, options, clock, known.get(name)) for name in inputs.relations]
    labels = history = None
    if read_shards:
        with journal.stage("read", goes_on=True):
            built, readings = read_shards(readers, clues, journal)
    else:
        built, readings, labels, history = _built(readers, clues, journal)
    names, graphs = zip(*built, strict=True)
    if graphs[0].kinds and not graphs[0].row_count:
        cause = "every node is of a kind that --via names, so none would get a row"
        remedy = "leave the nodes to be labelled out of --via"
        raise InputError(cause, remedy, display_name(inputs.main))
    if inputs.label_column and not (labels or inputs.labels or inputs.features):
        raise UsageError("no graph file holds those labels: --label-column needs --labels FILE")
    return dict(zip(distinct(names), graphs, strict=True)), readings, labels, history


def _built(
    readers: list[EdgeTable], clues: Clues, journal: Journal
) -> tuple[Built, list[Reading], Labels | None, History | None]:
    inputs, options, clock = readers[0].inputs, readers[0].options, readers[0].clock
    with journal.stage("read", goes_on=True):
        files = {reader.name: _read(reader, clues, journal) for reader in readers}
        if inputs.related:
            options.check()
    with journal.stage("build", goes_on=True):
        return_spare_memory()
        kinds = _number(files, inputs, journal)
        return_spare_memory()
        built = []
        every = [links for file in files.values() for links in file.links]
        history = clock.history(every) if inputs.has_events else None
        for name, file in files.items():
            doubt_twin_names([links.name for links in file.links], "relations", journal)
            with reported_under(inputs.relations[name]):
                built += [pair for links in file.links for pair in graphs_of(links, kinds, inputs)]
    labels = next((file.labels for file in files.values() if file.labels), None)
    return built, [reading for file in files.values() for reading in file.readings], labels, history


def _number(files: dict[str, _File], inputs: Inputs, journal: Journal) -> dict[str, int]:
    """In place, so that the text of the ids is freed. Returns the count of each other kind."""
    every = [links for file in files.values() for links in file.links]
    check_count(len(every))
    check_signed(inputs, any(links.edges.weights is not None for links in every))
    with reported_under(inputs.main):
        numbered, kinds = number_together(every)
    doubt_case(
        numbered[0].ids, [e for edges in numbered for e in (edges.sources, edges.targets)], journal
    )
    for file in files.values():
        file.links[:] = [replace(links, edges=numbered.pop(0), lone=None) for links in file.links]
    return kinds


def _read(reader: EdgeTable, clues: Clues, journal: Journal) -> _File:
    inputs = reader.inputs
    path = reader.inputs.relations[reader.name]
    if path in inputs.parts:
        table = load_table(path, inputs.parts, reader.layout(), journal, reader.wanted)
    else:
        with open_source(path, journal.progress) as source:
            if isinstance(source, Source) and source.size > 40 * sizes.COMPILED_FROM_EDGES:
                in_background(_load_compiler)  # even with long ids, so large a file will need it
            if (form := format_of(source, inputs.format)) in (*GRAPH_FORMATS, "networkx", "matrix"):
                return _read_graph(source, form, reader.name, reader.options, clues, journal)
            table = read_table(source, reader.layout(), journal, reader.wanted)
    with reported_under(path):
        links, reading = reader.read(table, clues)
    # A checkpoint knows its inputs by the checksum of each shard.
    shards = getattr(table, "files", ()) if not inputs.related else ()
    each = [replace(shard, header=reading.header, columns=reading.columns) for shard in shards]
    return _File(links, each or [reading])


def _read_graph(
    source: Source | InMemory,
    form: str,
    name: str,
    options: ColumnOptions,
    clues: Clues,
    journal: Journal,
) -> _File:
    from graphreg_cli.io.readers.graph_files import read_graph_file
    from graphreg_cli.io.readers.matrices import held_edges

    if isinstance(source, InMemory) and form == "matrix":
        held = held_edges(source, weighted=not options.inputs.unweighted)
        links = [Links(name, held)]
        labels = None
        reading = Reading(role="edges", format=form, rows=len(held.sources))
    else:
        links, labels, reading = read_graph_file(source, form, name, options, clues.ids, journal)
    for edges in (each.edges for each in links if not options.inputs.signed):
        assert isinstance(edges, NumberedEdges)
        check_signs(edges)
    return _File(links, [source.identify(reading)], labels)


def _load_compiler() -> None:
    """Do the half second of loading that the first compiled kernel would otherwise wait for."""
    from graphreg_cli.data.numbering import number_ids

    number_ids([[texts(["0"])]])
