"""Reading in process, for the tests of each input form."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from graphreg_cli.errors import InputError
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.runtime.journal import Journal


@dataclass
class Read:
    loaded: Loaded
    journal: Journal

    @property
    def ids(self):
        return self.loaded.dataset.graph.ids.to_pylist()

    @property
    def edges(self):
        """Weights by (source, target). An undirected edge is there both ways."""
        ids, w = self.ids, self.loaded.dataset.graph.weights.tocoo()
        return {(ids[u], ids[v]): x for u, v, x in zip(w.row, w.col, w.data, strict=True)}

    @property
    def seeds(self):
        ids, seeds = self.ids, self.loaded.target.seeds
        pairs = zip(seeds.nodes, seeds.classes, strict=True)
        return sorted((ids[node], seeds.names[number]) for node, number in pairs)

    @property
    def codes(self):
        return [warning.code for warning in self.journal.warnings]

    @property
    def said(self):
        return "\n".join(warning.message for warning in self.journal.warnings)


def read(folder, edges=None, name="edges.txt", **options):
    """Load files given by their content."""
    files = {"edges": edges} | {role: options.get(role) for role in ("labels", "features", "nodes")}
    for role, content in files.items():
        if content is not None:
            path = folder / (name if role in ("edges", "features") else f"{role}.txt")
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            options[role] = str(path)
    journal = lenient()
    return Read(load(Inputs(**options), journal), journal)


def refusal(folder, *arguments, **options):
    """The error that loading ends in."""
    try:
        read(folder, *arguments, **options)
    except InputError as error:
        assert error.path and error.remedy and "\n" not in str(error)
        return error
    raise AssertionError("the input was accepted")


def lenient():
    """A journal that records each doubt and goes on, as --allow makes it."""
    kinds = "header", "delimiter", "column", "weights", "row", "class"
    others = "lookalike-ids", "class-case", "placeholder-class"
    return Journal(allowed=(*(f"doubtful-{kind}" for kind in kinds), *others))


def files(contents):
    for name, content in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            Path(name).write_text(content)
        else:
            parquet.write_table(pa.table(content), name)
