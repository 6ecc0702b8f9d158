"""What the table's columns, and their words and categories, say for one class against another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.analysis.ties import Links
from graphreg_cli.data.attributes import Column
from graphreg_cli.errors import amount, clipped, shown
from graphreg_cli.fitting.fit import ColumnPart
from graphreg_cli.runtime.arrays import Floats, Ints, ratio, to_arrow

NAMED_WORDS, MINOR = 3, 0.25
"""A reason names up to so many words, of those with this share of the best one's lead."""
PERIODS = "second minute hour day week month year".split()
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


def in_words(links: Links, part: ColumnPart, nodes: Ints, at: Ints) -> Iterator[str]:
    """For the `nodes` at these positions: "age = 3 days", or the words that counted most."""
    if part.of_neighbours:
        yield from _around(links, part, nodes, at)
        return
    column = part.column
    rows = links.rows[nodes[at]]
    if column.kind == "text":
        values = (f"has {words}" if words else "has no telling word" for words in _terms(part, at))
    elif column.kind == "vector":
        values = ("as a whole" for _ in at)
    elif column.kind == "category":
        values = (
            f"= {clipped(v or '', 80)}" for v in column.values.take(to_arrow(rows)).to_pylist()
        )
    else:
        digits = 6 if column.values.dtype == np.float32 else 12
        values = (f"= {value}" for value in _spelt(column, column.values[rows], digits))
    for value, is_empty in zip(values, column.missing[rows].tolist(), strict=True):
        yield f"{column.name} {'is empty' if is_empty else value}"


def _around(links: Links, part: ColumnPart, nodes: Ints, at: Ints) -> Iterator[str]:
    column = part.column
    values = [""] * len(at)
    if column.kind == "category":
        values = [f"is often {part.terms[n] or 'empty'}" for n in part.by_term.indices[at]]
    elif column.kind != "vector":
        means = _means(links, column, nodes[at])
        if column.kind == "boolean":
            spelt = [f"{mean:.0%} yes" for mean in means]
        else:
            spelt = _spelt(column, means, 3)
        values = np.where(np.isnan(means), "", np.char.add("averages ", spelt)).tolist()
    vague = f"what {links.others} have in {column.name}"
    return (f"{column.name} {value} among {links.others}" if value else vague for value in values)


def _means(links: Links, column: Column, nodes: Ints) -> Floats:
    """Over each node's neighbours, and the others that share a device, say, with it."""

    def cells(some: Ints) -> Floats:
        """Each one's value and 1, or else two zeros."""
        values = column.fences.masked(column.values[rows := links.rows[some], None])[:, 0]
        known = (rows >= 0) & ~np.isnan(values)
        return np.column_stack([np.where(known, values, 0), known])

    def sums(w: csr_array) -> Floats:
        each = csr_array((np.ones(w.nnz), np.arange(w.nnz), w.indptr), (w.shape[0], w.nnz))
        return np.asarray(each @ cells(w.indices))

    direct = links.all[nodes]
    shared = np.unique(direct.indices[direct.indices < links.graph.via])
    through = direct[:, shared].sign()
    others = through @ sums(links.all[shared]) - through.sum(axis=1)[:, None] * cells(nodes)
    total, count = (sums(direct) + others).T
    return np.asarray(np.where(count, ratio(total, count), np.nan))


def _terms(part: ColumnPart, at: Ints) -> Iterator[str]:
    leads = part.by_term[at]
    for start, stop in pairwise(leads.indptr.tolist()):
        own = leads.data[start:stop]
        best = np.argsort(-own, kind="stable")[:NAMED_WORDS]
        best = best[own[best] > MINOR * own.max(initial=0)]
        yield ", ".join(shown(part.terms[n]) for n in leads.indices[start + best])


def _spelt(column: Column, values: Floats, digits: int = 12) -> list[str]:
    """As dates, as times, as yes or no, or with the unit that the cells had."""
    values = np.nan_to_num(values)
    if column.kind == "date":
        return [*np.floor(values).astype("datetime64[D]").astype(str)]
    if column.convention == ":":
        return [str(timedelta(seconds=round(86400 * days))) for days in values.tolist()]
    if column.kind == "boolean":
        return ["yes" if value else "no" for value in values.tolist()]
    before, _, after = column.convention[1:].lstrip("-−–(▲△▼▽").partition("#")
    # A unit is kept without its spaces and its plural.
    plural = "s" * (after in PERIODS)
    after = " " * after[:1].isalpha() + after
    return [f"{before}{amount(v, digits)}{after}{plural * (v != 1)}" for v in values.tolist()]
