"""Measure a saved model, or a recipe by cross-validation, on the user's labels."""

import logging

import numpy as np
import pandas as pd

from rsbe.config import Settings
from rsbe.datasets.labels import Labelled
from rsbe.datasets.splits import folds, inseparable
from rsbe.evaluation.comparison import Predictions, compare
from rsbe.evaluation.intervals import intervals
from rsbe.evaluation.metrics import measure
from rsbe.model.folder import Model
from rsbe.scoring.scorer import Scorer
from rsbe.text.tokenise import tokenise
from rsbe.training.train import train_model

log = logging.getLogger(__name__)


def _predictions(model: Model, data: Labelled) -> Predictions:
    scores = Scorer(model).score(data.texts)
    if unscored := scores.fake_probability.isna().sum():
        log.info("%d of %d reviews were not scored, and count as not flagged.", unscored, len(scores))
    return Predictions(
        scores.fake_probability.to_numpy(float, na_value=np.nan), scores.flagged.to_numpy(bool, na_value=False)
    )


def compare_models(models: list[Model], data: Labelled) -> pd.DataFrame:
    return compare([_predictions(model, data) for model in models], data)


def evaluate_model(model: Model, data: Labelled) -> pd.DataFrame:
    """One row for each measure, at the decision point 0.5 and at the model's own threshold.

    With sampling weights these are estimates for the whole corpus, and those at the threshold have intervals.
    """
    found = _predictions(model, data)
    probability, flagged = found.scores, found.accused
    decisions = {"at 0.5": None, "at threshold": flagged}
    table = pd.DataFrame(
        {name: measure(data.fake, probability, each, data.weights) for name, each in decisions.items()}
    )
    if data.weights is None:
        return table
    table.loc["share_of_fakes"] = 100 * np.average(data.fake, weights=data.weights)
    return table.join(intervals(data.fake, flagged, data.weights))


def cross_validate(data: Labelled, settings: Settings, count: int) -> pd.DataFrame:
    """The mean and standard deviation over folds, each with a whole model of its own: vocabulary to threshold."""
    units = inseparable(tokenise(data.texts).reviews, data.groups)
    results = []
    for number, (training, test) in enumerate(folds(data.fake, units, count, settings.seed), 1):
        log.info("Fold %d of %d", number, count)
        results.append(evaluate_model(train_model(data.take(training), settings), data.take(test)))
    by_measure = pd.concat(results).filter(like="at ").groupby(level=0, sort=False)
    return by_measure.mean().join(by_measure.std().add_prefix("std "))
