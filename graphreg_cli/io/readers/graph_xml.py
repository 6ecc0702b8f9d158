"""GraphML and GEXF, made safe and plain before networkx reads them.

Left alone, networkx reads only the first of several graphs, loses edges that share an id, refuses
mixed directions, and knows only some of the namespaces in use.
"""

from xml.etree import ElementTree
from xml.parsers import expat

from graphreg_cli.errors import InputError

_NAMESPACES = {
    "graphml": "http://graphml.graphdrawing.org/xmlns",
    "gexf": "http://www.gexf.net/1.2draft",
}
_DIRECTION = {"graphml": ("edgedefault", "directed"), "gexf": ("defaultedgetype", "type")}
"""The attribute on the graph, and the one on an edge."""


def plain_xml(content: bytes | str, form: str) -> bytes:
    """One graph with one direction. Among directed edges, an undirected one runs both ways."""
    content = content.lstrip()
    _check_syntax(content)
    root = ElementTree.fromstring(content)
    own = root.tag[: root.tag.rfind("}") + 1]
    for element in root.iter():
        if element.tag.startswith(own) and "}" not in element.tag[len(own) :]:
            element.tag = element.tag[len(own) :]
    graphs = list(root.iter("graph"))
    if root.tag != form or len(graphs) != 1:
        cause = f"there are {len(graphs)} graphs in the <{root.tag[:40]}> element"
        raise InputError(cause, f"export one {form} graph, with no nested groups")

    on_graph, on_edge = _DIRECTION[form]
    default = graphs[0].get(on_graph, "undirected")
    edges = [(parent, edge) for parent in root.iter() for edge in parent.findall("edge")]
    one_way = [
        edge.attrib.pop(on_edge, default).lower() in ("directed", "true", "1") for _, edge in edges
    ]
    graphs[0].set(on_graph, "directed" if (directed := any(one_way)) else "undirected")
    for (parent, edge), is_one_way in zip(edges, one_way, strict=True):
        edge.attrib.pop("id", None)
        ends = {"source": edge.get("target", ""), "target": edge.get("source", "")}
        if not all(ends.values()):
            raise InputError("an edge has no source or no target", "give it both")
        if directed and not is_one_way:
            ElementTree.SubElement(parent, "edge", {**edge.attrib, **ends}).extend(edge)
    if any(node.get("id") is None for node in root.iter("node")):
        raise InputError("a node has no id", "give it one")
    root.set("xmlns", _NAMESPACES[form])
    plain: bytes = ElementTree.tostring(root)
    return plain


def _check_syntax(content: bytes | str) -> None:
    """Refuse entities before any can expand, or name another file."""
    parser = expat.ParserCreate()

    def refuse(*declaration: object) -> None:
        cause = "the XML declares an entity, which could expand without limit"
        raise InputError(cause, "remove the <!DOCTYPE>", line=parser.CurrentLineNumber)

    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        cause = f"the XML is broken: {expat.ErrorString(error.code)}"
        raise InputError(cause, "correct it, or name its --encoding", line=error.lineno) from error
