"""The options that say what to read, shared by every command."""

from typing import Any

import click

from graphreg_cli.cli.command import Decorator, options
from graphreg_cli.cli.similarity_options import similarity_options

_FORMATS = "text, xlsx, parquet, graphml, gml, gexf, pajek, mtx, sif, npy, npz"

# Whether a file can be read is for the reader to say: that is bad input, not wrong usage.
_FILE: dict[str, Any] = {"type": click.Path(allow_dash=True, readable=False), "metavar": "FILE"}


def _column(name: str, help: str, **more: Any) -> Decorator:
    return click.option(f"--{name}-column", metavar="COLUMN", help=help, **more)


_FILES = [
    click.argument("edges", required=False, type=_FILE["type"]),
    click.option("--labels", **_FILE, help="The seeds: a table of node and label."),
    click.option(
        "--multi-label", is_flag=True, help="A node may have several classes, a row each."
    ),
    click.option("--nodes", **_FILE, help="More nodes, linked or not, that should get a row."),
    click.option("--undirected", is_flag=True, help="Each row is one undirected edge."),
    click.option("--reverse", is_flag=True, help="The first column is the target."),
    click.option("--unweighted", is_flag=True, help="Ignore the edges' weights."),
    click.option(
        "--duplicates",
        type=click.Choice(["sum", "max", "min", "mean", "once"]),
        metavar="RULE",
        help="How repeats of an edge merge: sum, max, min, mean or once."
        "  [default: sum if weighted, else once]",
    ),
    click.option("--features", **_FILE, help="Build the graph from this table, in place of EDGES."),
]

_READING = [
    click.option(
        "--format",
        type=click.Choice(_FORMATS.split(", ")),
        metavar="NAME",
        help=f"The format of EDGES or the features: {_FORMATS}.  [default: detected]",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether EDGES or the features start with a header.  [default: detected]",
    ),
    click.option(
        "--delimiter",
        metavar="CHAR",
        help="Their delimiter: a character, or tab, comma, semicolon, pipe or space.",
    ),
    click.option(
        "--sheet", metavar="NAME", help="Their sheet in a workbook.  [default: the first]"
    ),
    click.option("--encoding", metavar="NAME", help="Of all text.  [default: utf-8]"),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in numbers."),
    click.option(
        "--labels-header/--no-labels-header", default=None, help="As --header, for the labels."
    ),
    click.option("--labels-delimiter", metavar="CHAR", help="As --delimiter, likewise."),
    click.option("--labels-sheet", metavar="NAME", help="As --sheet, likewise."),
    click.option("--labels-encoding", metavar="NAME", help="As --encoding, likewise."),
    _column("source", "Where edges start. A COLUMN is a name, or a number from 1."),
    _column("target", "Where edges end."),
    _column("weight", "The weights: a column, or an edge attribute in a graph file."),
    _column("id", "The ids in the features (none numbers the rows), or else in the labels."),
    _column("label", "The classes in the labels, or else in the features or the graph file."),
    _column("ignore", "Leave this out of the features. May be repeated.", multiple=True),
    click.option(
        "--node-attribute",
        metavar="NAME",
        help="What names a graph file's nodes: id or label, say.",
    ),
]


input_options = options(
    options(*_FILES, heading="Input"),
    similarity_options,
    options(*_READING, heading="Reading files"),
)
