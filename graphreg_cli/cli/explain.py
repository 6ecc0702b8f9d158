"""graphreg explain"""

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.running import answered
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.errors import escaped
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ExplainOptions

if TYPE_CHECKING:
    from graphreg_cli.analysis.explain import ClassShares, SeedShare
    from graphreg_cli.jobs.explain import NodeAccount

LONGEST_PATH = 9


@command(ExplainOptions, JSON)
def explain(console: Console, options: ExplainOptions, inputs: Inputs, as_json: bool) -> None:
    """Show which seeds, through which nodes, gave a node its label.

    Give it the options that you gave classify.

    Examples:
      graphreg explain edges.tsv --labels seeds.csv --node scipy.stats
      graphreg explain edges.tsv --labels seeds.csv --method smooth2 --node a --node b --json
    """
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs.explain import explain as job

    loaded, explanation = answered(job, options, inputs, console)
    if as_json:
        show(json.dumps(summarise(loaded.sections(explanation.as_summary()), console), indent=2))
    else:
        show("\n\n\n".join("\n\n".join(_sections(account)) for account in explanation.nodes))


def _sections(account: "NodeAccount") -> Iterator[str]:
    from graphreg_cli.labelling.verdict import Status

    facts = [account.status.name]
    if account.status in (Status.predicted, Status.uncertain):
        facts.append(f"confidence {account.confidence:.2f}")
    if account.runner_up and account.status != Status.tie:
        facts.append(f"runner-up {account.runner_up}")
    lines = [f"{account.node}: {account.label or 'no label'} ({', '.join(facts)})"]
    if account.status != Status.predicted:
        lines.append(f"Why: {account.reason}.")
    if account.approximate:
        lines.append(f"Approximate: {account.approximate}.")
    yield "\n".join(map(escaped, lines))
    yield from map(_seeds, account.classes)
    if account.channels:
        yield _channels(account)


def _seeds(side: "ClassShares") -> str:
    heading = escaped(f"{side.class_}: score {side.score:.4g}")
    if not side.seeds:
        return f"{heading}, and no seed of this class adds to it"
    rows = [["seed", "share"], *([seed.node, percent(seed.share)] for seed in side.seeds)]
    paths = ["strongest path", *map(_path, side.seeds)]
    if count := side.other_seeds.count:
        rows.append([f"({count:,} more)", percent(side.other_seeds.share)])
        paths.append("")
    # A path stays out of the table, which would cut it short.
    lines = zip(aligned(rows).split("\n"), paths, strict=True)
    return "\n".join([heading, *(f"  {cells}  {path}".rstrip() for cells, path in lines)])


def _path(seed: "SeedShare") -> str:
    from graphreg_cli.jobs.explain import route

    path, arrows, kept = seed.path, seed.directions, LONGEST_PATH // 2
    if len(path) == 1:
        return "(its own label)"
    if len(path) > LONGEST_PATH:
        path = [*path[:kept], f"({len(path) - 2 * kept:,} nodes)", *path[-kept:]]
        arrows = arrows[:kept] + arrows[-kept:]
    return escaped(route(path, arrows))


def _channels(account: "NodeAccount") -> str:
    best, channels = account.classes[0].class_, account.channels
    heading = f"Channels: their parts in the log-odds of {best} against {account.runner_up}"
    table = aligned([channel.name, f"{channel.lead:+.2f}"] for channel in channels)
    lines = (f"{a}  {b.meaning}" for a, b in zip(table.split("\n"), channels, strict=True))
    return escaped(heading) + "\n" + textwrap.indent("\n".join(lines), "  ")
