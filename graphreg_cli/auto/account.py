"""What `auto` says about its own answer."""

from collections.abc import Iterator, Sequence

import numpy as np

from graphreg_cli.auto.attribution import Effects, Source
from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.channel import Channel
from graphreg_cli.auto.channels.degree import DEGREES
from graphreg_cli.auto.evidence import Evidence
from graphreg_cli.auto.rowwise import centred
from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import ChannelPart, ColumnPart, Confidence, Looks, Reliance
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.estimate import shortage

FEWEST_TO_CALIBRATE = 100
MOST_SOURCES = 200


def reliance(
    average: BlendAverage, channels: Sequence[Channel], seeds: Seeds, hidden: int, why: str
) -> Reliance:
    """`why` is the reason for the hypothesis, if no seed was hidden."""
    weights = {channel: weight for channel in channels if (weight := average.weight(channel.name))}
    ranked = sorted(weights, key=lambda channel: -weights[channel])
    claim = average.blends[int(average.shares.argmax())].hypothesis.claim
    if hidden:
        text = f"On {hidden:,} held-out seeds, the best account was that {claim}."
    else:
        text = f"No seed could test it ({shortage(seeds, 0)}), so it assumed that {claim}: {why}."
    leading = [c for c in ranked if not c.is_base_rate][:2] or ranked
    return Reliance(
        f"{text} It relied most on {', and on '.join(c.meaning for c in leading)}.",
        [
            {"name": b.hypothesis.name, "claim": b.hypothesis.claim, "weight": round(share, 3)}
            for b, share in zip(average.blends, average.shares.tolist(), strict=True)
        ],
        [{"name": c.name, "meaning": c.meaning, "weight": round(weights[c], 3)} for c in ranked],
    )


def channel_parts(
    average: BlendAverage, channels: Sequence[Channel], rows: Evidence
) -> Iterator[ChannelPart]:
    """Each channel's part in some nodes' logits. Together they give the nodes' scores."""
    for channel in channels:
        if weight := average.weight(channel.name):
            yield ChannelPart(channel.name, channel.meaning, weight * rows[channel.name])
    blends = zip(average.shares, average.blends, strict=True)
    if ruled := [share * blend.by_rules(rows) for share, blend in blends if blend.matrices]:
        meaning = "each class's own rule for degrees and for the classes around it"
        yield ChannelPart("class_rules", meaning, np.sum(ruled, axis=0))
    if len(average.blends) > 1:
        # The score is a mean of probabilities, and the parts above add up to a mean of logits.
        mean = np.einsum("h,hij->ij", average.shares, [b.logits(rows) for b in average.blends])
        given = np.log(np.maximum(average.probabilities(rows), np.finfo(float).tiny))
        meaning = "the averaging of several blends of the evidence"
        yield ChannelPart("averaging", meaning, centred(given - mean))


def column_parts(average: BlendAverage, effects: Effects) -> Iterator[ColumnPart]:
    """The columns and words that count most for each explained node, over all channels."""
    parts: dict[Source, Floats] = {}
    for at, by_channel in enumerate(effects):
        totals: dict[Source, Floats] = {}
        for name, (sources, rows) in by_channel.items():
            for source, row in zip(sources, average.weight(name) * rows, strict=True):
                totals[source] = totals.get(source, 0) + row
        for source in sorted(totals, key=lambda source: -np.ptp(totals[source]))[:MOST_SOURCES]:
            row = totals[source]
            parts.setdefault(source, np.zeros((len(effects), len(row))))[at] = row
    return (ColumnPart(*source, logits) for source, logits in parts.items() if logits.any())


def looks(average: BlendAverage, rows: Evidence) -> Looks:
    return Looks(average.probabilities(rows), rows[DEGREES.name].astype(float))


def confidence(best: Floats, seeds: Seeds, hidden: int, typical: bool | None) -> Confidence:
    if seeds.balanced:
        meaning = "the best class's probability, if all classes were equally common"
    elif hidden < FEWEST_TO_CALIBRATE:
        meaning = (
            f"the best class's probability, not calibrated ({shortage(seeds, hidden)}: that takes"
            f" {FEWEST_TO_CALIBRATE} held out), so use it only to rank nodes"
        )
    elif typical is False:
        meaning = (
            "the best class's probability, not calibrated (the seeds are not typical of the other"
            " nodes), so use it only to rank nodes"
        )
    else:
        meaning = "the probability that the label is right, fitted on held-out seeds"
        return Confidence(best, meaning, calibrated=True)
    return Confidence(best, meaning, calibrated=False)
