"""Say why some nodes have their labels, or their ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.columns import ColumnLead, listed
from graphreg_cli.analysis.explain import ChannelLead, ClassShares, Explainer
from graphreg_cli.analysis.ties import Ties, ties_of
from graphreg_cli.data.graph import Graph
from graphreg_cli.data.spelling import near_matches
from graphreg_cli.errors import InputError, UsageError, amount, shown
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.model_file import SavedModel
from graphreg_cli.io.readers.keys import first_ids
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.io.tables.opening import load_table
from graphreg_cli.io.tables.options import TableOptions
from graphreg_cli.jobs.saved import sections
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import Answer, fit_predict
from graphreg_cli.model.ranking import Ranking, RankStatus
from graphreg_cli.model.regression import Regression
from graphreg_cli.model.verdict import Status
from graphreg_cli.options.jobs import ExplainOptions
from graphreg_cli.options.parameters import Recipe
from graphreg_cli.runtime.arrays import Floats, Ints, texts
from graphreg_cli.runtime.journal import Journal

MINOR = 0.2
"""Evidence with less than this share of the strongest one's weight is left to the table."""
SEED = "it is a seed, and keeps its label; audit shows whether the other seeds agree"
UNRANKED = {
    RankStatus.seed: "it is a seed, so it is not ranked",
    RankStatus.negative: "it is listed as not belonging, so it is not ranked",
    RankStatus.unreachable: "nothing ties it to a seed, so it is not ranked",
}


@dataclass(frozen=True)
class NodeAccount:
    node: str
    status: Status | RankStatus
    answer: dict[str, Any]
    """Its label, runner-up and confidence; or its rank and score; or its value and interval."""
    reason: str
    approximate: str | None = None
    classes: Sequence[ClassShares] = ()
    """The node's classes, and then the runner-up. A ranking has its one class of seeds."""
    channels: Sequence[ChannelLead] = ()
    columns: Sequence[ColumnLead] = ()
    paths: Literal["edges", "alike rows"] | None = None
    """What the seeds' paths run along. None if the node has no path to a seed."""
    relations: Sequence[Ties] = ()
    reasons: Sequence[str] = ()

    @property
    def is_ranked(self) -> bool:
        return isinstance(self.status, RankStatus)

    @property
    def is_number(self) -> bool:
        return "value" in self.answer

    @property
    def listed_columns(self) -> Sequence[ColumnLead]:
        return self.columns if self.is_number else listed(self.columns)

    def signed(self, lead: float) -> str:
        return amount(lead, sign="+") if self.is_number else f"{lead:+z.2f}"

    def as_summary(self) -> dict[str, Any]:
        summary = {"node": self.node} | self.answer | vars(self)
        del summary["answer"]
        if self.is_ranked or self.is_number:
            summary["nearest"] = next(iter(summary.pop("classes")), None) if self.paths else None
        return summary

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each seed that is shown, or else one without a seed."""
        columns = (
            f"{c.title} {self.signed(c.lead)}" + f" ({c.listed_terms})" * bool(c.terms)
            for c in self.listed_columns
        )
        own = self.as_summary() | {"status": self.status.name, "columns": "; ".join(columns)}
        if not self.classes:
            yield own
        for side in self.classes:
            row = {"class": side.class_, "score": side.score} | own
            seeds = [
                vars(s) | {"seed": s.node, "path": route(s.path, s.directions)} for s in side.seeds
            ]
            yield from (seed | row for seed in seeds or [{}])


@dataclass(frozen=True)
class Explanation:
    result: Answer
    nodes: list[NodeAccount]
    saved: SavedModel | None = None

    def as_table(self) -> pa.Table:
        names = "node label status class score seed share contribution path"
        if self.result.fit.effects:
            names += " columns"
        if isinstance(self.result, Ranking):
            names = "node rank score status reason seed share path"
        if isinstance(self.result, Regression):
            names = "node value low high status reason seed number share path columns"
        numbers = "score share contribution value low high number".split()
        types = dict.fromkeys(numbers, pa.float64()) | {"rank": pa.int64()}
        schema = pa.schema((name, types.get(name, pa.large_string())) for name in names.split())
        return pa.Table.from_pylist([row for node in self.nodes for row in node.rows()], schema)

    def as_summary(self) -> dict[str, Any]:
        own = sections(self.saved, self.result) if self.saved else self.result.as_summary()
        return own | {"nodes": self.nodes}


def explain(
    loaded: Loaded, options: ExplainOptions, journal: Journal, saved: SavedModel | None = None
) -> Explanation:
    nodes = find_nodes(loaded.dataset.graph, options.node)
    if saved and Recipe(options.method, options.parameters) != Recipe():
        raise UsageError("a model has its own method and parameters; drop those options")
    if loaded.dataset.history:
        raise UsageError("explain does not take a model of dated seeds; use predict --reasons 3")
    with journal.stage("solve"):
        if saved:
            result = saved.model.predict(loaded.dataset, journal, loaded.target, explains=True)
            assert isinstance(result, Answer)
        else:
            problem = Problem.in_process(loaded.dataset, loaded.target, journal)
            result = fit_predict(options, replace(problem, explained=nodes))
    with journal.stage("explain"):
        explainer = Explainer(result)
        reasons = zip(*explainer.reasons.of(np.array(nodes), options.top), strict=True)
        accounts = [
            _account(result, explainer, node, options.top, [*filter(None, words)])
            for node, words in zip(nodes, reasons, strict=True)
        ]
    return Explanation(result, accounts, saved)


def listed_nodes(path: str, journal: Journal) -> tuple[str, ...]:
    table = load_table(path, {}, TableOptions("nodes", ("id",)), journal)
    return (*table.ids(first_ids(table), "node").to_pylist(),)


def route(path: list[str], directions: list[str]) -> str:
    """A seed's path as text, such as `a -> b <- c`."""
    steps = zip(directions, path[1:], strict=True)
    return " ".join([path[0], *(f"{arrow} {node}" for arrow, node in steps)])


def no_links(graph: Graph) -> str:
    """An account may have a device that no other account has."""
    return "it has no links" + " that lead to another node" * bool(graph.via)


def find_nodes(graph: Graph, ids: Sequence[str]) -> tuple[int, ...]:
    # Spaces around a cell are dropped, and bytes that are not text can match no id.
    typed = [name.encode(errors="replace").decode() for name in ids]
    names = list(dict.fromkeys(typed))
    nodes = graph.find(texts(names))
    for place in np.flatnonzero(nodes < 0):
        nodes[place] = graph.find(texts([names[place].strip()]))[0]
        if nodes[place] < 0:
            near = " or ".join(map(shown, near_matches(names[place], graph.row_ids, 3)))
            known = ", ".join(map(shown, graph.row_ids[:3].to_pylist()))
            remedy = f"did you mean {near}?" if near else f"its ids look like {known}"
            if names[place].startswith(tuple(f"{kind}:" for kind in graph.kinds)):
                remedy = "the nodes of a --via column get no row, so name one that is linked to it"
            raise InputError(f"the graph has no node {shown(names[place])}", remedy)
    return tuple(dict.fromkeys(nodes.tolist()))


def _account(
    result: Answer, explainer: Explainer, node: int, top: int, reasons: list[str]
) -> NodeAccount:
    problem, names = result.problem, result.problem.seeds.names
    name = problem.graph.ids[node].as_py()
    status = result.statuses[result.status[node]]
    answer: dict[str, Any]
    if isinstance(result, Regression):
        numbers = [None if np.isnan(x) else x for x in result.numbers[:, node].tolist()]
        answer = dict(zip(("value", "low", "high"), numbers, strict=True))
    elif isinstance(result, Ranking):
        answer = {"rank": int(result.ranks[node]) or None, "score": float(result.scores[node])}
        if status != RankStatus.candidate:
            return NodeAccount(name, status, answer, UNRANKED[RankStatus(status)])
    else:
        own = result.classes_of(node)
        separator = result.sets.separator if result.sets else ""
        answer = {"label": separator.join(names[c] for c in own) or None, "runner_up": None}
        answer["confidence"] = float(result.verdict.confidence.values[node])
    if status is Status.unreachable:
        return NodeAccount(name, status, answer, "; ".join(_why_unreachable(result, node)))
    if status is Status.seed and isinstance(result, Regression):
        return NodeAccount(name, status, answer, SEED)

    found = explainer.attribute(node)
    if isinstance(result, Classification):
        channels: list[ChannelLead] = []
        columns: list[ColumnLead] = []
        classes = _ranked(found.scores, own if len(own) else np.arange(len(names)))[: len(own) or 1]
        for rival in _ranked(found.scores, np.setdiff1d(np.arange(len(names)), classes))[:1]:
            if result.fit.signed or found.scores[rival] > 0:  # a class with no score is no rival
                answer["runner_up"] = names[rival]
                classes = np.r_[classes, rival]
                channels, columns = explainer.leads(node, classes, top)
        reason = _why(result, node, Status(status), [names[c] for c in classes], channels)
    else:
        classes = np.zeros(1, int)
        channels, columns = explainer.leads(node, classes, top)
        reason = "; ".join(reasons)
    paths: Any = "edges" if problem.dataset.has_edges else "alike rows"
    account = NodeAccount(
        name,
        status,
        answer,
        reason,
        found.caveat,
        [explainer.by_class(node, found, number, top) for number in classes],
        channels,
        columns,
        paths if explainer.has_path[node] else None,
        ties_of(problem, node, classes.tolist()),
        reasons,
    )
    if isinstance(result, Regression):
        return _in_users_unit(account, problem, float(result.fit.scores[node, 0]))
    return account


def _in_users_unit(account: NodeAccount, problem: Problem, value: float) -> NodeAccount:
    """The parts of a number then add up to its value less the usual one."""
    usual = float(problem.target.scores(np.zeros(1))[0])
    unit = (value - usual) / (sum(channel.lead for channel in account.channels) or 1)
    return replace(
        account,
        answer=account.answer | {"usual": usual},
        classes=[replace(side, score=value) for side in account.classes],
        channels=[replace(c, lead=unit * c.lead) for c in account.channels],
        columns=[replace(c, lead=unit * c.lead, terms=[]) for c in listed(account.columns)],
    )


def _ranked(scores: Floats, classes: Ints) -> Ints:
    """These classes from best to worst, and in their own order if they tie."""
    relative = scores[classes] / (np.abs(scores[classes]).max(initial=0) or 1)
    return classes[np.argsort(-relative.round(9), kind="stable")]


def _weighed(names: list[str], channels: list[ChannelLead]) -> Iterator[str]:
    """The evidence that counted most for the best class, and for the runner-up."""
    for name, sign in ((names[0], 1), (names[-1], -1)):
        leads = [c for c in channels if sign * c.lead >= MINOR * abs(channels[0].lead) > 0]
        if leads:
            yield f"for {name}, what counts most is {', and '.join(c.meaning for c in leads[:2])}"


def _why(
    result: Classification, node: int, status: Status, names: list[str], channels: list[ChannelLead]
) -> str:
    if status == Status.seed:
        return SEED
    if status == Status.tie:
        return f"{' and '.join(names)} have equal scores; one more seed nearby would decide"
    bound = result.fit.bound
    if status == Status.predicted:
        flagged = bound and bound.flag == names[0]
        lead = "a score that is high enough to be flagged" if flagged else "the best score"
        return "; ".join([f"{names[0]} has {lead}", *_weighed(names, channels)])
    if node in result.fit.undecided:
        return "rounding error hides which class has the best score"
    if bound and bound.flag in (None, names[0]):
        return f"{names[0]} has the best score, but the seeds do not prove --max-error so far down"
    return f"{names[0]} has the best score, but its confidence is below --min-confidence"


def _why_unreachable(result: Answer, node: int) -> Iterator[str]:
    problem, backend = result.problem, result.problem.backend
    components = backend.components()
    ties = ties_of(problem, node, [])
    if left_out := [shown(tie.relation) for tie in ties if tie.nodes and not tie.weight]:
        yield f"its links in {' and '.join(left_out)} were not followed"
        yield "no other link leads to a seed"
        yield "label it"
        return
    if not problem.seeded(components)[node]:
        size = problem.graph.group_sizes(components)[components[node]]
        alone = no_links(problem.graph)
        yield alone if size == 1 else f"its component of {size:,} nodes has no seed"
        if problem.dataset.attributes and node not in problem.dataset.attributes.nodes:
            yield "the features have no row for it"
        yield "label it" if size == 1 else "label one of them"
        return
    gamma = result.fit.settings.gamma
    if gamma == 1 and not backend.degrees("in")[node]:
        yield "nothing links to it, and --gamma 1 ties only nodes linked from the same node"
    elif gamma == 0 and not backend.degrees("out")[node]:
        yield "it links to nothing, and --gamma 0 ties only nodes that link to the same node"
    else:
        ways = {1.0: "are linked from", 0.0: "link to"}
        shared = ways.get(gamma or 0, "link to, or are linked from,")
        yield (
            f"--method directed ties nodes that {shared} the same node,"
            " and no chain of such ties leads from it to a seed"
        )
    if gamma in (0, 1) and problem.seeded(backend.siblings("out", "in"))[node]:
        yield "--gamma 0.5 would reach it"
    else:
        yield "--method smooth2 or auto would reach it"
