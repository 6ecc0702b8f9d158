"""GML, which networkx reads once each value has been put in quotes.

Left to itself, networkx splits igraph's `1e-05` into three words, reads the label 007 as 7, refuses
repeated edges, and overlooks the direction that Gephi gives to a single edge.
"""

import re

from graphreg_cli.io.readers.graph_elements import Elements, number_text

_COMMENT_OR_PAIR = r'#.*|(?<![\w.-])([^\W\d][\w.-]*+)(\s*+)(\[|"[^"]*+"|[^\s\[\]"]++)'
_IDS = ("id", "source", "target")


def read_gml(text: str) -> Elements:
    from networkx import parse_gml

    graph = parse_gml(re.sub(_COMMENT_OR_PAIR, _mended, text).split("\n"), label=None)
    usual = graph.graph.get("one_way", "0")
    edges = [
        (u, v, values.pop("one_way", usual) not in ("0", "false"), values)
        for u, v, values in graph.edges.data()
    ]
    return Elements(dict(graph.nodes), edges)


def _mended(found: re.Match[str]) -> str:
    key, gap, word = found.groups("")
    if word == "[" and key == "graph":
        word = "[ directed 1 multigraph 1"
    elif word.startswith('"'):
        word = " ".join(map(str.strip, word.split("\n")))
    elif word not in ("", "["):
        number = None if key in _IDS else number_text(word)
        if number is None and key not in (*_IDS, "label") and word not in ("true", "false"):
            return found[0]  # for networkx to refuse, as it may be the middle of a name
        word = f'"{word if number is None else number}"'
    return ("one_way" if key == "directed" else key) + gap + word
