"""GraphML and GEXF. Groups are flattened: a node or an edge counts at whatever depth it stands."""

from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.graph_elements import Edge, Elements, Values, add_value, number_text

_NUMBERS = ("int", "integer", "long", "short", "byte", "float", "double", "bigdecimal")
_TRUTHS = {"true": "True", "1": "True", "false": "False", "0": "False"}
_DIRECTION = {"graphml": ("edgedefault", "directed"), "gexf": ("defaultedgetype", "type")}
"""The attribute on the graph, and the one on an edge."""

Keys = dict[str | None, tuple[str, str]]
"""The name and the type of each declared attribute, by its id."""


def read_xml(content: bytes | str, form: str) -> Elements:
    root, graph = _parse(content.lstrip(), form), Elements()
    node_keys = _declared(root, "node", graph.node_defaults)
    edge_keys = _declared(root, "edge", graph.edge_defaults)
    values_of = _graphml_values if form == "graphml" else _gexf_values
    for node in root.iter("node"):
        if node.get("id") is None:
            raise InputError("a node has no id", "give it one")
        graph.nodes.setdefault(node.get("id"), {}).update(values_of(node, node_keys))

    on_graph, on_edge = _DIRECTION[form]
    usual = root.findall("graph")[0].get(on_graph, "undirected")
    for parent in root.iter():
        for edge in parent.findall("edge"):
            source, target = edge.get("source"), edge.get("target")
            if not source or not target:
                raise InputError("an edge has no source or no target", "give it both")
            graph.nodes.setdefault(source, {})
            graph.nodes.setdefault(target, {})
            direction = edge.get(on_edge, parent.get(on_graph, usual)).lower()
            one_way = direction in ("directed", "true", "1")
            graph.edges.append(Edge(source, target, one_way, values_of(edge, edge_keys)))
    if form == "gexf" and any("weight" in edge.values for edge in graph.edges):
        graph.edge_defaults.setdefault("weight", "1")  # Gephi leaves out a weight of 1
    return graph


def _declared(root: Element, kind: str, defaults: Values) -> Keys:
    """The attributes of nodes, or of edges. Cytoscape gives both kinds the same ids."""
    keys: Keys = {}
    declarations = [(key.get("for", "all"), key) for key in root.findall("key")]
    for group in root.iter("attributes"):
        declarations += [(group.get("class", "node"), key) for key in group]
    for owner, key in declarations:
        name = key.get("attr.name") or key.get("title") or key.get("id", "")
        declared = name, key.get("attr.type") or key.get("type", "string")
        keys.setdefault(key.get("id"), declared)
        if owner in (kind, "all"):
            keys[key.get("id")] = declared
            if default := _typed(key.findtext("default", ""), declared[1]):
                defaults[name] = default
    return keys


def _graphml_values(element: Element, keys: Keys) -> Values:
    values: Values = {}
    for data in element.findall("data"):
        if data.get("key") not in keys:
            raise InputError(f"no <key> declares {shown(data.get('key', ''))}", "add one")
        name, kind = keys[data.get("key")]
        if not len(data):
            values[name] = _typed(data.text or "", kind)
            continue
        if label := data.findtext(f".//{{*}}{element.tag.title()}Label"):  # yEd's drawing
            values["label"] = label
        if (shape := data.find(".//{*}Shape")) is not None:
            values["shape_type"] = shape.get("type", "")
    return values


def _gexf_values(element: Element, keys: Keys) -> Values:
    values: Values = {}
    for data in (data for group in element.findall("attvalues") for data in group):
        key, text = data.get("for") or data.get("id", ""), data.get("value", "")
        name, kind = keys.get(key, (key, "string"))
        # networkx declares the type of the first value that it meets, even if NaN follows.
        add_value(values, name, "" if text == "NaN" else _typed(text, kind))
    own = ("label", "weight", "pid", "kind")
    return values | {name: element.get(name) for name in own if name in element.attrib}


def _typed(text: str, kind: str) -> str:
    if kind == "boolean":
        return _TRUTHS.get(text.strip().lower(), text)
    number = number_text(text) if kind in _NUMBERS else None
    return text if number is None else number


def _parse(content: bytes | str, form: str) -> Element:
    """The tree, with the format's own namespace dropped, as writers disagree about it."""
    _check_syntax(content)
    root = fromstring(content)
    own = root.tag[: root.tag.rfind("}") + 1]
    for element in root.iter():
        element.tag = element.tag.removeprefix(own)
    if (graphs := len(root.findall("graph"))) != 1 or root.tag != form:
        cause = f"there are {graphs} graphs in the <{root.tag[:40]}> element"
        raise InputError(cause, f"export one {form} graph")
    if next(root.iter("hyperedge"), None) is not None:
        raise InputError("the graph has hyperedges", "give each edge two ends")
    return root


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
