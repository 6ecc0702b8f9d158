"""What the table's columns, and their words and categories, say for one class against another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np

from graphreg_cli.data.attributes import Column
from graphreg_cli.errors import clipped, shown
from graphreg_cli.fitting.fit import ColumnPart
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.runtime.arrays import Floats, Ints, ratio, to_arrow

NAMED_WORDS, MINOR = 3, 0.25
"""A reason names up to so many words, of those with this share of the best one's lead."""
LISTED = 10
FAINTEST = 0.005
"""A smaller lead would print as 0.00."""


@dataclass(frozen=True)
class TermLead:
    term: str
    """A word or a category. Empty for an empty cell."""
    lead: float

    @property
    def title(self) -> str:
        return self.term or "(empty)"


@dataclass(frozen=True)
class ColumnLead:
    column: str
    of_neighbours: bool
    lead: float
    """What it adds to the log-odds, with its terms."""
    terms: list[TermLead]
    value: str | None = None
    """For one node, its cell or its neighbours' cells in words."""

    @property
    def title(self) -> str:
        return self.column + " of its neighbours" * self.of_neighbours

    @property
    def detail(self) -> str:
        return self.listed_terms if self.terms[1:] else self.value or ""

    @property
    def listed_terms(self) -> str:
        return ", ".join(f"{clipped(term.title, 40)} {term.lead:+.2f}" for term in self.terms)


def listed(columns: Sequence[ColumnLead]) -> list[ColumnLead]:
    """Those that a person is shown."""
    return [column for column in columns[:LISTED] if abs(column.lead) >= FAINTEST]


def by_column(
    parts: list[ColumnPart], top: int, value: Callable[[ColumnPart], str | None] = lambda part: None
) -> list[ColumnLead]:
    """Each column's mean lead over the nodes; the largest first, with its `top` terms."""
    columns = []
    for part in (part for part in parts if part.leads.any()):
        leads = part.by_term.sum(axis=0) / len(part.leads) if part.terms else np.empty(0)
        order = np.argsort(-np.abs(leads), kind="stable")[:top]
        terms = [TermLead(part.terms[n], float(leads[n])) for n in order if leads[n]]
        lead = float(part.leads.mean())
        columns.append(ColumnLead(part.column.name, part.of_neighbours, lead, terms, value(part)))
    return sorted(columns, key=lambda column: -abs(column.lead))


def in_words(problem: Problem, part: ColumnPart, nodes: Ints, at: Ints) -> Iterator[str]:
    """For the `nodes` at these positions: "age = 3 days", or the words that counted most."""
    return (_around if part.of_neighbours else _own)(problem, part, nodes, at)


def _own(problem: Problem, part: ColumnPart, nodes: Ints, at: Ints) -> Iterator[str]:
    assert problem.dataset.attributes
    column, rows = part.column, problem.dataset.attributes.rows_of(nodes[at])
    if column.kind == "text":
        values = (f"has {words}" if words else "has no telling word" for words in _terms(part, at))
    elif column.kind == "vector":
        values = ("as a whole" for _ in at)
    elif column.kind == "category":
        values = (
            f"= {clipped(v or '', 80)}" for v in column.values.take(to_arrow(rows)).to_pylist()
        )
    else:
        values = (f"= {value}" for value in _spelt(column, column.values[rows]))
    for value, is_empty in zip(values, column.missing[rows].tolist(), strict=True):
        yield f"{column.name} {'is empty' if is_empty else value}"


def _around(problem: Problem, part: ColumnPart, nodes: Ints, at: Ints) -> Iterator[str]:
    """The nodes that share a device, say, count as neighbours."""
    column, via, values = part.column, problem.graph.via, [""] * len(at)
    attributes = problem.dataset.attributes
    assert attributes
    if column.kind == "category":
        values = [f"is often {part.terms[n] or 'empty'}" for n in part.by_term.indices[at]]
    elif column.kind != "vector":
        known = column.fences.masked(column.values[:, None])[:, 0]
        sums = np.zeros((problem.graph.size, 2))
        sums[attributes.nodes] = np.c_[np.nan_to_num(known), ~np.isnan(known)]
        if via:
            shared = problem.backend.rows("both", np.arange(via)).sign() @ sums
            sums[:via] = shared / np.maximum(shared[:, 1:], 1)
        total, count = (problem.backend.rows("both", nodes[at]).sign() @ sums).T
        means = np.array([float(f"{mean:.3g}") for mean in ratio(total, count)])
        spelt = _spelt(column, ratio(total, count) if column.kind == "date" else means)
        if column.kind == "boolean":
            spelt = [f"{mean:.0%} yes" for mean in means]
        values = [f"averages {mean}" if n else "" for mean, n in zip(spelt, count, strict=True)]
    return (
        " ".join(filter(None, [column.name, value, "among its neighbours"])) for value in values
    )


def _terms(part: ColumnPart, at: Ints) -> Iterator[str]:
    leads = part.by_term[at]
    for start, stop in pairwise(leads.indptr.tolist()):
        own = leads.data[start:stop]
        best = np.argsort(-own, kind="stable")[:NAMED_WORDS]
        best = best[own[best] > MINOR * own.max(initial=0)]
        yield ", ".join(shown(part.terms[n]) for n in leads.indices[start + best])


def _spelt(column: Column, values: Floats) -> list[str]:
    """As dates, as times, as yes or no, or with the unit that the cells had."""
    values = np.nan_to_num(values)
    if column.kind == "date":
        return [*np.floor(values).astype("datetime64[D]").astype(str)]
    if column.convention == ":":
        return [str(timedelta(seconds=round(86400 * days))) for days in values.tolist()]
    if column.kind == "boolean":
        return ["yes" if value else "no" for value in values.tolist()]
    before, _, after = column.convention[1:].lstrip("-−–(▲△▼▽").partition("#")
    after = " " * after[:1].isalpha() + after
    return [f"{before}{value:,.12g}{after}" for value in values.tolist()]
