"""Say why some nodes have their labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.columns import ColumnLead, listed
from graphreg_cli.analysis.explain import ChannelLead, ClassShares, Explainer
from graphreg_cli.analysis.ties import Ties, ties_of
from graphreg_cli.data.graph import Relation
from graphreg_cli.data.spelling import near_matches
from graphreg_cli.errors import InputError, shown
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.labelling.classification import Classification, describe_method, label_nodes
from graphreg_cli.labelling.verdict import Status
from graphreg_cli.options.jobs import ExplainOptions
from graphreg_cli.runtime.arrays import Floats, Ints, texts
from graphreg_cli.runtime.journal import Journal

MINOR = 0.2
"""Evidence with less than this share of the strongest one's weight is left to the table."""


@dataclass(frozen=True)
class NodeAccount:
    node: str
    label: str | None
    runner_up: str | None
    confidence: float
    status: Status
    reason: str
    approximate: str | None = None
    classes: Sequence[ClassShares] = ()
    channels: Sequence[ChannelLead] = ()
    columns: Sequence[ColumnLead] = ()
    paths: Literal["edges", "alike rows"] | None = None
    """What the seeds' paths run along. None if the node has no path to a seed."""
    relations: Sequence[Ties] = ()


@dataclass(frozen=True)
class Explanation:
    result: Classification
    nodes: list[NodeAccount]

    def as_table(self) -> pa.Table:
        """A row for each seed that is shown. A node that no seed reaches has one row of nulls."""
        text, number = pa.large_string(), pa.float64()
        columns = dict.fromkeys(["node", "label", "status", "class"], text) | {"score": number}
        columns |= {"seed": text, "share": number, "contribution": number, "path": text}
        table = padded_table(columns, (row for node in self.nodes for row in _rows(node)))
        if not self.result.fit.columns:
            return table
        counted = (_counted(node) for node in self.nodes for _ in _rows(node))
        return table.append_column("columns", texts(counted))

    def as_summary(self) -> dict[str, Any]:
        result = self.result
        method = describe_method(result.problem, result.recipe, result.fit.settings)
        return {"method": method, "nodes": self.nodes}


def padded_table(columns: dict[str, pa.DataType], rows: Iterable[tuple[Any, ...]]) -> pa.Table:
    """A short row ends in nulls."""
    named = [dict(zip(columns, row, strict=False)) for row in rows]
    return pa.Table.from_pylist(named, pa.schema(columns))


def _counted(account: NodeAccount) -> str:
    """Such as `note +1.20 (exams +0.90, pupils +0.30); staff -0.40`."""
    return "; ".join(
        f"{c.title} {c.lead:+.2f}" + f" ({c.listed_terms})" * bool(c.terms)
        for c in listed(account.columns)
    )


def _rows(account: NodeAccount) -> Iterator[tuple[Any, ...]]:
    node = account.node, account.label, account.status.name
    if not account.classes:
        yield node
    for side in account.classes:
        seeds: list[tuple[Any, ...]] = [
            (s.node, s.share, s.contribution, route(s.path, s.directions)) for s in side.seeds
        ]
        yield from ((*node, side.class_, side.score, *seed) for seed in seeds or [()])


def explain(loaded: Loaded, options: ExplainOptions, journal: Journal) -> Explanation:
    nodes = find_nodes(loaded.dataset.graph, options.node)
    with journal.stage("solve"):
        problem = Problem.in_process(loaded.dataset, loaded.target, journal)
        result = label_nodes(options, replace(problem, explained=nodes))
    with journal.stage("explain"):
        explainer = Explainer(result.problem, result.fit)
        return Explanation(result, [_account(result, explainer, n, options.top) for n in nodes])


def route(path: list[str], directions: list[str]) -> str:
    """A seed's path as text, such as `a -> b <- c`."""
    steps = zip(directions, path[1:], strict=True)
    return " ".join([path[0], *(f"{arrow} {node}" for arrow, node in steps)])


def no_links(graph: Relation) -> str:
    """An account may have a device that no other account has."""
    return "it has no links" + " that lead to another node" * bool(graph.via)


def find_nodes(graph: Relation, ids: Sequence[str]) -> tuple[int, ...]:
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


def _account(result: Classification, explainer: Explainer, node: int, top: int) -> NodeAccount:
    names, own = result.problem.seeds.names, result.classes_of(node)
    name, status = result.problem.graph.ids[node].as_py(), Status(result.verdict.status[node])
    if status == Status.unreachable:
        return NodeAccount(name, None, None, 0.0, status, "; ".join(_why_unreachable(result, node)))
    found = explainer.attribute(node)
    leaders = _ranked(found.scores, own if len(own) else np.arange(len(names)))[: len(own) or 1]
    rivals = _ranked(found.scores, np.setdiff1d(np.arange(len(names)), leaders))[:1]
    if not result.fit.signed:  # a class that has no score is no runner-up
        rivals = rivals[found.scores[rivals] > 0]
    classes = np.r_[leaders, rivals]
    channels = explainer.by_channel(node, leaders[0], rivals[0]) if len(rivals) else []
    paths: Any = "alike rows" if result.problem.dataset.similarity else "edges"
    return NodeAccount(
        name,
        (result.sets.separator if result.sets else "").join(names[c] for c in own) or None,
        names[rivals[0]] if len(rivals) else None,
        float(result.verdict.confidence.values[node]),
        status,
        _why(result, node, status, [names[c] for c in classes], channels),
        found.caveat,
        [explainer.by_class(node, found, number, top) for number in classes],
        channels,
        explainer.by_column(node, leaders[0], rivals[0], top) if len(rivals) else [],
        paths if explainer.has_path[node] else None,
        ties_of(result.problem, node, classes.tolist()),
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
        return "it is a seed, and keeps its label; audit shows whether the other seeds agree"
    if status == Status.tie:
        return f"{' and '.join(names)} have equal scores; one more seed nearby would decide"
    if status == Status.predicted:
        return "; ".join([f"{names[0]} has the best score", *_weighed(names, channels)])
    if node in result.fit.undecided:
        return "rounding error hides which class has the best score"
    return f"{names[0]} has the best score, but its confidence is below --min-confidence"


def _why_unreachable(result: Classification, node: int) -> Iterator[str]:
    problem, backend = result.problem, result.problem.backend
    components, ties = backend.components(), ties_of(problem, node, [])
    if left_out := [shown(tie.relation) for tie in ties if tie.nodes and not tie.weight]:
        yield f"its links in {' and '.join(left_out)} were not followed"
        yield "no other link leads to a seed"
        yield "label it"
        return
    if not problem.seeded(components)[node]:
        size, alone = (
            problem.graph.group_sizes(components)[components[node]],
            no_links(problem.graph),
        )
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
        shared = {1.0: "are linked from", 0.0: "link to"}.get(
            gamma or 0, "link to, or are linked from,"
        )
        yield (
            f"--method directed ties nodes that {shared} the same node,"
            " and no chain of such ties leads from it to a seed"
        )
    if gamma in (0, 1) and problem.seeded(backend.siblings("out", "in"))[node]:
        yield "--gamma 0.5 would reach it"
    else:
        yield "--method smooth2 or auto would reach it"
