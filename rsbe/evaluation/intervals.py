"""Intervals for what a labelled sample says of the corpus that it was drawn from."""

import numpy as np
import pandas as pd

from rsbe.arrays import Flags, Floats

_DRAWS = 20_000
_MOST_STRATA = 10


def intervals(fake: Flags, flagged: Flags, weights: Floats) -> pd.DataFrame:
    """95% intervals in percent, by a Bayesian bootstrap within each stratum: the rows that have one weight.

    Jeffreys's prior keeps some doubt about a stratum in which no fake was found. The heaviest stratum is often such.
    """
    few = len(np.unique(weights)) <= _MOST_STRATA
    strata = weights if few else pd.qcut(weights, _MOST_STRATA, labels=False, duplicates="drop")
    rng, totals = np.random.default_rng(0), np.zeros((2, 2, _DRAWS))  # [flagged, fake, draw]
    for stratum in np.unique(strata):
        rows = strata == stratum
        counts = np.bincount(2 * flagged[rows] + fake[rows], minlength=4).reshape(2, 2)
        prior = 0.5 * counts.any(axis=1, keepdims=True)
        cells = rng.gamma((counts + prior)[:, :, None], size=totals.shape)
        totals += weights[rows].sum() * cells / cells.sum(axis=(0, 1))
    (passed, missed), (alarms, caught) = totals
    with np.errstate(invalid="ignore"):
        draws = {
            "precision": caught / (caught + alarms),
            "recall": caught / (caught + missed),
            "false_alarm_rate": alarms / (alarms + passed),
            "share_of_fakes": (caught + missed) / weights.sum(),
        }
    # As is usual with this prior, an interval reaches the end of the scale where the sample does.
    outcomes = {"precision": fake[flagged], "recall": flagged[fake], "false_alarm_rate": flagged[~fake]}
    bounds = {}
    for name, values in draws.items():
        low, high = np.quantile(values, [0.025, 0.975])
        seen = outcomes.get(name, fake)
        bounds[name] = (low * seen.any(), 1 if seen.all() else high)
    return 100 * pd.DataFrame.from_dict(bounds, "index", columns=["95% from", "to"])
