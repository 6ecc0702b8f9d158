"""graphreg explain"""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.running import answered
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.errors import escaped
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ExplainOptions

if TYPE_CHECKING:
    from graphreg_cli.analysis.explain import ClassShares, SeedShare
    from graphreg_cli.analysis.ties import Ties
    from graphreg_cli.jobs.explain import NodeAccount
    from graphreg_cli.jobs.explain_ranking import RankAccount

LONGEST_PATH = 9


@command(ExplainOptions, JSON)
def explain(console: Console, options: ExplainOptions, inputs: Inputs, as_json: bool) -> None:
    """Show which seeds, paths, columns and words gave a node its label, or its rank.

    Give it the options that you gave classify or rank.

    Examples:
      graphreg explain edges.tsv --labels seeds.csv --node scipy.stats
      graphreg explain edges.tsv --labels seeds.csv --method smooth2 --node a --node b --json
      graphreg explain edges.tsv --seeds known.txt --node a
    """
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs.explain import explain as job
    from graphreg_cli.jobs.explain_ranking import explain_ranking

    way: Any = (job, _sections) if inputs.seeds is None else (explain_ranking, _ranking_sections)
    loaded, explanation = answered(way[0], options, inputs, console)
    if as_json:
        show(json.dumps(summarise(loaded.sections(explanation.as_summary()), console), indent=2))
    else:
        show("\n\n\n".join("\n\n".join(way[1](account)) for account in explanation.nodes))


def _sections(account: "NodeAccount") -> Iterator[str]:
    from graphreg_cli.labelling.verdict import Status

    facts = [account.status.name]
    if account.status in (Status.predicted, Status.uncertain):
        facts.append(f"confidence {account.confidence:.2f}")
    if account.runner_up and account.status != Status.tie:
        facts.append(f"runner-up {account.runner_up}")
    lines = [f"{account.node}: {account.label or 'no label'} ({', '.join(facts)})"]
    if account.status != Status.predicted or account.channels:
        lines.append(f"Why: {account.reason}.")
    if account.approximate and not account.channels:
        lines.append(f"Approximate: {account.approximate}.")
    if account.classes and not account.paths:
        lines.append("It has no path to a seed, so its scores rest on the features.")
    if account.paths == "alike rows":
        lines.append("There are no edges: a path leads through rows that are alike.")
    yield "\n".join(map(escaped, lines))
    if account.columns:
        yield _columns(account)
    if account.channels:
        yield _channels(account)
    if account.relations:
        yield _relations(account.relations)
    if account.paths:
        for side in account.classes:
            yield _seeds(side, f"The closest seeds of {side.class_}" * bool(account.channels))
    if account.channels and account.approximate:
        yield f"Approximate: {account.approximate}."


def _ranking_sections(account: "RankAccount") -> Iterator[str]:
    from graphreg_cli.analysis.columns import listed

    standing = (
        f"rank {account.rank:,}, score {account.score:.4g}" if account.rank else account.status.name
    )
    yield escaped(f"{account.node}: {standing}") + f"\nWhy: {account.reason}."
    if channels := [(c.name, c.lead, c.meaning) for c in account.channels]:
        yield _listing("Channels: what each adds to the score", channels)
    if account.relations:
        yield _relations(account.relations)
    if account.nearest and account.nearest.seeds:
        yield _seeds(account.nearest, "The seeds that spread most to it")
    if columns := [(c.title, c.lead, c.listed_terms) for c in listed(account.columns)]:
        yield _listing("Columns: + where it is unusual in the same way as the seeds", columns)


def _seeds(side: "ClassShares", heading: str = "") -> str:
    none = ": none is within reach" if heading else ", and no seed of this class adds to it"
    heading = escaped(heading or f"{side.class_}: score {side.score:.4g}")
    if not side.seeds:
        return heading + none
    rows = [["seed", "share"], *([seed.node, percent(seed.share)] for seed in side.seeds)]
    paths = ["strongest path", *map(_path, side.seeds)]
    if count := side.other_seeds.count:
        rows.append([f"({count:,} more)", percent(side.other_seeds.share)])
        paths.append("")
    # A path stays out of the table, which would cut it short.
    lines = zip(aligned(rows).split("\n"), paths, strict=True)
    return "\n".join([heading, *(f"  {cells}  {path}".rstrip() for cells, path in lines)])


def _relations(relations: "Sequence[Ties]") -> str:
    names = [*relations[0].seeds]
    seeds = [f"seeds of {name}" for name in names] if len(names) > 1 else ["seeds"]
    rows = [
        [t.relation, "apart" if t.apart else f"{t.weight:.2g}", t.nodes, *t.seeds.values()]
        for t in relations
    ]
    table = aligned([["relation", "a link counts", "nodes", *seeds], *rows])
    return "Relations: the nodes that each one links it to\n" + indent(table, "  ")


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
    rows = [(channel.name, channel.lead, channel.meaning) for channel in account.channels]
    best, second = account.classes[0], account.classes[-1]
    scores = f"which gives {best.class_} {best.score:.4g} and {second.class_} {second.score:.4g}"
    rows.append(("total", sum(channel.lead for channel in account.channels), scores))
    table = _leads("Channels: their parts in", account, rows)
    return f"{table}\n  (each +0.7 doubles the odds, and each -0.7 halves them)"


def _columns(account: "NodeAccount") -> str:
    from graphreg_cli.analysis.columns import listed

    rows = [(column.title, column.lead, column.listed_terms) for column in listed(account.columns)]
    return _leads("Columns: what each adds to", account, rows)


def _leads(opening: str, account: "NodeAccount", rows: list[tuple[str, float, str]]) -> str:
    heading = f"{opening} the log-odds of {account.classes[0].class_} against {account.runner_up}"
    return _listing(heading, rows)


def _listing(heading: str, rows: list[tuple[str, float, str]]) -> str:
    table = aligned([name, f"{lead:+z.2f}"] for name, lead, _ in rows).split("\n")
    lines = (f"  {cells}  {row[2]}".rstrip() for cells, row in zip(table, rows, strict=True))
    return "\n".join(map(escaped, [heading, *lines]))
