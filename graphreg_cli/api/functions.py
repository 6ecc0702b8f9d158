"""The commands as functions. docs/python.md describes what they take and give."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Unpack

import pandas as pd

from graphreg_cli.api.call import Call
from graphreg_cli.api.keywords import Edges, Labels, MethodKeywords, SolverKeywords, typed
from graphreg_cli.api.result import Result
from graphreg_cli.errors import UsageError
from graphreg_cli.io.readers.load import load
from graphreg_cli.jobs import audit as auditing
from graphreg_cli.jobs import classify as classifying
from graphreg_cli.jobs import cluster as clustering
from graphreg_cli.jobs import explain as explaining
from graphreg_cli.jobs import suggest as suggesting
from graphreg_cli.jobs.contest import Contest
from graphreg_cli.jobs.options import inputs_from
from graphreg_cli.options.methods import DEFAULT_METHOD


def classify(
    edges: Edges | None = None,
    labels: Labels | None = None,
    *,
    method: str = DEFAULT_METHOD,
    scores: bool = True,
    **keywords: Unpack[MethodKeywords],
) -> Result:
    """Label every node, from the labels of a few.

    The frame has a row for each node: node, label, confidence, status and, unless `scores` is
    false, a score for each class. Under `multi_label`, a label is a list.
    """
    call = Call(keywords, MethodKeywords, edges=edges, labels=labels)
    with call.running() as journal:
        loaded, recipe = call.question(method).load(journal)
        assert loaded.seeds is not None
        answer = classifying.classify(loaded.graph, loaded.seeds, recipe, journal, scores)
    frame = call.frame(answer.as_table(scores), "label")
    if answer.sets:
        classes = call.classes.restore(loaded.seeds.names)
        frame["label"] = [[classes[c] for c in row.nonzero()[0]] for row in answer.sets.members]
    return call.result(frame, loaded.sections(answer.as_summary()))


def evaluate(
    edges: Edges | None = None,
    labels: Labels | None = None,
    *,
    method: str | Sequence[str] = (),
    truth: Labels | None = None,
    folds: int | None = None,
    curve: bool = True,
    **keywords: Unpack[MethodKeywords],
) -> Result:
    """Compare methods on labels that they were not shown: `truth`, or else folds of the seeds.

    The frame has a row for each method, and last the majority baseline.
    """
    several = [method] if isinstance(method, str) else typed("method", method, Sequence)
    names = [typed("method", name, str) for name in several]
    named = {"method": names, "truth": truth, "folds": typed("folds", folds, int | None)}
    call = Call(keywords, MethodKeywords, edges=edges, labels=labels, **named)
    contest = Contest(call.options, curve)
    with call.running() as journal:
        loaded = load(inputs_from(call.options, labelled=True), journal)
        sections = loaded.sections(contest.run(loaded, journal).as_summary())
    frame = pd.DataFrame(sections["methods"]).rename(columns={"name": "method"})
    frame[["low", "high"]] = frame["interval"].tolist()
    figures = ["accuracy", "low", "high", "macro_f1", "micro_f1", "coverage", "auc"]
    return call.result(frame[["method"]].join(frame[figures].astype(float)), sections)


def explain(
    edges: Edges | None = None,
    labels: Labels | None = None,
    *,
    node: Hashable | Iterable[Hashable],
    top: int = explaining.DEFAULT_TOP,
    method: str = DEFAULT_METHOD,
    **keywords: Unpack[MethodKeywords],
) -> Result:
    """Say which seeds, through which nodes, gave a node its label.

    `node` is one id, or a list of them. The frame has a row for each of the `top` seeds of the
    node's class, and of the runner-up; `summary["nodes"]` has the whole account.
    """
    call = Call(keywords, MethodKeywords, edges=edges, labels=labels)
    top = typed("top", top, int)
    one = isinstance(node, str | bytes | tuple | frozenset) or not isinstance(node, Iterable)
    wanted = [node] if one else list(typed("node", node, Iterable))
    if not wanted:
        raise UsageError("there is nothing to explain; give at least one node")
    with call.running() as journal:
        loaded, recipe = call.question(method).load(journal)
        assert loaded.seeds is not None
        ids = call.ids.of_each(wanted).to_pylist()
        answer = explaining.explain(loaded.graph, loaded.seeds, recipe, journal, ids, top)
    frame = call.frame(answer.as_table(), "label", "class")
    return call.result(frame, loaded.sections(answer.as_summary()))


def suggest(
    edges: Edges | None = None,
    labels: Labels | None = None,
    *,
    n: int = suggesting.DEFAULT_COUNT,
    method: str = DEFAULT_METHOD,
    **keywords: Unpack[MethodKeywords],
) -> Result:
    """Choose `n` nodes to label next, with a reason for each. There need be no labels yet."""
    call = Call(keywords, MethodKeywords, edges=edges, labels=labels)
    n = typed("n", n, int)
    with call.running() as journal:
        loaded, recipe = call.question(method, labelled=False).load(journal)
        answer = suggesting.suggest(loaded.graph, loaded.seeds, recipe, journal, n)
    frame = call.frame(answer.as_table(), "predicted")
    return call.result(frame, loaded.sections(answer.as_summary()))


def audit(
    edges: Edges | None = None,
    labels: Labels | None = None,
    *,
    n: int | None = None,
    method: str = DEFAULT_METHOD,
    **keywords: Unpack[MethodKeywords],
) -> Result:
    """Rank the given labels by how strongly the other seeds contradict them; keep `n`, or all."""
    call = Call(keywords, MethodKeywords, edges=edges, labels=labels)
    n = typed("n", n, int | None)
    with call.running() as journal:
        loaded, recipe = call.question(method).load(journal)
        assert loaded.seeds is not None
        answer = auditing.audit(loaded.graph, loaded.seeds, recipe, journal, n)
    frame = call.frame(answer.as_table(), "label", "likelier")
    return call.result(frame, loaded.sections(answer.as_summary()))


def cluster(edges: Edges | None = None, *, k: int, **keywords: Unpack[SolverKeywords]) -> Result:
    """Divide the nodes into `k` groups, without labels.

    The frame has a row for each node: node, and cluster, which is missing if it has no link.
    """
    call = Call(keywords, SolverKeywords, edges=edges)
    question, goal = clustering.posed(typed("k", k, int), call.options)
    with call.running() as journal:
        loaded, _ = question.load(journal)
        answer = clustering.cluster(loaded.graph, goal, journal)
    frame = call.frame(answer.as_table())
    frame["cluster"] = pd.to_numeric(frame["cluster"], errors="coerce").astype("Int64")
    return call.result(frame, loaded.sections(answer.as_summary()))
