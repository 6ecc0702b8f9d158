"""Choose a varied batch of nodes to label next, and say why each."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from graphreg_cli.analysis.suggest import Pick, choose
from graphreg_cli.data.content import content
from graphreg_cli.data.target import Classes
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.jobs.answer import TableAnswer
from graphreg_cli.jobs.explain import no_links
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import Answer, fit_predict
from graphreg_cli.model.prediction import describe_method
from graphreg_cli.model.regression import Regression
from graphreg_cli.options.jobs import SuggestOptions
from graphreg_cli.runtime.arrays import Floats, Ints, texts, to_arrow, with_blanks
from graphreg_cli.runtime.journal import Journal

CLOSE = 0.5
"""A runner-up with this share of the best score makes a close call."""


def suggest(loaded: Loaded, options: SuggestOptions, journal: Journal) -> TableAnswer:
    """Until two classes have a seed there is nothing to fit, and the graph alone decides."""
    target, count, seeds = loaded.target, options.n, loaded.target.seeds
    options.check_for(are_numbers := isinstance(target, Values))
    with journal.stage("solve"):
        # Only the best guess matters here: neither abstaining nor further classes.
        target = target if are_numbers else Classes(seeds, target.priors)
        problem = Problem.in_process(loaded.dataset, target, journal)
        result = None
        if len(np.unique(seeds.labels)) > 1:
            result = fit_predict(options.answering_all, problem)
    graph = problem.graph
    confidence: Floats = np.zeros(graph.size)
    labels: Ints = np.full(graph.size, -1)
    numbers = np.full((3 * are_numbers, graph.size), np.nan)
    if isinstance(result, Classification):
        labels, confidence = result.verdict.labels, result.verdict.confidence.values
    elif isinstance(result, Regression):
        numbers = result.numbers
        widths = numbers[2] - numbers[1]
        confidence = 1 - np.nan_to_num(widths / (np.nanmax(widths) or 1), nan=1) ** 2
    with journal.stage("choose"):
        problem, fit = (result.problem, result.fit) if result else (problem, None)
        picks = choose(problem, fit, 1 - confidence, count)
    if len(picks) < count:
        journal.warn("few-unlabelled", f"only {len(picks):,} nodes have no label yet")

    nodes = np.array([pick.node for pick in picks], int)
    if are_numbers:
        guess = dict(
            zip(("predicted", "low", "high"), map(with_blanks, numbers[:, nodes]), strict=True)
        )
    else:
        guess = {
            "predicted": texts(["", *seeds.names]).take(to_arrow(labels[nodes] + 1)),
            "confidence": to_arrow(confidence[nodes].round(3)),
        }
    columns = {
        "node": graph.ids_of(nodes),
        **guess,
        "gain": to_arrow(np.array([float(f"{pick.gain:.3g}") for pick in picks])),
        "reason": texts(_reasons(problem, result, picks)),
        "label": texts([""] * len(picks)),
    }
    if attributes := problem.dataset.attributes:
        columns |= content(attributes, nodes, taken=columns)
    sections = {
        "method": describe_method(problem, options, result.fit.settings) if result else None,
        "suggest": {"asked": count, "suggested": len(picks), "seeds": seeds.node_count},
    }
    recap = f"Suggested {len(picks):,} nodes; fill in the label column, and add it as --labels FILE"
    return TableAnswer(
        pa.table(columns), recap, sections, are_numbers, () if are_numbers else seeds.names
    )


def _reasons(problem: Problem, result: Answer | None, picks: list[Pick]) -> Iterator[str]:
    components = problem.backend.components()
    sizes = problem.graph.group_sizes(components)[components]
    seeded = problem.seeded(components)
    bare = not problem.dataset.attributes
    alone = no_links(problem.graph)
    for pick in picks:
        if sizes[pick.node] == 1 and result and result.fit.reached[pick.node]:
            yield f"{alone}, so only the features speak for it"
        elif sizes[pick.node] == 1:
            yield alone + " and so can get a label in no other way" * bare
        elif not seeded[pick.node]:
            yield f"its component of {sizes[pick.node]} nodes has no seed"
        elif result is None:
            yield "typical of the nodes that no seed stands for"
        else:
            yield _doubt(result, pick.node)


def _doubt(result: Answer, node: int) -> str:
    if not result.fit.reached[node]:
        return f"no seed reaches it under --method {result.recipe.method}"
    if not isinstance(result, Classification):
        return "typical of nodes that have wide intervals and no seed like them"
    scores = result.fit.scores[node]
    names = result.problem.seeds.names
    best, second = np.argsort(-scores, kind="stable")[:2]
    if result.fit.signed:
        close = result.verdict.confidence.values[node] < CLOSE / 2
    else:
        close = scores[second] >= CLOSE * scores[best]
    if close:
        return f"a close call between {names[best]} and {names[second]}"
    return f"typical of nodes taken for {names[best]} with few seeds to confirm it"
