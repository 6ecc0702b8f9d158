"""Whether a column is no longer what it was: in another unit, empty, stuck, or recoded.

There is one rule. A column has changed if its share of ordinary cells has halved, or fallen by
`LARGE_FALL`, beyond chance.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy.sparse import issparse

from graphreg_cli.data.attributes import Attributes, Column
from graphreg_cli.data.dataset import Dataset
from graphreg_cli.data.fences import Fences
from graphreg_cli.data.target import Members, Seeds
from graphreg_cli.errors import amount, shown
from graphreg_cli.fitting.fit import AccuracyEstimate, Fit
from graphreg_cli.runtime.arrays import Floats, Ints, commonest, positions, texts
from graphreg_cli.runtime.far import by_pieces, taken
from graphreg_cli.runtime.journal import Journal

LARGE_FALL = 0.25
CHANCE = 1e-6
"""A fair sample shows such a fall less often than this."""
FEWEST_CELLS = 3
"""Fewer odd cells are odd rows, and no sign of a changed column."""
FEWEST_STUCK = 10
"""A smaller batch may well share a value."""
NEAR, FAR = 2, 10
"""Ordinary sizes are those that were seen, but reach between these multiples of their median."""
COMMON_SHARE, COMMON_COUNT = 0.01, 20
"""A category is ordinary if it passes both."""
SAMPLE, MOST_NAMED = 5000, 10
Texts = pa.Array | pa.ChunkedArray
UNLIKE_SEEDS = "some columns differ too much between the seeds and the other rows"
"""Why an estimate is withheld after the warning `unlike-seeds`."""


@dataclass(frozen=True)
class Ordinary:
    """Which of a column's cells are ordinary."""

    low: float = 0.0
    high: float = 0.0
    categories: tuple[str, ...] = ()
    majority: str | float | None = None
    """The value, or the size, that most cells had."""

    @classmethod
    def of(cls, column: Column) -> Self:
        cells = _cells(column)
        filled = np.count_nonzero(~column.missing)
        majority = mode if 2 * _count(cells, mode := _mode(cells)) > filled else None
        if column.kind == "category":
            common = commonest(cells, max(COMMON_COUNT, COMMON_SHARE * filled))
            return cls(categories=tuple(common), majority=majority)
        if not len(sizes := (sizes := _sizes(cells))[sizes > 0]):
            return cls(majority=majority)
        median = _median(sizes)
        low = np.clip(sizes.min(), median / FAR, median / NEAR)
        high = np.clip(sizes.max(), median * NEAR, median * FAR)
        return cls(float(low), float(high), majority=majority)

    def size_counts(self, sizes: Floats) -> Ints:
        """Of the cells that are not zero: how many are not too small, and how many not too big."""
        nonzero = np.count_nonzero(sizes > 0)
        odd = (sizes > 0) & (sizes < self.low), sizes > self.high
        return np.array([(nonzero - np.count_nonzero(cells), nonzero) for cells in odd])

    def counts(self, column: Column) -> Ints:
        """For each test, how many cells pass it, and of how many. A new test must go last."""
        cells = _cells(column)
        sizes = self.size_counts(_sizes(cells))
        missing = column.missing
        filled = np.count_nonzero(~missing)
        nonzero = sizes[0, 1], filled
        common = _count(cells, *self.categories), filled
        # Some value is bound to be the commonest, so its first cell does not count.
        varied = filled - max(1, _count(cells, _mode(cells))), filled - 1
        usual = _count(cells, self.majority), filled
        stuck = [varied, usual] * int(filled >= FEWEST_STUCK)
        return np.array([*sizes, nonzero, common, (filled, len(missing)), *stuck])


@dataclass(frozen=True)
class ColumnProfile:
    """What a model remembers of a column, or of a relation's links or weights."""

    name: str
    ordinary: Ordinary
    counts: Ints
    in_words: str
    fences: Fences | None = None
    """Of a column of numbers, if none lay outside them."""

    @classmethod
    def of(cls, column: Column) -> Self:
        ordinary = Ordinary.of(column)
        return cls(column.name, ordinary, ordinary.counts(column), _described(column))


def profiles_of(dataset: Dataset) -> tuple[ColumnProfile, ...]:
    table = dataset.attributes.examined(_profiles) if dataset.attributes else []
    return (*table, *map(ColumnProfile.of, _of_graph(dataset)))


def _profiles(table: Attributes) -> list[ColumnProfile]:
    profiles = [*map(ColumnProfile.of, _of_table(table))]
    for at, column in enumerate(table.columns):
        if column.kind == "number" and np.isnan(column.fences.far).all():
            profiles[at] = replace(profiles[at], fences=column.fences)
    return profiles


def with_far_rows_doubted(fit: Fit, profiles: tuple[ColumnProfile, ...]) -> Fit:
    """A number far beyond the fitted ones is read as missing, so its row's label is a guess."""
    dataset, familiarity = fit.problem.dataset, fit.familiarity
    if not dataset.attributes:
        return fit
    for name, nodes in dataset.attributes.examined(partial(_far_nodes, profiles)):
        familiarity = np.ones_like(fit.reached, float) if familiarity is None else familiarity
        familiarity[nodes] = 0
        first = shown(taken(dataset.graph.ids, nodes[:1])[0].as_py())
        fit.problem.journal.hint(
            f"in {name}, values far beyond the fitted ones were taken as missing, so do"
            f" not rely on those rows: {len(nodes):,} in all, such as {first}"
        )
    return replace(fit, familiarity=familiarity)


def _far_nodes(profiles: tuple[ColumnProfile, ...], table: Attributes) -> list[tuple[str, Ints]]:
    return [
        (before.name, table.nodes[far])
        for before, column in zip(profiles, table.columns, strict=False)
        if before.fences and before.name == _title(column)
        if (far := np.isnan(before.fences.masked(column.values)) & ~column.missing).any()
    ]


def report_drift(profiles: tuple[ColumnProfile, ...], dataset: Dataset, journal: Journal) -> None:
    """Warn of what has changed since a model was fitted."""
    if dataset.graph.size < FEWEST_CELLS:  # This spares the time of a call for one row.
        return
    changes = _changes(profiles, _of_graph(dataset))
    if attributes := dataset.attributes:
        changes = attributes.examined(lambda table: _changes(profiles, _of_table(table))) + changes
    if changes:
        remedy = "correct the data, or fit again if the change is real"
        journal.warn("drift", f"the data has changed since the fit: {_listed(changes)}; {remedy}")


def _changes(profiles: tuple[ColumnProfile, ...], watched: Iterator[Column]) -> list[str]:
    columns = defaultdict[str, list[Column]](list)  # two columns may have one name
    for column in watched:
        columns[column.name].append(column)
    return [
        f"{before.name} was {before.in_words}, and is now {_described(column)}"
        for before in profiles
        if columns[before.name]
        and (column := columns[before.name].pop(0))
        and any(map(_has_fallen, before.counts, before.ordinary.counts(column)))
    ]


def with_seeds_compared(fit: Fit) -> Fit:
    """Warn of columns whose sizes set the other rows apart from the seeds of every class.

    No shares of the classes can explain that, and the seeds then say nothing of the accuracy.
    """
    problem = fit.problem
    if not (attributes := problem.dataset.attributes) or isinstance(problem.target, Members):
        return fit  # The members of a list rightly differ from the rest.
    changes = attributes.examined(partial(_unlike_seeds, problem.target.graded().seeds))
    if not changes:
        return fit
    remedy = "give every row in one unit, or use --ignore-column"
    problem.journal.warn("unlike-seeds", f"{_listed(changes)}; {remedy}")
    if not fit.estimate:
        return fit
    advice = f"The accuracy on the seeds does not hold for the other nodes: {UNLIKE_SEEDS}."
    return replace(
        fit,
        estimate=AccuracyEstimate(
            None, None, fit.estimate.held_out, UNLIKE_SEEDS, False, (), advice
        ),
    )


def _sizes_differ(seeds: Column, classes: Ints, others: Column) -> bool:
    counts = Ordinary.of(seeds).size_counts
    own = _cells(seeds)
    for test, (before, now) in enumerate(zip(counts(own), counts(_cells(others)), strict=True)):
        if _has_fallen(before, now):
            each = (counts(own[classes == c])[test] for c in np.unique(classes))
            return all(_has_halved(of_class, now) for of_class in each if of_class[1])
    return False


def _unlike_seeds(seeds: Seeds, table: Attributes) -> list[str]:
    changes = []
    rows = table.rows_of(seeds.nodes)
    others = ~np.isin(table.nodes, seeds.nodes)
    rows, classes = rows[rows >= 0], seeds.classes[rows >= 0]
    for column in table.columns if len(rows) and others.any() else ():
        if column.kind not in ("number", "vector"):
            continue
        own, rest = (replace(column, values=column.values[some]) for some in (rows, others))
        if _sizes_differ(own, classes, rest):
            sides = f"{_described(own)} on the seeds, but {_described(rest)} on the rest"
            changes.append(f"{_title(column)} is {sides}")
    return changes


def _has_halved(before: Ints, now: Ints) -> bool:
    return bool(2 * now[0] * before[1] < before[0] * now[1])


def _has_fallen(before: Ints, now: Ints) -> bool:
    if now[1] < FEWEST_CELLS or not before[1]:
        return False
    if not _has_halved(before, now) and before[0] / before[1] - now[0] / now[1] < LARGE_FALL:
        return False
    from scipy.stats import hypergeom

    ordinary, cells = before + now
    return bool(hypergeom.cdf(now[0], cells, ordinary, now[1]) < CHANCE)  # Fisher's exact test


def _title(column: Column) -> str:
    return f"column {shown(column.name)}"


def _of_table(table: Attributes) -> Iterator[Column]:
    """Each is named as a message names it."""
    return (replace(column, name=_title(column)) for column in table.columns)


def _of_graph(dataset: Dataset) -> Iterator[Column]:
    if dataset.attributes and dataset.has_edges:
        rows = dataset.attributes.rows_by_node(dataset.graph.size)[dataset.graph.via :]
        # As with a date, it matters only whether there is one.
        yield Column("a node's row in the table", "date", np.where(rows < 0, np.nan, 0))
    for name, relation in dataset.relations.items() if dataset.has_edges else ():
        w = relation.weights
        within = f" in {shown(name)}" * (len(dataset.relations) > 1)
        links: Any = sum(relation.link_counts)
        yield Column(f"a node's number of links{within}", "number", links[relation.via :] * 1.0)
        if relation.entries:
            yield Column(f"the weight of a link{within}", "number", w.data)


@np.errstate(over="ignore")
def _cells(column: Column) -> Any:
    """Its texts, its numbers' sizes, or each vector's largest size. Dates rightly move on."""
    if column.kind in ("category", "text"):
        return column.values
    if column.kind == "date":
        return np.empty(0)
    if issparse(values := column.values):  # `abs` would tidy the caller's own matrix
        return np.asarray(abs(values.copy()).max(axis=1).toarray())
    return np.abs(values).max(1, initial=0) if values.shape[1:] else np.abs(values)


def _sizes(cells: Any) -> Any:
    return np.empty(0) if isinstance(cells, Texts) else cells


def _count(cells: Any, *values: Any) -> int:
    """How many cells have one of these values. None is no value."""
    values = tuple(value for value in values if value is not None)
    if isinstance(cells, Texts):
        return int(np.sum(positions(cells, texts(values)) >= 0)) if values else 0
    return sum(int(np.count_nonzero(cells == value)) for value in values)


def _mode(cells: Any) -> str | float | None:
    """The commonest value. One that is common enough to matter shows in any sample."""

    def of_piece(some: Any) -> list[Any]:
        some = taken(
            some, np.random.default_rng(0).choice(len(some), min(len(some), SAMPLE), False)
        )
        if isinstance(some, Texts):
            return commonest(some)[:1]
        values, counts = np.unique_counts(some[some >= 0])
        return [*values[np.argsort(-counts, kind="stable")[:1]].tolist()]

    modes = sorted({*chain(*by_pieces(of_piece, cells))})
    return max(modes, key=partial(_count, cells), default=None)


def _median(sizes: Floats) -> float:
    """The lower one, if there are two."""
    return float(np.partition(sizes, middle := (len(sizes) - 1) // 2)[middle])


def _described(column: Column) -> str:
    cells = _cells(column)
    sizes = _sizes(cells)
    empty = column.missing.mean()
    mode = _mode(cells)
    facts = []
    if column.kind == "category" and isinstance(mode, str):
        facts.append(f"most often {shown(mode)}")
    if (sizes > 0).any():
        median = _median(sizes[sizes > 0])
        facts.append(f"typically {amount(median)}")
    zero = (sizes == 0).mean() if len(sizes) else 0
    if (same := (_count(cells, mode) - 1) / max(1, len(column.missing) - 1)) > max(
        zero, LARGE_FALL
    ):
        facts.append(f"{same:.0%} the same")
    for share, what in (zero, "zero"), (empty, "empty"):
        facts += [f"{share:.0%} {what}"] * bool(share >= 0.005)
    return " and ".join(facts) or "always filled in"


def _listed(changes: list[str]) -> str:
    more = len(changes) - MOST_NAMED
    return "; ".join(changes[:MOST_NAMED]) + f"; and so on for {more:,} more" * (more > 0)
