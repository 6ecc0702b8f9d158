"""Which format an input has. Content comes before the name, as a pipe has no name."""

import re

from graphreg_cli.errors import InputError
from graphreg_cli.io.source import InMemory, Source

GRAPH_FORMATS = ("graphml", "gml", "gexf", "pajek", "mtx", "sif")

_COMMENTS = rb"(?:\s|[#%][^\r\n]*+)*+"
_OPENINGS = {
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "mtx": rb"\s*%%?MatrixMarket",
    "graphml": rb"\s*(<[?!].*)?<graphml[\s>]",
    "gexf": rb"\s*(<[?!].*)?<gexf[\s>]",
    "gml": _COMMENTS + rb"(?:(?:Creator|Version)[^\r\n]*+\s*+)*+graph\s*\[",
    "pajek": _COMMENTS + rb"\*(network\s|vertices\s+\d)",
}
# No .net or .mtx: sound ones open as above, and plain edge lists also go by those names.
_SUFFIXES = {".graphml", ".gexf", ".gml", ".sif", ".parquet", ".xlsx", ".npy", ".npz"}
_FOREIGN = {
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*\[\s*["\d]',
    "XML or HTML": rb"\s*<(\?xml|!doctype|html)",
    "Graphviz": rb"\s*(strict\s+)?(di)?graph\b[^\r\n{,\t]*\{",
    "an old or encrypted Excel file": rb"\xd0\xcf\x11\xe0",
    "a pickle": rb"\x80[\x02-\x05]",
    "a Git LFS pointer": rb"version https://git-lfs",
}


def format_of(source: Source | InMemory, given: str | None) -> str:
    if isinstance(source, InMemory):
        return source.format
    if given:
        return given
    opening = source.opening()
    flags = re.IGNORECASE | re.DOTALL
    for name, pattern in _OPENINGS.items():
        if re.match(pattern, opening, flags):
            return name
    if source.suffix in _SUFFIXES:
        return source.suffix[1:]
    for name, pattern in _FOREIGN.items():
        if re.match(pattern, opening, flags):
            raise InputError(f"this looks like {name}, which is not read", "export it as CSV")
    return "text"
