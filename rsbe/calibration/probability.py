"""Probabilities and a threshold, from held-out reviews."""

import logging

import numpy as np
from scipy.optimize import minimize

from rsbe.arrays import Floats
from rsbe.calibration.threshold import Sample, at_false_alarm_rate, sigmoid
from rsbe.model.folder import AtLength, Calibration, HeldOut, Scores

log = logging.getLogger(__name__)

_LEAST_KNOWN_SHARE = 0.65


def to_store(log_odds: Floats, weights: Floats) -> Scores:
    """In the order of their scores, which says nothing of whose they were."""
    order = np.argsort(log_odds)
    return Scores(log_odds[order].round(7).tolist(), weights[order].tolist() if (weights != 1).any() else [])


def calibrate(
    held_out: HeldOut, known_share: Floats, false_alarm_rate: float, by_length: tuple[AtLength, ...] = ()
) -> Calibration:
    """Platt scaling and a threshold, for held-out scores that are already evened out `by_length`."""
    genuine, fake = (sum(each.weights) or len(each.log_odds) for each in (held_out.genuine, held_out.fake))
    base_rate = fake / (fake + genuine)
    slope, intercept = _platt(Sample.of(held_out.genuine), Sample.of(held_out.fake), base_rate)
    rule = Calibration(
        slope=slope,
        intercept=intercept,
        threshold=1.0,
        # A small corpus gives a small vocabulary, which must still pass the corpus's own language.
        least_known_share=min(_LEAST_KNOWN_SHARE, 0.8 * float(np.quantile(known_share, 0.005))),
        genuine_rows=len(held_out.genuine.log_odds),
        fake_rows=len(held_out.fake.log_odds),
        prevalence=base_rate,
        by_length=by_length,
    )
    rule = at_false_alarm_rate(rule, held_out, false_alarm_rate)
    if rule.false_alarm_rate > false_alarm_rate + 1e-9:
        log.warning(
            "Only %d genuine reviews were held out, too few to promise %.1f%% false alarms: expect %.1f%%. "
            "Label more reviews.",
            *(rule.genuine_rows, 100 * false_alarm_rate, 100 * rule.false_alarm_rate),
        )
    return rule


def _platt(genuine: Sample, fake: Sample, base_rate: float) -> tuple[float, float]:
    """Logistic regression on one score. Soft targets keep the slope finite when the classes do not overlap."""
    targets = 1 / (genuine.effective_size + 2), 1 - 1 / (fake.effective_size + 2)
    target = np.repeat(targets, (len(genuine.scores), len(fake.scores)))
    weights = np.concatenate([genuine.weights * (1 - base_rate), fake.weights * base_rate])
    features = np.stack([np.concatenate([genuine.scores, fake.scores]), np.ones_like(weights)], axis=1)

    def loss(line: Floats) -> tuple[float, Floats]:
        z = features @ line
        return float(weights @ (np.logaddexp(0, z) - target * z)), (weights * (sigmoid(z) - target)) @ features

    # The slope stays positive, so that the ranking does. Its cap bounds how far rounding errors are magnified.
    slope, intercept = minimize(loss, np.array([1.0, 0.0]), jac=True, bounds=[(0.01, 5), (None, None)]).x
    return float(slope), float(intercept)
