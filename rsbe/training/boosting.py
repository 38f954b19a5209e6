"""Fit boosted trees to labelled reviews' features, as a correction to the rule."""

import logging
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import polars as pl
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rsbe.analysis.hashing import stable_hash
from rsbe.analysis.learnt_risk import FEATURES, Precedents, RiskModel, feature_matrix, own_value
from rsbe.analysis.risk import rule_log_odds
from rsbe.arrays import Flags, Floats, Ints
from rsbe.calibration.threshold import logit, sigmoid
from rsbe.errors import RsbeError

log = logging.getLogger(__name__)

FOLDS = 5
_PRECEDENT_FOLDS = 10
_LEAST_OF_A_CLASS = 10
_MOST_CATEGORIES = 200
_MOST_ROUNDS = 400
_LEAST_GAIN = 2.0  # The trees are kept if they beat the rule, out of fold, by this many standard errors.
_LEAST_RULE_SLOPE = 0.2
_BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 24,
    "feature_fraction": 0.4,
    "lambda_l2": 20,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass(frozen=True)
class FittedRisk:
    model: RiskModel
    roc_auc: float  # out of fold
    rule_roc_auc: float


def reviewer_folds(labelled: pl.DataFrame, count: int, seed: int) -> Ints:
    """A fold for each review, the same for all of one reviewer's."""
    owner = labelled.select(pl.coalesce("reviewer", pl.col("key").cast(pl.String))).to_series()
    folds: Ints = stable_hash(owner, seed).to_numpy() % count
    return folds


def fit_risk(
    labelled: pl.DataFrame, roles: dict[str, str], own_columns: list[str], seed: int = 0, base_rate: float | None = None
) -> FittedRisk:
    """From reviews with their features, `fake` and `weight`. `base_rate` is for labels that are no sample."""
    fake, weights = labelled["fake"].to_numpy(), (labelled["weight"] / labelled["weight"].mean()).to_numpy()
    if min(fake.sum(), (~fake).sum()) < _LEAST_OF_A_CLASS:
        raise RsbeError(
            f"Learning risk needs {_LEAST_OF_A_CLASS} labelled reviews of each class, and there are "
            f"{fake.sum():,} fake and {(~fake).sum():,} genuine. Label more. "
            "`rsbe investigate` gives a risk without labels."
        )
    rule = labelled.select(rule_log_odds()).to_series().to_numpy()
    rule_slope, rule_intercept = _line(rule, fake, weights, _LEAST_RULE_SLOPE)
    start = rule_slope * rule + rule_intercept
    labelled = labelled.with_columns(excess=fake - sigmoid(start))
    own_features = {name: _categories(labelled, number) for number, name in enumerate(own_columns)}

    matrix = feature_matrix(labelled.hstack(_precedents_out_of_fold(labelled, seed)), own_features)
    first_own = sum(map(len, FEATURES.values()))
    categorical = [first_own + number for number, found in enumerate(own_features.values()) if found is not None]
    data = lightgbm.Dataset(
        matrix, fake, weight=weights, init_score=start, categorical_feature=categorical, free_raw_data=False
    )
    settings = _BOOSTING | {
        "seed": seed,
        "min_data_in_leaf": int(np.clip(len(fake) // 200, 10, 200)),
        "min_data_per_group": 10,
    }
    correction, rounds = _cross_validated(data, matrix, reviewer_folds(labelled, FOLDS, seed), settings)

    gains = weights * (_losses(start, fake) - _losses(start + correction, fake))
    if gains.mean() > _LEAST_GAIN * gains.std() / np.sqrt(len(gains)):
        trees = lightgbm.train(settings, data, rounds).model_to_string()
    else:
        log.info("These labels do not improve on the rule, so they only calibrate it.")
        trees, correction = "", np.zeros(len(fake))
    scores = rule_slope * rule + correction
    slope, intercept = _line(scores, fake, weights, 0.5) if trees else (1.0, rule_intercept)
    labelled_rate = float(np.average(fake, weights=weights))
    model = RiskModel(
        roles=roles,
        own_features=own_features,
        precedents=Precedents.of(labelled if trees else labelled.clear()),
        trees=trees,
        rule_slope=rule_slope,
        slope=slope,
        intercept=intercept + (logit(base_rate) - logit(labelled_rate) if base_rate else 0),
        base_rate=base_rate or labelled_rate,
    )
    return FittedRisk(model, *(float(roc_auc_score(fake, each, sample_weight=weights)) for each in (scores, rule)))


def _line(scores: Floats, fake: Flags, weights: Floats, least_slope: float) -> tuple[float, float]:
    """Platt scaling, with a slope that stays positive, so that the order does."""
    slope = max(float(LogisticRegression().fit(scores[:, None], fake, weights).coef_[0, 0]), least_slope)
    wanted = np.average(fake, weights=weights)
    return slope, brentq(lambda shift: np.average(sigmoid(slope * scores + shift), weights=weights) - wanted, -500, 500)


def _losses(log_odds: Floats, fake: Flags) -> Floats:
    losses: Floats = np.logaddexp(0, np.where(fake, -log_odds, log_odds))
    return losses


def _categories(labelled: pl.DataFrame, number: int) -> list[str] | None:
    """The commonest values of one of the user's columns, or None if it holds numbers."""
    values = labelled.select(value=own_value(number)).drop_nulls()["value"]
    if values.cast(pl.Float64, strict=False).count() > 0.9 * len(values):
        return None
    counts = values.value_counts().sort("count", "value", descending=True)
    return counts["value"].head(_MOST_CATEGORIES).to_list()


def _precedents_out_of_fold(labelled: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A reviewer's own labels must not reach that reviewer's features."""
    folds, numbered = reviewer_folds(labelled, _PRECEDENT_FOLDS, seed), labelled.with_row_index("turn")
    parts = []
    for fold in np.unique(folds):
        own = numbered.filter(folds == fold)
        parts.append(Precedents.of(numbered.filter(folds != fold)).features(own).with_columns(own["turn"]))
    return pl.concat(parts).sort("turn").drop("turn")


def _cross_validated(
    data: lightgbm.Dataset, matrix: Floats, folds: Ints, settings: dict[str, object]
) -> tuple[Floats, int]:
    """Each review's correction by trees that did not see its reviewer, and the best number of trees."""
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    correction = np.zeros(len(folds))
    if len(splits) < 2:
        return correction, 0
    stopping: list[Any] = [lightgbm.early_stopping(20, verbose=False)]
    boosters: Any = lightgbm.cv(settings, data, _MOST_ROUNDS, splits, callbacks=stopping, return_cvbooster=True)[
        "cvbooster"
    ]
    rounds = boosters.best_iteration
    for booster, (_, held_out) in zip(boosters.boosters, splits, strict=True):
        correction[held_out] = booster.predict(matrix[held_out], raw_score=True, num_iteration=rounds)
    return correction, rounds
