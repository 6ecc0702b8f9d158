"""GraphML and GEXF. Groups are flattened: a node or an edge counts at whatever depth it stands.

networkx's readers lose nested edges, repeated edges that share a key, and default weights, and
refuse mixed directions.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.graph_elements import Elements, Values, number_text

_NUMBERS = ("int", "integer", "long", "short", "byte", "float", "double", "bigdecimal")
_TRUTHS = {"true": "True", "1": "True", "false": "False", "0": "False"}


def read_xml(content: bytes | str, form: str) -> Elements:
    """A ValueError says what is wrong with the file."""
    root = _parse(content.lstrip())
    graph = Elements()
    if len(graphs := root.findall("graph")) != 1 or root.tag != form:
        raise ValueError(f"there are {len(graphs)} graphs in the <{root.tag}> element")
    if root.findall(".//hyperedge"):
        raise ValueError("it has hyperedges, which are not read")
    inline = []
    on_graph = "edgedefault"
    on_edge = "directed"
    if form == "gexf":
        inline = ["label", "weight", "pid", "kind"]
        on_graph = "defaultedgetype"
        on_edge = "type"
        # networkx writes an attribute called type in the place of an edge's direction.
        types = {edge.get("type", "").lower() for edge in root.iter("edge")}
        if types - {"", "directed", "undirected", "mutual"}:
            inline = [*inline, "type"]
            on_edge = ""
    for node, values in _with_values(root, "node", inline):
        graph.nodes.setdefault(node.get("id", ""), {}).update(values)
    # A group may have a direction of its own, and comes after the graph that holds it.
    usual = {
        edge: direction
        for group in root.iter("graph")
        if (direction := group.get(on_graph))
        for edge in group.iter("edge")
    }
    for edge, values in _with_values(root, "edge", inline):
        source, target = edge.get("source", ""), edge.get("target", "")
        graph.nodes.setdefault(source, {})
        graph.nodes.setdefault(target, {})
        one_way = edge.get(on_edge, usual.get(edge, "")).lower() in ("directed", "true", "1")
        graph.edges.append((source, target, one_way, values))
    return graph


def _with_values(root: Element, kind: str, inline: list[str]) -> Iterator[tuple[Element, Values]]:
    """Each node or each edge. Its own kind's keys prevail, as Cytoscape gives both the same ids."""
    own = [key for key in root.findall("key") if key.get("for", "all") in (kind, "all")]
    own += root.findall(f"graph/attributes[@class='{kind}']/*")
    keys = {key.get("id"): key for key in [*root.iter("key"), *root.iter("attribute"), *own]}
    defaults = dict(_named(key, text) for key in own if (text := key.findtext("default")))
    for element in root.iter(kind):
        values: Values = {}
        cells = element.findall("data") + [c for v in element.findall("attvalues") for c in v]
        for cell in cells:
            id = cell.get("key") or cell.get("for") or cell.get("id", "")
            if not len(cell):
                text = cell.get("value", cell.text or "")
                name, text = _named(keys[id], text) if id in keys else (id, text)
                values[name] = text if values.get(name, text) == text else [values[name], text]
            elif label := cell.findtext(f".//{kind.title()}Label"):  # in yEd's drawing
                values["label"] = label
        yield element, defaults | values | {n: text for n, text in element.items() if n in inline}


def _named(key: Element, text: str) -> tuple[str, str]:
    """The name of the attribute that the key declares, and a value of it in its usual spelling."""
    name = key.get("attr.name") or key.get("title") or key.get("id", "")
    kind = key.get("attr.type") or key.get("type")
    if kind == "boolean":
        return name, _TRUTHS.get(text.strip().lower(), text)
    # In GEXF, networkx declares the type of the first value that it meets, even if NaN follows.
    number = number_text(text) if kind in _NUMBERS or (text == "NaN" and key.get("title")) else None
    return name, text if number is None else number


def _parse(content: bytes | str) -> Element:
    """Namespaces are dropped, as writers disagree about them."""
    parser = expat.ParserCreate()
    tree = TreeBuilder()

    def refuse(*declaration: object) -> None:
        cause = "the XML declares an entity, which could expand without limit"
        raise InputError(cause, "remove the <!DOCTYPE>", line=parser.CurrentLineNumber)

    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.CharacterDataHandler = tree.data
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        cause = f"the XML is broken or cut short: {expat.ErrorString(error.code)}"
        raise InputError(cause, "correct it, or name its --encoding", line=error.lineno) from error
    for element in (root := tree.close()).iter():
        element.tag = element.tag.rpartition(":")[2]
    return root
