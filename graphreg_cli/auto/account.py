"""What `auto` says about its own answer: what it relied on, and how often it is right."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphreg_cli.auto.channels import CHANNELS
from graphreg_cli.auto.model import Model
from graphreg_cli.data.graph import Seeds
from graphreg_cli.fitting.problem import Channel, Unseen
from graphreg_cli.solvers.leaders import Leaders
from graphreg_cli.validation.intervals import from_seeds

FEWEST_TO_ESTIMATE = 20
"""Below this, an interval spans most of the scale."""
FEWEST_TO_CALIBRATE = 100


def reliance(model: Model) -> dict[str, Any]:
    blends, credence = model.committee.blends, model.committee.credence
    weights = dict(zip(CHANNELS, credence @ [blend.weights for blend in blends], strict=True))
    ranked = sorted((name for name in CHANNELS if weights[name]), key=lambda name: -weights[name])
    claim = blends[int(credence.argmax())].hypothesis.claim
    if model.unseen is None:
        text = f"With too few seeds to hold out, it assumed that {claim}: {model.reason}."
    else:
        text = f"On {len(model.unseen.seeds):,} held-out seeds, the best account was that {claim}."
    leading = [CHANNELS[name] for name in ranked if name != "share" and weights[name] > 0][:2]
    text += f" It relied most on {', and on '.join(leading) or CHANNELS['share']}."
    return {
        "account": text,
        "hypotheses": [
            {"name": b.hypothesis.name, "claim": b.hypothesis.claim, "weight": round(float(c), 3)}
            for b, c in zip(blends, credence, strict=True)
        ],
        "channels": [
            {"name": name, "meaning": CHANNELS[name], "weight": round(float(weights[name]), 3)}
            for name in ranked
        ],
    }


def channel_parts(model: Model, nodes: tuple[int, ...]) -> Iterator[Channel]:
    """Each channel's part in these nodes' logits, averaged over the blends by their credence."""
    if not nodes:
        return
    rows, committee = model.evidence.at(np.array(nodes)), model.committee
    weights = committee.credence @ [blend.weights for blend in committee.blends]
    for (name, meaning), weight, values in zip(CHANNELS.items(), weights, rows.values, strict=True):
        if weight:
            yield Channel(name, meaning, weight * values)
    blends = zip(committee.credence, committee.blends, strict=True)
    if matrices := [share * blend.matrix for share, blend in blends if blend.matrix is not None]:
        meaning = "each class's own rule for degrees and for the classes around it"
        yield Channel("class_rules", meaning, rows.traits @ sum(matrices))


def validation(seeds: Seeds, unseen: Unseen | None) -> dict[str, Any]:
    """The share of held-out seeds whose best class is one of their own, with a 95% interval."""
    lone = float(np.mean(seeds.counts[seeds.classes] == 1))
    judges = 0 if unseen is None else len(np.unique(seeds.nodes[unseen.seeds]))
    if unseen is None or judges < FEWEST_TO_ESTIMATE or lone > 0.5:
        reason = (
            f"too few seeds: an estimate needs {FEWEST_TO_ESTIMATE} that can be held out, and most"
            " seeds to have another of their class"
        )
        return {"accuracy": None, "interval": None, "held_out": judges, "reason": reason}
    ranking = Leaders.of(unseen.scores)
    right = np.count_nonzero((ranking.winner == seeds.classes[unseen.seeds]) & ~ranking.tied)
    # A class's only seed is never hidden, but would be missed. It stands for classes with no seed.
    accuracy = (1 - lone) * int(right) / judges
    return {"accuracy": accuracy, "interval": from_seeds(accuracy, judges), "held_out": judges}
