"""How often a method is right, from the seeds that were hidden from it."""

from graphreg_cli.data.target import Seeds
from graphreg_cli.fitting.fit import AccuracyEstimate, HeldOutScores
from graphreg_cli.validation.folds import ENOUGH_HIDDEN, FEWEST_HIDDEN
from graphreg_cli.validation.intervals import from_seeds

FEWEST_TO_ESTIMATE = 20
"""Below this, an interval spans most of the scale."""


def shortage(seeds: Seeds, judged: int) -> str:
    """Why so few hidden seeds could be judged."""
    cut_off = min(seeds.subset(~seeds.alone).node_count, ENOUGH_HIDDEN) > 2 * max(
        judged, FEWEST_HIDDEN
    )
    return "most seeds have no path to another seed" if cut_off else "too few seeds"


def estimate_accuracy(seeds: Seeds, held_out: HeldOutScores | None) -> AccuracyEstimate:
    """The share of held-out nodes whose best class is one of their own, with a 95% interval."""
    lone = float(seeds.alone.mean())
    hidden = seeds.subset(held_out.seeds).node_count if held_out else 0
    if held_out is None or hidden < FEWEST_TO_ESTIMATE or lone > 0.5:
        reason = (
            f"{shortage(seeds, hidden)}: an estimate needs {FEWEST_TO_ESTIMATE} that can be hidden"
            " and reached from the others, and most seeds to have another of their class"
        )
        return AccuracyEstimate(held_out=hidden, reason=reason)
    # A class's only seed is never hidden, but would be missed. It stands for classes with no seed.
    accuracy = (1 - lone) * held_out.hits(seeds) / hidden
    return AccuracyEstimate(accuracy, from_seeds(accuracy, hidden), hidden)
