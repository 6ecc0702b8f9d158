"""How far estimates of a number lie from the truth, on the seeds that were hidden."""

from dataclasses import replace

import numpy as np

from graphreg_cli.data.values import Values
from graphreg_cli.fitting.fit import ErrorEstimate, HeldOutScores
from graphreg_cli.runtime.arrays import Floats
from graphreg_cli.validation.estimate import FEWEST_TO_ESTIMATE, shortage
from graphreg_cli.validation.intervals import Z95
from graphreg_cli.validation.likeness import (
    FEWEST_COMPARED,
    WEAKER_ELSEWHERE,
    are_huddled,
    differences,
    is_weaker_elsewhere,
)

UNTYPICAL = (
    "The seeds are not typical of the other nodes: {}. So the errors and intervals on those nodes"
    " may be far from the seeds'. Label a random sample."
)


def measure_errors(truth: Floats, estimates: Floats, guesses: Floats | float) -> ErrorEstimate:
    """`guesses` are those of the baseline. The interval is by the delta method, on log(1 - R²)."""
    unit = np.ptp(truth) or 1
    total, own, theirs = (((truth - x) / unit) ** 2 for x in (truth.mean(), estimates, guesses))
    mae, baseline_mae = (float(np.abs(truth - x).mean()) for x in (estimates, guesses))
    found = ErrorEstimate(len(truth), mae=mae, baseline_mae=baseline_mae)
    if not total.any():
        return found
    left, baseline = float(own.sum() / total.sum()), float(theirs.sum() / total.sum())
    error = np.std(own / (own.mean() or 1) - total / total.mean()) / np.sqrt(len(truth))
    interval = (1 - left * np.exp([Z95 * error, -Z95 * error])).tolist()
    return replace(found, r2=1 - left, interval=interval, baseline_r2=1 - baseline)


def estimate_errors(target: Values, held_out: HeldOutScores | None) -> ErrorEstimate:
    hidden = len(held_out.seeds) if held_out else 0
    numbers = target.numbers
    if not held_out or hidden < FEWEST_TO_ESTIMATE:
        reason = (
            f"{shortage(target.seeds, hidden)}: an estimate needs {FEWEST_TO_ESTIMATE} that can be"
            " hidden and reached from the others"
        )
        return ErrorEstimate(hidden, reason=reason)
    truth = numbers[held_out.seeds]
    means_of_others = (numbers.sum() - truth) / (len(numbers) - 1)
    found = measure_errors(truth, held_out.scores[:, 0], means_of_others)
    if not held_out.profiles or len(held_out.profiles[1].degrees) < FEWEST_COMPARED:
        return found
    own, others = (replace(p, scores=np.exp(target.logits(p.scores))) for p in held_out.profiles)
    # The variance of the estimates' standard scores is about their R².
    of_seeds, of_others = (
        (x - x.mean()) ** 2 for x in (np.log(p.scores[:, 0]) for p in (own, others))
    )
    (sign,), links_differ = differences(own, others, weights := np.ones(hidden))
    look_alike = not (sign or links_differ)
    is_halved = of_seeds.mean() > 2 * of_others.mean()
    if (is_halved and is_weaker_elsewhere(of_seeds, of_others, weights)) or (
        look_alike and are_huddled(own, others, weights)
    ):
        return ErrorEstimate(hidden, reason=WEAKER_ELSEWHERE, typical=False)
    if look_alike:
        return replace(found, typical=True)
    how = f"their numbers seem {'higher' if sign > 0 else 'lower'}"
    advice = UNTYPICAL.format(how if sign else "they differ in their numbers of links")
    return replace(found, typical=False, advice=advice)
