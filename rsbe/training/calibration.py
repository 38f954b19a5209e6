"""Probabilities and a threshold, from held-out reviews."""

import logging
import math

import numpy as np
from scipy.optimize import minimize
from scipy.stats import beta

from rsbe.scoring.model import Calibration
from rsbe.scoring.scorer import sigmoid
from rsbe.text.reviews import Flags, Floats
from rsbe.training.shares import genuine_rows_needed

log = logging.getLogger(__name__)

_LEAST_KNOWN_SHARE = 0.65
# Scores move by this much between CPUs, and the review that sets the threshold must stay under it.
_MARGIN = 1e-6


def calibrate(scores: Floats, fake: Flags, known_share: Floats, false_alarm_rate: float) -> Calibration:
    slope, intercept = _platt(scores, fake)
    probability = sigmoid(slope * scores + intercept)
    genuine = np.sort(probability[~fake])
    # A new genuine review beats the k-th lowest of n with a chance that is Beta(n + 1 - k, k), whatever the scores.
    count = len(genuine)
    rank = min(math.ceil((count + 1) * (1 - false_alarm_rate) - 1e-9), count)
    alarms = beta(count + 1 - rank, rank)
    if count < genuine_rows_needed(false_alarm_rate):
        log.warning(
            "Only %d genuine reviews were held out, too few to promise %.1f%% false alarms: expect %.1f%%. "
            "Label more reviews.",
            *(count, 100 * false_alarm_rate, 100 * alarms.mean()),
        )
    threshold = float(genuine[rank - 1]) + _MARGIN
    return Calibration(
        slope=slope,
        intercept=intercept,
        threshold=threshold,
        # A small corpus gives a small vocabulary, which must still pass the corpus's own language.
        least_known_share=min(_LEAST_KNOWN_SHARE, 0.8 * float(np.quantile(known_share, 0.005))),
        genuine_rows=count,
        fake_rows=int(fake.sum()),
        false_alarm_rate=float(alarms.mean()),
        false_alarm_interval=(float(alarms.ppf(0.025)), float(alarms.ppf(0.975))),
        recall=float((probability[fake] > threshold).mean()),
    )


def _platt(scores: Floats, fake: Flags) -> tuple[float, float]:
    """Logistic regression on one score. Soft targets keep the slope finite when the classes do not overlap."""
    target = np.where(fake, (fake.sum() + 1) / (fake.sum() + 2), 1 / ((~fake).sum() + 2))
    features = np.stack([scores, np.ones_like(scores)], axis=1)

    def loss(line: Floats) -> tuple[float, Floats]:
        z = features @ line
        return float(np.mean(np.logaddexp(0, z) - target * z)), (sigmoid(z) - target) @ features / len(z)

    # The slope stays positive, so that the ranking does. Its cap bounds how far rounding errors are magnified.
    slope, intercept = minimize(loss, np.array([1.0, 0.0]), jac=True, bounds=[(0.01, 5), (None, None)]).x
    return float(slope), float(intercept)
