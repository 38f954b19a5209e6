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


@dataclass(frozen=True)
class Mixture:
    """A log-odds of x on the held-out reviews is one of shift + stretch x in the corpus."""

    shift: float
    stretch: float
    fake_share: float


def _share_of_fakes(scores: Floats, typical: Floats) -> float:
    """The largest share that the scores have room for, of fakes with these quantiles."""
    return float(((scores[:, None] > typical).mean(axis=0) / (1 - _FAKE_LEVELS)).min())


def fit_mixture(scores: Floats, genuine: Sample, fake: Sample, threshold: float) -> Mixture:
    """The shift and stretch come from the bulk of the scores, and the share of fakes from the top. Each corrects the
    other. `threshold`, in log-odds, falls only as far as chance in the held-out scores cannot explain.
    """
    honest, dishonest = (np.array([sample.quantile(level) for level in _LEVELS]) for sample in (genuine, fake))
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
    stretch = max(stretch, _LEAST_STRETCH)
    return Mixture(float(moved - stretch * threshold), float(stretch), float(share))
