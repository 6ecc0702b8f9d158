"""Which format an input has. Content comes before the name, as a pipe has no name."""

import re
from pathlib import PurePath

from graphreg_cli.errors import InputError
from graphreg_cli.io.compression import SIGNATURES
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
_TEXT_SUFFIXES = {".graphml", ".gexf", ".gml", ".sif"}
_BINARY_SUFFIXES = {".parquet", ".xlsx", ".npy", ".npz"}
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
    "an old or encrypted Excel file": rb"\xd0\xcf\x11\xe0",
    "a pickle": rb"\x80[\x02-\x05]",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK..\0\0",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0|\xff{4}",
    "an ORC file": rb"ORC.{0,200}\0",
    "an Avro file": rb"Obj\x01",
    "an HDF5 file": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an RData or RDS file": rb"RD[ABX][23]\n[ABX]\n|X\n\0\0\0",
    "a Stata or SPSS file": rb"<stata_dta>|[qrs][\x01\x02]\x01\0|\$FL[23]@",
    "a PDF": rb"%PDF-\d",
}
_FOREIGN_SUFFIXES = {".lgl", ".tgf", ".tlp", ".g6", ".s6", ".arff", ".ttl", ".sql", ".yaml", ".yml"}
"""Text with no signature, some of which would pass for a table."""
_ARCHIVES = {
    "a tar archive": rb".{257}ustar(\0|  \0)",
    "a 7z archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a Snappy stream": rb"\xff\x06\0\0sNaPpY|\x82SNAPPY",
    "an old kind of lz4, lzma or .Z file": rb"\x02\x21\x4c\x18|\x5d\0\0..\xff|\x1f\x9d",
    "a file that was compressed twice": b"|".join(SIGNATURES.values()),
}


def format_of(source: Source | InMemory, given: str | None) -> str:
    if isinstance(source, InMemory):
        return source.format
    if given:
        return given
    opening = source.opening()
    if name := _first_match(_OPENINGS, opening):
        return name
    if source.suffix in _TEXT_SUFFIXES:
        return source.suffix[1:]
    if re.match(rb'\s*\{\s*"', opening) and (
        source.suffix in (".jsonl", ".ndjson")
        or PurePath(source.path).name.startswith("part-")  # Spark's, which may hold one row
        or re.match(_ONE_ROW, opening)
        or re.match(_TWO_OBJECTS, source.peek(1 << 20))
    ):
        return "jsonl"
    if name := _first_match(_FOREIGN, opening):
        raise not_read(name)
    if source.suffix in _FOREIGN_SUFFIXES:
        raise not_read(f"a {source.suffix} file")
    if source.suffix in _BINARY_SUFFIXES:
        return source.suffix[1:]
    if name := _first_match(_ARCHIVES, opening):
        raise InputError(f"this looks like {name}, which is not read", "unpack it first")
    return "text"


def _first_match(patterns: dict[str, bytes], opening: bytes) -> str | None:
    flags = re.IGNORECASE | re.DOTALL
    return next((name for name, form in patterns.items() if re.match(form, opening, flags)), None)
