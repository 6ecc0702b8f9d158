"""graphreg classify, rank, regress and predict"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import SUMMARY, TABLE, command
from graphreg_cli.cli.console import Console
from graphreg_cli.cli.flags import PATH, Flag
from graphreg_cli.cli.report import REPORT, write_report
from graphreg_cli.cli.running import interruptible
from graphreg_cli.cli.scheduler import SCHEDULER, runner_for
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ClassifyOptions, PredictOptions, RankOptions, RegressOptions
from graphreg_cli.options.running import OUTPUT
from graphreg_cli.runtime.journal import caveat

if TYPE_CHECKING:
    from graphreg_cli.model.prediction import Prediction


SAVE_MODEL = Flag(
    "--save-model",
    metavar="FILE",
    type=PATH,
    help="Also write the model, for graphreg predict.",
    heading=OUTPUT,
)


@command(ClassifyOptions, *TABLE, SUMMARY, REPORT, SAVE_MODEL, *SCHEDULER)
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
    _fit(console, options, inputs, flags, scores=options.scores)


@command(RankOptions, *TABLE, SUMMARY, REPORT, SAVE_MODEL, *SCHEDULER)
def rank(console: Console, options: RankOptions, inputs: Inputs, **flags: Any) -> None:
    """Find more nodes like the seeds, from one seed up. It needs no counter-examples.

    The result has a row for each node, the best first: node, rank, score, status. A score orders
    the nodes, and is not a probability.

    Examples:
      graphreg rank edges.tsv --seeds known.txt -n 100
      graphreg rank edges.tsv --features nodes.csv --seeds known.txt -o queue.csv
      graphreg rank edges.tsv --seeds known.txt --negatives cleared.txt
    """
    _fit(console, options, inputs, flags, count=options.n)


@command(RegressOptions, *TABLE, SUMMARY, REPORT, SAVE_MODEL, *SCHEDULER)
def regress(console: Console, options: RegressOptions, inputs: Inputs, **flags: Any) -> None:
    """Estimate a number for every node, from the numbers of a few.

    It takes the inputs of classify. The result has a row for each node: node, value, low, high and
    status. Nine in ten true values should lie between low and high.

    Examples:
      graphreg regress roads.csv --features sensors.csv --labels traffic.csv -o out.csv
      graphreg regress --features houses.csv --label-column price --coverage 0.8
    """
    _fit(console, options, inputs, flags)


@command(PredictOptions, *TABLE, SUMMARY, REPORT, *SCHEDULER, arguments=("model", "edges"))
def predict(console: Console, options: PredictOptions, given: dict[str, Any], **flags: Any) -> None:
    """Apply a model that --save-model wrote to today's data, and fit nothing.

    The files are read as the model's were, so their options need not be repeated. Newer --labels,
    --seeds or --negatives are added to the model's own. A model of a table alone needs only the
    new rows. The result has the columns of the command that saved the model.

    Examples:
      graphreg predict june.graphreg edges.csv --features nodes.csv -o july.csv
      graphreg predict tickets.graphreg --features new.csv
      graphreg predict fraud.graphreg payments.csv --seeds confirmed.csv -n 100
    """
    from graphreg_cli.io.model_file import read_model
    from graphreg_cli.io.writers.run import writing
    from graphreg_cli.jobs.predict import table_of
    from graphreg_cli.jobs.saved import applied, load_for, sections

    with writing(flags, [given["model"], *Inputs.paths_in(given)], console) as writer:
        with console.stage("read", goes_on=True):
            saved, reading = interruptible(lambda: read_model(given["model"]))
        report = writer.outputs.get("--report")
        inputs = saved.habits.inputs(given)

        def answered() -> list[str]:
            answer = interruptible(
                lambda: applied(saved, loaded, options, console, bool(report), runner)
            )
            table = interruptible(lambda: table_of(answer, options, console))
            writer.table.check_table(table)
            if report:
                write_report(answer, loaded.readings, report, console)
            summary = loaded.sections(sections(saved, answer)) | runner.as_summary()
            dataset = loaded.dataset if loaded.dataset.history else answer.problem.dataset
            writer.finish(table, answer.is_precise, summary, dataset)
            quality = (f"When the model was fitted: {line}" for line in saved.about["quality"])
            return [*_account(answer, quality)]

        with runner_for(flags, inputs, saved.model.recipe, options.reasons) as runner:
            loaded = interruptible(lambda: load_for(saved, inputs, console, runner))
            loaded = replace(loaded, readings=[*loaded.readings, reading])
            account = runner.surviving(answered)
    _recap(console, account, flags["output"])


def _fit(
    console: Console,
    recipe: ClassifyOptions | RankOptions | RegressOptions,
    inputs: Inputs,
    flags: dict[str, Any],
    scores: bool = False,
    count: int | None = None,
) -> None:
    from graphreg_cli.io.writers.run import writing
    from graphreg_cli.jobs.predict import predict as job
    from graphreg_cli.jobs.predict import table_of
    from graphreg_cli.runtime.arrays import texts

    place = runner_for(flags, inputs, recipe, recipe.reasons)
    with writing(flags, inputs.paths, console) as writer, place as runner:
        loaded = interruptible(lambda: runner.load(inputs, console))
        ids, names = loaded.dataset.graph.row_ids, loaded.target.seeds.names
        if not count:  # every node gets a row, so a format that cannot hold them is refused now
            writer.table.check(len(ids), 4 + len(names) * scores, [ids, texts(names)])
        report = writer.outputs.get("--report")
        if flags["save_model"] and loaded.target.seeds.node_count == len(ids):
            console.allowed += ("nothing-predicted",)  # The model is all that is wanted.

        def answered() -> list[str]:
            answer = interruptible(lambda: job(loaded, recipe, console, runner))
            table = interruptible(lambda: table_of(answer, recipe, console))
            writer.table.check_table(table)
            if report:
                write_report(answer, loaded.readings, report, console)
            if destination := writer.outputs.get("--save-model"):
                from graphreg_cli.io.model_file import write_model
                from graphreg_cli.jobs.saved import kept

                with console.stage("save"):
                    write_model(
                        interruptible(lambda: kept(answer, loaded, inputs, console)), destination
                    )
            sections = loaded.sections(answer.as_summary()) | runner.as_summary()
            writer.finish(table, answer.is_precise, sections, loaded.dataset)
            return [*_account(answer, [*answer.quality(), caveat(console.hints)])]

        account = runner.surviving(answered)
    _recap(console, account, flags["output"])


def _recap(console: Console, account: list[str], output: str) -> None:
    written = f"Wrote {'stdout' if output == '-' else output} in {console.elapsed:.1f} s"
    console.recap([*account, written])


def _account(answer: "Prediction", quality: Iterable[str]) -> Iterator[str]:
    dataset = getattr(answer, "dataset", answer.problem.dataset)
    fit = answer.fit
    used = fit.settings
    classes = len(answer.problem.seeds.names)
    size = f"{dataset.graph.row_count:,} nodes"
    size += f", {dataset.edges:,} {dataset.edge_kind}s" * bool(dataset.edges)
    yield size + f", {classes:,} classes" * (classes > 1)
    values = {"mu": used.mu} if used.epsilon else {"alpha": used.alpha}
    values |= {"gamma": used.gamma, "p": used.p}
    settings = [f"{name} {value:g}" for name, value in values.items() if value is not None]
    yield f"Method: {', '.join([answer.recipe.method, *settings])}"
    if fit.reliance:
        yield fit.reliance.account
    yield from answer.weighing()
    yield "Status: " + ", ".join(f"{n:,} {name}" for name, n in answer.by_status.items() if n)
    yield from filter(None, quality)
    yield from answer.outcome()
