"""Which format an input has. Content comes before the name, as a pipe has no name."""

import re
from pathlib import PurePath

from graphreg_cli.io.source import InMemory, Source, not_read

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
_TEXT_SUFFIXES = ("graphml", "gexf", "gml", "sif")
_BINARY_SUFFIXES = ("parquet", "xlsx", "npy", "npz")
_TWO_OBJECTS = rb"[^{]*+\{[^\r\n]*\}\s*\n\s*\{"
_ONE_ROW = rb'\{\s*"(node|source|(\w+_)?id)"\s*:[^[{\r\n]*\}\s*$'
"""Under any other first key, a lone object may be a mapping from ids."""
_FOREIGN = {
    "JSON": rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*\[\s*\[\s*["\d]',
    "XML or HTML": rb"\s*<(\?xml|!doctype|html|table\s)",
    "Graphviz": rb"(\s|/\*[^*]*\*/|//[^\n]*)*+(strict\s+)?(di)?graph\b[^\r\n{,\t]*\{",
    "a GDF graph": rb"nodedef>",
    "a UCINET graph": rb"dl[\s,]+(n|format)\s*=|\*node (data|properties)",
    "a LEDA graph": _COMMENTS + rb"LEDA\.GRAPH",
    "a DIMACS graph": rb"(c\b[^\n]*\n)*+p (edge|col|sp|max|min) +\d+ +\d+",
    "an LGL graph": rb"(# \S+\s+([^#\s]\S*( [-+.\de]+)?\r?\n)+){5}",
    "a multi-line adjacency list": _COMMENTS + rb"\S+ \d+\r?\n(?:\S+ \d+\r?\n)*+\S+ \{",
    "a list of Python tuples": rb"\[?\([^()\n]+,[^()\n]+\)(,\s*|\r?\n)\(",
    "a Git LFS pointer": rb"version https://git-lfs",
}
"""Text that would be misread as a table."""
_FOREIGN_SUFFIXES = "lgl|tgf|tlp|g6|s6|arff|ttl|sql|ya?ml"
"""Likewise, with no signature."""
_BINARY = rb"(?!\xff\xfe|\0\0\xfe\xff).{0,512}\0\0\0"
"""Only UTF-32, which starts with one of those marks, is text that has three zero bytes in a row."""


def format_of(source: Source | InMemory, given: str | None) -> str:
    if isinstance(source, InMemory):
        return source.format
    if given:
        return given
    opening = source.opening()
    if name := _first_match(_OPENINGS, opening):
        return name
    if (suffix := source.suffix[1:]) in _TEXT_SUFFIXES:
        return suffix
    if re.match(rb'\s*\{\s*"', opening) and (
        suffix in ("jsonl", "ndjson")
        or PurePath(source.path).name.startswith("part-")  # Spark's, which may hold one row
        or re.match(_ONE_ROW, opening)
        or re.match(_TWO_OBJECTS, source.peek(1 << 20))
    ):
        return "jsonl"
    if name := _first_match(_FOREIGN, opening):
        raise not_read(name)
    if suffix in _BINARY_SUFFIXES:
        return suffix
    if re.fullmatch(_FOREIGN_SUFFIXES, suffix):
        raise not_read(f"a .{suffix} file")
    if re.match(_BINARY, opening, re.DOTALL):
        raise not_read(f"binary data that starts {repr(opening[:15])[1:]}")
    return "text"


def _first_match(patterns: dict[str, bytes], opening: bytes) -> str | None:
    flags = re.IGNORECASE | re.DOTALL
    return next((name for name, form in patterns.items() if re.match(form, opening, flags)), None)
