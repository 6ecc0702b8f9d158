"""graphreg inspect"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.running import answered
from graphreg_cli.errors import clipped, escaped
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import InspectOptions

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.inspect import GraphFacts, RelationFacts, SeedFacts, Spread

_LISTED_CLASSES = 12
_CLEANED = {
    "self_loops": "self-loops",
    "zero_weights": "of weight 0",
    "duplicates": "repeats",
    "empty_via": "with an empty --via cell",
}

Line = tuple[str, str]


@command(InspectOptions, JSON)
def inspect(console: Console, options: InspectOptions, inputs: Inputs, as_json: bool) -> None:
    """Show how a file is read, and what graph it holds.

    With --labels, also how much of the graph the seeds cover, and how often linked seeds agree.

    Examples:
      graphreg inspect edges.tsv
      graphreg inspect edges.tsv --labels seeds.csv --json
    """
    from graphreg_cli.io.writers import summary
    from graphreg_cli.jobs.inspect import inspect as job

    loaded, facts = answered(job, options, inputs, console)
    if as_json:
        whole = loaded.dataset.as_summary() | vars(facts) | {"hints": console.hints}
        whole |= {"construction": loaded.construction or None, "inputs": loaded.readings}
        show(json.dumps(summary.as_json(whole | {"warnings": console.warnings}), indent=2))
        return
    sections: list[Iterable[Line]] = [*map(_about_file, loaded.readings)]
    if facts.relations[1:] or loaded.dataset.graph.via:
        sections += (_about_relation(relation, facts.labels) for relation in facts.relations)
    sections.append(_about_graph(loaded, facts))
    if facts.labels:
        sections.append(_about_seeds(facts.labels, loaded.dataset.graph.via))
    if console.hints:
        sections.append([("Hint", hint) for hint in console.hints])
    show("\n\n".join("\n".join(escaped(f"{k:<14}{v}") for k, v in lines) for lines in sections))


def _about_file(reading: Reading) -> Iterator[Line]:
    yield f"{reading.role.capitalize()} file", str(reading.path)
    form = [reading.compression, reading.format, reading.encoding, reading.sheet]
    if reading.delimiter:
        form.append(f"{reading.delimiter}-separated")
    if reading.header is not None:
        form.append("with a header" if reading.header else "no header")
    if reading.skipped_lines:
        form.append(f"{reading.skipped_lines:,} leading lines skipped")
    yield "Read as", ", ".join(filter(None, form))
    columns = [f"{role} = {name}" for role, name in (reading.columns or {}).items()]
    if reading.features:
        columns.append(f"{reading.features:,} features")
    yield "Columns", ", ".join(columns)
    yield "Rows", f"{reading.rows:,}"
    for heading, columns_read in _by_kind(reading.attributes or ()).items():
        yield heading, ", ".join(map(_about_column, columns_read))
    if reading.nodes_without_row is not None:
        yield (
            "Unmatched",
            (
                f"{reading.nodes_without_row:,} nodes have no row;"
                f" {reading.rows_without_edge:,} rows have no edge"
            ),
        )
    if reading.corrected is not None:
        yield "Corrected", f"{reading.corrected:,} of the earlier labels"


def _by_kind(columns: Sequence[ColumnReading]) -> dict[str, list[ColumnReading]]:
    groups: dict[str, list[ColumnReading]] = {}
    for column in sorted(columns, key=lambda column: not column.used):
        groups.setdefault(column.kind.capitalize() if column.used else "Left out", []).append(
            column
        )
    return groups


def _about_column(column: ColumnReading) -> str:
    notes = [
        column.count and f"{column.count:,} columns",
        column.length and f"{column.length:,} numbers",
        column.missing and f"{column.missing:,} missing",
        not column.used and column.kind,
    ]
    name = clipped(column.name) + (f" … {clipped(column.last)}" if column.last else "")
    return f"{name} ({', '.join(str(note) for note in notes if note)})" if any(notes) else name


def _about_relation(facts: "RelationFacts", seeds: "SeedFacts | None") -> Iterator[Line]:
    yield "Relation", facts.name
    linked = [f"{facts.nodes:,} nodes"] * bool(facts.nodes or not facts.kinds)
    linked += [f"{count:,} of {kind}" for kind, count in facts.kinds.items()]
    direction = "directed" if facts.directed else "undirected"
    yield "Edges", f"{facts.edges:,}, {direction}, among {' and '.join(linked)}"
    if facts.weights and facts.weights.min < facts.weights.max:
        yield "Weights", _spread(facts.weights)
    if seeds and facts.linked_pairs:
        yield (
            "Agreement",
            f"{_agreement(facts, bool(facts.kinds))}; chance gives {seeds.chance:.1%}",
        )


def _about_graph(loaded: "Loaded", facts: "GraphFacts") -> Iterator[Line]:
    graph, components = loaded.dataset.graph, facts.components
    yield "Nodes", f"{graph.row_count:,}, of which {facts.isolated:,} isolated"
    if graph.kinds:
        yield "Other kinds", f"{graph.kinds_in_words}; they get no row"
    yield "Edges", f"{graph.edges:,}, {'directed' if graph.directed else 'undirected'}"
    if used := [f"{k} = {value}" for k, value in loaded.construction.items() if value is not None]:
        yield "Built with", ", ".join(used)
    dropped = [f"{count:,} {_CLEANED[reason]}" for reason, count in graph.cleaned.items() if count]
    yield "Rows dropped", ", ".join(dropped) or "none"
    if facts.weights:
        yield "Weights", _spread(facts.weights)
    for kind, spread in facts.degrees.items():
        yield "Degree" if kind == "both" else f"{kind.capitalize()}-degree", _spread(spread)
    share = components.largest / graph.row_count
    yield "Components", f"{components.count:,}; the largest has {share:.1%} of the nodes"
    if facts.reciprocity is not None:
        yield "Reciprocity", f"{facts.reciprocity:.1%} of edges also run the other way"


def _about_seeds(labels: "SeedFacts", via: int) -> Iterator[Line]:
    counts = [f"{name} ({count:,})" for name, count in labels.by_class.items()]
    yield "Seeds", f"{labels.seeds:,} in {len(counts):,} classes"
    yield "Classes", ", ".join(counts[:_LISTED_CLASSES]) + ", …" * (len(counts) > _LISTED_CLASSES)
    yield "Coverage", f"{labels.coverage:.1%} of nodes are in a component that has a seed"
    yield (
        "Agreement",
        _agreement(labels, via > 0) if labels.linked_pairs else "no two seeds are linked",
    )


def _agreement(facts: "SeedFacts | RelationFacts", through: bool) -> str:
    links = "links" if through else "edges"
    return f"{facts.agreement:.1%} of the {facts.linked_pairs:,} {links} between seeds"


def _spread(spread: "Spread") -> str:
    return f"from {spread.min:g} to {spread.max:g}, median {spread.median:g}"
