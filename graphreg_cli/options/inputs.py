"""The options that say what to read, and how. A value of None leaves the choice to the reader."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, get_args

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import declared_in, flag_of, option, several_texts
from graphreg_cli.options.durations import duration
from graphreg_cli.options.files import File, Files
from graphreg_cli.options.relations import relation_names
from graphreg_cli.options.shards import find_shards
from graphreg_cli.options.similarity import Similarity

EdgeColumn: TypeAlias = str | tuple[str, ...] | None
"""This is a tuple only with several files of edges. Each file then uses the column that it has."""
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


def _delimiter_character(given: object) -> str:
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
_columns = partial(_column, default=(), tidy=several_texts)
_texts = partial(_switch, default=(), tidy=several_texts)
_delimiter = partial(_reading, metavar="CHAR", tidy=_delimiter_character)


@dataclass(frozen=True)
class Inputs(Files):
    edges: File = _file("The command's arguments. Each is one relation.", repeatable=True)
    labels: File = _file(
        "The seeds: a table of node and label. May be repeated; a later file corrects an earlier.",
        repeatable=True,
    )
    seeds: File = _file("For a ranking: the ids of nodes that belong, each perhaps with a weight.")
    negatives: File = _file("With --seeds: the ids of nodes that are known not to belong.")
    unlabelled: tuple[str, ...] = _texts(
        "This label, such as unknown or -9999, means no label. May be repeated.", "TEXT"
    )
    label_kind: Literal["auto", "classes", "numbers"] | None = _file(
        "What the labels are: classes or numbers.  [default: auto, numbers if they look like"
        " measurements]",
        metavar="KIND",
    )
    multi_label: bool = _switch("A node may have several classes, with a row for each.")
    nodes: File = _file("More nodes, linked or not, that should get a row.")
    undirected: bool = _switch("Each row is one undirected edge.")
    reverse: bool = _switch("The first column is the target.")
    unweighted: bool = _switch("Ignore the edges' weights.")
    signed: Literal["size", "relation"] | None = _file(
        "Accept negative weights: take their size, or make them a relation of their own.",
        metavar="size|relation",
    )
    via: tuple[str, ...] = _texts(
        "This column holds another kind of node, such as devices, which pass evidence on and get"
        " no row. May be repeated.",
        "COLUMN",
    )
    relation_column: EdgeColumn = _edge_column(
        "This column says which relation each edge belongs to.", heading="Input"
    )
    time_column: EdgeColumn = _edge_column(
        "When each edge happened. The labels or seeds may then have dates too.", heading="Input"
    )
    horizon: str | None = _file(
        "How far ahead a dated label or a ranking looks, such as 30d or 12h.",
        metavar="DURATION",
        tidy=str,
    )
    as_of: str | None = _file(
        "Answer as of this moment, and ignore all that is later.  [default: the last edge's time]",
        metavar="TIME",
        tidy=str,
    )
    edge_column: tuple[str, ...] = _texts(
        "Use this column of the edges as evidence. May be repeated.  [default: with --time-column,"
        " all]",
        "COLUMN",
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
    delimiter: str | None = _delimiter(
        "The delimiter of EDGES or the features: a character, or tab, comma, semicolon, pipe"
        " or space."
    )
    sheet: str | None = _reading(
        "The workbook sheet of EDGES or the features.  [default: the first]", "NAME"
    )
    encoding: str | None = _reading(
        "The encoding of all text files.  [default: utf-8]", "NAME", tidy=_encoding
    )
    decimal: Literal[".", ","] | None = _reading("The decimal mark in numbers.")
    features_header: bool | None = _reading("As --header, for features beside EDGES.")
    features_delimiter: str | None = _delimiter("As --delimiter, for features beside EDGES.")
    features_sheet: str | None = _reading("As --sheet, for features beside EDGES.", "NAME")
    labels_header: bool | None = _reading("As --header, for the labels, seeds or negatives.")
    labels_delimiter: str | None = _delimiter("As --delimiter, for the labels, seeds or negatives.")
    labels_sheet: str | None = _reading("As --sheet, for the labels, seeds or negatives.", "NAME")
    labels_encoding: str | None = _reading(
        "As --encoding, for the labels, seeds or negatives.", "NAME", tidy=_encoding
    )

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
        "The classes or numbers in the labels, or else in the features or the graph file."
    )
    seed_weight_column: str | None = _column(
        "The seeds' weights in --seeds, or none.  [default: a column called weight, say]"
    )
    ignore_column: tuple[str, ...] = _columns("Leave this out of the features. May be repeated.")
    text_column: tuple[str, ...] = _columns("Read this feature as free text. May be repeated.")
    category_column: tuple[str, ...] = _columns("Read this feature as categories. May be repeated.")
    text_model: str | None = _reading(
        "Also read text with this sentence model: a Hugging Face name, or a folder.", "NAME"
    )
    node_attribute: str | None = _reading(
        "What names a graph file's nodes: id or label, say.", "NAME"
    )

    def check(self) -> None:
        if isinstance(self.edges, tuple) and len(self.edges) < 2:
            object.__setattr__(self, "edges", self.edges[0] if self.edges else None)
        if self.edges is None and self.features is None:
            raise UsageError("give an edge file (- for standard input), --features FILE, or both")
        super().check()
        if self.unweighted:
            self.refuse("and --unweighted contradict each other", "weight_column", "signed")
        self._check_edge_columns()
        if self.multi_label:
            self.refuse("shares out one class a node, so it excludes --multi-label", "priors")
        if self.label_kind == "numbers":
            self.refuse("is for classes, and the labels are numbers", "multi_label", "priors")
        if self.seeds is None:
            self.refuse("needs --seeds", "seed_weight_column")
        else:
            others = (name for name in FOR_CLASSES if name != "truth" or not self.time_column)
            self.refuse("is for classes, and --seeds lists one set; drop one", *others)
        if not self.time_column:
            self.refuse("needs --time-column", "horizon", "as_of")
        if self.horizon:
            duration(self.horizon)
        if self.features is None:
            self.refuse("needs --features", "ids", "text_column", "text_model")
            if not self.has_events:
                self.refuse("needs --features", "ignore_column", "category_column")
        if not self.attributed:
            self.refuse(
                "needs both EDGES and --features",
                "features_header", "features_delimiter", "features_sheet",
            )  # fmt: skip
        if self.edges is None:
            self.refuse(
                "needs an edge file",
                *FOR_EACH_FILE, "via", "node_attribute", "reverse", "unweighted", "duplicates",
                "signed", "edge_column",
            )  # fmt: skip
        else:
            self.similarity.refuse(
                "needs --features without EDGES, as it is for building a graph from them; drop it",
                *Similarity.__annotations__,
            )

    def _check_edge_columns(self) -> None:
        for name in (*FOR_EACH_FILE, "via"):
            flag = flag_of(name)
            given = self.files(name)
            if self.several and (number := next(filter(str.isdecimal, given), None)):
                example = shlex.quote(f"{[*self.relations][-1]}:{number}")
                raise UsageError(
                    f"{flag} {number} could be in any file; say which, as {flag} {example}"
                )
            if given[1:] and not self.several and name != "via":
                raise UsageError(f"{flag} takes one value, unless there are several EDGES")

    @staticmethod
    def paths_in(given: Mapping[str, Any]) -> list[str]:
        """The paths that options by name would read, whether or not those options are sound."""
        names = [path for role in FILES for path in several_texts(given.get(role) or ())]
        return [path for name in names for path in (name, *(find_shards(name) or ()))]

    def column(self, name: str) -> str | None:
        """The value of one of the `FOR_EACH_FILE` options, when there is one file of edges."""
        return next(iter(self.files(name)), None)

    @property
    def settings(self) -> dict[str, Any]:
        """The options that name no file and differ from their defaults."""
        values = vars(self) | vars(self.similarity)
        each = ((name, declared.default) for name, declared in declared_in(Inputs).items())
        return {n: values[n] for n, default in each if n not in FILES and values[n] != default}

    @property
    def main(self) -> File:
        """The first input of edges or, if there is none, the features."""
        return (*self.files("edges"), self.features or "")[0]

    @cached_property
    def relations(self) -> dict[str, File]:
        """Each input of edges, keyed by the name of its relation."""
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
        """Whether the edges may form several relations, or reach other kinds of node."""
        return bool(self.several or self.via or self.relation_column or self.has_events)

    @property
    def has_events(self) -> bool:
        """Whether each row of the edges counts by itself."""
        return bool(self.time_column or self.edge_column)

    @property
    def attributed(self) -> bool:
        """Whether there are edges, and also a table about their nodes."""
        return self.edges is not None and self.features is not None

    @property
    def labelled(self) -> bool:
        return self.labels is not None or self.label_column is not None


FILES = tuple(declared.name for declared in fields(Inputs) if declared.type is File)
FOR_EACH_FILE = "source_column", "target_column", "weight_column", "relation_column", "time_column"
FOR_EVENTS = ("time_column", "horizon", "as_of", "edge_column")
FOR_CLASSES = (
    "labels", "label_column", "unlabelled", "multi_label", "priors", "truth", "label_kind",
)  # fmt: skip
FOR_RANKING = ("seeds", "negatives")
FIXED_BY_A_MODEL = (
    "label_kind", "multi_label", "undirected", "unweighted", "signed", "duplicates",
    "horizon", "edge_column",
    "ignore_column", "text_column", "category_column", *declared_in(Similarity),
)  # fmt: skip
"""These change what the data means, and not only where it is found."""
