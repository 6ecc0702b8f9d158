"""Pajek and SIF. networkx has no SIF, and misreads Pajek files that have both arcs and edges."""

import math
import re
from collections.abc import Iterator

import numpy as np

from graphreg_cli.data.build import NumberedEdges
from graphreg_cli.data.convert import IF_SIGNED, numbered_ids
from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_gml import unescaped
from graphreg_cli.io.readers.matrices import check_node_claim
from graphreg_cli.io.tables.delimited import is_comment
from graphreg_cli.io.text import SPACES
from graphreg_cli.runtime.arrays import texts

_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_VERTEX = re.compile(r'\S+\s*(?:"([^"]*)"|(\S*))')


def read_sif(text: str) -> NumberedEdges:
    """A line is a lone node, or a source, a kind of link and one or more targets."""
    nodes: dict[str, int] = {}
    links = []
    delimiter = "\t" if re.search(r"\S[ ]*\t+[ ]*\S", text) else " "
    for number, line in enumerate(text.split("\n"), 1):
        cells = [cell for part in line.split(delimiter) if (cell := part.strip(SPACES))]
        if not cells or is_comment(line):
            continue
        if len(cells) == 2:
            remedy = "write source, interaction, target; or add --format text"
            raise InputError("the line has two cells", remedy, line=number)
        source, *targets = (nodes.setdefault(name, len(nodes)) for name in [cells[0], *cells[2:]])
        links += [(source, target) for target in targets]
    ends = np.array(links, np.int64).reshape(-1, 2)
    return NumberedEdges(texts(nodes), ends[:, 0], ends[:, 1], None, directed=True)


def read_pajek(text: str, weighted: bool, signed: bool) -> tuple[NumberedEdges, list[str]]:
    """The edges between vertex numbers, and each vertex's label. A weight may be NaN."""
    labels: list[str] = []
    links: list[tuple[int, int, float | None, bool]] = []
    section, matrix_row = "", 0
    for number, line in enumerate([*text.split("\n"), "*Edges"], 1):  # which ends the last section
        words = line.split()
        if not words or words[0][0] in "%#":
            continue
        try:
            if words[0].startswith("*"):
                if section == "*matrix" and matrix_row < len(labels):
                    cause = f"the matrix has {matrix_row} of {len(labels)} rows"
                    raise InputError(cause, "the file may be cut short: fetch it again")
                section, matrix_row = words[0].lower(), 0
                if section == "*vertices" and not labels:
                    is_count = words[1:] and words[1].isdecimal() and len(words[1]) < 30
                    count = int(words[1]) if is_count else 0
                    check_node_claim(count, len(text) // 2)
                    labels = [str(vertex + 1) for vertex in range(count)]
                elif section not in _LINKS and (section != "*network" or labels):
                    raise InputError(f"{shown(words[0])} is not read here", "keep one network only")
            elif section == "*vertices":
                vertex, name = _vertex(words[0], len(labels)), _VERTEX.match(line.strip())
                if label := name and (name[1] or name[2]):
                    labels[vertex] = unescaped(label) if "&#" in label else label
            elif section in _LINKS:
                matrix_row += 1
                for u, v, weight in _links(section, words, matrix_row, len(labels)):
                    amount = _weight(weight, signed) if weighted and weight else None
                    links.append((u, v, amount, section.startswith("*edges")))
            else:
                raise InputError("this line belongs to no section", "start with *Vertices")
        except InputError as error:
            error.line = min(number, text.rstrip().count("\n") + 1)
            raise
    two_way = [(v, u, amount, True) for u, v, amount, undirected in links if undirected]
    if directed := len(two_way) < len(links) or not links:
        links += two_way
    sources, targets = (np.array([link[end] for link in links], np.int64) for end in (0, 1))
    weights = None
    if any(link[2] is not None for link in links):
        weights = np.array([1.0 if link[2] is None else link[2] for link in links])
    ids = numbered_ids(len(labels), first=1)
    return NumberedEdges(ids, sources, targets, weights, directed), labels


def _links(section: str, words: list[str], row: int, count: int) -> Iterator[tuple[int, int, str]]:
    if section == "*matrix":
        if len(words) != count:
            raise InputError(f"the row has {len(words)} of {count} entries", "give a square matrix")
        source = _vertex(str(row), count)
        yield from ((source, at, word) for at, word in enumerate(words) if word.strip("0."))
    elif section.endswith("list"):
        yield from ((_vertex(words[0], count), _vertex(word, count), "") for word in words[1:])
    elif len(words) < 2:
        raise InputError("the edge has no target", "give two vertex numbers")
    else:
        # Drawing options, such as `c Blue`, may follow in place of a weight.
        weight = words[2] if words[2:] and not re.fullmatch("[a-zA-Z]{1,2}[12]?", words[2]) else ""
        yield _vertex(words[0], count), _vertex(words[1], count), weight


def _vertex(word: str, count: int) -> int:
    if not (word.isdecimal() and len(word) < 20 and 1 <= int(word) <= count):
        raise InputError(f"{shown(word)} is not a vertex", f"number them from 1 to {count}")
    return int(word) - 1


def _weight(word: str, signed: bool) -> float:
    try:
        weight = float(word)
    except ValueError:
        weight = math.inf
    if math.isinf(weight):
        cause = f"the weight {shown(word)} is not a finite number"
        raise InputError(cause, "correct it, or add --unweighted")
    if weight < 0 and not signed:
        raise InputError(f"the weight {shown(word)} is negative", IF_SIGNED)
    return weight
