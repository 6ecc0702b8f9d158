"""The commands as functions. Each keyword is the command's option of the same name."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from graphreg_cli.api.call import Call, with_keywords_of
from graphreg_cli.api.model import explained, model_of
from graphreg_cli.api.result import Result
from graphreg_cli.io.source import InMemory
from graphreg_cli.jobs.audit import audit as audit_job
from graphreg_cli.jobs.cluster import cluster as cluster_job
from graphreg_cli.jobs.evaluate import evaluate as evaluate_job
from graphreg_cli.jobs.predict import predict
from graphreg_cli.jobs.suggest import suggest as suggest_job
from graphreg_cli.options.jobs import (
    AuditOptions,
    ClassifyOptions,
    ClusterOptions,
    EvaluateOptions,
    ExplainOptions,
    RankOptions,
    RegressOptions,
    SuggestOptions,
)


@with_keywords_of(ClassifyOptions)
def classify(edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
    """Label every node, from the labels of a few.

    The frame has a row for each node: node, label, confidence, status and, unless `scores` is
    false, a score for each class. Under `multi_label`, a label is a list.
    """
    return _fitted(Call(ClassifyOptions, keywords, edges=edges, labels=labels))


@with_keywords_of(RegressOptions)
def regress(edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
    """Estimate a number for every node, from the numbers of a few. NaN is no label.

    The frame has a row for each node: node, value, low, high and status.
    """
    return _fitted(Call(RegressOptions, keywords, edges=edges, labels=labels))


@with_keywords_of(RankOptions)
def rank(edges: Any = None, seeds: Any = None, **keywords: Any) -> Result:
    """Find more nodes like the seeds: a collection of ids, or a mapping from id to weight.

    The frame has a row for each node, the best first: node, rank, score and status. Only
    candidates have a rank, and `n` keeps only so many of them.
    """
    return _fitted(Call(RankOptions, keywords, edges=edges, seeds=seeds))


def _fitted(call: Call[Any]) -> Result:
    # The model is built later, by when the caller may have changed these.
    if isinstance(held := call.inputs.features, InMemory):
        call.inputs = replace(call.inputs, features=replace(held, content=held.content.copy()))
    answer = call.run(predict)
    model = partial(model_of, call, answer)
    return call.result(call.answer_frame(answer), answer.as_summary(), answer, model)


@with_keywords_of(EvaluateOptions)
def evaluate(edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
    """Compare methods on labels that they were not shown: `truth`, or else folds of the seeds.

    The frame has a row for each method, and last the majority baseline. Given edges and
    features, the rows "edges alone", "attributes alone" and "both" come first.
    With `seeds` in place of labels it compares rankings, beside degree and chance.
    """
    call = Call(EvaluateOptions, keywords, edges=edges, labels=labels)
    answer = call.run(evaluate_job)
    return call.result(pd.DataFrame(answer.rows()), answer.as_summary(), answer)


@with_keywords_of(ExplainOptions)
def explain(
    edges: Any = None,
    labels: Any = None,
    *,
    node: Hashable | Iterable[Hashable],
    **keywords: Any,
) -> Result:
    """Say which seeds, through which nodes, gave a node its label.

    `node` is one id, or a list of them. The frame has a row for each of the `top` seeds of the
    node's class, and of the runner-up; `summary["nodes"]` has the whole account. Given features,
    `columns` names the columns and words that counted for the one class against the other.
    With `seeds` in place of labels it explains the node's rank.
    """
    return explained(edges, labels, node, keywords)


@with_keywords_of(SuggestOptions)
def suggest(edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
    """Choose `n` nodes to label next, with a reason for each. There need be no labels yet."""
    call = Call(SuggestOptions, keywords, edges=edges, labels=labels)
    answer = call.run(suggest_job)
    return call.result(call.frame(answer.table, "predicted"), answer.sections)


@with_keywords_of(AuditOptions)
def audit(edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
    """Rank the given labels by how strongly the other seeds contradict them; keep `n`, or all."""
    call = Call(AuditOptions, keywords, edges=edges, labels=labels)
    answer = call.run(audit_job)
    return call.result(call.frame(answer.table, "label", "likelier"), answer.sections)


@with_keywords_of(ClusterOptions)
def cluster(edges: Any = None, **keywords: Any) -> Result:
    """Divide the nodes into `k` groups, without labels.

    The frame has a row for each node: node, and cluster, which is missing if it has no link.
    """
    call = Call(ClusterOptions, keywords, edges=edges)
    answer = call.run(cluster_job)
    frame = call.frame(answer.table)
    frame["cluster"] = pd.to_numeric(frame["cluster"], errors="coerce").astype("Int64")
    return call.result(frame, answer.sections)
