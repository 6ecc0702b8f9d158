"""What to read, and what the user has said about it. None leaves a choice to the reader."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, get_args

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import Options, flag_of, option, several_texts
from graphreg_cli.options.relations import relation_names
from graphreg_cli.options.shards import find_shards
from graphreg_cli.options.similarity import Similarity

File: TypeAlias = Any
"""A path, a Python caller's data as an `InMemory`, or None. A tuple, if it is repeatable.
The edges may also be a dict, by the names of their relations."""
EdgeColumn: TypeAlias = str | tuple[str, ...] | None
"""A tuple only if there are several files of edges, each of which takes the column that it has."""
Duplicates = Literal["sum", "max", "min", "mean", "once"]
Format = Literal[
    "text",
    "xlsx",
    "parquet",
    "jsonl",
    "graphml",
    "gml",
    "gexf",
    "pajek",
    "mtx",
    "sif",
    "npy",
    "npz",
]

_DELIMITERS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def _delimiter(given: object) -> str:
    mark = _DELIMITERS.get(str(given).lower(), str(given))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        remedy = "give one ASCII character, or tab, comma, semicolon, pipe or space"
        raise UsageError(f"the delimiter {given!r:.80} cannot be used; {remedy}")
    return mark


def _one_or_several(given: object) -> str | tuple[str, ...]:
    values = (*dict.fromkeys(several_texts(given)),)
    return values[0] if len(values) == 1 else values


def _encoding(given: str) -> str:
    try:
        "a".encode(given or "utf-8")
    except (LookupError, UnicodeError, TypeError):
        remedy = "try cp1252, latin-1 or utf-16"
        raise UsageError(f"the encoding {given!r} is unknown; {remedy}") from None
    return given


_file = partial(option, metavar="FILE", heading="Input")
_switch = partial(option, default=False, heading="Input")
_reading = partial(option, heading="Reading files")
_column = partial(_reading, metavar="COLUMN", tidy=str)
_edge_column = partial(_column, tidy=_one_or_several, for_each_file=True)


@dataclass(frozen=True)
class Inputs(Options):
    edges: File = _file("The command's arguments, a relation each.", repeatable=True)
    labels: File = _file(
        "The seeds: a table of node and label. May be repeated; a later file corrects an earlier.",
        repeatable=True,
    )
    seeds: File = _file("To rank: the ids of nodes that belong, each perhaps with a weight.")
    negatives: File = _file("With --seeds: the ids of nodes that are known not to belong.")
    unlabelled: tuple[str, ...] = _file(
        "This class, such as unknown or NA, means no label. May be repeated.",
        metavar="TEXT",
        default=(),
        tidy=several_texts,
    )
    multi_label: bool = _switch("A node may have several classes, a row each.")
    nodes: File = _file("More nodes, linked or not, that should get a row.")
    undirected: bool = _switch("Each row is one undirected edge.")
    reverse: bool = _switch("The first column is the target.")
    unweighted: bool = _switch("Ignore the edges' weights.")
    signed: Literal["size", "relation"] | None = _file(
        "Accept negative weights: take their size, or make them a relation of their own.",
        metavar="size|relation",
    )
    via: tuple[str, ...] = _file(
        "This column holds another kind of node, such as devices, which pass evidence on and get"
        " no row. May be repeated.",
        metavar="COLUMN",
        default=(),
        tidy=several_texts,
    )
    relation_column: EdgeColumn = _edge_column(
        "This column says which relation each edge belongs to.", heading="Input"
    )
    duplicates: Duplicates | None = _file(
        "How repeats of an edge merge: sum, max, min, mean or once."
        "  [default: sum if weighted, else once]",
        metavar="RULE",
    )
    features: File = _file(
        "A table with a row for each node. It describes the nodes of EDGES, or stands alone."
    )
    ids: File = _file("The ids of the rows of .npy or .npz features, one a line.")
    priors: File = _file("A table of class and share, for the labels to match.")
    truth: File = _file("Test on these labels, not by cross-validation.")
    similarity: Similarity = field(default_factory=Similarity)

    format: Format | None = _reading(
        f"The format of EDGES or the features: {', '.join(get_args(Format))}.  [default: detected]",
        "NAME",
    )
    header: bool | None = _reading(
        "Whether EDGES or the features start with a header.  [default: detected]"
    )
    delimiter: str | None = _reading(
        "Their delimiter: a character, or tab, comma, semicolon, pipe or space.",
        "CHAR",
        tidy=_delimiter,
    )
    sheet: str | None = _reading("Their sheet in a workbook.  [default: the first]", "NAME")
    encoding: str | None = _reading("Of all text.  [default: utf-8]", "NAME", tidy=_encoding)
    decimal: Literal[".", ","] | None = _reading("The decimal mark in numbers.")
    features_header: bool | None = _reading("As --header, for features beside EDGES.")
    features_delimiter: str | None = _reading("As --delimiter, likewise.", "CHAR", tidy=_delimiter)
    features_sheet: str | None = _reading("As --sheet, likewise.", "NAME")
    labels_header: bool | None = _reading("As --header, for the labels, seeds or negatives.")
    labels_delimiter: str | None = _reading("As --delimiter, likewise.", "CHAR", tidy=_delimiter)
    labels_sheet: str | None = _reading("As --sheet, likewise.", "NAME")
    labels_encoding: str | None = _reading("As --encoding, likewise.", "NAME", tidy=_encoding)

    source_column: EdgeColumn = _edge_column(
        "Where edges start. A COLUMN is a name, or a number from 1. With several EDGES, this and"
        " the next two may be repeated, and FILE:COLUMN is for one file only."
    )
    target_column: EdgeColumn = _edge_column("Where edges end.")
    weight_column: EdgeColumn = _edge_column(
        "The weights: a column, or an edge attribute in a graph file."
    )
    id_column: str | None = _column(
        "The ids in the features (none numbers the rows), or else in the labels."
    )
    label_column: str | None = _column(
        "The classes in the labels, or else in the features or the graph file."
    )
    ignore_column: tuple[str, ...] = _column(
        "Leave this out of the features. May be repeated.", default=(), tidy=several_texts
    )
    text_column: tuple[str, ...] = _column(
        "Read this feature as free text. May be repeated.", default=(), tidy=several_texts
    )
    category_column: tuple[str, ...] = _column(
        "Read this feature as categories. May be repeated.", default=(), tidy=several_texts
    )
    node_attribute: str | None = _reading(
        "What names a graph file's nodes: id or label, say.", "NAME"
    )

    def check(self) -> None:
        if isinstance(self.edges, tuple) and len(self.edges) < 2:
            object.__setattr__(self, "edges", self.edges[0] if self.edges else None)
        if self.edges is None and self.features is None:
            raise UsageError("give an edge file (- for standard input), --features FILE, or both")
        if sum(path in ("-", "/dev/stdin") for path in self.paths) > 1:
            raise UsageError("only one input can come from standard input")
        if self.unweighted and self.weight_column:
            raise UsageError("--unweighted and --weight-column contradict each other")
        if self.unweighted and self.signed:
            raise UsageError("--unweighted and --signed contradict each other")
        self._check_columns()
        if self.multi_label and self.priors is not None:
            raise UsageError("--priors shares out one class a node, so it excludes --multi-label")
        if self.seeds is None:
            _refuse(self, ["negatives"], "needs --seeds")
        else:
            _refuse(self, FOR_CLASSES, "is for classes, and --seeds lists one set; drop one")
        if self.features is None:
            columns = ["ignore_column", "text_column", "category_column"]
            _refuse(self, ["ids", *columns], "needs --features")
            _refuse(self.similarity, Similarity.__annotations__, "needs --features")
        if self.attributed:
            reason = "is for building a graph from --features, and EDGES is one already; drop it"
            _refuse(self.similarity, Similarity.__annotations__, reason)
        else:
            layout = ["features_header", "features_delimiter", "features_sheet"]
            _refuse(self, layout, "needs both EDGES and --features")
        if self.edges is None:
            columns = ["source_column", "target_column", "weight_column", "node_attribute"]
            columns += ["via", "relation_column", "signed"]
            _refuse(self, ["reverse", "unweighted", "duplicates", *columns], "needs an edge file")

    def _check_columns(self) -> None:
        for name in (*FOR_EACH_FILE, "via"):
            flag, given = flag_of(name), self.files(name)
            if self.several and (number := next(filter(str.isdecimal, given), None)):
                example = f"{flag} {shlex.quote(f'{[*self.relations][-1]}:{number}')}"
                raise UsageError(f"{flag} {number} could be in any file; say which, as {example}")
            if given[1:] and not self.several and name != "via":
                raise UsageError(f"{flag} takes one value, unless there are several EDGES")

    def column(self, name: str) -> str | None:
        """The value of one of `FOR_EACH_FILE`, where there is one file."""
        return next(iter(self.files(name)), None)

    @property
    def main(self) -> File:
        """The first of the edges, or the features."""
        return (*self.files("edges"), self.features or "")[0]

    @cached_property
    def relations(self) -> dict[str, File]:
        """Each input of edges, by the name of its relation."""
        if isinstance(self.edges, dict):
            return self.edges
        files = self.files("edges")
        names = relation_names([file if isinstance(file, str) else file.name for file in files])
        return dict(zip(names, files, strict=True))

    @property
    def several(self) -> bool:
        """Whether there is more than one input of edges."""
        return len(self.files("edges")) > 1

    @property
    def related(self) -> bool:
        """Whether the edges are more than one plain table or graph."""
        return bool(self.several or self.via or self.relation_column)

    @property
    def attributed(self) -> bool:
        """Whether there are edges, and also a table about their nodes."""
        return self.edges is not None and self.features is not None

    @property
    def paths(self) -> list[str]:
        """Every file that will be read."""
        return self._paths(FILES) + [path for found in self.parts.values() for path in found]

    @cached_property
    def parts(self) -> dict[str, list[str]]:
        """The files of each folder or glob. The main input and the others may share a folder."""
        found = {name: find_shards(name) for name in self._paths(FILES)}
        real = {
            name: {path: os.path.realpath(path) for path in ([name] if files is None else files)}
            for name, files in found.items()
        }
        parts, main = {}, self.files("edges") or [self.main]
        for name in (name for name, files in found.items() if files is not None):
            others = ({*real[n].values()} for n in real if (n in main) != (name in main))
            own = {*real[name].values()}
            taken = {path for files in others if files < own for path in files}
            parts[name] = [path for path, place in real[name].items() if place not in taken]
        return parts

    @property
    def shards(self) -> list[str] | None:
        """The files of edges, if the first of them is a folder or a glob."""
        return self.parts.get(self.main)

    @property
    def edge_files(self) -> list[str]:
        """The shards, or the one file."""
        return [str(self.main)] if self.shards is None else self.shards

    @property
    def labelled(self) -> bool:
        return self.labels is not None or self.label_column is not None

    def files(self, name: str) -> tuple[File, ...]:
        """What was given for one of `FILES`, or for another option that may be repeated."""
        given = getattr(self, name)
        given = (*given.values(),) if isinstance(given, dict) else given
        return given if isinstance(given, tuple) else () if given is None else (given,)

    def _paths(self, names: Iterable[str]) -> list[str]:
        return [file for name in names for file in self.files(name) if isinstance(file, str)]


FILES = tuple(declared.name for declared in fields(Inputs) if declared.type is File)
FOR_EACH_FILE = ("source_column", "target_column", "weight_column", "relation_column")
FOR_CLASSES = ("labels", "label_column", "unlabelled", "multi_label", "priors", "truth")
FOR_RANKING = ("seeds", "negatives")


def _refuse(group: Options, names: Iterable[str], reason: str) -> None:
    for name in names:
        if getattr(group, name) not in (getattr(type(group), name), "", ()):
            raise UsageError(f"{flag_of(name)} {reason}")
