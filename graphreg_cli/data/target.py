"""What is known about the answer, and what kind of answer is wanted."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from graphreg_cli.errors import InputError, shown
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.runtime.rowwise import centred, inverse_scale, softmax

SQUASH_FROM = 4.0
"""Beyond this many standard deviations, evidence for membership grows only as its logarithm."""


@dataclass(frozen=True)
class Seeds:
    """Distinct (node, class) pairs. A node appears more than once only in a multi-label job."""

    nodes: Ints
    classes: Ints
    """Positions in `names`."""
    names: tuple[str, ...]
    """The classes, sorted. A subset keeps them all, so a class may have no seed."""
    balanced: bool = False
    """Whether every class weighs the same in all, however many seeds it has."""
    weights: Floats | None = None
    """How much each counts, if a ranking's list says so."""
    values: Floats | None = None
    """Their numbers, if those are the target. There is then one class."""

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.names))

    @property
    def numbers(self) -> Floats:
        """The `values`, where they are known to be there."""
        assert self.values is not None
        return self.values

    @property
    def labels(self) -> Any:
        """Each one's number, or else its class."""
        return self.classes if self.values is None else self.values

    @property
    def node_count(self) -> int:
        return len(np.unique(self.nodes))

    @property
    def alone(self) -> Mask:
        """Which are the only seed of their class."""
        return np.asarray(self.counts[self.classes] == 1)

    def subset(self, keep: Mask | Ints) -> Self:
        each: Any = {name: x[keep] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, **each)

    def against(self, others: Ints) -> Self:
        """These members of a set as one class, and the other nodes as a second."""
        others = np.setdiff1d(others, self.nodes)
        classes = np.repeat([0, 1], [len(self), len(others)])
        weights = np.r_[self.strengths, np.ones(len(others))]
        return type(self)(np.r_[self.nodes, others], classes, ("seed", "other"), weights=weights)

    @property
    def strengths(self) -> Floats:
        """Each seed's entry in Y: 1, or 1 on average if balanced or weighted."""
        if self.weights is not None:
            shares = self.weights / self.weights.max()
            return np.asarray(shares / shares.mean())
        if not self.balanced:
            return np.ones(len(self))
        counts = self.counts
        return len(self) / np.count_nonzero(counts) / counts[self.classes]

    def rows(self, classes: range | None = None) -> tuple[Ints, Floats]:
        """The distinct nodes, and their rows of the papers' Y or of some of its columns."""
        classes = classes or range(len(self.names))
        nodes, row = np.unique(self.nodes, return_inverse=True)
        kept = (classes.start <= self.classes) & (self.classes < classes.stop)
        y = np.zeros((len(nodes), len(classes)))
        y[row[kept], self.classes[kept] - classes.start] = self.strengths[kept]
        return nodes, y


NO_SEEDS = Seeds(np.empty(0, int), np.empty(0, int), ())


@dataclass(frozen=True)
class Target(ABC):
    """The seeds, and the arithmetic by which evidence about this kind of answer is blended.

    Evidence and logits have a row for each node, and a column for each of the seeds' classes.
    """

    seeds: Seeds = NO_SEEDS
    priors: Floats | None = None
    """Each class's share of all nodes, if that is known."""
    negatives: Ints = field(default_factory=lambda: np.empty(0, int))
    """The nodes that are known not to be members."""

    multi_label: ClassVar[bool] = False
    shrinkage: ClassVar[float] = 1.0
    """A factor on the penalty of every ridge regression."""

    def renumbered(self, numbers: Callable[[Ints], Ints]) -> Self:
        """For another graph, in which the nodes have these numbers. Those with -1 are dropped."""
        seeds = replace(self.seeds, nodes=numbers(self.seeds.nodes))
        negatives = numbers(self.negatives)
        return replace(
            self, seeds=seeds.subset(seeds.nodes >= 0), negatives=negatives[negatives >= 0]
        )

    def updated(self, newer: "Target") -> Self:
        """With newer seeds and negatives of the same graph, which correct its own."""
        old, new = self.seeds, newer.seeds
        if unknown := [name for name in new.names if name not in old.names]:
            cause = f"the model has no class {shown(unknown[0])}"
            raise InputError(cause, "fit it again, or name that class in --unlabelled")
        old = old.subset(~np.isin(old.nodes, np.r_[new.nodes, newer.negatives]))
        classes = np.array([*map(old.names.index, new.names)], int)[new.classes]
        seeds = replace(old, nodes=np.r_[old.nodes, new.nodes], classes=np.r_[old.classes, classes])
        if old.values is not None and new.values is not None:
            seeds = replace(seeds, values=np.r_[old.values, new.values])
        if given := [w for w in (old.weights, new.weights) if w is not None]:
            usual = np.concatenate(given).mean()  # for the seeds of a list without weights
            each = [np.full(len(s), usual) if s.weights is None else s.weights for s in (old, new)]
            seeds = replace(seeds, weights=np.concatenate(each))
        negatives = np.union1d(np.setdiff1d(self.negatives, new.nodes), newer.negatives)
        return replace(self, seeds=seeds, negatives=negatives)

    def entries(self, seeds: Seeds) -> Floats:
        """What `auto` puts in Y for each of these seeds."""
        return np.ones(len(seeds)) if seeds.weights is None else seeds.strengths

    def graded(self) -> "Target":
        """As classes or members, for the steps that cannot use numbers."""
        return self

    def logits(self, scores: Floats) -> Floats:
        """The inverse of `scores`."""
        return scores

    @abstractmethod
    def base_rates(self) -> Floats:
        """The logits of a node of which nothing is known."""

    @staticmethod
    def contrasts(evidence: Floats, /) -> Floats:
        """The evidence without any part that can change no answer."""
        return evidence

    @staticmethod
    def scale(means: Floats, mean_squares: Floats) -> Floats:
        """What `standardised` needs to know, from those moments of each column of contrasts."""
        return np.ones(1)

    @staticmethod
    def standardised(contrasts: Floats, scale: Floats) -> Floats:
        """Evidence of a standard size, so that a weight means the same on every graph."""
        return contrasts

    def scores(self, logits: Floats, /) -> Floats:
        """What the user is shown."""
        return logits

    @staticmethod
    @abstractmethod
    def loss(logits: Floats, truth: Any) -> tuple[Floats, Floats]:
        """Each row's negative log-likelihood, and its gradient."""


class Classes(Target):
    """Each node has one of several classes. The scores are their probabilities."""

    def base_rates(self) -> Floats:
        return np.asarray(np.log(self.seeds.counts / self.seeds.counts.mean()))

    contrasts = staticmethod(centred)
    scores = staticmethod(softmax)

    def logits(self, scores: Floats) -> Floats:
        return np.log(np.maximum(scores, np.finfo(float).tiny))

    @staticmethod
    def scale(means: Floats, mean_squares: Floats) -> Floats:
        return inverse_scale(mean_squares.mean(keepdims=True))

    @staticmethod
    def standardised(contrasts: Floats, scale: Floats) -> Floats:
        return contrasts * scale.astype(contrasts.dtype)

    @staticmethod
    def loss(logits: Floats, truth: Ints) -> tuple[Floats, Floats]:
        gradient = softmax(logits)
        given = (np.arange(len(truth)), truth)
        losses = -np.log(np.maximum(gradient[given], np.finfo(float).tiny))
        gradient[given] -= 1
        return losses, gradient


class LabelSets(Classes):
    """Each node has one class or more. They are scored as if one were to be drawn at random."""

    multi_label = True


class Members(Target):
    """The seeds are some members of one set, and the other nodes are to be ranked.

    Most unlisted nodes are no members, so a sample of them serves as the counter-examples. The
    scores are log-odds against that sample, less a constant. As they need only one column, the
    columns of a block can hold several folds side by side.
    """

    shrinkage = 60.0  # the counter-examples are many, and some of them are wrong

    def base_rates(self) -> Floats:
        return np.log([1e-3])

    @staticmethod
    def scale(means: Floats, mean_squares: Floats) -> Floats:
        variances = mean_squares - means**2
        # Evidence that differs only by rounding error is the same everywhere.
        return np.array([means, inverse_scale(variances * (variances > 1e-10 * mean_squares))])

    @staticmethod
    def standardised(contrasts: Floats, scale: Floats) -> Floats:
        means, factors = scale.astype(contrasts.dtype)
        return np.asarray(SQUASH_FROM * np.arcsinh((contrasts - means) * (factors / SQUASH_FROM)))

    @staticmethod
    def loss(logits: Floats, truth: Ints) -> tuple[Floats, Floats]:
        """The truth is 0 for a member, as that is the seeds' class, and 1 for another node."""
        signs = 2.0 * truth[:, None] - 1
        losses = np.logaddexp(0, signs * logits)
        return losses[:, 0], -signs * np.expm1(-losses)
