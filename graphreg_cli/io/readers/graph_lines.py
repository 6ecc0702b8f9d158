"""Pajek and SIF. networkx has no SIF, and misreads Pajek files that have both arcs and edges."""

import html
import re
from collections.abc import Iterator
from typing import Any

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_elements import Elements
from graphreg_cli.io.readers.matrices import check_node_claim
from graphreg_cli.io.tables.delimited import is_comment
from graphreg_cli.io.text import SPACES

_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VERTEX = re.compile(r'\s*\S+\s*(?:"([^"]*)"|(\S*))')
_DRAWING_OPTION = re.compile("[a-zA-Z]{1,2}[12]?")
"""Such as the `c` of `c Blue`, which may follow an edge in place of a weight."""


def read_sif(text: str) -> Elements:
    """A line is a lone node, or a source, a kind of link and one or more targets."""
    graph = Elements()
    delimiter = "\t" if re.search(r"\S[ ]*\t+[ ]*\S", text) else " "
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell for part in line.split(delimiter) if (cell := part.strip(SPACES))]
        if not cells or is_comment(line):
            continue
        if len(cells) == 2:
            remedy = "write source, interaction, target; or add --format text"
            raise InputError("the line has two cells", remedy, line=number)
        graph.nodes |= {name: {} for name in [cells[0], *cells[2:]]}
        graph.edges += [(cells[0], target, True, {}) for target in cells[2:]]
    return graph


def read_pajek(text: str) -> Elements:
    graph = Elements()
    section = ""
    rows: Iterator[str] = iter(())  # those that a matrix has yet to give
    # The heading that is added ends the last section.
    for number, line in enumerate([*text.rstrip().split("\n"), "*Edges"], 1):
        if not (words := line.split()) or words[0][0] in "%#":
            continue
        try:
            if words[0][0] == "*":
                if next(rows, None):
                    raise InputError("the matrix is cut short", "give a row for each vertex")
                section = words[0].lower()
                rows = iter(graph.nodes if section == "*matrix" else ())
                if section not in _LINKS and graph.nodes:
                    raise InputError(f"{shown(words[0])} is not read here", "keep one network only")
                if section == "*vertices":
                    check_node_claim(count := int(words[1]), len(text) // 2)
                    graph.nodes = {str(n): {"label": str(n)} for n in range(1, count + 1)}
            elif section == "*vertices":
                vertex = _vertex(graph, words[0])
                name = _VERTEX.match(line)
                if label := name and (name[1] or name[2]):
                    graph.nodes[vertex]["label"] = html.unescape(label) if "&#" in label else label
            elif section in _LINKS:
                for source, target, weight in _links(section, words, rows, graph):
                    u, v = _vertex(graph, source), _vertex(graph, target)
                    values = {"weight": weight} if weight else {}
                    graph.edges.append((u, v, "edges" not in section, values))
            else:
                raise InputError("this line belongs to no section", "start with *Vertices")
        except InputError as error:
            error.line = number
            raise
    return graph


def _links(section: str, words: list[str], rows: Iterator[str], graph: Elements) -> list[Any]:
    """The source, the target and the weight of each edge on one line."""
    if section == "*matrix":
        if len(words) != len(graph.nodes) or not (row := next(rows, None)):
            raise InputError("the matrix is not square", "give a row and a column for each vertex")
        return [
            (row, at, word) for at, word in zip(graph.nodes, words, strict=True) if word.strip("0.")
        ]
    if section.endswith("list"):
        return [(words[0], word, "") for word in words[1:]]
    source, target, weight, *_ = *words, "", ""
    return [(source, target, "" if _DRAWING_OPTION.fullmatch(weight) else weight)]


def _vertex(graph: Elements, word: str) -> str:
    if (vertex := word.lstrip("0")) not in graph.nodes:
        cause = f"{shown(word)} is not a vertex"
        raise InputError(cause, f"number them from 1 to {len(graph.nodes)}")
    return vertex
