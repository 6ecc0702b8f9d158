"""Whom each relation links a node to, and which of those links speak for its answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphreg_cli.data.target import Classes, Seeds
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.fit import Fit
from graphreg_cli.fitting.problem import Problem
from graphreg_cli.methods import smooth2
from graphreg_cli.options.parameters import Parameters
from graphreg_cli.runtime.arrays import Floats, Ints, inverse_root, ratio
from graphreg_cli.validation.hashing import HASH_LIMIT, id_hashes

SEED, GO_BETWEEN, FARTHER = KINDS = range(3)
"""A link leads to a seed of the node's class, to a node that is linked to one, or to another."""


@dataclass(frozen=True)
class Ties:
    relation: str
    weight: float
    """Of one of its links, in the graph that the method followed."""
    apart: bool
    """Whether it is not in that graph, and yet counts through the channel `contrast`."""
    nodes: int
    """Those that are linked to the node, directly or by a shared node of another kind."""
    seeds: dict[str, int]
    """How many of those are seeds, by class."""


def ties_of(problem: Problem, node: int, classes: Sequence[int]) -> list[Ties]:
    """Nothing if there is only one relation."""
    dataset = problem.dataset
    seeds = problem.seeds
    via = problem.graph.via
    found = []
    weights = {r.name: r.strength for r in problem.choice.relations}
    apart = {r.name for r in problem.choice.relations if r.is_apart and len(seeds.names) > 1}
    for name, relation in dataset.relations.items() if len(dataset.relations) > 1 else ():
        w = relation.weights
        linked = np.union1d(w[[node]].indices, w[:, [node]].tocoo().row)
        linked = np.union1d(linked[linked >= via], w[linked[linked < via]].indices)
        linked = linked[(linked >= via) & (linked != node)]
        counts = seeds.subset(np.isin(seeds.nodes, linked)).counts
        by_class = {seeds.names[number]: int(counts[number]) for number in classes}
        found.append(Ties(name, weights.get(name, 1.0), name in apart, len(linked), by_class))
    return found


class Cause(NamedTuple):
    leads: Floats
    """What it adds for each of some nodes."""
    words: Callable[[Ints], Iterable[str]]
    """For those at these positions."""


class Links:
    """A linear method's score is a sum over a node's links, so each link has its part in it.

    Where nearness is measured in another way, the parts are those of `smooth2`.
    """

    def __init__(self, fit: Fit) -> None:
        problem = fit.problem
        scores = fit.scores
        self.all = fit.problem.backend.rows("both")
        if is_number := isinstance(problem.target, Values):
            sides = (problem.target.entries(problem.seeds) > 0).astype(int)
            halves = Seeds(problem.seeds.nodes, sides, ("low", "high"))
            problem = replace(problem, target=Classes(halves))
            scores = np.zeros((len(scores), 2))
        self.fit, self.problem, self.graph, seeds = fit, problem, problem.graph, problem.seeds
        stands_in = fit.blend or is_number or fit.settings.gamma is not None
        if stands_in and len(seeds) and self.all.nnz:
            scores = smooth2.fit(problem.trial(seeds), Parameters()).scores
        self.nearness = scores * inverse_root(problem.backend.degrees("both"))[:, None]
        if fit.blend:  # it does not favour a class for its number of seeds
            lift = ratio(scores.any(axis=1).sum(), self.nearness.sum(axis=0))
            self.nearness = lift * self.nearness - 1
        self.known = np.zeros(scores.shape, np.float32)
        self.known[seeds.nodes, seeds.classes] = 1
        nodes = np.arange(self.graph.size)
        attributes = problem.dataset.attributes
        self.rows = attributes.rows_of(nodes) if attributes else nodes
        self.has_path = problem.seeded(problem.backend.components())
        self.others = "its neighbours" if problem.dataset.has_edges else "the rows most like it"
        self.names = seeds.names if len(seeds.names) > 1 else (None,)
        self.relations = {"": self.all}
        if len(problem.dataset.relations) > 1:
            graphs = dict(problem.dataset.relations)
            weighed = {
                r.name: r.apply(graphs[r.name]) for r in problem.choice.relations if r.strength
            }
            self.relations = {
                f" by {name}": g.weights + g.weights.T if g.directed else g.weights
                for name, g in (weighed or graphs).items()
            }
        self.beside = {by: w.sign().astype("f") @ self.known for by, w in self.relations.items()}
        """How many seeds of each class a relation links each node to."""
        self.lots = id_hashes(self.graph, nodes, 0) / HASH_LIMIT
        """They settle a tie between two links."""

    def causes(self, nodes: Ints, signs: Floats, leads: Floats) -> Iterator[Cause]:
        """Share these leads among each relation's kinds of link."""
        if signs.shape[1] < len(self.names):  # a number is low or high
            signs = signs * [-1, 1]
        classes = signs.argmax(axis=1)
        rivals = signs.argmin(axis=1)
        found = []
        for by, w in self.relations.items():
            links = w[nodes].tocoo()
            ends = links.col
            own = classes[links.row]
            rival = rivals[links.row]
            is_seed = self.known[ends, own] > 0
            support = self.nearness[ends, own] - self.nearness[ends, rival] * (own != rival)
            # A dead end only gives the node its own score back.
            leads_on = w.indptr[ends + 1] - w.indptr[ends] > 1
            support = links.data * support.clip(0) * (is_seed | leads_on)
            beside = self.beside[by][ends, own]
            kinds = np.where(is_seed, SEED, np.where(beside > 0, GO_BETWEEN, FARTHER))
            for kind in KINDS:
                kept = np.flatnonzero((kinds == kind) & (is_seed | (support > 0)))
                cells = support[kept], (links.row[kept], ends[kept])
                found.append((by, kind, csr_array(cells, links.shape)))
        sums = [parts.sum(axis=1) for *_, parts in found]
        total = np.sum(sums, axis=0)
        for (by, kind, parts), part in zip(found, sums, strict=True):
            yield Cause(leads * ratio(part, total), partial(self._words, by, kind, parts, classes))
        if self.problem.dataset.has_edges:
            way = "is tied by longer paths to"
            rest = leads * self.has_path[nodes]
        else:  # A row's cells say better why it is so.
            way = "is like"
            rest = np.minimum(leads, 1e-20)
        yield Cause(
            rest * (total == 0), lambda at: (f"{way} {_known(self.names[c])}" for c in classes[at])
        )

    def counts(self, nodes: Ints) -> Iterator[str]:
        return (
            f"has {n:,} link" + "s" * (n != 1) for n in np.diff(self.all.indptr)[nodes].tolist()
        )

    def mixes(self, nodes: Ints, signs: Floats) -> Iterator[str]:
        """The class among each one's neighbours that speaks most for its own."""
        (winners, telling), names = self._mixing, self.problem.seeds.names
        counts = self.all[nodes].sign() @ winners
        best = np.where(counts, counts * (signs @ telling), -np.inf).argmax(axis=1)
        for row, c in zip(counts.tolist(), best, strict=True):
            yield f"of {self.others}, {row[c]:,.0f} in {sum(row):,.0f} seem to be {names[c]}"

    @cached_property
    def _mixing(self) -> tuple[Floats, Floats]:
        """Each node's best class, and the log of each class's share of each class's neighbours."""
        winners = np.eye(len(self.problem.seeds.names), dtype="f")[self.fit.leaders.winner]
        links = 1 + winners.T @ (self.all.sign() @ winners)
        return winners, np.log(links / links.sum(axis=1, keepdims=True))

    def _words(
        self, by: str, kind: int, parts: csr_array, classes: Ints, at: Ints
    ) -> Iterator[str]:
        """The strongest link is named."""
        parts = parts[at]
        classes = classes[at]
        is_table = not self.problem.dataset.has_edges
        counts = np.diff(parts.indptr)
        parts.data = parts.data * (1 + 1e-5 * self.lots[parts.indices])
        strongest = np.repeat(np.maximum.reduceat(parts.data, parts.indptr[:-1]), counts)
        ends = np.maximum.reduceat(parts.indices * (parts.data == strongest), parts.indptr[:-1])
        ids = self.graph.ids_of(ends).to_pylist()
        linked = f"is linked{by} to"
        linked, again = ("is like", "like") if is_table else (linked, "linked to")
        numbers = ends < self.graph.via, counts, classes, self.beside[by][ends, classes].astype(int)
        for name, is_via, count, c, beside in zip(ids, *(x.tolist() for x in numbers), strict=True):
            label = self.names[c]
            if is_via:
                others = _known(label, beside) if beside else f"nodes near {_known(label)}"
                yield f"shares {name.replace(':', ' ', 1)} with {others}"
            elif kind == SEED:
                yield f"{linked} {_known(label, count)},{' such as' * (count > 1)} {name}"
            elif kind == GO_BETWEEN:
                yield f"{linked} {name}, which is {again} {_known(label, beside)}"
            else:
                yield f"{linked} {name}, which is near {_known(label)}"


@cache
def _known(name: str | None, count: int = 0) -> str:
    """`name` is a class's, or None in a ranking."""
    number = f"{count:,} " * bool(count)
    plural = "s" * (count != 1)
    return f"{number}node{plural} known to be {name}" if name else f"{number}known member{plural}"
