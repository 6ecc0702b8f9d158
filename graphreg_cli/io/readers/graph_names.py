"""Which attribute names the nodes of a graph file."""

from contextlib import suppress

import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_elements import Elements, attributes
from graphreg_cli.io.source import InMemory, Source
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.arrays import positions
from graphreg_cli.runtime.journal import Journal


def node_names(
    graph: Elements,
    source: Source | InMemory,
    form: str,
    inputs: Inputs,
    seeds: pa.Array | None,
    journal: Journal,
) -> tuple[str, pa.Array]:
    """Of `id`, `label` and `name`, the one that tells all nodes apart and matches most seeds."""
    if not graph.nodes:
        raise InputError("the graph has no nodes", "check the program that wrote it")
    if (given := inputs.node_attribute) and given != "id":
        return given, node_column(graph, given, "--node-attribute")
    if isinstance(source, InMemory):  # a caller's own nodes are its ids
        return "id", source.ids.of_each(graph.nodes)
    ids = graph.column("id", ({"id": node} for node in graph.nodes))
    if given:
        return given, ids

    choices = {}
    for name in ("label", "name"):
        with suppress(InputError):
            names = node_column(graph, name, "")
            if len({*names.to_pylist()} - {""}) == len(ids):
                choices[name] = names
    renamed = any(names != ids for names in choices.values())
    # igraph and yEd call the nodes of every file n0, n1 and so on, and Gephi 0, 1 and so on.
    lettered = (inputs.several or inputs.attributed) and _counts_up(graph, "n")
    serial = lettered or form in ("gml", "pajek")
    choices = choices | {"id": ids} if serial else {"id": ids} | choices
    found = {
        name: 0 if seeds is None else (positions(seeds, among=names) >= 0).sum()
        for name, names in choices.items()
    }
    best = max(found, key=found.__getitem__)
    confirmed = 0 < found["id"] == sum(found.values()) and not (lettered and renamed)
    serial = serial or (renamed and _counts_up(graph, ""))
    if inputs.several and best == "id" and serial and not confirmed:
        message = (
            "its nodes' ids are serial numbers, which may mean other nodes in another file;"
            " --node-attribute says what names them, and --node-attribute id confirms the ids"
        )
        journal.warn("doubtful-column", f"{source.name}: {message}")
    return best, choices[best]


def node_column(graph: Elements, name: str, flag: str) -> pa.Array:
    if name not in (names := attributes(graph.nodes.values())):
        choice = ", ".join(map(shown, names[:12])) or "id"
        raise InputError(f"no node has the attribute {shown(name)}", f"give {flag} one of {choice}")
    return graph.column(name, graph.nodes.values())


def _counts_up(graph: Elements, prefix: str) -> bool:
    """yEd calls the members of its group n0 `n0::n0`, `n0::n1` and so on."""
    ids = [id for id in graph.nodes if "::" not in id]
    return any(all(id == f"{prefix}{n}" for n, id in enumerate(ids, first)) for first in (0, 1))
