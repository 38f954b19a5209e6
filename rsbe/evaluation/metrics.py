"""How well probabilities and decisions match labels."""

import numpy as np
from sklearn import metrics

from rsbe.arrays import Flags, Floats

_BINS = 10
_TOP = 0.01


def measure(
    fake: Flags, probability: Floats, decided: Flags | None = None, weights: Floats | None = None
) -> dict[str, float]:
    """In percent, with fake as the positive class. The decision point is 0.5 unless `decided` is given.

    An unscored review has the probability NaN. It counts as passed, and stays out of the last four measures.
    """
    decided = probability > 0.5 if decided is None else decided
    weights = np.ones(len(fake)) if weights is None else weights
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        fake, decided, average="binary", zero_division=0, sample_weight=weights
    )
    recall = recall if fake.any() else np.nan
    false_alarms = np.average(decided[~fake], weights=weights[~fake]) if not fake.all() else np.nan
    scored = ~np.isnan(probability)
    labels, scores, counted = fake[scored], probability[scored], weights[scored]
    ranked = len(set(labels)) == 2
    measures = {
        "accuracy": np.average(decided == fake, weights=weights),
        "balanced_accuracy": (recall + 1 - false_alarms) / 2,
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "false_alarm_rate": false_alarms,
        "roc_auc": metrics.roc_auc_score(labels, scores, sample_weight=counted) if ranked else np.nan,
        "pr_auc": metrics.average_precision_score(labels, scores, sample_weight=counted) if ranked else np.nan,
        "precision_in_top_1%": top_precision(labels, scores, counted) if len(labels) else np.nan,
        "calibration_error": _calibration_error(labels, scores, counted) if len(labels) else np.nan,
    }
    return {name: 100 * float(value) for name, value in measures.items()}


def top_precision(fake: Flags, scores: Floats, weights: Floats) -> float:
    """The share of fakes among the 1% with the highest scores. Reviews that tie at the edge share the room left."""
    _, ranks = np.unique(-scores, return_inverse=True)
    sizes, fakes = np.bincount(ranks, weights), np.bincount(ranks, weights * fake)
    room = _TOP * sizes.sum()
    taken = np.clip(room - (np.cumsum(sizes) - sizes), 0, sizes)
    return float(taken @ (fakes / sizes) / room)


def _calibration_error(fake: Flags, probability: Floats, weights: Floats) -> float:
    """The mean gap between probability and share of fakes, over ten bins of equal width."""
    bins = np.minimum(probability * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights * (probability - fake))).sum() / weights.sum())
