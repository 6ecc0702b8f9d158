"""Each node's weightiest causes, in words and with their values."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from graphreg_cli.analysis.columns import in_words
from graphreg_cli.analysis.ties import Cause, Links
from graphreg_cli.data.values import Values
from graphreg_cli.fitting.fit import Effects
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import Answer
from graphreg_cli.runtime.arrays import Floats, Ints
from graphreg_cli.runtime.rowwise import row_sums
from graphreg_cli.runtime.threads import row_ranges

NODES_AT_ONCE = 1 << 13
NEARNESS = (
    "region region_lift near vote hub authority links position community alike_rows"
    " field grades errors"
).split()
"""These channels carry the seeds' labels along links, so the links share their lead."""
BY_MEANING = "contrast", "company", "negatives"
FAINTEST = 0.02
"""A cause with a smaller share of the weightiest one's lead is not worth giving."""


class Reasons:
    """For nodes that the answer's problem lists as `explained`."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.fit = answer, answer.fit
        self.places = np.zeros(answer.problem.graph.size, int)
        self.places[[*answer.problem.explained]] = np.arange(len(answer.problem.explained))

    @cached_property
    def links(self) -> Links:
        return Links(self.fit)

    def signs(self, nodes: Ints) -> Floats:
        """1 for each node's class, and -1 for the best that it lacks. A rank has 1, and a number
        has -1 if it is below the seeds' mean."""
        scores = self.fit.scores[nodes]
        rows = np.arange(len(nodes))
        answer = self.answer
        if isinstance(target := self.fit.problem.target, Values):
            return np.where(target.logits(scores) < 0, -1.0, 1)
        signs = np.zeros(scores.shape)
        own = scores.argmax(axis=1)
        if isinstance(answer, Classification):
            own = np.where((labels := answer.verdict.labels[nodes]) < 0, own, labels)
            scores[rows, own] = -np.inf
            if answer.sets:
                scores[answer.sets.members[nodes]] = np.finfo(scores.dtype).min
            signs[rows, scores.argmax(axis=1)] = -1
        signs[rows, own] = 1
        return signs

    def channel_leads(self, nodes: Ints, signs: Floats) -> list[Floats]:
        rows = self.places[nodes]
        return [np.einsum("ic,ic->i", part.logits[rows], signs) for part in self.fit.channels]

    def effects(self, nodes: Ints, signs: Floats) -> Effects:
        return self.fit.effects(nodes, signs) if self.fit.effects else Effects([])

    def of(self, nodes: Ints, count: int) -> list[list[str]]:
        """For each place from the first: every node's reason, or "" if it has no more."""
        target = self.fit.problem.target
        given = np.r_[target.seeds.nodes, target.negatives]
        words = np.full((count, len(nodes)), "", object)
        answered = np.flatnonzero(self.fit.reached[nodes] & ~np.isin(nodes, given))
        for piece in row_ranges(len(answered), NODES_AT_ONCE):
            causes = [*self._causes(nodes[some := answered[piece]])]
            leads = np.array([cause.leads for cause in causes], np.float32)
            order = np.argsort(-leads, axis=0, kind="stable")[:count]
            leads = np.take_along_axis(leads, order, axis=0)
            order[leads <= FAINTEST * np.maximum(leads[0], 0)] = -1
            for number in np.unique(order[order >= 0]):
                places, chosen = np.nonzero(order == number)
                words[places, some[chosen]] = [*causes[number].words(chosen)]
        return [*words.tolist()]

    def _causes(self, nodes: Ints) -> Iterator[Cause]:
        fit = self.fit
        links = self.links
        signs = self.signs(nodes)
        effects = self.effects(nodes, signs)
        leads = self.channel_leads(nodes, signs)
        for part in effects.columns:
            yield Cause(part.leads, partial(in_words, links, part, nodes))
        # What a channel says of every node, such as a class's rarity, is no reason for this one.
        usual = (row_sums(channel.usual * signs)[:, 0] for channel in fit.channels)
        each = zip(fit.channels, leads, usual, strict=True)
        own = defaultdict(lambda: np.zeros(len(nodes)), {c.name: a - b for c, a, b in each})
        # A named method has no other evidence than nearness.
        near = sum(own[name] for name in NEARNESS) + effects.by_seeds + (not fit.blend)
        yield from links.causes(nodes, signs, np.asarray(near))
        mixing = (own["mixing"] + own["class_rules"]) * links.has_path[nodes]
        yield Cause(mixing, lambda at: links.mixes(nodes[at], signs[at]))
        yield Cause(own["degree"] + own["popularity"], lambda at: links.counts(nodes[at]))
        for channel in (channel for channel in fit.channels if channel.name in BY_MEANING):
            yield Cause(own[channel.name], _always(channel.meaning))
        yield Cause(np.full(len(nodes), 1e-30), _always("nothing sets it apart from other nodes"))


def _always(words: str) -> Callable[[Ints], list[str]]:
    return lambda some: [words] * len(some)
