"""graphreg explain"""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from graphreg_cli.cli.command import Command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.findings import question_options
from graphreg_cli.cli.running import interruptible, run_options
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.errors import escaped
from graphreg_cli.jobs.options import Question

EXAMPLES = """\b
Examples:
  graphreg explain edges.tsv --labels seeds.csv --node scipy.stats
  graphreg explain edges.tsv --labels seeds.csv --method smooth2 --node a --node b --json
"""

LONGEST_PATH = 9


@click.command(cls=Command, epilog=EXAMPLES)
@click.option(
    "--node", multiple=True, required=True, metavar="ID", help="The node to explain. Repeatable."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    metavar="N",
    help="How many seeds to show for each class.",
)
@question_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@run_options
def explain(console: Console, node: tuple[str, ...], top: int, as_json: bool, **given: Any) -> None:
    """Show which seeds, through which nodes, gave a node its label.

    Give it the options that you gave classify.
    """
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs import explain as job

    question = Question(given)

    def compute() -> dict[str, Any]:
        loaded, recipe = question.load(console)
        assert loaded.seeds is not None
        explanation = job.explain(loaded.graph, loaded.seeds, recipe, console, node, top)
        return loaded.sections(explanation.as_summary())

    summary = summarise(interruptible(compute), console)
    if as_json:
        show(json.dumps(summary, indent=2))
    else:
        show("\n\n\n".join("\n\n".join(_sections(account)) for account in summary["nodes"]))


def _sections(account: dict[str, Any]) -> Iterator[str]:
    facts = [account["status"]]
    if account["status"] in ("predicted", "uncertain"):
        facts.append(f"confidence {account['confidence']:.2f}")
    if account["runner_up"] and account["status"] != "tie":
        facts.append(f"runner-up {account['runner_up']}")
    lines = [f"{account['node']}: {account['label'] or 'no label'} ({', '.join(facts)})"]
    if account["status"] != "predicted":
        lines.append(f"Why: {account['reason']}.")
    if account["approximate"]:
        lines.append(f"Approximate: {account['approximate']}.")
    yield "\n".join(map(escaped, lines))
    yield from map(_seeds, account["classes"])
    if account["channels"]:
        yield _channels(account)


def _seeds(side: dict[str, Any]) -> str:
    heading = escaped(f"{side['class']}: score {side['score']:.4g}")
    if not side["seeds"]:
        return f"{heading}, and no seed of this class adds to it"
    rows = [["seed", "share"], *([seed["node"], percent(seed["share"])] for seed in side["seeds"])]
    paths = ["strongest path", *map(_path, side["seeds"])]
    if count := side["other_seeds"]["count"]:
        rows.append([f"({count:,} more)", percent(side["other_seeds"]["share"])])
        paths.append("")
    # A path stays out of the table, which would cut it short.
    lines = zip(aligned(rows).split("\n"), paths, strict=True)
    return "\n".join([heading, *(f"  {cells}  {path}".rstrip() for cells, path in lines)])


def _path(seed: dict[str, Any]) -> str:
    from graphreg_cli.jobs.explain import route

    path, arrows, kept = seed["path"], seed["directions"], LONGEST_PATH // 2
    if len(path) == 1:
        return "(its own label)"
    if len(path) > LONGEST_PATH:
        path = [*path[:kept], f"({len(path) - 2 * kept:,} nodes)", *path[-kept:]]
        arrows = arrows[:kept] + arrows[-kept:]
    return escaped(route(path, arrows))


def _channels(account: dict[str, Any]) -> str:
    best, channels = account["classes"][0]["class"], account["channels"]
    heading = f"Channels: their parts in the log-odds of {best} against {account['runner_up']}"
    table = aligned([channel["name"], f"{channel['lead']:+.2f}"] for channel in channels)
    lines = (f"{a}  {b['meaning']}" for a, b in zip(table.split("\n"), channels, strict=True))
    return escaped(heading) + "\n" + textwrap.indent("\n".join(lines), "  ")
