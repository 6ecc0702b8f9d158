"""Channels: ways to turn seeds into evidence. Each gives every node a number for every class."""

from dataclasses import dataclass

import numpy as np

from graphreg_cli.auto.rowwise import (
    NOISE,
    centred,
    inverse_scale,
    reciprocal,
    row_sums,
    softmax,
    standardised,
)
from graphreg_cli.auto.shared_links import shared_links
from graphreg_cli.auto.structure import Structure, standard_scores
from graphreg_cli.data.graph import Seeds
from graphreg_cli.runtime.arrays import Floats, Ints, Mask
from graphreg_cli.solvers.diffusion import inverse_root
from graphreg_cli.solvers.leaders import TIE

CHANNELS = {
    "region": "the classes that fill the wider region around a node",
    "region_lift": "the classes that are commoner in that region than elsewhere",
    "near": "the seeds a few links away",
    "vote": "the likely classes of a node's neighbours",
    "hub": "the seeds that link to the same nodes",
    "authority": "the seeds that are linked from the same nodes",
    "mixing": "which classes link to which",
    "links": "the particular neighbours that a node has",
    "degree": "how many links a node has",
    "share": "how common each class is among the seeds",
}

FAR, MIDDLE, NEAR = 0.99, 0.9, 0.8
"""Values of α. Influence travels about 1/(1-α) steps."""
FAINT = 0.01
"""Added under each logarithm, so that a class that is hardly heard is not ruled out."""
MOST_PROFILED = 50
"""With more classes than this, a class-to-class matrix has too many entries to learn."""


@dataclass(frozen=True)
class Rows:
    """The evidence about some nodes."""

    values: Floats
    """Channel × node × class, the channels in the order of `CHANNELS`."""
    traits: Floats
    """Node × trait: its degrees, and the classes that it links to and is linked from."""

    def take(self, nodes: Ints | Mask) -> "Rows":
        return Rows(self.values[:, nodes], self.traits[nodes])


@dataclass(frozen=True)
class Evidence:
    channels: dict[str, Floats]
    traits: list[Floats]

    def at(self, nodes: Ints | slice) -> Rows:
        values = np.stack([self.channels[name][nodes] for name in CHANNELS], dtype=np.float64)
        return Rows(values, np.hstack([part[nodes] for part in self.traits], dtype=np.float64))


def gather(structure: Structure, seeds: Seeds, asked: Mask, class_sizes: Ints) -> Evidence:
    """Every channel, on one scale: that of the nodes `asked` about.

    `class_sizes` counts all seeds, hidden or not. A fold's own counts would betray what it hides.
    """
    y = np.zeros((structure.graph.size, len(seeds.names)), structure.dtype)
    y[seeds.nodes, seeds.classes] = 1
    source = _Source(structure, seeds, y, asked)
    channels = source.regions() | source.surroundings() | source.siblings()
    profiles = source.profiles(channels["hub"] + channels["authority"])
    channels["mixing"] = standardised(source.mixing(profiles), asked)
    channels["links"] = standardised(shared_links(structure, seeds), asked)
    channels["degree"] = standardised(source.degree_likeness(), asked)
    channels["share"] = np.broadcast_to(np.log(class_sizes / class_sizes.mean()), y.shape)

    traits = [structure.traits]
    if len(seeds.names) <= MOST_PROFILED:
        traits += [standard_scores(np.sqrt(profile)) for profile in profiles]
    return Evidence(channels, traits)


@dataclass(frozen=True)
class _Source:
    structure: Structure
    seeds: Seeds
    y: Floats
    asked: Mask

    def regions(self) -> dict[str, Floats]:
        """Guess every node's class from afar, then spread the guesses as if they were seeds.

        The second round depends on the shape of a region, and little on where in it a seed lies.
        """
        structure = self.structure
        degrees = structure.degrees["both"]
        # Halfway between the papers' Y and a random walk's, in which a hub counts for less.
        lift = self._lift(structure.spread(self.y * self._power(degrees, -0.25), FAR))
        far = centred(self._smoothed(np.log(lift + FAINT)))
        scale = structure.component_mean(row_sums(far * far) / far.shape[1])
        guesses = self._beliefs(far * (2 * inverse_scale(scale)))
        self._extend(guesses, unheard=self.asked & (row_sums(lift)[:, 0] < FAINT))

        guesses *= self._power(degrees, 0.5) * (1 - MIDDLE)
        shares = structure.spread(guesses, MIDDLE)
        return {
            name: standardised(structure.neighbour_mean(np.log(scores + FAINT)), self.asked)
            for name, scores in (("region", shares), ("region_lift", self._lift(shares)))
        }

    def surroundings(self) -> dict[str, Floats]:
        near = np.log(self._lift(self.structure.spread(self.y, NEAR)) + FAINT)
        guesses = self._beliefs(3 * standardised(self._smoothed(near), self.asked))
        vote = np.log(self.structure.neighbour_mean(guesses) + 3 * FAINT)
        return {"near": standardised(near, self.asked), "vote": standardised(vote, self.asked)}

    def siblings(self) -> dict[str, Floats]:
        """Hub and authority propagation. On an undirected graph they are one and the same."""
        found = []
        for side in self.structure.sides:
            scores = self.structure.spread_to_siblings(side, self.y, NEAR)
            degrees = self.structure.degrees[side]
            mean = np.einsum("i,ij->j", degrees / max(1, degrees.sum()), scores)
            scores *= reciprocal(mean.astype(scores.dtype))
            found.append(standardised(np.log(scores + 10 * FAINT), self.asked))
        return {"hub": found[0], "authority": found[-1]}

    def profiles(self, sibling_evidence: Floats) -> list[Floats]:
        """For each side, the mix of classes among a node's neighbours there.

        Siblings guess those classes, since they are alike whether or not linked nodes are.
        """
        guesses = self._beliefs(1.5 * standardised(sibling_evidence, self.asked))
        return [self.structure.neighbour_mean(guesses, side) for side in self.structure.sides]

    def mixing(self, profiles: list[Floats]) -> Floats:
        """A block model: how well a node's profile fits the mean profile of each class's seeds."""
        evidence = np.zeros_like(self.y)
        for profile, counts in zip(profiles, self.structure.counts.values(), strict=True):
            usual = np.einsum("ij->j", profile, dtype=np.float64) / max(1, np.count_nonzero(counts))
            # Half a seed of the usual profile keeps a class with few seeds from being too sure.
            mixes = self._class_sums(profile) + usual / 2 + NOISE
            log_mixes = np.log(mixes / row_sums(mixes)).astype(profile.dtype)
            fit = (profile - usual.astype(profile.dtype)) @ log_mixes.T
            evidence += fit * self._power(counts, 0.5)  # links are far from independent
        return evidence

    def degree_likeness(self) -> Floats:
        """How close a node's degrees are to the mean of each class's seeds, with a heavy tail."""
        traits = self.structure.traits
        means = self._class_sums(traits) / np.maximum(self.seeds.counts, 1)[:, None]
        means = means.astype(traits.dtype)
        squared = row_sums(traits * traits) - traits @ (2 * means.T) + row_sums(means * means).T
        return np.asarray(-np.log(np.maximum(squared, 0) / traits.shape[1] + 10 * FAINT))

    def _lift(self, scores: Floats) -> Floats:
        """Each class's scores over their mean in the component: many seeds are no advantage."""
        return scores * reciprocal(self.structure.component_mean(scores))

    def _smoothed(self, x: Floats) -> Floats:
        """What the neighbours, and theirs, hold: this flattens the spike around each seed."""
        return self.structure.neighbour_mean(x + self.structure.neighbour_mean(x)) / 2

    def _beliefs(self, logits: Floats) -> Floats:
        """Probabilities, in which the seeds are certain."""
        beliefs, given = softmax(logits), self.y[self.seeds.nodes]
        beliefs[self.seeds.nodes] = given / row_sums(given)
        return beliefs

    def _extend(self, guesses: Floats, unheard: Mask) -> None:
        """Give the nodes beyond the propagation's range the nearest class. Weak links are long."""
        if not unheard.any():
            return
        from scipy.sparse.csgraph import dijkstra

        pattern = self.structure.pattern
        around = np.flatnonzero(unheard | (pattern @ unheard > 0) | (unheard @ pattern > 0))
        lengths, inside = self.structure.graph.weights[around][:, around], unheard[around]
        lengths.data = 1 / np.maximum(lengths.data / lengths.data.max(), 1e-200)
        border = np.where(inside, -1, guesses[around].argmax(axis=1))
        distances = np.full((np.count_nonzero(inside), guesses.shape[1]), np.inf)
        for number in np.unique(border[~inside]):
            starts = np.flatnonzero(border == number)
            found = dijkstra(lengths, directed=False, indices=starts, min_only=True)
            distances[:, number] = found[inside]
        nearest = distances <= distances.min(axis=1, keepdims=True) * (1 + TIE)
        guesses[unheard] = nearest / nearest.sum(axis=1, keepdims=True)

    def _class_sums(self, x: Floats) -> Floats:
        sums = np.zeros((len(self.seeds.names), x.shape[1]))
        np.add.at(sums, self.seeds.classes, x[self.seeds.nodes])
        return sums

    def _power(self, degrees: Floats, exponent: float) -> Floats:
        roots = np.sqrt(degrees) if exponent > 0 else inverse_root(degrees)
        return self.structure.column(roots ** abs(2 * exponent))
