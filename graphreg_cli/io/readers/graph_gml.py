"""GML. networkx's reader splits igraph's `1e-05` into three words, and refuses repeated edges."""

import re
from html.entities import html5
from typing import Any

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_elements import Edge, Elements, Values, add_value, number_text

_GAP = r"(?:\s|#.*+)*+"
_ITEM = re.compile(rf'{_GAP}(?:\]|([^\W\d][\w.-]*+){_GAP}(\[|"[^"]*+"|[^\s\[\]"]++))')
"""The end of a list, or a key and its value."""
_IDS = ("id", "source", "target")
_NO = ("0", "false")


def read_gml(text: str) -> Elements:
    if len(graphs := _lists(_parse(text), "graph")) != 1:
        raise InputError(f"there are {len(graphs)} graphs in the file", "export one gml graph")
    graph = Elements(directed=graphs[0].get("directed", "0") not in _NO)
    for node in _lists(graphs[0], "node"):
        name = node.pop("id", None)
        if not isinstance(name, str) or name in graph.nodes:
            raise InputError(f"node {len(graph.nodes) + 1} has no id of its own", "give it one")
        graph.nodes[name] = node
    for edge in _lists(graphs[0], "edge"):
        source, target = edge.pop("source", None), edge.pop("target", None)
        if not all(isinstance(end, str) and end in graph.nodes for end in (source, target)):
            cause = f"an end of edge {len(graph.edges) + 1} is missing, or is no node's id"
            raise InputError(cause, "correct it, or export the graph again")
        one_way = edge.pop("directed") not in _NO if "directed" in edge else graph.directed
        graph.edges.append(Edge(source, target, one_way, edge))
    values = (edge.values.get("value", "") for edge in graph.edges)
    if all(value == "" or number_text(str(value)) for value in values):
        graph.weight_names += ("value",)  # Gephi's name for it
    return graph


def unescaped(text: str) -> str:
    """Unlike `html.unescape`, this leaves the `&copy=1` of a web address alone."""

    def character(found: re.Match[str]) -> str:
        if found[3]:
            return html5.get(found[3], found[0])
        code = int(found[1]) if found[1] else int(found[2], 16)
        return chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else found[0]

    return re.sub(r"&(?:#(\d{1,7});|#x([0-9a-fA-F]{1,6});|(\w+;))", character, text)


def _parse(text: str) -> Values:
    lists: list[Values] = [{}]  # those that are open
    at = 0
    while item := _ITEM.match(text, at):
        key, word = item.groups()
        if key is None:
            if len(lists) == 1:
                break
            lists.pop()
        elif (value := _value(key, word)) is None:
            break
        else:
            add_value(lists[-1], key, value)
            if word == "[":
                lists.append(value)
        at = item.end()
    rest = re.sub(_GAP, "", text[at:], count=1)
    if rest or len(lists) > 1:
        found = shown(rest.partition("\n")[0]) if rest else "the end of the file"
        line = text.count("\n", 0, len(text) - len(rest)) + 1
        cause = f"this is not a sound gml file: {found} is out of place"
        raise InputError(cause, "correct it, or export it again", line=line)
    return lists[0]


def _value(key: str, word: str) -> Any:
    if word == "[":
        return {}
    if word[0] == '"':
        return unescaped(re.sub(r"[ \t]*\n\s*", " ", word[1:-1]))
    number = word if key in _IDS else number_text(word)
    return word if number is None and (key == "label" or word in ("true", "false")) else number


def _lists(parent: Values, key: str) -> list[Values]:
    found = parent.get(key, [])
    lists = found if isinstance(found, list) else [found]
    if not all(isinstance(each, dict) for each in lists):
        raise InputError(f"a {key} is not a list in brackets", "correct it, or export it again")
    return lists
