"""Where a model draws its line, and which share of fakes its probabilities assume. No torch."""

import math
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from rsbe.arrays import Floats
from rsbe.errors import RsbeError
from rsbe.model.card import with_card
from rsbe.model.folder import Calibration, HeldOut, Model, Scores

# Scores move by this much between CPUs, and the review that sets the threshold must stay under it.
_MARGIN = 1e-6
# With few calibration reviews a threshold is largely luck. It is set to be this sure of staying within this factor.
_CONFIDENCE, _TOLERANCE = 0.9, 1.5
SITE_BASE_RATE = 0.07  # Real sites see 6 to 9% of fakes.


def sigmoid(x: Floats) -> Floats:
    probability: Floats = np.exp(-np.logaddexp(0, -x))
    return probability


def logit(share: float) -> float:
    return math.log(share / (1 - share))


@dataclass(frozen=True)
class Sample:
    """Weighted log-odds, lowest first."""

    scores: Floats
    weights: Floats

    @staticmethod
    def of(stored: Scores) -> "Sample":
        weights = np.array(stored.weights or np.ones(len(stored.log_odds)))
        order = np.argsort(stored.log_odds)
        return Sample(np.array(stored.log_odds)[order], weights[order] / weights.sum())

    @property
    def effective_size(self) -> int:
        """Kish's: how many unweighted reviews would say as much."""
        return round(1 / float(self.weights @ self.weights))

    @property
    def chances_of_more(self) -> Floats:
        """The chance that a new review scores above each of these, whatever the distribution."""
        chances = np.cumsum(self.weights[::-1])[::-1] / (1 + self.weights)
        return np.maximum.accumulate(chances[::-1])[::-1]

    def quantile(self, level: float) -> float:
        return float(self.quantiles(np.array(level)))

    def quantiles(self, levels: Floats) -> Floats:
        return self.scores[np.searchsorted(np.cumsum(self.weights), levels - 1e-9)]


def at_false_alarm_rate(rule: Calibration, held_out: HeldOut, rate: float) -> Calibration:
    """The lowest threshold whose false-alarm rate is `rate` or less on average, and seldom half as much again."""
    from scipy.special import betaincinv  # Slow to import, and most runs never come here.

    genuine, fake = Sample.of(held_out.genuine), Sample.of(held_out.fake)
    chances = genuine.chances_of_more
    # For the k-th highest of n, that chance is Beta(k, n + 1 - k). With weights, n is as dense as the tail is.
    sizes = np.cumsum(genuine.weights[::-1])[::-1] / np.cumsum(genuine.weights[::-1] ** 2)[::-1] + 1
    beta = chances * sizes, (1 - chances) * sizes
    safe = (chances <= rate + 1e-9) & (betaincinv(*beta, _CONFIDENCE) <= _TOLERANCE * rate)
    rank = int(safe.argmax()) if safe.any() else -1
    line = genuine.scores[rank]
    low, high = betaincinv(beta[0][rank], beta[1][rank], [0.025, 0.975]).tolist()
    return structs.replace(
        rule,
        threshold=float(sigmoid(np.array(rule.slope * line + rule.intercept))) + _MARGIN,
        false_alarm_rate=max(rate, float(chances[rank])),
        false_alarm_interval=(low, high),
        recall=float(fake.weights[fake.scores > line].sum()),
    )


def at_prevalence(rule: Calibration, prevalence: float) -> Calibration:
    """Bayes' rule multiplies every review's odds by one factor. The threshold follows, so no flag changes."""
    shift = logit(prevalence) - logit(rule.base_rate)
    above = min(rule.threshold, 1.0) * math.exp(shift)
    threshold = above / (above + max(1 - rule.threshold, 0))
    return structs.replace(rule, intercept=rule.intercept + shift, threshold=threshold, prevalence=prevalence)


def adjusted(model: Model, false_alarm_rate: float | None = None, prevalence: float | None = None) -> Model:
    """The same network, with the threshold and base rate that are asked for at scoring time."""
    for name, share in (("false-alarm rate", false_alarm_rate), ("prevalence", prevalence)):
        if share is not None and not (isinstance(share, int | float) and 0 < share < 1):
            raise RsbeError(f"The {name} is a share above 0 and under 1, such as 0.05 for 5%. It cannot be {share!r}.")
    rule = model.calibration
    if false_alarm_rate is not None:
        held_out = held_out_of(model, "Another false-alarm rate")
        if (least := Sample.of(held_out.genuine).chances_of_more[-1]) > false_alarm_rate + 1e-9:
            raise RsbeError(
                f"This model's threshold rests on {rule.genuine_rows:,} genuine reviews, which cannot promise a "
                f"false-alarm rate under {math.ceil(1e5 * least) / 1e5:g}. Ask for more, or label more."
            )
        rule = at_false_alarm_rate(rule, held_out, false_alarm_rate)
    if prevalence is not None:
        rule = at_prevalence(rule, prevalence)
    return model if rule is model.calibration else with_card(replace(model, calibration=rule))


def held_out_of(model: Model, purpose: str) -> HeldOut:
    if not model.held_out:
        raise RsbeError(f"{purpose} needs held-out scores, which a model of format 1 does not keep. Train it again.")
    return model.held_out
