"""What to read, and what the user has said about it."""

from dataclasses import dataclass, field
from functools import cached_property

from graphreg_cli.data.build import Duplicates
from graphreg_cli.errors import UsageError
from graphreg_cli.io.shards import find_shards
from graphreg_cli.io.source import InMemory
from graphreg_cli.options.similarity import Similarity


@dataclass(frozen=True)
class Inputs:
    """Fields are named as the command's options. None leaves a choice to the reader.

    `format`, `header`, `delimiter` and `sheet` describe the main file: the edges or the features.
    `encoding` and `decimal` hold for every file. A column is a name, or a number from 1.
    """

    edges: str | InMemory | None = None
    labels: str | InMemory | None = None
    features: str | InMemory | None = None
    nodes: str | InMemory | None = None
    priors: str | InMemory | None = None
    truth: str | InMemory | None = None

    undirected: bool = False
    reverse: bool = False
    unweighted: bool = False
    duplicates: Duplicates | None = None
    multi_label: bool = False
    similarity: Similarity = field(default_factory=Similarity)

    format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    labels_header: bool | None = None
    labels_delimiter: str | None = None
    labels_sheet: str | None = None
    labels_encoding: str | None = None

    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    ignore_column: tuple[str, ...] = ()
    node_attribute: str | None = None

    def __post_init__(self) -> None:
        if (self.edges is None) == (self.features is None):
            both = ", not both" * (self.edges is not None)
            raise UsageError(f"give an edge file (- for standard input) or --features FILE{both}")
        if sum(path in ("-", "/dev/stdin") for path in self.paths) > 1:
            raise UsageError("only one input can come from standard input")
        if self.unweighted and self.weight_column:
            raise UsageError("--unweighted and --weight-column contradict each other")
        if self.features is None:
            self._refuse(["ignore_column"], "needs --features")
        else:
            columns = ["source_column", "target_column", "weight_column", "node_attribute"]
            self._refuse(["reverse", "unweighted", "duplicates", *columns], "needs an edge file")

    @property
    def main(self) -> str | InMemory:
        """The edges, or the features."""
        return self.edges or self.features or ""

    @property
    def paths(self) -> list[str]:
        """Every file that will be read."""
        given = (self.edges, self.features, self.labels, self.nodes, self.priors, self.truth)
        return [path for path in given if isinstance(path, str)] + (self.shards or [])

    @cached_property
    def shards(self) -> list[str] | None:
        """The files of edges, if `edges` is a folder or a glob."""
        others = self.labels, self.nodes, self.priors, self.truth
        paths = [path for path in others if isinstance(path, str)]
        return find_shards(self.edges, paths) if isinstance(self.edges, str) else None

    @property
    def edge_files(self) -> list[str]:
        """The shards, or the one file."""
        return [str(self.edges)] if self.shards is None else self.shards

    @property
    def labelled(self) -> bool:
        return self.labels is not None or self.label_column is not None

    def _refuse(self, names: list[str], reason: str) -> None:
        for name in names:
            if getattr(self, name):
                raise UsageError(f"--{name.replace('_', '-')} {reason}")
