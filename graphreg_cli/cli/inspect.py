"""graphreg inspect"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.running import interruptible, run_options
from graphreg_cli.errors import escaped
from graphreg_cli.io.reading import Reading
from graphreg_cli.jobs.options import inputs_from

EXAMPLES = """\b
Examples:
  graphreg inspect edges.tsv
  graphreg inspect edges.tsv --labels seeds.csv --json
"""

_LISTED_CLASSES = 12
_CLEANED = {"self_loops": "self-loops", "zero_weights": "of weight 0", "duplicates": "repeats"}

Line = tuple[str, str]


@click.command(cls=Command, epilog=EXAMPLES)
@input_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@run_options
def inspect(console: Console, as_json: bool, **given: Any) -> None:
    """Show how a file is read, and what graph it holds.

    With --labels, also how much of the graph the seeds cover, and how often linked seeds agree.
    """
    from graphreg_cli.io.readers.load import load
    from graphreg_cli.jobs.inspect import describe

    inputs = inputs_from(given)

    def compute() -> tuple[list[Reading], dict[str, Any]]:
        loaded = load(inputs, console)
        with console.stage("inspect"):
            facts = describe(loaded.graph, loaded.seeds)
        return loaded.readings, facts | {
            "construction": loaded.construction or None,
            "inputs": [reading.as_summary() for reading in loaded.readings],
            "warnings": [asdict(warning) for warning in console.warnings],
        }

    readings, facts = interruptible(compute)
    if as_json:
        show(json.dumps(facts, indent=2))
        return
    sections = [*map(_about_file, readings), _about_graph(facts)]
    if facts["labels"]:
        sections.append(_about_seeds(facts["labels"]))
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


def _about_graph(facts: dict[str, Any]) -> Iterator[Line]:
    yield "Nodes", f"{facts['nodes']:,}, of which {facts['isolated']:,} isolated"
    yield "Edges", f"{facts['edges']:,}, {'directed' if facts['directed'] else 'undirected'}"
    if facts["construction"]:
        used = facts["construction"].items()
        yield (
            "Built with",
            ", ".join(f"{key} = {value}" for key, value in used if value is not None),
        )
    dropped = [f"{facts[key]:,} {name}" for key, name in _CLEANED.items() if facts.get(key)]
    yield "Rows dropped", ", ".join(dropped) or "none"
    if facts["weights"]:
        yield "Weights", _spread(facts["weights"])
    for kind, spread in facts["degrees"].items():
        yield "Degree" if kind == "both" else f"{kind.capitalize()}-degree", _spread(spread)
    count, largest = facts["components"]["count"], facts["components"]["largest"]
    yield "Components", f"{count:,}; the largest has {largest / facts['nodes']:.1%} of the nodes"
    if facts["reciprocity"] is not None:
        yield "Reciprocity", f"{facts['reciprocity']:.1%} of edges also run the other way"


def _about_seeds(labels: dict[str, Any]) -> Iterator[Line]:
    counts = [f"{name} ({count:,})" for name, count in labels["by_class"].items()]
    yield "Seeds", f"{labels['seeds']:,} in {len(counts):,} classes"
    yield "Classes", ", ".join(counts[:_LISTED_CLASSES]) + ", …" * (len(counts) > _LISTED_CLASSES)
    yield "Coverage", f"{labels['coverage']:.1%} of nodes are in a component that has a seed"
    if pairs := labels["linked_pairs"]:
        yield "Agreement", f"{labels['agreement']:.1%} of the {pairs:,} edges between seeds"
    else:
        yield "Agreement", "no two seeds are linked"


def _spread(spread: dict[str, float]) -> str:
    return f"from {spread['min']:g} to {spread['max']:g}, median {spread['median']:g}"
