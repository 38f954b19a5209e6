"""How a corpus's scores lie beside a model's held-out ones, when an unknown share of the corpus is fake."""

from dataclasses import dataclass

import numpy as np

from rsbe.arrays import Floats
from rsbe.calibration.threshold import Sample

_LEVELS = (np.arange(1_000) + 0.5) / 1_000
_BULK = _LEVELS[(_LEVELS > 0.1) & (_LEVELS < 0.8)]
_HIGH = 0.9
_FAKE_LEVELS = np.array([0.3, 0.5, 0.7])
# How far chance can move the fitted threshold, in the scores' standard deviations over the root of their number.
_CHANCE = 8
_LEAST_STRETCH = 0.5
_LEAST_SEPARATION = 0.3
_MOST_FAINT_FAKES = 0.09  # Real sites see 6 to 9%.
_MOST_FAKES = 0.3
_ROUNDS = 100
_LARGEST_ATTACK = 0.65
_LEAST_RECALL = 0.25  # Fakes that the model catches less often than this cannot be told from honest reviews.
_MANY_FLAGS = 0.07  # beyond the false alarms
_RECALL_TO_RISK = 0.05
_LEAST_WARY_STRETCH = 0.8
_LOW = _LEVELS[(_LEVELS > 0.05) & (_LEVELS < 0.5)]


@dataclass(frozen=True)
class Mixture:
    """A log-odds of x on the held-out reviews is one of shift + stretch x in the corpus."""

    shift: float
    stretch: float
    fake_share: float


def _share_of_fakes(scores: Floats, typical: Floats) -> float:
    """The largest share that the scores have room for, of fakes with these quantiles."""
    return float(((scores[:, None] > typical).mean(axis=0) / (1 - _FAKE_LEVELS)).min())


def _trusting_fit(scores: Floats, genuine: Sample, fake: Sample, threshold: float) -> Mixture:
    """A fit for a corpus with few fakes.

    The shift and stretch come from the bulk of the scores, and the share of fakes from the top. Each corrects the
    other. `threshold` falls only as far as chance in the held-out scores cannot explain.
    """
    honest, dishonest = genuine.quantiles(_LEVELS), fake.quantiles(_LEVELS)
    fakes_below = np.searchsorted(dishonest, honest) / len(_LEVELS)
    found, high, typical = np.quantile(scores, _BULK), genuine.quantile(_HIGH), np.quantile(dishonest, _FAKE_LEVELS)
    separation = max((dishonest > high).mean() - (1 - _HIGH), _LEAST_SEPARATION)
    share, unmoved = 0.0, _share_of_fakes(scores, typical)
    for _ in range(_ROUNDS):
        expected = np.interp(_BULK, (1 - share) * _LEVELS + share * fakes_below, honest)
        stretch = found.std() / expected.std() if expected.std() else 1
        shift = found.mean() - stretch * expected.mean()
        # Fakes that have moved with the rest are plain to see. Fainter ones, which stayed where the model's own
        # score or only swell the high scores, could as well be honest, so fewer of them are believed.
        plain = _share_of_fakes(scores, np.maximum(typical, shift + stretch * typical))
        swelling = ((scores > shift + stretch * high).mean() - (1 - _HIGH)) / separation
        share = max(min(plain, _MOST_FAKES), min(max(unmoved, swelling), _MOST_FAINT_FAKES))
    moved = shift + stretch * threshold
    moved += np.clip(threshold - moved, 0, _CHANCE * honest.std() / np.sqrt(genuine.effective_size))
    kept_stretch = max(float(stretch), _LEAST_STRETCH)
    return Mixture(float(moved - kept_stretch * threshold), kept_stretch, float(share))


def _attack_share(scores: Floats, fake: Floats, threshold: float, false_alarm_rate: float) -> float:
    """The share of fakes, if they cause all the flags beyond the false alarms. `fake` holds their usual quantiles.

    Flags that crowd against the threshold are the tail of many more fakes under it. Flags far above it are all of them.
    """
    margins = scores[scores > threshold] - threshold
    if (excess := len(margins) / len(scores) - false_alarm_rate) <= 0:
        return 0
    usual_margins = np.cumsum(fake[::-1])[::-1] / np.arange(len(fake), 0, -1) - fake  # with a threshold at each level
    recall = max(float((usual_margins <= margins.mean()).mean()), _LEAST_RECALL)
    return min(excess / recall, _LARGEST_ATTACK)


def _wary_fit(scores: Floats, genuine: Sample, fake: Sample, threshold: float) -> tuple[float, float]:
    """The least that the threshold must rise to, and the share of fakes then, if the corpus may be under attack.

    The flags are first all blamed on fakes. Only if the lowest scores, which are surely honest, have risen too does the
    threshold follow them. That leaves fewer flags to blame, and so on.
    """
    low, dishonest = genuine.quantiles(_LOW), fake.quantiles(_LEVELS)
    false_alarm_rate = float(genuine.weights[genuine.scores >= threshold - 1e-3].sum())
    moved, share, ceiling = threshold, 0.0, np.inf
    # Where the flags are many, and an attack on an unchanged site could leave this many low scores,
    # only a cheap rise is risked.
    many_flags = (scores > threshold).mean() - false_alarm_rate > _MANY_FLAGS
    if many_flags and (scores[:, None] <= low).mean() >= (1 - _LARGEST_ATTACK) * _LOW.mean():
        caught = dishonest[dishonest > threshold]
        ceiling = np.quantile(caught, _RECALL_TO_RISK) if len(caught) else threshold
    for _ in range(_ROUNDS):
        share = _attack_share(scores, dishonest, moved, false_alarm_rate)
        found = np.quantile(scores, _LOW * (1 - share))
        stretch = max(found.std() / low.std(), _LEAST_WARY_STRETCH) if low.std() else 1
        moved = float(np.clip(found.mean() + stretch * (threshold - low.mean()), moved, ceiling))
    return moved, share


def fit_mixture(scores: Floats, genuine: Sample, fake: Sample, threshold: float) -> Mixture:
    """The trusting fit, with its threshold raised no further than the wary fit allows."""
    fit = _trusting_fit(scores, genuine, fake, threshold)
    most, share = _wary_fit(scores, genuine, fake, threshold)
    excess = max(fit.shift + fit.stretch * threshold - most, 0)
    return Mixture(fit.shift - excess, fit.stretch, share)
