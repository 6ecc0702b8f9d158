"""graphreg explain"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from textwrap import indent
from typing import TYPE_CHECKING, Any

from graphreg_cli.cli.command import JSON, command
from graphreg_cli.cli.console import Console, show
from graphreg_cli.cli.flags import PATH, Flag
from graphreg_cli.cli.running import answered, interruptible
from graphreg_cli.cli.tables import aligned, percent
from graphreg_cli.errors import UsageError, amount, escaped
from graphreg_cli.options.inputs import Inputs
from graphreg_cli.options.jobs import ExplainOptions

if TYPE_CHECKING:
    from graphreg_cli.analysis.explain import ClassShares, SeedShare
    from graphreg_cli.analysis.ties import Ties
    from graphreg_cli.jobs.explain import NodeAccount

LONGEST_PATH, DIGITS = 9, 6


NODE_FILE = Flag(
    "--node-file",
    metavar="FILE",
    type=PATH,
    help="Explain each node that this lists, such as the output of rank -n 20.",
)


@command(ExplainOptions, NODE_FILE, JSON)
def explain(
    console: Console, options: ExplainOptions, given: Any, node_file: str | None, as_json: bool
) -> None:
    """Show which seeds, paths, columns and words gave a node its label, rank or value.

    Give it the options of your classify, rank or regress, or else a saved model before the EDGES.

    Examples:
      graphreg explain edges.tsv --labels seeds.csv --node scipy.stats
      graphreg explain edges.tsv --labels seeds.csv --method smooth2 --node a --node b --json
      graphreg explain edges.tsv --seeds known.txt --node-file queue.csv
      graphreg explain june.graphreg edges.csv --features nodes.csv --node a
    """
    from graphreg_cli.io.writers.summary import summarise
    from graphreg_cli.jobs import explain as job

    if node_file:
        options = replace(options, node=options.node + job.listed_nodes(node_file, console))
    if not options.node:
        raise UsageError("there is nothing to explain; give --node ID or --node-file FILE")
    if isinstance(given, Inputs):
        loaded, explanation = answered(job.explain, options, given, console)
    else:
        from graphreg_cli.io.model_file import read_model
        from graphreg_cli.jobs.saved import load_for

        saved, _ = read_model(given["model"])
        loaded = interruptible(lambda: load_for(saved, saved.habits.inputs(given), console))
        explanation = interruptible(lambda: job.explain(loaded, options, console, saved))
    if as_json:
        show(json.dumps(summarise(loaded.sections(explanation.as_summary()), console), indent=2))
    else:
        show("\n\n\n".join("\n\n".join(_sections(account)) for account in explanation.nodes))


def _sections(account: "NodeAccount") -> Iterator[str]:
    lines = [f"{account.node}: {_verdict(account)}"]
    is_blend = bool(account.channels)
    has_why = is_blend and not account.is_number
    if account.status.name != "candidate" and (account.status.name != "predicted" or has_why):
        lines.append(f"Why: {account.reason}.")
    lines += (f"Reason {place}: {words}" for place, words in enumerate(account.reasons, 1))
    if account.approximate and not is_blend:
        lines.append(f"Approximate: {account.approximate}.")
    if account.classes and not account.paths:
        lines.append("It has no path to a seed, so its scores rest on the features.")
    if account.paths == "alike rows":
        lines.append("There are no edges: a path leads through rows that are alike.")
    yield "\n".join(map(escaped, lines))
    if is_blend:
        best = account.classes[0]
        second = account.classes[-1]
        whole = "the score"
        rows = [(c.name, c.lead, c.meaning) for c in account.channels]
        has_odds = not (account.is_ranked or account.is_number)
        if account.is_number:
            value, usual = account.answer["value"], account.answer["usual"]
            whole = f"the value, beside the usual {amount(usual, DIGITS)}"
            rows.append(("total", value - usual, f"which gives {amount(value, DIGITS)}"))
        elif has_odds:
            whole = f"the log-odds of {best.class_} against {second.class_}"
            scores = (
                f"which gives {best.class_} {best.score:.4g} and {second.class_} {second.score:.4g}"
            )
            rows.append(("total", sum(channel.lead for channel in account.channels), scores))
        if columns := [(c.title, c.lead, c.detail) for c in account.listed_columns]:
            yield _listing(f"Columns: what each adds to {whole}", columns, account)
        note = "\n  (each +0.7 doubles the odds, and each -0.7 halves them)"
        yield _listing(f"Channels: their parts in {whole}", rows, account) + note * has_odds
    if account.relations:
        yield _relations(account.relations)
    is_lone = account.is_ranked or account.is_number
    for side in account.classes if account.paths else ():
        closest = f"The closest seeds of {side.class_}" * is_blend
        yield _seeds(side, "The seeds that spread most to it" if is_lone else closest)
    if is_blend and account.approximate:
        yield f"Approximate: {account.approximate}."


def _verdict(account: "NodeAccount") -> str:
    answer = account.answer
    facts = [status := account.status.name]
    if account.is_ranked:
        return "rank {rank:,}, score {score:.4g}".format(**answer) if answer["rank"] else status
    if account.is_number:
        if answer["value"] is None:
            return f"no value ({status})"
        digits = 15 if status == "seed" else DIGITS
        value, low, high = (amount(answer[name], digits) for name in ("value", "low", "high"))
        return f"{value} ({status}{f', from {low} to {high}' * (status != 'seed')})"
    if status in ("predicted", "uncertain"):
        facts.append(f"confidence {answer['confidence']:.2f}")
    if answer["runner_up"] and status != "tie":
        facts.append(f"runner-up {answer['runner_up']}")
    return f"{answer['label'] or 'no label'} ({', '.join(facts)})"


def _seeds(side: "ClassShares", heading: str = "") -> str:
    none = ": none is within reach" if heading else ", and no seed of this class adds to it"
    heading = escaped(heading or f"{side.class_}: score {side.score:.4g}")
    if not side.seeds:
        return heading + none
    rows = [["seed", "share"], *([_named(seed), percent(seed.share)] for seed in side.seeds)]
    paths = ["strongest path", *map(_path, side.seeds)]
    if count := side.other_seeds.count:
        rows.append([f"({count:,} more)", percent(side.other_seeds.share)])
        paths.append("")
    # A path stays out of the table, which would cut it short.
    lines = zip(aligned(rows).split("\n"), paths, strict=True)
    return "\n".join([heading, *(f"  {cells}  {path}".rstrip() for cells, path in lines)])


def _named(seed: "SeedShare") -> str:
    return f"{seed.node} = {amount(seed.number, DIGITS)}" if hasattr(seed, "number") else seed.node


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

    path = seed.path
    arrows = seed.directions
    kept = LONGEST_PATH // 2
    if len(path) == 1:
        return "(its own label)"
    if len(path) > LONGEST_PATH:
        path = [*path[:kept], f"({len(path) - 2 * kept:,} nodes)", *path[-kept:]]
        arrows = arrows[:kept] + arrows[-kept:]
    return escaped(route(path, arrows))


def _listing(heading: str, rows: list[tuple[str, float, str]], account: "NodeAccount") -> str:
    table = aligned([name, account.signed(lead)] for name, lead, _ in rows).split("\n")
    lines = (f"  {cells}  {row[2]}".rstrip() for cells, row in zip(table, rows, strict=True))
    return "\n".join(map(escaped, [heading, *lines]))
