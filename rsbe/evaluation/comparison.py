"""Two models on the same labels, with an interval for each difference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rsbe.arrays import Flags, Floats
from rsbe.datasets.labels import Labelled
from rsbe.evaluation.metrics import measure

_DRAWS = 200
_MOST_STRATA = 10


@dataclass(frozen=True)
class Predictions:
    """A model's score for each labelled review, NaN where it gave none, and whether it accuses the review."""

    scores: Floats
    accused: Flags
    is_probability: bool = True

    def measures(self, data: Labelled, weights: Floats | None = None) -> dict[str, float]:
        found = measure(data.fake, self.scores, self.accused, data.weights if weights is None else weights)
        return found if self.is_probability else found | {"calibration_error": np.nan}


def compare(predictions: Sequence[Predictions], data: Labelled) -> pd.DataFrame:
    """Each measure for both, and the first less the second with its 95% interval, by a paired Bayesian bootstrap."""
    first, second = predictions
    table = pd.DataFrame({"model": first.measures(data), "compared": second.measures(data)})
    weights = np.ones(len(data.fake)) if data.weights is None else data.weights
    # A sample's strata have known sizes, so each keeps its total weight.
    distinct, strata = np.unique(weights, return_inverse=True)
    strata = strata if len(distinct) <= _MOST_STRATA else np.zeros_like(strata)
    rng, differences = np.random.default_rng(0), []
    for _ in range(_DRAWS):
        drawn = weights * rng.exponential(size=len(weights))
        drawn *= (np.bincount(strata, weights) / np.bincount(strata, drawn))[strata]
        differences.append(pd.Series(first.measures(data, drawn)) - pd.Series(second.measures(data, drawn)))
    low, high = pd.DataFrame(differences).quantile([0.025, 0.975]).to_numpy()
    return table.assign(difference=table.model - table.compared, **{"95% from": low, "to": high})
