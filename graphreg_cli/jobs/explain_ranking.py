"""Say why some nodes have their ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.columns import ColumnLead, by_column
from graphreg_cli.analysis.explain import ChannelLead, ClassShares, Explainer
from graphreg_cli.analysis.ties import Ties, ties_of
from graphreg_cli.encoding.table import encoded
from graphreg_cli.encoding.words import Words
from graphreg_cli.fitting.fit import ColumnPart
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.explain import find_nodes, padded_table, route
from graphreg_cli.jobs.rank import rank
from graphreg_cli.labelling.classification import fit_method
from graphreg_cli.options.jobs import ExplainOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.ranking.ranking import Ranking, Standing
from graphreg_cli.runtime.journal import Journal

_REASONS = {
    Standing.seed: "it is a seed, so it is not ranked",
    Standing.negative: "it is listed as not belonging, so it is not ranked",
    Standing.unreachable: "nothing ties it to a seed, so it is not ranked",
}


@dataclass(frozen=True)
class RankAccount:
    node: str
    status: Standing
    rank: int | None
    score: float
    reason: str
    channels: Sequence[ChannelLead] = ()
    """Their leads add up to the score."""
    columns: Sequence[ColumnLead] = ()
    """How far the node's value lies from the average, in the direction that the seeds' do."""
    nearest: ClassShares | None = None
    """The seeds' shares of the score; or, for `auto` and `poisson`, of what `smooth2` gives."""
    relations: Sequence[Ties] = ()


@dataclass(frozen=True)
class RankExplanation:
    ranking: Ranking
    nodes: list[RankAccount]

    def as_table(self) -> pa.Table:
        """A row for each seed that is shown, or else one with nulls."""
        text, number = pa.large_string(), pa.float64()
        columns = {"node": text, "rank": pa.int64(), "score": number, "status": text}
        columns |= {"reason": text, "seed": text, "share": number, "path": text}
        return padded_table(columns, (row for node in self.nodes for row in _rows(node)))

    def as_summary(self) -> dict[str, Any]:
        return self.ranking.as_summary() | {"nodes": self.nodes}


def _rows(account: RankAccount) -> Iterator[tuple[Any, ...]]:
    own: tuple[Any, ...] = (
        account.node,
        account.rank,
        account.score,
        account.status.name,
        account.reason,
    )
    seeds = account.nearest.seeds if account.nearest else []
    yield from [(*own, s.node, s.share, route(s.path, s.directions)) for s in seeds] or [own]


def explain_ranking(loaded: Loaded, options: ExplainOptions, journal: Journal) -> RankExplanation:
    nodes = find_nodes(loaded.dataset.graph, options.node)
    ranking = rank(loaded, options, journal)
    with journal.stage("explain"):
        problem = replace(ranking.search.problem, journal=Journal())
        is_sum = options.method in ("smooth2", "directed")
        explainer = Explainer(
            problem, fit_method(options if is_sum else Recipe("smooth2"), problem)
        )
        return RankExplanation(
            ranking, [_account(ranking, explainer, n, options.top) for n in nodes]
        )


def _account(ranking: Ranking, explainer: Explainer, node: int, top: int) -> RankAccount:
    name, status = ranking.problem.graph.ids[node].as_py(), Standing(int(ranking.status[node]))
    score = float(ranking.scores[node])
    if status != Standing.candidate:
        return RankAccount(name, status, None, score, _REASONS[status])
    parts = zip(ranking.scoring.channels, ranking.scoring.parts(np.array([node]))[0], strict=True)
    leads = [ChannelLead(c.name, c.meaning, float(part)) for c, part in parts if c.weight]
    leads.sort(key=lambda channel: -abs(channel.lead))
    reason = "its score is what spreads to it from the seeds"
    if leads:
        moved = "raised" if leads[0].lead > 0 else "lowered"
        reason = f"its score is {moved} most by {leads[0].meaning}"
    nearest = None
    if explainer.has_path[node]:
        nearest = explainer.by_class(node, explainer.attribute(node), 0, top)
    columns = by_column((*_shared(ranking.problem, node),), [0], [0], [1], top)
    place, ties = int(ranking.ranks[node]), ties_of(ranking.problem, node, [0])
    return RankAccount(name, status, place, score, reason, leads, columns, nearest, ties)


def _shared(problem: Problem, node: int) -> Iterator[ColumnPart]:
    """For each feature, the node's difference from the average times the seeds' difference."""
    attributes = problem.dataset.attributes
    if not attributes or not len(own := np.flatnonzero(attributes.nodes == node)):
        return
    table, seeds = (
        encoded(attributes),
        np.flatnonzero(np.isin(attributes.nodes, problem.seeds.nodes)),
    )
    if not len(seeds):
        return
    usual, mine, theirs = (
        np.r_[table.plain[rows].mean(axis=0), table.sparse[rows].mean(axis=0)]
        for rows in (slice(None), own, seeds)
    )
    products = (mine - usual) * (theirs - usual)
    for span in table.spans:
        leads, names = products[span.features], span.terms or []
        held = leads * (mine[span.features] > 0)
        if isinstance(names, Words):
            held, names = names.shares(1.0 * (attributes.nodes == node)) @ held, names.names
        terms = {names[at]: held[at] for at in np.flatnonzero(held) if names}
        for term, lead in [*terms.items(), (None, leads.sum() - sum(terms.values()))]:
            yield ColumnPart(span.column, term, False, np.array([[lead, 0]]))
