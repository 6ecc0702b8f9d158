"""What `auto` says about its own answer."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphreg_cli.auto.averaging import BlendAverage
from graphreg_cli.auto.channels.base_rate import SHARE
from graphreg_cli.auto.evidence import Evidence
from graphreg_cli.auto.hypotheses import LIKENESS, PAST
from graphreg_cli.data.target import Seeds, Target
from graphreg_cli.fitting.fit import ChannelPart, HeldOutScores, Reliance
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.estimate import shortage


def reliance(
    average: BlendAverage, seeds: Seeds, held_out: HeldOutScores | None, reason: str
) -> Reliance:
    """`reason` says why the favourite hypothesis is so, in case no seed could be hidden."""
    weights = {c: weight for c in average.channels if (weight := average.weight(c.name))}
    ranked = sorted(weights, key=lambda channel: -abs(weights[channel]))
    hypothesis = average.blends[int(np.argmax(average.shares))].hypothesis
    claim, hidden = hypothesis.claim, np.count_nonzero(held_out.seeds >= 0) if held_out else 0
    if held_out and hypothesis in (LIKENESS, PAST):  # these have no rival
        what = "dated rows" if hypothesis is PAST else "seeds"
        text = f"The evidence was weighed on {hidden:,} held-out {what}."
    elif held_out:
        text = f"On {hidden:,} held-out seeds, the best account was that {claim}."
    else:
        text = (
            f"No seed could test it ({shortage(seeds, 0)}), so it assumed that {claim}: {reason}."
        )
    leading = [channel for channel in ranked if channel is not SHARE][:2] or ranked
    return Reliance(
        f"{text} It relied most on {', and on '.join(c.meaning for c in leading)}.",
        [
            {"name": b.hypothesis.name, "claim": b.hypothesis.claim, "weight": round(share, 3)}
            for b, share in zip(average.blends, average.shares, strict=True)
        ],
        [{"name": c.name, "meaning": c.meaning, "weight": round(weights[c], 3)} for c in ranked],
    )


def channel_parts(
    average: BlendAverage, rows: Evidence, usual: Evidence, target: Target
) -> Iterator[ChannelPart]:
    """Each channel's part in some nodes' logits. Together they give the nodes' scores."""

    def by_traits(evidence: Evidence) -> Any:
        each = zip(average.shares, average.blends, strict=True)
        return sum(share * b.part(name, evidence[name]) for share, b in each for name in b.matrices)

    for channel in average.channels:
        if weight := average.weight(name := channel.name):
            yield ChannelPart(name, channel.meaning, weight * rows[name], weight * usual[name])
    if any(blend.matrices for blend in average.blends):
        meaning = "each class's own rule for degrees and for the classes around it"
        yield ChannelPart("class_rules", meaning, by_traits(rows), by_traits(usual))
    logits = average.mean([blend.logits(rows) for blend in average.blends])
    yield from averaging(average, target, average.scores(rows, target), logits)


def averaging(
    average: BlendAverage, target: Target, scores: Floats, logits: Floats
) -> Iterator[ChannelPart]:
    """A score is a mean of the blends' scores, and the channels' parts add up to one of logits."""
    if len(average.blends) > 1 or average.ceilings is not None or average.lift:
        meaning = "the averaging and calibration of the scores"
        yield ChannelPart("averaging", meaning, target.contrasts(target.logits(scores) - logits))
