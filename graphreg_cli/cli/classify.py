"""graphreg classify"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.input_options import input_options
from graphreg_cli.cli.method_options import method_option, parameter_options
from graphreg_cli.cli.output_options import output_options, recorded, summary_option, table_paths
from graphreg_cli.cli.report_option import report_option, write_report
from graphreg_cli.cli.running import interruptible, run_options
from graphreg_cli.cli.scheduler_options import scheduler_options, venue_from
from graphreg_cli.jobs.options import inputs_from, parameters_from, recipe_from

if TYPE_CHECKING:
    from graphreg_cli.io.readers.load import Loaded
    from graphreg_cli.jobs.classify import Result

EXAMPLES = """\b
Examples:
  graphreg classify edges.tsv --labels seeds.csv -o out.csv
  graphreg classify edges.tsv --labels seeds.csv --method directed --gamma 0.5
  graphreg classify --features points.csv --labels seeds.csv -o out.csv
  zcat links.gz | graphreg classify - --labels seeds.csv --no-scores | sort
"""


@click.command(cls=Command, epilog=EXAMPLES)
@input_options
@method_option
@parameter_options
@output_options
@click.option("--no-scores", is_flag=True, help="Leave out the score columns.")
@summary_option
@report_option
@scheduler_options
@run_options
def classify(console: Console, no_scores: bool, **given: Any) -> None:
    """Label every node, from the labels of a few.

    EDGES is an edge list or a graph file, a folder or a quoted glob of edge lists, or - for stdin.
    The result has a row for each node: node, label, confidence, status, and a score for each
    class. With -o FOLDER/ it is written in parts.
    """
    from graphreg_cli.io.writers import summary
    from graphreg_cli.io.writers.atomic import Outputs
    from graphreg_cli.io.writers.parts import folder_paths, table_output
    from graphreg_cli.jobs import classify as job
    from graphreg_cli.runtime.arrays import texts

    recipe = recipe_from(given, given["method"], parameters_from(given))
    inputs = inputs_from(given, labelled=True)
    paths = table_paths(given) | {"--report": given["report"]}
    paths |= folder_paths(given["output"], given["summary"], inputs.paths)
    place = venue_from(given, inputs, recipe)

    with Outputs(paths, inputs.paths) as outputs, recorded(outputs, console), place as venue:
        output = table_output(outputs["-o"], given["escape_formulas"], venue.map)

        def compute() -> tuple["Result", "Loaded"]:
            loaded = venue.load(inputs, console)
            graph, seeds = loaded.graph, loaded.seeds
            assert seeds is not None
            columns = 4 + len(seeds.names) * (not no_scores)
            output.check(graph.size, columns, [graph.ids, texts(seeds.names)], console)
            wanted = replace(recipe, priors=loaded.priors)
            result = job.classify(graph, seeds, wanted, console, not no_scores, venue.pose)
            return result, loaded

        result, loaded = interruptible(compute)
        sections = loaded.sections(result.as_summary())
        if report := outputs.get("--report"):
            write_report(result, loaded.readings, report, console)
        with console.stage("write"):
            table = result.as_table(scores=not no_scores)
            output.write(table, all_digits=result.is_precise)
        if outputs.get("--summary"):
            sections |= venue.as_summary() | {"output": output.as_summary(table.num_rows)}
            summary.write_json(summary.summarise(sections, console), outputs["--summary"])
        outputs.publish()
    console.recap(*_recap(sections, given["output"], console.elapsed))


def _accuracy(validation: dict[str, Any]) -> str:
    if validation["accuracy"] is None:
        return f"Accuracy: unknown ({validation['reason']})"
    low, high = validation["interval"]
    return f"Accuracy on held-out seeds: {validation['accuracy']:.0%} ({low:.0%} to {high:.0%})"


def _recap(sections: dict[str, Any], output: str, seconds: float) -> Iterator[str]:
    graph, method, counts = sections["graph"], sections["method"], sections["counts"]
    kind = "directed" if graph["directed"] else "undirected"
    yield (
        f"{graph['nodes']:,} nodes, {graph['edges']:,} {kind} edges,"
        f" {len(counts['by_class']):,} classes"
    )
    spread = "mu" if "epsilon" in method else "alpha"
    settings = [f"{key} {method[key]:g}" for key in (spread, "gamma", "p") if key in method]
    yield f"Method: {', '.join([method['name'], *settings])}"
    if "relied_on" in sections:
        yield sections["relied_on"]["account"]
    if validation := sections.get("validation"):
        yield _accuracy(validation)
    yield "Status: " + ", ".join(f"{n:,} {name}" for name, n in counts["by_status"].items() if n)
    yield f"Wrote {'stdout' if output == '-' else output} in {seconds:.1f} s"
