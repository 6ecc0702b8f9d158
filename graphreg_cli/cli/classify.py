"""graphreg classify"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import SUMMARY, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.report import REPORT, write_report
from graphreg_cli.cli.running import interruptible
from graphreg_cli.cli.scheduler import SCHEDULER, runner_for
from graphreg_cli.errors import shown
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ClassifyOptions

if TYPE_CHECKING:
    from graphreg_cli.labelling.classification import Classification

MOST_CLASSES_RECAPPED = 6


@command(ClassifyOptions, *TABLE, SUMMARY, REPORT, *SCHEDULER)
def classify(console: Console, options: ClassifyOptions, inputs: Inputs, **flags: Any) -> None:
    """Label every node, from the labels of a few.

    EDGES is an edge list or a graph file, a folder or a quoted glob of edge lists, or - for stdin.
    Several are a relation each. The result has a row for each node: node, label, confidence,
    status, and a score for each class. With -o FOLDER/ it is written in parts.

    Examples:
      graphreg classify edges.tsv --labels seeds.csv -o out.csv
      graphreg classify edges.tsv --labels seeds.csv --undirected --report page.html
      graphreg classify payments.csv logins.csv --via device_id --labels seeds.csv
      graphreg classify --features points.csv --labels seeds.csv -o out.csv
      zcat links.gz | graphreg classify - --labels seeds.csv --method smooth2 | sort
    """
    from graphreg_cli.io.writers.run import writing
    from graphreg_cli.jobs.classify import classify as job
    from graphreg_cli.report.columns import to_explain
    from graphreg_cli.runtime.arrays import texts

    place = runner_for(flags, inputs, options)
    with writing(flags, inputs.paths, console) as writer, place as runner:
        loaded = interruptible(lambda: runner.load(inputs, console))
        ids, names = loaded.dataset.graph.row_ids, loaded.target.seeds.names
        writer.table.check(len(ids), 4 + len(names) * options.scores, [ids, texts(names)], console)
        report = writer.outputs.get("--report")
        explained = to_explain(loaded.dataset, loaded.target.seeds) if report else ()

        def answer() -> "Classification":
            result = interruptible(lambda: job(loaded, options, console, runner, explained))
            if report:
                write_report(result, loaded.readings, report, console)
            sections = loaded.sections(result.as_summary()) | runner.as_summary()
            table = result.as_table(options.scores)
            writer.finish(table, result.is_precise, sections, loaded.dataset)
            return result

        result = runner.surviving(answer)
    written = "stdout" if flags["output"] == "-" else flags["output"]
    console.recap(_recap(result, written, console.elapsed))


def _recap(result: "Classification", output: str, seconds: float) -> Iterator[str]:
    from graphreg_cli.data.say import in_words

    graph, fit, used = result.problem.dataset.given, result.fit, result.fit.settings
    kind, classes = "directed" if graph.directed else "undirected", len(result.problem.seeds.names)
    yield f"{graph.row_count:,} nodes, {graph.edges:,} {kind} edges, {classes:,} classes"
    values = {"mu": used.mu} if used.epsilon else {"alpha": used.alpha}
    values |= {"gamma": used.gamma, "p": used.p}
    settings = [f"{name} {value:g}" for name, value in values.items() if value is not None]
    yield f"Method: {', '.join([result.recipe.method, *settings])}"
    if fit.reliance:
        yield fit.reliance.account
    yield from in_words(result.problem.dataset.says)
    if fit.estimate and fit.estimate.interval:
        low, high = fit.estimate.interval
        tested = "held-out seeds" + ", weighted by --priors" * (
            result.problem.target.priors is not None
        )
        yield f"Accuracy on {tested}: {fit.estimate.accuracy:.0%} ({low:.0%} to {high:.0%})"
        if fit.estimate.advice:
            yield fit.estimate.advice
    elif fit.estimate:
        yield f"Accuracy: unknown ({fit.estimate.reason})"
    counts = result.counts
    yield "Status: " + ", ".join(f"{n:,} {name}" for name, n in counts.by_status.items() if n)
    if classes <= MOST_CLASSES_RECAPPED:
        yield "Predicted: " + ", ".join(
            f"{n - counts.seeds_by_class[name]:,} {shown(name)}"
            for name, n in counts.by_class.items()
        )
    yield f"Wrote {output} in {seconds:.1f} s"
