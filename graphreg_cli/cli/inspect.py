"""graphreg inspect"""

import json
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.running import answered
from graphreg_cli.cli.tables import first_few
from graphreg_cli.errors import clipped, escaped
from graphreg_cli.io.reading import ColumnReading, Reading
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import InspectOptions

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded

_DROPPED = {
    "self_loops": "self-loops",
    "zero_weights": "of weight 0",
    "duplicates": "repeats",
    "empty_via": "with an empty --via cell",
}

Facts = dict[str, Any]
Section = dict[str, Any]
"""The text of each line, by its heading. A line whose text is empty or false is not printed."""


@command(InspectOptions, JSON)
def inspect(console: Console, options: InspectOptions, inputs: Inputs, as_json: bool) -> None:
    """Show how a file is read, and what graph it holds.

    With --labels, also how much of the graph the seeds cover, and how often linked seeds agree.
    Given a saved model, show what it was fitted on, and how good it was.

    Examples:
      graphreg inspect edges.tsv
      graphreg inspect edges.tsv --labels seeds.csv --json
      graphreg inspect edges.tsv --features nodes.csv
      graphreg inspect june.graphreg
    """
    from graphreg_cli.io.source import is_model
    from graphreg_cli.io.writers import summary
    from graphreg_cli.jobs.inspect import inspect as job

    if is_model(inputs.edges):
        return _inspect_model(inputs.edges, as_json)
    loaded, facts = answered(job, options, inputs, console)
    if as_json:
        facts |= {
            "hints": console.hints,
            "construction": loaded.construction or None,
            "inputs": loaded.readings,
            "warnings": console.warnings,
        }
        return show(json.dumps(summary.as_json(facts), indent=2))
    relations = facts["relations"]
    labels = facts["labels"]
    via = loaded.dataset.graph.via
    sections = [*map(_about_file, loaded.readings)]
    if via or len(relations) > 1:
        sections += (_about_relation(relation, labels) for relation in relations)
    sections.append(_about_graph(loaded, facts))
    if labels:
        sections.append(_about_seeds(labels, via))
    sections += ({"Hint": hint} for hint in console.hints)
    return show("\n\n".join(map(_as_text, sections)))


def _inspect_model(path: str, as_json: bool) -> None:
    from graphreg_cli.io.model_file import read_model

    saved, reading = read_model(path)
    about, habits = saved.about, saved.habits
    if as_json:
        columns = [{"name": column.name, "kind": column.kind} for column in habits.columns]
        own = {"checksum": reading.checksum, "options": habits.options, "columns": columns}
        return show(json.dumps(about | own, indent=2))
    seeds = saved.model.target.seeds
    model = {
        "Model file": path,
        "Checksum": reading.checksum,
        "Saved by": f"graphreg {about['version']}, in format {about['format_version']}",
        "Method": saved.model.recipe.method,
        "Nodes": f"{about['graph']['nodes']:,}, of which {seeds.node_count:,} seeds",
        "Classes": len(seeds.names) > 1 and first_few(seeds.names, 12),
        "Relations": habits.edges and _listed(*saved.model.relations),
        "Columns": first_few([f"{c.name} ({c.kind})" for c in habits.columns], 100),
        "Options": habits.options and json.dumps(habits.options, ensure_ascii=False),
        "Quality": ". ".join(about["quality"]) or "not measured; graphreg evaluate measures it",
        "Outcome": ". ".join(about.get("outcome", ())),
    }
    files = (
        {_file_heading(file["role"]): file["path"] or "(in memory)", "Checksum": file["checksum"]}
        for file in about["inputs"]
    )
    return show("\n\n".join(map(_as_text, [model, *files])))


def _file_heading(role: str) -> str:
    return "Text model" if role == "text_model" else f"{role.capitalize()} file"


def _as_text(section: Section) -> str:
    return "\n".join(escaped(f"{heading:<13} {text}") for heading, text in section.items() if text)


def _listed(*parts: Any) -> str:
    return ", ".join(filter(None, parts))


def _about_file(reading: Reading) -> Section:
    by_kind: dict[str, list[str]] = {}
    for column in sorted(reading.attributes or (), key=lambda column: not column.used):
        heading = column.kind.capitalize() if column.used else "Left out"
        by_kind.setdefault(heading, []).append(_about_column(column))
    return {
        _file_heading(reading.role): reading.path,
        "Read as": _listed(
            reading.compression,
            reading.format,
            reading.encoding,
            reading.sheet,
            reading.delimiter and f"{reading.delimiter}-separated",
            reading.header is not None and ("with a header" if reading.header else "no header"),
            reading.skipped_lines and f"{reading.skipped_lines:,} leading lines skipped",
        ),
        "Columns": _listed(
            *(f"{role} = {name}" for role, name in (reading.columns or {}).items()),
            reading.features and f"{reading.features:,} features",
        ),
        "Rows": reading.rows and f"{reading.rows:,}",
        "Skipped": reading.skipped_rows and f"{reading.skipped_rows:,} rows that lack an end",
        **{heading: _listed(*columns) for heading, columns in by_kind.items()},
        "Unmatched": reading.nodes_without_row is not None
        and f"{reading.nodes_without_row:,} nodes have no row;"
        f" {reading.rows_without_edge:,} rows have no edge",
        "Corrected": reading.corrected is not None
        and f"{reading.corrected:,} of the earlier labels",
    }


def _about_column(column: ColumnReading) -> str:
    notes = _listed(
        column.count and f"{column.count:,} columns",
        column.length and f"{column.length:,} numbers",
        column.missing and f"{column.missing:,} missing",
        not column.used and column.kind,
    )
    name = clipped(column.name) + (f" … {clipped(column.last)}" if column.last else "")
    return f"{name} ({notes})" if notes else name


def _about_relation(facts: Facts, labels: Facts | None) -> Section:
    kinds, weights = facts["kinds"], facts["weights"]
    linked = [f"{facts['nodes']:,} nodes"] if facts["nodes"] or not kinds else []
    linked += (f"{count:,} of {kind}" for kind, count in kinds.items())
    return {
        "Relation": facts["name"],
        "Edges": f"{_edges(facts)}, among {' and '.join(linked)}",
        "Weights": weights and weights["min"] < weights["max"] and _spread(weights),
        "Agreement": labels
        and facts["linked_pairs"]
        and f"{_agreement(facts, kinds)}; chance gives {_chance(labels['by_class']):.1%}",
    }


def _about_graph(loaded: "Loaded", facts: Facts) -> Section:
    graph = loaded.dataset.graph
    components = facts["components"]
    largest = components["largest"] / graph.row_count
    dropped = (f"{count:,} {_DROPPED[reason]}" for reason, count in graph.cleaned.items() if count)
    settings = (
        f"{key} = {value}" for key, value in loaded.construction.items() if value is not None
    )
    return {
        "Nodes": f"{graph.row_count:,}, of which {facts['isolated']:,} isolated",
        "Other kinds": graph.kinds and f"{graph.kinds_in_words}; they get no row",
        "Edges": _edges(facts),
        "Built with": _listed(*settings),
        "Rows dropped": _listed(*dropped) or "none",
        "Weights": _spread(facts["weights"]),
        "Degree": _spread(facts["degrees"].get("both")),
        "Out-degree": _spread(facts["degrees"].get("out")),
        "In-degree": _spread(facts["degrees"].get("in")),
        "Components": f"{components['count']:,}; the largest has {largest:.1%} of the nodes",
        "Reciprocity": facts["reciprocity"] is not None
        and f"{facts['reciprocity']:.1%} of edges also run the other way",
    }


def _about_seeds(labels: Facts, via: int) -> Section:
    counts = [f"{name} ({count:,})" for name, count in labels["by_class"].items()]
    return {
        "Seeds": f"{labels['seeds']:,} in {len(counts):,} classes",
        "Numbers": "numbers" in labels and f"{_spread(labels['numbers'])}; the classes are thirds",
        "Classes": first_few(counts, 12),
        "Coverage": f"{labels['coverage']:.1%} of nodes are in a component that has a seed",
        "Agreement": _agreement(labels, via)
        if labels["linked_pairs"]
        else "no two seeds are linked",
    }


def _edges(facts: Facts) -> str:
    return f"{facts['edges']:,}, {'directed' if facts['directed'] else 'undirected'}"


def _agreement(facts: Facts, other_kinds: object) -> str:
    links = "links" if other_kinds else "edges"
    return f"{facts['agreement']:.1%} of the {facts['linked_pairs']:,} {links} between seeds"


def _chance(by_class: dict[str, int]) -> float:
    """The chance that two seeds drawn at random have the same class."""
    total = sum(by_class.values())
    return sum(n * (n - 1) for n in by_class.values()) / max(1, total * (total - 1))


def _spread(spread: Facts | None) -> Any:
    return spread and "from {min:g} to {max:g}, median {median:g}".format(**spread)
