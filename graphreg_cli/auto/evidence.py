"""What the channels say about some nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import attrgetter
from typing import Self

import numpy as np

from graphreg_cli.auto.channel import Channel, SeededGraph
from graphreg_cli.auto.channels import TRAITS
from graphreg_cli.backends.protocol import Block
from graphreg_cli.runtime.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Evidence:
    parts: dict[str, Floats]
    """What each channel and trait says of some nodes, by name. A row a node."""

    def __getitem__(self, name: str) -> Floats:
        return self.parts[name]

    def take(self, kept: Mask | Ints) -> Self:
        return type(self)({name: rows[kept] for name, rows in self.parts.items()})

    def stacked(self, names: Sequence[str]) -> Floats:
        """Channel × node × class."""
        return np.stack([self[name] for name in names], dtype=np.float64)

    @property
    def traits(self) -> dict[str, Floats]:
        return {trait.name: self[trait.name] for trait in TRAITS if trait.name in self.parts}


@dataclass(frozen=True)
class Examples:
    """Hidden seeds to fit a blend on."""

    seeds: Ints
    """Positions among the problem's seeds."""
    classes: Ints
    importance: Floats
    groups: Ints
    """A blend that judges one group is fitted on the others."""
    evidence: Evidence

    def take(self, kept: Mask) -> Self:
        seeds, classes, rows = self.seeds[kept], self.classes[kept], self.evidence.take(kept)
        return type(self)(seeds, classes, self.importance[kept], self.groups[kept], rows)


def read(
    seeded: SeededGraph,
    channels: Sequence[Channel],
    nodes: Ints,
    use: Callable[[str, Block], None] = lambda name, block: None,
) -> Evidence:
    """About these nodes. `use` is shown each whole block, as no more than a few may be kept."""
    parts, first = {}, [channel.family for channel in channels].index
    for _, family in groupby(sorted(channels, key=lambda c: first(c.family)), attrgetter("family")):
        for channel in family:
            use(channel.name, block := channel.scores(seeded))
            parts[channel.name] = seeded.backend.gather(block, nodes)
            del block
        if not seeded.is_explained:
            seeded.results.clear()
    return Evidence(parts)


def reached_by(channels: Sequence[Channel], seeded: SeededGraph) -> Mask:
    ways = dict.fromkeys(channel.reaches for channel in channels)
    return reduce(np.logical_or, (reaches(seeded) for reaches in ways))
